"""Write files so that a failure leaves the old files whole."""

import os
import secrets
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

PathLike = str | os.PathLike[str]

# For each file that `together` holds back, the list that its finished scratch copies wait in.
_WAITING: ContextVar[dict[Path, list[Path]]] = ContextVar("waiting")


def check_writable(path: PathLike) -> Path:
    """Return the file that ``path`` names. Call it before long work, to fail early."""
    target = Path(path).expanduser()
    if target.is_dir():
        raise IsADirectoryError(f"cannot write {path}: it is a folder")
    if not _is_stream(target):
        target = target.resolve()
        if not target.parent.is_dir():
            raise FileNotFoundError(f"cannot write {path}: its folder does not exist")
        if not os.access(target.parent, os.W_OK):
            raise PermissionError(f"cannot write {path}: permission denied for its folder")
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(f"cannot write {path}: permission denied")
    return target


def check_writable_folder(folder: PathLike) -> Path:
    """Return the folder that ``folder`` names, if it can be written into or made."""
    path = Path(folder).expanduser()
    nearest = next(place for place in (path, *path.resolve().parents) if place.exists())
    if not nearest.is_dir():
        raise NotADirectoryError(f"cannot write into {folder}: {nearest} is a file")
    if not os.access(nearest, os.W_OK):
        raise PermissionError(f"cannot write into {folder}: permission denied")
    return path


@contextmanager
def making_folder(folder: Path) -> Iterator[None]:
    """Make a folder if need be, and leave no empty one behind on failure."""
    missing = [place for place in (folder, *folder.parents) if not place.exists()]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    except BaseException:
        with suppress(OSError):
            for place in missing:
                place.rmdir()
        raise


def _is_stream(path: Path) -> bool:
    """Say whether this is a device or a pipe, which must be written to and not replaced."""
    return path.exists() and not path.is_file()


def _beside(target: Path) -> Path:
    return target.with_name(f".{secrets.token_hex(4)}-{target.name[-50:]}")


@contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path, which replaces ``path`` on success."""
    target = check_writable(path)
    if _is_stream(target):
        yield target
        return
    scratch = _beside(target)
    with ExitStack() as cleanup:
        cleanup.callback(scratch.unlink, missing_ok=True)
        try:
            scratch.touch(0o600 if target.exists() else 0o666)  # a private file stays private
            yield scratch
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
            if target.exists():
                shutil.copymode(target, scratch)
            if (waiting := _WAITING.get({}).get(target)) is None:
                scratch.replace(target)
            else:
                waiting.append(scratch)
                cleanup.pop_all()
        except OSError as error:  # name the user's file, not the scratch copy
            if error.errno is None:
                raise OSError(f"cannot write {path}: {error}") from error
            raise OSError(error.errno, os.strerror(error.errno), os.fspath(path)) from error


@contextmanager
def together(paths: Iterable[PathLike], remove: Iterable[Path] = ()) -> Iterator[None]:
    """Hold back what is written to ``paths``, then change all those files or none.

    The files in ``remove`` are deleted in the same step.
    """
    waiting: dict[Path, list[Path]] = {check_writable(path): [] for path in paths}
    token = _WAITING.set(_WAITING.get({}) | waiting)
    try:
        yield
        written = {target: copies[-1] for target, copies in waiting.items() if copies}
        _swap({**dict.fromkeys(remove), **written})
    finally:
        _WAITING.reset(token)
        for copies in waiting.values():
            for scratch in copies:
                scratch.unlink(missing_ok=True)


def _swap(changes: dict[Path, Path | None]) -> None:
    """Put each scratch file in its target's place; on failure, put every old file back."""
    old = {target: _beside(target) for target in changes if target.exists()}
    try:
        for target, scratch in changes.items():
            if target in old:
                target.replace(old[target])
            if scratch is not None:
                scratch.replace(target)
    except BaseException:
        for target in changes:
            if target not in old:
                target.unlink(missing_ok=True)
            elif old[target].exists():
                old[target].replace(target)
        raise
    for kept in old.values():
        kept.unlink()


def write_bytes(path: PathLike, content: bytes | memoryview) -> None:
    """Write a file atomically."""
    with atomic_path(path) as scratch:
        scratch.write_bytes(content)


def write_text(path: PathLike, text: str) -> None:
    """Write UTF-8 text atomically."""
    write_bytes(path, text.encode())


def print_utf8(text: str) -> None:
    """Put text on standard output as a file would hold it, whatever the locale's encoding."""
    sys.stdout.flush()
    if not hasattr(sys.stdout, "buffer"):  # a notebook or a StringIO takes the text itself
        sys.stdout.write(text)
        return
    rest = memoryview(text.encode())
    while rest:  # under python -u the stream is raw, and may take only a part
        rest = rest[sys.stdout.buffer.write(rest) :]
    sys.stdout.flush()
