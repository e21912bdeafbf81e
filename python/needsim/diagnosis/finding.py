"""One thing that a diagnosis found."""

from dataclasses import dataclass, field
from typing import Literal

Kind = Literal["dithering", "stuck", "shortage", "unused", "lock_step"]


@dataclass(frozen=True)
class Finding:
    """One way in which a run misbehaved. `str(finding)` is its message.

    Attributes:
        kind: "dithering", "stuck", "shortage", "unused" or "lock_step".
        message: The evidence, then the field to change.
        subject: The action, drive or stock that it is about. For "lock_step" it is the agent
            type, or empty for agents without one.
    """

    kind: Kind
    message: str
    subject: str = field(default="", repr=False)

    def __str__(self) -> str:
        return self.message
