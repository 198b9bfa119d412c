"""Units as people write them in a header: ``ph/cm^2/s``, ``10^-8 photons cm-2 s-1``."""

import re
import unicodedata
import warnings
from typing import Any

import astropy.units as u

from astro_blazar import InputError
from astro_blazar.lightcurves import flux_unit, quantity_of

from .sheet import Sheet, bracketed

_FLUXES = ("photon_flux", "energy_flux", "flux_density", "magnitude")
_SCALE = re.compile(r"[x*]?\s*(?:1e|10\^?\{?\(?)([-+]?\d{1,2})[})]?\s*[x*]?\s*", re.IGNORECASE)
_SPELLINGS = {
    r"photons?|phot|ph": "ph",
    r"counts?|cts": "ct",
    r"ergs?": "erg",
    r"(?:ab|vega) ?mag|mags?|magnitudes?": "mag",
    r"sec|s": "s",
    r"cm": "cm",
    **{name: name for name in ("keV", "MeV", "GeV", "TeV", "Jy", "uJy", "nJy", "Hz")},
}
_LOOKS_LIKE_FLUX_UNIT = re.compile(r"cm|jy|\berg|10\^|1e-", re.IGNORECASE)


def unit_of(sheet: Sheet, heading: str, given: Any = None) -> Any:
    """The flux unit that the user, the column or its heading states, or None."""
    if given is not None:
        return (parse_unit(given) if isinstance(given, str) else None) or flux_unit(given)
    stated = sheet.units.get(heading)
    if isinstance(stated, u.UnitBase | u.FunctionUnitBase) and not isinstance(
        stated, u.UnrecognizedUnit
    ):
        return flux_unit(stated)
    texts = [*([str(stated)] if stated else []), *reversed(bracketed(heading))]
    for text in texts:
        if (unit := parse_unit(text)) is not None:
            return unit
    if unclear := [text for text in texts if _LOOKS_LIKE_FLUX_UNIT.search(text)]:
        raise InputError(f"has a unit that cannot be read, {unclear[0]!r}; give unit=")
    return None


def parse_unit(text: str) -> Any:
    """A unit of flux, magnitude or count rate, or a bare scale. Anything else gives None."""
    text = unicodedata.normalize("NFKC", text[:200]).strip()
    text = text.replace("\u2212", "-").replace("\u03bc", "u").replace("\u00d7", "x")
    scale = _SCALE.match(text)
    text = re.sub(r"[${}]", "", text[scale.end() :] if scale else text)
    for pattern, usual in _SPELLINGS.items():
        text = re.sub(rf"(?<![a-z])(?:{pattern})(?![a-z])", usual, text, flags=re.IGNORECASE)
    # In lower case it is a milli-jansky; in capitals, no blazar is measured in mega-janskys.
    text = re.sub(r"(?i)\bmjy\b", "mJy", text)
    try:
        with warnings.catch_warnings(action="ignore"):
            unit = flux_unit(f"1{text}" if text.startswith("/") else text)
    except (ArithmeticError, InputError, TypeError):
        return None
    is_bare_scale = bool(scale) and not text
    if not (is_bare_scale or quantity_of(unit) in _FLUXES or unit.is_equivalent(u.ct / u.s)):
        return None
    return u.Unit(10.0 ** int(scale[1]) * unit) if scale else unit
