"""A source's state on a date, as the LAT shows it: how bright, and how hard, against its mean."""

from dataclasses import dataclass, fields, replace
from typing import Self

import astropy.units as u
import numpy as np

from astro_blazar.errors import InputError
from astro_blazar.lightcurves import PHOTON_FLUX_UNIT, LightCurveCollection
from astro_blazar.lightcurves.units import describe
from astro_blazar.observing.spectra import ln_integral
from astro_blazar.tasks.forecasting.dated import Forecasts, forecasts_at
from astro_blazar.tasks.vhe.hardness import Hardness, hardness_at, has_free_index
from astro_blazar.tasks.vhe.levels import likeliest_level, mean_flux, recent_flux, to_pivot
from astro_blazar.tasks.vhe.redshifts import RedshiftsLike
from astro_blazar.tasks.vhe.sources import Sources
from astro_blazar.utils import Bools, Floats, Ints, Texts, plain_array

#: In GeV, for a photon flux that states no band.
USUAL_BAND = (0.1, 100.0)
#: The deviation of ln flux about a blazar's mean, for low and for high synchrotron peaks.
USUAL_SPREADS = (0.8, 0.5)
# After a month without data, a forecast fades to the usual state.
_FRESH_DAYS, _FADING_DAYS = 30, 100
_LAT_STARTS = (0.02, 30.0)
# No LAT blazar strays so far from its catalog flux: such a curve is in another unit or band.
_WILDEST_RATIOS = (1 / 300, 1e4)
_ENERGY_FLUX_UNIT = u.GeV / u.cm**2 / u.s
ASSUMED_BAND = "the band is taken to be 0.1-100 GeV"
_NOTES = (
    "",
    "it is known to be no AGN",
    "its band is unknown or not the LAT's: give it as energy_range",
    "4FGL-DR4 has no source of this name: give its name, or for a new AGN its redshift",
    "its flux is nowhere near the catalog's: check the unit and the band",
    "4FGL-DR4 has no spectrum under this name, so a typical one is assumed",
    ASSUMED_BAND,
)
_REFUSALS = 4


@dataclass(frozen=True)
class States:
    """A row for each pair of curve and date."""

    sources: Sources
    level: Floats
    """ln(forecast flux / mean flux), or NaN where nothing can be said."""
    spread: Floats
    """The standard deviation of that."""
    index_change: Floats
    index_err: Floats
    usual_index: Floats
    age: Floats
    """Days since the end of the last bin seen."""
    note: Texts
    catalog_flux: Floats
    """The source's mean in the curve's band and unit, if the catalog has its spectrum."""

    def __len__(self) -> int:
        return len(self.level)

    def __getitem__(self, rows: Ints | Bools | slice) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    @classmethod
    def usual(cls, sources: Sources) -> Self:
        """Each source at its mean flux and hardness."""
        zeros, blank = np.zeros(len(sources)), np.full(len(sources), np.nan)
        return cls(
            sources, zeros, zeros, zeros, zeros, blank, zeros, np.full(len(zeros), ""), blank
        )

    @classmethod
    def seen(
        cls,
        curves: LightCurveCollection,
        sources: Sources,
        curve: Ints,
        forecasts: Forecasts,
        hardness: Hardness,
    ) -> Self:
        """From the forecasts of ``curves[curve]``, whose sources are ``sources[curve]``."""
        low, high, is_assumed = _bands(curves)
        energy = low[:, None] * (high / low)[:, None] ** np.linspace(0, 1, 15)
        ln_spectrum = sources.ln_spectrum(energy)
        levers = np.log(energy / sources.pivot[:, None])
        if curves.quantity == "energy_flux":
            ln_spectrum += np.log(energy)
        unit = PHOTON_FLUX_UNIT if curves.quantity == "photon_flux" else _ENERGY_FLUX_UNIT
        ln_mean = (ln_integral(ln_spectrum, energy) + np.log(unit.to(curves.unit)))[curve]
        sources, last = sources[curve], forecasts.last_bin
        if (last < 0).all():
            blank = np.full(len(curve), np.nan)
            return cls(sources, blank, blank, *hardness, blank, forecasts.problem, blank)
        listed = np.where(sources.in_catalog, np.exp(ln_mean), np.nan)
        if not sources.in_catalog.all():
            offset = np.where(sources.in_catalog, 0, np.log(mean_flux(curves, last)) - ln_mean)
            sources, ln_mean = replace(sources, ln_norm=sources.ln_norm + offset), ln_mean + offset
        if has_free_index(curves).any():
            ln_mean -= to_pivot(curves, ln_spectrum, levers, last)

        usual_spread = np.interp(sources.peak, (0, 1), USUAL_SPREADS)
        level, spread, seen = _levels(curves, forecasts, ln_mean, usual_spread)
        reasons = [
            ~sources.is_jetted,
            np.isnan(low)[curve],
            ~sources.is_described,
            (seen < np.log(_WILDEST_RATIOS[0])) | (seen > np.log(_WILDEST_RATIOS[1])),
            ~sources.in_catalog,
            is_assumed[curve],
        ]
        reason = np.select(reasons, range(1, len(_NOTES)))
        is_refused = (reason > 0) & (reason <= _REFUSALS)
        has_problem = (forecasts.problem != "") & ~is_refused
        note = np.where(has_problem, forecasts.problem, np.take(_NOTES, reason))
        kept = np.exp(-(forecasts.age - _FRESH_DAYS).clip(0) / _FADING_DAYS)
        spread = np.hypot(kept * spread, usual_spread * np.sqrt(1 - kept**2))
        level = np.where(is_refused, np.nan, kept * level)
        listed[is_refused] = np.nan
        return cls(sources, level, spread, *hardness, forecasts.age, note, listed)


def states_at(
    curves: LightCurveCollection,
    curve: Ints,
    time: Floats,
    cutoff: Floats,
    spectra: LightCurveCollection | None = None,
    redshifts: RedshiftsLike | None = None,
    forecasts: Forecasts | None = None,
) -> States:
    """The state of ``curves[curve[i]]`` at ``time[i]``, from the bins over by ``cutoff[i]``."""
    if curves.quantity not in ("photon_flux", "energy_flux"):
        raise InputError(
            f"expected LAT curves of photon or energy flux, but these hold {describe(curves.unit)}"
        )
    sources = Sources.of(curves, redshifts)
    if forecasts is None:
        forecasts = forecasts_at(curves, curve, time, known_by=cutoff)
    hardness = _hardness(curves, spectra, curve, time, cutoff)
    return States.seen(curves, sources, curve, forecasts, hardness)


def _levels(
    curves: LightCurveCollection, forecasts: Forecasts, ln_mean: Floats, usual_spread: Floats
) -> tuple[Floats, Floats, Floats]:
    """The level and its spread, and the forecaster's own level.

    The forecaster knows a flux only as far as it expects a detection. For the rest, the last few
    bins are weighed against the source's mean, which may lie far below the noise of one bin.
    """
    flux = forecasts.distribution.with_undetected()
    low, seen, high = (np.log(flux.quantile(share)) - ln_mean for share in (0.16, 0.5, 0.84))
    ratio, error = (each / np.exp(ln_mean) for each in recent_flux(curves, forecasts.last_bin))
    faint, faint_spread = likeliest_level(ratio, error, usual_spread)
    share = forecasts.distribution.p_detect
    variance = share * ((high - low) / 2) ** 2 + (1 - share) * faint_spread**2
    return share * seen + (1 - share) * faint, np.sqrt(variance), seen


def _hardness(
    curves: LightCurveCollection,
    spectra: LightCurveCollection | None,
    curve: Ints,
    time: Floats,
    cutoff: Floats,
) -> Hardness:
    """From the curve of the same name in ``spectra``, or else from the curve's own indices."""
    own = hardness_at(curves, curve, time, cutoff)
    if spectra is None:
        return own
    is_free = spectra.count(has_free_index(spectra)) > 0
    # Of several curves of one source, the finest says most about tonight.
    rows = [
        min((r for r in spectra.rows_of(name) if is_free[r]), key=spectra.cadences.item, default=-1)
        for name in curves.names.tolist()
    ]
    other = hardness_at(spectra, np.array(rows, dtype=int)[curve], time, cutoff)
    return Hardness(*np.where(np.isnan(other.usual), own, other))


def _bands(curves: LightCurveCollection) -> tuple[Floats, Floats, Bools]:
    """Each curve's band in GeV, NaN if it is no band of the LAT, and whether it is assumed."""
    columns = curves.source_columns()
    low, high = (
        plain_array(columns.get(name, np.full(len(curves), np.nan))).astype(float) / 1000
        for name in ("e_min", "e_max")
    )
    # X-ray and optical curves come as energy flux too, but hardly ever as photon flux.
    is_assumed = np.isnan(low) & (curves.quantity == "photon_flux")
    low = np.where(is_assumed, USUAL_BAND[0], low)
    high = np.where(np.isfinite(high), high, USUAL_BAND[1])
    is_lat = (low >= _LAT_STARTS[0]) & (low <= _LAT_STARTS[1]) & (high > low)
    return np.where(is_lat, low, np.nan), high, is_assumed
