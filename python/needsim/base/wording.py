"""Numbers and lists as they are written for people."""

import math
from collections.abc import Iterable


def number(figure: float) -> str:
    """About three significant digits, with no exponent unless it is huge or tiny."""
    if math.isfinite(figure) and 1000 <= abs(float(f"{figure:.3g}")) < 1e12:
        return f"{figure:,.0f}"
    return f"{figure + 0.0:.3g}"


def counted(count: float, noun: str) -> str:
    """Such as "1 day" or "2.5 days"."""
    written = number(count)
    return f"{written} {noun}{'' if written == '1' else 's'}"


def duration(game_hours: float) -> str:
    """In minutes, hours or days, whichever reads best."""
    if game_hours < 48 and not math.isclose(game_hours, 24):
        return minutes_or_hours(game_hours)
    return counted(game_hours / 24, "day")


def minutes_or_hours(game_hours: float) -> str:
    """Such as "45 minutes" or "24 hours"."""
    return counted(game_hours * 60, "minute") if game_hours < 1 else counted(game_hours, "hour")


def clock_time(hour: float) -> str:
    """The time of day, such as "22:30"."""
    hours, minutes = divmod(math.floor(hour * 60 + 1e-6), 60)
    return f"{hours % 24:02}:{minutes:02}"


def listed(words: Iterable[str], conjunction: str = "and") -> str:
    """Such as "a, b and c"."""
    *others, last = words
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def shortened(text: str, most: int) -> str:
    """`text` on one line of at most `most` characters."""
    line = " ".join(text.split())
    return line if len(line) <= most else f"{line[: most - 3]}..."
