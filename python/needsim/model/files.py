"""Bytes on disk: reading text however it was saved, and writing without risk to the old file."""

import errno
import json
import os
import shutil
import stat
import tempfile
import uuid
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

from needsim.base.spelling import at
from needsim.errors import ModelError
from needsim.model.readers import read_json, read_toml
from needsim.model.toml_writer import to_toml

#: The size of the largest model file or Unity file that is read.
MAX_FILE_BYTES = 10_000_000
#: The first bytes of a saved simulation.
SAVE_MAGIC = b"needsim-simulation "

#: Contiguous bytes. An array gives its own, without a copy, as `array.data`.
Buffer = bytes | bytearray | memoryview

_FOLDER_REFUSES = (errno.EACCES, errno.EPERM, errno.EROFS)
_ANY_WRITER = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


def atomic_write(path: str | os.PathLike[str], data: Buffer | Iterable[Buffer]) -> None:
    """Writes `data`, whole or piece by piece, so that the old file or the new one is always whole.

    It goes to a temporary file, which is synced and renamed. Where a rename is refused, or would
    lose a hard link or the owner, the finished file is copied into the old one instead, and is
    kept if that fails. Links and permissions stay. A pipe, a device or a descriptor such as
    /dev/stdout is simply written into. Raises OSError, naming `path`: PermissionError for a
    read-only file, even to root.
    """
    name = os.fspath(path)
    pieces = [data] if isinstance(data, Buffer) else data
    try:
        descriptor = _descriptor_named(name)
        if descriptor is not None:
            # Opening it anew would lose its position, and with that what `>>` promises.
            with open(descriptor, "wb", closefd=False) as stream:
                stream.writelines(pieces)
            return
        try:
            descriptor = os.open(name, os.O_WRONLY | os.O_NOCTTY)
        except FileNotFoundError:
            if not os.path.basename(name):  # "new/" can only be a folder.
                raise
            _store(Path(os.path.realpath(name)), pieces, None)
            return
        with open(descriptor, "wb") as old:
            mode = os.fstat(descriptor).st_mode
            if not stat.S_ISREG(mode):
                old.writelines(pieces)
            elif mode & _ANY_WRITER:
                _store(Path(os.path.realpath(name)), pieces, old)
            else:
                raise OSError(errno.EACCES, os.strerror(errno.EACCES))
    except OSError as error:
        if error.errno is None:
            raise
        reason = error.strerror
        if error.errno in _FOLDER_REFUSES:
            locked = "the file" if os.path.exists(name) else "its folder"
            reason = f"{reason}; make {locked} writable, or save elsewhere"
        reason = "; ".join([str(reason), *getattr(error, "__notes__", ())])
        raise OSError(error.errno, reason, name) from None


def _descriptor_named(path: str) -> int | None:
    """The open descriptor of this process that `path` leads to, as /dev/stdout leads to 1."""
    seen = set()
    while path not in seen:
        seen.add(path)
        folder, name = os.path.split(path)
        folder = os.path.realpath(folder)
        if folder == os.path.realpath("/dev/fd") and name.isdecimal() and os.path.lexists(path):
            return int(name)
        if os.path.islink(path):
            path = os.path.join(folder, os.readlink(path))
    return None


def _store(target: Path, pieces: Iterable[Buffer], old: BinaryIO | None) -> None:
    """Makes `pieces` the content of the regular file `target`, which is open as `old` if any."""
    draft = target.parent / f".needsim-{uuid.uuid4().hex}.tmp"
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
    is_only_whole_copy = False
    try:
        try:
            descriptor = os.open(draft, flags, 0o666 if old is None else 0o600)
        except OSError as error:
            if old is None or error.errno not in _FOLDER_REFUSES:
                raise
            draft = Path(tempfile.gettempdir(), draft.name)
            descriptor = os.open(draft, flags, 0o600)
        with open(descriptor, "wb") as file:
            may_rename = old is None or _make_alike(draft, target, os.fstat(old.fileno()))
            file.writelines(pieces)
            file.flush()
            os.fsync(descriptor)
        if may_rename:
            try:
                os.replace(draft, target)
            except OSError as error:
                # EBUSY is for a file that is mounted on its own, as into a container.
                if old is None or error.errno not in (errno.EBUSY, *_FOLDER_REFUSES):
                    raise
            else:
                _sync_folder(target.parent)
                return
        assert old is not None
        _sync_folder(draft.parent)
        with old, open(draft, "rb") as file:
            is_only_whole_copy = True
            shutil.copyfileobj(file, old)
            old.truncate()
            os.fsync(old.fileno())
        is_only_whole_copy = False
    except BaseException as error:
        if is_only_whole_copy:
            error.add_note(f"the file may be damaged, but what it should hold is whole in {draft}")
        raise
    finally:
        if not is_only_whole_copy and os.path.lexists(draft):
            draft.unlink()


def _make_alike(draft: Path, target: Path, old: os.stat_result) -> bool:
    """Gives `draft` the owner and permissions of `target`. False if it cannot stand in for it."""
    if old.st_nlink != 1 or draft.parent != target.parent:
        return False
    try:
        new = draft.stat()
        if (new.st_uid, new.st_gid) != (old.st_uid, old.st_gid):
            os.chown(draft, old.st_uid, old.st_gid)
        shutil.copystat(target, draft)  # With access lists, which are extended attributes.
        os.utime(draft)
    except OSError:
        return False
    return True


def _sync_folder(folder: Path) -> None:
    """Makes a new name in `folder` last through a power cut, where the system allows that."""
    with suppress(PermissionError):  # A drop box may be written, but not opened.
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.ENOTSUP, errno.EBADF):
                raise
        finally:
            os.close(descriptor)


def read_text(path: str | os.PathLike[str]) -> str:
    """The text of a UTF-8, -16 or -32 file of at most MAX_FILE_BYTES, with Unix line ends."""
    with open(path, "rb") as file:
        data = file.read(MAX_FILE_BYTES + 1)
    if data.startswith(SAVE_MAGIC):
        raise ModelError("this is a saved simulation; open it with Simulation.load")
    check_size(len(data))
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(error.encoding).count("\n") + 1
        raise ModelError(
            f"line {line}: the {error.encoding.upper()} text is damaged at the byte "
            f"0x{error.object[error.start]:02X}, or the file is in a Windows code page or binary; "
            "save it as UTF-8 text"
        ) from None
    if "\0" in text:
        raise ModelError("this is a binary or damaged file: it holds NUL characters")
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def check_size(size_bytes: int) -> None:
    """Raises ModelError for a size above MAX_FILE_BYTES."""
    if size_bytes > MAX_FILE_BYTES:
        raise ModelError(f"the file is larger than the limit of 10 MB ({MAX_FILE_BYTES:,} bytes)")


def read_model(path: str | os.PathLike[str], sections: Iterable[str]) -> Any:
    """The content of a TOML or JSON file, whose top-level names are `sections`."""
    text = read_text(path)
    if not text.strip():
        raise ModelError("the file is empty")
    return read_json(text) if is_json(path, text) else read_toml(text, sections)


def is_json(path: str | os.PathLike[str], text: str) -> bool:
    """No TOML file begins with a brace, so the content decides where the extension does not."""
    return Path(path).suffix.lower() == ".json" or text.lstrip().startswith("{")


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
