import re
from pathlib import Path

import pytest
import tomli
from hypothesis import given
from hypothesis import strategies as st
from tests.random_systems import names, seeded, systems

from kessler_agent.agent import Agent
from kessler_agent.errors import InputError
from kessler_agent.files.agents import BUILT_IN_AGENTS, check_agent, format_agent, read_agent, write_agent
from kessler_agent.files.documents import read_data
from kessler_agent.fuzzy.evaluation import RuleBase

PAPER = BUILT_IN_AGENTS["paper"].read_text(encoding="utf-8")


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "agent.toml").write_bytes(text.encode(encoding))
    return read_agent(tmp_path / "agent.toml")


def test_a_file_of_format_version_1_keeps_its_meaning():
    agent = read_agent(Path(__file__).parents[1] / "fixtures" / "agent-version-1.toml")
    # At 300 px, near is 1/2: danger is (8 × 1/2 + 2 × 1/4) / (3/4) = 6. Then both rules fire at 1/4.
    assert RuleBase(agent.systems)(distance=300, size=3) == pytest.approx({"danger": 6, "favorability": (9 + 1) / 2})
    assert (agent.zones, agent.constants["facing"]) == ({"threat": 120, "targeting": 450}, 4)


@seeded
@given(systems(names), st.text())
def test_a_written_agent_reads_back_the_same(system, description):
    agent = Agent("</script>\n'\"", (system,), constants={"a b": 0.1}, description=description)
    assert check_agent(tomli.loads(format_agent(agent))) == agent


@pytest.mark.parametrize("name", BUILT_IN_AGENTS)
def test_a_built_in_agent_survives_saving(name, tmp_path):
    write_agent(read_agent(BUILT_IN_AGENTS[name]), tmp_path / "copy.toml")
    assert read_agent(tmp_path / "copy.toml") == read_agent(BUILT_IN_AGENTS[name])


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + PAPER.replace("\n", "\r\n"),
        PAPER.replace("IF", "if").replace("IS near", "is NEAR").replace('"tsk"', '"TSK"').replace("range", "Range"),
        PAPER.replace("rules = [", 'rules = [\n"",').replace("inputs.size", "inputs.Size"),
    ],
    ids=["bom-crlf", "letter-case", "empty-rule"],
)
def test_a_file_as_people_save_it_means_the_same(text, tmp_path):
    assert read(tmp_path, text) == read_agent(BUILT_IN_AGENTS["paper"])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("IS near", "IS nearr", 'rule 7: "distance" has no term "nearr". Use one of: near, close, far'),
        ("inference", "inferense", 'Unknown key "inferense". Did you mean "inference"?'),
        ("[0, 250, 600]", "[250, 0, 600]", 'term "close": The corners [250, 0, 600] are out of order'),
        ("[0, 250, 600]", "[0, nan, 600]", 'term "close": nan is not usable'),
        ("[0, 250, 600]", "[0, 600]", "Give 3 points"),
        ("terms.low = 1", "terms.low = nan", 'term "low": nan is not usable'),
        ("terms.low = 1", "terms.low = [1, 1, 5]", "A TSK term is a number"),
        ("terms.low = 1", "terms.low = 1" + "0" * 400, "is not usable"),
        ("default = 1", "default = nan", "needs a number for when no rule fires"),
        ("range = [1, 4]", "range = [4, 1]", 'input "size", range: Give a low end'),
        ("inputs.size", "inputs.sise", 'no sense or earlier system "sise"'),
        ("threat = 100", "threat = 500", "Make it the smaller"),
        ("facing = 5", 'facing = "5"', "constants.facing: This should be a valid number, but is '5'. Write a number"),
        ("facing = 5", "facing =\u00a05", "special space as a plain one. The line has: facing =<U+00A0>5"),
        ("facing = 5", "facing = 5,5", "Write decimals with a point"),
        ('policy = "paper"', "policy = “paper”", "Use straight quotes"),
        ("default = 1", "clamp = True", "true and false in lower case"),
        (PAPER, f"```toml\n{PAPER}```", "Remove the fence"),
        ("IS near", "IS near\\u001b", 'no term "near<U+001B>"'),
        ('policy = "paper"', 'policy = "papr"', 'no policy "papr"'),
        ("format_version = 1", "format_version = 4", "Upgrade kessler-tuner"),
        ("[zones]", "[zones", "not valid TOML"),
        (PAPER, " \n", "The file is empty"),
        ("rules = [", "rules = [" + '"IF size IS small THEN favorability IS low",' * 5_000, "the limit is 5,000"),
        ("facing = 5", "facing = " + "[" * 5_000, "nest too deeply"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_file_names_itself_the_place_and_the_fault(old, new, message, tmp_path):
    with pytest.raises(InputError, match=rf"agent\.toml.*{re.escape(message)}"):
        read(tmp_path, PAPER.replace(old, new))


def test_a_missing_or_utf_16_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.toml: The file cannot be read"):
        read_agent(tmp_path / "absent.toml")
    with pytest.raises(InputError, match="Save it again as UTF-8"):
        read(tmp_path, PAPER, "utf-16")


@seeded
@given(st.data())
def test_any_value_anywhere_gives_a_working_agent_or_a_message(data):
    table = owner = tomli.loads(PAPER)
    for key in data.draw(
        st.sampled_from(
            [
                "",
                "zones",
                "systems favorability",
                "systems favorability output",
                "systems favorability output terms",
                "systems favorability inputs size terms",
            ]
        )
    ).split():
        owner = owner[key]
    scalars = st.booleans() | st.integers() | st.floats() | st.text(max_size=3)
    values = scalars | st.lists(scalars, max_size=4) | st.dictionaries(st.sampled_from(["slopes", "x"]), scalars)
    owner[data.draw(st.sampled_from(list(owner)))] = data.draw(values)
    try:
        agent = check_agent(table)
    except InputError as error:
        assert error.problem
    else:
        assert abs(RuleBase(agent.systems)(distance=1, size=1, orientation=1)["favorability"]) <= 1e15


def test_a_last_comma_in_json_is_named(tmp_path):
    (tmp_path / "games.json").write_text('{"seed": 5,}', encoding="utf-8")
    with pytest.raises(InputError, match="comma"):
        read_data(tmp_path / "games.json")
