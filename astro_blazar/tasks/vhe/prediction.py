"""The predictive distribution of a VHE spectrum, and what a telescope would make of it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import astropy.units as u
import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from astro_blazar.errors import InputError
from astro_blazar.lightcurves import LightCurveCollection
from astro_blazar.observing.absorption import DEFAULT_MODEL, check_model, optical_depth
from astro_blazar.observing.spectra import ENERGIES, crab_flux, energies_above, ln_integral
from astro_blazar.observing.telescopes import Exposure, Telescope
from astro_blazar.tasks.forecasting.dated import Forecasts
from astro_blazar.tasks.vhe.redshifts import N_VALUES, RedshiftsLike
from astro_blazar.tasks.vhe.relation import Relation, shipped_relation
from astro_blazar.tasks.vhe.states import States, states_at
from astro_blazar.utils import Bools, Floats, Ints, Texts

#: In days, from the end of a bin until it is published.
LATENCY = 16 / 24
VHE = 100 * u.GeV
ENERGY_RANGE = (1 * u.GeV, 30 * u.TeV)
_MIDDLE = N_VALUES // 2
_ROWS_PER_BATCH = 256
_NODES, _WEIGHTS = (np.polynomial.legendre.leggauss(8) + np.array([[1], [0]])) / 2


@dataclass(frozen=True)
class VheForecast:
    """A distribution of spectra for each of many sources and dates. `predict_vhe` makes one.

    At each of a source's equally likely redshifts, ln flux is normal about one spectrum, with a
    longer tail below it than above.
    Every method returns a plain array with a value for each row, NaN where `note` says why.
    """

    states: States
    relation: Relation
    ebl: str = DEFAULT_MODEL

    def __len__(self) -> int:
        return len(self.states)

    def __getitem__(self, rows: Ints | Bools | slice) -> Self:
        return replace(self, states=self.states[rows])

    @property
    def lat_ratio(self) -> Floats:
        """The forecast LAT flux over the source's mean."""
        return np.exp(self.states.level)

    @property
    def photon_index(self) -> Floats:
        """The LAT's recent photon index, or NaN with no free-index curve."""
        return self.states.usual_index + self.states.index_change

    @property
    def usual_index(self) -> Floats:
        """The mean of the same curve's indices."""
        return self.states.usual_index

    @property
    def redshift(self) -> Floats:
        """The median of the redshift's distribution."""
        return self.states.sources.redshifts[:, _MIDDLE]

    @property
    def redshift_basis(self) -> Texts:
        """``4LAC``, ``given``, ``uncertain``, ``lower limit`` or ``class``."""
        return self.states.sources.redshift_basis

    @property
    def note(self) -> Texts:
        """What was assumed, or why there is no answer."""
        return self.states.note

    @cached_property
    def scatter(self) -> Floats:
        """The deviation of ln flux above its median, at a known redshift."""
        return np.asarray(np.linalg.norm(self.relation.scatters(self.states), axis=0))

    def deviation(self, sigmas: Floats) -> Floats:
        """ln(flux / median) at these normal deviates, whose last axis is that of the rows."""
        is_below = sigmas < 0
        return self.scatter * sigmas * np.where(is_below, self.relation.stretch(self.states), 1)

    def sigmas(self, deviation: Floats) -> Floats:
        """The inverse of `deviation`."""
        stretch = np.where(deviation < 0, self.relation.stretch(self.states), 1)
        return np.asarray(deviation / stretch / self.scatter)

    def usual(self) -> Self:
        """The same sources at their mean LAT flux and hardness."""
        usual = States.usual(self.states.sources)
        return replace(self, states=replace(usual, level=0 * self.states.level))

    def ln_spectra(self, energy: Floats, values: slice = slice(None)) -> Floats:
        """The median ln(E dN/dE) as it arrives: ``[row, redshift, energy]``."""
        depth = optical_depth(self.states.sources.redshifts[:, values], energy, self.ebl)
        return self.relation.ln_spectrum(self.states, energy)[:, None] - depth

    def ln_fluxes(self, above: u.Quantity = VHE) -> Floats:
        """ln of the median flux above an energy, at each of the redshifts."""
        energy = energies_above(threshold_gev(above))
        return self._at_redshifts(energy, lambda ln_spectra, _: ln_integral(ln_spectra, energy))

    def flux(self, above: u.Quantity = VHE, share: ArrayLike = 0.5) -> Floats:
        """Photons per cm2 and s: the quantile ``share``, or a row for each of several."""
        return np.exp(self.quantile(self.ln_fluxes(above), share))

    def in_crabs(self, above: u.Quantity = VHE) -> Floats:
        """The median flux over the Crab Nebula's."""
        return self.flux(above) / crab_flux(threshold_gev(above))

    def usual_flux(self, above: u.Quantity = VHE) -> Floats:
        """The median flux when the LAT sees the source at its mean."""
        return self.usual().flux(above)

    def p_detect(
        self,
        exposure: Exposure,
        times_usual: ArrayLike | None = None,
        p_high: ArrayLike | None = None,
    ) -> Floats:
        """The chance of a detection in each row's exposure, jointly with any condition given.

        Parameters
        ----------
        exposure : Exposure
        times_usual : number or array, optional
            The flux above 100 GeV must also be over this many times its usual.
        p_high : array, optional
            The LAT flux must also lie in this top share of its forecast.
        """
        # Margins are put on the scale of the upper side, where the scatters add as normal ones.
        margins = -(self.sigmas(-self._ln_margins(exposure).T) * self.scatter).T
        lat, night, source = (each[:, None] for each in self.relation.scatters(self.states))
        offset: Floats = np.zeros((len(self), 1))
        weight = np.ones_like(offset)
        if p_high is None:
            night = np.hypot(lat, night)
        else:
            offset, weight = _upper_tail(offset, weight, lat, np.reshape(p_high, (-1, 1)))
        if times_usual is None:
            source = np.hypot(night, source)
        else:
            ends = np.array([threshold_gev(VHE)])
            now, usual = (self.relation.ln_spectrum(f.states, ends) for f in (self, self.usual()))
            needed = self.sigmas(np.log(times_usual) + (usual - now)[:, 0]) * self.scatter
            rise = offset - needed[:, None]
            offset, weight = _upper_tail(offset, weight, night, ndtr(rise / night))
        chance = (weight * ndtr((margins[:, :1] + offset) / source)).sum(axis=1)
        rows = np.flatnonzero(margins[:, 0] != margins[:, -1])
        for margin in margins[rows, 1:].T:
            sigmas = (margin[:, None] + offset[rows]) / source[rows]
            chance[rows] += (weight[rows] * ndtr(sigmas)).sum(axis=1)
        chance[rows] /= N_VALUES
        return np.asarray(chance)

    def hours_to_5sigma(self, exposure: Exposure, share: ArrayLike = 0.5) -> Floats:
        """At each track's mean rates: the quantile ``share``, or a row for each of several.

        Infinite where the excess stays under 5% of the background, and NaN with no track.
        """
        shares = 1 - np.ravel(share)
        ln_scales = self.deviation(ndtri(shares[:, None]))
        # The spectrum at the median redshift is scaled to be as detectable as the quantile.
        rows = np.flatnonzero(~self._has_one_redshift)
        margins = self[rows]._ln_margins(self._checked(exposure)[rows])
        ln_scales[:, rows] = self[rows].quantile(margins, shares) - margins[:, _MIDDLE]
        scales = np.exp(ln_scales.clip(max=100)).T
        hours = np.empty_like(scales)
        for batch in _batches(np.arange(len(self))):
            spectra = self[batch]._median_spectra() * scales[batch, :, None]
            hours[batch] = exposure[batch].hours_to_detect(spectra)
        return hours.T if np.ndim(share) else hours[:, 0]

    def progress(self, telescope: Telescope, zenith: Floats, moon: ArrayLike = 0) -> Floats:
        """The share of a detection that an hour at each step gives, at the median flux."""
        angle, lit = np.broadcast_arrays(zenith, moon)
        steps = telescope.exposure(angle.reshape(-1, 1), 1, lit.reshape(-1, 1))
        spectra = self._median_spectra().repeat(angle.shape[1], axis=0)
        hours = np.empty(angle.size)
        for rows in _batches(np.arange(angle.size)):
            hours[rows] = steps[rows].hours_to_detect(spectra[rows])[:, 0]
        return 1 / hours.reshape(angle.shape)

    def quantile(self, centres: Floats, share: ArrayLike) -> Floats:
        """Quantiles of the ln of anything in proportion to the flux, given at each redshift."""
        shares = np.reshape(share, (-1, 1))
        deviation = self.deviation(ndtri(shares))
        found = centres[:, 0] + deviation
        rows = np.flatnonzero(np.ptp(centres, axis=1) > 0)
        uncertain, centres = self[rows], centres[rows].T[:, None]
        low, high = (end + deviation[:, rows] for end in (centres.min(0), centres.max(0)))
        for _ in range(20):
            middle = (low + high) / 2
            is_short = ndtr(uncertain.sigmas(middle - centres)).mean(axis=0) < shares
            low, high = np.where(is_short, middle, low), np.where(is_short, high, middle)
        found[:, rows] = (low + high) / 2
        return np.asarray(found if np.ndim(share) else found[0])

    def _median_spectra(self) -> Floats:
        return np.exp(self.ln_spectra(ENERGIES, slice(_MIDDLE, _MIDDLE + 1)))

    @property
    def _has_one_redshift(self) -> Bools:
        return np.asarray(np.ptp(self.states.sources.redshifts, axis=1) == 0)

    def _checked(self, exposure: Exposure) -> Exposure:
        if len(exposure) != len(self):
            raise InputError(f"expected {len(self)} tracks, one a row, not {len(exposure)}")
        return exposure

    def _ln_margins(self, exposure: Exposure) -> Floats:
        self._checked(exposure)
        margins = self._at_redshifts(ENERGIES, lambda ln, rows: exposure[rows].margin(np.exp(ln)))
        return np.log(margins.clip(1e-100))

    def _at_redshifts(self, energy: Floats, measure: Callable[[Floats, Ints], Floats]) -> Floats:
        """``measure(ln_spectra, rows)`` at each redshift. A known one is worked out only once."""
        is_known = self._has_one_redshift
        found = np.full((len(self), N_VALUES), np.nan)
        for chosen, values in ((is_known, slice(1)), (~is_known, slice(None))):
            for rows in _batches(np.flatnonzero(chosen & np.isfinite(self.states.level))):
                found[rows] = measure(self[rows].ln_spectra(energy, values), rows)
        return found


def predict_vhe(
    curves: LightCurveCollection,
    curve: ArrayLike | None = None,
    mjd: ArrayLike | None = None,
    spectra: LightCurveCollection | None = None,
    redshifts: RedshiftsLike | None = None,
    ebl: str = DEFAULT_MODEL,
    latency: float | Floats = LATENCY,
    forecasts: Forecasts | None = None,
) -> VheForecast:
    """The VHE spectrum of ``curves[curve[i]]`` at ``mjd[i]``, for each ``i``.

    A row sees the bins that had ended ``latency`` days earlier, so ``-np.inf`` shows it all.
    By default each curve comes once, for the bin after its last. ``forecasts`` is the answer of
    `forecasts_at` for the same pairs, if it is at hand. `astro_blazar.vhe_flux` has the rest.
    """
    check_model(ebl)
    curve = np.arange(len(curves)) if curve is None else np.atleast_1d(curve).astype(int)
    if mjd is None:
        mjd, latency = next_bins(curves)[curve], -np.inf
    curve, time = np.broadcast_arrays(curve, np.asarray(mjd, dtype=float))
    states = states_at(curves, curve, time, time - latency, spectra, redshifts, forecasts)
    return VheForecast(states, shipped_relation(), ebl)


def next_bins(curves: LightCurveCollection) -> Floats:
    """The MJD of the middle of the bin after each curve's last, or 0 for an empty curve."""
    last = np.append(curves.columns["time"], 0)[np.where(curves.lengths, curves.offsets[1:], 0) - 1]
    return np.asarray(last + np.nan_to_num(curves.cadences))


def threshold_gev(above: u.Quantity | str) -> float:
    """An energy with its unit, in GeV."""
    low, high = ENERGY_RANGE
    try:
        energy = u.Quantity(above).to(u.GeV)
        if energy.isscalar and low <= energy <= high:
            return float(energy.value)
    except (TypeError, ValueError):
        pass
    raise InputError(
        f"expected one energy from {low:g} to {high:g} with its unit, such as '100 GeV', "
        f"not {str(above)!r}"
    )


def _upper_tail(
    offset: Floats, weight: Floats, width: Floats, share: Floats
) -> tuple[Floats, Floats]:
    """Quadrature nodes, after adding to each a normal deviate that lies in its top ``share``."""
    deviates = -ndtri(share.clip(1e-300)[..., None] * _NODES)
    shape = (len(offset), offset.shape[1] * len(_NODES))
    offsets = offset[..., None] + width[..., None] * deviates
    return offsets.reshape(shape), ((weight * share)[..., None] * _WEIGHTS).reshape(shape)


def _batches(rows: Ints) -> list[Ints]:
    return [rows[at : at + _ROWS_PER_BATCH] for at in range(0, len(rows), _ROWS_PER_BATCH)]
