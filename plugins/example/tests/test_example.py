"""The installed plugin, from Python and from the command line."""

import subprocess
import sys

import numpy as np
import pytest

import astro_blazar as ab
from astro_blazar import testing


@pytest.fixture
def logbook(tmp_path):
    """Twenty stars, of which the odd ones vary."""
    random, path = np.random.default_rng(0), tmp_path / "night.log"
    lines = [
        f"star {star}: {58000 + 9 * night} {random.normal(15, 0.5 if star % 2 else 0.02)} 0.02"
        for star in range(20)
        for night in range(15)
    ]
    path.write_text("\n".join(["LOGBOOK", *lines]))
    return path


def test_the_records_conform(logbook):
    testing.check_source("logbook", path=logbook)
    testing.check_feature_set("swing")
    testing.check_model("naive-bayes")
    testing.check_report_writer("telegram")
    assert list(ab.list_plugins()["plugin"]).count("blazar_example.example") == 4


def test_all_four_from_python(logbook, tmp_path):
    curves = ab.read(logbook)
    detector = ab.VariabilityDetector(features="swing", model="naive-bayes", random_state=0)
    detector.fit(curves, np.arange(20) % 2).save(tmp_path / "model.npz")
    result = ab.load_model(tmp_path / "model.npz").predict(curves)
    assert list(result["label"]) == ["constant", "variable"] * 10
    assert result.write(tmp_path / "out.telegram").read_text().endswith("STOP\n")


def test_all_four_from_the_command_line(logbook, tmp_path):
    labels = "".join(f"star {star},{star % 2}\n" for star in range(20))
    (tmp_path / "labels.csv").write_text(f"name,variable\n{labels}")
    for words in (
        "train detector night.log --labels labels.csv -o m.npz"
        " --features swing --model naive-bayes",
        "detect night.log --model m.npz -o out.telegram",
    ):
        command = [sys.executable, "-m", "astro_blazar", *words.split()]
        subprocess.run(command, cwd=tmp_path, check=True)
    assert "n_variable  10" in (tmp_path / "out.telegram").read_text()
