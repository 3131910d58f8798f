import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.random_systems import names, seeded, systems

from kessler_agent.errors import InputError
from kessler_agent.fuzzy.model import And, Is, Not, Or, Rule
from kessler_agent.fuzzy.sentences import format_rule, parse_rule

A, B, C = (Is(name, "low") for name in "abc")


def parse(sentence):
    return parse_rule(sentence, {name: ["low", "high"] for name in "abc"}, "out", ["big"])


@pytest.mark.parametrize(
    ("condition", "meaning"),
    [
        ("a IS low OR b IS low AND c IS low", Or((A, And((B, C))))),
        ("(a IS low OR b IS low) AND c IS low", And((Or((A, B)), C))),
        ("NOT a IS low AND b IS NOT low", And((Not(A), Not(B)))),
        ("not (A is LOW or\tb Is Low)", Not(Or((A, B)))),
    ],
)
def test_not_binds_tightest_and_or_loosest(condition, meaning):
    assert parse(f"IF {condition} THEN out IS big") == Rule(meaning, "big")


def test_a_rule_may_be_written_as_the_paper_writes_it():
    assert parse("IF (a IS low) THEN (out IS big) WITH .25") == Rule(A, "big", 0.25)


@seeded
@given(systems(names))
def test_a_printed_rule_reads_back_the_same(system):
    terms = {variable.name: variable.terms for variable in system.inputs}
    for rule in system.rules:
        assert parse_rule(format_rule(rule, system.name), terms, system.name, system.output.terms) == rule


@seeded
@given(
    st.lists(
        st.sampled_from(["a IS low", "AND", "OR", "NOT", "(", ")", '"', "THEN", "WITH", "\\"]) | st.text(max_size=3),
        max_size=7,
    )
)
def test_any_words_give_a_rule_or_a_message(words):
    try:
        rule = parse(f"IF {' '.join(words)} THEN out IS big")
    except InputError as error:
        assert error.problem
    else:
        assert parse(format_rule(rule, "out")) == rule


@pytest.mark.parametrize(
    ("sentence", "message"),
    [
        ("IF a IS lo THEN out IS big", '"a" has no term "lo". Use one of: low, high'),
        ("IF d IS low THEN out IS big", 'no input "d"'),
        ("IF a IS low THEN other IS big", 'no output "other"'),
        ("IF a IS low", "Expected THEN, but the rule ends"),
        ("IF (a IS low THEN out IS big", r"Expected \)"),
        ("IF a IS low THEN out IS big WITH 2", "from 0 to 1"),
        ("IF a IS low THEN out IS big WITH nan", "from 0 to 1"),
        ("IF a IS low THEN out IS big AND more", "the end of the rule"),
        pytest.param("IF " + "(" * 500 + "a IS low", "nest more than 32", id="deep"),
        pytest.param("IF " + "a IS low AND " * 10_000, "more than 2,000 words", id="long"),
    ],
)
def test_a_bad_sentence_says_what_is_wrong(sentence, message):
    with pytest.raises(InputError, match=message):
        parse(sentence)
