"""The numbers of a target-of-opportunity proposal, from years of past nights."""

from __future__ import annotations

from typing import Any

import numpy as np

from astro_blazar.errors import InputError
from astro_blazar.io import CurvesLike
from astro_blazar.lightcurves import LightCurveCollection, to_mjd
from astro_blazar.observing.night import Nights, clock, local_noon
from astro_blazar.observing.sites import Site, location_of
from astro_blazar.observing.sky import Amount, SkyRules
from astro_blazar.observing.telescopes import TelescopeLike
from astro_blazar.results import Result
from astro_blazar.tasks.triage.proposal import proposal
from astro_blazar.tasks.triage.replay import Replay
from astro_blazar.tasks.triage.rule import TRIGGER_AT, Rule
from astro_blazar.tasks.triage.sources import Sources
from astro_blazar.tasks.triage.watchlist import Watchlist, WatchlistLike
from astro_blazar.tasks.vhe.inputs import EnergyRange
from astro_blazar.tasks.vhe.redshifts import RedshiftsLike
from astro_blazar.utils import check_range

#: By default the replay starts when this much history, or a third of all, sets the thresholds.
HISTORY_DAYS = 730
#: A proposal usually asks for a few nights of each flare, however long that lasts.
MAX_NIGHTS_PER_FLARE = 5
_MAX_NIGHTS = 20_000


def plan_too(
    watchlist: WatchlistLike = None,
    *,
    site: Site = "lst",
    start: Any = None,
    stop: Any = None,
    max_nights: int = MAX_NIGHTS_PER_FLARE,
    spectra: CurvesLike | None = None,
    energy_range: EnergyRange | None = None,
    threshold: Any = None,
    trigger_at: float = TRIGGER_AT,
    telescope: TelescopeLike | None = None,
    redshifts: RedshiftsLike | None = None,
    min_altitude: Amount = SkyRules.min_altitude,
    max_moon: float = SkyRules.max_moon,
    min_moon_distance: Amount = SkyRules.min_moon_distance,
    min_window: Amount = SkyRules.min_window,
    latency: Amount | None = None,
    **options: Any,
) -> Result:
    """How often a rule would have triggered a target of opportunity, and for how many hours.

    Every night is decided as `triage` would have, from the bins that were out by dusk. Triggered
    nights count as one flare until the source is seen to be no longer worth watching, or has not
    triggered for 30 days. Each observed night gets the time that reaches 5 sigma in five cases of
    six, within its usable window. No time is lost to weather, or to another source's flare.

    Parameters
    ----------
    watchlist : optional
        As in `triage`. Names get the LCR's 3-day curves unless ``cadence`` says otherwise.
    site : str or `~astropy.coordinates.EarthLocation`
    start, stop : date, optional
        The first night, and the date after the last. By default the replay runs from two years
        into the curves to their end.
    max_nights : int
        How many of a flare's triggered nights are observed, from its first.
    spectra, energy_range, threshold, trigger_at, telescope, redshifts : optional
        The rule, as in `triage`.
    min_altitude, max_moon, min_moon_distance, min_window, latency : optional
        When the telescope observes, and when bins come out, as in `triage`.
    **options
        For files, as in `read`. For names, those of `load`.

    Returns
    -------
    Result
        A row a source, with ``triggers_per_year`` (flares, not bins or nights), its 90% Poisson
        interval, ``hours_per_year`` and ``duty_cycle``. ``metrics`` has the totals, and ``tables``
        the ``flares``, the ``years`` and other ``rules``.

    Examples
    --------
    >>> import astro_blazar as ab
    >>> from astro_blazar.testing import example_curves
    >>> plan = ab.plan_too(example_curves(2), site="lst", start="2015-06-01", stop="2016-03-01")
    >>> plan.metrics["nights"], next(iter(plan.plots))
    (274, 'threshold')
    """
    check_range("max_nights", max_nights, 1, _MAX_NIGHTS, whole=True)
    place = location_of(site)
    rule = Rule.of(
        site,
        telescope,
        SkyRules.of(min_altitude, max_moon, min_moon_distance, min_window),
        threshold=threshold,
        trigger_at=trigger_at,
        latency=latency,
        redshifts=redshifts,
    )
    first = -np.inf if start is None else np.floor(to_mjd(start))
    end = np.inf if stop is None else np.floor(to_mjd(stop))
    if end <= first:
        raise InputError(f"expected stop after start, found {stop} and {start}")
    found = Watchlist.of(
        watchlist,
        options,
        default=rule.default_watchlist,
        spectra=spectra,
        energy_range=energy_range,
        with_daily=False,
    )
    if not found.parts:
        raise InputError(f"no source has a curve ({next(iter(found.missing().values()))})")
    sources = Sources.of(found.parts)
    first, end = _span(sources.curves, first, end)
    nights = Nights.after(local_noon(place, first), int(end - first), place)
    replay = Replay.of(sources.curves, nights, found, rule)
    return proposal(replay, sources, nights, found, rule, max_nights)


def _span(curves: LightCurveCollection, first: float, end: float) -> tuple[float, float]:
    """The dates asked for, within those that the curves cover."""
    time = curves.columns["time"][curves.is_good()]
    if not len(time):
        raise InputError("a plan needs good bins of photon flux; give unit= if a file states none")
    earliest, latest = np.floor(time.min()), np.ceil(time.max() + curves.columns["bin_width"].max())
    if np.isinf(first):
        first = earliest + np.floor(min(HISTORY_DAYS, (min(end, latest) - earliest) / 3))
    first, end = max(first, earliest), min(end, latest)
    if not 0 < end - first <= _MAX_NIGHTS:
        dates = " to ".join(text[:10] for text in clock([earliest, latest]))
        raise InputError(
            f"expected 1 to {_MAX_NIGHTS:,} nights from start to stop within the curves, which "
            f"run from {dates}"
        )
    return first, end
