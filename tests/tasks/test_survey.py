import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from distributed import LocalCluster
from made_up import survey, survey_table

import astro_blazar as ab
from astro_blazar.survey.workspace import SCHEMA, Workspace
from astro_blazar_plugins.sources.tables import parquet

N_CURVES, N_POINTS = 240, 20
POINTS = ("mjd", "mag", "magerr")


@pytest.fixture(scope="module")
def detector():
    return ab.VariabilityDetector(random_state=0).fit(*survey(N_CURVES, N_POINTS, seed=1))


@pytest.fixture(scope="module")
def expected(detector):
    curves = survey(N_CURVES, N_POINTS)[0]
    curves.sources["name"] = [str(number + 1000) for number in range(N_CURVES)]
    return detector.predict(curves).table


@pytest.fixture(scope="module")
def long():
    table = survey_table(N_CURVES, N_POINTS)[0]
    columns = [table["name"] + 1000, *(table[name] for name in ("time", "flux", "flux_err"))]
    return pa.table([np.asarray(each) for each in columns], names=["objectid", *POINTS])


def nested(long, layout):
    offsets = np.arange(0, len(long) + 1, N_POINTS)
    flat = [long[name].combine_chunks() for name in POINTS]
    lists = [pa.ListArray.from_arrays(offsets, each) for each in flat]
    layouts = {
        "struct of lists": {"lc": pa.StructArray.from_arrays(lists, POINTS)},
        "list of structs": {
            "lc": pa.ListArray.from_arrays(offsets, pa.StructArray.from_arrays(flat, POINTS))
        },
        "lists": dict(zip(POINTS, lists, strict=True)),
    }
    return pa.table({"objectid": long["objectid"][::N_POINTS].cast("string"), **layouts[layout]})


def write(folder, tables):
    for number, table in enumerate(tables):
        (place := folder / "survey" / f"Norder={number % 2}").mkdir(parents=True, exist_ok=True)
        pq.write_table(table, place / f"Npix={number}.parquet")
    return folder / "survey"


def cut(table, pieces):
    return [table.take(rows) for rows in np.array_split(np.arange(len(table)), pieces)]


def assert_scored_once_and_whole(folder, expected):
    found = pq.read_table(folder).sort_by("name")
    assert found["name"].to_pylist() == list(expected["name"])
    assert set(found["points"].to_pylist()) == {N_POINTS}
    np.testing.assert_allclose(found["p_variable"], expected["p_variable"], rtol=1e-6)


@pytest.mark.parametrize(
    "layout", ["long", "shuffled", "margins", "struct of lists", "list of structs", "lists"]
)
def test_every_layout_scores_as_in_memory(long, detector, expected, layout, tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "POINTS_PER_PART", 500)
    tables = {
        "long": cut(long, 7),
        "shuffled": cut(long.take(np.random.default_rng(0).permutation(len(long))), 3),
        "margins": [long[:3000], long[2000:]],
    }
    root = write(tmp_path, tables.get(layout) or cut(nested(long, layout), 3))
    result = ab.scan_survey(root, tmp_path / "out", detector)
    assert_scored_once_and_whole(tmp_path / "out", expected)
    assert result.metrics["n_variable"] == np.sum(expected["label"] == "variable")


def test_an_empty_partition_keeps_its_types_and_an_empty_source_its_row(long, detector, tmp_path):
    table = nested(long, "struct of lists")
    blank = pa.Table.from_pylist([{"objectid": "blank", "lc": None}], table.schema)
    root = write(tmp_path, [table[:0], pa.concat_tables([table[:2], blank, table[2:]])])
    ab.scan_survey(root, tmp_path / "out", detector)
    assert pq.read_schema(tmp_path / "out" / "part-000000.parquet") == SCHEMA
    found = pq.read_table(tmp_path / "out")
    assert (len(found), found["label"][2].as_py()) == (N_CURVES + 1, "unknown")


@pytest.mark.parametrize("stop_at", ["part-000003", "split-000000"])
def test_a_stopped_run_resumes(long, detector, expected, stop_at, tmp_path, monkeypatch):
    root, write_scores = write(tmp_path, cut(long, 7)), Workspace.write_scores

    def stopping(space, name, curves):
        if name == stop_at:
            raise MemoryError
        write_scores(space, name, curves)

    with monkeypatch.context() as stopped, pytest.raises(MemoryError):
        stopped.setattr(Workspace, "write_scores", stopping)
        ab.scan_survey(root, tmp_path / "out", detector)
    ab.scan_survey(root, tmp_path / "out", detector)
    assert_scored_once_and_whole(tmp_path / "out", expected)


def test_another_run_or_other_files_in_the_folder_are_not_overwritten(long, detector, tmp_path):
    root = write(tmp_path, cut(long, 2))
    ab.scan_survey(root, tmp_path / "out", detector)
    with pytest.raises(ab.InputError, match="other model"):
        ab.scan_survey(root, tmp_path / "out")
    with pytest.raises(ab.InputError, match="other files"):
        ab.scan_survey(write(tmp_path, cut(long, 3)), tmp_path / "out", detector)
    with pytest.raises(ab.InputError, match="not empty"):
        ab.scan_survey(root, tmp_path, detector)


def test_the_command_learns_from_the_survey_and_skips_a_bad_file(long, cli, tmp_path):
    root = write(tmp_path, cut(long, 4))
    (root / "broken.parquet").write_bytes(b"PAR1 and no more")
    ran = cli("detect", root, "-o", tmp_path / "out")
    assert (ran.code, "broken.parquet" in ran.err) == (0, True)
    labels = pq.read_table(tmp_path / "out").sort_by("name")["label"].to_numpy()
    assert np.mean((labels == "variable") == (np.arange(N_CURVES) < 48)) > 0.98


def test_a_cluster_finishes_after_losing_a_worker(long, detector, expected, tmp_path):
    root, out = write(tmp_path, cut(long, 97)), tmp_path / "out"
    options = {"threads_per_worker": 1, "dashboard_address": None, "host": "127.0.0.1"}
    with LocalCluster(n_workers=2, **options) as cluster, ThreadPoolExecutor() as pool:
        run = pool.submit(ab.scan_survey, root, out, detector, scheduler=cluster.scheduler_address)
        while len(list(out.glob("part-*"))) < 4 and not run.done():
            time.sleep(0.005)
        cluster.workers[0].process.process.kill()
        assert not (out / "_SUCCESS").exists()
        run.result(timeout=300)
    assert_scored_once_and_whole(out, expected)
