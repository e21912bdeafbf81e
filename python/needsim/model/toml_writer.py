"""Lays a model out as TOML: a section for each declaration, and a line for each field.

tomli-w spells the keys and values. Its own layout would move a table's nested entries after its
plain ones, and the order of an action's effects is part of the model.
"""

from typing import Any

import tomli_w

_SINGLE_SECTIONS = ("parameters", "curves", "decider")
_LINE_WIDTH = 100


def to_toml(content: dict[str, Any]) -> str:
    """The TOML text of what `Model.to_dict` gives."""
    settings = {key: value for key, value in content.items() if not isinstance(value, dict)}
    blocks = [_lines(settings)]
    for section, table in content.items():
        if section in _SINGLE_SECTIONS:
            blocks.append(f"[{section}]\n{_lines(table)}")
        elif section not in settings:
            for name, fields in table.items():
                blocks += _declaration(f"{section}.{_key(name)}", fields)
    return "\n".join(blocks)


def _declaration(header: str, fields: dict[str, Any]) -> list[str]:
    long_tables = {
        name: value
        for name, value in fields.items()
        if isinstance(value, dict) and len(_lines({name: value})) > _LINE_WIDTH
    }
    short = {name: value for name, value in fields.items() if name not in long_tables}
    return [
        f"[{header}]\n{_lines(short)}",
        *(f"[{header}.{name}]\n{_lines(table)}" for name, table in long_tables.items()),
    ]


def _lines(table: dict[str, Any]) -> str:
    return "".join(f"{_key(key)} = {_value(value)}\n" for key, value in table.items())


def _key(key: str) -> str:
    return tomli_w.dumps({key: 0}).removesuffix(" = 0\n")


def _value(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_key(k)} = {_value(v)}" for k, v in value.items()) + " }"
    if isinstance(value, list):
        items = [_value(item) for item in value]
        if sum(len(item) + 2 for item in items) <= _LINE_WIDTH:
            return f"[{', '.join(items)}]"
        return "[\n" + "".join(f"    {item},\n" for item in items) + "]"
    line = tomli_w.dumps({"v": value}, multiline_strings=True)
    return line.removeprefix("v = ").removesuffix("\n")
