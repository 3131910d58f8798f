"""The journal is Optuna's, and any of its samplers can drive a study."""

import optuna
import pytest
from optuna.samplers import CmaEsSampler, GridSampler, NSGAIIISampler, QMCSampler, RandomSampler, TPESampler
from optuna.storages.journal import JournalFileBackend, JournalStorage

from kessler_tuner import Agent, InputError, tune

NAMES = [f"threshold_{number}" for number in range(100)]
CURVE = {"agent": "curve.toml", "cost": "cost.py:cost", "population": 8, "trials": 48}

pytestmark = pytest.mark.filterwarnings("ignore::optuna.exceptions.ExperimentalWarning")


def loaded(folder):
    return optuna.load_study(study_name=None, storage=JournalStorage(JournalFileBackend(f"{folder}/journal.log")))


def test_optuna_loads_every_parameter_of_every_trial(here):
    wide = {
        "agent": Agent("wide", (), constants=dict.fromkeys(NAMES, 5.0)),
        "space": {"bounds": {f"constants.{name}": [0, 10] for name in NAMES}},
        "cost": lambda rules: sum(rules.constants.values()),
        "population": 8,
    }
    result = tune(wide, "out", trials=24)
    for study in (loaded("out"), result.study):
        assert [list(each.params.values()) for each in study.trials] == result.trials().iloc[:, -100:].values.tolist()
        assert (study.metric_names, study.best_value) == (["score"], pytest.approx(result.trials()["score"].max()))


def test_optunas_plots_draw_choices_constraints_and_trade_offs(here):
    keys = {"space": "everything", "pareto": ["cost", "rules"], "constraints": ["rules <= 3"]}
    result = tune(CURVE | keys, "out", jobs=1)
    study, table = loaded("out"), result.trials()
    assert [each.params["y.rule2.then"] for each in study.trials] == table["y.rule2.then"].tolist()
    assert [each.constraints["violation"] > 0 for each in study.trials] == (table["rules"] > 3).tolist()
    assert all(each.values[1] <= 3 for each in study.best_trials)
    assert optuna.visualization.plot_pareto_front(study).data


def test_a_note_that_optuna_has_added_to_the_journal_loses_no_trial(here):
    whole = tune(CURVE, "whole", jobs=1)
    tune(CURVE, "out", trials=20, jobs=1)
    loaded("out").set_user_attr("note", "looks good")
    assert tune(CURVE, "out", jobs=1).trials().equals(whole.trials())
    assert loaded("out").user_attrs == {"note": "looks good"}


@pytest.mark.parametrize("kind", [TPESampler, CmaEsSampler, NSGAIIISampler, QMCSampler, RandomSampler])
def test_a_seeded_sampler_resumes_as_if_it_had_never_stopped(here, kind):
    whole = tune(CURVE, "whole", jobs=1, sampler=kind(seed=0))
    tune(CURVE, "out", trials=20, jobs=1, sampler=kind(seed=0))
    result = tune(CURVE, "out", jobs=1, sampler=kind(seed=0))
    assert result.trials().equals(whole.trials()) and result.summary.optimiser == kind.__name__
    assert result.summary.outcome.helped
    with pytest.raises(InputError, match=f'optimiser was "{kind.__name__}"'):
        tune(CURVE, "out", jobs=1)


def test_a_sampler_with_another_seed_learns_from_the_trials_that_were_played(here):
    first = tune(CURVE, "out", trials=84, jobs=1, sampler=TPESampler(seed=0)).trials()
    table = tune(CURVE, "out", trials=96, jobs=1, sampler=TPESampler(seed=1)).trials()
    assert table.head(84).equals(first)
    assert table["cost"].tail(8).median() < table["cost"].head(8).median() / 1.5


def test_a_sampler_asks_for_parameters_by_their_names_and_in_their_units(here):
    keys = {"agent": Agent("dial", (), constants={"x": 0.0}), "space": {"bounds": {"constants.x": [0, 10]}}}
    keys |= {"cost": lambda rules: abs(rules.constants["x"] - 7), "population": 4, "trials": 8}
    result = tune(keys, "out", sampler=GridSampler({"constants.x": [2, 7, 9]}))
    assert set(result.trials()["constants.x"]) == {0, 2, 7, 9} and result.best.constants["x"] == 7


def test_what_is_not_a_sampler_is_refused(here):
    with pytest.raises(InputError, match="Give an Optuna sampler"):
        tune(CURVE, "out", sampler="tpe")


def test_repeats_with_a_seeded_sampler_are_different_searches(here):
    first, second = tune(CURVE, "out", trials=8, repeats=2, jobs=1, sampler=RandomSampler(seed=0)).studies
    assert first.study.trials[1].params != second.study.trials[1].params
    assert any("leave out the sampler" in each for each in first.summary.warnings)
