"""How names and numbers may be typed, and the wording shared by messages about them."""

import re
import reprlib
import unicodedata
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager

from needsim import _core
from needsim.errors import ModelError, field_error

#: The words that stand for 1 and 0.
TRUTHS = {"true": True, "True": True, "TRUE": True, "false": False, "False": False, "FALSE": False}

CURLY_QUOTES = "\u2018\u2019\u201a\u201c\u201d\u201e\u00ab\u00bb"

# Only characters with one possible meaning. NFKC would go too far: it reads ten squared as 102.
_LOOKALIKES = {
    **dict.fromkeys([0xA0, *range(0x2000, 0x200B), 0x202F, 0x205F, 0x3000], " "),
    **dict.fromkeys([0xAD, 0x200B, 0x200E, 0x200F, 0x2060, 0xFEFF], ""),
    **dict.fromkeys([0x2010, 0x2011, 0x2012, 0x2013, 0x2212], "-"),
    **{0xD7: "*", 0xF7: "/", 0x2260: "!=", 0x2264: "<=", 0x2265: ">="},
    **{full_width: chr(full_width - 0xFEE0) for full_width in range(0xFF01, 0xFF5F)},
}
# Joiners and middle dots, which Python takes in a name only from 3.13 on.
_NEWER_IN_NAMES = re.compile("[\u200c\u200d\u30fb\uff65]")
_WORD_OR_COMMENT = re.compile(r"#[^\n]*|[\w\x80-\U0010ffff]+")
_WHOLE_NUMBER = re.compile(r"[+-]?[0-9]{1,15}")
_PLAIN_DIGITS = re.compile(r"[0-9eE+.-]*")
_NUMBER = re.compile(r"[+-]?(?:(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?|Infinity)")

_SHORT = reprlib.Repr()
_SHORT.maxstring = _SHORT.maxother = 70
_SHORT.maxlevel = 2


def normalize(name: str) -> str:
    """The form in which names are compared: NFKC, as in Python."""
    return unicodedata.normalize("NFKC", name)


def plain_characters(text: str) -> str:
    """`text` with Unix line ends, and with ASCII for typographic spaces, minuses and operators."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text if text.isascii() else text.translate(_LOOKALIKES)


def plain_expression(text: str) -> str:
    """The same, stripped, and with its names normalised: the core compares their bytes."""
    text = plain_characters(text).strip()
    if text.isascii():
        return text
    return _WORD_OR_COMMENT.sub(lambda m: normalize(m[0]) if m[0].isidentifier() else m[0], text)


def number_in(text: str) -> float | None:
    """The number or truth value that the whole of `text` spells, or None."""
    text = plain_characters(text).strip()
    if _WHOLE_NUMBER.fullmatch(text):
        return int(text)
    if _NUMBER.fullmatch(text):
        return float(text)
    return TRUTHS.get(text)


def plain_numbers(texts: list[str]) -> list[float | None] | None:
    """What `number_in` gives for each, quickly. None unless all are numbers in plain digits."""
    try:
        if not _PLAIN_DIGITS.fullmatch("".join(texts)):
            return None
        # A zero's sign depends on whether it is written as a whole number.
        return [float(text) or number_in(text) for text in texts]
    except (TypeError, ValueError):
        return None


def fold(word: str) -> str:
    """The form in which field names are compared: without letter case or word separators."""
    return re.sub(r"[\s_-]", "", normalize(word).casefold())


def check_name(name: object, place: str) -> str:
    """`name` as a normalised identifier. Raises ModelError if it cannot be one."""
    if not isinstance(name, str):
        raise field_error(place, f"expected a name, got {shown(name)}")
    typed = plain_characters(name).strip()
    normal = normalize(typed)
    if not (typed.isidentifier() and normal.isidentifier()) or _NEWER_IN_NAMES.search(typed):
        mended = re.sub(r"\W+", "_", normal).strip("_")
        raise field_error(
            place,
            f"{shown(name)} is not a name: use letters, digits and underscores, and do "
            "not begin with a digit"
            + (f"; did you mean {shown(mended)}?" if mended.isidentifier() else ""),
        )
    if normal in TRUTHS:
        raise field_error(place, f"the name {normal!r} is reserved; choose another")
    return normal


def free_name(name: str, taken: Container[object]) -> str:
    """A name of ours gives way to one of the user's: "group" becomes "group_"."""
    return free_name(f"{name}_", taken) if name in taken else name


def shown(thing: object) -> str:
    """A repr that is short enough for a message."""
    try:
        return _SHORT.repr(thing)
    except ValueError:  # Python refuses to print an integer of thousands of digits.
        return "a huge number"


def nearest(word: str, candidates: Iterable[str]) -> str | None:
    """The candidate that `word` is most likely a slip for, if any is near enough."""
    return _core.closest(word[:100].encode(errors="replace").decode(), list(candidates))


def suggestion(word: str, candidates: Iterable[str]) -> str:
    """The end of a message about an unknown `word`: the nearest candidate, or else a list."""
    known = list(dict.fromkeys(candidates))
    if (near := nearest(word, known)) is not None:
        return f"; did you mean {near!r}?"
    if not known:
        return ""
    return f"; choose from {', '.join(known[:20])}{', ...' if len(known) > 20 else ''}"


@contextmanager
def at(place: str, *, is_field: bool = False) -> Iterator[None]:
    """Puts `place` before the message of any ModelError raised inside; a field's is its `path`."""
    try:
        yield
    except ModelError as error:
        if is_field:
            raise field_error(place, str(error)) from None
        error.args = (f"{place}: {error}",)
        raise
