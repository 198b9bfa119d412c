"""Checks on options, with errors that say what would be valid."""

from collections.abc import Iterable
from numbers import Integral, Real

from astro_blazar.errors import InputError, UnknownNameError


def check_choice(what: str, value: object, valid: Iterable[object]) -> None:
    """Refuse a value that is not among the valid ones, and list those."""
    valid = list(valid)
    if value not in valid:
        listed = ", ".join(map(str, valid)) or "(none)"
        raise UnknownNameError(f"unknown {what} {value!r}; choose from: {listed}")


def check_range(what: str, value: float, low: float, high: float, *, whole: bool = False) -> None:
    """Refuse anything but a number from ``low`` to ``high``, both included."""
    number: object = value
    if not (isinstance(number, Integral if whole else Real) and low <= value <= high):
        kind = "a whole number" if whole else "a number"
        raise InputError(f"{what} must be {kind} from {low:g} to {high:g}, not {value!r}")
