"""Real people's days, to fit `example("time_use")` to.

The figures were computed from the American Time Use Survey 2014, of the US Bureau of Labor
Statistics, which is in the public domain. README.md in this folder gives the method.
"""

from __future__ import annotations

from importlib.resources import files
from typing import TYPE_CHECKING

from needsim.base.spelling import shown, suggestion
from needsim.examples.time_use.atus import read_atus, read_atus_ratings

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["BOUNDS", "TABLES", "bouts", "day", "read_atus", "read_atus_ratings"]

#: Full-time workers on weekdays and on weekends, and retired people on weekdays.
TABLES = ("fulltime_weekday", "fulltime_weekend", "retired_weekday")

#: The range in which each of the model's fitted numbers is sought. For diaries of a whole week, add
#: `weekend_work`, from 0 to 1.
BOUNDS: dict[str, tuple[float, float]] = {
    "whim": (0.02, 0.4),
    "chronotype_sd": (0.2, 2.5),
    "body_midnight": (0, 7),
    "rhythm": (0.02, 0.35),
    "bed_level": (0.4, 0.95),
    "wake_level": (0.05, 0.45),
    "work_share": (0, 1),
    "work_start": (6, 11),
    "work_start_sd": (0.3, 3),
    "work_hours": (4, 11),
    "work_hours_sd": (0.3, 4),
    "late_share": (0, 0.5),
    "clock_follows": (0, 1),
    "commute_hours": (0.1, 1),
    "ready_hours": (0.2, 2.5),
    "break_hours": (0.1, 1.5),
    "lunch_time": (11, 14),
    "dinner_time": (16.5, 21),
    "meal_sd": (0.1, 1.5),
    "meal_pull": (0, 10),
    "hunger_decay": (0.005, 0.15),
    "hygiene_decay": (0, 0.08),
    "night_grime": (0, 0.15),
    "tidiness_decay": (0.005, 0.2),
    "errands_decay": (0, 0.15),
    "company_decay": (0, 0.06),
    "fun_decay": (0.01, 0.4),
    "busy_time": (8, 19),
    "free_time": (14, 27),
    "habit": (0, 1.5),
    "lie_in": (0, 0.15),
    "nap_pull": (0, 0.5),
    "short_share": (0, 0.5),
    "pause_share": (0, 1),
    "extra_work": (0, 0.6),
    "social_share": (0.2, 1),
    "eat_minutes": (10, 50),
    "hygiene_minutes": (10, 50),
    "chores_minutes": (10, 60),
    "leisure_minutes": (20, 130),
    "social_minutes": (10, 90),
    "errands_minutes": (5, 40),
    "day_off_ease": (1, 2.5),
    "sleep_sd": (0, 0.6),
    "eat_sd": (0, 1.3),
    "hygiene_sd": (0, 1.3),
    "chores_sd": (0, 1.3),
    "leisure_sd": (0, 1.3),
    "social_sd": (0, 1.3),
    "errands_sd": (0, 1.3),
}


def day(table: str = "fulltime_weekday") -> pd.DataFrame:
    """An average day from the American Time Use Survey, to give to `fit` as `observed`.

    Parameters
    ----------
    table : {"fulltime_weekday", "fulltime_weekend", "retired_weekday"}, default "fulltime_weekday"
        Whose day.

    Returns
    -------
    pandas.DataFrame
        The share of people's time in each activity, in the half hour that begins at each `hour`.

    Examples
    --------
    >>> from needsim.examples import time_use
    >>> time_use.day().loc[6:7, ["sleep", "work"]].round(2)
          sleep  work
    hour
    6.0    0.44  0.16
    6.5    0.33  0.23
    7.0    0.22  0.34
    """
    return _read(_file_name(table)).set_index("hour")


def bouts(table: str = "fulltime_weekday") -> pd.DataFrame:
    """How long and how often people do each activity in a day, in the American Time Use Survey.

    Parameters
    ----------
    table : {"fulltime_weekday", "fulltime_weekend", "retired_weekday"}, default "fulltime_weekday"
        Whose day.

    Returns
    -------
    pandas.DataFrame
        By `activity`: `hours_per_day`, its `sd_hours` between diaries, the `share_doing` it at all,
        `starts_per_day` and `minutes_per_bout`. Bouts that follow one another count as one.

    Examples
    --------
    >>> from needsim.examples import time_use
    >>> print(time_use.bouts("retired_weekday").loc["sleep", "hours_per_day"].round(1))
    9.1
    """
    rows = _read("us_episodes")
    return rows[rows.pop("file") == _file_name(table)].set_index("activity")


def _file_name(table: str) -> str:
    if table not in TABLES:
        raise ValueError(f"unknown table {shown(table)}{suggestion(str(table), TABLES)}")
    return f"us_{table}"


def _read(name: str) -> pd.DataFrame:
    import pandas as pd

    with (files(__name__) / f"{name}.csv").open("rb") as file:
        return pd.read_csv(file)


def __dir__() -> list[str]:
    return __all__
