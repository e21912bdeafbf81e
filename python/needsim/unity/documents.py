"""Reads Unity's YAML files and its editor's clipboard into dicts, lists and strings."""

import re
from collections.abc import Iterable
from typing import Any

from needsim.base.spelling import shown
from needsim.errors import ModelError
from needsim.model.readers import read_json

CLIPBOARD_PREFIX = "UnityEditor.AnimationCurveWrapperJSON:"
#: The key under which a document holds the number by which other documents refer to it.
FILE_ID = "&fileID"

_MAX_DEPTH = 64
# Unity declares its tag once for all documents and may end a header with "stripped". Neither is
# YAML, and neither matters here.
_DIRECTIVE = re.compile(r"^%(?:YAML|TAG) .*", re.MULTILINE)
_HEADER = re.compile(r"^--- !u!(?:[0-9]+( &-?[0-9]+))?.*", re.MULTILINE)


def read_documents(text: str) -> list[Any]:
    """The documents in `text`. Raises ModelError, naming the line, if it is not Unity's."""
    start = text.lstrip()
    if start.startswith((CLIPBOARD_PREFIX, "{")):
        return [read_json(start.removeprefix(CLIPBOARD_PREFIX))]
    import yaml

    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    standard = _HEADER.sub(r"---\1", _DIRECTIVE.sub("", text))
    try:
        return _compose(yaml.parse(standard, Loader=loader))
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise ModelError(f"{line}not valid Unity YAML: {error.problem}") from None
    except (yaml.YAMLError, UnicodeError):
        raise ModelError("not Unity YAML: it holds characters that are not text") from None


def _compose(events: Iterable[Any]) -> list[Any]:
    """Builds from the safe loader's events, and keeps every scalar as text.

    So a drive called "No" keeps its name, and no tag, alias or depth of nesting can do harm.
    """
    import yaml

    open_collections: list[list[Any]] = [[]]
    for event in events:
        line = event.start_mark.line + 1
        if isinstance(event, yaml.ScalarEvent):
            open_collections[-1].append(event.value)
        elif isinstance(event, yaml.CollectionStartEvent):
            is_document = len(open_collections) == 1 and isinstance(event, yaml.MappingStartEvent)
            open_collections.append([FILE_ID, event.anchor] if is_document else [])
            if len(open_collections) > _MAX_DEPTH:
                raise ModelError(f"line {line}: nested far deeper than any Unity asset")
        elif isinstance(event, yaml.CollectionEndEvent):
            items = open_collections.pop()
            is_mapping = isinstance(event, yaml.MappingEndEvent)
            open_collections[-1].append(_mapping(items, line) if is_mapping else items)
        elif isinstance(event, yaml.AliasEvent):
            raise ModelError(f"line {line}: Unity writes no YAML aliases, so they are not read")
    return open_collections[0]


def _mapping(items: list[Any], end_line: int) -> dict[str, Any]:
    mapping = {}
    for key, value in zip(items[::2], items[1::2], strict=True):
        if not isinstance(key, str):
            raise ModelError(f"before line {end_line}: {shown(key)} cannot be a key")
        if key in mapping:
            raise ModelError(f"before line {end_line}: duplicate key {shown(key)}; keep only one")
        mapping[key] = value
    return mapping
