"""Paths that exist, and writes that never leave half a file."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from astro_blazar.errors import InputError, MissingFileError

PathLike: TypeAlias = str | os.PathLike[str]


def existing_path(path: PathLike) -> Path:
    """``path`` with ``~`` expanded, or an error if nothing is there."""
    found = Path(path).expanduser()
    if not found.exists():
        raise MissingFileError(f"{path}: no such file or folder")
    return found


@contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """Give a scratch path of the same name, and move it to ``path`` only on success."""
    target = Path(path).expanduser().resolve()
    if not target.parent.is_dir():
        raise MissingFileError(f"cannot write {path}: there is no folder {Path(path).parent}")
    if target.exists() and not target.is_file():
        raise InputError(f"cannot write {path}: it is not a regular file")
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".partial-") as folder:
        scratch = Path(folder, Path(path).name)
        yield scratch
        if target.exists():
            shutil.copymode(target, scratch)
        scratch.replace(target)
