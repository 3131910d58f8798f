"""Studies of a user's own controller: their usual sizes, and the space that such a controller allows."""

from dataclasses import replace

from kessler_agent.errors import InputError
from kessler_spaces.files import SpaceSettings
from kessler_spaces.links import Links
from kessler_tuner.study.settings import Study
from kessler_tuner.tasks.kessler.controllers.survey import gene_orders, idle_genes, is_built_by_chance
from kessler_tuner.tasks.kessler.controllers.user_controller import UserController

# A game of a Python controller takes a tenth of a second or more, so a search has only a few thousand.
# They teach it most as one game for each of many trials.
USUAL = {"games": 1, "population": 24, "trials": 2_400, "step": 0.3, "test_games": 24, "whole_gain": True}
SEARCH_SECONDS = 270.0  # Unless a number of trials is asked for.


def with_usual_sizes(study: Study) -> Study:
    """Where a study of a controller's terms or genes says nothing. The sizes for compiled agents would take hours."""
    said = study.settings.model_fields_set
    usual = USUAL if said & {"trials", "time"} else USUAL | {"time": SEARCH_SECONDS}
    settings = study.settings.model_copy(update={key: value for key, value in usual.items() if key not in said})
    # A time limit may shrink the sizes that were not asked for.
    asked = study.explicit & {"test_games", "validation_games"}
    overridden = study.overridden.union({"time"}, asked) if settings.time else study.overridden
    return replace(study, settings=settings, overridden=overridden)


def own_space(player: UserController, study: Study, space: SpaceSettings) -> tuple[SpaceSettings, Links, list[str]]:
    """The space with the controller's own bounds, what its code ties together, and warnings."""
    if player.taken and (space.groups & {"weights", "rules", "inference"} or study.settings.prune):
        problem = "A scikit-fuzzy controller keeps its own rules, and only their terms can be tuned."
        raise InputError(f'{problem} Use "memberships" or "consequents", and do not prune.', "space")
    if player.taken and is_built_by_chance(player):
        fix = "Fix them, as with an argument in a study file's [arguments], or tune them as its [genes]."
        raise InputError(f"It draws its terms at random, so they differ in every game. {fix}", player.name)
    declared = {f"constants.{name}": list(ends) for name, ends in player.bounds.items()}
    space = space.model_copy(update={"bounds": declared | space.bounds})
    if not player.genes:
        return space, player.links, []
    fix = "See that the controller reads them, and that no flag in [arguments] is needed for that."
    idle = [name for name in idle_genes(player) if f"{name}." in "".join(player.bounds) or name in player.setup.genes]
    warnings = [
        f'The genes in "{name}" change nothing in a moment\'s play, even at their bounds. {fix}' for name in idle
    ]
    return space, player.links._replace(orders=gene_orders(player)), warnings
