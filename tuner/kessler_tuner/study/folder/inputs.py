"""The copies that a study's folder keeps of what its task reads, and rerun.toml, which names them."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import tomlkit

from kessler_tuner.runtime.captures import standalone_source
from kessler_tuner.runtime.dependencies import copy_files, update
from kessler_tuner.runtime.digests import digest
from kessler_tuner.runtime.user_objects import UserObject
from kessler_tuner.study.file_names import COST, INPUTS, RERUN
from kessler_tuner.study.settings import Study

TITLE = f"# The study that made this folder. To run it afresh: kessler-tuner tune {RERUN} --out another-folder\n"


class Inputs:
    """Each method makes a copy, and returns what names it from the study's folder."""

    def __init__(self, study: Study, folder: Path) -> None:
        self.study, self.folder, self.listed = study, folder, study.listed
        self.listed_copies: list[str] = []
        self.copies: dict[str, str] = {}  # By what the study's results call each original.
        self.digests: dict[str, str] = {}  # Of the code that was given as an object, and is now a file.
        self.warnings: list[str] = []

    def place(self, kind: str) -> Path:
        return self.folder / INPUTS / f"{kind}-{1 + sum(f'{INPUTS}/{kind}-' in x for x in self.copies.values())}"

    def noted(self, original: str, copy: Path, ending: str = "") -> str:
        self.copies[original] = copy.relative_to(self.folder).as_posix() + ending
        return self.copies[original]

    def listed_near(self, path: Path) -> list[Path]:
        """Those of the study's `files` that may belong to this one of its Python files."""
        return [each for each in self.listed if each.is_relative_to(path.parent.parent)]

    def copy(self, files: list[Path], place: Path, root: Path | None = None) -> list[Path]:
        copies = copy_files(files, place, root)
        names = [copy.relative_to(self.folder).as_posix() for copy in copies]
        self.listed_copies += [name for file, name in zip(files, names, strict=True) if file in self.listed]
        return copies

    def file(self, kind: str, spec: str, needs: Callable[[Path], list[Path]] | None = None) -> str:
        """A file, which may be followed by a colon and a name or a number. `needs` lists a Python file and all
        that goes with it."""
        whole = str(self.study.home / spec)
        name = whole if Path(whole).is_file() else re.sub(r"(:\w+)+$", "", whole)
        if not Path(name).is_file():
            return spec
        if name not in self.copies:
            path = Path(name).resolve()
            files = needs(path) if needs and path.suffix.lower() == ".py" else [path]
            self.noted(name, self.copy(files, self.place(kind))[0])
        return self.copies[name] + whole.removeprefix(name)

    def save(self, name: str, text: str) -> str:
        update(self.folder / name, text.encode())
        return name

    def code(self, key: str, spec: Any, code: UserObject, files: list[Path]) -> str:
        """A function or a class, however it was given."""
        if isinstance(spec, str):
            return self.file(key, spec, lambda path: files) if code.path else spec
        saved = f"{COST}:{code.name if code.name.isidentifier() else key}"
        if source := standalone_source(code.given):
            self.save(COST, source)
            self.digests[f"the {key}, as saved"] = digest(source)
        else:
            self.warnings.append(f"The {key} cannot be saved. To run {RERUN}, write it beside that file as {saved}.")
        return saved


def rerun_text(table: dict[str, Any]) -> str:
    return TITLE + tomlkit.dumps(table)
