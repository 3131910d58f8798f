"""The installed packages that a user's code needs."""

import sys
from collections.abc import Iterable
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, distribution, packages_distributions
from importlib.util import find_spec

from packaging.requirements import Requirement

PACKAGES = {"skfuzzy": "scikit-fuzzy", "sklearn": "scikit-learn", "cv2": "opencv-python", "PIL": "pillow"}
PACKAGES |= {"yaml": "pyyaml", "fuzzylite": "pyfuzzylite"}
# What a package imports, and pip will not install with it.
UNDECLARED = {"skfuzzy": ("networkx", "scipy", "packaging"), "EasyGA": ("matplotlib", "tabulate")}
WITHOUT_DEPENDENCIES = ("EasyGA",)  # It asks for a matplotlib that has no build for any Python after 3.9.


def install_command(modules: Iterable[str]) -> str:
    """What to type to give this Python those of the modules that it lacks."""
    wanted = with_undeclared(modules)
    lacking = [name for name in wanted if not sys.modules.get(name) and (name in sys.modules or not find_spec(name))]
    usual = [PACKAGES.get(name, name) for name in lacking if name not in WITHOUT_DEPENDENCIES]
    alone = [f"{name} --no-deps" for name in lacking if name in WITHOUT_DEPENDENCIES]
    return "\n".join(f"{pip_install()} {each}" for each in [" ".join(usual), *alone] if each)


def pip_install() -> str:
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    return f"{python} -m pip install" if find_spec("pip") else f"uv pip install --python {python}"


def with_undeclared(modules: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(name for module in modules for name in (module, *UNDECLARED.get(module, ()))))


def requirements_of(modules: Iterable[str]) -> list[str]:
    """The packages that give these modules here, by the names that pip knows."""
    providers, found = packages_distributions(), set()
    for module in set(with_undeclared(modules)) - sys.stdlib_module_names:
        for package in providers.get(module, [PACKAGES.get(module, module)]):
            with suppress(PackageNotFoundError):  # The import is an optional one.
                found.add(distribution(package).metadata["Name"])
    return sorted(found, key=str.lower)


def installed_with(packages: Iterable[str]) -> set[str]:
    """The top-level modules that pip installs for these packages."""
    waiting, modules = list(packages), set[str]()
    for name in waiting:  # It grows.
        with suppress(PackageNotFoundError):
            package = distribution(name)
            modules.update(file.parts[0].partition(".")[0] for file in package.files or ())
            for each in map(Requirement, package.requires or ()):
                if each.name not in waiting and (not each.marker or each.marker.evaluate({"extra": ""})):
                    waiting.append(each.name)
    return modules
