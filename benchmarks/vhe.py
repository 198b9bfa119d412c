"""From GeV to TeV: VERITAS's nights, the discoveries, and the responses beside gammapy."""

import warnings
from dataclasses import replace
from functools import cache

import astropy.units as u
import numpy as np
from astropy.coordinates import SkyCoord
from astropy.table import Table
from astropy.time import Time
from scipy.special import ndtr, ndtri

import astro_blazar as ab
from astro_blazar.lightcurves import running_means
from astro_blazar.observing.refit import CTAO_FILES
from astro_blazar.observing.spectra import ENERGIES, crab_spectrum
from astro_blazar.observing.telescopes import telescope_of
from astro_blazar.tasks.forecasting.dated import last_good_bins
from astro_blazar.tasks.vhe import VheForecast, predict_vhe
from astro_blazar.tasks.vhe.prediction import LATENCY
from astro_blazar.tasks.vhe.relation import Relation, shipped_relation
from astro_blazar.tasks.vhe.sources import Sources, catalog
from astro_blazar.tasks.vhe.states import States
from astro_blazar.tasks.vhe.training import Nights, fit_relation

from . import harness


@cache
def _curves():
    return ab.read(harness.lcr_folder("3day")), ab.read(harness.lcr_folder("free-index-3day"))


def _nights(curves, spectra):
    return Nights.of(Table.read(harness.data() / "vhe" / "vtscat_nights.csv"), curves, spectra)


def _without_each_source(nights):
    return {name: fit_relation(nights[nights.source != name]) for name in np.unique(nights.source)}


def _left_out(nights, relations):
    """ln of each night's quantiles, by the relation that never saw its source."""
    quantiles = np.empty((len(nights.flux), 399))
    for name, relation in relations.items():
        rows = nights.source == name
        sigmas = ndtri(np.arange(1, 400)[:, None] / 400)
        deviation = VheForecast(nights.states[rows], relation).deviation(sigmas)
        quantiles[rows] = (nights[rows].ln_median(relation) + deviation).T
    return quantiles


def _print_errors(title, nights, median):
    seen = nights.is_significant
    misses, source = np.log10(nights.flux[seen]) - median[seen] / np.log(10), nights.source[seen]
    by_source = [np.mean(misses[source == name] ** 2) for name in np.unique(source)]
    print(
        f"{title}: rms {np.sqrt(np.mean(misses**2)):.3f} dex on {seen.sum()} nights, "
        f"{np.sqrt(np.mean(by_source)):.3f} over {len(by_source)} sources weighted equally"
    )


def _print_coverage(nights, true):
    rank = ndtr((nights.flux[:, None] - true) / nights.error[:, None]).mean(axis=1)
    is_limit = np.isnan(nights.flux)
    under_limit = (true < nights.limit[:, None]).mean(axis=1)
    for level in (0.68, 0.9):
        inside = np.where(is_limit, under_limit > (1 - level) / 2, np.abs(rank - 0.5) < level / 2)
        print(
            f"The {level:.0%} band covers {inside.mean():.1%} of {len(inside)} nights, and "
            f"{inside[~is_limit].mean():.1%} of the {(~is_limit).sum()} with a flux"
        )
    over = (rank > 0.95)[~is_limit].mean()
    print(f"{over:.1%} of the fluxes lie above the 90% band")
    print(
        f"The median is above {np.mean(rank[~is_limit] < 0.5):.0%} of the fluxes "
        f"and {np.mean(under_limit[is_limit] < 0.5):.0%} of the limits"
    )


def vhe_nights():
    curves, spectra = _curves()
    nights = _nights(curves, spectra)
    usual = replace(nights, states=States.usual(nights.states.sources))
    _print_errors("The absorbed catalog spectrum", nights, usual.ln_median(Relation()))
    _print_errors("Scaled and tilted, with nothing learned", nights, nights.ln_median(Relation()))
    relations = _without_each_source(nights)
    quantiles = _left_out(nights, relations)
    _print_errors("Leaving the source out", nights, np.median(quantiles, axis=1))
    _print_coverage(nights, np.exp(quantiles))
    others = {"With no free index": (curves, None), "With free-index curves alone": (spectra, None)}
    for title, inputs in others.items():
        other = _nights(*inputs)
        _print_errors(title, other, np.median(_left_out(other, relations), axis=1))
    print(fit_relation(nights))


def _usual_trigger(curves, curve, time):
    """(flux - mean) / RMS of the last bin if it is a detection, and z is not known to be over 1."""
    flux, measured = curves.columns["flux"], curves.is_measurement()
    last = last_good_bins(curves, curves.cadences, curve, time - LATENCY)
    (mean, square), _ = running_means(curves, [flux, flux**2], 1.0 * measured, np.inf, last)
    is_near = ~(np.asarray(curves.sources["redshift"]) > 1)[curve]
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(
            is_near & (last >= 0) & curves.is_detection()[last],
            (flux[last] - mean) / (square - mean**2) ** 0.5,
            -9,
        )


def vhe_discoveries():
    """Each discovery's rank among the sources not yet discovered, by the best score that month."""
    curves, spectra = _curves()
    relations = _without_each_source(_nights(curves, spectra))
    table = Table.read(harness.data() / "vhe" / "tev_discoveries.csv")
    positions = SkyCoord(curves.sources["ra"], curves.sources["dec"])
    row, apart, _ = SkyCoord(table["ra"], table["dec"], unit="deg").match_to_catalog_sky(positions)
    row, month = row[apart.deg < 0.15], np.array(table["announced"], "M8[M]")[apart.deg < 0.15]
    announced = np.full(len(curves), np.datetime64("2100-01"))
    announced[row] = month
    scored = (month >= np.datetime64("2008-12")) & (month < np.datetime64("2024-01"))
    row, month = row[scored], month[scored]
    start, stop = (Time(m.astype("M8[D]")).mjd for m in (month, month + np.timedelta64(1, "M")))
    # Just after each 3-day bin is published.
    dates = 54683.01 + LATENCY + 3 * np.arange(2000)
    windows = (dates >= start[:, None] - 30) & (dates <= stop[:, None])
    dates, windows = dates[windows.any(axis=0)], windows[:, windows.any(axis=0)]

    titles = ("The usual trigger", "The absorbed catalog spectrum", "vhe_flux")
    best = np.empty((len(titles), len(row), len(curves)))
    for block in np.array_split(np.arange(len(curves)), 10):
        curve, time = np.arange(len(block)).repeat(len(dates)), np.tile(dates, len(block))
        states = predict_vhe(curves[block], curve, time, spectra[curves.names[block]]).states
        trigger = _usual_trigger(curves[block], curve, time)
        usual = VheForecast(States.usual(Sources.of(curves[block])), Relation()).flux()[curve]
        for event, window in enumerate(windows):
            rows = np.tile(window, len(block))
            relation = relations.get(curves.names[row[event]], shipped_relation())
            scores = [trigger[rows], usual[rows], VheForecast(states[rows], relation).flux()]
            scores = np.nan_to_num(scores, nan=-9).reshape(len(titles), len(block), -1)
            best[:, event, block] = scores.max(axis=2)
    for title, scores in zip(titles, best, strict=True):
        is_ahead = scores > scores[np.arange(len(row)), row, None]
        ranks = 1 + (is_ahead & (announced >= month[:, None])).sum(axis=1)
        top = f"{(ranks <= 10).sum()} of {len(ranks)} in the top 10"
        print(f"{title}: median rank {np.median(ranks):g}, {top}")


def _print_ratios(title, energy, ratios, core):
    inside = (energy > core[0]) & (energy < core[1])
    print(
        f"{title}: ours / theirs from {ratios[inside].min():.2f} to {ratios[inside].max():.2f} "
        f"over {core[0]}-{core[1]} GeV"
    )


def _gammapy_dataset(file, hours):
    """On and off counts in regions that hold 68% of the events, as in gammapy's tutorial."""
    from gammapy.data import FixedPointingInfo, Observation, observatory_locations
    from gammapy.datasets import SpectrumDataset, SpectrumDatasetOnOff
    from gammapy.irf import load_irf_dict_from_file
    from gammapy.makers import SpectrumDatasetMaker
    from gammapy.maps import MapAxis, RegionGeom

    warnings.simplefilter("ignore")
    axis = MapAxis.from_energy_edges(ENERGIES[3:36:2] * u.GeV)
    true = MapAxis.from_energy_bounds("10 GeV", "100 TeV", nbin=80, name="energy_true")
    irfs = load_irf_dict_from_file(harness.data() / "vhe" / "instruments" / file)
    # The files hold a probability for each bin where the format asks for a density.
    irfs["edisp"].normalize()
    observation = Observation.create(
        pointing=FixedPointingInfo(fixed_icrs=SkyCoord(0, 0, unit="deg")),
        irfs=irfs,
        livetime=hours * u.h,
        location=observatory_locations["ctao_north"],
    )
    region = RegionGeom.create("icrs;circle(0, 0.5, 0.1)", axes=[axis])
    maker = SpectrumDatasetMaker(selection=["exposure", "edisp", "background"])
    dataset = maker.run(SpectrumDataset.create(geom=region, energy_axis_true=true), observation)
    dataset.exposure *= 0.68
    radii = observation.psf.containment_radius(
        energy_true=axis.center, offset=0.5 * u.deg, fraction=0.68
    )
    dataset.background *= ((radii / (0.1 * u.deg)).to_value("") ** 2).reshape(-1, 1, 1)
    return SpectrumDatasetOnOff.from_spectrum_dataset(
        dataset=dataset, acceptance=1, acceptance_off=5
    )


def vhe_sensitivity():
    from gammapy.estimators import SensitivityEstimator
    from gammapy.modeling.models import LogParabolaSpectralModel

    table = Table.read(harness.data() / "vhe/instruments/magic/magic_sensitivity_2014.ecsv")
    energy, ours = telescope_of("magic").sensitivity(20, 50)
    tev = np.asarray(table["e_center"]) / 1000
    ours = np.exp(np.interp(np.log(1000 * tev), np.log(energy), np.log(ours)))
    theirs = tev * np.asarray(table["sensitivity_lima_3off"])
    # The table's Crab units were turned into fluxes with this spectrum (Aleksic et al. 2015).
    its_crab = 3.23e-11 * tev ** (1 - 2.47 - 0.24 * np.log10(tev))
    in_crabs = ours / crab_spectrum(1000 * tev) / (theirs / its_crab)
    _print_ratios("MAGIC, in Crab units", 1000 * tev, in_crabs, (100, 10_000))
    _print_ratios("MAGIC, in flux", 1000 * tev, ours / theirs, (100, 10_000))

    crab = LogParabolaSpectralModel.from_log10("3.39e-11 TeV-1 cm-2 s-1", "1 TeV", 2.51, 0.21)
    # From twice the energy at which the Crab's rate peaks.
    cores = {"ctao-north": (56, 90, 224), "ctao-south": (142, 224, 710)}
    for site, files in CTAO_FILES.items():
        for zenith, lowest in zip((20, 40, 60), cores[site], strict=True):
            for hours in (5, 50):
                dataset = _gammapy_dataset(files.format(zenith), hours)
                table = SensitivityEstimator(spectral_model=crab).run(dataset)
                energy = table["e_ref"].quantity.to_value("GeV")
                theirs = table["e2dnde"].quantity.to_value("GeV cm-2 s-1") / energy
                ours = np.log(telescope_of(site).sensitivity(zenith, hours, first=1))
                ratios = np.exp(np.interp(np.log(energy), *ours)) / theirs
                _print_ratios(f"{site}, {zenith} deg, {hours} h", energy, ratios, (lowest, 10_000))


def vhe_hours():
    """The best cut's hours to 5 sigma for 1,000 absorbed spectra, with the response at hand."""
    from gammapy.modeling import models
    from gammapy.stats import WStatCountsStatistic

    from astro_blazar.observing.absorption import optical_depth

    sources = Sources.of(catalog())
    sources = sources[sources.redshift_basis == "4LAC"][:1000]
    telescope, dataset = (
        telescope_of("ctao-north"),
        _gammapy_dataset(CTAO_FILES["ctao-north"].format(20), 1),
    )
    background = dataset.background.data.ravel()[::-1].cumsum()
    # Its own tables of the background light are a download, so it is handed ours.
    depths = optical_depth(sources.redshifts[:, 0], ENERGIES)

    def ours():
        exposure = telescope.exposure(np.full((len(sources), 1), 20), 1)
        return VheForecast(States.usual(sources), Relation()).hours_to_5sigma(exposure)

    def one(row):
        pivot = sources.pivot[row] * u.GeV
        spectrum = models.LogParabolaSpectralModel(
            amplitude=np.exp(sources.ln_norm[row]) / u.cm**2 / u.s / pivot,
            reference=pivot,
            alpha=sources.alpha[row],
            beta=sources.beta[row],
        ) * models.TemplateSpectralModel(
            ENERGIES * u.GeV, np.exp(-depths[row].clip(max=80)) * u.one
        )
        dataset.models = models.SkyModel(spectral_model=spectrum)
        excess = dataset.npred_signal().data.ravel()[::-1].cumsum()
        sigma = WStatCountsStatistic(excess + background, 5 * background, 0.2).sqrt_ts
        hours = np.maximum((5 / sigma) ** 2, 10 / excess)
        return np.where(excess >= 0.05 * background, hours, np.inf).min()

    def theirs():
        return np.array([one(row) for row in range(len(sources))])

    mine, peers = harness.compare("Hours to 5 sigma, 1,000 sources", ours, "gammapy", theirs)
    both = (mine < 500) & (peers < 500)
    low, middle, high = np.percentile(mine[both] / peers[both], [16, 50, 84])
    print(f"ours / theirs for {both.sum()} under 500 h: {middle:.2f}, {low:.2f} to {high:.2f}")


CASES = [vhe_hours]
SCORES = [vhe_nights, vhe_discoveries, vhe_sensitivity]
