"""Colours that readers with any common colour blindness can tell apart, on light and dark."""

# Okabe and Ito's set without its black and its pale yellow, then some of Paul Tol's muted set.
_COLOURS = (
    "#e69f00",
    "#0072b2",
    "#009e73",
    "#cc79a7",
    "#56b4e9",
    "#d55e00",
    "#ddcc77",
    "#882255",
    "#999933",
    "#aa4499",
)

#: For what belongs to no action: idle time, stocks, mood.
NEUTRAL = "#7f8790"


def colour(index: int) -> str:
    """The colour of the action or curve at `index`. Later rounds are paler and darker in turn."""
    round_, place = divmod(index, len(_COLOURS))
    towards = 255 if round_ % 2 else 0
    blend = 0.8 * (1 - 0.45 ** ((round_ + 1) // 2))
    channels = bytes.fromhex(_COLOURS[place][1:])
    return "#" + bytes(round(each + (towards - each) * blend) for each in channels).hex()
