"""The library's messages advise a programmer. This puts their fixes in the command's terms."""

import re

_REWORDINGS = (
    (r"give agents=\{'(\w+)': (\d+)\}", r"give --agents \1=\2"),
    (r"give (household|type|weight)=('[^']*') to the Population", r"give --\1 \2"),
    (r"(leave out|give) (household|type|weight|name)=", r"\1 --\2"),
    (r"measures=\{'(\w+)': '(\w+)'\}", r"--measure \1=\2"),
    (r"fill it with \.fillna\(\.\.\.\)", "fill it in"),
    (r"turn words into numbers with \.map\(\{\.\.\.\}\)", "write a plain number"),
    (r"so say which, as in pd\.read_csv.*", "so write a decimal point, and no mark for thousands"),
    (r"`(worlds|agents)`", r"--\1"),
    (r"give the simulation or the experiment network=.*", "give --network FILE"),
    (
        r"hand it back with equations=\{'\w+': instance\}",
        "give its class compiled = True and save the model again, or run it from Python",
    ),
    (
        r"hand an instance back with load\(path, equations=\.\.\.\)",
        "do so in Python and save the model again",
    ),
    (
        r"goes in an agent type's or a Simulation's overrides",
        "goes in an agent type's overrides, as in --set TYPE:PATH=EXPRESSION",
    ),
    (r"`grid`", "--vary"),
    (r"Raise budget", "Raise --budget"),
    (r"raise worlds or days", "raise --worlds or --days"),
)


def reworded(message: str) -> str:
    """`message`, with options in the place of Python's arguments."""
    for pattern, replacement in _REWORDINGS:
        message = re.sub(pattern, replacement, message)
    return message
