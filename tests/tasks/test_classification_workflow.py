"""Labels, releases, WISE colours, the unassociated sources and later catalogs."""

import astropy.units as u
import numpy as np
import pytest
from astropy.table import Table
from made_up import assert_same_tables, rng
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import astro_blazar as ab
from astro_blazar.tasks.classification import check_against, population_shift

LINEAR = make_pipeline(StandardScaler(), LogisticRegression(max_iter=500))


@pytest.fixture(scope="module")
def catalog():
    return ab.load("3fgl")


def of_class(catalog, *names):
    return catalog[np.isin(catalog.sources["source_class"], names)]


def release(data, version):
    return ab.read(data / "catalogs" / f"gll_psc_v{version}.fit")


@pytest.mark.parametrize(
    ("column", "options"), [("source_class", {}), ("Class", {}), ("mine", {"label_column": "mine"})]
)
def test_labels_add_to_the_catalog_and_override_it(catalog, tmp_path, column, options):
    blazars = of_class(catalog, "bll", "fsrq", "bcu")
    names = [*of_class(catalog, "bcu").names[:30], "3FGL J1104.4+3812"]
    Table({"name": names, column: ["BL Lac"] * 30 + ["FSRQ"]}).write(tmp_path / "mine.csv")
    result = ab.classify(
        blazars, labels=tmp_path / "mine.csv", model=LINEAR, repeats=0, all_sources=True, **options
    )
    assert result.provenance["trained_on"] == 1144 + 30
    assert [result[name]["source_class"] for name in ("Mrk 421", "Mrk 501")] == ["fsrq", "bll"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name,label\nMrk 421,bll\nMrk 501,blll\n", "found blll"),
        ("name,label\nMrk 421,bll\nMrk 501,BLL?\n", r"found BLL\?"),
        ("name,remark\nMrk 421,bright\n", "expected a column of classes"),
    ],
)
def test_labels_that_would_be_ignored_are_refused(tmp_path, text, cause):
    (tmp_path / "mine.csv").write_text(text)
    with pytest.raises(ab.InputError, match=cause):
        ab.classify("3C 279", labels=tmp_path / "mine.csv")


@pytest.mark.parametrize(
    "options",
    [
        {"hsp": True, "unassociated": True},
        {"unassociated": True},
        {"check_against": "3fgl"},
        {"model": "saved", "precision": 0.8},
    ],
)
def test_an_option_that_can_do_nothing_is_refused(options):
    if "model" in options:
        options = {**options, "model": ab.Classifier.pretrained()}
    with pytest.raises(ab.InputError):
        ab.classify("Mrk 421", **options)


def test_an_earlier_catalog_is_no_check():
    with pytest.raises(ab.InputError, match="expected a later catalog than 4FGL-DR4"):
        ab.classify("4fgl-dr4", check_against="3fgl")


def test_a_catalog_that_cannot_be_downloaded_names_its_file(cli, monkeypatch):
    monkeypatch.setenv("ASTRO_BLAZAR_OFFLINE", "1")
    assert "get gll_psc_v41.fit from https://" in cli("classify", "fl16y").err


def test_a_source_is_known_under_its_name_in_another_release(catalog):
    own = catalog[["Mrk 421"]].replace(sources={"name": ["4FGL J1104.4+3812"]})
    assert ab.Classifier.pretrained("3fgl").predict(own)["in_training"][0]


def test_fl16y_keeps_the_training_sources_of_dr4_out_of_fold(data):
    blazars = of_class(release(data, 41), "bll", "fsrq")[:400]
    taught = set(of_class(ab.load("4fgl-dr4"), "bll", "fsrq").names)
    seen = ab.Classifier.pretrained().predict(blazars)["in_training"]
    linked = np.isin(blazars.sources["ASSOC_FGL"], list(taught))
    assert seen[linked].all()
    assert seen[~linked].mean() < 0.2


def test_a_release_with_other_bands_is_refused_or_followed(data):
    first, fourth = release(data, 20), ab.load("4fgl-dr4", ["Mrk 421", "PSR J0835-4510"])
    task = ab.Classifier(model=LINEAR).fit(of_class(first, "bll", "fsrq"))
    with pytest.raises(ab.ModelError, match="fitted on 4FGL-DR1, and 4FGL-DR4 lacks"):
        task.predict(fourth)
    found = ab.SourceClassifier(model=LINEAR).fit(first).predict(fourth)
    assert (list(found["label"]), found["in_training"].all()) == (["agn", "pulsar"], True)


def test_the_source_classifier_is_calibrated_on_the_associated_sources(catalog):
    table = ab.SourceClassifier.pretrained("3fgl").predict(catalog).table
    np.testing.assert_allclose(table["p_agn"] + table["p_pulsar"] + table["p_other"], 1)
    known = table[table["in_training"]]
    assert known["p_pulsar"].sum() == pytest.approx(167, rel=0.1)
    assert np.mean(known["label"][known["source_class"] == "psr"] == "pulsar") > 2 / 3


def test_the_source_classifier_ignores_order_company_and_classes(catalog, tmp_path):
    task = ab.SourceClassifier(model=LINEAR, random_state=0)
    found = task.fit(catalog).predict(catalog[:60]).table
    task.fit(catalog[rng().permutation(len(catalog))]).save(tmp_path / "model.npz")
    assert_same_tables(task.predict(catalog[:60]).table, found)
    few = catalog[[7, 3, 0]]
    few.sources["source_class"] = "snr"
    again = ab.load_model(tmp_path / "model.npz").predict(few)
    np.testing.assert_allclose(again["p_agn"], found["p_agn"][[7, 3, 0]])
    scores = task.cross_validate(catalog).metrics
    assert scores["log_loss"] < scores["chance_log_loss"] / 2


def test_the_source_classifier_abstains_without_a_spectrum(catalog):
    own = catalog[:2].replace(sources={"name": ["a", "b"]})
    table = ab.SourceClassifier.pretrained("3fgl").predict(own).table
    assert (set(table["label"]), np.isnan(table["p_agn"]).all()) == ({"uncertain"}, True)


def test_the_weights_move_one_sample_onto_the_other():
    associated, others = rng(0).normal(0, 1, (4000, 1)), rng(1).normal(0.7, 1, (2000, 1))
    weights = population_shift.resemblance(associated, others)
    assert np.average(associated[:, 0], weights=weights) == pytest.approx(0.7, abs=0.1)


def test_unassociated_candidates_are_ranked_and_hold_up_later():
    result = ab.classify("3fgl", unassociated=True, check_against="4fgl-dr4")
    assert set(result["source_class"]) == {""}
    assert (np.diff(result["p_agn"]) <= 0).all()
    assert result["p_agn"].min() >= 0.5
    assert result.metrics["later_log_loss"] < 0.7 * result.metrics["chance_later_log_loss"]
    assert result.metrics["later_pulsars_called_blazars"] < 0.1


def test_the_corrected_precision_recovers_the_truth_from_a_biased_follow_up():
    # 1,000 sure BL Lacs with 50 FSRQs among them, and 400 FSRQ labels of which 40 are BL Lacs.
    truth = np.repeat(["bll", "fsrq", "bll", "fsrq"], [950, 50, 40, 360])
    count = np.arange(len(truth))
    followed = np.where(truth == "bll", count % 10 < 7, count % 10 < 1)
    names = count.astype(str)
    table = Table({"name": names, "p_bll": np.where(count < 1000, 0.95, 0.1)})
    table["label"] = np.where(count < 1000, "bll", "fsrq")
    table["source_class"], table["in_training"] = "bcu", False
    sources = {"name": names, "source_class": np.where(followed, truth, "bcu")}
    bins = {"time": count + 55000.0, "flux": np.ones(len(count))}
    later = ab.LightCurveCollection.from_arrays(bins, sources, curve_index=count)
    scores = check_against(ab.Result(title="", table=table), later).metrics
    assert scores["later_precision_fsrq"] == pytest.approx(36 / 64)
    assert scores["later_corrected_precision_fsrq"] == pytest.approx(0.9, abs=0.01)
    assert scores["later_corrected_precision_bll"] == pytest.approx(0.95, abs=0.01)


@pytest.mark.parametrize("file", [None, "wise.csv", "wise.fits"])
def test_wise_magnitudes_are_matched_at_the_counterpart(tmp_path, file):
    sources = ab.load("4fgl-dr4", ["Mrk 421", "3C 279"]).sources
    table = Table(
        {"W1mag": [9.0, 10.0, 11.0], "W2mag": [8.0, 9.0, 10.0], "W3mag": [7.0, -999, 9.0]}
    )
    table["RAJ2000"] = [*sources["counterpart_ra"], sources["ra"][0]]
    table["DEJ2000"] = [
        *sources["counterpart_dec"] + (1 * u.arcsec).to_value(u.deg),
        sources["dec"][0],
    ]
    if file:
        table.write(table := tmp_path / file)
    joined = ab.load("4fgl-dr4", ["Mrk 421", "3C 279", "Mrk 501"], wise=table).sources
    np.testing.assert_equal(list(joined["w1mpro"]), [9, 10, np.nan])
    np.testing.assert_equal(list(joined["w3mpro"]), [7, np.nan, np.nan])


def test_allwise_is_asked_in_a_few_cached_queries(server):
    server.play(
        "allwise_p3as_psd", b"ra,dec,w1mpro,w2mpro,w3mpro,w4mpro\n166.11381,38.20883,9,8,,5\n"
    )
    for _ in range(2):
        catalog = ab.load("4fgl-dr4", wise="irsa")
    assert len(server.posts) == 3
    assert catalog["Mrk 421"].meta["w2mpro"] == 8
    assert np.isfinite(catalog.sources["w1mpro"]).sum() == 1


def test_a_source_without_wise_gets_the_answer_of_the_gamma_rays(catalog):
    blazars = of_class(catalog, "bll", "fsrq")[:400]
    is_fsrq = np.asarray(blazars.sources["source_class"] == "fsrq")
    plain = ab.Classifier(model=LINEAR, random_state=0).fit(blazars).predict(blazars)
    blazars.sources["w1mpro"] = np.where(
        np.arange(400) < 250, 14 + rng().normal(0, 0.1, 400), np.nan
    )
    blazars.sources["w2mpro"] = blazars.sources["w1mpro"] - 0.6 - 0.5 * is_fsrq
    task = ab.Classifier(features=["gamma", "wise"], model=LINEAR, random_state=0)
    found = task.fit(blazars).predict(blazars)
    assert roc_auc_score(is_fsrq[:250], found["p_fsrq"][:250]) > 0.999
    np.testing.assert_allclose(found["p_bll"][250:], plain["p_bll"][250:])
    assert set(found["note"][250:]) == {"without wise features"}


@pytest.mark.parametrize("options", [{}, {"hsp": True}])
def test_another_precision_moves_the_shipped_cuts_and_no_probability(options):
    usual, strict = (ab.classify("4fgl-dr4", precision=each, **options) for each in (None, 0.97))
    name = "p_hsp" if options else "p_bll"
    np.testing.assert_array_equal(usual[name], strict[name])
    assert np.sum(strict["label"] == "uncertain") > np.sum(usual["label"] == "uncertain")
    assert "auc" in strict.metrics and "undecided" not in strict.metrics


def test_the_moved_cuts_keep_their_precision_on_the_training_set():
    found = ab.classify("3fgl", precision=0.96, all_sources=True, repeats=0).table
    found = found[found["in_training"] & (found["label"] == "bll")]
    assert np.mean(np.char.lower(found["source_class"]) == "bll") == pytest.approx(0.96, abs=0.01)


@pytest.mark.parametrize("model", ["linear", "mlp"])
def test_general_models_learn_from_fluxes_of_any_size(model, tmp_path):
    catalog = ab.load("3fgl")
    blazars = catalog[np.isin(np.char.lower(catalog.sources["source_class"]), ["bll", "fsrq"])][::4]
    task = ab.Classifier(features="ecdf", model=model, random_state=0).fit(blazars)
    assert task.score(blazars) > 0.8
    task.save(tmp_path / "model.npz")
    stored = ab.load_model(tmp_path / "model.npz")
    np.testing.assert_allclose(stored.predict_proba(blazars), task.predict_proba(blazars))
