"""Light curves: one as a `~astropy.timeseries.TimeSeries`, or many as flat arrays."""

from astro_blazar.lightcurves.bins import DETECTION_TS, FLAG_REASONS, Flag
from astro_blazar.lightcurves.collection import LightCurveCollection
from astro_blazar.lightcurves.curve import LightCurve
from astro_blazar.lightcurves.names import name_key
from astro_blazar.lightcurves.times import TimeFermiMET, met_to_mjd, to_mjd
from astro_blazar.lightcurves.units import PHOTON_FLUX_UNIT, convert_flux, flux_unit, quantity_of

__all__ = [
    "DETECTION_TS",
    "FLAG_REASONS",
    "PHOTON_FLUX_UNIT",
    "Flag",
    "LightCurve",
    "LightCurveCollection",
    "TimeFermiMET",
    "convert_flux",
    "flux_unit",
    "met_to_mjd",
    "name_key",
    "quantity_of",
    "to_mjd",
]
