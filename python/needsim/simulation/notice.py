"""What a simulation tells a game."""

from typing import Literal, NamedTuple


class Notice(NamedTuple):
    """Something that happened to one agent, as `Simulation.poll` gives it.

    Attributes
    ----------
    time : float
        Game hours since the start.
    world : int
        The agent's world.
    agent : int
        Its index, which a newcomer may since have taken.
    kind : str
        An action has "started", "finished" or was "interrupted", an "event" has fired, or a life
        "began" or "ended".
    name : str
        The action or event, or None for a life.
    goal : str
        The action that a trip is for; None for a trip home, and for all but trips.
    drive : str
        The drive that the action serves, or None.
    number : int
        The agent's entry in `Simulation.numbers`, which no other agent ever has.
    """

    time: float
    world: int
    agent: int
    kind: Literal["started", "finished", "interrupted", "event", "began", "ended"]
    name: str | None
    goal: str | None
    drive: str | None
    number: int


Notice.__module__ = "needsim"
