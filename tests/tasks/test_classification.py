import numpy as np
import pytest
from made_up import assert_same_tables, rng
from sklearn.metrics import roc_auc_score

import astro_blazar as ab
from astro_blazar.testing import example_curves
from astro_blazar_plugins.models.classification import two_layer


@pytest.fixture(scope="module")
def catalog():
    return ab.load("3fgl")


@pytest.fixture(scope="module")
def fitted(catalog):
    return ab.Classifier(random_state=0).fit(catalog)


def test_deciles_use_the_best_fit_of_every_bin(catalog):
    row = ab.compute_features(catalog[:1], "ecdf")[0]
    expected = np.percentile(catalog[0]["flux_fit"].value, range(10, 101, 10))
    np.testing.assert_allclose(list(row)[2:], expected)


def test_one_update_of_the_network_follows_the_gradient():
    hidden, output, x = (rng(n).normal(size=s) for n, s in enumerate([(1, 3, 4), (1, 4, 2), (3,)]))
    target = np.array([1, -1])

    def error(weights):
        return np.sum(((np.tanh(np.tanh(x @ weights) @ output) - target) / 2) ** 2) / 2

    nudge = 1e-7 * (np.arange(12) == 5).reshape(1, 3, 4)
    slope = (error(hidden + nudge) - error(hidden)) / 1e-7
    moved = hidden.copy()
    two_layer._one_pass(moved, output.copy(), x[None, None, None], target[None, None, None], 0.2)
    assert (moved - hidden).ravel()[5] == pytest.approx(-0.2 * slope, rel=1e-4)


def test_networks_trained_together_end_as_they_would_alone():
    X = rng().uniform(size=(90, 3))
    sets = [(X, X[:, 0] > X[:, 1]), (X[:60], X[:60, 2] > X[:60, 1])]
    together = [two_layer.TwoLayerPerceptron(max_epochs=9, random_state=n) for n in range(2)]
    two_layer.TwoLayerPerceptron.fit_together(together, sets)
    alone = two_layer.TwoLayerPerceptron(max_epochs=9, random_state=1).fit(*sets[1])
    np.testing.assert_allclose(together[1].predict_proba(X), alone.predict_proba(X))


def test_known_blazars_get_their_class_with_a_spread_and_drivers(catalog, fitted):
    table = fitted.predict(catalog[["Mrk 421", "3C 454.3"]]).table
    assert list(table["label"]) == ["bll", "fsrq"]
    np.testing.assert_allclose(table["p_bll"] + table["p_fsrq"], 1)
    assert table["in_training"].all()
    assert (table["p_std"] > 0).all()
    assert "spectrum" in table["drivers"][0]


def test_training_sources_are_answered_out_of_fold():
    curves, labels = example_curves(200, 20), rng(5).choice(["a", "b"], 200)
    found = ab.Classifier(model="rf", random_state=0).fit(curves, labels).predict(curves)
    assert roc_auc_score(labels == "a", found["p_a"]) < 0.65


def test_a_saved_model_predicts_the_same_even_without_catalog_columns(catalog, fitted, tmp_path):
    fitted.save(tmp_path / "model.npz")
    bare = ab.LightCurveCollection.from_table(catalog[:30].to_table())
    for curves in (catalog[:30], bare):
        found = fitted.predict(curves).table
        assert_same_tables(ab.load_model(tmp_path / "model.npz").predict(curves).table, found)
    assert set(found["note"]) == {"from the light curve alone"}


def test_other_binning_is_refused(fitted):
    with pytest.raises(ab.ModelError, match="cadence"):
        fitted.predict(ab.load("4fgl-dr4", "Mrk 421"))


def test_no_feature_reads_the_redshift_or_the_class():
    curves = ab.load("4fgl-dr4")[:300]
    before = ab.compute_features(curves, "multiwavelength")
    curves.sources.remove_columns(["redshift", "source_class", "CLASS1", "sed_class", "ASSOC1"])
    assert_same_tables(ab.compute_features(curves, "multiwavelength"), before)


def test_3fgl_scores(catalog):
    result = ab.Classifier(random_state=0).cross_validate(catalog)
    scores = result.metrics
    assert scores["auc"] > 0.945 > scores["photon_index_auc"]
    assert scores["calibration_error"] < 0.03
    assert abs(scores["precision_bll"] - 0.9) < 0.025
    assert abs(scores["precision_fsrq"] - 0.9) < 0.025
    assert len(dict(result.figures())) == 3


def test_3lac_adds_to_the_gamma_rays(data):
    curves = ab.load("3fgl", lac=sorted((data / "catalogs").glob("3LAC_*.csv")))
    task = ab.Classifier(features="multiwavelength", random_state=0)
    assert task.cross_validate(curves).metrics["auc"] > 0.958


def test_fl16y_is_classified(data):
    curves = ab.load("fl16y", path=data / "catalogs" / "gll_psc_v41.fit")
    found = ab.Classifier(random_state=0).fit(curves).predict(curves[["Mrk 501", "3C 279"]])
    assert list(found["label"]) == ["bll", "fsrq"]


def test_the_hsp_shortlist_leads_with_hard_spectra():
    table, catalog = ab.hsp_shortlist(random_state=0).table, ab.load("4fgl-dr4")
    assert {"redshift", "ra", "dec"} <= set(table.colnames)
    assert not table["in_training"].any()
    assert (np.diff(table["p_hsp"]) <= 0).all()
    assert np.median(catalog[list(table["name"][:30])].sources["photon_index"]) < 1.85
