"""What many curves do at once is the survey's doing: steps in the zero point, and bad nights."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from astropy.table import Table, vstack

from astro_blazar.learning.estimators import Arrays
from astro_blazar.lightcurves import LightCurveCollection
from astro_blazar.tasks.variability import shared_search
from astro_blazar.tasks.variability.faint import are_photon_fits
from astro_blazar.tasks.variability.magnitudes import (
    MAGNITUDES_PER_LN,
    as_magnitudes,
    measurements,
)
from astro_blazar.tasks.variability.noise import bands_of
from astro_blazar.tasks.variability.shared_search import FAULT_TYPES
from astro_blazar.utils import plain_array

_PREFIX = "shared/"


@dataclass(frozen=True)
class SharedFaults:
    """The faults of a sample, one a row of ``table``."""

    table: Table

    @classmethod
    def none(cls) -> Self:
        """No fault at all."""
        return cls(Table(dtype=FAULT_TYPES))

    @classmethod
    def fit(cls, curves: LightCurveCollection) -> Self:
        """Search each band by itself. Fits to counted photons have no zero point to go wrong."""
        if are_photon_fits(curves):
            return cls.none()
        magnitudes, bands = as_magnitudes(curves), bands_of(curves)
        tables = [cls.none().table]
        for band, count in zip(*np.unique(bands, return_counts=True), strict=True):
            if count >= shared_search.MIN_CURVES:
                tables.append(shared_search.find_faults(magnitudes[bands == band], str(band)))
        return cls(vstack(tables))

    def corrected(self, curves: LightCurveCollection) -> LightCurveCollection:
        """The measurements, less the nights of excess scatter and the offsets that they show."""
        if not len(self.table):
            return curves
        curves, bands = measurements(curves), bands_of(curves)
        time = curves.columns["time"]
        offset, is_kept = np.zeros(len(time)), np.ones(len(time), dtype=bool)
        for band in np.unique(self.table["band"]):
            own = (bands == band)[curves.curve_index]
            faults = self.table[self.table["band"] == band]
            offset[own], is_kept[own] = shared_search.offsets_at(faults, time[own])
        curves, offset = curves.select_bins(is_kept), offset[is_kept]
        offset *= shared_search.shows_offsets(as_magnitudes(curves), offset)[curves.curve_index]
        flux, error = curves.columns["flux"], curves.columns["flux_err"]
        if curves.quantity == "magnitude":
            return curves.replace(columns={**curves.columns, "flux": flux - offset})
        gain = np.exp(offset / MAGNITUDES_PER_LN)
        return curves.replace(
            columns={**curves.columns, "flux": flux * gain, "flux_err": error * gain}
        )

    def export(self) -> Arrays:
        """The columns as arrays."""
        return {_PREFIX + name: plain_array(column) for name, column in self.table.items()}

    @classmethod
    def restore(cls, arrays: Arrays) -> Self:
        """The inverse of `export`. The first release stored no faults."""
        if _PREFIX + "band" not in arrays:
            return cls.none()
        return cls(Table({name: arrays[_PREFIX + name] for name, _ in FAULT_TYPES}))
