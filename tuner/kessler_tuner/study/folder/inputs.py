"""The copies that a study's folder keeps of its scenario files, rivals, cost and examples."""

import re
from dataclasses import replace
from pathlib import Path

from kessler_agent.agent import Agent
from kessler_agent.files.agents import BUILT_IN_AGENTS, format_agent
from kessler_agent.files.code import copy_code
from kessler_tuner.runtime.user_code import user_file
from kessler_tuner.study.folder.contents import BEST, CODE, INPUTS
from kessler_tuner.study.settings import Study
from kessler_tuner.tasks.kessler.controllers.copies import copy_files, files_beside, keep_copy, update
from kessler_tuner.tasks.kessler.players import is_controller, load_player


class Inputs:
    """Each method makes a copy, and returns what names it from the study's folder."""

    def __init__(self, study: Study, folder: Path, data: list[Path]) -> None:
        """`data` are the files that the cost was seen to read."""
        self.study, self.folder, self.data = study, folder, data
        self.copies: dict[str, str] = {}  # By what the study's results call each original.

    def place(self, kind: str) -> Path:
        return self.folder / INPUTS / f"{kind}-{1 + sum(f'{INPUTS}/{kind}-' in x for x in self.copies.values())}"

    def noted(self, original: str, copy: Path, ending: str = "") -> str:
        self.copies[original] = copy.relative_to(self.folder).as_posix() + ending
        return self.copies[original]

    def file(self, kind: str, spec: str) -> str:
        """A file, which may be followed by a colon and a name or a number."""
        whole = self.study.beside(spec)
        name = whole if Path(whole).is_file() else re.sub(r"(:\w+)+$", "", whole)
        if not Path(name).is_file():  # It is built in, or a module.
            return spec
        if name not in self.copies:
            path = Path(name).resolve()
            files = files_beside(user_file(path), self.data) if path.suffix.lower() == ".py" else [path]
            self.noted(name, copy_files(files, self.place(kind))[0])
        return self.copies[name] + whole.removeprefix(name)

    def rival(self, spec: str) -> str:
        if spec.lower() in BUILT_IN_AGENTS:
            return spec
        if (whole := self.study.beside(spec)) in self.copies:
            return self.copies[whole]
        player, place = load_player(whole), self.place("rival")
        if isinstance(player, Agent):
            copied = replace(player, code=player.code and copy_code(player.code, place / CODE))
            update(place / BEST, format_agent(copied, place).encode())
            return self.noted(whole, place)
        copy = keep_copy(player, place)
        if player.agent is None or is_controller(whole):
            return self.noted(whole, place, f"/{copy}")
        update(place / BEST, format_agent(player.agent).encode())  # It was another study's winner.
        return self.noted(whole, place)
