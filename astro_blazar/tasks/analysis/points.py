"""Which bins each method sees, and what a limit or a magnitude becomes."""

from __future__ import annotations

import zlib
from dataclasses import dataclass, replace

import numpy as np

from astro_blazar.errors import InputError
from astro_blazar.lightcurves import LightCurveCollection, log_flux
from astro_blazar.lightcurves.outliers import lone_outliers
from astro_blazar.results import format_date
from astro_blazar.stats.ragged import curve_index, sums
from astro_blazar.stats.sampling import MAX_CELLS
from astro_blazar.tasks.analysis.rows import label_of
from astro_blazar.utils import Bools, Floats, Ints, ratio

MIN_MEASUREMENTS = 20
#: A point with an error this many times the usual one, and no excess, adds only noise.
_LOOSE_ERROR = 5.0
LN_FLUX_PER_MAG = -0.4 * np.log(10)


@dataclass(frozen=True)
class Points:
    """The usable bins of all curves, as flat arrays. A curve without errors has NaN for all."""

    time: Floats
    value: Floats
    error: Floats
    is_limit: Bools
    offsets: Ints
    bins: Ints
    """Each point's position in the collection."""

    @classmethod
    def measured(cls, curves: LightCurveCollection) -> Points:
        """The measurements, as they are."""
        columns = curves.columns
        usable = curves.is_measurement() & np.isfinite(columns["flux"])
        has_error = usable & (columns["flux_err"] > 0)
        has_errors = (2 * curves.count(has_error) > curves.count(usable))[curves.curve_index]
        error = np.where(has_errors, columns["flux_err"], np.nan)
        every = np.arange(len(usable))
        points = cls(columns["time"], columns["flux"], error, ~usable, curves.offsets, every)
        return points.where(np.where(has_errors, has_error, usable))

    @classmethod
    def with_limits(cls, curves: LightCurveCollection) -> Points:
        """The measurements, and each limit as the faint, uncertain flux that it stands for.

        Leaving limits out would hide the quiet states. One above the brightest measurement says
        nothing, and is left out. So are limits in magnitudes, unless `in_flux` converted them.
        """
        measured = cls.measured(curves)
        if not curves.columns["is_ul"].any() or curves.quantity == "magnitude":
            return measured
        brightest = np.full(len(curves), -np.inf)
        has_error = np.isfinite(measured.error)
        np.maximum.at(brightest, measured.curve[has_error], measured.value[has_error])
        limit = curves.columns["flux_ul"]
        is_limit = curves.is_good() & curves.columns["is_ul"] & (limit > 0)
        is_limit &= limit <= brightest[curves.curve_index]
        ln_flux, relative_error = log_flux(curves)
        error = np.exp(ln_flux) * relative_error
        # Below TS 1 the fit would as often have been negative, were that allowed.
        value = np.where(relative_error < 1, np.exp(ln_flux), 0)
        kept = is_limit.copy()
        value[measured.bins], error[measured.bins] = measured.value, measured.error
        kept[measured.bins] = True
        every = np.arange(len(kept))
        return cls(curves.columns["time"], value, error, is_limit, curves.offsets, every).where(
            kept
        )

    @property
    def curve(self) -> Ints:
        """The curve of each point."""
        return curve_index(self.offsets)

    @property
    def counts(self) -> Ints:
        """The number of points in each curve."""
        return np.diff(self.offsets)

    def where(self, mask: Bools) -> Points:
        """The same curves with only these points."""
        if mask.all():
            return self
        at = np.flatnonzero(mask)
        columns = self.time[at], self.value[at], self.error[at], self.is_limit[at]
        return Points(*columns, np.searchsorted(at, self.offsets), self.bins[at])

    def are_differences(self) -> Bools:
        """Whether each curve goes so surely below zero that its zero is not that of the flux."""
        below = sums(self.value < -4 * np.nan_to_num(self.error), self.offsets)
        return np.asarray(below > np.maximum(0.02 * self.counts, 1))

    def spans(self) -> Floats:
        """The time from each curve's first point to its last."""
        span, filled = np.zeros(len(self.counts)), self.counts > 0
        span[filled] = (
            self.time[self.offsets[1:][filled] - 1] - self.time[self.offsets[:-1][filled]]
        )
        return span


def without_outliers(curves: LightCurveCollection) -> tuple[LightCurveCollection, list[str]]:
    """The curves less their `lone_outliers`, and a note that names those."""
    if not (is_lone := lone_outliers(curves)).any():
        return curves, []
    at = np.flatnonzero(is_lone)
    shown = [
        f"{curves.columns['flux'][each]:.2f} mag at MJD {format_date(curves.columns['time'][each])}"
        + (f" in {label_of(curves, curves.curve_index[each])}" if len(curves) > 1 else "")
        for each in at[:3]
    ]
    more = f" and {len(at) - len(shown):,} more" if len(at) > len(shown) else ""
    note = f"Left out as lone outliers, but for the flare search: {', '.join(shown)}{more}."
    return curves.select_bins(~is_lone), [note]


def mean_magnitudes(curves: LightCurveCollection) -> Floats:
    """Each curve's mean magnitude, which `in_flux` takes as a flux of one."""
    points = Points.measured(curves)
    return ratio(sums(points.value, points.offsets), points.counts)


def in_flux(curves: LightCurveCollection) -> LightCurveCollection:
    """Magnitudes as fluxes with no unit. Other curves are returned as they are."""
    if curves.quantity != "magnitude":
        return curves
    columns, zero = dict(curves.columns), mean_magnitudes(curves)[curves.curve_index]
    for name in {"flux", "flux_ul", "flux_fit"} & set(columns):
        columns[name] = np.exp(np.clip(LN_FLUX_PER_MAG * (columns[name] - zero), -100, 100))
    columns["flux_err"] = -LN_FLUX_PER_MAG * columns["flux"] * columns["flux_err"]
    return curves.replace(columns=columns, unit=None)


@dataclass(frozen=True)
class Series:
    """One curve for the methods that simulate. Brighter is higher, and unknown errors are zero."""

    time: Floats
    value: Floats
    error: Floats
    is_limit: Bools
    bins: Ints
    seed: int
    """From the name and the times, so that neither units nor other curves change the draws."""

    @classmethod
    def of(cls, curves: LightCurveCollection, row: int, *, thin: bool = True) -> Series:
        """The curve in this row. Raises `InputError` if it has too little to simulate."""
        own = slice(*curves.offsets[row : row + 2])
        one = curves.replace(
            columns={name: values[own] for name, values in curves.columns.items()},
            offsets=np.array([0, own.stop - own.start]),
            sources={"name": [""]},
        )
        points = Points.with_limits(one)
        if thin and len(points.time):
            is_loose = points.error > max(
                _LOOSE_ERROR * np.median(points.error), points.value.std()
            )
            is_plain = np.abs(points.value - np.median(points.value)) < 3 * points.error
            points = points.where(~(is_loose & is_plain))
        count = len(np.unique(points.time[~points.is_limit]))
        if count < MIN_MEASUREMENTS:
            raise InputError(f"expected {MIN_MEASUREMENTS} or more measurements, found {count}")
        if np.ptp(points.value) == 0:
            raise InputError("every value is the same")
        value = -points.value if curves.quantity == "magnitude" else points.value
        name = str(curves.source_columns()["name"][row])
        seed = zlib.crc32(name.encode() + np.round(np.diff(points.time), 3).tobytes())
        error = np.nan_to_num(points.error)
        series = cls(points.time, value.astype(float), error, points.is_limit, points.bins, seed)
        return series._averaged() if thin else series

    def _averaged(self) -> Series:
        """A curve with more points than a simulation has cells, averaged in that many bins."""
        width = np.ptp(self.time) / (MAX_CELLS - 1)
        cell = np.rint((self.time - self.time[0]) / width).astype(int)
        _, first, where, count = np.unique(
            cell, return_index=True, return_inverse=True, return_counts=True
        )
        if len(count) < MIN_MEASUREMENTS:
            raise InputError("the points lie in a few short runs far apart; take one at a time")
        if len(self.time) <= MAX_CELLS:
            return self
        return replace(
            self,
            time=self.time[0] + cell[first] * width,
            value=np.bincount(where, self.value) / count,
            error=np.sqrt(np.bincount(where, self.error**2)) / count,
            is_limit=np.bincount(where, self.is_limit) == count,
            bins=self.bins[first],
        )

    @property
    def noise_freedom(self) -> float:
        """How far, in ln power, the noise may be from the errors. A limit's is only a guess."""
        return float(0.1 + self.is_limit.mean())

    def random(self, random_state: int | None, *others: Series) -> np.random.Generator:
        """The generator for this curve, or for it and its partners."""
        if random_state is None:
            return np.random.default_rng()
        return np.random.default_rng([random_state, self.seed, *(each.seed for each in others)])
