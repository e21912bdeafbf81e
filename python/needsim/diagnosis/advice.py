"""The likely cause of each finding, and the field to change."""

import numpy as np

from needsim.diagnosis.evidence import INTERRUPTED, Evidence, MissingEvidenceError
from needsim.model import Action, TimeOfDay
from needsim.model.expressions import names_in
from needsim.wording import listed, number, shortened

_LONGEST_QUOTE = 60
_CROWDING_HOURS_A_DAY = 22


def costs(run: Evidence, action: Action) -> list[str]:
    """The stocks and attributes that the action may have to pay from."""
    payable = {level.name for level in (*run.model.stocks, *run.model.attributes)}
    amounts = {name: run.constant(f"{action.name}.on_start.{name}") for name in action.on_start}
    return [
        name for name, each in amounts.items() if name in payable and (each is None or each < 0)
    ]


def too_low(run: Evidence, action: Action, level: str) -> float | None:
    """Below this level the action cannot pay from `level`; None if its cost is not a constant."""
    amount = run.constant(f"{action.name}.on_start.{level}")
    floor = next((each.min for each in run.model.attributes if each.name == level), 0)
    return None if amount is None else floor - amount - 1e-9


def lacking(run: Evidence, action: Action) -> list[str]:
    """Those of its costs that may have fallen short, going by each level's lowest point."""

    def ran_low(level: str) -> bool:
        lowest, limit = run.metric(f"{level}.min"), too_low(run, action, level)
        return lowest is None or limit is None or bool(lowest.min() < limit)

    candidates = costs(run, action)
    return [level for level in candidates if ran_low(level)] or candidates


def for_shortage(run: Evidence, action: Action, level: str) -> str:
    """How to get more of `level`, or to need less."""
    cheaper = f"or lower the cost in {action.name}.on_start.{level}"
    if _exceeds_capacity(run, action, level):
        return f"raise {level}.capacity, {cheaper}"
    supplies = {
        other.name: path
        for other in run.model.actions
        for table in ("on_start", "rates", "on_finish")
        if other is not action and level in getattr(other, table)
        for path in [f"{other.name}.{table}.{level}"]
        if (amount := run.constant(path)) is None or amount > 0
    }
    working = [path for supplier, path in supplies.items() if _ran(run, supplier)]
    if working or not supplies:
        return f"raise {listed([*working[:2], f'{level}.rate'], 'or')}, {cheaper}"
    # Each link of a plan supplies one cost, so a plan this deep is never cut short.
    deepest = 1 + len({name for each in run.model.actions for name in costs(run, each)})
    deeper = ", perhaps by a higher decider.plan_depth" * (run.model.decider.plan_depth < deepest)
    return f"get its supplier {next(iter(supplies))} to run{deeper}, {cheaper}"


def for_dithering(run: Evidence, action: Action) -> str:
    """How to make the action rarer and longer."""
    name = action.name
    if run.outcome_share(name, INTERRUPTED) > 0.5:
        return (
            f"it is mostly interrupted, so set {name}.interruptible to false, or move the other "
            "drives' critical levels nearer their worst"
        )
    if action.minutes is not None:
        return (
            f"raise {name}.minutes and what it gives, or decider.threshold, or set "
            f"{name}.cooldown_minutes"
        )
    return f"raise decider.threshold, or give it a later {name}.until"


def for_endless(run: Evidence, action: Action) -> str:
    """How to make the action end."""
    name = action.name
    return (
        f"{_quoted(run, f'{name}.until')} is not reached, so make {name}.rates reach it, change "
        f"it, or set {name}.minutes"
    )


def for_stuck(run: Evidence, drive: str) -> str:
    """Why nothing lifts the drive from its worst."""
    actions = [each for each in run.model.actions if each.name in run.relievers[drive]]
    if not actions:
        return f"no action relieves it, so add one that does, or {_slower(run, drive)}"
    for action in actions:
        if _was_refused(run, action) and (levels := lacking(run, action)):
            return (
                f"{action.name} lacks {listed(levels, 'or')}, so "
                f"{for_shortage(run, action, levels[0])}"
            )
    name = actions[0].name
    if not any(_ran(run, action.name) for action in actions):
        return f"{name} would relieve it but never runs, as {for_unused(run, actions[0])}"
    action = next(each for each in actions if _ran(run, each.name))
    name = action.name
    tables = [each for each in ("rates", "on_finish", "on_start") if drive in getattr(action, each)]
    effect = f"{name}.{tables[0]}.{drive}" if tables else f"what {name} gives"
    critical = f", set {drive}.critical" if run.model.get(f"{drive}.critical") is None else ""
    return (
        f"{name} relieves it too little or too seldom, so strengthen {effect}, raise "
        f"{name}.preference{critical}, or {_slower(run, drive)}"
    )


def for_unused(run: Evidence, action: Action) -> str:
    """Why no agent chose the action."""
    name = action.name
    drives = run.relieved_by(name)
    preference = run.constant(f"{name}.preference")
    if preference is not None and preference <= 0:
        return f"{name}.preference is {number(preference)}; raise it above 0"
    if _was_refused(run, action) and (levels := lacking(run, action)):
        return f"it lacks {listed(levels, 'or')}; {for_shortage(run, action, levels[0])}"
    for level in costs(run, action):
        if _exceeds_capacity(run, action, level):
            return f"it costs more than {level} can hold; {for_shortage(run, action, level)}"
    if crowder := _crowder(run):
        return f"{crowder} takes nearly all of the time; mend {crowder} first"
    if run.constant(f"{name}.when") in (0, None):
        return f"{_quoted(run, f'{name}.when')} may never hold when it is wanted; loosen it"
    if not drives:
        return (
            f"it relieves no drive and no plan called for it; check the signs in {name}.rates and "
            f"{name}.on_finish, and decider.plan_depth"
        )
    rivals = [each for drive in drives for each in run.relievers[drive] if _ran(run, each)]
    if rivals:
        return f"{rivals[0]} is chosen instead; raise {name}.preference"
    until = f", and check that {name}.until does not hold from the start" if action.until else ""
    return (
        f"it never wins a decision; raise {name}.preference or {drives[0]}.utility, or lower "
        f"decider.threshold{until}"
    )


def for_lock_step(run: Evidence) -> str:
    """How to make the agents differ. Unequal rates do not part agents that one clock drives."""
    clocked = [
        path
        for action in run.model.actions
        for path in (f"{action.name}.when", f"{action.name}.preference")
        if _reads_hour(run, run.model.get(path))
    ]
    if clocked:
        return (
            f"they share one timetable, so shift `hour` in {listed(clocked[:3])} by a parameter "
            'that differs between them, such as "uniform(-1, 1)"'
        )
    for need in run.model.needs:
        if decay := run.constant(f"{need.name}.decay"):
            spread = f"uniform({decay * 0.8:.3g}, {decay * 1.2:.3g})"
            return f'give them traits, such as {need.name}.decay = "{spread}"'
    moving = [drive for drive in run.model.drive_types if drive.equation is None]
    fields = [f"{need.name}.decay" for need in run.model.needs] + [f"{d.name}.rate" for d in moving]
    field = fields[0] if fields else f"{run.model.drive_names[0]}.utility"
    return f"give them traits, such as a factor of uniform(0.8, 1.2) in {field}"


def _reads_hour(run: Evidence, field: object) -> bool:
    waiting, seen = [field], set[str]()
    while waiting:
        expression = waiting.pop()
        names = names_in(expression) - seen if isinstance(expression, str) else frozenset()
        if "hour" in names or isinstance(expression, TimeOfDay):
            return True
        seen |= names
        waiting += [run.model.parameters.get(name) for name in names]
    return False


def _slower(run: Evidence, drive: str) -> str:
    declared = next((each for each in run.model.drive_types if each.name == drive), None)
    if declared is None:
        return f"lower {drive}.decay"
    if declared.equation is not None:
        return f"widen the range of {drive}.equation"
    if declared.sync is not None and declared.rate is None:
        return f"slow {declared.sync}.rate"
    return f"lower {drive}.rate"


def _exceeds_capacity(run: Evidence, action: Action, level: str) -> bool:
    if not any(stock.name == level for stock in run.model.stocks):
        return False
    capacity, cost = run.constant(f"{level}.capacity"), too_low(run, action, level)
    return capacity is not None and cost is not None and capacity < cost


def _crowder(run: Evidence) -> str | None:
    """The action that leaves the agents no time for any other, if there is one."""
    try:
        hours = {name: run.usage(name).hours.mean() for name in run.model.action_names}
    except MissingEvidenceError:
        return None
    return next((name for name in hours if hours[name] >= _CROWDING_HOURS_A_DAY), None)


def _was_refused(run: Evidence, action: Action) -> bool:
    refused = run.metric(f"{action.name}.refused_hours_per_day")
    return refused is not None and bool(np.any(refused > 0))


def _ran(run: Evidence, action: str) -> bool:
    try:
        return bool(run.usage(action).hours.any())
    except MissingEvidenceError:
        return True


def _quoted(run: Evidence, path: str) -> str:
    return f"{path} ({shortened(str(run.model.get(path)), _LONGEST_QUOTE)})"
