"""One thing that a diagnosis found."""

from dataclasses import dataclass, field
from typing import Literal

Kind = Literal[
    "dithering",
    "stuck",
    "shortage",
    "crowded",
    "closed",
    "stranded",
    "lonely",
    "unused",
    "lock_step",
]

CauseName = Literal[
    "when",
    "until",
    "preference",
    "cooldown",
    "no_relief",
    "threshold",
    "busy",
    "outranked",
    "forced",
    "temperature",
    "interrupted",
    "weak",
    "drain",
    "endless",
    "brief",
    "eager",
    "capacity",
    "supply",
    "seats",
    "closed",
    "no_way",
    "travel",
    "company",
    "apart",
    "plan_depth",
    "not_needed",
    "alike",
    "unknown",
]


@dataclass(frozen=True)
class Finding:
    """One way in which a run misbehaved. `str(finding)` is its message.

    Attributes
    ----------
    kind : str
        "dithering", "stuck", "shortage", "crowded", "closed", "stranded", "lonely", "unused" or
        "lock_step".
    message : str
        The evidence, then its cause and the fields to change, the best first.
    subject : str
        The action, drive, stock or place that it is about. For "lock_step" it is the agent type, or
        empty for agents without one.
    cause : str
        A word for the cause, such as "when" or "cooldown". The manual lists them.
    path : str
        The field that the first advice is to change, or empty.
    """

    kind: Kind
    message: str
    subject: str = field(default="", repr=False)
    cause: CauseName = field(default="unknown", repr=False)
    path: str = field(default="", repr=False)

    def __str__(self) -> str:
        return self.message
