"""The exceptions that needsim raises. The C++ core raises these same classes."""


class ModelError(ValueError):
    """A bad model, path, expression, metric or file. The message names the place and the fix."""

    #: The world whose override values broke a rule, where only some worlds did.
    world: int | None = None


class SimulationError(RuntimeError):
    """A fault in a run, such as a NaN that would reach a level. The simulation stays usable."""

    #: The world in which it happened, if it belongs to one.
    world: int | None = None


class UnknownNameError(KeyError, ValueError):
    """A name that the simulation does not have. Catch it as a KeyError or a ValueError."""

    def __str__(self) -> str:
        return str(self.args[0])


class BadIndexError(IndexError, ValueError):
    """An agent or a world that is not there. Catch it as an IndexError or a ValueError."""


ModelError.__module__ = SimulationError.__module__ = "needsim"
