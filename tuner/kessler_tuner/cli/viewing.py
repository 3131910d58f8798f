"""The commands that show a game or a study: replay, report and dashboard."""

import io
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import kessler_tuner


def replay(
    agent: Annotated[
        str, Argument(metavar="AGENT", help="An agent file, a study's folder, file.py:Class, or a built-in name.")
    ],
    scenarios: Annotated[
        str, Option(help="A family, a file, or one game such as field:7. The first is played.")
    ] = "field",
    rival: Annotated[str | None, Option(help="The agent in the other ship. Without one, a copy flies it.")] = None,
    seed: Annotated[int, Option(help="Draws the game from a family, and any asteroids that a file leaves open.")] = 0,
    side: Annotated[int, Option(help="The agent's ship, counting from 0.")] = 0,
    out: Annotated[Path, Option(help="The page to write.")] = Path("replay.html"),
    log: Annotated[Path | None, Option(help="Also write a timestamped line for each decision; - prints them.")] = None,
) -> None:
    """Play a game in kesslergame, and write a page that explains each decision."""
    from kessler_agent.files.documents import write_text

    lines = io.StringIO() if log else None
    page = kessler_tuner.replay(agent, out, scenarios=scenarios, rival=rival, seed=seed, side=side, log=lines)
    if lines and log == Path("-"):
        print(lines.getvalue(), end="")
        print(f"Wrote {page}", file=sys.stderr)
        return
    if lines and log:
        write_text(log, lines.getvalue())
    print(f"Wrote {page}" + (f" and {log}" if log else ""))


def report(folder: Annotated[Path, Argument(metavar="DIR", help="A study's folder.")]) -> None:
    """Rebuild report.html for a finished, running or interrupted study."""
    print(f"Wrote {kessler_tuner.report(folder)}")


def dashboard(
    folders: Annotated[list[Path], Argument(metavar="DIR...", help="Studies' folders, or a folder that holds them.")],
    port: Annotated[int, Option(help="On this computer only. 0 takes any free port.")] = 8080,
) -> None:
    """Watch and compare studies on a live page, which cannot change them."""
    kessler_tuner.dashboard(*folders, port=port)
