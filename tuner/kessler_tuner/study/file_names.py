"""The files of a study's folder."""

BEST = "best.toml"
START = "start.toml"
LEADER = "leader.toml"  # An unfinished search's favourite, which has not been validated.
CLOSEST = "closest.toml"  # The nearest miss, when no finalist meets the constraints.
WHOLE = "whole.toml"  # The best finalist as the search left it, when some of its changes were put back.
FRONT = "front"
CODE = "code"  # A copy of the agent's own senses and policies.
CONTROLLER = "controller"  # A copy of the Python controller that was tuned.
CONTROLLER_SETUP = "controller.json"
INPUTS = "inputs"  # Copies of whatever else the task reads.
SUMMARY = "summary.json"
RESOLVED = "resolved.toml"
TRIALS = "trials.csv"
TEST = "test.csv"
RERUN = "rerun.toml"
COST = "rerun_cost.py"  # These two hold what was given as a Python object.
EXAMPLES = "rerun_examples.csv"
REPEATS = "repeats.json"  # In place of all the rest, in the folder of a study that was repeated over seeds.
JOURNAL = "journal.log"
ERRORS = "errors.log"
REPORT = "report.html"
PROGRESS = "progress.json"  # Only while a study runs.
LEDGER = "written.json"  # A digest of each file that people edit, as the study wrote it.
LOCK = ".lock"
RESULTS = (
    *(BEST, START, LEADER, CLOSEST, WHOLE, FRONT, SUMMARY, TRIALS, TEST, JOURNAL, ERRORS, REPORT),
    *(RERUN, COST, EXAMPLES, REPEATS, PROGRESS, LEDGER),
)
COPIES = (CODE, INPUTS, CONTROLLER, CONTROLLER_SETUP)  # A study has those that it needs.
