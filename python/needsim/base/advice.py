"""A fix is worded for its reader, who writes Python or types the `needsim` command."""

from collections.abc import Iterator
from contextlib import contextmanager

# Not a context variable, which an experiment's threads would not see.
_is_in_command = False


@contextmanager
def in_command() -> Iterator[None]:
    """Words the advice that is given inside for the command."""
    global _is_in_command
    before, _is_in_command = _is_in_command, True
    try:
        yield
    finally:
        _is_in_command = before


def for_reader(python: str, *, command: str) -> str:
    """The wording that the reader can act on."""
    return command if _is_in_command else python


def keyword(name: str) -> str:
    """Such as "weight=" or, for the command, "--weight"."""
    return for_reader(f"{name}=", command=f"--{name}")
