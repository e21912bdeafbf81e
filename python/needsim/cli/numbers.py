"""The marks for decimals and thousands in a column of numbers, which is judged by itself."""

import re

import pandas as pd

from needsim.base.spelling import plain_characters, shown
from needsim.population import cells

_OTHER = {".": ",", ",": "."}
_NAMES = {".": "point", ",": "comma"}
_SPACERS = " '\u2019"
#: A number, by its decimal mark.
_NUMBERS = {
    mark: re.compile(
        rf"[-+]?(?:[1-9]\d{{0,2}}([{other}{_SPACERS}])\d{{3}}(?:\1\d{{3}})*(?:[{mark}]\d*)?"
        rf"|(?:\d+[{mark}]?\d*|[{mark}]\d+)(?:[eE][-+]?\d+)?)"
    )
    for mark, other in _OTHER.items()
}
_UNCLEAR = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_CURRENCY = re.compile("[$\u00a3\u00a5\u20a0-\u20c0]")
_UNUSUAL = re.compile(r"[^\w.+-]", re.ASCII)


def with_decimal_points(column: "pd.Series[str]", decimal: str | None) -> "pd.Series[str]":
    """The column with decimal points, and no marks for thousands. Other text stays as it is.

    `decimal` is the mark of a column that does not show its own. Raises ModelError without it.
    """
    texts = column.tolist()
    if not _UNUSUAL.search("".join(texts)) and not any(map(_UNCLEAR.fullmatch, texts)):
        return column
    plain = {text: plain_characters(text) for text in dict.fromkeys(texts)}
    if len(signs := set(_CURRENCY.findall("".join(plain)))) == 1:
        sign = re.compile(rf"^([-+]?) ?[{min(signs)}] ?| ?[{min(signs)}]$")
        plain = {text: sign.sub(r"\1", each) for text, each in plain.items()}
    fitting = {
        mark: {text for text in plain if number.fullmatch(plain[text])}
        for mark, number in _NUMBERS.items()
    }
    proofs = {mark: fitting[mark] - fitting[other] for mark, other in _OTHER.items()}
    unclear = [text for text in plain if _UNCLEAR.fullmatch(plain[text])]

    def is_shown(mark: str) -> bool:
        """0.5 does not show that 1,500 is in thousands, as two people may have typed them."""
        other = _OTHER[mark]
        if any(other in plain[text] for text in unclear):
            return any(other in plain[text] for text in proofs[mark])
        return bool(proofs[mark])

    mark = next(filter(is_shown, _OTHER), decimal if unclear else ".")
    if mark is None:
        cells.refuse(
            column,
            column.isin(unclear).to_numpy(),
            f"the mark in {shown(unclear[0])} may be for decimals or for thousands; say which is "
            "the decimal mark, with --decimal . or --decimal ,",
        )
    if (wrong := column.isin(proofs[_OTHER[mark]])).any():
        cells.refuse(
            column,
            wrong.to_numpy(),
            f"{shown(column[wrong].iloc[0])} is no number with a decimal {_NAMES[mark]}; write "
            "the whole column with one decimal mark",
        )
    marks = str.maketrans(mark, ".", _OTHER[mark] + _SPACERS)
    read = {text: plain[text].translate(marks) for text in fitting[mark]}
    return pd.Series([read.get(text, text) for text in texts], column.index, object, column.name)
