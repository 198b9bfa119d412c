"""``astro-blazar triage``."""

import argparse

import astro_blazar as ab
from astro_blazar.cli import inputs, models, outputs
from astro_blazar.cli.commands import Commands, add_seed


def add_commands(commands: Commands) -> None:
    """Declare the command."""
    parser = commands.add("triage", "rank tonight's targets for a Cherenkov telescope", _triage)
    add = parser.add_argument
    add(
        "inputs",
        nargs="*",
        metavar="WATCHLIST",
        help="names, a file of names, or local curves (default: the brightest variable blazars)",
    )
    add(
        "--site",
        default="magic",
        help="magic (default), lst, ctao-north, hess, veritas, ctao-south, or =LAT,LON[,HEIGHT]",
    )
    add("--as-of", metavar="DATE", help="replay the night that began on this date")
    add("--threshold", help="a flux, or a percentile such as 90%% (default: 80%%)")
    add("--min-altitude", type=float, default=30, metavar="DEG", help="default: 30")
    add("--max-moon", type=float, default=0.9, help="the fullest usable Moon (default: 0.9)")
    add("--model", metavar="FILE.npz", help="a saved Forecaster, in place of the shipped ones")
    parser.set_defaults(features=None)
    inputs.add_reading(parser)
    add_seed(parser)
    outputs.add_reports(parser)


def _triage(arguments: argparse.Namespace) -> None:
    outputs.check_reports(arguments)
    forecaster = models.saved_model(arguments, ab.Forecaster)
    if arguments.model and not forecaster:
        raise ab.InputError(f"--model takes a saved .npz file here, not {arguments.model!r}")
    result = ab.triage(
        arguments.inputs or None,
        site=arguments.site,
        as_of=arguments.as_of,
        threshold=arguments.threshold,
        min_altitude=arguments.min_altitude,
        max_moon=arguments.max_moon,
        forecaster=forecaster,
        random_state=arguments.seed,
        **inputs.source_options(arguments) | inputs.file_options(arguments),
    )
    outputs.report(result, arguments, rows=50)
    if (result["cadence"] == "").all():
        raise ab.InputError(
            f"no source has a usable curve ({result['reason'][0].partition(': ')[2]})"
        )
