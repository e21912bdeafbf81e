"""The `needsim` command."""

import io
import os
import sys
from collections.abc import Sequence

from needsim.cli import commands
from needsim.cli.options import build_parser
from needsim.errors import SimulationError

__all__ = ["main"]

_COMMANDS = {"run": commands.run, "check": commands.check, "example": commands.example}
_BAD_INPUT = 2
_INTERRUPTED = 130
_BROKEN_PIPE = 141


def main(argv: Sequence[str] | None = None) -> int:
    """Runs the command with `argv`, by default the process's, and returns its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A console may lack a name's script.
    try:
        status = _dispatch(argv)
        sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes once more as it exits, and would report the closed pipe then.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _BROKEN_PIPE
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except (ValueError, SimulationError, MemoryError) as error:
        return _fail(str(error) or "out of memory; lower --agents or --worlds")
    except KeyboardInterrupt:
        print("needsim: interrupted", file=sys.stderr)
        return _INTERRUPTED
    return status


def _dispatch(argv: Sequence[str] | None) -> int:
    parser = build_parser()
    try:
        options = parser.parse_args(argv)
    except SystemExit:  # After --help or --version. Mistakes raise ValueError.
        return 0
    if options.command is None:
        parser.print_help(sys.stderr)
        return _BAD_INPUT
    _COMMANDS[options.command](options)
    return 0


def _fail(message: str) -> int:
    print(f"needsim: error: {message}", file=sys.stderr)
    return _BAD_INPUT
