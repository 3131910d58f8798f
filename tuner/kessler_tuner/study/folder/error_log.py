"""errors.log."""

from pathlib import Path

from kessler_agent.files.documents import write_if_free
from kessler_tuner.study.file_names import ERRORS

MOST_ERROR_BYTES = 1_000_000


class ErrorLog:
    """Each different traceback, once."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / ERRORS
        self.text = self.path.read_text(encoding="utf-8", errors="replace") if self.path.exists() else ""
        self.cause = "the score is not finite"  # The last line of the latest traceback.

    def take(self, tracebacks: list[str]) -> None:
        """Record them, and empty the list."""
        before = self.text
        for each in tracebacks:
            if len(self.text) < MOST_ERROR_BYTES and each not in self.text:
                self.text += f"{each}\n"
        if tracebacks:
            self.cause = tracebacks[-1].strip().splitlines()[-1]
        tracebacks.clear()
        if self.text != before:
            write_if_free(self.path, self.text)
