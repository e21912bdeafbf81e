"""Bytes on disk: reading text however it was saved, and writing without risk to the old file."""

import codecs
import json
import os
import shutil
import uuid
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from needsim.errors import ModelError
from needsim.model.readers import read_json, read_toml
from needsim.model.spelling import at
from needsim.model.toml_writer import to_toml

#: The size of the largest model file or Unity file that is read.
MAX_FILE_BYTES = 10_000_000
#: The first bytes of a saved simulation.
SAVE_MAGIC = b"needsim-simulation "

# UTF-32 comes first, because its little-endian mark begins with that of UTF-16.
_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
]


def atomic_write(path: str | os.PathLike[str], data: bytes) -> None:
    """Writes `data` beside `path` and renames it, so that a failure leaves the old file whole.

    A symbolic link is followed, and an existing file's permissions are kept.
    """
    target = Path(os.path.realpath(path))
    temporary = target.parent / f".needsim-{uuid.uuid4().hex}.tmp"
    try:
        with open(temporary, "xb") as file:
            if target.is_file():
                shutil.copymode(target, temporary)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, target)
    except OSError as error:
        if error.errno is None:
            raise
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        if os.path.lexists(temporary):
            temporary.unlink()


def read_text(path: str | os.PathLike[str]) -> str:
    """The text of a file of at most MAX_FILE_BYTES, as `decode` gives it."""
    with open(path, "rb") as file:
        data = file.read(MAX_FILE_BYTES + 1)
    if data.startswith(SAVE_MAGIC):
        raise ModelError("this is a saved simulation; open it with Simulation.load")
    check_size(len(data))
    return decode(data)


def check_size(size_bytes: int) -> None:
    """Raises ModelError for a size above MAX_FILE_BYTES."""
    if size_bytes > MAX_FILE_BYTES:
        raise ModelError(f"the file is larger than the limit of 10 MB ({MAX_FILE_BYTES:,} bytes)")


def decode(data: bytes) -> str:
    """UTF-8, UTF-16 or UTF-32 text, without its byte-order mark and with Unix line ends."""
    encoding = _encoding_of(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding).count("\n") + 1
        if encoding != "utf-8":
            raise ModelError(f"line {line}: the {encoding.upper()} text is damaged") from None
        if b"\0" in data:
            raise ModelError("this is a binary file, not text") from None
        raise ModelError(
            f"line {line}: the byte 0x{data[error.start]:02X} is not UTF-8; the file is probably "
            "in a Windows code page, and which one cannot be told, so save it as UTF-8"
        ) from None
    if "\0" in text:
        raise ModelError("this is a binary or damaged file: it holds NUL characters")
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _encoding_of(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows by the zero byte in its first character, which is ASCII.
    if len(data) >= 2 and (data[0] == 0) != (data[1] == 0):
        return "utf-16-be" if data[0] == 0 else "utf-16-le"
    return "utf-8"


def read_model(path: str | os.PathLike[str], sections: Iterable[str]) -> Any:
    """The content of a TOML or JSON file, whose top-level names are `sections`."""
    text = read_text(path)
    if not text.strip():
        raise ModelError("the file is empty")
    # No TOML file begins with a brace, so the content decides where the extension does not.
    if Path(path).suffix.lower() == ".json" or text.lstrip().startswith("{"):
        return read_json(text)
    return read_toml(text, sections)


def write_model(path: str | os.PathLike[str], content: dict[str, Any]) -> None:
    """Writes `content` as UTF-8, in the format that the extension of `path` names."""
    extension = Path(path).suffix.lower()
    if extension == ".toml":
        text = to_toml(content)
    elif extension == ".json":
        text = json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False) + "\n"
    else:
        raise ModelError(f"{os.fspath(path)}: the name of a model file must end in .toml or .json")
    data = text.encode(errors="replace")  # Only a comment can hold a lone surrogate.
    with at(os.fspath(path)):
        check_size(len(data))
    atomic_write(path, data)
