"""Every analysis at once: a page for one source, or a table for many."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import astropy.units as u
import numpy as np
from astropy.table import QTable, vstack

from astro_blazar.errors import InputError
from astro_blazar.io import CurvesLike
from astro_blazar.lightcurves import LightCurveCollection
from astro_blazar.lightcurves.plotting import display_name
from astro_blazar.results import Plot, Result, Section, provenance_of
from astro_blazar.stats.significance import p_with_trials
from astro_blazar.tasks.analysis import rows, summary, words
from astro_blazar.tasks.analysis.amplitude import measure_variability
from astro_blazar.tasks.analysis.bands import MAX_PANELS, draw_bands
from astro_blazar.tasks.analysis.flares import find_flares
from astro_blazar.tasks.analysis.inputs import (
    Input,
    band_labels,
    gathered,
    is_one_source,
    single_curves,
)
from astro_blazar.tasks.analysis.lags import cross_correlate, lag_lead
from astro_blazar.tasks.analysis.periods import find_periods
from astro_blazar.tasks.analysis.spectra import fit_psd
from astro_blazar.utils import plain_array, progress

_RENAMED = {"p_global": "p_period", "p_local": "p_period_local"}
#: Columns in the unit of the flux, which curves of different quantities cannot share.
_IN_FLUX_UNIT = ("drw_sigma", "drw_sigma_lo68", "drw_sigma_hi68")
_REFERENCES = words.FLARES, words.AMPLITUDE, words.SPECTRUM, words.PERIODS


def analyze(
    *inputs: CurvesLike | Sequence[CurvesLike],
    source: str = "fermi-lcr",
    min_period: float | u.Quantity | None = None,
    max_period: float | u.Quantity | None = None,
    max_lag: float | u.Quantity | None = None,
    n_simulations: int | None = None,
    random_state: int | None = 0,
    **options: Any,
) -> Result:
    """Run every analysis: flares, amplitude, power spectrum, periods and lags.

    The inputs are taken as bands of one source unless their names or positions say otherwise; a
    file that names no source goes with the rest. One source gets a page with every figure and
    citation, and the lag of each band behind the first. Several get a table.

    Parameters
    ----------
    *inputs : source names, paths, collections, curves or tables, or lists of those
        They may be of different quantities.
    source : str
        The service that is asked for names.
    min_period, max_period, max_lag : time or days, optional
        As in `find_periods` and `cross_correlate`.
    n_simulations : int, optional
        For each test, in place of each method's own default.
    random_state : int or None
    **options
        Those of `read` for the files, and of `load` for the names, such as ``cadence="weekly"``.

    Returns
    -------
    Result
        A row a curve, with the columns of `measure_variability`, `fit_psd` and `find_periods`
        (whose ``p_global`` is ``p_period`` here) and the count of flares. ``tables`` has the
        flares and any lags. ``write("source.html")`` makes the page.

    Examples
    --------
    >>> import astro_blazar as ab
    >>> from astro_blazar.testing import example_curves
    >>> page = ab.analyze(example_curves(1), n_simulations=100)
    >>> [section.title for section in page.sections][1:]
    ['Flares', 'Amplitude and time scale', 'Power spectrum', 'Periods']
    """
    rows.check_simulations(100 if n_simulations is None else n_simulations, random_state)
    settings: dict[str, Any] = {"random_state": random_state}
    if n_simulations is not None:
        settings["n_simulations"] = n_simulations
    given, skipped = gathered(inputs, source, options)
    is_one = is_one_source(given)
    is_page = is_one and sum(len(each.curves) for each in given) <= MAX_PANELS
    groups = single_curves(given) if is_page else _by_quantity(given)
    if rows.in_days("max_lag", max_lag) and not (is_page and len(groups) > 1):
        raise InputError("max_lag needs several bands of one source; leave it out")
    found = [
        (
            find_flares(each),
            measure_variability(each),
            fit_psd(each, **settings),
            find_periods(each, min_period=min_period, max_period=max_period, **settings),
        )
        for each in (progress(groups, "bands") if is_page else groups)
    ]
    labels = band_labels(given) if is_page else [each.quantity.replace("_", " ") for each in groups]
    table = _table(groups, found)
    if is_page:
        result = _page(groups, labels, found, table, settings | {"max_lag": max_lag})
    else:
        result = _survey(labels, found, table)

    cited = [reference for section in result.sections for reference in section.references]
    cited += [reference for each in groups for reference in each.meta.get("references", [])]
    provenance = provenance_of(groups[0], cited, **settings)
    if len(groups) > 1:
        provenance["data"] = {
            label: provenance_of(each)["data"] for label, each in zip(labels, groups, strict=True)
        }
    notes = [note for results in found for each in results for note in each.notes]
    notes = [note for note in dict.fromkeys(notes) if not note.startswith("No answer")]
    return replace(
        result,
        notes=[
            *summary.grouping(given, is_one, is_page),
            *notes,
            *(f"Left out: {why}" for why in skipped.values()),
        ],
        provenance=provenance,
        glossary=dict(words.GLOSSARY),
    )


def _by_quantity(given: Sequence[Input]) -> list[LightCurveCollection]:
    parts = defaultdict(list)
    for each in given:
        parts[each.curves.quantity].append(each.curves)
    return [LightCurveCollection.concatenate(alike) for alike in parts.values()]


def _table(groups: Sequence[LightCurveCollection], found: Sequence[Sequence[Result]]) -> QTable:
    """A row a curve, with the columns of all methods."""
    tables, is_mixed = [], len({each.unit for each in groups}) > 1
    for curves, (flares, *others) in zip(groups, found, strict=True):
        columns = {
            name: plain_array(curves.sources[name]).astype(str)
            for name in words.NAMES
            if name in curves.sources.colnames
        }
        parts = [flares.tables["sources"], *(each.table for each in others)]
        for part in parts:
            own = [name for name in part.colnames if name not in (*words.NAMES, "reason")]
            columns |= {_RENAMED.get(name, name): part[name] for name in own}
        if is_mixed:
            columns |= {name: plain_array(columns[name]) for name in _IN_FLUX_UNIT}
            columns["flux_unit"] = np.full(len(curves), str(curves.unit))
        reasons = zip(*(part["reason"] for part in parts), strict=True)
        columns["reason"] = np.array(
            ["; ".join(filter(None, dict.fromkeys(r))) for r in reasons], str
        )
        tables.append(QTable(columns))
    joined = vstack(tables)
    table = QTable()
    for name in sorted(
        joined.colnames, key=lambda name: (name not in words.NAMES, name == "reason")
    ):
        table[name] = joined[name] if joined[name].unit else plain_array(joined[name])
        if name in words.NAMES[1:] and (table[name] == "").all():
            del table[name]
    # Each group has counted its own trials.
    trials = [max(int(np.isfinite(each["p_period"]).sum()), 1) for each in tables]
    counted = np.repeat(trials, [len(each) for each in tables])
    searched = max(int(np.isfinite(table["p_period"]).sum()), 1)
    table["p_sample"] = p_with_trials(table["p_sample"], searched / counted)
    return table


def _named(kind: str, label: str, labels: Sequence[str]) -> str:
    return kind if len(labels) == 1 else f"{kind}, {label}"


def _sections(
    labels: Sequence[str], found: Sequence[Sequence[Result]], with_plots: bool
) -> tuple[list[Section], dict[str, Plot], dict[str, QTable], dict[str, str]]:
    """A section for each method, and the plots, tables and captions that they show."""
    plots: dict[str, Plot] = {}
    tables: dict[str, QTable] = {}
    sections, captions = [], {}
    for number, results in enumerate(zip(*found, strict=True)):
        own_plots, own_tables, cited = {}, {}, list(_REFERENCES[number])
        for label, each in zip(labels, results, strict=True):
            for kind, plot in each.plots.items():
                if with_plots or kind == "sample":
                    name = _named(
                        kind if with_plots else f"{each.title.lower()} of the sample", label, labels
                    )
                    is_band = with_plots and len(labels) > 1
                    own_plots[name] = partial(plot, title=label) if is_band else plot
                    captions[name] = each.captions[kind]
            if number == 0 and len(each):
                name = _named("flare list", label, labels)
                hidden = words.NAMES if with_plots else ()
                own_tables[name] = each.table[[n for n in each.table.colnames if n not in hidden]]
                captions[name] = f"{label}: {words.CAPTIONS['flare list']}"
            if "index_slope" in each.table.colnames:
                cited = [*words.AMPLITUDE, *words.FLUX_INDEX]
        text = [
            each.lead if len(labels) == 1 else f"{label}: {each.lead}"
            for label, each in zip(labels, results, strict=True)
        ]
        sections.append(
            Section(
                title=results[0].title,
                text=text,
                plots=list(own_plots),
                tables=list(own_tables),
                references=cited,
            )
        )
        plots, tables = plots | own_plots, tables | own_tables
    return sections, plots, tables, captions


def _survey(labels: Sequence[str], found: Sequence[Sequence[Result]], table: QTable) -> Result:
    sections, plots, tables, captions = _sections(labels, found, with_plots=False)
    varying = np.count_nonzero(table["p_constant"] <= rows.SIGNIFICANT)
    periodic = np.count_nonzero((table["p_sample"] <= rows.SIGNIFICANT) & (table["artefact"] == ""))
    return Result(
        title=f"Variability of {rows.counted(len(table), 'curve')}",
        lead=(
            f"Of {rows.counted(len(table), 'curve')}, {varying:,} vary "
            f"beyond their errors, {np.count_nonzero(table['n_flares']):,} have flares, and "
            f"{periodic:,} have a period that survives the trials and is no known artefact."
        ),
        table=table,
        headline_columns=words.shown(table, f"{summary.headline(table)} p_sample"),
        sections=sections,
        plots=plots,
        tables=tables,
        captions=captions,
    )


def _page(
    bands: Sequence[LightCurveCollection],
    labels: Sequence[str],
    found: Sequence[Sequence[Result]],
    table: QTable,
    settings: Mapping[str, Any],
) -> Result:
    sections, plots, tables, captions = _sections(labels, found, with_plots=True)
    plots = {"light curves": partial(draw_bands, curves=bands, labels=labels), **plots}
    captions["light curves"] = words.CAPTIONS["light curves"]
    facts = {label: summary.extent(each) for label, each in zip(labels, bands, strict=True)}
    sections.insert(0, Section(title="Light curves", facts=facts, plots=["light curves"]))
    if len(bands) > 1:
        table["band"] = labels
        lags = [cross_correlate(bands[0], each, **settings) for each in bands[1:]]
        text, drawn = [], {}
        for label, each in zip(labels[1:], lags, strict=True):
            text.append(lag_lead(each.table, labels[0], label))
            if each.plots:
                title, name = f"{label} against {labels[0]}", f"correlation, {label}"
                drawn[name] = partial(each.plots["correlation"], title=title)
                captions[name] = words.CAPTIONS["correlation"]
        tables["lags"] = vstack(
            [each.table[each.table.colnames[each.table.index_column("second") :]] for each in lags]
        )
        tables["lags"]["second"], captions["lags"] = labels[1:], words.CAPTIONS["lags"]
        sections.append(
            Section(
                title="Lags", text=text, plots=list(drawn), tables=["lags"], references=words.LAGS
            )
        )
        plots |= drawn
        table = table[sorted(table.colnames, key=lambda name: name not in words.NAMES)]
    placed = [np.isfinite(plain_array(each.sources["ra"])[0]) for each in bands]
    names = {
        name: table[name][int(np.argmax(placed))]
        for name in ("name", "common_name")
        if name in table.colnames
    }
    return Result(
        title=f"Variability of {display_name(names)}",
        lead=summary.lead(table, tables.get("lags")),
        table=table,
        headline_columns=words.shown(table, summary.headline(table))[2 if len(bands) > 1 else 0 :],
        sections=sections,
        plots=plots,
        tables=tables,
        captions=captions,
    )
