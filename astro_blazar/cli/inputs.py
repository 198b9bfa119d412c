"""Turning a command's positional arguments into light curves."""

import argparse
from typing import Any

import astro_blazar as ab


def add_inputs(parser: argparse.ArgumentParser, default: str | None = None) -> None:
    """Positional files, folders, source names or a catalog, with the options for reading them."""
    parser.add_argument(
        "inputs",
        nargs="*" if default else "+",
        default=[default] if default else None,
        metavar="INPUT",
        help="files, folders, source names or a catalog",
    )


def read_inputs(arguments: argparse.Namespace, **options: Any) -> ab.LightCurveCollection:
    """The curves that `add_inputs` asked for."""
    names = set(ab.list_plugins()["name"])
    return ab.LightCurveCollection.concatenate(
        [ab.load(w, **options) if w in names else ab.read(w, **options) for w in arguments.inputs]
    )
