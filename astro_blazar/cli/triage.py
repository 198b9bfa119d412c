"""``astro-blazar triage`` and ``plan``."""

import argparse
from typing import Any

import astro_blazar as ab
from astro_blazar.cli import inputs, models, outputs
from astro_blazar.cli.commands import Commands, add_seed

_RULE_OPTIONS = (
    *(
        "site",
        "telescope",
        "spectra",
        "energy_range",
        "redshifts",
        "threshold",
        "trigger_at",
        "latency",
    ),
    *("min_altitude", "max_moon", "min_moon_distance", "min_window"),
)


def add_commands(commands: Commands) -> None:
    """Declare the commands."""
    parser = commands.add("triage", "choose tonight's targets for a Cherenkov telescope", _triage)
    _add_rule(parser)
    add = parser.add_argument
    add("--as-of", metavar="DATE", help="replay the night that began on this date")
    add("--rank-by", default="p_trigger", help="p_trigger (default) or p_high")
    add("--model", metavar="FILE.npz", help="a saved Forecaster, in place of the shipped ones")
    add = parser.add_argument_group("from cron").add_argument
    add("--brief", action="store_true", help="print a short report in place of the table")
    add("--state", metavar="FILE", help="report briefly what changed since the last run")
    add("--notify", metavar="URL", help="post the short report to a Slack or Mattermost webhook")
    add(
        "--exit-code",
        action="store_true",
        help="exit with 10 for a new trigger, or else with 11 if the answer is incomplete",
    )
    parser.set_defaults(features=None)
    add_seed(parser)
    outputs.add_reports(parser)

    parser = commands.add("plan", "replay years of nights: triggers and hours a year", _plan)
    _add_rule(parser)
    add = parser.add_argument
    add("--start", metavar="DATE", help="the first night (default: two years into the curves)")
    add("--stop", metavar="DATE", help="the date after the last (default: the curves' end)")
    add("--max-nights", type=int, default=5, metavar="N", help="observed of a flare (default: 5)")
    outputs.add_reports(parser)


def _add_rule(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        nargs="*",
        metavar="WATCHLIST",
        help="names, local curves, or a file of names with optional redshift, threshold and "
        "priority (default: the 200 sources that the site is likeliest to detect in a flare)",
    )
    add = parser.add_argument_group("the rule").add_argument
    add("--site", help="lst (default), magic, ctao-north, hess, veritas, ctao-south, or =LAT,LON")
    add("--telescope", help="another site's name, a GADF file or a table of rates")
    add("--spectra", metavar="PATH", help="free-index curves of local curves' sources")
    add("--energy-range", metavar="BAND", help="of local curves that state none, as in 1-300GeV")
    add("--redshifts", metavar="FILE", help="1CGH, or a table with name and redshift")
    add("--threshold", help="a high state: a flux, or a percentile such as 90%% (default: 80%%)")
    add("--trigger-at", type=float, metavar="P", help="the least p_trigger (default: 0.15)")
    add("--min-altitude", metavar="DEG", help="default: 30")
    add("--max-moon", type=float, help="the fullest usable Moon (default: 0.9)")
    add("--min-moon-distance", metavar="DEG", help="while the Moon is up (default: 20)")
    add("--min-window", metavar="HOURS", help="the shortest useful window (default: 0.5)")
    add("--latency", metavar="HOURS", help="in a replay, until a bin is out (default: 16)")
    inputs.add_reading(parser)


def _rule(arguments: argparse.Namespace) -> dict[str, Any]:
    given = {name: value for name in _RULE_OPTIONS if (value := vars(arguments)[name]) is not None}
    return given | inputs.source_options(arguments) | inputs.file_options(arguments)


def _triage(arguments: argparse.Namespace) -> int:
    from astro_blazar.tasks.triage.briefing import brief, check_briefing

    outputs.check_reports(arguments)
    check_briefing(arguments.state, arguments.notify)
    forecaster = models.saved_model(arguments, ab.Forecaster)
    if arguments.model and not forecaster:
        raise ab.InputError(f"--model takes a saved .npz file here, not {arguments.model!r}")
    result = ab.triage(
        arguments.inputs or None,
        as_of=arguments.as_of,
        rank_by=arguments.rank_by,
        forecaster=forecaster,
        random_state=arguments.seed,
        **_rule(arguments),
    )
    # The reports come first: one that cannot be written must not use up an alert.
    is_brief = arguments.brief or arguments.state
    if is_brief:
        outputs.write_reports(result, arguments)
    else:
        outputs.report(result, arguments)
    briefing = brief(result, state=arguments.state, notify=arguments.notify)
    if is_brief:
        print(briefing)
    if briefing.post_error:
        return 1
    if arguments.exit_code:
        return briefing.exit_code
    if (result["cadence"] == "").all():
        raise ab.InputError(f"no source has a usable curve ({result.rows[0].problem})")
    return 0


def _plan(arguments: argparse.Namespace) -> None:
    outputs.check_reports(arguments)
    result = ab.plan_too(
        arguments.inputs or None,
        start=arguments.start,
        stop=arguments.stop,
        max_nights=arguments.max_nights,
        **_rule(arguments),
    )
    outputs.report(result, arguments, rows=20)
