"""Reads expression text into the core's tree. The text is parsed, never executed.

Only syntax is checked here. The core resolves the names and counts the arguments.
"""

import ast
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache
from itertools import accumulate

from needsim import _core
from needsim.base.spelling import (
    CURLY_QUOTES,
    TRUTHS,
    at,
    check_name,
    number_in,
    plain_characters,
    shown,
)
from needsim.errors import ModelError

__all__ = ["MAX_DEPTH", "MAX_LENGTH", "literal", "parse"]

#: The most characters in one expression.
MAX_LENGTH = 4096
#: The deepest nesting of brackets, and of calls, signs, powers and conditionals.
MAX_DEPTH = 64

_PARSER_STACK_BYTES = 8 * 2**20

_OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.Pow: "**",
    ast.Mod: "%",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.And: "and",
    ast.Or: "or",
    ast.Not: "not",
    ast.USub: "-",
    ast.UAdd: "+",
}

_DECIMAL_COMMA = "a comma cannot stand in a number; write a decimal point, as in 0.5, or 1000"
_PERCENTAGE = "'%' is the remainder; write 50% as 0.5 (or 50 for a DriveType)"

# What people bring from other languages. No valid expression holds any of these.
_FOREIGN = [
    (r"\^", "'^' is not a power; write '**'"),
    (r"&", "'&&' and '&' are not operators; write 'and'"),
    (r"\|", "'||' and '|' are not operators; write 'or'"),
    (r"!(?!=)|~", "'!' and '~' are not operators; write 'not'"),
    (r"//", "'//' is not an operator; write floor(a / b), or '#' for a comment"),
    (r"\?", "'c ? a : b' is written 'a if c else b'"),
    (f"[{CURLY_QUOTES}]", "curly quotes are not quotes; remove them or type straight ones"),
    (r"[\u00b2\u00b3\u00b9\u2070\u2074-\u2079]", "a raised digit is not a power; write '**'"),
    (r"(?<![\w.])[\d.]+% ?[-+]", _PERCENTAGE),
    (r"\\", "a backslash has no meaning here; remove it"),
]

# Likely causes, tried in order once the text is known not to parse.
_CAUSES = [
    (r"(?<![\w.])\d+,0\d", _DECIMAL_COMMA),
    (r"\d:\d\d", "a time of day is a number of hours; write 22:30 as 22.5"),
    (r"=[<>]|<>", "comparisons are written '<=', '>=' and '!='"),
    (r"(?<![<>=!])=(?!=)", "'=' does not compare; write '=='"),
    (r"% ?(?:$|[),]|and\b|or\b)", _PERCENTAGE),
    (r"\b(?:AND|OR|NOT|IF|ELSE|And|Or|Not)\b", "write 'and', 'or', 'not', 'if' in lower case"),
    (r"^if\b|\bthen\b|\bif\b(?!.*\belse\b)", "a conditional is written 'a if c else b'"),
    (r"(?<![\w.])0\d", "a whole number cannot begin with 0; write 08 as 8"),
    (r"\d \d{3}\b", "a space cannot stand in a number; write 1 000 as 1000"),
]


def parse(text: str, place: str) -> _core.Expr:
    """The tree of `text`. Raises ModelError, naming `place`, for anything outside the syntax."""
    with at(place, is_field=True):
        return _read(text)


def literal(number: float) -> _core.Expr:
    """The tree of a number, or of True or False."""
    return _core.Expr.truth(number) if isinstance(number, bool) else _core.Expr.number(number)


@lru_cache(maxsize=1024)
def _read(text: str) -> _core.Expr:
    if len(text) > MAX_LENGTH:
        raise ModelError(
            f"an expression may have at most {MAX_LENGTH} characters, and this has {len(text)}; "
            "move parts of it into parameters"
        )
    number = number_in(text)
    if number is not None:
        return literal(number)
    line = " ".join(re.sub(r"#[^\n]*|\\\n", " ", plain_characters(text)).split())
    if not line:
        raise ModelError("the expression is empty; give a number or an expression")
    try:
        return _convert(_syntax_tree(line))
    except ModelError as error:
        raise ModelError(f"cannot read {shown(line)}: {error}") from None


def _too_deep() -> ModelError:
    return ModelError(
        f"an expression may be nested at most {MAX_DEPTH} deep; move parts of it into parameters"
    )


def _syntax_tree(line: str) -> ast.expr:
    for pattern, cause in _FOREIGN:
        if re.search(pattern, line):
            raise ModelError(cause)
    # Python's own parser recurses, and brackets leave no trace in its tree: count them first.
    depths = list(accumulate((c in "([{") - (c in ")]}") for c in line))
    if max(depths) > MAX_DEPTH or re.search(rf"(?:[-+] ?|\bnot\b ?){{{MAX_DEPTH + 2}}}", line):
        raise _too_deep()
    if min(depths) < 0:
        raise ModelError("a closing bracket has no opening one")
    if depths[-1] > 0:
        raise ModelError("a bracket is never closed")
    try:
        return _parsed(line)
    except (RecursionError, MemoryError):
        raise _too_deep() from None
    except (SyntaxError, ValueError) as error:
        raise ModelError(_cause_of(error, line)) from None


def _parsed(line: str) -> ast.expr:
    """From 3.14 on, Python's parser gives up on a small stack, and is then given a larger one."""
    with suppress(RecursionError, MemoryError):
        return ast.parse(line, mode="eval").body
    with ThreadPoolExecutor(1) as pool:
        usual = threading.stack_size(_PARSER_STACK_BYTES)
        try:
            tree = pool.submit(lambda: ast.parse(line, mode="eval").body)
        finally:
            threading.stack_size(usual)
        return tree.result()


def _cause_of(error: Exception, line: str) -> str:
    for pattern, cause in _CAUSES:
        if re.search(pattern, line):
            return cause
    for character in line:
        if not character.isprintable() or not (character.isascii() or _in_name(character)):
            return f"the character {character!r} (U+{ord(character):04X}) has no meaning here"
    offset = getattr(error, "offset", None)
    if not offset or offset > len(line):
        return "it ends too soon; something is missing after the last operator"
    return f"invalid syntax at {shown(line[offset - 1 :])}; is an operator or operand missing?"


def _in_name(character: str) -> bool:
    return ("a" + character).isidentifier()


def _convert(root: ast.expr) -> _core.Expr:
    """Converts without recursion, since a flat sum of many terms is a very deep tree."""
    parents_first: list[tuple[ast.expr, list[ast.expr]]] = []
    pending = [(root, 0)]
    while pending:
        node, depth = pending.pop()
        if depth > MAX_DEPTH:
            raise _too_deep()
        operands = _operands(node)
        parents_first.append((node, operands))
        pending += [(operand, depth + _nests(node, operand)) for operand in operands]
    built: dict[ast.expr, _core.Expr] = {}
    for node, operands in reversed(parents_first):
        built[node] = _build(node, [built.pop(operand) for operand in operands])
    return built[root]


def _nests(node: ast.expr, operand: ast.expr) -> bool:
    if isinstance(node, ast.BinOp):
        return isinstance(node.op, ast.Pow) and operand is node.right
    return isinstance(node, ast.Call | ast.UnaryOp | ast.IfExp)


def _operands(node: ast.expr) -> list[ast.expr]:
    """The operands of `node`. This is the whole syntax: any other node is refused."""
    match node:
        case ast.Constant(value=int() | float()) | ast.Name() | ast.Attribute():
            return []
        case ast.UnaryOp() if type(node.op) in _OPERATORS:
            return [node.operand]
        case ast.BinOp() if type(node.op) in _OPERATORS:
            return [node.left, node.right]
        case ast.BoolOp():
            return node.values
        case ast.Compare() if all(type(op) in _OPERATORS for op in node.ops):
            return [node.left, *node.comparators]
        case ast.IfExp():
            return [node.test, node.body, node.orelse]
        case ast.Call(keywords=[_, *_]):
            raise ModelError("arguments cannot be named; give them in order")
        case ast.Call(
            func=ast.Name(id="doing" | "active" as test), args=[ast.Constant(value=str(name))]
        ):
            return [ast.Name(id=check_name(name, test))]
        case ast.Call():
            return node.args
        case ast.Tuple():
            raise ModelError(f"{_DECIMAL_COMMA}. Commas only separate a function's arguments")
        case ast.Constant(value=str()):
            raise ModelError("text in quotes has no meaning here; write a name without quotes")
        case ast.Compare():
            raise ModelError("'in' and 'is' are not operators; use '==' or between(h, a, b)")
    raise ModelError(
        "an expression holds only numbers, names, calls, + - * / ** %, comparisons, "
        "'and', 'or', 'not' and 'a if c else b'"
    )


def _build(node: ast.expr, operands: list[_core.Expr]) -> _core.Expr:
    number = _signed_literal(node)
    if number is not None:
        is_truth = isinstance(node, ast.Name) or type(getattr(node, "value", 0)) is bool
        return literal(bool(number) if is_truth else number)
    match node:
        case ast.UnaryOp(op=ast.UAdd()):
            return _core.Expr.call("*", [operands[0], literal(1)])  # A condition becomes a number.
        case ast.UnaryOp() | ast.BinOp() | ast.BoolOp():
            return _core.Expr.call(_OPERATORS[type(node.op)], operands)
        case ast.Compare():
            # A middle operand is one object in both of its pairs, so that it is drawn only once.
            pairs = [
                _core.Expr.call(_OPERATORS[type(op)], operands[i : i + 2])
                for i, op in enumerate(node.ops)
            ]
            return pairs[0] if len(pairs) == 1 else _core.Expr.call("and", pairs)
        case ast.IfExp():
            return _core.Expr.call("if", operands)
        case ast.Call():
            function = _dotted_name(node.func)
            if function in ("if", "and", "or", "not"):
                raise ModelError(f"{function!r} is an operator, and cannot be called")
            return _core.Expr.call(function, operands)
    return _core.Expr.name(_dotted_name(node))


def _signed_literal(node: ast.expr) -> float | None:
    sign = 1.0
    while isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub | ast.UAdd):
        sign = -sign if isinstance(node.op, ast.USub) else sign
        node = node.operand
    match node:
        case ast.Name(id=name) if name in TRUTHS:
            return sign * TRUTHS[name]
        case ast.Constant(value=int(number) | float(number)):
            try:
                return sign * number
            except OverflowError:
                raise ModelError("a number is too large for a 64-bit float") from None
    return None


def _dotted_name(node: ast.expr) -> str:
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    if isinstance(node, ast.Name):
        return ".".join([node.id, *reversed(parts)])
    if parts:
        raise ModelError("a dot can only join names into a path, as in hunger.decay")
    raise ModelError("only a function or curve can be called; to multiply, write '*'")
