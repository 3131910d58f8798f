"""What a user's file imports: the game under the name that it has in a fork, and packages that may be missing."""

import ast
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from importlib import import_module
from importlib.abc import Loader
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

CHECKOUT = "src"  # The folder of the game's repository that holds its package.
PACKAGES = {"skfuzzy": "scikit-fuzzy", "sklearn": "scikit-learn", "cv2": "opencv-python", "PIL": "pillow"}
PACKAGES |= {"yaml": "pyyaml", "fuzzylite": "pyfuzzylite"}
# What a package imports, and pip will not install with it.
UNDECLARED = {"skfuzzy": ("networkx", "scipy", "packaging"), "EasyGA": ("matplotlib", "tabulate")}
WITHOUT_DEPENDENCIES = ("EasyGA",)  # It asks for a matplotlib that has no build for any Python after 3.9.


class CheckoutFinder(Loader):
    """Finds `src.kesslergame` as the installed game. It is asked last, so a fork that is really there comes first."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name == CHECKOUT or f"{name}.".startswith(f"{CHECKOUT}.kesslergame."):
            return ModuleSpec(name, self, is_package=True)
        return None

    def exec_module(self, module: ModuleType) -> None:
        if module.__name__ != CHECKOUT:
            game = import_module(module.__name__.removeprefix(f"{CHECKOUT}."))
            vars(module).update({key: value for key, value in vars(game).items() if key not in vars(module)})
            module.__path__ = []  # Its own modules then come from here too, and are not run a second time.


def certain_imports(source: bytes) -> Iterator[ast.Import | ast.ImportFrom]:
    """Those at the top level of a file, where no `try` or `if` makes them optional."""
    with suppress(SyntaxError, ValueError):
        yield from (node for node in ast.parse(source).body if isinstance(node, ast.Import | ast.ImportFrom))


def missing_modules(source: bytes, roots: Sequence[str]) -> list[str]:
    """What a file and the modules beside it import, and this Python lacks."""
    sources, names = [source], []
    for each in sources:
        for node in certain_imports(each):
            dotted = [x.name for x in node.names] if isinstance(node, ast.Import) else [node.module] * (not node.level)
            for name in (str(x).partition(".")[0] for x in dotted):
                beside = PathFinder.find_spec(name, list(roots))
                if name not in names and beside and str(beside.origin).endswith(".py"):
                    sources.append(Path(str(beside.origin)).read_bytes())
                names.append(name)
    return [name for name in names if name != CHECKOUT and not PathFinder.find_spec(name, list(roots))]


def install_command(modules: Iterable[str]) -> str:
    """What to type to give this Python those of the modules that it lacks."""
    wanted = dict.fromkeys(name for module in modules for name in (module, *UNDECLARED.get(module, ())))
    lacking = [name for name in wanted if not sys.modules.get(name) and (name in sys.modules or not find_spec(name))]
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    install = f"{python} -m pip install" if find_spec("pip") else f"uv pip install --python {python}"
    usual = [PACKAGES.get(name, name) for name in lacking if name not in WITHOUT_DEPENDENCIES]
    alone = [f"{name} --no-deps" for name in lacking if name in WITHOUT_DEPENDENCIES]
    return "\n".join(f"{install} {each}" for each in [" ".join(usual), *alone] if each)
