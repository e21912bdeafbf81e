"""Reads the American Time Use Survey's own files, as the Bureau of Labor Statistics has them."""

from __future__ import annotations

import os
import zipfile
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from needsim.diaries import Diaries

if TYPE_CHECKING:
    import pandas as pd

#: How each activity's six-digit codes begin. The longest beginning wins, and the rest is "other".
_CODES = {
    "sleep": ["0101"],
    "eat": ["11"],
    "hygiene": ["01"],
    "work": ["05", "06"],
    "chores": ["02", "03", "04", "07", "08", "09", "10"],
    "leisure": ["12", "13"],
    "social": ["1201", "1202", "120501", "120502", "160101", "160102"],
    "other": [""],
}
_RATINGS = {
    "WUHAPPY": "happy",
    "WUTIRED": "tired",
    "WUSTRESS": "stress",
    "WUSAD": "sad",
    "WUPAIN": "pain",
    "WUMEANING": "meaning",
}
_EPISODE = {"TUCASEID": "person", "TUSTARTTIM": "start", "TUSTOPTIME": "end"}
_NOT_IN_LABOUR_FORCE, _RETIRING_AGE = 5, 65


def read_atus(folder: str | os.PathLike[str]) -> Diaries:
    """One year's diaries of the American Time Use Survey, with their weights.

    Parameters
    ----------
    folder : str or path-like
        It has the survey's activity file and its activity summary file, such as atusact_2013.zip
        and atussum_2013.zip, packed or not.

    Returns
    -------
    Diaries
        They have the eight activities of the `time_use` example. The labels are `status`
        ("fulltime", "parttime", "retired" or "other"), `weekday` (0 for Monday), `holiday` and
        `age`.
    """
    import pandas as pd

    episodes = _table(folder, "atusact", [*_EPISODE, "TRCODE"])
    about = ["TUCASEID", "TUFINLWGT", "TUDIARYDAY", "TRHOLIDAY", "TRDPFTPT", "TELFS", "TEAGE"]
    people = _table(folder, "atussum", about)
    codes, distinct = episodes.pop("TRCODE").factorize()
    activities = np.array([_activity(f"{code:06}") for code in distinct])[codes]
    episodes["activity"] = pd.Categorical.from_codes(activities, pd.Index(_CODES))
    is_retired = (people["TELFS"] == _NOT_IN_LABOUR_FORCE) & (people["TEAGE"] >= _RETIRING_AGE)
    statuses = [people["TRDPFTPT"] == 1, people["TRDPFTPT"] == 2, is_retired]
    labels = pd.DataFrame(
        {
            "person": people["TUCASEID"],
            "weight": people["TUFINLWGT"],
            "status": np.select(statuses, ["fulltime", "parttime", "retired"], "other"),
            "weekday": (people["TUDIARYDAY"] - 2) % 7,  # The survey's 1 is Sunday.
            "holiday": people["TRHOLIDAY"] == 1,
            "age": people["TEAGE"],
        }
    )
    table = episodes.rename(columns=_EPISODE).merge(labels, on="person", how="left")
    # A diary's last episode may go on for a day and more, which times alone cannot say.
    table.loc[~table["person"].duplicated(keep="last"), "end"] = "04:00:00"
    return Diaries(table, weight="weight", weekday="weekday")


def read_atus_ratings(folder: str | os.PathLike[str]) -> pd.DataFrame:
    """How people in the American Time Use Survey felt in some of their episodes.

    Parameters
    ----------
    folder : str or path-like
        It has the survey's activity file and the well-being module's, such as wbact_2013.dat.

    Returns
    -------
    pandas.DataFrame
        A row has the `person`, `start` and `end`, and the ratings `happy`, `tired`, `stress`,
        `sad`, `pain` and `meaning`: from 0 (not at all) to 6, or NaN.
    """
    keys = ["TUCASEID", "TUACTIVITY_N"]
    ratings = _table(folder, "wbact", [*keys, *_RATINGS])
    ratings = ratings.merge(_table(folder, "atusact", [*_EPISODE, keys[1]]), on=keys, how="left")
    felt = ratings[list(_RATINGS)]
    return ratings[list(_EPISODE)].join(felt.where(felt >= 0)).rename(columns=_EPISODE | _RATINGS)


def _activity(code: str) -> int:
    lengths = [
        max((len(each) for each in own if code.startswith(each)), default=-1)
        for own in _CODES.values()
    ]
    return int(np.argmax(lengths))


def _table(folder: str | os.PathLike[str], stem: str, names: list[str]) -> pd.DataFrame:
    import pandas as pd

    paths = [
        each
        for each in sorted(Path(folder).iterdir())
        if each.suffix.lower() in (".dat", ".zip") and each.name.lower().startswith(stem)
    ]
    if len({each.stem.lower().replace("-", "_") for each in paths}) != 1:
        raise FileNotFoundError(
            f"{folder}: expected one year's {stem} file, such as {stem}_2013.zip or .dat, and "
            f"found {len(paths)}; the survey's files are at https://www.bls.gov/tus/"
        )
    source: Path | zipfile.Path = paths[0]
    if paths[0].suffix.lower() == ".zip":
        (source,) = (
            each for each in zipfile.Path(paths[0]).iterdir() if each.suffix.lower() == ".dat"
        )
    with source.open("rb") as file:
        table = pd.read_csv(file, usecols=lambda name: name.strip().upper() in names)
    return table.rename(columns=lambda name: name.strip().upper())[names]
