"""Words in place of numbers: as an input's value, and as the answer of an agent that has classes."""

import unicodedata
from collections.abc import Mapping

from kessler_agent.agent import Agent
from kessler_agent.fuzzy.model import Input, Output
from kessler_spaces.terms import peak, tops

MISSING = ("", "?", "na", "n/a", "#n/a", "nan", "null", "<na>")


def word_key(word: object) -> str:
    """What stays the same however a word is typed. A table may also hold the word 3 as the number 3.0."""
    if isinstance(word, float) and word.is_integer():
        word = int(word)
    return unicodedata.normalize("NFKC", " ".join(str(word).split())).casefold()


def meanings(variable: Input | Output) -> dict[str, float]:
    """The number that the name of each term stands for, which is its peak."""
    return {word_key(name): sum(peak(variable.terms[name], variable)) / 2.0 for name in tops(variable)}


def chosen_classes(agent: Agent, outputs: Mapping[str, float]) -> dict[str, str]:
    """The class with the highest score, for each answer whose systems are all among the outputs."""
    return {
        answer: max(classes, key=lambda word: outputs[classes[word]])
        for answer, classes in agent.classes.items()
        if all(system in outputs for system in classes.values())
    }
