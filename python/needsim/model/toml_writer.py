"""Lays a model out as TOML: a section for each declaration, and a line for each field.

tomlkit spells the keys and values. Its own layout would move a table's nested entries after its
plain ones, and the order of an action's effects is part of the model.
"""

from typing import Any

_SINGLE_SECTIONS = ("parameters", "curves", "map", "decider", "life")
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
    return "".join(f"{_key(key)} = {spelled(value)}\n" for key, value in table.items())


def _key(key: str) -> str:
    import tomlkit

    return tomlkit.key(key).as_string()


def spelled(value: Any) -> str:
    """A plain value as it stands after a key's `=`."""
    import tomlkit

    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_key(k)} = {spelled(v)}" for k, v in value.items()) + " }"
    if isinstance(value, list):
        items = [spelled(item) for item in value]
        if sum(len(item) + 2 for item in items) <= _LINE_WIDTH:
            return f"[{', '.join(items)}]"
        return "[\n" + "".join(f"    {item},\n" for item in items) + "]"
    if isinstance(value, str):
        return tomlkit.string(value, multiline="\n" in value).as_string()
    return str(tomlkit.item(value).as_string())
