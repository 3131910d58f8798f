"""Studies of a user's own controller: their usual sizes, and the space that such a controller allows."""

import logging
from dataclasses import replace

from kessler_agent.errors import InputError
from kessler_spaces.files import SpaceSettings
from kessler_spaces.links import Links
from kessler_tuner.study.settings import TIMED_TRIALS, Study
from kessler_tuner.tasks.kessler.controllers.chromosomes import found_genes
from kessler_tuner.tasks.kessler.controllers.diagnosis import refuse_random_terms, swallowed_errors
from kessler_tuner.tasks.kessler.controllers.gene_effects import gene_links
from kessler_tuner.tasks.kessler.controllers.genes import Setup
from kessler_tuner.tasks.kessler.controllers.user_controller import UserController
from kessler_tuner.tasks.kessler.players import AgentSpec, load_player

# A game of a Python controller takes a tenth of a second or more, so a search has only a few thousand.
# They teach it most as one game for each of many trials.
USUAL = {"games": 1, "population": 24, "trials": 4_800, "step": 0.3, "test_games": 24, "whole_gain": True}
# Unless a number of trials is asked for. The later stages take 60% as long again, so the whole fits six minutes.
SEARCH_SECONDS = 200.0
MOST_VALIDATION_GAMES = 200  # The time limit shrinks this to suit the controller's speed.

# The study of a controller that has no study file. Where games are this noisy, a small population drifts, and so
# moves the terms that were right already.
COURSE_STUDY = {
    "parts": {"solo": {"scenarios": "course"}, "duel": {"scenarios": "course-duel", "rivals": ["sample"]}},
    "alternate": True,
    # At half this price, a search was seen to buy hits with such deaths. Its finalist would be turned down.
    "objective": {"hits": 1.0, "deaths_by_own_mine": 40.0},
    "no_worse": True,
    "population": 32,
}

log = logging.getLogger(__name__)


def with_usual_sizes(study: Study) -> Study:
    """Where a study of a controller's terms or genes says nothing. The sizes for compiled agents would take hours."""
    said = study.settings.model_fields_set
    timed = {"time": SEARCH_SECONDS, "validation_games": MOST_VALIDATION_GAMES}
    timed |= {"trials": TIMED_TRIALS} if study.settings.time else {}
    usual = USUAL if "trials" in said else USUAL | timed
    settings = study.settings.model_copy(update={key: value for key, value in usual.items() if key not in said})
    # A time limit may shrink the sizes that were not asked for.
    asked = study.explicit & {"test_games", "validation_games"}
    overridden = study.overridden.union({"time"}, asked) if settings.time else study.overridden
    return replace(study, settings=settings, overridden=overridden)


def with_chromosome(spec: AgentSpec, player: UserController) -> UserController:
    """With the genes that its terms come from, if it has any."""
    if not (genes := found_genes(player)):
        return player
    log.info("Its terms come from %s, so that is what is tuned.", " and ".join(genes))
    loaded = load_player(spec, Setup(arguments=player.setup.arguments, genes=genes))
    assert isinstance(loaded, UserController)
    return loaded


def check_controller(player: UserController) -> None:
    if player.taken:
        refuse_random_terms(player)
    for sentence in swallowed_errors(player):
        log.warning(sentence)


def own_space(player: UserController, study: Study, space: SpaceSettings) -> tuple[SpaceSettings, Links]:
    """The space with the controller's own bounds, and what its code ties together."""
    if player.taken and (space.groups & {"weights", "rules", "inference"} or study.settings.prune):
        problem = "A scikit-fuzzy controller keeps its own rules, and only their terms can be tuned."
        raise InputError(f'{problem} Use "memberships" or "consequents", and do not prune.', "space")
    declared = {f"constants.{name}": list(ends) for name, ends in player.bounds.items()}
    links = gene_links(player, space.keeps_meaning) if player.genes else player.links
    return space.model_copy(update={"bounds": declared | space.bounds}), links
