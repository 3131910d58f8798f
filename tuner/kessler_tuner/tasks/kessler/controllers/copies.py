"""The copy of a controller that a study's folder keeps, so that it needs nothing outside itself."""

import json
import os
from pathlib import Path

from kessler_agent.errors import InputError, located
from kessler_agent.files.documents import FormatVersion, read_data, read_text, validate, write_text
from kessler_tuner.runtime.dependencies import listed_files, update
from kessler_tuner.study.file_names import CONTROLLER, CONTROLLER_SETUP, INPUTS, SUMMARY
from kessler_tuner.study.folder.inputs import Inputs
from kessler_tuner.study.migrations import controller_of_version_1
from kessler_tuner.tasks.kessler.controllers.declarations import load_controller
from kessler_tuner.tasks.kessler.controllers.genes import Setup, plain_data
from kessler_tuner.tasks.kessler.controllers.user_controller import UserController

LISTED = f"{INPUTS}/listed.txt"  # The copies that the user has named, which an entry must hold too.

in_memory: dict[Path, UserController] = {}  # By study folder, the controllers that were given as objects.


class SavedSetup(Setup):
    """Its paths are relative to the study's folder."""

    format_version: FormatVersion = 2
    file: str
    root: str
    class_name: str


def keep_copy(player: UserController, inputs: Inputs, folder: Path, files: list[Path]) -> str | None:
    """Copy the controller's `files`. Returns the copy as an AGENT, relative to the folder."""
    if player.path is None:
        in_memory[folder.resolve()] = player
        return None
    root = player.root or Path.cwd()
    from_root = any(each.is_relative_to(root) and not each.is_relative_to(player.path.parent) for each in files)
    root = root if from_root else player.path.parent
    copies = dict(zip(files, inputs.copy(files, folder / CONTROLLER, root), strict=True))
    file_copy = copies[player.path].relative_to(folder).as_posix()
    root_copy = Path(os.path.normpath(Path(file_copy).parent / os.path.relpath(root, player.path.parent))).as_posix()
    if player.listed:
        write_text(folder / LISTED, "".join(f"{copies[x].relative_to(folder).as_posix()}\n" for x in player.listed))
    setup = plain_data(player.setup.model_dump(exclude_none=False))
    record = {"format_version": 2, "file": file_copy, "root": root_copy, "class_name": player.class_name, **setup}
    try:
        update(folder / CONTROLLER_SETUP, (json.dumps(record, indent=1) + "\n").encode())
    except TypeError as error:
        raise InputError(f"{error}. Give only numbers, texts, lists and tables.", "arguments") from None
    arguments = ", ".join(f"{name}={value!r}" for name, value in setup["arguments"].items())
    return f"{file_copy}:{player.class_name}({arguments})" if arguments else f"{file_copy}:{player.class_name}"


def controller_in(folder: Path) -> UserController | None:
    """The untuned controller of the study in a folder, if it had one."""
    if (folder / CONTROLLER_SETUP).is_file():
        with located(folder / CONTROLLER_SETUP):
            record = validate(SavedSetup, read_data(folder / CONTROLLER_SETUP))
        setup = Setup(arguments=record.arguments, genes=record.genes)
        player = load_controller(folder / record.file, record.class_name, setup, (folder / record.root).resolve())
        names = read_text(folder / LISTED).splitlines() if (folder / LISTED).is_file() else []
        return player.listing(listed_files(names, folder))
    if not (summary := folder / SUMMARY).is_file():
        return None
    with located(summary):
        data = read_data(summary)
    if not isinstance(data, dict) or not data.get("controller"):
        return in_memory.get(folder.resolve())
    return load_controller(*controller_of_version_1(str(data["controller"]), folder))
