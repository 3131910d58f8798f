"""resolved.toml: the study with every default filled in, by which a folder knows the one study that is its own."""

import json
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from importlib.metadata import version
from pathlib import Path
from platform import python_version
from typing import Any

from pydantic import Field

from kessler_agent.errors import located
from kessler_agent.files.documents import FormatVersion, read_data, validate
from kessler_tuner.study import migrations
from kessler_tuner.study.file_names import RESOLVED
from kessler_tuner.study.summary import FOLDER_VERSION, Record

LIBRARIES = ("kessler-tuner", "kesslergame", "numba", "numpy", "cmaes", "optuna")
MAY_CHANGE = ("trials", "time", "description", "validation_games", "test_games", "cost_seconds")


@cache
def versions() -> dict[str, str]:
    return {"python": python_version(), **{name: version(name) for name in LIBRARIES}}


class Resolved(Record):
    format_version: FormatVersion = FOLDER_VERSION
    first_version: int = FOLDER_VERSION  # The format in which the study began.
    study: dict[str, Any]  # What was given as a Python object is known only by its digest.
    task: str
    held: list[str] = Field(default=[])
    digests: dict[str, str]
    versions: dict[str, str] = Field(default_factory=versions)

    def change_to(self, now: "Resolved", defaults: Mapping[str, Any], by_content: Callable[[str, Any], bool]) -> str:
        """The first difference that makes it another study, in words; or nothing.

        A key that was added since had its default. A setting that is known `by_content` may name another file.
        """
        if self.task != now.task:
            return f"its task was {self.task}, and is now {now.task}"
        old, new = dict(flat(defaults)) | dict(flat(self.study)), dict(flat(now.study))
        for key in {**old, **new}:
            free = key in MAY_CHANGE or (by_content(key, old.get(key)) and by_content(key, new.get(key)))
            if not free and old.get(key) != new.get(key):
                was, is_now = (json.dumps(table[key]) if key in table else "not set" for table in (old, new))
                return f"{key} was {was}, and is now {is_now}"
        for name, digest in now.digests.items():
            if name in self.digests and digest not in (self.digests[name], self.digests.get(f"{name}, as saved")):
                return f"there is a change in {name}"
        return ""


def flat(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        yield from flat(value, f"{prefix}{key}.") if isinstance(value, dict) else [(prefix + key, value)]


def read_resolved(folder: Path) -> Resolved:
    with located(folder / RESOLVED):
        return validate(Resolved, migrations.resolved_of(read_data(folder / RESOLVED), folder))
