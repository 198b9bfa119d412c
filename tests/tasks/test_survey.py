import threading
import time
from concurrent.futures import ThreadPoolExecutor

import dask
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from distributed import Client, LocalCluster
from made_up import assert_same_tables, survey, survey_table

import astro_blazar as ab
from astro_blazar.survey.scoring import Scorer
from astro_blazar.survey.workspace import from_arrow
from astro_blazar_plugins.sources.tables import parquet

N_CURVES, N_POINTS = 60, 16
POINTS = ("mjd", "mag", "magerr")
IN_THIS_PROCESS = {"processes": False, "protocol": "tcp://", "host": "127.0.0.1"}
IN_THIS_PROCESS |= {"threads_per_worker": 1, "dashboard_address": "127.0.0.1:0"}
IN_THIS_PROCESS |= {"scheduler_kwargs": {"dashboard": False}}


@pytest.fixture(scope="module")
def detector():
    return ab.VariabilityDetector().fit(survey(N_CURVES, N_POINTS, seed=1)[0])


@pytest.fixture(scope="module")
def expected(detector):
    table = survey_table(N_CURVES, N_POINTS)[0]
    table["name"] += 1000
    return detector.predict(table).table


@pytest.fixture(scope="module")
def long():
    table = survey_table(N_CURVES, N_POINTS)[0]
    columns = [table["name"] + 1000, *(table[name] for name in ("time", "flux", "flux_err"))]
    return pa.table([np.asarray(each) for each in columns], names=["objectid", *POINTS])


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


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


def three_files(long):
    """Two sources span them."""
    return [long[:300], long[300:700], long[700:]]


def assert_scored_once_and_whole(folder, expected):
    assert_same_tables(from_arrow(pq.read_table(folder).sort_by("name")), expected)
    assert pq.read_table(folder / "_objects").num_rows == N_CURVES
    assert (folder / "_SUCCESS").exists()


def files_of(folder):
    return {file.name: file.stat().st_ino for file in folder.glob("*.parquet")}


@pytest.mark.parametrize(
    "layout", ["long", "shuffled", "margins", "struct of lists", "list of structs", "lists"]
)
def test_every_layout_scores_as_in_memory(long, detector, expected, layout, out, monkeypatch):
    monkeypatch.setattr(parquet, "POINTS_PER_PART", 500)
    tables = {
        "long": [long[:300], long[300:]],
        "shuffled": [long.take(np.random.default_rng(0).permutation(len(long)))],
        "margins": [long[:450], long[400:]],
    }
    root = write(out.parent, tables.get(layout) or [nested(long, layout)])
    result = ab.scan_survey(root, out, detector)
    assert_scored_once_and_whole(out, expected)
    assert result.metrics["n_variable"] == np.sum(expected["label"] == "variable") == 12


def test_a_scan_that_fits_gives_the_objects_of_a_run_in_memory(long, out):
    number = long["objectid"].to_numpy() - 1000
    # Sources n and n + 30 are one object's two bands, under different names and in different files.
    long = long.append_column("ra", [10 + number % 30 / 100 + number // 30 / 36000])
    long = long.append_column("dec", [np.full(len(long), 20.0)])
    long = long.append_column("band", [np.where(number < 30, "g", "r")])
    root = write(out.parent, three_files(long))
    scanned, in_memory = ab.scan_survey(root, out), ab.detect(ab.read(root))
    assert len(scanned.tables["objects"]) == 30
    assert_same_tables(scanned.tables["objects"], in_memory.tables["objects"])
    assert scanned.table.colnames == in_memory.table.colnames
    assert (scanned.lead, scanned.table["drw_sigma"].unit) == (in_memory.lead, "mag")


def test_an_empty_partition_keeps_its_types_and_an_empty_source_its_row(long, detector, out):
    table = nested(long, "struct of lists")
    blank = pa.Table.from_pylist([{"objectid": "blank", "lc": None}], table.schema)
    root = write(out.parent, [table[:0], pa.concat_tables([table[:2], blank, table[2:]])])
    ab.scan_survey(root, out, detector)
    assert pq.read_schema(out / "part-000000.parquet") == pq.read_schema(
        out / "part-000001.parquet"
    )
    found = pq.read_table(out)
    assert (len(found), found["label"][2].as_py()) == (N_CURVES + 1, "unknown")


@pytest.mark.parametrize("stop_at", ["part-000001", "split-000000"])
def test_a_stopped_run_resumes(long, detector, expected, stop_at, out, monkeypatch):
    root, write_scores = write(out.parent, three_files(long)), Scorer.write

    def stopping(scorer, name, *more):
        if name == stop_at:
            raise MemoryError
        write_scores(scorer, name, *more)

    with monkeypatch.context() as stopped, pytest.raises(MemoryError):
        stopped.setattr(Scorer, "write", stopping)
        ab.scan_survey(root, out, detector)
    ab.scan_survey(root, out, detector)
    assert_scored_once_and_whole(out, expected)


def test_nothing_is_written_once_a_run_has_failed(long, detector, out, monkeypatch):
    under_way, both = [], threading.Barrier(2, timeout=20)

    def failing(scorer, name, *more):
        under_way.append(name)
        if both.wait():
            time.sleep(0.3)
        under_way.remove(name)
        raise MemoryError

    monkeypatch.setattr(Scorer, "write", failing)
    with dask.config.set(num_workers=2), pytest.raises(MemoryError):
        ab.scan_survey(write(out.parent, three_files(long)), out, detector)
    assert not under_way


def test_a_rerun_redoes_only_what_is_missing_or_damaged(long, detector, expected, out):
    root = write(out.parent, three_files(long))
    ab.scan_survey(root, out, detector)
    before, part = files_of(out), out / "part-000001.parquet"
    part.write_bytes(part.read_bytes()[:-50])
    (out / "split-000000.parquet").unlink()
    (out / "_objects" / "part-000002.parquet").unlink()
    for name in ("_run.json", "_model.npz"):
        (out / name).write_bytes(b"\xff{")
    assert f"all {N_CURVES} curves" in ab.scan_survey(root, out, detector).notes[0]
    assert_scored_once_and_whole(out, expected)
    assert files_of(out)["part-000000.parquet"] == before["part-000000.parquet"]


def test_a_skipped_file_is_no_success_until_it_is_repaired(long, detector, expected, cli, out):
    root = write(out.parent, three_files(long))
    (root / "Norder=1" / "Npix=1.parquet").write_bytes(b"PAR1 and no more")
    detector.save(model := out.parent / "model.npz")
    ran = cli("detect", root, "-o", out, "--model", model)
    assert (ran.code, "Npix=1.parquet" in ran.err, "incomplete" in ran.out) == (1, True, True)
    assert not (out / "_SUCCESS").exists()
    assert all("may lack points" in note for note in pq.read_table(out)["note"].to_pylist())
    write(out.parent, three_files(long))
    assert cli("detect", root, "-o", out, "--model", model).code == 0
    assert_scored_once_and_whole(out, expected)


def test_another_run_or_other_files_in_the_folder_are_not_overwritten(long, detector, out):
    root = write(out.parent, [long])
    ab.scan_survey(root, out, detector)
    with pytest.raises(ab.InputError, match="differs in its model"):
        ab.scan_survey(root, out)
    with pytest.raises(ab.InputError, match="differs in its files"):
        ab.scan_survey(write(out.parent / "second", [long]), out, detector)
    with pytest.raises(ab.InputError, match="not empty"):
        ab.scan_survey(root, out.parent, detector)
    assert (out / "_SUCCESS").exists()


@pytest.fixture
def paused(monkeypatch):
    """Scoring waits from its first part until ``paused.resume`` is set."""
    reached, write_scores = threading.Event(), Scorer.write
    reached.resume = threading.Event()

    def waiting(*arguments):
        reached.set()
        assert reached.resume.wait(60)
        write_scores(*arguments)

    monkeypatch.setattr(Scorer, "write", waiting)
    yield reached
    reached.resume.set()


def test_a_second_scan_on_one_output_is_refused(long, detector, expected, out, paused):
    root = write(out.parent, [long])
    with ThreadPoolExecutor() as pool:
        first = pool.submit(ab.scan_survey, root, out, detector)
        assert paused.wait(60)
        with pytest.raises(ab.InputError, match="another scan"):
            ab.scan_survey(root, out, detector)
        paused.resume.set()
        first.result()
    assert_scored_once_and_whole(out, expected)


def test_a_cluster_finishes_after_losing_a_worker(long, detector, expected, out, paused):
    root = write(out.parent, three_files(long))
    with LocalCluster(n_workers=2, **IN_THIS_PROCESS) as cluster, ThreadPoolExecutor() as pool:
        run = pool.submit(ab.scan_survey, root, out, detector, scheduler=cluster.scheduler_address)
        assert paused.wait(60)
        busy = next(each for each in cluster.workers.values() if each.state.executing_count)
        cluster.sync(busy.close, executor_wait=False)
        paused.resume.set()
        run.result(60)
    assert_scored_once_and_whole(out, expected)


def test_a_lost_scheduler_is_one_line_and_the_scan_resumes(long, detector, expected, out):
    root = write(out.parent, [long])
    with (
        LocalCluster(n_workers=0, **IN_THIS_PROCESS) as cluster,
        Client(cluster.scheduler_address, set_as_default=False, timeout=1) as client,
        ThreadPoolExecutor() as pool,
    ):
        run = pool.submit(ab.scan_survey, root, out, detector, scheduler=client)
        while not (cluster.scheduler.tasks or run.done()):
            time.sleep(0.01)
        cluster.close()
        with pytest.raises(ab.AstroBlazarError, match=r"lost the cluster.*again"):
            run.result(60)
    ab.scan_survey(root, out, detector)
    assert_scored_once_and_whole(out, expected)
