import itertools
import pickle

import astropy.units as u
import numpy as np
import pytest
from astropy.table import Table
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up import MRK_421, assert_same_tables, curve_of, monitored_fits, rng, wandering_flux
from made_up_nights import DAY, FLARING, NIGHT, QUIET, recent, saved, serve

import astro_blazar as ab
from astro_blazar.tasks.triage import Night
from astro_blazar.tasks.triage.schedule import best_slots
from astro_blazar.tasks.triage.state import States
from astro_blazar.testing import example_curves

INDEX = b"<td>Mrk 421(RA = 166.114, Dec = 38.2090)</td>"


@pytest.mark.parametrize(
    ("end", "state"),
    [
        ([1, 1], "quiet"),
        ([1, 8], "rising"),
        ([8] * 4, "peak"),
        ([9, 9, 9, 4], "decaying"),
        ([20, 20, 20, 3.5, 4.1, 5, 8.1], "rising"),
        ([3, 8, 7.8], "peak"),
    ],
)
def test_the_state_follows_the_newest_bins(end, state):
    assert States.of(curve_of([1] * 40 + end)).state == state


def test_a_step_is_found_past_a_gap_and_repeated_times():
    found = States.of(curve_of([1, 1, np.nan, 1, 8, 8], time=[0.0, 1, 2, 3, 6, 6]))
    assert (found.state[0], found.doubling_time[0]) == ("rising", pytest.approx(1))


def test_a_loose_limit_is_no_flare_and_noise_has_no_fractional_variability():
    limited = States.of(curve_of([1e-7] * 10 + [1e-5], 1e-8, is_ul=[False] * 10 + [True]))
    assert limited.state[0] == "quiet"
    assert np.isnan([limited.f_var, limited.percentile]).all()
    assert States.of(curve_of([1, 3], 1)).f_var == pytest.approx(0.5)


def test_a_watchlist_is_refreshed_ranked_and_explained(server, tmp_path):
    server.play("monitored_index", INDEX)
    server.play("Mrk421_86400.lc", monitored_fits(wandering_flux(400), first_day=DAY - 401))
    for name in ("NGC 1275", "PKS 2155-304"):
        serve(server, name, recent(10 * np.array(FLARING)))
    serve(server, "Mrk 501", recent(FLARING, later=-20))
    (names := tmp_path / "names.csv").write_text(
        "Name,note\nMrk 421,daily\n\nmkn421\nNGC 1275 # bright\n"
        "PKS 2155-304\nMrk 501\nOJ 287\nNowhere 1\n"
    )
    result = ab.triage(names, as_of=NIGHT)
    assert [row.label for row in result.rows[:3]] == ["NGC 1275", "Mrk 421", "PKS 2155-304"]
    assert (len(result), result.metrics["n_ranked"]) == (6, 2)
    best = result["NGC 1275"]
    assert (best["verdict"], best["state"], best["horizon"]) == ("trigger", "rising", 1)
    for words in ("flux 1.5e-5", "hardness", "z = 0.018", "zenith angle 1", "h usable"):
        assert words in best["reason"]
    assert (result["Mrk 421"]["cadence"], result["Mrk 421"]["horizon"]) == ("daily", 3)
    causes = {
        "PKS 2155-304": "too low",
        "Mrk 501": "too old",
        "OJ 287": "404",
        "Nowhere 1": "named",
    }
    for name, cause in causes.items():
        assert cause in result[name]["reason"]
    assert result.summary().startswith("Trigger: NGC 1275 (")
    assert "failed for 2 of 6 sources" in result.lead
    later = result["PKS 2155-304"]["next_night"]
    assert later.startswith("2024-0") and later in result["PKS 2155-304"]["reason"]
    for suffix in ("fits", "vot", "tex", "csv", "ecsv", "json", "txt"):
        assert result.write(tmp_path / f"night.{suffix}").stat().st_size


def test_a_distant_flare_yields_to_a_detectable_one(tmp_path):
    saved(tmp_path, "4C +71.07", 5 * np.array(FLARING))
    saved(tmp_path, "NGC 1275", 6 * np.array([*FLARING[:-3], 3e-7, 3e-7, 3e-7]))
    result = ab.triage(tmp_path, as_of=NIGHT)
    assert [row.redshift < 1 for row in result.rows] == [True, False]
    assert (result["p_trigger"] <= np.minimum(result["p_high"], result["p_vhe"]) + 1e-3).all()
    assert ab.triage(tmp_path, as_of=NIGHT, rank_by="p_high")["redshift"][0] > 2


def test_a_steady_source_a_little_above_its_threshold_triggers_only_if_asked(tmp_path):
    path = saved(tmp_path, "Mrk 421", [1.2e-7] * 120 + [1.7e-7] * 10, error=1e-8)
    usual, asked = (ab.triage(path, as_of=NIGHT, threshold=t).rows[0] for t in (None, "80%"))
    assert usual.p_high == asked.p_high == asked.p_flaring > 0.7
    weights = np.exp(-3 * np.arange(130)[::-1] / 365)
    assert usual.flare_flux == pytest.approx(
        2 * 1.2e-7 * (17 / 12) ** (weights[120:].sum() / weights.sum())
    )
    assert usual.verdict != asked.verdict == "trigger"


def test_a_hard_spectrum_raises_the_chance(tmp_path):
    curves = ab.read(saved(tmp_path, "Ton 599", FLARING))
    rows = []
    for index in (1.8, 2.6):
        fitted = {
            "photon_index": np.repeat([2.2, index], [77, 3]),
            "photon_index_err": np.full(80, 0.1),
        }
        spectra = curves.replace(columns=curves.columns | fitted)
        result = ab.triage(curves, as_of=NIGHT, spectra=spectra)
        rows.append(result.rows[0])
    assert rows[0].p_trigger > 2 * rows[1].p_trigger
    assert "harder than usual" in rows[0].reason and "softer than usual" in rows[1].reason
    assert result.plot("Ton 599 curve").figure.axes[-1].get_ylabel() == "Photon index"
    with pytest.raises(ab.InputError, match="no fitted photon index"):
        ab.triage(curves, spectra=curves)


def test_a_quiet_night_says_so(tmp_path):
    result = ab.triage(saved(tmp_path, "Mrk 421", QUIET), as_of=NIGHT)
    assert (result.lead, result["verdict"][0], result["rank"][0]) == ("Nothing tonight.", "", 1)
    assert not len(result.tables["schedule"])


def test_a_new_source_in_a_giant_flare_is_ranked(tmp_path):
    flux = [6e-8] * 80 + [8e-7, 1.5e-6]
    row = ab.triage(saved(tmp_path, "Mrk 180", flux, limits=range(80)), as_of=NIGHT).table[0]
    assert (row["rank"], row["verdict"], row["state"]) == (1, "trigger", "rising")


def test_a_flagged_newest_bin_is_named_and_drawn(tmp_path):
    path = saved(tmp_path, "Mrk 421", [*FLARING, 9e-6], codes=[80])
    result = ab.triage(path, as_of=NIGHT)
    assert result["last_flux"].value == pytest.approx(1.5e-6)
    assert "(2024-02-02, flux 9.0e-6, TS 202500) was excluded: its fit" in result["reason"][0]
    result = pickle.loads(pickle.dumps(result))
    ax = result.plot(result.sections[1].plots[0])
    assert "excluded" in ax.get_legend_handles_labels()[1]
    assert any(list(line.get_ydata()) == [9e-6] for line in ax.lines)
    page = result.write(tmp_path / "night.html").read_text("utf-8")
    assert page.index("Trigger: ") < page.index("Astronomical night") < page.index("Flaring and")
    blanked = ab.triage(ab.read(path), as_of=NIGHT)
    assert blanked["p_trigger"] == pytest.approx(result["p_trigger"])


def test_a_replay_sees_what_was_out_by_dusk_and_no_later_model(tmp_path):
    def replay(flux, later, date=NIGHT, **options):
        return ab.triage(saved(tmp_path, "Mrk 421", flux, later), as_of=date, **options)

    result = replay(QUIET, 0)
    assert_same_tables(result.table, replay([*QUIET, 9e-6, 9e-6], 2).table)
    assert result.provenance["models"]["3day"]["trained_until_mjd"] < 60345
    # The last bin ends at 00:00 on the 4th, and dusk on La Palma is at 20:13.
    assert replay(FLARING, 0, "2024-02-04")["last_flux"].value == pytest.approx(1.5e-6)
    assert replay(FLARING, 0, "2024-02-04", latency=21)["last_flux"].value == pytest.approx(1e-6)
    with pytest.raises(ab.ModelError, match="has seen bins after"):
        replay(QUIET, 0, "2020-01-01", forecaster=ab.Forecaster.pretrained())
    assert "no good bin had been published" in replay(QUIET, 0, "2020-01-01")["reason"][0]


def test_tonight_sees_every_bin_at_hand():
    night = Night.at("lst")
    time = night.dusk - 0.6 - np.arange(80.0)[::-1]
    curve = curve_of(FLARING, 2e-8, time=time, unit="cm-2 s-1", name="Mrk 421")
    row = ab.triage(curve).rows[0]
    assert (row.last_flux, row.problem) == (FLARING[-1], "")
    assert row.p_flaring > 0.5 and row.vhe_flux > 0
    assert ab.triage(curve, as_of=night.date).rows[0].last_flux == FLARING[-2]


def test_the_moon_and_a_short_window_veto_until_a_later_night(tmp_path):
    path = saved(tmp_path, "Mrk 421", QUIET, 6)
    vetoed = ab.triage(path, as_of="2024-02-23")
    assert "Moon" in vetoed["reason"][0]
    assert ab.triage(path, as_of=vetoed["next_night"][0])["rank"][0] == 1
    assert ab.triage(path, as_of="2024-02-23", max_moon=1)["rank"][0] == 1
    far = ab.triage(path, as_of="2024-02-23", max_moon=1, min_moon_distance=45 * u.deg)
    assert "deg from the Moon" in far["reason"][0]
    assert "is shorter than 30 min" in ab.triage(path, as_of=NIGHT, min_altitude=80.4)["reason"][0]


def test_a_source_is_ranked_once_from_its_freshest_curve(tmp_path):
    (tmp_path / "Mrk421_old.json").write_bytes(recent(FLARING, -3))
    paths = [tmp_path / "Mrk421_old.json", saved(tmp_path, "Mrk 421", QUIET), "mkn 421"]
    for watchlist in (paths, paths[::-1] * 2):
        assert list(ab.triage(watchlist, as_of=NIGHT)["name"]) == [MRK_421]


@pytest.mark.parametrize(
    ("daily", "cadence"),
    [
        (monitored_fits(wandering_flux(400), first_day=DAY - 399), "daily"),
        (monitored_fits(wandering_flux(400), first_day=DAY - 900), "3day"),
        (monitored_fits(wandering_flux(400), first_day=DAY - 399, is_ul=True), "3day"),
        (500, "3day"),
    ],
    ids=["fresh", "stale", "only limits", "failed"],
)
def test_names_get_the_freshest_data(server, daily, cadence):
    server.play("monitored_index", INDEX)
    server.play("Mrk421_86400.lc", daily)
    serve(server, "Mrk 421", recent(QUIET))
    result = ab.triage("Mrk 421", as_of=NIGHT)
    assert (result["cadence"][0], result["rank"][0], result["failure"][0]) == (cadence, 1, "")
    assert any("No fresh daily curve" in note for note in result.notes) == (daily == 500)


def test_options_reach_the_services_or_are_refused(server, tmp_path):
    server.play("monitored_index", INDEX)
    server.play("Mrk421_86400.lc", monitored_fits([2e-7] * 60 + [2e-6] * 3, first_day=DAY - 62))
    serve(server, "Mrk 421", recent(QUIET))
    hard = ab.triage("Mrk 421", as_of=NIGHT, band=">1 GeV").table[0]
    assert (hard["last_flux"].value, hard["verdict"]) == (pytest.approx(2e-7), "trigger")
    assert ab.triage("Mrk 421", as_of=NIGHT, cadence="3day")["cadence"][0] == "3day"
    asked = len(server.requests)
    for options in ({"nonsense": 1}, {"band": "x"}, {"unit": "Jy"}, {"band": "1GeV", "cadence": 3}):
        with pytest.raises(ab.InputError, match=next(iter(options))):
            ab.triage("Mrk 421", as_of=NIGHT, **options)
    assert len(server.requests) == asked
    for options in ({"max_age": 1}, {"latency": 3}, {"rank_by": "z"}, {"threshold": 90}):
        with pytest.raises(ab.InputError, match=next(iter(options))):
            ab.triage(saved(tmp_path, "Mrk 421", QUIET), **options)


@pytest.mark.parametrize(
    "text",
    [
        "name,redshift,threshold,priority\nMrk 421,,,2\nNGC 1275,,,1\nOJ 287,>2,3e-6,\n",
        "name z threshold priority\nMrk 421 - - 2\nNGC 1275  -  -  1\nOJ 287 >2 3e-6 -\n",
        "\ufeffSource;Priority;z;Threshold [1e-6 cm-2 s-1]\r\nMrk 421;medium;;\r\n"
        "NGC 1275;high;-;\r\nOJ 287;;>2,0;3\r\n",
    ],
)
def test_a_watchlist_file_sets_redshift_threshold_and_priority(tmp_path, text):
    for name, scale in {"Mrk 421": 3, "NGC 1275": 2, "OJ 287": 1}.items():
        saved(tmp_path, name, scale * np.array(FLARING))
    usual = ab.triage(tmp_path, as_of=NIGHT)
    assert (usual["name"][0], usual["OJ 287"]["verdict"]) == (MRK_421, "trigger")
    (tmp_path / "list.csv").write_text(text, encoding="utf-8", newline="")
    first, second, third = ab.triage(tmp_path, as_of=NIGHT).rows
    assert (first.label, first.priority, second.name) == ("NGC 1275", 1, MRK_421)
    assert (third.redshift, third.threshold, third.verdict) == (2, pytest.approx(3e-6), "")


def test_a_watchlist_table_and_its_faults(tmp_path):
    curve, listed = saved(tmp_path, "Mrk 421", FLARING), Table({"name": ["mkn421"], "z": [0.5]})
    redshifts = {"Mrk 421": 0.1, "Mrk 501": 0.2}
    assert ab.triage([curve, listed], as_of=NIGHT, redshifts=redshifts)["redshift"][0] == 0.5
    for rows, cause in {
        "Mrk 421,soon": "a redshift must be",
        "Mrk 421,1\nMkn 421,2": "two",
    }.items():
        (tmp_path / "list.csv").write_text(f"name,z\n{rows}\n")
        with pytest.raises(ab.InputError, match=cause):
            ab.triage(tmp_path, as_of=NIGHT)


def test_no_setting_is_lost_in_silence(tmp_path):
    saved(tmp_path, "Mrk 421", QUIET)
    for text, cause in {
        "name,treshold\nMrk 421,1e-6": "did you mean",
        "name z\nOJ 287": "'-'",
    }.items():
        (tmp_path / "list.txt").write_text(text)
        with pytest.raises(ab.InputError, match=cause):
            ab.triage(tmp_path, as_of=NIGHT)
    (tmp_path / "list.txt").write_text("Mrk 421,0.03,1e-6")
    with pytest.warns(ab.AstroBlazarWarning, match="no header"):
        ab.triage(tmp_path, as_of=NIGHT)


def test_what_was_not_looked_at_is_never_nothing_tonight(tmp_path):
    saved(tmp_path, "Mrk 421", QUIET)
    (tmp_path / "daily.lc").write_bytes(monitored_fits(wandering_flux(9)))
    assert ab.triage(tmp_path, as_of=NIGHT, cadence="3day").lead == "Nothing tonight."
    assert ab.triage(tmp_path, as_of="2025-02-05").lead.startswith("No answer")
    (tmp_path / "mine.json").write_bytes(recent(FLARING))
    assert ab.triage(tmp_path, as_of=NIGHT).lead.startswith("Incomplete: there is no position")


def test_slots_do_not_overlap_and_lie_in_their_windows(tmp_path):
    for name in ("Mrk 421", "Mrk 501", "NGC 1275", "1ES 1011+496"):
        saved(tmp_path, name, 3 * np.array(FLARING))
    result, night = ab.triage(tmp_path, as_of=NIGHT), Night.at("lst", NIGHT)
    assert len(result.slots) == len(result.tables["schedule"]) == 4
    assert all(a.end <= b.start + 1e-9 for a, b in itertools.pairwise(result.slots))
    for slot in result.slots:
        during = (night.mjd >= slot.start) & (night.mjd < slot.end - 1e-9)
        assert night.usable([slot.row.ra], [slot.row.dec])[0, during].all()
        assert during.sum() >= 30 and slot.p_trigger <= slot.row.p_trigger + 1e-9
    assert [section.badge for section in result.sections] == ["", *result["verdict"]]


@pytest.mark.parametrize("seed", range(5))
def test_no_schedule_is_worth_more(seed):
    worth = rng(seed).uniform(-0.3, 1, (3, 5, 5))
    spans = [None, *itertools.combinations_with_replacement(range(5), 2)]

    def total(slots):
        steps = [step for _, first, last in slots for step in range(first, last + 1)]
        return sum(worth[slot] for slot in slots) if len(set(steps)) == len(steps) else -np.inf

    every = itertools.product(spans, repeat=3)
    most = max(total([(t, *span) for t, span in enumerate(each) if span]) for each in every)
    assert total(best_slots(worth)) == pytest.approx(most)


@pytest.fixture(scope="module")
def pool():
    """Curves of every kind and fault, each with its row when it is alone."""
    usual, daily = example_curves(4), example_curves(6, 450, cadence=1)[[5]]
    unnamed = curve_of([1e-7] * 9 + [2.4], 1e-8, time=57440.0 + np.arange(10), unit="cm-2 s-1")
    curves = [
        usual[[0]],
        usual[[2]].to_unit("1e-8 m-2 s-1"),
        usual[[3]].ended_by(57010),
        daily,
        unnamed,
        curve_of([15, 16], unit="mag", name="Mrk 421"),
    ]
    return [(each, ab.triage(each, as_of="2016-03-02").table) for each in curves]


@settings(max_examples=5)
@given(st.lists(st.integers(0, 5), min_size=2, unique=True))
def test_a_row_does_not_depend_on_the_other_sources(pool, chosen):
    with pytest.MonkeyPatch.context() as patch:
        patch.delattr(ab.Forecaster, "fit")
        together = ab.triage([pool[at][0] for at in chosen], as_of="2016-03-02").table
    names = together.colnames[1:]
    for at in chosen:
        alone = pool[at][1]
        assert_same_tables(together[together["name"] == alone["name"][0]][names], alone[names])


def test_the_default_watchlist_and_a_dead_network(cli, server, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("ASTRO_BLAZAR_OFFLINE", "1")
        result = ab.triage(site="hess", cadence="3day")
    assert 30 < len(result) <= 200 and result["dec"].max() < 40 * u.deg
    assert {"PKS 2155-304", "3C 279"} < set(result["common_name"])
    assert result.lead.startswith("No answer: downloading or reading failed for")
    ran = cli("triage", "Mrk 421")
    assert (ran.code, "404" in ran.out, "404" in ran.err) == (1, True, True)


def test_the_command_on_real_curves(cli, data):
    ran = cli("triage", data / "lcr" / "sample-3day", "--as-of", NIGHT, "--site", "28.76,-17.89")
    assert f"1  {MRK_421}" in ran.out and "MAGIC's response is used" in ran.out


def test_real_flares_have_the_right_state_and_name_what_was_excluded(archive_3day):
    def row(name, night):
        return ab.triage(archive_3day[[name]], as_of=night).table[0]

    assert row("OP 313", "2023-12-15")["state"] == "rising"
    assert "was excluded" in row("CTA 102", "2016-12-31")["reason"]


def test_a_curve_that_is_all_flare_is_judged_against_the_catalogs_mean():
    flaring, calm = (
        ab.triage(fortnight("BL Lac", flux, e_min=100.0), site="magic", as_of=59431).table[0]
        for flux in (3e-6, 2e-7)
    )
    assert (flaring["verdict"], calm["verdict"]) == ("trigger", "")
    assert flaring["state"] != "quiet" == calm["state"]
    assert flaring["usual_flux"].value < 1e-6


def test_energy_flux_is_not_told_to_give_a_unit():
    curves = example_curves(1).replace(unit="MeV cm-2 s-1")
    assert "this curve holds energy flux" in ab.triage(curves, as_of="2016-03-02")["reason"][0]


def test_vhe_and_triage_agree_on_a_night():
    curves = example_curves(4)
    night = ab.triage(curves, site="veritas", as_of="2016-03-02").table
    alone = ab.vhe_flux(curves, site="veritas", at="2016-03-02")
    assert set(alone["night"]) == {"2016-03-02"}
    for row in night:
        assert row["vhe_crab"] == pytest.approx(alone[row["name"]]["vhe_crab"], rel=1e-6)


def fortnight(name, flux, **source):
    columns = {"time": 59417 + np.arange(14.0), "flux": flux * rng(0).lognormal(0, 0.2, 14)}
    columns |= {"flux_err": columns["flux"] / 10, "ts": np.full(14, 200)}
    source = {key: [value] for key, value in {"name": name, **source}.items()}
    return ab.LightCurveCollection.from_arrays(columns, source, unit="cm-2 s-1")


def test_the_band_of_a_local_curve_can_be_given_and_is_never_assumed_in_silence():
    curve, night = fortnight("BL Lac", 3e-7), {"site": "magic", "as_of": 59431}
    assumed, given = ab.triage(curve, **night), ab.triage(curve, energy_range="1-300 GeV", **night)
    assert (assumed["verdict"][0], given["verdict"][0]) == ("", "trigger")
    assert "0.1-100 GeV" in assumed.summary() and "0.1-100 GeV" not in given.summary()


def test_a_bright_new_source_with_no_baseline_is_watched():
    curve = fortnight("new", 5e-6, ra=321.0, dec=33.0, redshift=0.05)
    assert "Watch: new (bright, with no baseline)" in ab.triage(curve, as_of=59431).lead
