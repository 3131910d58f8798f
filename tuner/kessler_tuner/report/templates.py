"""The pages' templates. Every value is escaped, unless it is one of our own assets."""

from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from kessler_agent.errors import plural
from kessler_tuner.report import measures
from kessler_tuner.report.changes import term_numbers
from kessler_tuner.report.charts import panel_figure
from kessler_tuner.report.commands import export_command, replay_command
from kessler_tuner.report.pages import AFTER, BEFORE, band_colours, number
from kessler_tuner.report.rule_views import palette_of, words_of
from kessler_tuner.study.summary import HEADINGS

ASSETS = Path(__file__).parent / "assets"
HELPERS = (band_colours, export_command, palette_of, panel_figure, plural, replay_command, term_numbers, words_of)


def render(template: Path, **values: Any) -> str:
    """A template finds others, and its assets, in its own folder or in ASSETS."""
    return environment_in(template.parent).get_template(template.name).render(values)


@cache
def environment_in(folder: Path) -> jinja2.Environment:
    loader = jinja2.FileSystemLoader([folder, ASSETS])
    environment = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["number"] = number
    environment.globals.update({each.__name__: each for each in HELPERS})
    environment.globals.update(
        asset=lambda name: Markup(loader.get_source(environment, name)[0]),
        colours={"before": BEFORE, "after": AFTER},
        headings=HEADINGS,
        measures=measures,
        formats_of=measures.formats_of,
    )
    return environment
