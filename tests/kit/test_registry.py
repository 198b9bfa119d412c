"""The ways in which a collaborator's plugin goes wrong."""

import os
import subprocess
import sys

import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB

import astro_blazar as ab
from astro_blazar.testing import example_curves

HOOK = "import astro_blazar as ab\n@ab.hookimpl\ndef "
BROKEN = {
    "lacking": ("import not_installed_anywhere", "install what it imports"),
    "misspelt": (HOOK + "astro_blazar_modles(): return []", "use one of astro_blazar_sources"),
    "signature": (HOOK + "astro_blazar_models(config): return []", "take no arguments"),
    "unmarked": ("def astro_blazar_models(): return []", "hookimpl"),
    "wrongtype": (HOOK + "astro_blazar_models(): yield 'rf'", "must yield astro_blazar.Model"),
    "taken": (
        HOOK + "astro_blazar_models(): yield ab.Model(name='rf', summary='', classifier=dict)",
        "taken by plugin 'astro_blazar.models'; rename it",
    ),
    "exiting": ("raise SystemExit(3)", "SystemExit"),
}


@pytest.fixture
def listing(tmp_path):
    """Run ``astro-blazar plugins`` with all the broken plugins installed."""
    for name, (code, _) in BROKEN.items():
        (tmp_path / f"{name}.py").write_text(code)
        (about := tmp_path / f"{name}-1.dist-info").mkdir()
        (about / "METADATA").write_text(f"Name: {name}\nVersion: 1\n")
        (about / "entry_points.txt").write_text(f"[astro_blazar]\nhooks = {name}\n")

    def run(**variables):
        command = [sys.executable, "-m", "astro_blazar", "plugins"]
        environment = {**os.environ, "PYTHONPATH": str(tmp_path), **variables}
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=True)

    return run


def test_each_broken_plugin_is_named_with_its_mend_and_the_rest_work(listing):
    ran = listing()
    assert "Random forest" in ran.stdout
    for name, (_, mend) in BROKEN.items():
        for stream in (ran.stdout, ran.stderr):
            (line,) = [line for line in stream.splitlines() if f"'{name}.hooks'" in line]
            assert mend in line


def test_other_peoples_plugins_can_be_switched_off(listing):
    ran = listing(ASTRO_BLAZAR_DISABLE_PLUGINS="third-party")
    assert "Random forest" in ran.stdout
    assert not ran.stderr


def test_a_package_is_switched_off_by_its_name_in_any_case(listing):
    first, *others = BROKEN
    ran = listing(ASTRO_BLAZAR_DISABLE_PLUGINS=first.upper().replace("_", "-"))
    assert f"'{first}.hooks'" not in ran.stderr
    assert all(f"'{name}.hooks'" in ran.stderr for name in others)


def test_an_unknown_name_lists_the_valid_ones():
    with pytest.raises(ab.UnknownNameError, match=r"choose from: .*ecdf.*variability"):
        ab.compute_features(example_curves(), "ecfd")


@pytest.mark.parametrize(
    ("compute", "message"),
    [
        (lambda curves: {"x": np.ones(3)}, r"numbers of shape \(12,\)"),
        (lambda curves: np.ones(12), "return a dict"),
        (lambda curves: 1 / 0, "ZeroDivisionError"),
    ],
)
def test_a_faulty_feature_set_is_blamed(plugins, compute, message):
    plugins(ab.FeatureSet(name="odd", summary="", compute=compute))
    with pytest.raises(ab.PluginError, match=f"'odd' of plugin 'visitor'.*{message}"):
        ab.compute_features(example_curves(), "odd")


def test_a_model_that_returns_the_wrong_shape_is_blamed(plugins):
    class Flat(GaussianNB):
        def predict_proba(self, X):
            return np.ones(len(X))

    plugins(ab.Model(name="flat", summary="", classifier=Flat))
    with pytest.raises(ab.PluginError, match=r"plugin 'visitor'.*must return"):
        ab.Classifier(model="flat").fit(example_curves())


def test_a_source_that_returns_something_else_is_blamed(plugins):
    plugins(ab.Source(name="mine", summary="", load=lambda targets: []))
    with pytest.raises(ab.PluginError, match=r"plugin 'visitor'.*return a LightCurveCollection"):
        ab.load("mine")


def test_a_saved_model_names_the_plugin_that_it_lacks(plugins, tmp_path):
    plugins(ab.FeatureSet(name="n", summary="", compute=lambda c: {"ra": c.sources["ra"]}))
    ab.Classifier(features="n", model="rf").fit(example_curves()).save(tmp_path / "model.npz")
    ab.unregister_plugin("visitor")
    with pytest.raises(ab.ModelError, match="plugin 'visitor'; install or register"):
        ab.load_model(tmp_path / "model.npz")
