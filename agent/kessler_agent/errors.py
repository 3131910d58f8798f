"""The error that bad input raises, and the parts of its message."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Something the user gave is wrong. The message says where, what, and how to fix it."""

    def __init__(self, problem: str, place: str = "") -> None:
        super().__init__(problem, place)
        self.problem = problem
        self.place = place

    def __str__(self) -> str:
        """A character that cannot be seen is often the very fault, and some would steer a terminal."""
        message = f"{self.place}: {self.problem}" if self.place else self.problem
        return "".join(each if each.isprintable() or each in "\n\t" else f"<U+{ord(each):04X}>" for each in message)


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put `place` in front of any InputError raised inside, so that nested uses read "file, table, line"."""
    try:
        yield
    except InputError as error:
        if place is None:
            raise
        raise InputError(error.problem, f"{place}, {error.place}" if error.place else str(place)) from None


def resolve_name(name: str, known: Iterable[str], kind: str, owner: str = "") -> str:
    """The known spelling of `name`, whatever its letter case."""
    names = list(known)
    if name in names:
        return name
    for candidate in names:
        if candidate.casefold() == name.strip().casefold():
            return candidate
    missing = f'"{owner}" has no {kind} "{name[:200]}"' if owner else f'There is no {kind} "{name[:200]}"'
    raise InputError(f"{missing}. Use one of: {', '.join(names)}." if names else f"{missing}. Remove it.")


def plural(count: int, noun: str) -> str:
    """Such as "1 rule" or "1,200 rules"."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"
