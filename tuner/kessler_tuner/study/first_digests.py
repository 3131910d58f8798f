"""How the first release knew a user's Python file, so that its folders still resume."""

import sys
from importlib import import_module
from pathlib import Path

from kessler_agent.errors import located
from kessler_tuner.runtime.parcels import pack
from kessler_tuner.runtime.user_code import UserFile
from kessler_tuner.study.task import with_plain_ends


class InItsPackage(UserFile):
    """That release ran the __init__.py above a script too, and counted whatever it imported."""

    def execute(self) -> None:
        sys.modules[self.package.__name__] = self.package
        import_module(self.module.__package__ or "")
        super().execute()


def first_sources(path: Path, line_end: bytes | None) -> bytes:
    """It took line ends as they came. With None they are left as they are now."""
    with located(path):
        sources = b"".join(pack(InItsPackage(path)).sources)
    return with_plain_ends(sources).replace(b"\n", line_end) if line_end else sources
