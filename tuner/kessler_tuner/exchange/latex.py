"""An agent's rules as LaTeX tables, which need no package."""

from collections.abc import Sequence
from string import Template

from kessler_agent.agent import Agent
from kessler_agent.fuzzy.model import System
from kessler_agent.fuzzy.sentences import WORD, format_rule
from kessler_tuner.exchange.vocabulary import CAPITALS

ROWS = 30  # Of one table, which cannot run over a page.
ESCAPES = str.maketrans(
    {letter: f"\\{letter}" for letter in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "\n": " ", "\r": " "}
)
TABLE = Template(r"""\begin{table}
  \centering\small
  \caption{$caption.}
  \begin{tabular}{r p{0.48\linewidth} p{0.24\linewidth} r}
    \hline
    & \textsc{if} & \textsc{then} & Weight \\
    \hline
$rows
    \hline
  \end{tabular}
\end{table}
""")


def latex(agent: Agent, systems: Sequence[System]) -> str:
    return "\n".join(table(agent, each, first) for each in systems for first in range(0, len(each.rules), ROWS))


def table(agent: Agent, system: System, first: int) -> str:
    rows = []
    for number, rule in enumerate(system.rules[first : first + ROWS], first + 1):
        condition, _, conclusion = format_rule(rule, system.name).removeprefix("IF ").rpartition(" THEN ")
        rows.append(
            rf"    {number} & {typeset(condition)} & {typeset(conclusion.partition(' WITH ')[0])} & {rule.weight:g} \\"
        )
    caption = f"The {'TSK' if system.inference == 'tsk' else 'Mamdani'} rules for {system.name} in {agent.name}"
    if system.output.baseline is not None:
        caption += f", which add to a baseline of {system.output.baseline:.14g}"
    if first:
        caption += ", continued"
    return TABLE.substitute(caption=caption.translate(ESCAPES), rows="\n".join(rows))


def typeset(text: str) -> str:
    return WORD.sub(
        lambda word: rf"\textsc{{{word[0].lower()}}}" if word[0] in CAPITALS else word[0].translate(ESCAPES), text
    )
