"""Runs a method once for each way through its branches, and joins what it gives on each."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from types import FrameType
from typing import Any, NamedTuple, NoReturn, TypeVar

from needsim.errors import ModelError
from needsim.tracing import nodes
from needsim.tracing.facts import Facts, Span
from needsim.tracing.nodes import Node
from needsim.tracing.places import Line, UsersCode, frames

#: The most ways through a method for one action, level and so on, and for all of them together.
MOST_WAYS = 1024
MOST_RUNS = 100_000
#: The most branches on one way.
MOST_BRANCHES = 400
#: The most values of a number that must be a plain int.
MOST_VALUES = 256
_MOST_TESTS = 100_000

_Option = TypeVar("_Option", bound=Hashable)
_CURRENT: ContextVar[Way] = ContextVar("way")


class Untraceable(BaseException):
    """Stops a trace. It is no Exception, so that the user's own handlers let it pass."""

    def __init__(self, line: Line | None, problem: str) -> None:
        super().__init__(problem)
        self.line = line


class NeedsPlainTruths(Untraceable):
    """The same for a method that may yet be traced if each of its comparisons is a branch."""


class _Again(BaseException):
    """Ends a run that is to be made again, now that more is known."""


UNSTEADY = (
    "depends on more than the agent, and only one answer would be kept; for a random number read a "
    'parameter such as "uniform(0, 1)", for the clock agent.time, and for memory an Attribute'
)


class Run(NamedTuple):
    """What happened on one way: the names that were chosen, all that was computed, the result."""

    chosen: tuple[tuple[str, Any], ...]
    computed: tuple[Node, ...]
    result: Node


class Trace(NamedTuple):
    """A method as one expression, with `route`, which gives a state's place in `runs`."""

    result: Node
    route: Node
    runs: tuple[Run, ...]


@dataclass
class _Fork:
    """A question, and the result and the route for each answer that was followed to the end."""

    question: Hashable
    answers: Sequence[Any]
    join: Callable[[Sequence[Node]], Node]
    line: Line | None
    results: list[tuple[Node, Node]] = field(default_factory=list)


class Way:
    """One run of a method. It repeats the last run's answers, up to one that is still to try.

    Attributes
    ----------
    tests
        Each condition asked about, with its answer.
    computed
        The node of each symbolic number that was made.
    formatted
        Where one was turned into text, if one was.
    stop
        What has ended this run, even if the method caught it and went on.
    """

    def __init__(self, explorer: Explorer) -> None:
        self.users_code = explorer.users_code
        self.plain_truths = explorer.plain_truths
        self.facts = Facts(explorer.bounded)
        self.tests: list[tuple[Node, bool]] = []
        self.formatted: Line | None = None
        self.stop: BaseException | None = None
        self.computed: dict[Node, None] = {}
        self.chosen: dict[str, Any] = {}
        self.depth = 0
        self._explorer = explorer
        self._trial: tuple[Hashable, ArithmeticError] | None = None

    def test(self, condition: Node) -> bool:
        """Whether a condition holds on this way."""
        holds = self.facts.truth(condition)
        if holds is None:
            holds = self._fork(
                condition, (True, False), lambda r: nodes.either(condition, r[0], r[1])
            )
            self.facts.assume(condition, holds)
        self.tests.append((condition, holds))
        if len(self.tests) > _MOST_TESTS:
            self._refuse_loop()
        return holds

    def choose(
        self, question: str, options: Sequence[_Option], is_among: Callable[..., Node]
    ) -> _Option:
        """Which of some names it is on this way. The last also stands for any other."""

        def join(results: Sequence[Node]) -> Node:
            groups: dict[Node, list[_Option]] = {}
            for option, result in zip(options, results, strict=True):
                groups.setdefault(result, []).append(option)
            joined = results[-1]
            for result, alike in reversed(groups.items()):
                if result is not results[-1]:
                    joined = nodes.apply("if", is_among(*alike), result, joined)
            return joined

        if question not in self.chosen:
            self.chosen[question] = self._fork(question, options, join)
        chosen: _Option = self.chosen[question]
        return chosen

    def whole_number(self, node: Node) -> int | None:
        """The value on this way of what is a whole number, or None if it can have too many."""
        least, most = self.facts.span(node)
        if not most - least <= MOST_VALUES:
            return None
        low, high = math.ceil(least), math.floor(most)
        while low < high:
            middle = (low + high + 1) // 2
            if self.test(nodes.apply("<", node, nodes.number(middle))):
                high = middle - 1
            else:
                low = middle
        self.facts.narrow(node, (low, low))
        return low

    def is_caught(self, error: ArithmeticError) -> bool:
        """Whether the method would catch that error here. The first time, it is raised to see."""
        site = type(error), *((id(frame.f_code), frame.f_lineno) for frame in frames())
        if self._trial is not None:
            self._end(_Again())
        if site not in self._explorer.caught:
            self._explorer.caught[site] = True
            self._trial, self.stop = (site, error), self.stop or _Again()
            raise error
        return self._explorer.caught[site]

    def note_escape(self, error: Exception) -> None:
        """Notes that an exception has left the method."""
        if self._trial is not None and self._trial[1] is error:
            self._explorer.caught[self._trial[0]] = False

    def refuse(
        self, problem: str, line: Line | None = None, kind: type[Untraceable] = Untraceable
    ) -> NoReturn:
        """Stops the trace at the user's line."""
        self._end(kind(line or self.users_code.current_line(), problem))

    def _end(self, stop: BaseException) -> NoReturn:
        self.stop = self.stop or stop
        raise self.stop

    def _fork(
        self, question: Hashable, answers: Sequence[Any], join: Callable[[Sequence[Node]], Node]
    ) -> Any:
        forks = self._explorer.forks
        if self.stop is not None:
            raise self.stop
        if self.depth == len(forks):
            if self._explorer.lend(self.users_code.current_frame()):
                self._end(_Again())
            forks.append(_Fork(question, answers, join, self.users_code.current_line()))
            self._check_size(isinstance(question, Node))
        fork = forks[self.depth]
        if fork.question != question:
            self.refuse(UNSTEADY)
        self.depth += 1
        return answers[len(fork.results)]

    def _check_size(self, is_on_numbers: bool) -> None:
        if self.depth >= MOST_BRANCHES:
            self._refuse_loop()
        names = tuple(self.chosen.items())
        self._explorer.ways[names] += is_on_numbers
        is_endless = len(self._explorer.runs) > MOST_RUNS
        if is_endless or self._explorer.ways[names] >= MOST_WAYS:
            most = MOST_RUNS if is_endless else MOST_WAYS
            self.refuse(
                f"has too many branches: there are more than {most:,} ways through it; write "
                "np.where(condition, a, b), which is no branch, in place of `if`"
            )

    def _refuse_loop(self) -> NoReturn:
        busiest = Counter(fork.line for fork in self._explorer.forks).most_common(1)
        self.refuse(
            f"loops on the state, or takes more than {MOST_BRANCHES} branches in a row; loop a "
            "fixed number of times, and choose with np.where(condition, a, b)",
            busiest[0][0] if busiest else None,
        )


class Explorer:
    """Follows every way through one method.

    Parameters
    ----------
    bounded
        The names whose bounds are known.
    plain_truths
        Whether each comparison is a branch, and gives True or False.
    stand_ins
        What a module of the user's is lent, once it branches, for some built-ins.
    """

    def __init__(
        self,
        users_code: UsersCode,
        bounded: Mapping[str, Span],
        plain_truths: bool,
        stand_ins: Mapping[str, object],
    ) -> None:
        self.users_code = users_code
        self.bounded = bounded
        self.plain_truths = plain_truths
        self.forks: list[_Fork] = []
        self.ways: Counter[Hashable] = Counter()
        self.runs: list[Run] = []
        self.caught: dict[Hashable, bool] = {}
        self._stand_ins = stand_ins
        self._lent: list[tuple[dict[str, Any], str]] = []

    def explore(self, run: Callable[[Way], Node]) -> Trace:
        """One expression that gives what `run` does on each way. Raises Untraceable."""
        try:
            while True:
                with suppress(_Again):
                    if (trace := self._follow(run)) is not None:
                        return trace
        finally:
            for scope, name in self._lent:
                scope.pop(name, None)

    def lend(self, frame: FrameType | None) -> bool:
        """Whether that code may want a stand-in which it lacked. If so, the trace starts anew."""
        if frame is None:
            return False
        scope = frame.f_globals
        wanted = [n for n in self._stand_ins if n in frame.f_code.co_names and n not in scope]
        for name in wanted:
            self._lent.append((scope, name))
            scope[name] = self._stand_ins[name]
            self.forks, self.runs, self.ways = [], [], Counter()
        return bool(wanted)

    def _follow(self, run: Callable[[Way], Node]) -> Trace | None:
        """Takes the next way, and gives the trace if that was the last."""
        way = Way(self)
        token = _CURRENT.set(way)
        try:
            result = run(way)
        finally:
            _CURRENT.reset(token)
        if way.stop is not None:
            raise way.stop
        if way.depth < len(self.forks):
            raise Untraceable(self.forks[way.depth].line, UNSTEADY)
        route = nodes.number(len(self.runs))
        self.runs.append(Run(tuple(way.chosen.items()), tuple(way.computed), result))
        while self.forks:
            fork = self.forks[-1]
            fork.results.append((result, route))
            if len(fork.results) < len(fork.answers):
                return None
            result, route = map(self.forks.pop().join, zip(*fork.results, strict=True))
        return Trace(result, route, tuple(self.runs))


def is_tracing() -> bool:
    """Whether a method is being run on this thread."""
    return _CURRENT.get(None) is not None


def current_way() -> Way:
    """The run that is under way on this thread."""
    if (way := _CURRENT.get(None)) is None:
        raise ModelError(
            "this number was kept from the tracing of a compiled equation; use a local variable, "
            "or keep that state in an Attribute of the model"
        )
    return way
