"""One night's decision: trigger, watch or nothing."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from astro_blazar.errors import InputError, ModelError
from astro_blazar.io import CurvesLike
from astro_blazar.observing.night import Night
from astro_blazar.observing.sites import Site
from astro_blazar.observing.sky import Amount, SkyRules
from astro_blazar.observing.telescopes import TelescopeLike
from astro_blazar.results import Result, provenance_of
from astro_blazar.tasks.forecasting import Forecaster
from astro_blazar.tasks.triage import assessment, page, wording
from astro_blazar.tasks.triage.outlook import Outlook, models_used
from astro_blazar.tasks.triage.rows import Row, table_of
from astro_blazar.tasks.triage.rule import TRIGGER_AT, Rule
from astro_blazar.tasks.triage.schedule import Slot, plan_night, priorities, schedule_table
from astro_blazar.tasks.triage.sources import Sources
from astro_blazar.tasks.triage.watchlist import Watchlist, WatchlistLike
from astro_blazar.tasks.vhe.inputs import EnergyRange
from astro_blazar.tasks.vhe.redshifts import RedshiftsLike
from astro_blazar.utils import check_choice, printable

RANKINGS = ("p_trigger", "p_high")
_HEADLINE = (
    *("rank", "name", "common_name", "verdict", "p_trigger", "p_high", "p_vhe"),
    *("last_flux", "redshift", "reason"),
)
_TERMINAL = (*_HEADLINE[:-3], "state", "usable_hours")
_TERMINAL_WIDTH = 100


@dataclass(kw_only=True, repr=False, eq=False)
class TriageResult(Result):
    """The result of `triage`, which `brief` turns into a morning's report."""

    rows: Sequence[Row]
    slots: Sequence[Slot]
    night: str
    """The date on which it begins."""
    site: str
    watch_at: float

    def summary(self, max_rows: int | None = 10) -> str:
        """The result as the command line prints it.

        Parameters
        ----------
        max_rows : int or None
            How many rows to show; None shows all.

        Returns
        -------
        str
            The answer, the first rows, and under them their reasons, which are too long for a cell.
        """
        if self.headline_columns != _HEADLINE or not {*_HEADLINE} <= {*self.table.colnames}:
            return super().summary(max_rows)
        filled = [name for name in _TERMINAL if name != "common_name" or any(self.table[name])]
        short = replace(self, metrics={}, headline_columns=filled)
        reasons = [
            textwrap.fill(
                printable(f"{row['common_name'] or row['name']}: {row['reason']}."),
                _TERMINAL_WIDTH,
                subsequent_indent="    ",
                break_on_hyphens=False,
            )
            for row in self.table[:max_rows]
        ]
        return "\n".join([Result.summary(short, max_rows), "", *reasons]).rstrip()


def triage(
    watchlist: WatchlistLike = None,
    *,
    site: Site = "lst",
    as_of: Any = None,
    spectra: CurvesLike | None = None,
    energy_range: EnergyRange | None = None,
    rank_by: str = "p_trigger",
    threshold: Any = None,
    trigger_at: float = TRIGGER_AT,
    telescope: TelescopeLike | None = None,
    redshifts: RedshiftsLike | None = None,
    min_altitude: Amount = SkyRules.min_altitude,
    max_moon: float = SkyRules.max_moon,
    min_moon_distance: Amount = SkyRules.min_moon_distance,
    min_window: Amount = SkyRules.min_window,
    latency: Amount | None = None,
    forecaster: Forecaster | None = None,
    random_state: int | None = 0,
    **options: Any,
) -> TriageResult:
    """Decide which sources to trigger on or to watch in the coming night, and schedule them.

    ``p_trigger`` is the joint chance that a source is well above its usual state tonight, and that
    the telescope reaches 5 sigma in tonight's usable hours. The first comes from the forecaster
    (after Fidor & Sitarek 2021), and the second from `vhe_flux`, given the first. Good weather is
    assumed. Nothing is fitted, and only a source's rank and slot depend on the others.

    Parameters
    ----------
    watchlist : optional
        Names, positions, curves, files or folders of curves, a file or table of names, or a list
        of any of those. A file or table of names may have the columns ``redshift``, ``threshold``
        and ``priority`` (1 comes first). Names are downloaded. By default it is the 200 sources
        that the telescope is likeliest to detect in a plausible flare.
    site : str or `~astropy.coordinates.EarthLocation`
        ``lst``, ``magic``, ``ctao-north``, ``hess``, ``veritas``, ``ctao-south``, or ``"LAT,LON"``.
    as_of : date, optional
        Replay the night that began on this date, from the bins that were out by dusk. A time of
        day, in UTC, picks the night that was then under way or next.
    spectra : curves, optional
        Free-index curves of the same sources, for their hardness. Names download their own.
    energy_range : str or pair of energies, optional
        The band of local curves that state none, such as ``"1-300 GeV"``; else 0.1-100 GeV.
    rank_by : {"p_trigger", "p_high"}
    threshold : optional
        A high state, as one flux or a percentile of each source's detections. With under 20
        detections, a percentile gives way to three times the last year's level. By default it
        is 80%, and a flare must also be twice that level.
    trigger_at : float
        The least ``p_trigger`` of a trigger. A source is watched from a third of this.
    telescope : optional
        Another response than the site's, as in `vhe_flux`. Coordinates alone get MAGIC's.
    redshifts : optional
        A dict, a table or a file such as 1CGH. A watchlist's own column takes precedence.
    min_altitude, min_moon_distance : angle or degrees
    max_moon : float
        Moonlit time counts while the lit share of the Moon is no more than this.
    min_window : time or hours
        The shortest usable window, and the shortest slot.
    latency : time or hours, optional
        In a replay, how long after its end a bin is published; by default 16 hours.
    forecaster : Forecaster, optional
        By default each source gets the shipped model that suits it and has seen nothing later.
    random_state : int, optional
        Recorded in the provenance. No number is drawn at random.
    **options
        For files, as in `read`. For names, those of `load`, such as ``cadence`` and ``band``.

    Returns
    -------
    Result
        A row a source, with ``rank``, ``verdict``, ``reason``, ``p_trigger``, ``p_high``,
        ``p_vhe``, ``vhe_flux`` and ``hours_to_5sigma``. Sources that cannot be observed or
        forecast come last, with no rank. ``lead`` is the answer, and ``tables["schedule"]`` the
        plan for the night.

    Examples
    --------
    >>> import astro_blazar as ab
    >>> from astro_blazar.testing import example_curves
    >>> night = ab.triage(example_curves(4), site="lst", as_of="2016-03-02")
    >>> len(night), night.title
    (4, 'Targets for LST-1 in the night of 2016-03-02')
    """
    check_choice("rank_by", rank_by, RANKINGS)
    if latency is not None and as_of is None:
        raise InputError("latency= applies to a replay: give as_of= too, or leave it out")
    night = Night.at(site, as_of)
    rule = Rule.of(
        site,
        telescope,
        SkyRules.of(min_altitude, max_moon, min_moon_distance, min_window),
        threshold=threshold,
        trigger_at=trigger_at,
        latency=latency,
        redshifts=redshifts,
    )
    if as_of is None:
        rule = replace(rule, latency=-np.inf)
    if forecaster is not None:
        forecaster._require_fitted()
        if as_of is not None and forecaster.trained_until_ > night.noon:
            raise ModelError("that model has seen bins after the night to replay; leave it out")

    found = Watchlist.of(
        watchlist,
        options,
        default=rule.default_watchlist,
        spectra=spectra,
        energy_range=energy_range,
    )
    rows = list(assessment.rows_without_curves(found, is_default=watchlist is None))
    details = {"site": str(site), "night": night.date, "random_state": random_state}
    if not found.parts:
        assessment.decide(rows, night, rule)
        return _result(_ranked(rows, rank_by), [], page.Page(), found, night, rule, details)

    sources = Sources.of(found.parts, night.dusk - rule.latency)
    curves, each = sources.curves, np.arange(len(sources.curves))
    midnight, dusk = np.full(len(each), night.noon + 0.5), np.full(len(each), night.dusk)
    outlook = Outlook.of(curves, each, midnight, dusk, found, rule, forecaster)
    rows += assessment.rows_with_curves(sources, outlook, found, night, rule)
    assessment.decide(rows, night, rule)
    slots = plan_night(_ranked(rows, "p_trigger"), outlook, night, rule)
    rows = _ranked(rows, rank_by)
    shown = page.page_of(rows, slots, curves, found.spectra, night, rule)
    served = [row for row in rows if not row.problem]
    names = outlook.forecasts.model[[row.curve for row in served]].tolist()
    models = models_used([row.cadence for row in served], names, forecaster)
    provenance = provenance_of(curves, rule.references(), models=models, **details)
    return _result(rows, slots, shown, found, night, rule, provenance)


def _ranked(rows: Sequence[Row], rank_by: str) -> list[Row]:
    """The rows in order, with their ranks set. Priority orders those that share a verdict."""

    def key(pair: tuple[Row, float]) -> tuple[Any, ...]:
        row, priority = pair
        first: tuple[float, ...] = ()
        if rank_by == "p_trigger" and row.is_ranked:
            verdict = ("trigger", "watch", "").index(row.verdict)
            first = (
                verdict,
                priority if row.verdict else 0,
                -row.p_trigger if row.p_trigger > 0 else 0,
            )
        return bool(row.problem), bool(row.veto), first, 0 if row.problem else -row.p_high, row.name

    ordered = [row for row, _ in sorted(zip(rows, priorities(rows).tolist(), strict=True), key=key)]
    for rank, row in enumerate(ordered, 1):
        row.rank = rank if row.is_ranked else np.nan
    return ordered


def _result(
    rows: Sequence[Row],
    slots: Sequence[Slot],
    shown: page.Page,
    watchlist: Watchlist,
    night: Night,
    rule: Rule,
    provenance: dict[str, Any],
) -> TriageResult:
    site, n_ranked = page.site_label(night, rule), sum(row.is_ranked for row in rows)
    return TriageResult(
        title=f"Targets for {site} in the night of {night.date}",
        lead=wording.lead(rows),
        table=table_of(rows),
        tables={"schedule": schedule_table(slots)},
        metrics={"n_ranked": n_ranked, "n_unranked": len(rows) - n_ranked},
        notes=[*page.schedule_notes(slots), *page.remarks(rows, watchlist, rule)],
        provenance={**provenance, "assumptions": rule.notes()},
        headline_columns=_HEADLINE,
        glossary=page.GLOSSARY,
        **vars(shown),
        rows=rows,
        slots=slots,
        night=night.date,
        site=site,
        watch_at=rule.watch_at,
    )
