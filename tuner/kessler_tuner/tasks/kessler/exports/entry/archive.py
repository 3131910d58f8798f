"""The zip: one package, whose TunedController bears the team's name and sprite."""

import ast
import io
import logging
import unicodedata
import zipfile
from pathlib import Path

from kessler_agent.agent import Agent
from kessler_agent.errors import InputError
from kessler_tuner.runtime.packages import requirements_of
from kessler_tuner.tasks.kessler.controllers.needs import sprite_of
from kessler_tuner.tasks.kessler.exports.controller import controller_source, packages_of
from kessler_tuner.tasks.kessler.exports.entry.own_files import Files, own_files
from kessler_tuner.tasks.kessler.exports.entry.rehearsal import rehearse
from kessler_tuner.tasks.kessler.exports.entry.sprites import sprite_for
from kessler_tuner.tasks.kessler.players import Player

LONGEST_TEAM = 60
ORGANISERS_PYTHON = (3, 10)
ENTRY = '''"""A competition entry for kesslergame 2.4, written by kessler-tuner. Play it with TunedController()."""

import os

import kesslergame

TEAM = {team!r}
SPRITE = {sprite!r}
HOME = os.path.join(os.path.dirname(os.path.abspath(__file__)), {home!r})


def _at_home(function, *arguments, **named):
    """The controller may name its files from its own folder."""
    folder = os.getcwd()
    os.chdir(HOME)
    try:
        return function(*arguments, **named)
    except FileNotFoundError as error:
        fix = "If the entry should hold this file, export it again and name the file with --files, or in `files`."
        raise FileNotFoundError(str(error) + ". " + fix) from error
    finally:
        os.chdir(folder)


def _load():
    from .{module} import TunedController

    return TunedController


_Pilot = _at_home(_load)


class TunedController(kesslergame.KesslerController):
    name = TEAM

    def __init__(self, *arguments, **named):
        self.ship_id = 0
        self.pilot = _at_home(_Pilot, *arguments, **named)

    @property
    def custom_sprite_path(self):
        """Copy this file to kesslergame/graphics/images to see it. A game that lacks it would fail to draw the ship."""
        known = os.path.isfile(os.path.join(os.path.dirname(kesslergame.__file__), "graphics", "images", SPRITE))
        return SPRITE if known or not self.ship_id else None

    def actions(self, ship_state, game_state):
        self.pilot.ship_id = self.ship_id
        return _at_home(self.pilot.actions, ship_state, game_state)
'''
NEVER_REQUIRED = {"kesslergame", "kessler-tuner"}  # The organisers have the game, and the rehearsal refuses us.

log = logging.getLogger(__name__)


def entry_zip(player: Player, team: str, sprite: Path | None, listed: list[Path], out: Path) -> bytes:
    """It is returned only once it has played."""
    package = package_for(team)
    if out.suffix.lower() != ".zip":
        raise InputError(f"An entry is a zip. Give --out {package}.zip", str(out))
    if sprite is None and not isinstance(player, Agent):
        sprite = sprite_of(player)
    picture = sprite_for(team, sprite)
    if isinstance(player, Agent):
        if listed:
            raise InputError("Only a Python controller opens files. Leave this out.", "--files")
        files: Files = {Path("controller.py"): controller_source(player).encode()}
        modules = packages_of(player.code) if player.code else []
    else:
        files, modules = own_files(player.listing(listed))
    check_syntax(files)
    main, sprite_name = next(iter(files)), package + picture.suffix
    module, home = ".".join(main.with_suffix("").parts), main.parent.as_posix()
    files[Path("__init__.py")] = ENTRY.format(team=team, sprite=sprite_name, module=module, home=home).encode()
    files[Path(sprite_name)] = picture.data
    if requirements := [name for name in requirements_of(modules) if name.lower() not in NEVER_REQUIRED]:
        files[Path("requirements.txt")] = "".join(f"{name}\n" for name in requirements).encode()
    data = zipped(package, files)
    rehearse(data, package, requirements, player)
    log.info("Packed: %s", ", ".join(path.as_posix() for path in sorted(files)))
    if requirements:
        log.info("It requires %s.", ", ".join(requirements))
    log.info("It has played a duel in a clean Python. Load it with: from %s import TunedController", package)
    if out.name != f"{package}.zip":
        log.info("The organisers expect the name %s.zip.", package)
    return data


def package_for(team: str) -> str:
    """Python reads a name in its normal form, so the folder's must be that too."""
    letters = "".join(x if f"_{x}".isidentifier() else " " for x in unicodedata.normalize("NFKC", team))
    if not (name := "_".join(letters.split())) or len(team) > LONGEST_TEAM:
        problem = f'An entry needs the name of your team, in up to {LONGEST_TEAM} characters: --team "Red Dwarfs"'
        raise InputError(problem, "--team")
    return f"{name if name.isidentifier() else f'Team_{name}'}_final_agent"


def check_syntax(files: Files) -> None:
    for path in (each for each in files if each.suffix == ".py"):
        try:
            ast.parse(files[path], feature_version=ORGANISERS_PYTHON)
        except SyntaxError as error:
            problem = f"The organisers' Python 3.10 cannot read this: {error.msg}. Write it another way."
            raise InputError(problem, path.name) from None


def zipped(package: str, files: Files) -> bytes:
    """With no dates, so the same entry gives the same bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, data in sorted(files.items()):
            member = zipfile.ZipInfo(f"{package}/{path.as_posix()}")
            member.external_attr = 0o644 << 16  # Readable by all, once it is unpacked.
            archive.writestr(member, data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
