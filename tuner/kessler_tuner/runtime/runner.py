"""Calls that their caller can stop waiting for. Signals would be simpler, but Windows has none for this."""

import ctypes
import math
import os
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from types import FrameType
from typing import Any, TypeVar

from kessler_agent.errors import InputError

POLL_SECONDS = 0.05  # Between looks at a call that has not ended.

Result = TypeVar("Result")
Monitor = Callable[[FrameType], None]
"""Is shown the innermost frame of a call under way, and ends the call by raising."""


class Halt(BaseException):
    """Raised in a thread that swallows every exception. It is made in that thread, which so sleeps for good."""

    def __init__(self) -> None:
        threading.Event().wait()


class Runner(threading.Thread):
    """A thread that makes calls. Code on it sets `deadline` for each stretch that must end in time."""

    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.calls: SimpleQueue[Callable[[], Any] | None] = SimpleQueue()
        self.outcomes: SimpleQueue[tuple[Any, BaseException | None]] = SimpleQueue()
        self.process = os.getpid()
        self.deadline, self.seconds = math.inf, math.inf
        self.monitor: Monitor | None = None
        self.abandoned = False
        self.start()

    @property
    def usable(self) -> bool:
        return not self.abandoned and self.process == os.getpid()  # A forked child inherits no threads.

    def run(self) -> None:
        while call := self.calls.get():
            try:
                self.outcomes.put((call(), None))
            except BaseException as error:
                self.outcomes.put((None, error))

    def call(self, function: Callable[[], Result]) -> Result:
        self.calls.put(function)
        try:
            result, error = self.wait()
        except BaseException:
            self.abandon()
            raise
        if error:
            raise error
        return result  # type: ignore[no-any-return]

    def wait(self) -> tuple[Any, BaseException | None]:
        while True:
            try:
                return self.outcomes.get(timeout=POLL_SECONDS)
            except Empty:
                frame = sys._current_frames()[self.ident or 0]
            if monitor := self.monitor:
                monitor(frame)
            if time.monotonic() > self.deadline:
                stack = "".join(traceback.format_stack(frame, 3))
                raise TimeoutError(f"No answer came in {self.seconds:g} s. It hung here:\n{stack}")

    def limited(self, function: Callable[[], Result], seconds: float, monitor: Monitor | None) -> Result:
        """Call a user's code, from this thread."""
        outer = self.deadline, self.seconds, self.monitor
        self.deadline, self.seconds, self.monitor = time.monotonic() + seconds, seconds, monitor
        try:
            return function()
        except BaseException as error:
            if isinstance(error, Exception) and not isinstance(error, InputError):
                raise
            # Neither sys.exit() nor a NaN passed to a rule base may end the whole study.
            raise RuntimeError(f"{type(error).__name__}: {error}") from error
        finally:
            self.deadline, self.seconds, self.monitor = outer
            if self.abandoned:  # Whatever it was doing has been given up, and must touch nothing more.
                raise SystemExit

    def abandon(self) -> None:
        """Break into the call if it is running Python. One that is blocked costs nothing, and ends with the process."""
        self.abandoned = True
        self.calls.put(None)
        for interruption in (SystemExit, Halt):
            if self.is_alive():
                interrupt(self.ident or 0, interruption)
                self.join(2 * POLL_SECONDS)
        # Python 3.11 keeps one flag for all threads, and any traced code spins until some thread is interrupted.
        with suppress(InterruptedError):
            interrupt(threading.get_ident(), InterruptedError)
            while True:
                pass


def interrupt(thread: int, error: type[BaseException]) -> None:
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(error))
