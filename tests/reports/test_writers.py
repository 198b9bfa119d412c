import csv
import html
import json
import os
import re
import shutil
import subprocess

import numpy as np
import pytest
from astropy.table import QTable, Table
from astropy.time import Time
from made_up import FLUX

import astro_blazar as ab

NAMES = ["<script>document.title='ran'</script>", "=1+1", "a_b & 5%", r"[x]|$\input{y}$"]


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


@pytest.fixture
def result():
    table = QTable({"name": NAMES, "flux": [3e-7, np.nan, 1e-6, 2e-8] * FLUX})
    table["time"] = Time(58000.25 + np.arange(4), format="mjd")
    return ab.Result(
        title="Four <names>",
        table=table,
        metrics={"mae": 0.25, "persistence_mae": 0.5},
        baselines=["persistence"],
        provenance={"random_state": 7, "references": ["A & B 2020"]},
        plots={"line": lambda ax: ax.plot([0, 1])},
    )


@pytest.mark.parametrize("suffix", ["ecsv", "fits", "vot"])
def test_tables_come_back_with_their_values_and_units(result, suffix, tmp_path):
    path = result.write(tmp_path / f"out.{suffix}")
    table = Table.read(path, **({"hdu": 1} if suffix == "fits" else {}))
    assert list(table["name"][:3]) == NAMES[:3]
    assert (table["flux"][2], table["flux"].unit) == (1e-6, FLUX)


def test_json_is_strict_and_has_the_provenance(result, tmp_path):
    text = result.write(tmp_path / "out.json").read_text()
    document = json.loads(text, parse_constant=pytest.fail)
    assert document["rows"][1] == {"name": "=1+1", "flux": None, "time": 58001.25}
    assert document["provenance"]["random_state"] == 7


def test_a_formula_stays_text_in_a_spreadsheet(result, tmp_path):
    rows = list(csv.reader(result.write(tmp_path / "out.csv").read_text().splitlines()))
    assert rows[2] == ["'=1+1", "", "58001.25"]


def test_markdown_keeps_its_columns_and_shows_the_baseline(result, tmp_path):
    text = result.write(tmp_path / "out.md").read_text()
    assert "| mae | 0.250 | 0.500 |" in text
    assert not re.search(r"(?<!\\)<", text)
    assert {
        len(re.findall(r"(?<!\\)\|", line)) for line in text.splitlines() if line[:1] == "|"
    } == {4}


def test_the_latex_table_compiles_and_prints_the_names(result, tmp_path):
    result.write(tmp_path / "table.tex")
    document = r"\documentclass{article}\begin{document}\input{table}\end{document}"
    (tmp_path / "paper.tex").write_text(document)
    command = [program("pdflatex"), "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    text = subprocess.check_output(
        [program("pdftotext"), "paper.pdf", "-"], cwd=tmp_path, text=True
    )
    assert all(piece in text for piece in ("<script>", "=1+1", "& 5%", "input"))


def test_figures(result, tmp_path):
    assert result.write(tmp_path / "out.pdf").read_bytes().startswith(b"%PDF")
    assert result.write(tmp_path / "out.png").read_bytes().startswith(b"\x89PNG")


def test_a_writer_that_fails_leaves_the_earlier_file(result, tmp_path):
    (path := tmp_path / "out.pdf").write_text("earlier")
    result.plots["broken"] = lambda ax: 1 / 0
    with pytest.raises(ab.PluginError, match="'pdf'"):
        result.write(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def test_the_notebook_view_escapes_names(result):
    assert "<script>" not in result._repr_html_()
    assert "a_b &amp; 5%" in result._repr_html_()


def in_browser(page, script, tmp_path):
    """The title and the first table's cells, once ``script`` has run in the page."""
    page.write_text(
        page.read_text("utf-8").replace("</body>", f"<script>{script}</script>"), "utf-8"
    )
    flags = """--headless --disable-gpu --disable-quic --no-first-run --disable-sync --dump-dom
        --disable-background-networking --disable-component-update""".split()  # noqa: SIM905
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")
    command = [program("chromium"), *flags, f"--user-data-dir={tmp_path / 'user'}", page.as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    rows = re.findall("<tr>(.*?)</tr>", dom.partition("<tbody>")[2].partition("</tbody>")[0])
    cells = [[html.unescape(c) for c in re.findall("<td[^>]*>(.*?)</td>", row)] for row in rows]
    return html.unescape(re.search("<title>(.*?)</title>", dom)[1]), cells


def test_the_page_sorts_by_value_and_runs_no_name(result, tmp_path):
    page = result.write(tmp_path / "out.html")
    assert not re.search(r'(src|href)="(?!data:)', page.read_text("utf-8"))
    title, rows = in_browser(page, "document.querySelectorAll('th')[1].click()", tmp_path)
    assert title == "Four <names>"
    assert [row[0] for row in rows] == [NAMES[at] for at in (3, 0, 2, 1)]


def test_a_page_of_5000_rows_holds_100_at_a_time(tmp_path):
    page = ab.Result(title="Many", table=Table({"n": np.arange(5000)})).write(tmp_path / "out.html")
    script = "const h = document.querySelector('th'); h.click(); h.click();"
    rows = in_browser(page, script + "document.querySelector('.next').click()", tmp_path)[1]
    assert (len(rows), rows[0]) == (100, ["4899"])
