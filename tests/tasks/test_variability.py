import pickle
import subprocess
import sys
import tracemalloc

import astropy.units as u
import numpy as np
import pytest
from astropy.table import Table
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up import assert_same_tables, curve_of, rng, survey, survey_table
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from variable_stars import (
    constants,
    flare_stars,
    half_yearly_times,
    miras,
    observed,
    quasars,
    random_times,
    rr_lyrae,
    seasonal_times,
    supernovae,
)

import astro_blazar as ab
from astro_blazar.learning.scores import binary_scores
from astro_blazar.tasks.variability import measures, rebuild
from astro_blazar.tasks.variability.recurrence import recurs
from astro_blazar_plugins.models.variability.som import SelfOrganisingMap

PAPER = {"features": "variability", "model": "som", "random_state": 0}
concatenate = ab.LightCurveCollection.concatenate


def judged(curves, **options):
    return ab.VariabilityDetector(**options).fit(curves).predict(curves)


def population(signal, size, cadence=random_times, seed=0, **options):
    time = cadence(rng(seed), size)
    return observed(time, signal(time, rng(seed + 1)), rng(seed + 2), **options)


@pytest.fixture(scope="module")
def sample():
    return survey(150, 18)


@pytest.fixture(scope="module")
def unlabelled(sample):
    return ab.VariabilityDetector().fit(sample[0])


def test_it_needs_no_labels_and_its_result_is_a_page(sample, unlabelled, tmp_path):
    result = pickle.loads(pickle.dumps(unlabelled.predict(sample[0])))
    assert binary_scores(sample[1], result["label"] == "variable")["f1"] > 0.97
    assert (np.diff(result.tables["objects"]["p_variable"]) <= 0).all()
    assert {*result.plots, *result.tables} <= set(result.captions)
    assert result.lead in result.write(tmp_path / "page.html").read_text()


@pytest.mark.parametrize("points", [12, 100])
def test_small_errors_and_outliers_are_not_variability(points):
    result = judged(survey(1000, points, share=0, understated=2, outliers=0.01)[0])
    assert result.metrics["n_variable"] < 10
    assert np.median(result.tables["error factors"]["factor"]) == pytest.approx(2, rel=0.15)


def test_strong_scatter_is_variability_alone_as_in_a_mixed_sample():
    time = half_yearly_times(rng(), 50)
    blazars = observed(time, rng(1).normal(0, 0.4, time.shape), rng(2), error=0.02)
    mixed = concatenate([blazars, population(constants, 450, half_yearly_times, prefix="star")])
    alone, among = judged(blazars), judged(mixed)
    assert set(alone["label"]) == set(among["label"][:50]) == {"variable"}
    assert list(alone.tables["error factors"]["factor"]) == [1]
    np.testing.assert_allclose(alone["p_variable"], among["p_variable"][:50], atol=0.05)


def test_whole_days_give_the_period_and_not_one_of_its_exact_aliases():
    random = rng(3)
    time = 55000.0 + np.sort(random.choice(2000, 80, replace=False))
    flux = 15 + 0.3 * np.sin(2 * np.pi * time / 7.3) + random.normal(0, 0.02, 80)
    table = {"name": ["star"] * 80, "time": time, "flux": flux, "flux_err": np.full(80, 0.02)}
    period, _ = measures.periods(ab.LightCurveCollection.from_table(table, unit="mag"))
    assert period[0] == pytest.approx(7.3, rel=1e-3)


def test_a_faint_gamma_ray_source_shows_its_slow_changes_in_short_bins_too():
    random, time = rng(0), 55000 + 3.0 * np.arange(1500)
    slow = 3.0 * np.exp(0.7 * np.sin(time / 260) + 0.3 * np.sin(time / 70))
    rate = np.concatenate([slow, np.full(1500, 3.0), slow])
    counts = np.maximum(random.poisson(rate + 12), 12)
    ts, error = 2 * (counts * np.log(counts / 12) - (counts - 12)), np.sqrt(counts)
    flux = counts - 12 + np.where(ts < 4, 2 * error, 0)
    columns = {"time": np.tile(time, 3), "flux": 1e-8 * flux, "ts": ts, "is_ul": ts < 4}
    columns["flux_err"] = np.where(ts < 4, np.nan, 1e-8 * error)
    curves = ab.LightCurveCollection.from_arrays(
        columns, {"name": [*"abc"]}, curve_index=np.repeat([0, 1, 2], 1500), unit="cm-2 s-1"
    )
    mixed = ab.LightCurveCollection.concatenate([curves[:2], curves[2:].rebin(30)])
    detector = ab.VariabilityDetector().fit(mixed)
    found = detector.predict(mixed)
    assert found["label"].tolist() == ["variable", "constant", "variable"]
    assert detector.predict(mixed[1:2])["p_variable"][0] == pytest.approx(found["p_variable"][1])


def test_a_period_settles_a_doubtful_curve():
    time = random_times(rng(), 1)
    signals = 0.1 * np.sin(time * 11), rng(1).normal(0, 0.07, time.shape)
    curves = concatenate([observed(time, each, rng(2)) for each in signals])
    wave, noise = measures.with_periods(np.array([0.3, 0.3]), curves)
    assert (wave > 0.8, noise) == (True, pytest.approx(0.3))


def test_errors_can_be_taken_as_given():
    curves = population(constants, 30, half_yearly_times, understated=3)
    assert judged(curves).metrics["n_variable"] == 0
    assert judged(curves, trust_errors=True).metrics["n_variable"] >= 27


@pytest.mark.parametrize("share", [1, 0.4])
@pytest.mark.parametrize("unit", [u.mag, u.mJy])
def test_shared_steps_are_removed_and_reported(share, unit):
    time = random_times(rng(), 200)
    steps = 0.05 * (time > 56000) - 0.08 * (time > 57200)
    curves = observed(time, steps * (np.arange(200) < 200 * share)[:, None], rng(1), error=0.01)
    if unit != u.mag:
        flux = 10 ** (-0.4 * (curves.columns["flux"] - 18))
        changed = {"flux": flux, "flux_err": 0.921 * flux * curves.columns["flux_err"]}
        curves = curves.replace(columns=curves.columns | changed, unit=unit)
    result = judged(curves)
    assert result.metrics["n_variable"] < 2
    found = result.tables["shared faults"]
    np.testing.assert_allclose(found["time"].mjd, [56000, 57200], atol=15)
    np.testing.assert_allclose(found["offset"], [-0.05, 0.08], atol=0.006)


def test_bad_nights_are_found_stored_and_spare_real_variables(tmp_path):
    time = np.tile(seasonal_times(rng(), 1)[:, ::8], (100, 1))
    signal = quasars(time, rng(1)) * (np.arange(100) < 10)[:, None]
    signal[:, 5:8] += 0.3
    signal[:, 20] += rng(2).normal(0, 0.4, 100)
    curves = observed(time, signal, rng(3), error=0.02)
    (detector := ab.VariabilityDetector().fit(curves)).save(tmp_path / "model.npz")
    result = ab.load_model(tmp_path / "model.npz").predict(curves)
    assert_same_tables(result.table, detector.predict(curves).table)
    assert list(result["label"]) == ["variable"] * 10 + ["constant"] * 90
    faults = result.tables["shared faults"]
    (noisy,) = faults["time"][faults["fault"] == "noisy night"].mjd
    assert 0 <= time[0, 20] - noisy < 1


@pytest.mark.parametrize("signal", [quasars, supernovae, constants])
def test_a_sample_without_faults_gets_none(signal):
    curves = population(signal, 300, half_yearly_times)
    assert not len(ab.VariabilityDetector().fit(curves).shared_.table)


@pytest.mark.parametrize(
    ("signal", "kind"),
    [
        (quasars, "agn"),
        (rr_lyrae, "fast"),
        (miras, "fast"),
        (supernovae, "outburst"),
        (flare_stars, None),
    ],
)
def test_each_population_gets_its_kind(signal, kind):
    result = judged(population(signal, 20, seasonal_times))
    assert kind is None or np.mean(result["kind"] == kind) >= 0.9
    assert kind == "agn" or result["p_agn"].max() < 0.2
    assert np.isfinite(result["period"]).sum() == (20 if kind == "fast" else 0)


def test_the_measures_are_in_physical_units_and_brightness_is_no_input():
    time = seasonal_times(rng(), 1)
    wave = observed(time, 0.3 * np.sin(2 * np.pi * time / 0.6123), rng(1), error=0.01)
    curves = concatenate([wave, population(quasars, 30, seasonal_times, prefix="quasar")])
    table = judged(curves).table
    assert table["period"].quantity[0].to_value(u.day) == pytest.approx(0.6123, rel=1e-4)
    flux = 10 ** (-0.4 * wave.columns["flux"])
    assert table["f_var"][0] == pytest.approx(flux.std() / flux.mean(), rel=0.01)
    assert 250 * u.day < np.nanmedian(table["drw_tau"].quantity[1:]) < 1000 * u.day
    assert 0.17 * u.mag < np.nanmedian(table["drw_sigma"].quantity[1:]) < 0.3 * u.mag
    brighter = curves.replace(columns=curves.columns | {"flux": curves.columns["flux"] - 6})
    np.testing.assert_allclose(judged(brighter)["p_agn"], table["p_agn"], atol=1e-4)


def test_bands_that_move_together_count_for_more(unlabelled):
    time = random_times(rng(), 40)[:, ::4]
    first, second = (rng(seed).normal(0, 0.075, time.shape) for seed in (1, 2))

    def joined(g, r):
        bands = [observed(time, g, rng(3), band="g"), observed(time + 0.003, r, rng(4), band="r")]
        result = unlabelled.predict(concatenate(bands))
        assert set(result.tables["objects"]["bands"]) == {"g,r"}
        return np.mean(result.tables["objects"]["p_variable"]), np.mean(result["p_variable"][:40])

    together, in_one_band = joined(first, first)
    assert together > joined(first, second)[0] + 0.2
    assert together > in_one_band > joined(first, 0 * first)[0]


def test_identifiers_at_one_position_are_one_object(unlabelled):
    curves = population(quasars, 5, half_yearly_times)
    curves.sources["ra"] = [359.99995, 0.0001, 0.002, np.nan, np.nan]
    curves.sources["dec"] = [10.0, 10.0001, 10, np.nan, np.nan]
    curves.sources["file"] = ["b.csv", "a.csv", "a.csv", "", ""]
    result = unlabelled.predict(curves)
    assert list(result["object"]) == ["1", "1", "2", "3", "4"]
    (row,) = result.tables["objects"][result.tables["objects"]["name"] == "1"]
    assert (row["ra"], row["points"], row["file"]) == (0.0001, 40, "a.csv|b.csv")


@pytest.fixture(scope="module")
def faulty():
    """A fitted detector with a step and error factors, some curves, and their answers."""
    time = half_yearly_times(rng(), 60)
    signal = quasars(time, rng(1)) * np.geomspace(1, 1e-6, 60)[:, None] + 0.06 * (time > 58500)
    curves = observed(time, signal, rng(2), error=0.02, understated=1.5)
    detector = ab.VariabilityDetector().fit(curves)
    assert len(detector.shared_.table) == 1 and (detector.noise_.factors > 1.2).all()
    return detector, curves, detector.predict(curves).table


@settings(max_examples=15)
@given(st.lists(st.integers(0, 59), min_size=1, max_size=12, unique=True), st.floats(0.01, 100))
def test_a_source_has_one_answer_whatever_else_is_in_the_call(faulty, rows, scale):
    detector, curves, expected = faulty
    flux = [scale * rng().normal(size=30), [15, 16], [np.nan] * 5]
    others = [curve_of(each, unit=u.mag, name=f"other {len(each)}") for each in flux]
    found = detector.predict(concatenate([*others, curves[rows]])).table[3:]
    assert_same_tables(found, expected[rows])


@pytest.mark.parametrize("options", [{}, PAPER | {"model_params": {"size": 5}}])
def test_a_fit_does_not_depend_on_the_order_of_the_curves(faulty, options):
    curves = faulty[1]
    fits = [ab.VariabilityDetector(**options).fit(each) for each in (curves, curves[::-1])]
    np.testing.assert_array_equal(*(each.predict_proba(curves) for each in fits))
    assert fits[0].predict(curves)["label"][[0, -1]].tolist() == ["variable", "constant"]


def test_band_offsets_a_lone_outlier_and_too_few_points(unlabelled):
    table = survey_table(1, 60, share=0)[0]
    table["band"] = ["g", "r"] * 30
    table["flux"][1::2] += 1
    table["flux"][10] -= 3
    assert list(unlabelled.predict(table)["label"]) == ["constant"] * 2
    row = unlabelled.predict(curve_of([15, 17, 19], unit=u.mag)).table[0]
    assert (row["label"], np.isnan(row["p_variable"])) == ("unknown", True)


def test_a_flat_curve_and_one_without_errors_are_answered(unlabelled):
    wave = 15 + np.sin(np.arange(40) / 5)
    both = [curve_of([15] * 40, unit=u.mag)[0], curve_of(wave, np.nan, unit=u.mag)[0]]
    assert list(unlabelled.predict(both)["label"]) == ["constant", "variable"]


def test_a_long_curve_needs_memory_in_step_with_its_length():
    time = 58000 + np.sort(rng().uniform(0, 1000, 50_000))
    curve = curve_of(rng().normal(15 + 0.2 * np.sin(time * 9), 0.02), 0.02, time=time, unit=u.mag)
    tracemalloc.start()
    result = ab.detect(curve)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6
    assert result["period"][0] == pytest.approx(2 * np.pi / 9, rel=1e-4)


def test_detecting_imports_no_scikit_learn():
    script = "import sys, astro_blazar as ab; ab.detect(ab.testing.example_curves(1))"
    script = f"import astro_blazar.testing; {script}; print('sklearn' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"


def test_completeness_rises_with_amplitude(sample, unlabelled):
    table = unlabelled.completeness(sample[0]).table
    found = table["completeness"][table["by"] == "amplitude"]
    assert found[0] < 0.2 < 0.9 < found[-1]
    assert set(table["by"]) == {"amplitude", "brightness", "points"}


def linear(**options):
    model = make_pipeline(StandardScaler(), LogisticRegression())
    return ab.VariabilityDetector(model=model, random_state=0, **options)


def test_sub_classes_are_ordinary_labels(sample, tmp_path):
    curves, varies = sample
    trend = ab.compute_features(curves, "robust")["trend"]
    labels = np.where(varies, np.where(trend > 0, "rising", "falling"), "constant")
    linear().fit(curves, labels).save(tmp_path / "model.npz")
    found = ab.load_model(tmp_path / "model.npz").predict(curves)
    assert np.mean(found["kind"][varies] == labels[varies]) > 0.7
    assert np.mean(np.asarray(found) == labels) > 0.9


def test_purity_only_raises_the_cut_and_is_declined_beyond_the_evidence(sample):
    curves, varies = sample
    assert 0.5 < linear(purity=0.5).fit(curves, varies).cut_ < 0.9
    detector = linear(purity=0.99)
    with pytest.raises(ab.InputError, match=r"cannot promise a purity of 0.99.*at most 0.96"):
        detector.fit(curves, varies)
    assert not detector.is_fitted
    for purity, least in ((0.2, 0.5), (0.95, 0.95)):
        with pytest.warns(ab.AstroBlazarWarning, match="cannot be promised without labels"):
            assert ab.VariabilityDetector(purity=purity).fit(curves).cut_ >= least - 1e-9


@pytest.mark.filterwarnings("ignore:'C' was deprecated")
def test_scikit_learn_cross_validates_and_tunes_it(sample):
    curves, varies = sample
    for scoring in (None, "roc_auc", "accuracy"):
        assert cross_val_score(linear(), curves, varies, cv=2, scoring=scoring).min() > 0.9
    detector = ab.VariabilityDetector(model=LogisticRegression(), random_state=0)
    search = GridSearchCV(detector, {"model__C": [1e-9, 1]}, cv=2, scoring="neg_log_loss")
    assert search.fit(curves, varies).best_params_ == {"model__C": 1}


def test_the_map_answers_alike_by_name_and_as_an_instance(sample):
    options = PAPER | {"model_params": {"size": 4}}
    by_name, by_instance = (
        ab.VariabilityDetector(**options | {"model": model}).fit(*sample).predict_proba(sample[0])
        for model in ("som", SelfOrganisingMap())
    )
    np.testing.assert_array_equal(by_name, by_instance)


def test_detect_finds_a_label_column_and_refuses_options_that_do_nothing(sample, unlabelled):
    curves = sample[0].replace(sources={"name": sample[0].names, "variable": sample[1]})
    assert ab.detect(curves, learn_from_labels=False).metrics["f1"] > 0.95
    with pytest.raises(ab.InputError, match="leave out purity"):
        ab.detect(curves, unlabelled, purity=0.9)


def test_the_networks_can_be_rebuilt(sample, monkeypatch):
    monkeypatch.setattr(rebuild, "OBJECTS_PER_BATCH", 250)
    monkeypatch.setattr(rebuild, "_ROWS_PER_STEP", 50)
    monkeypatch.setattr(rebuild, "_ENOUGH_ROWS", 0)
    detector = ab.VariabilityDetector().fit(sample[0])
    detector.networks_ = rebuild.rebuild(batches=3)
    assert detector.score(*sample) > 0.95


@pytest.mark.parametrize(
    ("options", "with_labels", "least"),
    [(PAPER, True, 0.79), ({}, True, 0.925), ({}, False, 0.88)],
)
def test_crts_scores(crts, options, with_labels, least):
    task = ab.VariabilityDetector(**{"random_state": 0, **options})
    labels = "variable" if with_labels else None
    # A labelled curve gets the answer of a model that did not see it.
    called = task.fit(crts, labels).predict_proba(crts)[:, 1] > 0.5
    assert binary_scores(np.asarray(crts.sources["variable"]) > 0, called)["f1"] > least


def test_the_purity_asked_for_is_reached(crts):
    assert linear(purity=0.96).cross_validate(crts[::2], "variable").metrics["purity"] >= 0.96


def test_stripe_82_quasars_are_told_from_rr_lyrae(data):
    folder = data / "optical-infrared" / "stripe82"
    truth, curves = Table.read(folder / "truth.csv"), ab.read(folder / "lightcurves.csv.gz")
    stars, agn = (truth[(truth["kind"] == "quasar") == side] for side in (False, True))
    alone = judged(curves[np.isin(curves.names, stars["name"][:60])]).tables["objects"]
    mixed = judged(curves[np.isin(curves.names, [*stars["name"][:60], *agn["name"][:400]])])
    mixed = mixed.tables["objects"]
    is_star = np.isin(mixed["name"], stars["name"])
    assert set(alone["label"]) == set(mixed["label"][is_star]) == {"variable"}
    assert np.mean(mixed["p_agn"][~is_star] > np.quantile(mixed["p_agn"][is_star], 0.97)) > 0.98
    alone.sort("name")
    assert np.isclose(alone["period"], stars["period"][:60], rtol=1e-3).mean() > 0.8


def test_3c_273_varies_among_the_fsrqs():
    curves = ab.load("4fgl-dr4")
    assert judged(curves[curves.sources["source_class"] == "fsrq"])["3C 273"]["p_variable"] > 0.9


def test_wise_quasars_are_found_and_their_constant_twins_are_not(data):
    curves = ab.read(data / "optical-infrared" / "wise_qso_meisner", band="W1")
    assert judged(curves).metrics["n_variable"] > 240
    level = np.bincount(curves.curve_index, curves.columns["flux"]) / curves.lengths
    flux = rng().normal(level[curves.curve_index], curves.columns["flux_err"])
    assert (
        judged(curves.replace(columns={**curves.columns, "flux": flux})).metrics["n_variable"] < 3
    )


def flaring(peaks, unit, width=15):
    time = 55000 + 7.0 * np.arange(600)
    flux = 1 + sum(6 * np.exp(-np.abs(time - time[at]) / width) for at in peaks)
    error = 0.3 * np.sqrt(flux)
    flux = flux + rng(0).normal(0, error)
    columns = {"time": time, "flux": 1e-7 * flux, "flux_err": 1e-7 * error}
    return ab.LightCurveCollection.from_arrays(
        columns, {"name": ["a"]}, curve_index=np.zeros(600, int), unit=unit
    )


@pytest.mark.parametrize("width", [10, 40])
def test_gamma_ray_flares_that_recur_are_no_outburst(width):
    assert judged(flaring([300], "1/(cm2 s)", width))["kind"][0] == "outburst"
    assert judged(flaring([70, 300, 340, 530], "1/(cm2 s)", width))["kind"][0] == "agn"


def test_a_supernova_does_not_recur_and_a_quasar_does():
    assert not recurs(population(supernovae, 30, seasonal_times)).any()
    assert recurs(population(quasars, 30, seasonal_times)).mean() > 0.8


@pytest.mark.parametrize(
    ("signal", "kind"), [(quasars, "agn"), (supernovae, "outburst"), (constants, "")]
)
def test_difference_fluxes_keep_their_kind_and_have_no_f_var(signal, kind):
    curves = population(signal, 20, seasonal_times)
    flux = 10 ** (-0.4 * (curves.columns["flux"] - 23.9))
    reference = 1.3 * np.median(flux.reshape(20, -1), axis=1)[curves.curve_index]
    changed = {"flux": flux - reference, "flux_err": 0.92 * flux * curves.columns["flux_err"]}
    result = judged(curves.replace(columns={**curves.columns, **changed}, unit=u.uJy))
    assert (result["kind"] == kind).all()
    assert np.isnan(result["f_var"]).all()


def test_the_gallery_follows_the_table_of_objects():
    bands = [population(quasars, 4, band="g"), population(constants, 4, band="r")]
    result = judged(concatenate(bands))
    titles = [ax.get_title() for ax in result.plot("gallery").figure.axes if ax.get_title()]
    expected = [f"{o['name']} g: {o['kind'] or o['label']}" for o in result.tables["objects"]]
    assert [title.split(",")[0] for title in titles] == expected


def test_outbursts_that_crowd_in_time_are_no_step():
    random = rng(0)
    time = np.sort(random.uniform(58200, 60000, (30, 200)))
    since = time - (59000 + 10 * np.arange(30))[:, None]
    flare = np.where(
        since < 0, np.exp(-((since / 20) ** 2) / 2), (1 + np.abs(since) / 60) ** (-5 / 3)
    )
    result = judged(observed(time, 2.5 * np.log10(1 + 3 * flare), random))
    faults = result.tables.get("shared faults")
    assert faults is None or "step" not in faults["fault"]
    assert "agn" not in result["kind"]


@pytest.mark.parametrize(("steady", "varying"), [(9, 1), (20, 80)])
def test_a_few_constant_stars_show_a_step_among_many_variables(steady, varying):
    random = rng(0)
    time = np.tile(np.sort(random.uniform(55000, 58000, 100)), (steady + varying, 1))
    signal = 0.03 * random.normal(size=time.shape).cumsum(axis=1)
    signal[:steady] = 0
    result = judged(observed(time, signal + 0.15 * (time > 56500), random, error=0.02))
    assert set(result["label"][:steady]) == {"constant"}
