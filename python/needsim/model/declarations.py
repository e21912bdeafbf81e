"""The things that a model declares. Each field is written once, here.

Unless it says otherwise, a numeric field takes a number or an expression string. Rates are per
game hour.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Any

from needsim.base.spelling import check_name, fold, shown
from needsim.errors import field_error
from needsim.model.curves import CurveLike, Linear
from needsim.model.equations import Equation
from needsim.model.records import EMPTY, Kind, Record
from needsim.model.scalars import (
    Fixed,
    Flag,
    Limit,
    Name,
    Number,
    Whole,
    check_list,
    one_of,
    wrong_type,
)
from needsim.model.values import Live, LiveTable, NumberTable, Overrides

_LINEAR = Linear()
_Direction = Annotated[str, one_of("same", "opposite")]
_Scope = Annotated[str, one_of("agent", "household")]
_PlaceScope = Annotated[str, one_of("household", "world")]
_USUAL_SEATS = {"household": 1, "world": math.inf}
_Scoring = Annotated[str, one_of("drive", "mood")]


@dataclass(frozen=True, repr=False)
class Declaration(Record):
    """Something with a `name`: an identifier in any script, which begins its fields' paths."""

    name: str

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", check_name(self.name, type(self).__name__))
        super().__post_init__()

    def _place(self) -> str:
        return self.name

    def _leading_arguments(self) -> list[str]:
        return [repr(self.name)]


@dataclass(frozen=True, repr=False)
class Drive(Declaration):
    """The fields that Need and DriveType share. See either of those."""

    _: KW_ONLY
    weight: Live = 1
    mood_curve: CurveLike = _LINEAR
    utility: CurveLike = _LINEAR
    critical: Number | None = None
    priority: Fixed = 0
    continue_modifier: Number = 1


@dataclass(frozen=True, repr=False, kw_only=True)
class Need(Drive):
    """A drive of each agent on the scale 0..1, where 1 is satisfied.

    A field that takes a str takes an expression, such as "0.1 * appetite".

    Parameters
    ----------
    name : str
        An identifier, by which expressions read its level. It begins its fields' paths.
    decay : float, str or TimeOfDay, default 0
        How far the level falls per game hour. May be a TimeOfDay.
    start : float or str, default 1
        The first level, 0..1.
    weight : float, str or TimeOfDay, default 1
        Its share of mood, 0 or more. Weights need not sum to 1.
    mood_curve : Curve or str, default Linear()
        From satisfaction (the level) to its part in mood, both 0..1.
    utility : Curve or str, default Linear()
        From urgency (1 - level) to the wish to act, both 0..1.
    critical : float or str, optional
        At or below this level the need may interrupt an action. None for never.
    priority : float, default 0
        Of two options with equal scores, the higher wins. A plain number.
    continue_modifier : float or str, default 1
        Multiplies its score when the agent's last action served it.

    Examples
    --------
    >>> import needsim as ns
    >>> fun = ns.Need("fun", decay=0.1, start=0.8)
    >>> sim = ns.Simulation(ns.Model(needs=[fun]))
    >>> sim.advance(hours=3)
    >>> sim["fun"].round(2)
    array([0.5])
    """

    decay: Live = 0
    start: Number = 1


@dataclass(frozen=True, repr=False, kw_only=True)
class DriveType(Drive):
    """A drive of each agent on the scale 0..100, where 0 is satisfied and 100 is maxed out.

    A numeric field that takes a str takes an expression, such as "5 * appetite".

    Parameters
    ----------
    name : str
        An identifier, by which expressions read its level. It begins its fields' paths.
    rate : float, str or TimeOfDay, optional
        How far the level rises per game hour; 0 if None. May be a TimeOfDay.
    start : float or str, optional
        The first level, 0..100; 0 if None. A synced drive takes none.
    sync : str, optional
        The name of an attribute that stores this drive: changing either changes both.
    direction : {"same", "opposite"}, default "same"
        Whether the drive rises with that attribute, or falls.
    equation : DriveTypeEquation, optional
        A DriveTypeEquation that gives the level, which is then read-only and takes no `rate` or
        `start`.
    weight : float, str or TimeOfDay, default 1
        Its share of mood, 0 or more. Weights need not sum to 1.
    mood_curve : Curve or str, default Linear()
        From satisfaction (1 - level / 100) to its part in mood, both 0..1.
    utility : Curve or str, default Linear()
        From urgency (level / 100) to the wish to act, both 0..1.
    critical : float or str, optional
        At or above this level the drive may interrupt an action. None for never.
    priority : float, default 0
        Of two options with equal scores, the higher wins. A plain number.
    continue_modifier : float or str, default 1
        Multiplies its score when the agent's last action served it.

    Examples
    --------
    >>> import needsim as ns
    >>> sim = ns.Simulation(ns.Model(drive_types=[ns.DriveType("boredom", rate=10)]))
    >>> sim.advance(hours=3)
    >>> sim["boredom"].round(2), sim.mood.round(2)
    (array([30.]), array([0.7]))
    """

    rate: Live | None = None
    start: Number | None = None
    sync: Name | None = None
    direction: _Direction = "same"
    equation: Equation | None = None


@dataclass(frozen=True, repr=False, kw_only=True)
class Attribute(Declaration):
    """A level of each agent that is not a drive, such as health or money.

    Parameters
    ----------
    name : str
        An identifier, by which expressions read its level. It begins its fields' paths.
    min : float, default 0
        The lowest level. A plain number.
    max : float, default 100
        The highest level. A plain number.
    rate : float, str or TimeOfDay, default 0
        The signed change per game hour.
    start : float or str, optional
        The first level; `min` if None.

    Examples
    --------
    >>> import needsim as ns
    >>> money = ns.Attribute("money", max=1000, start=50, rate=-2)
    >>> sim = ns.Simulation(ns.Model(needs=[ns.Need("fun")], attributes=[money]))
    >>> sim.advance(hours=5)
    >>> sim["money"].round(2)
    array([40.])
    """

    min: Fixed = 0
    max: Fixed = 100
    rate: Live = 0
    start: Number | None = None


@dataclass(frozen=True, repr=False, kw_only=True)
class Stock(Declaration):
    """A level that a household shares, such as a larder. It never falls below 0.

    Parameters
    ----------
    name : str
        An identifier, by which expressions read its level. It begins its fields' paths.
    capacity : float or str, default inf
        The highest level; infinite by default.
    rate : float, str or TimeOfDay, default 0
        The signed change per game hour.
    start : float or str, default 0
        The first level.

    Examples
    --------
    >>> import needsim as ns
    >>> food = ns.Stock("food", start=4, rate=0.5, capacity=6)
    >>> sim = ns.Simulation(ns.Model(needs=[ns.Need("fun")], stocks=[food]), agents=3)
    >>> sim.advance(hours=10)
    >>> sim["food"]
    6.0
    """

    capacity: Limit = math.inf
    rate: Live = 0
    start: Number = 0


@dataclass(frozen=True, repr=False, kw_only=True)
class Place(Declaration):
    """Room that agents share, such as a bathroom or the pubs. Actions name it as their `place`.

    Parameters
    ----------
    name : str
        An identifier, which begins its fields' paths.
    scope : {"household", "world"}, default "household"
        "household" for room in each home, or "world" for venues that all households share.
    parameters : dict, optional
        For a world's place, names for numbers or expressions. A column of the table of venues sets
        one for each venue, and expressions read it as `pub.price`.
    size : float or str, default 1
        A venue is drawn with a probability in proportion to `size * pull`. It may read the venue's
        parameters.
    seats : int or str, optional
        How many agents it holds at once: a whole number. By default 1 in a household, and no limit
        at a venue.
    pull : float or str, default 1
        How a venue's draw falls with the way from home, such as "exp(-0.8 * trip.km)".
    open : bool or str, default True
        A venue lets agents in and stay only while this condition holds.
    keep : float, str or TimeOfDay, default 0
        The chance, 0..1, that an agent keeps its venue in mind when it is due a new draw.
    approach : bool, default False
        For a household's place, whether an agent must first travel to it even from home, as a
        game's character walks to the fridge.

    Examples
    --------
    >>> import needsim as ns
    >>> wash = ns.Action("wash", place="bathroom", on_finish={"hygiene": 1}, minutes=20)
    >>> model = ns.Model(
    ...     needs=[ns.Need("hygiene", start=0.2)], places=[ns.Place("bathroom")], actions=[wash]
    ... )
    >>> sim = ns.Simulation(model, agents=2)
    >>> sim.step()
    >>> sim.action.tolist()
    ['wash', 'idle']
    """

    scope: _PlaceScope = "household"
    parameters: NumberTable = EMPTY
    size: Number = 1
    seats: Limit | None = None
    pull: Number = 1
    open: Number = True
    keep: Live = 0
    approach: Flag = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.seats is None:
            object.__setattr__(self, "seats", _USUAL_SEATS[self.scope])

    def _given(self) -> dict[str, Any]:
        given = super()._given()
        if self.seats == _USUAL_SEATS[self.scope]:
            del given["seats"]
        return given


@dataclass(frozen=True, repr=False, kw_only=True)
class Action(Declaration):
    """Something that an agent can do. It needs `until`, `minutes` or both.

    The four dicts map a level's name to a signed amount, in that level's own scale. An amount, and
    a numeric field or condition that takes a str, may be an expression such as "hour >= 22".

    Parameters
    ----------
    name : str
        An identifier, which begins its fields' paths.
    rates : dict, optional
        Changes per game hour while it runs. They replace those levels' own rates.
    on_start : dict, optional
        Changes as it starts. A negative one on a stock or attribute is a cost.
    on_finish : dict, optional
        Changes as it finishes.
    on_interrupt : dict, optional
        Changes when another action cuts it short.
    when : bool or str, default True
        It can start only while this condition holds.
    until : bool or str, optional
        It finishes once this condition holds.
    minutes : float, str or TimeOfDay, optional
        It finishes after this many game minutes.
    preference : float, str or TimeOfDay, default 1
        Multiplies its score. At 0 or less it is not available.
    cooldown_minutes : float or str, default 0
        The game minutes from its end until the agent may start it again.
    interruptible : bool or str, default True
        Whether a critical drive may cut it short.
    forced : bool or str, default False
        While this condition holds it comes before all that agents want, as a job does.
    place : str, optional
        The name of a Place, in which each agent that runs it holds a seat, or "home".
    participants : int, default 1
        How many of a household do it together, the agent itself included: 1 to 16.
    travel : bool, default False
        Whether it is a way to get somewhere. An agent starts it only on the way to an action that
        is elsewhere, or home, and its fields can read `trip.km`.

    Examples
    --------
    >>> import needsim as ns
    >>> eat = ns.Action("eat", on_start={"food": -1}, on_finish={"hunger": 0.5}, minutes=30)
    >>> model = ns.Model(
    ...     needs=[ns.Need("hunger", start=0.4)], stocks=[ns.Stock("food", start=3)], actions=[eat]
    ... )
    >>> sim = ns.Simulation(model)
    >>> sim.advance(hours=1)
    >>> sim["hunger"].round(2), sim["food"]
    (array([0.9]), 2.0)
    """

    rates: LiveTable = EMPTY
    on_start: LiveTable = EMPTY
    on_finish: LiveTable = EMPTY
    on_interrupt: LiveTable = EMPTY
    when: Number = True
    until: Number | None = None
    minutes: Live | None = None
    preference: Live = 1
    cooldown_minutes: Number = 0
    interruptible: Number = True
    forced: Number = False
    place: Name | None = None
    participants: Whole = 1
    travel: Flag = False


@dataclass(frozen=True, repr=False, kw_only=True)
class Event(Declaration):
    """Something that happens to an agent or a household.

    With neither `when` nor `per_hour`, it fires only by `Simulation.trigger`.

    Parameters
    ----------
    name : str
        An identifier, which begins its fields' paths.
    when : bool or str, optional
        Without `per_hour`, it fires each time that this condition becomes true.
    per_hour : float, str or TimeOfDay, optional
        It fires at this random rate, while `when` holds.
    changes : dict, optional
        Maps a level's name to a signed amount in that level's own scale.
    scope : {"agent", "household"}, default "agent"
        "household" makes it fire once for all who live together.
    hours : float or str, default 0
        The game hours for which each occurrence stays active; may be infinite.
    stacks : int, default 1
        The most occurrences that are active at once, 1 to 16.
    mood : float or str, default 0
        What an active occurrence adds to mood, which lies in 0..1.
    stack_multiplier : float or str, default 1
        Each further active occurrence adds this times what the last one did.

    Examples
    --------
    >>> import needsim as ns
    >>> news = ns.Event("bad_news", when="hour >= 9", mood=-0.3, hours=4)
    >>> sim = ns.Simulation(ns.Model(needs=[ns.Need("fun")], events=[news]))
    >>> sim.advance(hours=2)  # From 08:00 to 10:00.
    >>> sim.mood.round(2)
    array([0.7])
    """

    when: Number | None = None
    per_hour: Live | None = None
    changes: LiveTable = EMPTY
    scope: _Scope = "agent"
    hours: Limit = 0
    stacks: Whole = 1
    mood: Number = 0
    stack_multiplier: Number = 1


@dataclass(frozen=True, repr=False, kw_only=True)
class Life(Record):
    """When agents live. Each is waiting, then living, then gone for good.

    Parameters
    ----------
    begins : bool or str, default True
        One who is waiting begins to live once this condition holds.
    ends : bool or str, default False
        One who is living goes once this condition holds.

    Examples
    --------
    >>> import needsim as ns
    >>> model = ns.Model(needs=[ns.Need("hunger", decay=0.1)], life=ns.Life(ends="hunger <= 0"))
    >>> sim = ns.Simulation(model)
    >>> sim.advance(hours=12)
    >>> sim.alive
    array([False])
    """

    begins: Number = True
    ends: Number = False

    def _place(self) -> str:
        return "life"


@dataclass(frozen=True, repr=False, kw_only=True)
class AgentType(Declaration):
    """A kind of agent that differs from the model's default.

    Parameters
    ----------
    name : str
        An identifier. It begins the type's own paths, as in "child:hunger.decay".
    overrides : dict, optional
        Maps a path, such as "hunger.decay", to this type's number, expression, curve or TimeOfDay,
        in that field's own unit. Fixed fields and stocks cannot be overridden.

    Examples
    --------
    >>> import needsim as ns
    >>> types = [ns.AgentType("adult"), ns.AgentType("child", overrides={"hunger.decay": 0.2})]
    >>> model = ns.Model(needs=[ns.Need("hunger", decay=0.1)], agent_types=types)
    >>> ns.Simulation(model, {"adult": 2, "child": 1})["hunger.decay"]
    array([0.1, 0.1, 0.2])
    """

    overrides: Overrides = EMPTY


@dataclass(frozen=True, repr=False, kw_only=True)
class Decider(Record):
    """How agents choose what to do.

    Parameters
    ----------
    threshold : float or str, default 0.2
        An idle agent ignores options that score no more than this, unless their drive is critical.
        A score is utility (0..1) times preference.
    plan_depth : int, default 5
        The most actions in a plan, the goal included: 1 (no plans) to 16.
    scoring : {"drive", "mood"}, default "drive"
        "mood" puts all that an action adds to mood in place of utility. Those gains are small, so
        lower the threshold too.
    temperature : float or str, default 0
        Above 0, an agent picks among the actions that it considers at random, with probabilities
        proportional to exp(score / temperature).

    Examples
    --------
    >>> import needsim as ns
    >>> model = ns.Model(needs=[ns.Need("fun")], decider=ns.Decider(threshold=0.4))
    >>> model.get("decider.threshold")
    0.4
    """

    threshold: Number = 0.2
    plan_depth: Whole = 5
    scoring: _Scoring = "drive"
    temperature: Number = 0

    def _place(self) -> str:
        return "decider"


def one(record: type[Record]) -> Kind:
    """The kind of a model's single `record`, which a file holds as a table of its fields."""
    return Kind(
        lambda value, place: (
            value if isinstance(value, record) else record._from_plain(value, place)
        ),
    )


def _once_each(items: tuple[Declaration, ...], place: str) -> tuple[Declaration, ...]:
    for name, count in Counter(item.name for item in items).items():
        if count > 1:
            raise field_error(place, f"the name {name!r} is used twice; rename one of them")
    return items


def section_of(declared: type[Declaration]) -> Kind:
    """The kind of a model's list of `declared`, which a file holds as a table keyed by name."""
    expected = f"a list of {declared.__name__}"

    def from_table(name: object, fields: object, place: str) -> Declaration:
        checked = check_name(name, place)
        if not isinstance(fields, Mapping):
            raise field_error(
                f"{place}.{checked}",
                f"expected a table of fields, got {shown(fields)}; in a file, "
                f"each {declared.__name__} has a section of its own, such as [{place}.NAME]",
            )
        return declared(checked, **declared._arguments(fields, checked))

    def from_item(item: object, place: str) -> Declaration:
        if isinstance(item, declared):
            return item
        if isinstance(item, Mapping):
            for key in item:
                if isinstance(key, str) and fold(key) == "name":
                    return from_table(item[key], {k: v for k, v in item.items() if k != key}, place)
            raise field_error(place, f"{shown(item)} has no 'name'")
        raise wrong_type(item, place, f"only {declared.__name__} objects in the list")

    def check(value: object, place: str) -> tuple[Declaration, ...]:
        if isinstance(value, Mapping):
            return tuple(from_table(name, fields, place) for name, fields in value.items())
        return tuple(from_item(item, place) for item in check_list(value, place, expected))

    return Kind(
        lambda value, place: _once_each(check(value, place), place),
        lambda items: {item.name: item._to_plain() for item in items},
    )
