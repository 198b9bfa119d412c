import shutil
import subprocess

import astropy.units as u
import numpy as np
import pytest
from astropy.table import QTable, Table
from astropy.time import Time
from made_up import FLUX

import astro_blazar as ab
from astro_blazar.testing import example_curves


@pytest.fixture
def result():
    size = 150
    table = QTable({"name": [f"J{n:04d}_&%\u03b3" for n in range(size)], "note": [""] * size})
    table["p_bll"] = np.linspace(0, 1, size)
    table["flux"] = np.where(np.arange(size) == 1, np.nan, np.geomspace(1e-9, 1e-5, size)) * FLUX
    table["dec"] = np.linspace(-80, 80, size) * u.deg
    table["crab"] = np.ones(size) * u.Unit("Crab")
    table["time"], table["in_training"] = Time(58000.25 + np.arange(size), format="mjd"), True
    return ab.Result(title="Blazars", table=table, glossary={"p_bll": "The chance of a BL Lac"})


def test_a_long_table_breaks_across_pages_with_its_headings(result, tmp_path):
    columns = {"name": "Source #", "p_bll": "", "flux": "", "dec": ""}
    result.write(tmp_path / "table.tex", columns=columns, caption="100% of $x$")
    start = r"\documentclass{article}\usepackage{longtable}\begin{document}"
    (tmp_path / "paper.tex").write_text(start + r"\input{table}\end{document}")
    latex = shutil.which("pdflatex") or pytest.skip("pdflatex is not installed")
    command = [latex, "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    text = subprocess.check_output(["pdftotext", "paper.pdf", "-"], cwd=tmp_path, text=True)
    assert text.count("P(BL Lac)") == text.count("Source #") == text.count("\f") > 2
    assert all(piece in text for piece in ("100% of $x$", "J0149", "0.001"))
    assert "Time" not in text


def test_aastex_has_a_row_for_each_source(result, tmp_path):
    text = result.write(tmp_path / "table.aas.tex", columns=["name", "dec"]).read_text()
    assert text.startswith("\\startlongtable\n\\begin{deluxetable}{lr}")
    assert text.count(r"\_\&\%") == 150


def test_the_machine_readable_table_reads_back(result, tmp_path):
    path = result.write(tmp_path / "table.mrt", caption="Our sample")
    table = Table.read(path, format="ascii.mrt")
    assert "Table: Our sample" in path.read_text("ascii")
    assert "[-80.0/80.0]" not in path.read_text("ascii")
    assert table.colnames == result.table.colnames
    assert (table["flux"].unit, list(np.flatnonzero(table["flux"].mask))) == (FLUX, [1])
    assert table["p_bll"].description == "The chance of a BL Lac"
    for name in ("flux", "dec"):
        np.testing.assert_allclose(table[name][2:], result[name].value[2:], rtol=1e-4)
    assert table["time"][-1] == 58149.25


def test_the_command_chooses_columns_and_names_a_wrong_one(cli, tmp_path):
    example_curves().save(curves := tmp_path / "lat.npz")
    words = ("forecast", curves, "-o", tmp_path / "out.csv", "--output-columns")
    assert cli(*words, "p_detect,name=Source").code == 0
    assert Table.read(tmp_path / "out.csv").colnames == ["p_detect", "name"]
    assert "unknown column 'p_detekt'; choose from" in cli(*words, "p_detekt").err


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("suffix", ["mrt", "vot"])
def test_energy_fluxes_are_written_without_a_false_range_or_a_warning(tmp_path, suffix):
    table = QTable({"name": ["a", "b"], "flux": [1e-12, 3e-11] * u.Unit("erg cm-2 s-1")})
    text = ab.Result(title="", table=table).write(tmp_path / f"t.{suffix}").read_text()
    assert "e-11" in text
    assert "0.0/0.01" not in text


def test_a_caption_is_the_title_of_other_formats(result, tmp_path):
    path = result[:2].write(tmp_path / "table.md", caption="Our sample")
    assert path.read_text("utf-8").startswith("# Our sample")


def test_sentences_stay_out_of_a_journal_table_unless_asked_for(tmp_path):
    rows = Table({"name": ["a"], "reason": ["too few points to measure anything at all"]})
    result = ab.Result(title="t", table=rows, headline_columns=("name", "reason"))
    assert "too few" not in result.write(tmp_path / "a.tex").read_text()
    assert "too few" in result.write(tmp_path / "b.tex", columns=rows.colnames).read_text()
