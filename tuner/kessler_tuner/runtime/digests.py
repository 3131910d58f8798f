"""Short hashes, by which a study's folder knows what it was made from."""

import codecs
import hashlib
from pathlib import Path

from kessler_agent.errors import InputError


def digest(content: str | bytes) -> str:
    return hashlib.sha256(content.encode() if isinstance(content, str) else content).hexdigest()[:16]


def text_digest(data: bytes) -> str:
    """The same whatever line ends Git or an editor has given the file."""
    return digest(data.replace(b"\r\n", b"\n"))


def file_digest(path: Path) -> str | None:
    """None if there is no such file. A byte-order mark that an editor has added is no edit either."""
    try:
        return text_digest(path.read_bytes().removeprefix(codecs.BOM_UTF8)) if path.exists() else None
    except OSError as error:
        raise InputError(f"The file cannot be read ({error.strerror}).", str(path)) from None
