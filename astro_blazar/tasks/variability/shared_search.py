"""Finding the steps and bad nights that the curves of one band share.

Each test counts curves, not points, since red noise ties together the points of one curve.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from astropy.table import Table

from astro_blazar.lightcurves import LightCurveCollection, average_runs
from astro_blazar.tasks.variability.magnitudes import MAD_TO_SIGMA, medians
from astro_blazar.tasks.variability.noise import FACTOR_RANGE
from astro_blazar.utils import Bools, Floats, Ints, ratio

STEP, OFFSET_NIGHT, NOISY_NIGHT = "step", "offset night", "noisy night"
FAULT_TYPES = [
    ("band", "U1"),
    ("fault", "U12"),
    ("time", float),
    ("offset", float),
    ("curves", int),
]
#: Its time, its size, and the number of steady curves that span it.
Step = tuple[float, float, int]

MIN_CURVES = 10
_MIN_STEADY, _STEADY_ERRORS = 5, 1.5
_MIN_NIGHTS = 6
_MAX_STEPS = 8
_MAX_STEP_MAGNITUDES = 0.5
_SIGMAS = 5.0
#: How much likelier, as a logarithm, a step must be than none and than its opposite.
_LEAST_EVIDENCE = 12.0
#: The shares of the curves that may have a step, such as all or those on one detector.
_SHARES = np.array([0.25, 0.5, 0.98])[:, None, None]
_NOISY_SHARE = 0.25
_LEAST_CONSTANTS, _MOST_OUTLIERS = 3, 0.05


@dataclass(frozen=True)
class _Nights:
    """One magnitude for each curve and night."""

    curves: LightCurveCollection
    night: Ints
    starts: Floats
    """The MJD at which each night begins."""

    @classmethod
    def of(cls, curves: LightCurveCollection) -> Self:
        # The date changes at the hour at which least was observed.
        hours = np.bincount((curves.columns["time"] % 1 * 24).astype(int), minlength=24)
        noon = (np.argmin(sum(np.roll(hours, shift) for shift in range(-3, 4))) + 0.5) / 24
        days = np.floor(curves.columns["time"] - noon)
        curves = average_runs(curves, np.diff(days, prepend=np.inf) != 0)
        curves = curves[curves.lengths >= _MIN_NIGHTS]
        days, night = np.unique(np.floor(curves.columns["time"] - noon), return_inverse=True)
        return cls(curves, night, days + noon)

    def between(self, start: float, stop: float) -> "_Nights":
        """The nights in this stretch, of the curves that have four or more there."""
        time = self.curves.columns["time"]
        inside = (time > start) & (time < stop)
        is_long = self.curves.count(inside) >= 4
        night = self.night[inside & is_long[self.curves.curve_index]]
        return _Nights(self.curves.select_bins(inside)[is_long], night, self.starts)

    def steady_but_for_a_step(self) -> "_Nights":
        """The nights of the curves that two levels describe to within their errors."""
        curves, curve = self.curves, self.curves.curve_index
        value, error = _centred(curves, curves.columns["flux"])[0], curves.columns["flux_err"]
        value -= (np.bincount(curve, value) / curves.lengths)[curve]
        before, count = np.arange(len(curve)) - curves.offsets[curve] + 1, curves.lengths[curve]
        explained = ratio(value.cumsum() ** 2 * count, before * (count - before), 0)
        left = np.bincount(curve, value**2) - np.maximum.reduceat(explained, curves.offsets[:-1])
        is_steady = left < _STEADY_ERRORS**2 * np.bincount(curve, error**2)
        return _Nights(curves[is_steady], self.night[is_steady[curve]], self.starts)

    def residuals(self, faults: Table) -> tuple[Floats, Floats]:
        """The corrected magnitudes about each curve's median, and each curve's scatter."""
        curves = self.curves
        offset = offsets_at(faults, curves.columns["time"])[0]
        if len(faults):
            offset *= shows_offsets(curves, offset)[curves.curve_index]
        return _centred(curves, curves.columns["flux"] - offset)


def find_faults(magnitudes: LightCurveCollection, band: str) -> Table:
    """The faults in order of time. Offsets are in magnitudes, so a positive one is fainter."""
    nights = _Nights.of(magnitudes)
    faults = Table(dtype=[("band", f"U{len(band) + 1}"), *FAULT_TYPES[1:]])
    if len(nights.curves) < MIN_CURVES:
        return faults

    def with_steps(others: Table, steps: list[Step]) -> Table:
        joined = others.copy()
        for step in steps:
            joined.add_row((band, STEP, *step))
        return joined

    # Where most curves vary, they hide a step that the few constant ones show plainly.
    plain = _steps(nights.steady_but_for_a_step(), _MIN_STEADY)
    stepped = with_steps(faults, _steps(nights, MIN_CURVES) or plain)
    faults = stepped if len(stepped) and _shows_in_constants(nights, stepped) else faults
    for row in _bad_nights(nights, faults):
        faults.add_row((band, *row))
    faults.sort("time", kind="stable")
    if not _leaves_them_steady(nights, faults):
        faults = with_steps(faults[faults["fault"] == NOISY_NIGHT], plain)
        faults.sort("time", kind="stable")
    return faults


def offsets_at(faults: Table, time: Floats) -> tuple[Floats, Bools]:
    """The offset at each time, and whether its night is to be kept."""
    kind, start, size = (np.asarray(faults[name]) for name in ("fault", "time", "offset"))
    steps, nights = kind == STEP, kind != STEP
    offset = np.append(0, size[steps].cumsum())[np.searchsorted(start[steps], time, side="right")]
    latest = np.searchsorted(start[nights], time, side="right")
    latest[time >= np.append(np.inf, start[nights] + 1)[latest]] = 0
    is_kept = np.append(True, kind[nights] != NOISY_NIGHT)[latest]
    return offset + np.append(0, size[nights])[latest], is_kept


def shows_offsets(magnitudes: LightCurveCollection, offset: Floats) -> Bools:
    """False for a curve that is plainly steadier as it is, as one from another detector may be."""
    curve, flux = magnitudes.curve_index, magnitudes.columns["flux"]
    (before, first), (after, second) = (_centred(magnitudes, f) for f in (flux, flux - offset))
    scatter = np.minimum(first, second)[curve]
    cost = np.log1p((after / scatter) ** 2 / 4) - np.log1p((before / scatter) ** 2 / 4)
    return np.bincount(curve, 2.5 * cost, len(magnitudes)) < 2


def _shows_in_constants(nights: _Nights, steps: Table) -> bool:
    """Outbursts that crowd in time can pass for a step, but none of them is constant without it."""
    curves, curve = nights.curves, nights.curves.curve_index
    before, after = (nights.residuals(each)[0] for each in (steps[:0], steps))
    is_far = np.abs(after) > 2 * _most_noise(curves)[curve]
    is_constant = curves.count(is_far) <= _MOST_OUTLIERS * curves.lengths
    gains = np.bincount(curve, np.abs(after)) < 0.95 * np.bincount(curve, np.abs(before))
    return bool(np.sum(is_constant & gains) >= _LEAST_CONSTANTS)


def _leaves_them_steady(nights: _Nights, faults: Table) -> bool:
    """If the curves that gain most still vary, they merely happen to vary alike."""
    before, after = (nights.residuals(each)[1] for each in (faults[:0], faults))
    still_varies = (after > _most_noise(nights.curves))[after < 0.7 * before]
    return len(still_varies) < MIN_CURVES or bool(still_varies.mean() < 0.5)


def _most_noise(curves: LightCurveCollection) -> Floats:
    """The scatter beyond which a curve varies, or NaN if it has no errors."""
    return FACTOR_RANGE[1] * medians(curves, curves.columns["flux_err"])


def _centred(curves: LightCurveCollection, values: Floats) -> tuple[Floats, Floats]:
    offset = values - medians(curves, values)[curves.curve_index]
    error = medians(curves, np.nan_to_num(curves.columns["flux_err"]))
    scatter = MAD_TO_SIGMA * medians(curves, np.abs(offset))
    return offset, np.maximum(scatter, 0.7 * error + 1e-5)


def _quiet_scatter(scatter: Floats) -> float:
    """An offset below this makes no curve look variable."""
    return float(np.quantile(scatter, 0.05))


def _steps(nights: _Nights, least: int) -> list[Step]:
    """Split the time at its strongest step, then each side likewise, and measure them all."""
    edges, windows = [-np.inf, np.inf], [(-np.inf, np.inf)]
    while windows and len(edges) < _MAX_STEPS + 2:
        start, stop = windows.pop(0)
        if found := _best_step(nights.between(start, stop), least, steady_only=False):
            edges.append(found[0])
            windows += [(start, found[0]), (found[0], stop)]
    edges.sort()
    steps: list[Step] = []
    # Between its neighbours, a step is free of the others.
    for stop in edges[2:]:
        start = steps[-1][0] if steps else -np.inf
        if found := _best_step(nights.between(start, stop), least, steady_only=True):
            steps.append(found)
    return steps


def _best_step(nights: _Nights, least: int, *, steady_only: bool) -> Step | None:
    curves, curve = nights.curves, nights.curves.curve_index
    if len(curves) < least:
        return None
    value, scatter = _centred(curves, curves.columns["flux"])
    before, after = np.roll(value, 1), np.roll(value, -1)
    smooth = np.clip(value, np.minimum(before, after), np.maximum(before, after))
    value = smooth + np.clip(value - smooth, -2 * scatter[curve], 2 * scatter[curve])
    value -= (np.bincount(curve, value) / curves.lengths)[curve]

    # The sum of a curve's first k of n residuals has the variance k (n - k) / n.
    weight = np.maximum(scatter, _quiet_scatter(scatter))[curve] ** -2.0
    rank, count = np.arange(len(curve)) - curves.offsets[curve], curves.lengths[curve]
    total = np.bincount(nights.night, weight * value).cumsum()[:-1]
    variance = np.bincount(nights.night, weight * (count - 2 * rank - 1) / count).cumsum()[:-1]
    first = 1 + int(np.argmax(total**2 / np.maximum(variance, weight.max())))

    is_after = nights.night >= first
    n_after = np.bincount(curve, is_after)
    leverage = ratio(curves.lengths, n_after * (curves.lengths - n_after), 0)
    jump = np.bincount(curve, value * is_after) * leverage
    left = value - jump[curve] * (is_after - (n_after / curves.lengths)[curve])
    noise = _centred(curves, left)[1]
    spans = (n_after > 1) & (n_after < curves.lengths - 1)
    if steady_only:
        spans &= ~(noise > _most_noise(curves))
    if spans.sum() < least:
        return None
    size = _shared_jump(jump[spans], (noise * np.sqrt(leverage))[spans])
    if not _quiet_scatter(scatter) < abs(size) < _MAX_STEP_MAGNITUDES:
        return None
    return float(nights.starts[first - 1] + 1 + nights.starts[first]) / 2, size, int(spans.sum())


def _shared_jump(jump: Floats, error: Floats) -> float:
    """The jump that many of the curves have in common, or zero."""

    def density(size: Floats | float) -> Floats:
        return np.asarray((1 + ((jump - size) / error) ** 2 / 8) ** -4.5)

    def evidence(sizes: Floats) -> Floats:
        mixed = _SHARES * density(sizes[:, None]) / density(0) + 1 - _SHARES
        # To say that only some curves have a step, each must be able to show it.
        is_allowed = (_SHARES[:, 0] == _SHARES.max()) | (np.abs(sizes) > 3 * np.median(error))
        return np.where(is_allowed, np.log(np.clip(mixed, 0.02, 50)).sum(axis=2), -np.inf)

    sizes = np.quantile(jump, np.linspace(0.05, 0.95, 37))
    found = evidence(sizes)
    at_share, at_size = np.unravel_index(found.argmax(), found.shape)
    size, share = sizes[at_size], _SHARES[at_share, 0, 0]
    rival = float(evidence(np.array([-size])).max(initial=0))
    # Red noise makes jumps of both signs, which many curves can leave unequal by chance.
    if found.max() < _LEAST_EVIDENCE + 2 * rival + _SIGMAS * np.sqrt(rival):
        return 0.0
    for _ in range(10):
        has_it = share * density(size) / (share * density(size) + (1 - share) * density(0))
        size = np.average(jump, weights=has_it / (8 * error**2 + (jump - size) ** 2))
    # Outbursts near one end of the curves give a tail of jumps, where a step gives a peak.
    at_size_of, beyond = (np.mean(np.abs(jump - size * n) < 1.5 * error) for n in (1, 2))
    is_peak = share == _SHARES.max() or at_size_of > max(0.15, 4 * beyond)
    return float(size) if is_peak else 0.0


def _bad_nights(nights: _Nights, steps: Table) -> list[tuple[str, float, float, int]]:
    curves, curve, night = nights.curves, nights.curves.curve_index, nights.night
    value, scatter = nights.residuals(steps)
    error = np.nan_to_num(curves.columns["flux_err"])
    sigma = scatter[curve] * np.maximum(ratio(error, medians(curves, error)[curve], 1), 1)
    weight = np.maximum(sigma, _quiet_scatter(scatter)) ** -2.0
    count, total = np.bincount(night), np.bincount(night, weight)

    order = np.lexsort((value, night))
    offset = value[order][np.searchsorted(weight[order].cumsum(), total.cumsum() - total / 2)]
    for _ in range(3):
        left = np.clip(value - offset[night], -2 * sigma, 2 * sigma)
        offset += np.bincount(night, weight * left) / total
    offset_error = np.sqrt(np.maximum(np.bincount(night, (weight * left) ** 2), total)) / total
    far = np.bincount(night, weight * (np.abs(value - offset[night]) > 3 * sigma)) / total
    effective = total**2 / np.bincount(night, weight**2)

    usual = max(np.average(far, weights=count), 0.05)
    is_noisy = far > np.maximum(_NOISY_SHARE, usual + _SIGMAS * np.sqrt(usual / effective))
    least = np.maximum(_SIGMAS * offset_error, _quiet_scatter(scatter))
    is_bad = (count >= MIN_CURVES) & (effective > 4) & (is_noisy | (np.abs(offset) > least))
    return [
        (NOISY_NIGHT if is_noisy[at] else OFFSET_NIGHT, nights.starts[at], offset[at], count[at])
        for at in np.flatnonzero(is_bad)
    ]
