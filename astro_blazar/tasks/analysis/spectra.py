"""The power spectrum of each curve."""

from __future__ import annotations

import astropy.units as u
import numpy as np
from astropy.table import QTable, Row

from astro_blazar.io import CurvesLike, as_collection
from astro_blazar.results import Result, provenance_of
from astro_blazar.stats.band_powers import SLOPE_RANGE
from astro_blazar.stats.spectrum import BEND_SIGNIFICANCE, SpectrumFit, fit_spectrum
from astro_blazar.tasks.analysis import plots as drawing
from astro_blazar.tasks.analysis import rows, words
from astro_blazar.tasks.analysis.points import Series, without_outliers

POOR_FIT = 0.01


def fit_psd(
    curves: CurvesLike, *, n_simulations: int = 500, random_state: int | None = 0
) -> Result:
    """Fit each curve's power spectrum, by simulation through its own sampling and errors.

    The model is ``power ~ frequency^-slope``, with a bend (McHardy et al. 2004) if chance gives
    the same gain in under 1% of simulations. As in Uttley, McHardy & Papadakis 2002, the data are
    compared with simulated curves that went through the same gaps, noise and taper, so that
    leakage and aliasing bias neither. The source is taken to be stationary. Limits count as faint
    fluxes. The spectrum is of the values as given, fluxes or magnitudes, bin by bin.

    Parameters
    ----------
    curves : collection, curve, table or path
    n_simulations : int
        For each curve. It takes 99 or more to find a bend.
    random_state : int or None
        The seed. A curve's draws do not depend on the other curves.

    Returns
    -------
    Result
        A row a curve: ``slope`` with ``slope_lo68`` and ``slope_hi68``, and ``p_fit``, the share
        of simulations that the model fits worse. With a bend, ``slope`` is that above
        ``bend_frequency`` and ``low_slope`` that below. ``unbent_slope`` is always the single
        power law's. The fit ends at a slope of 4, so an interval that reaches it is a lower
        bound. A curve that is too short, or all noise, has a ``reason``.

    Examples
    --------
    >>> import astro_blazar as ab
    >>> from astro_blazar.testing import example_curves
    >>> curve = ab.simulate(like=example_curves(1, 600)[0], n=1, slope=1.5)
    >>> bool(1.1 < ab.fit_psd(curve, n_simulations=100)["slope"][0] < 1.9)
    True
    """
    rows.check_simulations(n_simulations, random_state)
    collection, outliers = without_outliers(as_collection(curves))

    def fit(row: int) -> SpectrumFit:
        return spectrum_of(Series.of(collection, row), n_simulations, random_state)

    fits, reasons = rows.each_curve(fit, len(collection), "power spectra")
    columns = {
        **rows.with_interval("slope", fits, "slope"),
        "p_fit": rows.column(fits, "p_fit"),
        **rows.with_interval("bend_frequency", fits, "bend", u.day**-1),
        "low_slope": rows.column(fits, "low_slope"),
        "p_bend": rows.column(fits, "p_bend"),
        **rows.with_interval("unbent_slope", fits, "unbent_slope"),
        "reason": np.array(reasons, dtype=str),
    }
    table, shown = rows.table_of(collection, columns), rows.detailed(fits)
    for end in ("", "_lo68", "_hi68"):
        table[f"bend_frequency{end}"].info.format = ".3g"
    unit = collection.unit**2 * u.day
    parts = {
        row: {
            "frequency": found.frequency / u.day,
            "power": found.power * unit,
            "model": found.model[1] * unit,
            "noise": found.noise * unit,
        }
        for row, found in shown.items()
    }
    tables = {"band powers": rows.stacked(collection, parts)} if parts else {}
    plots = rows.plots_of("power spectrum", drawing.spectrum, rows.labels_of(collection), shown)
    notes = outliers + words.left_out(reasons)
    if n_simulations + 1 < 1 / BEND_SIGNIFICANCE:
        notes.append(f"{n_simulations} simulations are too few to show a bend.")
    if any(each is not None and not each.noise.any() for each in fits):
        notes.append("Where a curve has no errors, its slope is that of signal and noise together.")
    plots = plots or drawing.histogram_of(table, "slope", "Power-spectrum slope")
    return Result(
        title="Power spectrum",
        lead=_lead(table),
        table=table,
        tables=tables,
        plots=plots,
        captions=rows.captioned([*tables, *plots], words.CAPTIONS),
        glossary=dict(words.GLOSSARY),
        notes=notes,
        headline_columns=words.shown(table, "slope slope_lo68 slope_hi68 p_fit bend_frequency"),
        provenance=provenance_of(
            collection, words.SPECTRUM, n_simulations=n_simulations, random_state=random_state
        ),
    )


def spectrum_of(series: Series, n_simulations: int, random_state: int | None) -> SpectrumFit:
    """One curve's fit. Raises `InputError` if it has no spectrum to speak of."""
    random = series.random(random_state)
    return fit_spectrum(
        series.time, series.value, series.error, n_simulations, random, series.noise_freedom
    )


def slope_in_words(row: Row) -> str:
    """The slope with its interval, or its bound if the fit ran to its end, and any bend."""
    if row["slope_hi68"] >= SLOPE_RANGE[1]:
        text = f"slope steeper than {row['slope_lo68']:.1f}"
    else:
        text = f"slope of {row['slope']:.2f} ({row['slope_lo68']:.2f} to {row['slope_hi68']:.2f})"
    if np.isfinite(row["bend_frequency"]):
        days = rows.rounded(1 / row["bend_frequency"], 2)
        text += f" on time scales under {days} d ({row['low_slope']:.1f} on longer ones)"
    return text


def _lead(table: QTable) -> str:
    slopes = table["slope"][np.isfinite(table["slope"])]
    if len(table) != 1:
        median = f", with a median slope of {np.median(slopes):.2f}" if len(slopes) else ""
        return f"{len(slopes):,} of {len(table):,} curves have a measured power spectrum{median}."
    row = table[0]
    if row["reason"]:
        return f"No power spectrum: {row['reason']}."
    lead = f"The power spectrum has a {slope_in_words(row)}"
    if not np.isfinite(row["bend_frequency"]):
        lead += ", with no significant bend"
    quality = "poor" if row["p_fit"] <= POOR_FIT else "acceptable"
    return f"{lead}; the fit is {quality} (p = {row['p_fit']:.2g})."
