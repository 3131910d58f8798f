"""The copy of a controller that a study's folder keeps, so that it needs nothing outside itself."""

import json
import logging
import os
import shutil
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from kessler_agent.errors import InputError, located
from kessler_agent.files.documents import FormatVersion, read_data, read_text, validate, write_text
from kessler_tuner.runtime.dependencies import common_folder, listed_files, update
from kessler_tuner.study.file_names import CONTROLLER, CONTROLLER_SETUP, INPUTS, SUMMARY
from kessler_tuner.study.folder.inputs import Inputs
from kessler_tuner.study.migrations import controller_of_version_1
from kessler_tuner.tasks.kessler.controllers.declarations import load_controller
from kessler_tuner.tasks.kessler.controllers.genes import Setup, plain_data
from kessler_tuner.tasks.kessler.controllers.survey import Survey, acts_otherwise
from kessler_tuner.tasks.kessler.controllers.user_controller import UserController

LISTED = f"{INPUTS}/listed.txt"  # The copies that the user has named, which an entry must hold too.
CHECKED_SECONDS = 1.0
LEFT_BEHIND = (
    "If it looks for a file that is hidden, or that it does not open in Python, name that with --files, or in `files`."
)

log = logging.getLogger(__name__)
in_memory: dict[Path, UserController] = {}  # By study folder, the controllers that were given as objects.


class SavedSetup(Setup):
    """Its paths are relative to the study's folder."""

    format_version: FormatVersion = 2
    file: str
    root: str
    class_name: str


def root_for(player: UserController, files: list[Path]) -> Path:
    """The further folder from which a copy imports: the controller's own, unless it needs the one that it had."""
    root, own = player.root or Path.cwd(), player.file.path.parent
    return root if any(each.is_relative_to(root) and not each.is_relative_to(own) for each in files) else own


def check_copy(player: UserController, files: list[Path]) -> None:
    """With only its `files`, a controller may fall back on a default. The folder would then not play what was tuned."""
    root = root_for(player, files)
    top = common_folder([root, *(each.parent for each in files)])
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        copies = {each: Path(folder).resolve() / each.relative_to(top) for each in [root, *files]}
        for file in files:
            copies[file].parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copies[file])
        try:
            copy = Survey(replace(player, path=copies[files[0]], root=copies[root]), afresh=True).play(CHECKED_SECONDS)
        except Exception as error:  # Playing or exporting the folder will fail as loudly.
            log.warning("The study's copy of %s will not run: %s\n%s", player.name, error, LEFT_BEHIND)
            return
    if acts_otherwise(player, copy.answers, CHECKED_SECONDS):
        raise InputError(f"The study's copy of it would play differently. {LEFT_BEHIND}", player.name)


def keep_copy(player: UserController, inputs: Inputs, folder: Path, files: list[Path]) -> str | None:
    """Copy the controller's `files`. Returns the copy as an AGENT, relative to the folder."""
    if player.path is None:
        in_memory[folder.resolve()] = player
        return None
    root = root_for(player, files)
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
