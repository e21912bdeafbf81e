"""Runs tasks on a user's executor or Dask client, which does the scheduling."""

from __future__ import annotations

import threading
import traceback
from collections.abc import Callable, Iterable
from concurrent import futures
from itertools import islice
from typing import Any, NamedTuple, Protocol, TypeVar

from needsim import _core
from needsim.experiments.experiment import Report
from needsim.model.spelling import shown

_Key = TypeVar("_Key")
_Answer = TypeVar("_Answer")

_POLL_SECONDS = 0.1
# Enough to keep every worker busy and to make an adaptive cluster grow, yet of bounded memory.
_PENDING_A_WORKER = 8
_FEWEST_PENDING = 64


class DaskClient(Protocol):
    """The part of `distributed.Client` that experiments use."""

    def get_executor(self, **kwargs: Any) -> Any:
        """A `concurrent.futures.Executor` that submits to the cluster."""

    def nthreads(self) -> Any:
        """The number of threads of each worker."""


#: Where an experiment runs: None for this process.
Executor = futures.Executor | DaskClient | None


class WorkerError(RuntimeError):
    """A worker's traceback. It is raised itself only if the exception could not be pickled."""


class _Failure(NamedTuple):
    pickled: bytes
    traceback: str


class Pool:
    """An executor of either kind. It is never shut down here.

    Attributes:
        workers: About how many tasks it runs at once.
    """

    def __init__(self, executor: futures.Executor | DaskClient) -> None:
        given: Any = executor
        if isinstance(given, type) or not hasattr(given, "submit"):
            raise TypeError(
                "executor must be a concurrent.futures.Executor, such as ProcessPoolExecutor(), or "
                f"a Dask Client, such as Client(cluster), got {shown(executor)}"
            )
        if hasattr(given, "get_executor"):
            self._executor = given.get_executor(pure=False)
            workers = sum(given.nthreads().values())
        else:
            self._executor = given
            workers = getattr(given, "_max_workers", 0)
        self.workers: int = workers or _core.usable_processors()

    def run(
        self,
        tasks: Iterable[tuple[_Key, Callable[[Report], _Answer]]],
        receive: Callable[[_Key, _Answer], None],
        pulse: Callable[[], object],
    ) -> None:
        """Hands each task's answer to `receive` as it comes, and calls `pulse` while waiting.

        Any exception, Ctrl-C included, cancels the tasks that were submitted.
        """
        waiting = iter(tasks)
        most = max(_FEWEST_PENDING, _PENDING_A_WORKER * self.workers)
        pending: dict[futures.Future[_Answer], _Key] = {}
        stop = threading.Event()
        try:
            while True:
                for key, task in islice(waiting, most - len(pending)):
                    pending[self._submit(task, stop)] = key
                if not pending:
                    return
                futures.wait(pending, _POLL_SECONDS, futures.FIRST_COMPLETED)
                # `wait` overlooks a future that its executor cancelled as it shut down.
                for future in [future for future in pending if future.done()]:
                    receive(pending.pop(future), _answer(future))
                pulse()
        finally:
            for future in reversed(pending):
                future.cancel()
            stop.set()

    def _submit(
        self, task: Callable[[Report], _Answer], stop: threading.Event
    ) -> futures.Future[_Answer]:
        def obey(_done: float) -> None:
            if stop.is_set():
                raise futures.CancelledError

        if isinstance(self._executor, futures.ThreadPoolExecutor):
            return self._executor.submit(task, obey)

        import cloudpickle

        try:
            pickled = cloudpickle.dumps(task)
        except Exception as error:
            error.add_note(
                "An executor's tasks travel by cloudpickle, so the model's Python equations can "
                "hold no lock, open file or the like."
            )
            raise
        future: futures.Future[_Answer] = self._executor.submit(run_batch, pickled)
        return future


def run_batch(pickled: bytes) -> Any:
    """What a worker process runs. Plain pickle could carry no class from `__main__`, either way."""
    import cloudpickle

    task = cloudpickle.loads(pickled)
    try:
        return task(lambda _done: None)
    except Exception as error:
        try:
            carried = cloudpickle.dumps(error)
        except Exception:
            carried = b""
        return _Failure(carried, "".join(traceback.format_exception(error)))


def _answer(future: futures.Future[_Answer]) -> _Answer:
    answer = future.result()
    if not isinstance(answer, _Failure):
        return answer

    import cloudpickle

    cause = WorkerError(f"\n{answer.traceback}")
    try:
        error = cloudpickle.loads(answer.pickled)
    except Exception:
        raise cause from None
    raise error from cause
