"""The exceptions that needsim raises. The C++ core raises these same classes."""


class ModelError(ValueError):
    """A bad model, path, expression, metric or file. The message names the place and the fix."""

    #: The world whose override values broke a rule, where only some worlds did.
    world: int | None = None


class SimulationError(RuntimeError):
    """A fault in a run, such as a NaN that would reach a level. The simulation stays usable."""

    #: The world in which it happened, if it belongs to one.
    world: int | None = None


ModelError.__module__ = SimulationError.__module__ = "needsim"
