"""Each reproduction from end to end, at a small size."""

import numpy as np
from astropy.table import Table
from made_up import rng

import astro_blazar as ab
from astro_blazar.papers import reproduce_bflap, reproduce_som
from astro_blazar.papers.som.simulation import simulate


def test_forecast(cli, data, tmp_path):
    files = sorted((data / "lcr" / "sample-3day").iterdir())[2:5]
    ran = cli("reproduce", "forecast", *files, "--trees", 5, "-o", tmp_path)
    assert (ran.code, "persistence" in ran.out) == (0, True)
    assert len(list(tmp_path.glob("*.png"))) >= 10
    assert len(Table.read(tmp_path / "table.ecsv")) >= 4


def test_bflap(data):
    result = reproduce_bflap(lac=sorted((data / "catalogs").glob("3LAC_*")), splits=3, epochs=10)
    assert result.metrics["auc"] > 0.85
    assert len(result.tables["Table 3"]) == 573
    assert len(result.tables["Printed likelihoods"]) == 19
    assert "289 HSP and 824 others" in result.notes[1]
    assert len(dict(result.figures())) >= 5


def test_som_batch_and_online_classify_alike():
    result = reproduce_som(size=2000, passes=20, cells=[(3, 4)])
    rows = {row["variant"]: row for row in result.table}
    assert rows["batch"]["agreement"] > 0.95
    assert result.metrics["f1"] > result.metrics["eta_cut_f1"]
    assert result.tables["Amplitudes"]["f1"][-1] > result.tables["Amplitudes"]["f1"][0] + 0.3
    assert len(dict(result.figures())) == 4


def test_the_simulation_takes_real_sampling_and_errors(data):
    real = ab.read(data / "optical-infrared" / "wise_timewise", pattern="raw_*", band="W1")
    curves = simulate(1000, rng(), like=real)
    assert np.isin(curves.columns["time"], real.columns["time"]).all()
    assert curves.sources["variable"].sum() == 100
    chi2 = ab.compute_features(curves, "variability")["chi2"][~curves.sources["variable"]]
    assert abs(chi2.mean() - 1) < 0.05
