"""``astro-blazar analyze``."""

import argparse

import astro_blazar as ab
from astro_blazar.cli import inputs, outputs
from astro_blazar.cli.commands import Commands, add_seed
from astro_blazar.io.words import sort_inputs


def add_commands(commands: Commands) -> None:
    """Declare the command."""
    summary = "find the flares, amplitude, power spectrum, periods and lags of a source"
    parser = commands.add("analyze", summary, _analyze)
    inputs.add_inputs(parser)
    days = {
        "--min-period": "the shortest period to seek (default: two steps of the sampling)",
        "--max-period": "the longest period to seek (default: a third of the curve)",
        "--max-lag": "the longest lag to seek (default: a quarter of the shorter curve)",
    }
    for flag, meaning in days.items():
        parser.add_argument(flag, type=float, metavar="DAYS", help=meaning)
    parser.add_argument(
        "--n-simulations", type=int, metavar="N", help="for each test (default: 500 to 5,000)"
    )
    add_seed(parser)
    outputs.add_reports(parser)


def _analyze(arguments: argparse.Namespace) -> None:
    outputs.check_reports(arguments)
    files, catalogs, names = sort_inputs(arguments.inputs)
    if arguments.source and (catalogs or not names):
        raise ab.InputError("--source says where names are sought, but no input is such a name")
    if files:
        inputs.check_pattern(files, arguments)
    result = ab.analyze(
        arguments.inputs,
        source=arguments.source or arguments.usual_source,
        min_period=arguments.min_period,
        max_period=arguments.max_period,
        max_lag=arguments.max_lag,
        n_simulations=arguments.n_simulations,
        random_state=arguments.seed,
        **inputs.source_options(arguments) | inputs.file_options(arguments),
    )
    outputs.report(result, arguments, rows=20)
