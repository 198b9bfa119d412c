"""The ``astro-blazar`` command: a thin layer on the Python API."""

from astro_blazar.cli.app import main

__all__ = ["main"]
