"""The files of a study that people edit. The folder remembers what it wrote, so that an edit is never written over."""

import json
import logging
from contextlib import suppress
from pathlib import Path

from kessler_agent.errors import InputError
from kessler_agent.files.access import keep_aside, patiently
from kessler_agent.files.documents import read_data, write_if_free, write_text
from kessler_tuner.runtime.digests import digest, file_digest
from kessler_tuner.study.file_names import BEST, LEDGER
from kessler_tuner.study.folder.contents import read_summary

log = logging.getLogger(__name__)


class Ledger:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.digests: dict[str, str | None] = {}  # By name in the folder.
        with suppress(InputError):
            self.digests[BEST] = read_summary(folder).tested_files.get(BEST)
        with suppress(InputError, TypeError, ValueError):
            self.digests.update(read_data(folder / LEDGER))

    def write(self, name: str, text: str) -> None:
        if self.digest_of(name) != digest(text):
            self.set_aside(name)
            write_text(self.folder / name, text)
        if self.digests.get(name) != digest(text):
            self.digests[name] = digest(text)
            write_if_free(self.folder / LEDGER, json.dumps(self.digests, indent=1, sort_keys=True) + "\n")

    def remove(self, name: str) -> None:
        self.set_aside(name)
        try:
            patiently(lambda: (self.folder / name).unlink(missing_ok=True))
        except OSError as error:
            log.warning("%s is out of date, but cannot be removed (%s).", self.folder / name, error.strerror)

    def digest_of(self, name: str) -> str | None:
        return file_digest(self.folder / name)

    def is_edited(self, name: str) -> bool:
        """As far as is known."""
        return self.digests.get(name) is not None and self.digest_of(name) not in (None, self.digests[name])

    def set_aside(self, name: str) -> None:
        if self.digest_of(name) in (None, self.digests.get(name)):
            return
        path = self.folder / name
        log.warning("%s is not as this study left it, so it is kept as %s.", path, keep_aside(path).name)
