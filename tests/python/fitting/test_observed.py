"""An observed day reads the same however it was saved, or is refused with the fix."""

import datetime
import io

import numpy as np
import pandas as pd
import pytest

import needsim as ns
from needsim.fitting.observed import Observed

MODEL = ns.Model(
    needs=[ns.Need("hunger"), ns.Need("sleep")],
    drive_types=[ns.DriveType("worry")],
    attributes=[ns.Attribute("money", max=10_000)],
    stocks=[ns.Stock("food")],
    actions=[ns.Action("sleep", minutes=60), ns.Action("eat_out", minutes=30)],
)
HOURS = np.arange(72) / 3
CLEAN = pd.DataFrame({"hour": HOURS, "sleep": HOURS / 24, "eat_out": (24 - HOURS) / 48})
MINUTES = range(0, 1440, 20)


def read(frame, **arguments):
    return Observed.read(frame, MODEL, **arguments)


def clock(pattern):
    return [format(datetime.time(*divmod(minute, 60)), pattern) for minute in MINUTES]


def spans(pattern, minutes):
    starts = pd.date_range("2014-01-06", periods=72, freq="20min")
    return [pattern.format(start, start + pd.Timedelta(minutes=minutes)) for start in starts]


FORMS = {
    "clean": CLEAN,
    "index": CLEAN.set_index("hour"),
    "nameless index": CLEAN.set_index("hour").rename_axis(None),
    "rounded": CLEAN.assign(hour=HOURS.round(2)),
    "clock": CLEAN.assign(hour=clock("%H:%M")),
    "seconds": CLEAN.assign(hour=clock(" %H:%M:%S")),
    "twelve hours": CLEAN.assign(hour=clock("%I:%M %p")),
    "times": CLEAN.assign(hour=[datetime.time(*divmod(minute, 60)) for minute in MINUTES]),
    "timedeltas": CLEAN.assign(hour=pd.to_timedelta(MINUTES, "min")),
    "timestamps": CLEAN.assign(hour=pd.date_range("2014-01-06", periods=72, freq="20min")),
    "from 04:00": pd.concat([CLEAN[12:], CLEAN[:12]]),
    "to 28:00": CLEAN.assign(hour=np.where(HOURS < 4, HOURS + 24, HOURS)),
    "Eurostat": CLEAN.assign(hour=spans("From {:%H:%M} to {:%H:%M}", 19)),
    "spans": CLEAN.assign(hour=spans("{:%I:%M %p} - {:%I:%M %p}", 20)),
    "shuffled": CLEAN.sample(frac=1, random_state=0),
    "other names": CLEAN.set_axis(["\ufeffHour", "SLEEP ", "Eat out"], axis=1),
    "series names": CLEAN.set_axis(["hour", "sleep.share", "eat_out.share"], axis=1),
    "text": CLEAN.astype(str),
    "nullable": CLEAN.convert_dtypes(),
    "csv with litter": pd.read_csv(io.StringIO(CLEAN.to_csv().replace("\n", ",\n"))),
    "blank last row": CLEAN.reindex(range(73)),
}


@pytest.mark.parametrize("frame", FORMS.values(), ids=FORMS)
def test_every_form_of_a_table_reads_alike_and_is_given_back(frame):
    observed = read(frame)
    assert observed.series_names == ["sleep.share", "eat_out.share"]
    assert observed.slot_minutes == 20
    np.testing.assert_allclose(observed.hours, HOURS)
    np.testing.assert_allclose(observed.values[0], CLEAN[["sleep", "eat_out"]])
    back, columns = observed.in_its_form(observed.values), list(observed.columns)
    pd.testing.assert_frame_equal(back.drop(columns=columns), frame.drop(columns=columns))
    np.testing.assert_allclose(back[columns], frame[columns].astype(float))


def test_empty_cells_and_absent_rows_are_left_out():
    frame = pd.DataFrame({"hour": [6, 7, 8, 10, 11], "sleep": [0.5, "", "n/a", None, "-"]})
    values = read(frame).values[0, :, 0]
    assert len(values) == 24
    assert values[6] == 0.5
    assert np.isnan(values).sum() == 23


def test_slots_need_not_begin_at_midnight():
    slots = read(pd.DataFrame({"hour": range(4, 28, 3), "sleep": 0.5})).slots
    assert slots.hours.tolist() == [1, 4, 7, 10, 13, 16, 19, 22]
    assert slots.bin_minutes == 60
    totals = slots.total(np.arange(24.0)[:, None])[:, 0]
    assert (totals[0], totals[-1]) == (1 + 2 + 3, 22 + 23 + 0)


@pytest.mark.parametrize(
    ("hours", "later"),
    [
        (range(24), []),
        (range(4, 28), [0, 1, 2, 3]),
        ([*range(4, 24), *range(4)], [0, 1, 2, 3]),
        ([25, 22, 23], [1]),
        ([22, 23, 0, 1], [0, 1]),
        ([*range(10, 24), *range(4, 10)], []),
        (range(23, -1, -1), []),
        (range(1, 24, 3), [0]),
        (range(4, 28, 3), [0, 1, 2, 3]),
    ],
)
def test_the_hours_that_a_diary_reaches_through_midnight_are_on_the_next_day(hours, later):
    slots = read(pd.DataFrame({"hour": hours, "sleep": 0.5})).slots
    assert slots.days_later(np.arange(24.0)) == tuple(int(hour in later) for hour in range(24))


def test_each_kind_of_column_has_its_scale_and_an_action_comes_before_a_level():
    cells = {"sleep": 0.1, "sleep.level": 0.2, "Mood": 0.5, "worry": 3, "money": 40, "rich": 0.01}
    observed = read(pd.DataFrame({"hour": [0, 12], "idle": 0.9, **cells}), measures=["rich"])
    names = ["idle.share", "sleep.share", "sleep", "mood", "worry", "money", "rich"]
    assert observed.series_names == names
    assert observed.scales.tolist() == [1, 1, 1, 1, 100, 40, 1]


@pytest.mark.parametrize("key", ["Status", "group"])
@pytest.mark.parametrize("as_index", [False, True])
def test_groups_are_matched_by_name(key, as_index):
    frame = pd.DataFrame({key: ["Retired", "working"] * 2, "hour": [0, 0, 12, 12]})
    frame["sleep"] = [0.1, 0.2, 0.3, 0.4]
    frame = frame.set_index([key, "hour"]) if as_index else frame
    observed = read(frame, by="status", groups=pd.Index(["working", "student", "retired"]))
    np.testing.assert_equal(observed.values[..., 0], [[0.2, 0.4], [np.nan] * 2, [0.1, 0.3]])


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (CLEAN.drop(columns="hour"), "needs a column or an index named 'hour'"),
        (CLEAN[["hour"]], "has no numbers"),
        (CLEAN[:0], "has no numbers"),
        (CLEAN.rename(columns={"sleep": "slep"}), "'slep' is no action.*did you mean 'sleep'"),
        (CLEAN.assign(food=3), "is a stock; give measures="),
        (CLEAN.assign(Sleep=0.1), "'sleep' and 'Sleep' both give"),
        (CLEAN.assign(sleep=100 * CLEAN.sleep), "'sleep' reaches 98.6.*divide percents by 100"),
        (CLEAN.assign(sleep="12%"), "not a percent"),
        (CLEAN.assign(sleep="0,12"), "decimal=','"),
        (CLEAN.assign(sleep=-99), "leave a cell empty"),
        (CLEAN.assign(sleep=np.inf), "'sleep' at hour 0.0 is inf"),
        (CLEAN.assign(mood=70), "'mood' reaches 70.*from 0 to 1"),
        (CLEAN.assign(hour=MINUTES), "60 is not an hour of the day"),
        (CLEAN.assign(hour=[None, *HOURS[1:]]), "nan is not an hour of the day"),
        (CLEAN.assign(hour=clock("%H.%M")), "not 7.30"),
        (CLEAN[:8].assign(hour=[6.3, 6.4, 6.5, 7, 7.1, 9.4, 9.5, 10]), "not 7.30"),
        (CLEAN[:3].assign(hour=[0, 2, 5]), "00:00 lasts 120 minutes.*after 02:00 comes 180"),
        (pd.concat([CLEAN, CLEAN[:1].assign(hour=24)]), "2 rows for 00:00"),
        (CLEAN[:2].assign(hour=["07:00-07:30", "08:00-08:30"]), "is not as long as.*60 minutes"),
    ],
)
def test_a_faulty_table_is_refused_with_the_fix(frame, message):
    with pytest.raises(ValueError, match=message):
        read(frame)


def test_a_group_must_be_there_and_be_known():
    grouping = {"by": "status", "groups": pd.Index(["working", "retired"])}
    with pytest.raises(ValueError, match="named 'status', with each row's group"):
        read(CLEAN, **grouping)
    with pytest.raises(ValueError, match="no agent has the status 'retird'; did you mean"):
        read(CLEAN.assign(status="retird"), **grouping)


def read_household(**columns):
    return Observed.read(pd.DataFrame(columns), ns.example("household"))


@pytest.mark.parametrize("slots", [4, 48])
def test_a_spreadsheets_parts_of_a_day_are_not_taken_for_hours(slots):
    with pytest.raises(ValueError, match="multiply them by 24"):
        read_household(hour=np.arange(slots) / slots, sleep=0.5)


def test_a_slot_written_as_a_span_is_read_by_its_start():
    spans = ["00:00-06:00", "06:00 - 12:00", "12:00\N{EN DASH}18:00", "18-24"]
    assert read_household(hour=spans, sleep=0.5).hours.tolist() == [0, 6, 12, 18]
    with pytest.raises(ValueError, match="not an hour of the day"):
        read_household(hour=["7-8 pm"], sleep=0.5)


def test_shares_that_no_model_could_match_are_refused():
    with pytest.raises(ValueError, match="add to 1.4 at hour 12"):
        read_household(hour=[0, 12], sleep=[0.2, 0.9], eat=[0.1, 0.5])
