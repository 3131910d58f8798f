"""The copy of a controller that a study's folder keeps, so that it needs nothing outside itself."""

import ast
import json
import logging
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from kessler_agent.errors import InputError, located
from kessler_agent.files.access import files_read, keep_aside, write_bytes
from kessler_agent.files.documents import FormatVersion, read_data, validate
from kessler_tuner.runtime.user_code import UserFile
from kessler_tuner.tasks.kessler.controllers.declarations import load_controller
from kessler_tuner.tasks.kessler.controllers.genes import Setup, members, plain_data
from kessler_tuner.tasks.kessler.controllers.survey import Survey
from kessler_tuner.tasks.kessler.controllers.user_controller import UserController

COPY = "controller"
RECORD = "controller.json"
FOLDERS_ABOVE = 2  # A folder of version 1 looks this far up for its controller: runs/NAME lies two below it.

log = logging.getLogger(__name__)
in_memory: dict[Path, UserController] = {}  # By study folder, the controllers that were given as objects.


class SavedSetup(Setup):
    """Its paths are relative to the study's folder."""

    format_version: FormatVersion = 2
    file: str
    root: str
    class_name: str


def keep_copy(player: UserController, folder: Path, data: list[Path] | None = None) -> str | None:
    """Copy the controller's file and all that it needs. Returns the copy as an AGENT, relative to the folder."""
    if player.path is None:
        in_memory[folder.resolve()] = player
        return None
    files = needed_files(player, data)
    root = player.root or Path.cwd()
    from_root = any(each.is_relative_to(root) and not each.is_relative_to(player.path.parent) for each in files)
    root = root if from_root else player.path.parent
    top = Path(os.path.commonpath([root, *(each.parent for each in files)]))
    copy_files(files, folder / COPY, top)
    file_copy, root_copy = (Path(COPY, each.relative_to(top)).as_posix() for each in (player.path, root))
    setup = plain_data(player.setup.model_dump(exclude_none=False))
    record = {"format_version": 2, "file": file_copy, "root": root_copy, "class_name": player.class_name, **setup}
    try:
        update(folder / RECORD, (json.dumps(record, indent=1) + "\n").encode())
    except TypeError as error:
        raise InputError(f"{error}. Give only numbers, texts, lists and tables.", "arguments") from None
    arguments = ", ".join(f"{name}={value!r}" for name, value in setup["arguments"].items())
    return f"{file_copy}:{player.class_name}" + f"({arguments})" * bool(arguments)


def needed_files(player: UserController, data: list[Path] | None = None) -> list[Path]:
    """Its own file comes first."""
    return files_beside(player.file, data_read_by(player) if data is None else data)


def copy_files(files: list[Path], folder: Path, top: Path | None = None) -> list[Path]:
    """Each in the same place below the folder as it has below `top`, or below what they have in common."""
    top = top or Path(os.path.commonpath([each.parent for each in files]))
    copies = [folder / each.relative_to(top) for each in files]
    for file, copy in zip(files, copies, strict=True):
        update(copy, file.read_bytes())
    return copies


def update(path: Path, data: bytes) -> None:
    """Make or renew a copy. One that differs may have been edited where it lies."""
    if path.is_file():
        if path.read_bytes().splitlines() == data.splitlines():
            return
        log.warning("%s differs from its original, so it is kept as %s.", path, keep_aside(path).name)
    write_bytes(path, data)


def data_read_by(player: UserController) -> list[Path]:
    """Its rule bases, and the files that it reads in a moment's play."""
    if player.path is None:
        return []
    with files_read() as read:
        file = Survey(player, afresh=True).guarded.file
    assert file is not None
    rule_bases = getattr(getattr(file.module, player.class_name), "rule_base", None)
    names = [each for _, each in members(rule_bases) or [("", rule_bases)] if isinstance(each, str | Path)]
    return data_among([*read, *(player.path.parent / name for name in names)], file.roots)


def own_files(paths: Iterable[Path], roots: list[str]) -> list[Path]:
    """Those that lie in or near a project's folders, and belong to no library."""
    near = [Path(roots[0], each).resolve() for each in [*roots, ".."]]
    ours = [sys.modules[name].__path__[0] for name in ("kessler_agent", "kessler_tuner")]
    libraries = [Path(each).resolve() for each in (sys.prefix, sys.base_prefix, *ours)]
    found = []
    for path in paths:
        with suppress(OSError):
            path = path.resolve()
            if any(map(path.is_relative_to, near)) and not any(map(path.is_relative_to, libraries)):
                found += [path] * (path.is_file() and path.suffix != ".pyc")
    return list(dict.fromkeys(found))


def data_among(read: Iterable[Path], roots: list[str]) -> list[Path]:
    return sorted(x for x in own_files((each for each in read if each.suffix != ".py"), roots) if x.stat().st_size)


def files_beside(file: UserFile, data: list[Path]) -> list[Path]:
    """A Python file, its modules, its data, and the files that their source names."""
    roots = [(file.path.parent / each).resolve() for each in file.roots]
    packages = [each / "__init__.py" for each in file.path.parents if each.is_relative_to(roots[:2][-1])]
    found = list(dict.fromkeys([file.path, *file.imported_files(), *own_files([*data, *packages], file.roots)]))
    for path in found:  # It grows, as a module that is imported only late may name others.
        if path.suffix == ".py":
            named = [root / name for name in named_in(path) for root in (path.parent, *roots)]
            found += [each for each in own_files(named, file.roots) if each not in found]
    return found


def named_in(path: Path) -> Iterator[str]:
    """What may be the names of files: short texts, and the modules that are imported anywhere."""
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Constant) and isinstance(text := node.value, str):
                if len(text) < 200 and text.isprintable() and not Path(text).anchor:
                    yield text
            elif isinstance(node, ast.Import | ast.ImportFrom):
                above = [node.module] if isinstance(node, ast.ImportFrom) and node.module else []
                for parts in (above, *([*above, each.name] for each in node.names)):
                    module = "/".join(parts).replace(".", "/")
                    yield from (f"{module}.py", f"{module}/__init__.py") if module else ()


def controller_in(folder: Path) -> UserController | None:
    """The untuned controller of the study in a folder, if it had one."""
    if (folder / RECORD).is_file():
        with located(folder / RECORD):
            record = validate(SavedSetup, read_data(folder / RECORD))
        setup = Setup(arguments=record.arguments, genes=record.genes)
        return load_controller(folder / record.file, record.class_name, setup, (folder / record.root).resolve())
    if not (summary := folder / "summary.json").is_file():
        return None
    with located(summary):
        data = read_data(summary)
    if not isinstance(data, dict) or not data.get("controller"):
        return in_memory.get(folder.resolve())
    # Version 1 kept only an absolute path. A project that was moved or copied has its own file near the folder.
    named, _, class_name = str(data["controller"]).rpartition(":")
    parts, near = PureWindowsPath(named).parts[1:], [folder.resolve(), *folder.resolve().parents[:FOLDERS_ABOVE]]
    places = [each.joinpath(*parts[-count:]) for count in range(len(parts) or 1, 0, -1) for each in near]
    if path := next((each for each in [*places, Path(named)] if each.is_file()), None):
        return load_controller(path, class_name)
    problem = f"Its controller was {named}, which is gone. Put {PureWindowsPath(named).name} in or beside this folder."
    raise InputError(problem, str(folder))
