import os
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from numba.core import config
from numba.core.compiler_lock import global_compiler_lock

import kessler_agent
from kessler_agent.decision.state import Decision
from kessler_agent.fuzzy.steps import Floats
from kessler_agent.game.world import MAX_HITS, Asteroids
from kessler_agent.senses.forecast import find_meetings
from kessler_agent.senses.harvests import harvest_at
from kessler_agent.senses.routes import siege_at_end
from kessler_tuner.runtime.compiler import check_numba
from kessler_tuner.runtime.compiler.linking import optimised
from kessler_tuner.runtime.compiler.machine_code import read_unit, target_machine, write_unit
from kessler_tuner.runtime.compiler.records import new_record
from kessler_tuner.tasks.kessler.sim.motion import move_objects

ENTER_MODE = """
import logging
from kessler_agent.decision.state import Decision
from kessler_tuner.runtime.compiler.machine_code import compiled
from kessler_tuner.runtime.compiler.records import address_of, new_record

logging.basicConfig(level="INFO")
decision = new_record(Decision)
decision.modes = 9
compiled(Decision.enter)(address_of(decision), 4)
print(decision.mode)
"""


def test_an_edit_to_our_source_never_runs_cached_code(tmp_path):
    copy = shutil.copytree(Path(kessler_agent.__file__).parent, tmp_path / "kessler_agent")
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}

    def run():
        done = subprocess.run(
            [sys.executable, "-c", ENTER_MODE], cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        return done.stdout.strip(), "Compiling" in done.stderr

    assert [run(), run()] == [("4", True), ("4", False)]
    state = copy / "decision" / "state.py"
    state.write_text(state.read_text("utf-8").replace("self.mode = mode", "self.mode = mode + 1"), "utf-8")
    assert run() == ("5", True)


def test_damaged_machine_code_is_not_loaded(tmp_path):
    write_unit(tmp_path / "unit", ["a.service"], b"code\nand more")
    assert read_unit(tmp_path / "unit") == (["a.service"], b"code\nand more")
    (tmp_path / "unit").write_bytes((tmp_path / "unit").read_bytes()[:-1])
    assert read_unit(tmp_path / "unit") is None


@pytest.mark.skipif(platform.machine() != "x86_64" or not config.ENABLE_AVX, reason="reads x86 assembly with AVX")
@pytest.mark.parametrize("function", [move_objects, Decision.aim, find_meetings, siege_at_end, harvest_at])
def test_loops_over_asteroids_become_vector_instructions(function):
    with global_compiler_lock:
        machine = target_machine()
        assembly = machine.emit_assembly(optimised(function, "unit", machine)[1])
    assert len(re.findall(r"v(?:mul|add)pd.*[yz]mm", assembly)) >= 4


def test_a_list_has_the_capacity_on_its_field_whatever_its_class_is_called():
    renamed = type("Rocks", (), {"__annotations__": Asteroids.__annotations__})
    assert len(new_record(renamed).x) > MAX_HITS
    with pytest.raises(TypeError, match=r"Rocks\.x has no capacity"):
        new_record(type("Rocks", (), {"__annotations__": {"x": Floats}}))


@pytest.mark.parametrize(("installed", "is_tried"), [("0.61.2", False), ("0.62.1", True), ("0.99.0rc1", False)])
def test_a_numba_that_was_not_tried_is_named(caplog, installed, is_tried):
    check_numba(installed)
    assert (f"not tried with Numba {installed}" not in caplog.text) == is_tried
