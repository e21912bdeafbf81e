"""Runs tasks on a user's executor or Dask client, which does the scheduling."""

from __future__ import annotations

import threading
import warnings
from collections.abc import Callable, Iterable
from concurrent import futures
from itertools import islice
from typing import Any, NamedTuple, Protocol, TypeVar

from needsim import _core
from needsim.base.spelling import shown
from needsim.experiments.experiment import Report
from needsim.experiments.parcels import Failure, Missing, Parcel, run_batch
from needsim.experiments.parcels import WorkerError as WorkerError

_Key = TypeVar("_Key")
_Answer = TypeVar("_Answer")

_POLL_SECONDS = 0.1
# Enough to keep every worker busy and to make an adaptive cluster grow, yet of bounded memory.
_PENDING_A_WORKER = 8
_FEWEST_PENDING = 64
# If no worker has kept a parcel after so many each, they do not last, and every task has one.
_MOST_PARCELS_A_WORKER = 4


class DaskClient(Protocol):
    """The part of `distributed.Client` that experiments use."""

    def get_executor(self, **kwargs: Any) -> Any:
        """A `concurrent.futures.Executor` that submits to the cluster."""

    def submit(self, func: Any, *args: Any, **kwargs: Any) -> Any:
        """Runs a function on the cluster, and gives a future that other tasks can depend on."""

    def nthreads(self) -> Any:
        """The number of threads of each worker."""


#: Where an experiment runs: None for this process.
Executor = futures.Executor | DaskClient | None


class _Sent(NamedTuple):
    key: Any
    task: Callable[[Report], Any]
    with_parcel: bool
    parcels_before: int


class Pool:
    """An executor of either kind. It is never shut down here.

    Parameters
    ----------
    shared
        Objects that many tasks refer to. They travel about once to each worker.
    """

    def __init__(self, executor: futures.Executor | DaskClient, shared: Iterable[object]) -> None:
        given: Any = executor
        if isinstance(given, type) or not hasattr(given, "submit"):
            raise TypeError(
                "executor must be a concurrent.futures.Executor, such as ProcessPoolExecutor(), or "
                f"a Dask Client, such as Client(cluster), got {shown(executor)}"
            )
        self._client = given if hasattr(given, "get_executor") else None
        self._executor = given if self._client is None else given.get_executor(pure=False)
        is_here = isinstance(self._executor, futures.ThreadPoolExecutor)
        self._parcel = None if is_here else Parcel(shared)
        self._on_cluster: Any = None
        self._parcels_sent = 0
        self._workers_last = False

    @property
    def workers(self) -> int:
        """About how many tasks it runs at once."""
        if self._client is None:
            workers = getattr(self._executor, "_max_workers", 0)
        else:
            workers = sum(self._client.nthreads().values())
        return workers or _core.usable_processors()

    def run(
        self,
        tasks: Iterable[tuple[_Key, Callable[[Report], _Answer]]],
        receive: Callable[[_Key, _Answer], None],
        pulse: Callable[[], object],
    ) -> None:
        """Hands each task's answer to `receive` as it comes, and calls `pulse` while waiting.

        Any exception, Ctrl-C included, cancels the tasks that were submitted. The answers that are
        back by then are still handed over, and one of them may be so for a second time.
        """
        waiting = iter(tasks)
        workers = self.workers
        most = max(_FEWEST_PENDING, _PENDING_A_WORKER * workers)
        pending: dict[futures.Future[Any], _Sent] = {}
        stop = threading.Event()

        def submit(key: _Key, task: Callable[[Report], _Answer], parcels_due: int) -> None:
            before = self._parcels_sent
            is_futile = not self._workers_last and before >= _MOST_PARCELS_A_WORKER * workers
            with_parcel = before < parcels_due or is_futile
            pending[self._submit(task, stop, with_parcel)] = _Sent(key, task, with_parcel, before)
            self._parcels_sent += with_parcel

        def collect() -> None:
            # `wait` overlooks a future that its executor cancelled as it shut down.
            for future in [future for future in pending if future.done()]:
                sent, answer = pending[future], future.result()
                if isinstance(answer, Failure):
                    del future  # Or the traceback would keep it.
                    raise answer.exception()
                if isinstance(answer, Missing):
                    # No task can be sent to a chosen worker, so as many more carry the
                    # parcel as there are workers. Those that lack it are idle, and take them.
                    submit(sent.key, sent.task, sent.parcels_before + workers)
                else:
                    self._workers_last |= not sent.with_parcel
                    receive(sent.key, answer)
                del pending[future]

        try:
            while True:
                for key, task in islice(waiting, most - len(pending)):
                    submit(key, task, workers)
                if not pending:
                    return
                futures.wait(pending, _POLL_SECONDS, futures.FIRST_COMPLETED)
                collect()
                pulse()
        finally:
            for key, answer in _withdraw(pending, stop):
                receive(key, answer)

    def release(self) -> None:
        """Lets a cluster forget what the tasks shared."""
        if self._on_cluster is not None:
            self._on_cluster.release()

    def _submit(
        self, task: Callable[[Report], object], stop: threading.Event, with_parcel: bool
    ) -> futures.Future[Any]:
        def obey(_done: float) -> None:
            if stop.is_set():
                raise futures.CancelledError

        submit: Callable[..., futures.Future[Any]] = self._executor.submit
        parcel = self._parcel
        if parcel is None:
            return submit(task, obey)
        if self._client is not None:
            if self._on_cluster is None:
                # Unlike scattered data, a task's result is made again if its workers are lost.
                with warnings.catch_warnings():
                    # Dask warns of a big table, lest it be sent again with every task.
                    warnings.filterwarnings("ignore", "Sending large graph")
                    self._on_cluster = self._client.submit(bytes, parcel.pickled, pure=False)
            return submit(run_batch, parcel.name, self._on_cluster, parcel.pack(task))
        pickled = parcel.pickled if with_parcel else None
        return submit(run_batch, parcel.name, pickled, parcel.pack(task))


def _withdraw(
    pending: dict[futures.Future[Any], _Sent], stop: threading.Event
) -> list[tuple[Any, Any]]:
    """Cancels them, and gives the keys and answers of those that are back."""
    for future in reversed(pending):
        future.cancel()
    stop.set()
    back = [(sent.key, future.result()) for future, sent in pending.items() if _has_answer(future)]
    # A cluster keeps a result while its future lives, and a notebook keeps the last traceback.
    pending.clear()
    return back


def _has_answer(future: futures.Future[Any]) -> bool:
    if not future.done() or future.cancelled() or future.exception() is not None:
        return False
    return not isinstance(future.result(), Failure | Missing)
