import math

import pytest

import needsim as ns


@pytest.fixture
def every_field():
    """A model that sets every field, and holds every kind of value."""
    step = ns.curves.Keyframes(
        [
            {"time": 0, "value": 0, "in_slope": -math.inf, "out_slope": math.inf},
            {"time": 0.5, "value": 0.25, "in_slope": 0, "out_slope": 1, "out_weight": 0.2},
            {"time": 1, "value": 1, "in_slope": 2, "out_slope": 0, "in_weight": 0.7},
        ],
        pre="loop",
        post="ping_pong",
    )
    night = ns.curves.Points([(0, 1), (0.25, 0), (0.75, 0), (1, 1)])
    return ns.Model(
        needs=[
            ns.Need(
                "hunger",
                decay=0.1 + 0.2 - 0.22,
                start="uniform(0.5, 1)",
                weight=0.4,
                mood_curve=ns.curves.Logistic(10, "middle"),
                utility=ns.curves.Power(2),
                critical=0.15,
                priority=2,
                continue_modifier=1.1,
            ),
            ns.Need("сон", decay=0.05, utility="steep(x)", mood_curve=step),
        ],
        drive_types=[
            ns.DriveType("sleepiness", rate=ns.TimeOfDay(night, min=0, max=20), start=10),
            ns.DriveType("injury", sync="health", direction="opposite"),
            ns.DriveType("worry", equation=ns.ExpressionEquation(raw="food", min=2, max=20)),
        ],
        attributes=[ns.Attribute("health", min=-10, max=200, start=200, rate=-0.5)],
        stocks=[ns.Stock("food", start=14, capacity=40, rate=0.6)],
        actions=[
            ns.Action(
                "eat",
                rates={"sleepiness": ns.TimeOfDay("x", 1, 2), "hunger": 1.1},
                on_start={"food": -1},
                on_finish={"health": 2},
                on_interrupt={"food": 0.5},
                when="hour > 6  # not at night\n and hour < 23",
                until="hunger >= 1",
                minutes=45,
                preference="2 if between(hour, 12, 14) else 1",
                cooldown_minutes=30,
                interruptible=False,
            )
        ],
        agent_types=[
            ns.AgentType(
                "child",
                overrides={"hunger.utility": ns.curves.Power(3), "hunger.decay": 0.12},
            )
        ],
        parameters={"middle": 0.4, "chronotype": "normal(0, 0.5)"},
        curves={"steep": ns.curves.Power(4), "gentle": "sqrt(x)"},
        decider=ns.Decider(threshold=0.05, plan_depth=3),
        step_minutes=5,
        start_hour=6.5,
    )


@pytest.fixture
def load(tmp_path):
    """Loads a model from the text or bytes of its file."""

    def load(content, name="model.toml"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return ns.Model.load(path)

    return load
