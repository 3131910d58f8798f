"""A user's controller and all that it needs, as the files of a package that imports its own modules relatively."""

import ast
import re
from collections.abc import Sequence
from importlib.util import decode_source
from pathlib import Path

from kessler_agent.files.imports import imports_of
from kessler_tuner.runtime.dependencies import common_folder
from kessler_tuner.tasks.kessler.controllers.needs import controller_files
from kessler_tuner.tasks.kessler.controllers.user_controller import UserController
from kessler_tuner.tasks.kessler.exports.hand_in.own_controller import own_controller_source
from kessler_tuner.tasks.kessler.game_files import CHECKOUT

Files = dict[Path, bytes]

OWN = Path("own")  # The folder of the package that holds them, so that none can clash with the entry's own files.
GAME = "kesslergame"
GAME_SECONDS = 60.0  # For which it is watched, to see what it opens.


def own_files(player: UserController) -> tuple[Files, list[str]]:
    """By their places in the package, with the tuned controller first; and the other modules that they import."""
    tuned = own_controller_source(player, in_scikit_fuzzy=False)
    main, *others = controller_files(player, GAME_SECONDS)
    never_run = {folder / "__init__.py" for folder in player.file.packages} - set(player.file.modules)
    paths = [main, *(each for each in others if each not in {*player.rule_files, *never_run})]
    layout = PackageTree(paths, player.file.folders)
    files = {}
    for path in paths:
        if path.suffix == ".py":
            text = tuned if path == main else decode_source(path.read_bytes())
            files[layout.places[path]] = layout.rewritten(text, path).encode()
        else:
            files[layout.places[path]] = path.read_bytes()
    return files, imports_of([path for path in paths if path.suffix == ".py"], player.file.folders).others


class PackageTree:
    def __init__(self, paths: Sequence[Path], roots: Sequence[Path]) -> None:
        """`roots` are the folders from which the controller imports."""
        self.top = common_folder([each.parent for each in paths])
        self.main, self.roots = paths[0], roots
        self.places = {path: self.place_of(path) for path in paths}

    def place_of(self, path: Path) -> Path:
        """The controller's file and the folders above it get names that Python can import, unlike "my-agent.py"."""
        if path == self.top:
            return OWN
        name = path.name
        if path == self.main:
            name = f"{identifier(path.stem)}.py"
        elif path in self.main.parents:
            name = identifier(name)
        return self.place_of(path.parent) / name

    def module_in_package(self, module: str) -> tuple[str, ...] | None:
        """Where a module is now, if it is one of the user's."""
        first, *rest = module.split(".")
        for root in self.roots:
            if place := self.places.get(root / f"{first}.py"):
                return (*place.with_suffix("").parts, *rest)
            if any(path.suffix == ".py" and path.is_relative_to(root / first) for path in self.places):
                whole = root.joinpath(first, *rest)
                return self.place_of(whole).parts if whole.is_relative_to(self.top) else None
        return None

    def rewritten(self, text: str, path: Path) -> str:
        """Only its import statements change, and every line keeps its number."""
        text = re.sub(r"\A((?:.*\n)?[ \t]*#.*?coding[:=][ \t]*)[-\w.]+", r"\1utf-8", text)
        lines = text.encode().splitlines(keepends=True)  # A node's columns count bytes.
        imports = [node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Import | ast.ImportFrom)]
        for node in sorted(imports, key=lambda each: (each.lineno, each.col_offset), reverse=True):
            if (statement := self.relative(node, "." * len(self.places[path].parts))) != ast.unparse(node):
                first, last = node.lineno - 1, (node.end_lineno or node.lineno) - 1
                line = lines[first][: node.col_offset] + statement.encode() + lines[last][node.end_col_offset :]
                lines[first : last + 1] = [line, *[b"\n"] * (last - first)]
        return b"".join(lines).decode()

    def relative(self, node: ast.Import | ast.ImportFrom, dots: str) -> str:
        """`dots` lead from the file that holds the statement to the top of the package."""
        if isinstance(node, ast.Import):
            statements = [self.binding(alias, dots) for alias in node.names]
            unchanged = statements == [f"import {ast.unparse(alias)}" for alias in node.names]
            return ast.unparse(node) if unchanged else "; ".join(statements)
        if node.level or not node.module:
            return ast.unparse(node)
        parts = self.module_in_package(node.module)
        source = dots + ".".join(parts) if parts else installed(node.module)
        return f"from {source} import {', '.join(map(ast.unparse, node.names))}"

    def binding(self, alias: ast.alias, dots: str) -> str:
        """`import a.b` loads both modules and binds the first; with `as`, it binds the last."""
        first = alias.name.partition(".")[0]
        whole, outer = map(self.module_in_package, (alias.name, first))
        if whole is None:
            return f"import {ast.unparse(ast.alias(installed(alias.name), alias.asname))}"
        bound = [(whole, alias.asname or first)]
        if outer and outer != whole and not alias.asname:
            bound.append((outer, first))
        return "; ".join(
            f"from {dots}{'.'.join(above)} import {last if name == last else f'{last} as {name}'}"
            for (*above, last), name in bound
        )


def identifier(name: str) -> str:
    return re.sub(r"\W|^(?=\d)", "_", name)


def installed(module: str) -> str:
    """A fork of the game names it after the folder that holds it."""
    return module.removeprefix(f"{CHECKOUT}.") if module.startswith(f"{CHECKOUT}.{GAME}") else module
