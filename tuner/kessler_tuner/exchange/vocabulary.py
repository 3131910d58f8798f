"""Each tool's words for our shapes, norms and defuzzifiers. Where several mean the same, the first is written."""

import math
import re
from collections.abc import Mapping
from typing import NamedTuple, TypeVar

from kessler_agent.errors import InputError
from kessler_agent.fuzzy.operators import HEDGES, S_NORMS, T_NORMS
from kessler_agent.fuzzy.sentences import KEYWORDS

FUZZYLITE, JFUZZYLOGIC, MATLAB, OCTAVE = "fuzzylite", "jFuzzyLogic", "MATLAB", "Octave"
TOOLS = {"fll": (FUZZYLITE,), "fis": (FUZZYLITE, MATLAB, OCTAVE), "fcl": (FUZZYLITE, JFUZZYLOGIC)}
FUZZYLITE_THRESHOLD = 1e-6  # It counts a weaker rule as not fired.
FUZZYLITE_SAMPLES = 1000  # Where a file gives none, as in pyfuzzylite 8. fuzzylite 6 takes 100.
FIS_SAMPLES = 101
ALWAYS = (-math.inf, 0.0, math.inf)  # A term that holds for every value.
CAPITALS = KEYWORDS | set(map(str.upper, HEDGES))  # The words that our rules have in capitals.
SIGNATURE = "Written by kessler-tuner for"

Meaning = TypeVar("Meaning")


class ShapeWord(NamedTuple):
    shape: str  # One of ours, or one that `term_reading` makes corners of.
    order: tuple[int, ...] = ()  # The place in the file of each of our numbers. Empty where their count varies.


def shape_words(**words: str) -> dict[str, ShapeWord]:
    """From entries such as "bell 2 0 1"."""
    return {word: ShapeWord(entry.split()[0], tuple(map(int, entry.split()[1:]))) for word, entry in words.items()}


FLL_SHAPES = shape_words(
    Triangle="corners 0 1 2",
    Trapezoid="corners 0 1 2 3",
    Ramp="ramp 0 1",
    Rectangle="corners 0 0 1 1",
    Binary="edge 0 1",
    Discrete="points",
    Gaussian="gaussian 0 1",
    GaussianProduct="gaussian_product 0 1 2 3",
    Bell="bell 0 1 2",
    Sigmoid="sigmoid 0 1",
    SigmoidDifference="sigmoid_difference 0 1 3 2",
    SigmoidProduct="sigmoid_product 0 1 3 2",
    SShape="s_shape 0 1",
    ZShape="z_shape 0 1",
    PiShape="pi_shape 0 1 2 3",
    Cosine="cosine 0 1",
    Spike="spike 0 1",
    Concave="concave 0 1",
    Constant="constant 0",
    Linear="linear",
)
MATLAB_SHAPES = shape_words(
    trimf="corners 0 1 2",
    trapmf="corners 0 1 2 3",
    linsmf="ramp 0 1",
    linzmf="ramp 1 0",
    gaussmf="gaussian 1 0",
    gauss2mf="gaussian_product 1 0 3 2",
    gbellmf="bell 2 0 1",
    sigmf="sigmoid 1 0",
    dsigmf="sigmoid_difference 1 0 3 2",
    psigmf="sigmoid_product 1 0 3 2",
    smf="s_shape 0 1",
    zmf="z_shape 0 1",
    pimf="pi_shape 0 1 2 3",
    constant="constant 0",
    linear="linear",
)
FUZZYLITE_FIS_SHAPES = shape_words(
    rampmf="ramp 0 1",
    rectmf="corners 0 0 1 1",
    binarymf="edge 0 1",
    discretemf="points",
    cosinemf="cosine 0 1",
    spikemf="spike 0 1",
    concavemf="concave 0 1",
)
FIS_SHAPES = {
    MATLAB: MATLAB_SHAPES,
    OCTAVE: MATLAB_SHAPES | shape_words(dsigmf="sigmoid_excess 1 0 3 2"),
    FUZZYLITE: MATLAB_SHAPES | FUZZYLITE_FIS_SHAPES,
}
JFUZZYLOGIC_SHAPES = shape_words(
    trian="corners 0 1 2",
    trape="corners 0 1 2 3",
    gauss="gaussian 0 1",
    gauss2="gaussian_product 0 1 2 3",
    gbell="bell 2 0 1",
    sigm="sigmoid 1 0",
    dsigm="sigmoid_excess 1 0 3 2",
    cosine="half_cosine 1 0",
)

# For each of ours: its word in FLL, in fuzzylite's .fis, in fuzzylite's FCL and in jFuzzyLogic's. "-" is none.
OPERATOR_WORDS = {
    "min": "Minimum min MIN MIN",
    "product": "AlgebraicProduct prod PROD PROD",
    "bounded_difference": "BoundedDifference bounded_difference BDIF BDIF",
    "drastic_product": "DrasticProduct drastic_product DPROD DMIN",
    "einstein_product": "EinsteinProduct einstein_product EPROD -",
    "hamacher_product": "HamacherProduct hamacher_product HPROD HAMACHER",
    "nilpotent_min": "NilpotentMinimum nilpotent_minimum NMIN NIPMIN",
    "max": "Maximum max MAX MAX",
    "probor": "AlgebraicSum probor ASUM ASUM",
    "bounded_sum": "BoundedSum bounded_sum BSUM BSUM",
    "drastic_sum": "DrasticSum drastic_sum DSUM DMAX",
    "einstein_sum": "EinsteinSum einstein_sum ESUM EINSTEIN",
    "hamacher_sum": "HamacherSum hamacher_sum HSUM -",
    "nilpotent_max": "NilpotentMaximum nilpotent_maximum NMAX NIPMAX",
    "sum": "UnboundedSum sum UnboundedSum SUM",
    "centroid": "Centroid centroid COG COG",
    "bisector": "Bisector bisector COA COA",
    "smallest_of_maximum": "SmallestOfMaximum som LM LM",
    "mean_of_maximum": "MeanOfMaximum mom MM MM",
    "largest_of_maximum": "LargestOfMaximum lom RM RM",
    "weighted_average": "WeightedAverage wtaver COGS COGS",
    "weighted_sum": "WeightedSum wtsum COGSS -",
}
FLL_WORDS, FIS_WORDS, FCL_WORDS, JFUZZYLOGIC_WORDS = (
    {words.split()[column]: ours for ours, words in OPERATOR_WORDS.items() if words.split()[column] != "-"}
    for column in range(4)
)
FLL_WORDS["NormalizedSum"] = "bounded_sum"
FIS_WORDS |= {"algebraic_sum": "probor", "algebraic_product": "product", "normalized_sum": "bounded_sum"}
JFUZZYLOGIC_WORDS["PROBOR"] = "probor"
MATLAB_NORMS = {"min": "min", "prod": "product", "max": "max", "probor": "probor", "sum": "sum"}
DUALS = dict(zip([*T_NORMS, *S_NORMS], [*S_NORMS, *T_NORMS], strict=True))
JFUZZYLOGIC_PAIRS = DUALS | {"hamacher_product": "einstein_sum", "einstein_sum": "hamacher_product"}

# A .fis rule gives a hedge as the hundredths of a term's number. In Octave they are ten times a power.
FUZZYLITE_HEDGES = {0: (), 1: ("seldom",), 5: ("somewhat",), 20: ("very",), 30: ("extremely",), 40: ("very", "very")}
POWERS = {"somewhat": 0.5, "very": 2.0}


def signed_tool(text: str, tools: tuple[str, ...]) -> str:
    """The tool that a file's comments say it was written by or for, or else nothing."""
    signed = re.search(rf"(?:generated with|{SIGNATURE}) ({'|'.join(tools)})".replace(" ", r"\s"), text, re.IGNORECASE)
    return next(tool for tool in tools if tool.lower() == signed[1].lower()) if signed else ""


def adds_tsk_rules(text: str) -> bool:
    """Whether the file is of fuzzylite 6, which adds them whatever its aggregation. pyfuzzylite 8 does not."""
    return bool(re.search(r"generated\swith\sfuzzylite\s6", text, re.IGNORECASE))


def choose(word: str, meanings: Mapping[str, Meaning], kind: str) -> Meaning:
    for name, meaning in meanings.items():
        if name.lower() == word.lower():
            return meaning
    raise unsupported(f'The {kind} "{word[:60]}"', f"Use one of: {', '.join(meanings)}")


def unsupported(what: str, fix: str) -> InputError:
    return InputError(f"{what} cannot be imported. {fix}.")


def inexpressible(what: str, fix: str) -> InputError:
    return InputError(f"{what} cannot be written in this format. {fix}.")
