"""A competition entry, ours or anyone's, as an AGENT: a zip, or the folder that it unpacks to."""

import ast
import atexit
import logging
import shutil
import tempfile
import zipfile
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path, PureWindowsPath

from kessler_agent.errors import InputError
from kessler_agent.files.access import note_read
from kessler_tuner.runtime.dependencies import is_visible_in
from kessler_tuner.runtime.snapshots import is_installed

MAX_FILES = 2_000
MAX_BYTES = 500_000_000  # Once unpacked.

log = logging.getLogger(__name__)


@cache
def folder_of(entry: Path, modified: int) -> Path:
    folder = entry if entry.is_dir() else unpacked(entry)
    log.info("%s is run as code, with your permissions.", entry.name)
    return folder


def unpacked(archive: Path) -> Path:
    """A temporary folder with the zip's files, which lasts as long as this process."""
    folder = Path(tempfile.mkdtemp(prefix="kessler-tuner-")).resolve()
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    try:
        with zipfile.ZipFile(archive) as zipped:
            members = zipped.infolist()
            if len(members) > MAX_FILES or sum(each.file_size for each in members) > MAX_BYTES:
                raise InputError(f"An entry may unpack to at most {MAX_FILES:,} files and {MAX_BYTES // 10**6} MB.")
            for member in members:
                member.filename = member.filename.replace("\\", "/")  # As Windows PowerShell writes them.
                name = PureWindowsPath(member.filename)
                if name.anchor or ".." in name.parts:
                    raise InputError(f'"{member.filename}" would be unpacked outside its folder. Ask for another zip.')
            zipped.extractall(folder, members)  # It makes no links, and stops at each member's stated size.
    except InputError:
        raise
    except Exception as error:  # Each kind of compression has errors of its own.
        raise InputError(f"The zip cannot be unpacked ({error}). Check the file, or unpack it yourself.") from None
    return folder


def entry_file(entry: Path, class_name: str) -> Path:
    """The file that gives its controller: the package's __init__.py if that does, or else the one that defines it."""
    note_read(entry)
    folder = folder_of(entry.resolve(), entry.stat().st_mtime_ns)
    files = [path for path in islice(folder.rglob("*.py"), MAX_FILES) if not is_litter(path, folder)]
    files.sort(key=lambda path: (len(path.parts), path))
    nodes = [(file, node) for file in files for node in nodes_of(file)]
    classes = [(file, node) for file, node in nodes if isinstance(node, ast.ClassDef)]
    wanted = controller_names([node for _, node in classes])
    if class_name:
        wanted = {name for name in wanted if name.casefold() == class_name.casefold()}
    package = next((file for file in files if file.name == "__init__.py"), None)
    if package and any(getattr(node, "name", "") in wanted for file, node in nodes if file == package):
        return package
    bases = set() if class_name else {name for _, node in classes for name in bases_of(node) - {node.name}}
    choices = [(file, node.name) for file, node in classes if node.name in wanted - bases]
    if not choices:
        missing = f'a controller "{class_name}"' if class_name else "a controller"
        raise InputError(f"No Python file here has {missing}. Give an entry, or the folder of a finished study.")
    if len(choices) > 1:
        found = ", ".join(f"{name} in {file.name}" for file, name in choices)
        raise InputError(f"Name the class after a colon, or unpack it and give the file. It has: {found}.")
    return choices[0][0]


def is_litter(path: Path, folder: Path) -> bool:
    return not is_visible_in(folder, path) or is_installed(path.relative_to(folder)) or "__MACOSX" in path.parts


def nodes_of(file: Path) -> list[ast.AST]:
    with suppress(OSError, SyntaxError, ValueError):
        return list(ast.walk(ast.parse(file.read_bytes())))
    return []


def controller_names(classes: list[ast.ClassDef]) -> set[str]:
    """Of the classes that have an actions method, and of their subclasses."""
    names = {node.name for node in classes if any(getattr(each, "name", "") == "actions" for each in node.body)}
    while subclasses := {node.name for node in classes if bases_of(node) & names} - names:
        names |= subclasses
    return names


def bases_of(node: ast.ClassDef) -> set[str]:
    return {ast.unparse(base).rpartition(".")[2] for base in node.bases}
