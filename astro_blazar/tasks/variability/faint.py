"""Gamma-ray curves whose bins are too short to show their changes."""

import numpy as np

from astro_blazar.lightcurves import LightCurveCollection
from astro_blazar.lightcurves.substitution import substituted

BIN_DAYS = 30
_LEAST_LIMITS = 0.2
_LEAST_SPAN_DAYS = 20 * BIN_DAYS


def are_photon_fits(curves: LightCurveCollection) -> bool:
    """Whether the fluxes were fitted to counted photons, as the LAT's are."""
    return "ts" in curves.columns and curves.quantity in ("photon_flux", "energy_flux")


def in_wide_bins(curves: LightCurveCollection) -> LightCurveCollection:
    """The curves, with the faint ones of counted photons combined into monthly bins.

    The networks see measurements alone, which in such a curve are its upward fluctuations.
    """
    if not are_photon_fits(curves):
        return curves
    is_good = curves.is_good()
    good = curves.count(is_good & np.isfinite(curves.columns["ts"]))
    limits = curves.count(is_good & curves.columns["is_ul"])
    is_faint = (limits > _LEAST_LIMITS * good) & (curves.cadences < BIN_DAYS / 2)
    is_faint &= good * curves.cadences >= _LEAST_SPAN_DAYS
    if not is_faint.any():
        return curves
    return substituted(curves, is_faint, curves[is_faint].rebin(BIN_DAYS))
