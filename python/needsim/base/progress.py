"""Progress bars that appear only for long work, and only where someone is watching."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

#: True always shows a bar and False never does. None shows one for long work in a terminal or a
#: notebook. A function is called, instead, with the part done (0..1).
Progress = bool | Callable[[float], object] | None

_PATIENCE_SECONDS = 1.0


@contextmanager
def reporter(progress: Progress, description: str) -> Iterator[Callable[[float], object] | None]:
    """Gives a function to call with the part done (0..1), or None if nobody wants to know."""
    if callable(progress):
        yield progress
        progress(1.0)
        return
    if progress not in (None, True, False):
        raise TypeError(f"progress must be True, False, None or a function, got {progress!r}")
    if not (progress or (progress is None and _is_watched())):
        yield None
        return

    bar: Any = None
    show_at = time.monotonic() + (0 if progress else _PATIENCE_SECONDS)

    def report(done: float) -> None:
        nonlocal bar
        if bar is None and time.monotonic() >= show_at:
            bar = _new_bar(description, done, leave=bool(progress))
        if bar is not None:
            bar.update(done - bar.n)

    try:
        report(0.0)
        yield report
        if bar is not None:
            report(1.0)
    finally:
        if bar is not None:
            bar.close()


def _in_notebook() -> bool:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return hasattr(shell, "kernel")


def _is_watched() -> bool:
    return _in_notebook() or (sys.stderr is not None and sys.stderr.isatty())


def _new_bar(description: str, done: float, leave: bool) -> Any:
    from importlib.util import find_spec

    from tqdm import tqdm

    bar: Any = tqdm
    if _in_notebook() and find_spec("ipywidgets"):
        from tqdm import notebook

        bar = notebook.tqdm
    layout = "{l_bar}{bar}| {elapsed}<{remaining}"
    return bar(total=1.0, initial=done, desc=description, leave=leave, bar_format=layout)
