"""What a study can tune rules for. Each built-in task is imported only when it is needed, as the game's is slow to."""

from kessler_tuner.runtime.user_objects import UserObject

BUILT_IN_TASKS = {
    "function": UserObject("FunctionTask", module="kessler_tuner.tasks.function"),
    "scorecard": UserObject("ScorecardTask", module="kessler_tuner.tasks.table.scorecard_task"),
    "table": UserObject("TableTask", module="kessler_tuner.tasks.table.task"),
    "gym": UserObject("GymTask", module="kessler_tuner.tasks.gym"),
    "kessler": UserObject("KesslerTask", module="kessler_tuner.tasks.kessler.task"),
}
TASK_OF_KEY = {
    "cost": "function",
    "target": "scorecard",
    "examples": "table",
    "environment": "gym",
}  # If a study names no task.
DEFAULT_TASK = "kessler"
