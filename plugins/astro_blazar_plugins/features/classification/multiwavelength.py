"""What 3LAC or 4LAC adds. The redshift and all that follows from it would give the class away."""

import numpy as np

from astro_blazar import InputError, LightCurveCollection
from astro_blazar.utils import Floats

from . import gamma
from .catalog import column, log


def compute(curves: LightCurveCollection) -> dict[str, Floats]:
    """The ``gamma`` features, and fluxes and ratios at other wavelengths, NaN where unknown."""
    if "PowerLaw_Index" in curves.source_columns() and "FRad" not in curves.source_columns():
        raise InputError("multiwavelength features of 3FGL need 3LAC: give lac=FILE or lac=vizier")
    features = gamma.compute(curves)
    energy_flux = features["flux_energy"]
    radio, xray = log(column(curves, "FRad")), log(column(curves, "FX"))
    optical = -0.4 * np.fmin(*(_magnitude(curves, name) for name in ("Vmag1", "Vmag2")))
    peak = np.fmax(log(column(curves, "nu_syn")), column(curves, "lognu"))
    peak_flux = log(column(curves, "nuFnu_syn"))
    return {
        **features,
        "radio_flux": radio,
        "radio_to_gamma": radio - energy_flux,
        "optical_flux": optical,
        "optical_to_radio": optical - radio,
        "optical_to_gamma": optical - energy_flux,
        "xray_flux": xray,
        "xray_to_radio": xray - radio,
        "xray_to_optical": xray - optical,
        "synchrotron_frequency": np.where(peak > 0, peak, np.nan),
        "synchrotron_flux": peak_flux,
        "synchrotron_to_gamma": peak_flux - energy_flux,
        # The synchrotron spectrum rises about as nu^0.5 to its peak, so this follows the radio.
        "synchrotron_low_side": peak_flux - 0.5 * peak,
        "spectrum_highest_energy": log(column(curves, "Highest_energy")),
    }


def _magnitude(curves: LightCurveCollection, name: str) -> Floats:
    values = column(curves, name)
    return np.where(values > 0, values, np.nan)
