"""Runs a method once for each way through its branches, and joins what it gives on each."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, NoReturn, TypeVar

from needsim.errors import ModelError
from needsim.tracing import nodes
from needsim.tracing.facts import Facts, Span
from needsim.tracing.nodes import Node
from needsim.tracing.places import Line, UsersCode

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
        self.method = ""


class Impure(Untraceable):
    """The same for a method that depends on more than the state."""


UNSTEADY = (
    "gives something else each time that it is called, and only one answer would be kept; for "
    'chance, declare a parameter such as "uniform(0, 1)" and read that'
)


@dataclass
class _Fork:
    """A question, and the result for each of its answers that has been followed to the end."""

    question: Hashable
    answers: Sequence[Any]
    join: Callable[[list[Node]], Node]
    line: Line | None
    results: list[Node] = field(default_factory=list)


class Way:
    """One run of a method. It repeats the last run's answers, up to one that is still to try.

    Attributes:
        tests: Each condition asked about, with its answer.
        formatted: Where a symbolic number was turned into text, if one was.
    """

    def __init__(self, explorer: Explorer) -> None:
        self.users_code = explorer.users_code
        self.plain_truths = explorer.plain_truths
        self.facts = Facts(explorer.bounded)
        self.tests: list[tuple[Node, bool]] = []
        self.formatted: Line | None = None
        self.refusal: Untraceable | None = None
        self.depth = 0
        self._explorer = explorer
        self._chosen: dict[str, Any] = {}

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

        def join(results: list[Node]) -> Node:
            groups: dict[Node, list[_Option]] = {}
            for option, result in zip(options, results, strict=True):
                groups.setdefault(result, []).append(option)
            joined = results[-1]
            for result, alike in reversed(groups.items()):
                if result is not results[-1]:
                    joined = nodes.apply("if", is_among(*alike), result, joined)
            return joined

        if question not in self._chosen:
            self._chosen[question] = self._fork(question, options, join)
        chosen: _Option = self._chosen[question]
        return chosen

    def chosen(self, question: str) -> Any:
        """What `choose` gave, or None if it was not asked."""
        return self._chosen.get(question)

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

    def refuse(self, problem: str, line: Line | None = None) -> NoReturn:
        """Stops the trace at the user's line, even if something swallows the exception."""
        self.refusal = self.refusal or Untraceable(line or self.users_code.current_line(), problem)
        raise self.refusal

    def _fork(
        self, question: Hashable, answers: Sequence[Any], join: Callable[[list[Node]], Node]
    ) -> Any:
        forks = self._explorer.forks
        if self.depth == len(forks):
            forks.append(_Fork(question, answers, join, self.users_code.current_line()))
            self._check_size(isinstance(question, Node))
        fork = forks[self.depth]
        if fork.question != question:
            self.refusal = Impure(self.users_code.current_line(), UNSTEADY)
            raise self.refusal
        self.depth += 1
        return answers[len(fork.results)]

    def _check_size(self, is_on_numbers: bool) -> None:
        if self.depth >= MOST_BRANCHES:
            self._refuse_loop()
        names = tuple(self._chosen.items())
        self._explorer.ways[names] += is_on_numbers
        if self._explorer.ways[names] >= MOST_WAYS or self._explorer.runs > MOST_RUNS:
            most = MOST_RUNS if self._explorer.runs > MOST_RUNS else MOST_WAYS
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

    Args:
        bounded: The names whose bounds are known.
        plain_truths: Whether each comparison is a branch, and gives True or False.
    """

    def __init__(
        self, users_code: UsersCode, bounded: Mapping[str, Span], plain_truths: bool
    ) -> None:
        self.users_code = users_code
        self.bounded = bounded
        self.plain_truths = plain_truths
        self.forks: list[_Fork] = []
        self.ways: Counter[Hashable] = Counter()
        self.runs = 0

    def explore(self, run: Callable[[Way], Node]) -> Node:
        """One expression that gives what `run` does on each way. Raises Untraceable."""
        while True:
            self.runs += 1
            way = Way(self)
            token = _CURRENT.set(way)
            try:
                result = run(way)
            finally:
                _CURRENT.reset(token)
            if way.refusal is not None:
                raise way.refusal
            if way.depth < len(self.forks):
                raise Impure(self.forks[way.depth].line, UNSTEADY)
            while self.forks:
                fork = self.forks[-1]
                fork.results.append(result)
                if len(fork.results) < len(fork.answers):
                    break
                result = self.forks.pop().join(fork.results)
            else:
                return result


def is_tracing() -> bool:
    """Whether a method is being run on this thread."""
    return _CURRENT.get(None) is not None


def current_way() -> Way:
    """The run that is under way on this thread."""
    if not is_tracing():
        raise ModelError(
            "this was kept from the tracing of a compiled equation, and stands for no one number; "
            "read sim.agent(0) instead"
        )
    return _CURRENT.get()
