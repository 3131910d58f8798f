"""An agent or a rule base of ours as a file whose inference is scikit-fuzzy's."""

from kessler_agent.agent import Agent
from kessler_tuner.tasks.kessler.exports.controller import controller_source
from kessler_tuner.tasks.kessler.exports.hand_in.rule_bases import check_rules, library_for, rules_class

HEADER = "# Fuzzy rules for scikit-fuzzy, written by kessler-tuner. {use}\n\n"
RULES = "Call `rules` with a value for each input."
PLAYER = "Play them with TunedController().\n# The code below them measures their inputs, and acts on their outputs."
ANSWERING = '''

class TunedController(TunedController):
    """Its outputs come from TunedRules. The same rules in AGENT serve only to say which inputs are measured."""

    def __init__(self, log=None):
        super().__init__(log)
        self.rules = TunedRules()
        layouts = [(name, layout) for stage in self.wiring.layouts for name, layout in stage.items()]
        self.layouts = sorted(layouts, key=lambda each: each[1].first)

    def infer(self, steps, first, last, buffer, cases):
        run_steps(steps, first, last, buffer, cases)  # For the firing strengths in the log.
        asked, known = [each for each in self.layouts if first <= each[1].first < last], {}
        for case in range(cases):
            given = tuple((sense, buffer[row][case]) for _, layout in asked for sense, row in layout.inputs.items())
            if given not in known:
                known[given] = values = dict(given)
                for name, _ in asked:
                    values[name] = float(self.rules.output(name, values))
            for name, layout in asked:
                buffer[layout.output][case] = known[given][name]

    @property
    def decision(self):
        return self._decision

    @decision.setter
    def decision(self, decision):
        self._decision, decision.infer = decision, self.infer
'''


def scikit_fuzzy_source(agent: Agent) -> str:
    rules = f"{library_for(agent.systems)}\n\n\n{rules_class('TunedRules', agent.systems)}"
    check_rules(agent.systems)
    if not agent.policy:
        return f"{HEADER.format(use=RULES)}{rules}\n\nrules = TunedRules()\n"
    player = controller_source(agent).partition('"""\n\n')[2]
    return f"{HEADER.format(use=PLAYER)}{rules}\n\n{player}{ANSWERING}"
