"""`replay`: one game in kesslergame, as a page that explains each decision and each death."""

from kessler_tuner.tasks.kessler.replay.page import replay

__all__ = ["replay"]
