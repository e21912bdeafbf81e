"""Slips that people make with events, life, duties and households get a warning or a hint."""

import pytest

import needsim as ns


def model(**sections):
    return ns.Model(needs=[ns.Need("fun")], **sections)


def job(**fields):
    return {"actions": [ns.Action("work", **{"until": "hour >= 17", **fields})]}


def flu(**fields):
    return {"events": [ns.Event("flu", **{"per_hour": 0.1, **fields})]}


def about_others_than_fun(sections):
    return [each for each in model(**sections).warnings if not each.startswith("fun:")]


@pytest.mark.parametrize(
    ("sections", "start", "advice"),
    [
        ({"life": ns.Life(ends=80)}, "life.ends", "chance("),
        ({"life": ns.Life(begins=24)}, "life.begins", "time >= 24"),
        ({"life": ns.Life(begins="fun > 2")}, "life.begins", "nobody ever lives"),
        (job(forced=True, until=17), "work.until", "17 always holds"),
        (job(forced="weekday and between(hour, 9, 17)"), "work.forced", "weekday < 5"),
        (job(forced="weekday"), "work.forced", "weekday < 5"),
        (job(forced="hour > 22 and hour < 6"), "work.forced", "between(hour, 22, 6)"),
        (job(when="between(hour, 9, 17)"), "work", "`forced`"),
        ({**flu(), "parameters": {"ill": "active(flu)"}}, "flu.hours", "active(flu) is always 0"),
        (flu(mood=-0.1), "flu.hours", "its mood does nothing"),
        (flu(mood=-10, hours=5), "flu.mood", "0.05"),
        (flu(per_hour=0), "flu.per_hour", "can never fire"),
        (flu(when="fun > 1.5"), "flu.when", "can never fire"),
        ({"places": [ns.Place("bath")]}, "bath", "no action"),
    ],
)
def test_a_slip_gets_one_warning_with_its_place_and_its_fix(sections, start, advice):
    (warning,) = about_others_than_fun(sections)
    assert warning.startswith(f"{start}: ")
    assert advice in warning


@pytest.mark.parametrize(
    "sections",
    [
        job(forced="weekday < 5 and between(hour, 9, 17)"),
        {**job(forced="weekday and hour >= 9"), "parameters": {"weekday": "day % 7 < 5"}},
        flu(changes={"fun": -0.1}),
        flu(per_hour=None, mood=-0.1, hours=5),
        {"life": ns.Life(begins=True, ends="chance(0.01)")},
    ],
)
def test_what_is_meant_gets_none(sections):
    assert about_others_than_fun(sections) == []


@pytest.mark.parametrize(
    ("sections", "advice"),
    [
        (flu(when="weekend"), "weekday >= 5"),
        (flu(when="sum(fun) < 1"), "total("),
        (flu(when="any(fun < 0.5)"), "count(...) > 0"),
        (flu(when="fun < 0.5", scope="household"), "mean(), total() or count()"),
        (flu(changes={"mood": -0.1}), "`mood` and `hours`"),
    ],
)
def test_a_refusal_says_how_it_is_written(sections, advice):
    with pytest.raises(ns.ModelError) as refusal:
        model(**sections)
    assert advice in str(refusal.value)


def test_a_threshold_is_warned_of_only_if_no_mood_gain_can_pass_it():
    # One of four equal needs gains 0.4, which is 0.1 of mood.
    needs = [ns.Need(name, decay=0.01) for name in "abcd"]
    actions = [ns.Action(f"fill_{each.name}", rates={each.name: 0.4}, minutes=60) for each in needs]
    by_mood = ns.Model(needs=needs, actions=actions, decider=ns.Decider(scoring="mood"))
    (warning,) = by_mood.replace({"decider.threshold": 0.11}).warnings
    assert warning.startswith("decider.threshold: no mood gain can pass")
    assert by_mood.replace({"decider.threshold": 0.099}).warnings == []
    (warning,) = by_mood.replace({"decider.threshold": 0.05, "fill_a.rates.a": 0.1}).warnings
    assert warning.startswith("fill_a: ")
