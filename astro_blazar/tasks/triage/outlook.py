"""The chances of a high state and of its detection, for many pairs of source and night."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import astropy.units as u
import numpy as np

from astro_blazar.lightcurves import LightCurveCollection, log_flux
from astro_blazar.lightcurves.running import decaying_sums
from astro_blazar.tasks.forecasting import Forecaster
from astro_blazar.tasks.forecasting.dated import Forecasts, forecasts_at
from astro_blazar.tasks.forecasting.shipped import shipped_model
from astro_blazar.tasks.forecasting.thresholds import HIGH_STATE_PERCENTILE
from astro_blazar.tasks.forecasting.windows import MAX_HORIZON
from astro_blazar.tasks.triage.rule import Rule
from astro_blazar.tasks.triage.sources import cells_at
from astro_blazar.tasks.triage.watchlist import Watchlist
from astro_blazar.tasks.vhe import VheForecast, predict_vhe
from astro_blazar.tasks.vhe.redshifts import stated_redshifts
from astro_blazar.tasks.vhe.sources import catalog
from astro_blazar.tasks.vhe.states import ASSUMED_BAND
from astro_blazar.utils import Floats, Ints, ratio

#: The usual flux forgets over this many days, so a state that lasts for years becomes usual.
USUAL_DAYS = 365
#: By default a flare is at least this many times the usual flux, as well as a high state.
FLARE_FACTOR = 2
#: With too few detections for a percentile, a high state is this many times the usual flux.
NEW_SOURCE_FACTOR = 3
_OTHER_BAND = 3


@dataclass(frozen=True)
class Outlook:
    """What was known at dusk, with a row for each pair of source and night."""

    forecasts: Forecasts
    vhe: VheForecast
    usual_flux: Floats
    threshold: Floats
    """That of a high state. It is NaN where there are no data, or they are too old."""
    flare_flux: Floats
    """Above this a source is well above its usual state."""
    lacking: Floats
    """The share of the last year that the curve does not cover; 0 if a threshold was given."""

    @classmethod
    def of(
        cls,
        curves: LightCurveCollection,
        curve: Ints,
        midnight: Floats,
        dusk: Floats,
        watchlist: Watchlist,
        rule: Rule,
        forecaster: Forecaster | None = None,
    ) -> Self:
        """Forecast each ``curves[curve]`` for its ``midnight``, from the bins out by ``dusk``."""
        forecasts = forecasts_at(
            curves, curve, midnight, known_by=dusk, latency=rule.latency, forecaster=forecaster
        )
        settings = watchlist.settings_of(curves)
        given = [rule.threshold if each.threshold is None else each.threshold for each in settings]
        named = zip(curves.names.tolist(), settings, strict=True)
        redshifts: Any = {name: each.redshift for name, each in named if each.redshift is not None}
        if redshifts and rule.redshifts is not None:
            redshifts = stated_redshifts(rule.redshifts, curves, catalog()) | redshifts
        vhe = predict_vhe(
            curves,
            curve,
            dusk,
            spectra=watchlist.spectra,
            redshifts=redshifts or rule.redshifts,
            latency=rule.latency,
            forecasts=forecasts,
        )
        own = usual_fluxes(curves, forecasts.last_bin)
        lacking = (1 - _spans(curves, curve, forecasts.last_bin) / USUAL_DAYS).clip(0)
        usual = _with_catalog(own, lacking, vhe)

        is_default = np.array([each is None for each in given], dtype=bool)[curve]
        threshold = _thresholds(curve, forecasts, given)
        threshold *= np.where(is_default & (usual < own), usual / own, 1)
        # A listed source that lacks detections only because its curve is short is no new one.
        share = np.where(is_default & (vhe.states.catalog_flux > 0), np.nan_to_num(lacking), 0)
        multiple = NEW_SOURCE_FACTOR + share * (FLARE_FACTOR - NEW_SOURCE_FACTOR)
        threshold = np.where(np.isnan(threshold), multiple * usual, threshold)
        threshold[forecasts.horizon > MAX_HORIZON] = np.nan
        flare_flux = np.maximum(threshold, is_default * FLARE_FACTOR * usual)
        return cls(forecasts, vhe, usual, threshold, flare_flux, lacking * is_default)

    def p_high(self) -> Floats:
        """The chance of a LAT detection above the threshold."""
        return self.forecasts.distribution.p_above(self.threshold)

    def p_flaring(self, factor: float = 1) -> Floats:
        """The chance of a LAT detection above ``factor`` times the flare's flux."""
        return self.forecasts.distribution.p_above(factor * self.flare_flux)


def models_used(
    cadences: Sequence[str], names: Sequence[str], forecaster: Forecaster | None
) -> dict[str, dict[str, Any]]:
    """The provenance of each forecaster, under the cadence that it served."""
    models: dict[str, dict[str, Any]] = {}
    for cadence, name in sorted(set(zip(cadences, names, strict=True))):
        model = forecaster or shipped_model(name)
        models[f"{cadence} ({name})" if cadence in models else cadence] = {
            "name": name,
            "model": str(model.model),
            "features": model.features,
            "trained_until_mjd": round(model.trained_until_, 1),
        }
    return models


def usual_fluxes(curves: LightCurveCollection, last_bin: Ints) -> Floats:
    """The running geometric mean at each ``last_bin``, with limits counted as faint fluxes."""
    ln_flux, time = log_flux(curves)[0], curves.columns["time"]
    decay = np.exp(-np.diff(time, append=time[-1:]).clip(0) / USUAL_DAYS)
    terms = np.array([np.isfinite(ln_flux), np.nan_to_num(ln_flux)], dtype=float)
    count, total = (cells_at(sums, last_bin) for sums in decaying_sums(curves, terms, decay))
    return np.exp(ratio(total, count))


def _with_catalog(own: Floats, lacking: Floats, vhe: VheForecast) -> Floats:
    """A few weeks may be all flare, so the catalog's mean stands in for the rest of the year."""
    listed = vhe.states.catalog_flux
    # A curve far below the catalog, in a band that it does not state, may be of another band.
    is_comparable = (listed > 0) & ~((vhe.note == ASSUMED_BAND) & (listed > _OTHER_BAND * own))
    return np.where(is_comparable, own * (listed / own) ** lacking, own)


def _spans(curves: LightCurveCollection, curve: Ints, last_bin: Ints) -> Floats:
    """The days from the first bin of each ``curve`` to ``last_bin``."""
    first = np.where(last_bin >= 0, curves.offsets[curve], -1)
    return np.asarray(
        np.subtract(*(cells_at(curves.columns["time"], at) for at in (last_bin, first)))
    )


def _thresholds(curve: Ints, forecasts: Forecasts, given: Sequence[u.Quantity | None]) -> Floats:
    """From a flux or a percentile for each curve; NaN with too few detections for the latter."""
    default = HIGH_STATE_PERCENTILE * u.percent
    stated = [default if each is None else each for each in given]
    value = np.array([each.value for each in stated], dtype=float)[curve]
    is_rank = np.array([each.unit is u.percent for each in stated], dtype=bool)[curve]
    found = value.copy()
    for rank in np.unique(value[is_rank]).tolist():
        np.copyto(found, forecasts.percentile(rank), where=is_rank & (value == rank))
    return found
