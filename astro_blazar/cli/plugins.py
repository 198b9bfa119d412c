"""``astro-blazar plugins``."""

import argparse

import astro_blazar as ab
from astro_blazar.cli.commands import Commands


def add_commands(commands: Commands) -> None:
    """Declare the command."""
    commands.add("plugins", "list the sources, feature sets, models and report writers", _list)


def _list(_arguments: argparse.Namespace) -> None:
    from astro_blazar.results import table_text

    listing = ab.list_plugins()
    broken = listing["error"] != ""
    print(table_text(listing[~broken]["kind", "name", "plugin", "summary"]))
    for error in listing["error"][broken]:
        print(f"broken: {error}")
