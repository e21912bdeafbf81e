"""The description of a model: its declarations, expressions, paths and files.

This layer checks types and syntax. What a description means, and whether it keeps the rules, is
the business of the C++ core.
"""

from needsim.model.declarations import (
    Action,
    AgentType,
    Attribute,
    Decider,
    DriveType,
    Event,
    Life,
    Need,
    Place,
    Stock,
)
from needsim.model.model import Model
from needsim.model.values import TimeOfDay

__all__ = [
    "Action",
    "AgentType",
    "Attribute",
    "Decider",
    "DriveType",
    "Event",
    "Life",
    "Model",
    "Need",
    "Place",
    "Stock",
    "TimeOfDay",
]
