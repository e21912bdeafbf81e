"""The command's arguments and its help."""

import argparse
import math
from collections.abc import Callable
from typing import Any, NoReturn

from needsim.examples import example_names
from needsim.model.readers import read_toml
from needsim.model.spelling import at, number_in, shown
from needsim.version import __version__

_EXAMPLES = """examples:
  needsim run household                    four people for a week
  needsim example household > mine.toml    start a model of your own
  needsim check mine.toml                  look for mistakes, without running
  needsim run mine.toml --plot week.png    run it and draw it"""

_RUN_EXAMPLES = """examples:
  needsim run household --days 30 --plot month.png
  needsim run household --set food.rate=0.3 --set "eat.until=hunger >= 0.9"
  needsim run village --agents adult=2,child=2
  needsim run mine.toml --worlds 100 --json > metrics.json"""


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(formatter_class=argparse.RawDescriptionHelpFormatter, **settings)

    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message} (see '{self.prog} --help')")


def build_parser() -> argparse.ArgumentParser:
    """The parser of all the commands. It raises ValueError for a mistake."""
    names = ", ".join(example_names())
    model_help = f"a TOML or JSON model file, or an example: {names}"
    parser = _Parser(
        prog="needsim", description="Simulate agents that are driven by needs.", epilog=_EXAMPLES
    )
    parser.add_argument("--version", action="version", version=f"needsim {__version__}")
    commands = parser.add_subparsers(dest="command", title="commands", metavar="COMMAND")

    def command(name: str, purpose: str, examples: str) -> argparse.ArgumentParser:
        description = f"{purpose[0].upper()}{purpose[1:]}."
        return commands.add_parser(name, help=purpose, description=description, epilog=examples)

    run = command("run", "run a model, and print its metrics and diagnosis", _RUN_EXAMPLES)
    run.add_argument("model", metavar="MODEL", help=model_help)
    run.add_argument("--days", type=_days, default=7, metavar="N", help="game days (default: 7)")
    run.add_argument(
        "--agents",
        type=_agents,
        default=4,
        metavar="N",
        help="agents in each world, or a count for each type: adult=2,child=2 (default: 4)",
    )
    run.add_argument(
        "--worlds", type=_whole(1), default=1, metavar="N", help="separate worlds (default: 1)"
    )
    run.add_argument(
        "--seed", type=_whole(0), default=0, metavar="N", help="fixes every draw (default: 0)"
    )
    run.add_argument(
        "--set",
        type=_change,
        action="append",
        default=[],
        dest="changes",
        metavar="PATH=VALUE",
        help="change a field to a number, an expression, a TOML { table } or None; may be repeated",
    )
    run.add_argument("--plot", metavar="FILE", help="draw the run to a .png, .svg or .pdf file")
    run.add_argument("--json", action="store_true", help="print only {metric: value}, as JSON")

    check = command(
        "check",
        "check a model and warn of likely mistakes, without running it",
        "example:\n  needsim check mine.toml",
    )
    check.add_argument("model", metavar="MODEL", help=model_help)

    example = command(
        "example",
        "print the TOML of an example model",
        "example:\n  needsim example household > mine.toml",
    )
    example.add_argument("name", metavar="NAME", help=f"one of {names}")
    return parser


def value_of(path: str, text: str) -> object:
    """What the VALUE of a `--set` stands for. Raises ModelError for a bad table."""
    if text.startswith(("{", "[", '"')):
        with at(path):
            return read_toml(f"value = {text}", ())["value"]
    number = number_in(text)
    if number is not None:
        return number
    return None if text == "None" else text


def _days(text: str) -> float:
    days = number_in(text)
    if days is None or isinstance(days, bool) or not 0 < days < math.inf:
        raise argparse.ArgumentTypeError(
            f"expected a number above 0, such as 7 or 0.5, got {shown(text)}"
        )
    return days


def _whole(least: int) -> Callable[[str], int]:
    def read(text: str) -> int:
        try:
            if (number := int(text)) >= least:
                return number
        except ValueError:
            pass
        raise argparse.ArgumentTypeError(
            f"expected a whole number, {least} or more, got {shown(text)}"
        )

    return read


def _agents(text: str) -> int | dict[str, int]:
    if "=" not in text:
        return _whole(1)(text)
    counts: dict[str, int] = {}
    for entry in text.split(","):
        name, equals, count = (part.strip() for part in entry.partition("="))
        if not (name and equals) or name in counts:
            raise argparse.ArgumentTypeError(
                f"expected each type once, with its count, as in adult=2,child=2, got {shown(text)}"
            )
        counts[name] = _whole(0)(count)
    if not any(counts.values()):
        raise argparse.ArgumentTypeError(f"expected at least one agent, got {shown(text)}")
    return counts


def _change(text: str) -> tuple[str, str]:
    path, _, value = (part.strip() for part in text.partition("="))
    if not (path and value):
        raise argparse.ArgumentTypeError(
            f"expected PATH=VALUE, as in hunger.decay=0.1, got {shown(text)}"
        )
    return path, value
