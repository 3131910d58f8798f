"""Taking a user's Python files to a worker that has no shared disk."""

import atexit
import shutil
import tempfile
from functools import cache
from pathlib import Path
from typing import NamedTuple

from kessler_tuner.runtime.user_code import UserFile


class Parcel(NamedTuple):
    """A file, and then the user's modules that it imports. Data files stay behind."""

    paths: tuple[tuple[str, ...], ...]  # In parts, which mean the same on every system.
    sources: tuple[bytes, ...]


def pack(file: UserFile) -> Parcel:
    paths = [file.path, *file.imported_files()]
    return Parcel(tuple(path.parts for path in paths), tuple(path.read_bytes() for path in paths))


@cache
def unpack(parcel: Parcel) -> Path:
    """The file on this machine: where it was, if the same files are here too, or else in a temporary folder."""
    files = {Path(*parts): source for parts, source in zip(*parcel, strict=True)}
    if all(path.is_file() and path.read_bytes() == source for path, source in files.items()):
        return Path(*parcel.paths[0])
    folder = Path(tempfile.mkdtemp(prefix="kessler-tuner-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    copies = [folder.joinpath(*parts[1:]) for parts in parcel.paths]
    for copy, source in zip(copies, parcel.sources, strict=True):
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(source)
    return copies[0]
