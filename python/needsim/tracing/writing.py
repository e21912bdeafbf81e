"""Writes a trace's nodes as the text of expressions."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

from needsim.tracing.nodes import COMPARISONS, Node, operands_first

# Beyond these, a part becomes a term of its own. They are well within the parser's limits.
_LONGEST = 300
_LONGEST_REPEATED = 40
_DEEPEST = 24

_CONDITIONAL, _NEGATION, _COMPARISON, _SIGN, _POWER, _ATOM = 0, 3, 4, 7, 8, 9
_BINDINGS = {
    "or": 1,
    "and": 2,
    **dict.fromkeys(COMPARISONS, _COMPARISON),
    **dict.fromkeys(["+", "-"], 5),
    **dict.fromkeys(["*", "/", "%"], 6),
    "**": _POWER,
}


class _Phrase(NamedTuple):
    text: str
    binding: int = _ATOM
    depth: int = 0

    def within(self, binding: int) -> str:
        return self.text if self.binding >= binding else f"({self.text})"


def written(methods: Mapping[str, Node]) -> dict[str, Any]:
    """The text of each method, with the "terms", "curves" and "faults" that they refer to."""
    order = operands_first(methods.values())
    uses = Counter(operand for node in order for operand in node.operands)
    uses.update(methods.values())
    terms: list[str] = []
    faults: dict[str, int] = {}
    curves: dict[str, str] = {}
    phrases: dict[Node, _Phrase] = {}
    for node in order:
        if node.op in ("fault", "refuse"):
            phrase = _Phrase(f"{node.op}({faults.setdefault(node.text, len(faults) + 1)})")
        elif node.op == "curve":
            name, x = curves.setdefault(node.text, f"c{len(curves) + 1}"), phrases[node.operands[0]]
            phrase = _Phrase(f"curves.{name}({x.text})", _ATOM, x.depth + 1)
        else:
            phrase = _phrase(node, [phrases[operand] for operand in node.operands])
        if _stands_apart(node, phrase, uses[node]):
            terms.append(phrase.text)
            phrase = _Phrase(f"term({len(terms)})")
        phrases[node] = phrase
    texts = {name: phrases[node].text for name, node in methods.items()}
    described = {name: json.loads(text) for text, name in curves.items()}
    return {**texts, "terms": terms, "curves": described, "faults": list(faults)}


def _stands_apart(node: Node, phrase: _Phrase, uses: int) -> bool:
    if node.op == "written":
        return len(node.text) > _LONGEST_REPEATED or not set(node.text).isdisjoint("#\\\n\r")
    longest = _LONGEST_REPEATED if uses > 1 else _LONGEST
    return bool(node.operands) and (len(phrase.text) > longest or phrase.depth > _DEEPEST)


def _phrase(node: Node, parts: list[_Phrase]) -> _Phrase:
    if not parts:
        return _Phrase(node.text, _SIGN if node.text.startswith("-") else _ATOM)
    depth = 1 + max(part.depth for part in parts)
    match node.op, parts:
        case "if", [condition, then, otherwise]:
            text = f"{then.within(1)} if {condition.within(1)} else {otherwise.text}"
            return _Phrase(text, _CONDITIONAL, depth)
        case "not", [only]:
            return _Phrase(f"not {only.within(_COMPARISON)}", _NEGATION, depth)
        case "-", [only]:
            return _Phrase(f"-{only.within(_POWER)}", _SIGN, depth)
        case op, [left, right] if op in _BINDINGS:
            binding = _BINDINGS[op]
            leftmost = binding + (binding in (_COMPARISON, _POWER))
            text = f"{left.within(leftmost)} {op} {right.within(binding + 1)}"
            return _Phrase(text, binding, depth)
    return _Phrase(f"{node.op}({', '.join(part.text for part in parts)})", _ATOM, depth)
