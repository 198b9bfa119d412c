import pickle

import numpy as np
import pytest
from made_up import MRK_421, assert_same_tables, rng
from made_up_nights import recent, saved, serve

import astro_blazar as ab
from astro_blazar.tasks.triage.replay import flare_starts

YEARS = {"start": "2022-01-01", "stop": "2024-01-01"}
#: Bins of 3 days, which end on 2024-02-04. Mrk 421 cannot be seen from La Palma in August.
FLARES = {"2022-03-01": 365, "2022-08-10": 419, "2023-01-15": 472, "2023-04-15": 502}


def flaring():
    flux = 1.5e-7 * np.exp(rng().normal(0, 0.1, 600))
    for first in FLARES.values():
        flux[first : first + 4] = 1.5e-6
    return flux


@pytest.fixture(scope="module")
def curves(tmp_path_factory):
    folder = tmp_path_factory.mktemp("years")
    saved(folder, "Mrk 421", flaring())
    saved(folder, "PKS 0537-441", flaring())
    return ab.read(folder)


@pytest.fixture(scope="module")
def plan(curves):
    return ab.plan_too(curves, threshold=5e-7, **YEARS)


def test_observable_flares_are_counted_once(plan):
    row, flares = plan.table[0], plan.tables["flares"]
    assert [night[:7] for night in flares["first_night"]] == ["2022-03", "2023-01", "2023-04"]
    assert (row["name"], row["triggers_per_year"]) == (MRK_421, pytest.approx(1.5, abs=0.01))
    # Gehrels 1986, tables 1 and 2: 0.818 and 7.754 for three events.
    assert (row["triggers_lo90"], row["triggers_hi90"]) == pytest.approx((0.409, 3.877), rel=0.01)
    assert flares["nights"].min() > 5 and 0.03 < row["duty_cycle"] < 0.2
    assert row["hours_per_year"].value == pytest.approx(flares["hours"].value.sum() / 2, rel=0.01)
    assert plan.table[1]["triggers_per_year"] == 0
    assert list(plan.tables["years"]["triggers"]) == [1, 2]
    assert plan.lead.startswith("1.5 observable triggers a year (90% range 0.4 to 3.9)")


def test_a_plan_triggers_when_triage_would(plan, curves):
    first = np.datetime64(plan.tables["flares"]["first_night"][1])
    verdicts = [
        ab.triage(curves, as_of=first + np.timedelta64(day, "D"), threshold=5e-7)["verdict"][0]
        for day in (-1, 0)
    ]
    assert [verdict == "trigger" for verdict in verdicts] == [False, True]


def test_a_row_depends_on_no_other_source_and_no_later_bin(plan, curves):
    alone = ab.plan_too(curves[[MRK_421]].ended_by("2024-01-01"), threshold=5e-7, **YEARS)
    assert_same_tables(alone.table, plan.table[:1])


def test_other_thresholds_are_those_that_a_user_would_get(plan, curves):
    rules = plan.tables["rules"]
    higher = ab.plan_too(curves, threshold=1.5e-6, **YEARS).metrics["hours_per_year"]
    assert rules["hours_per_year"][rules["threshold_factor"] == 3].value == pytest.approx(higher)
    assert higher < plan.metrics["hours_per_year"]
    ax = pickle.loads(pickle.dumps(plan)).plot("threshold")
    assert max(ax.figure.axes[1].lines[0].get_xdata()) == pytest.approx(1.5e-6)


def test_hours_are_those_of_the_first_nights_of_each_flare(plan, curves):
    # So bright a flare needs only the shortest window, half an hour.
    assert list(plan.tables["flares"]["hours"].value) == [2.5] * 3
    whole = ab.plan_too(curves, threshold=5e-7, max_nights=99, **YEARS).tables["flares"]
    assert whole["hours"].value == pytest.approx(whole["nights"] / 2)


def test_a_flare_ends_when_it_is_seen_to_or_after_a_month():
    fires, is_over = np.zeros((2, 1, 100), dtype=bool)
    fires[0, [0, 1, 20, 25, 70]], is_over[0, 22] = True, True
    assert np.flatnonzero(flare_starts(fires, is_over)).tolist() == [0, 25, 70]


def test_the_command_downloads_names_and_says_what_is_missing(cli, server, tmp_path):
    serve(server, "Mrk 421", recent([1e-7] * 100))
    ran = cli("plan", "Mrk 421", "OJ 287", "--threshold", "1e-6", "-o", tmp_path / "plan.html")
    assert ran.out.startswith("0 observable triggers in") and "Incomplete: 1 source" in ran.out
    assert not any("monitored" in url for url in server.requests)
    assert "run from 2023" in cli("plan", "Mrk 421", "--stop", "2015-01-01").err


def test_a_season_is_counted_and_not_scaled_to_a_year(curves):
    season = ab.plan_too(curves, threshold=5e-7, start="2023-01-01", stop="2023-02-01")
    assert season.lead.startswith("1 observable trigger in 31 nights, needing 2.5 hours.")
    assert "Never observable in these nights: PKS 0537-441." in season.notes
    summer = ab.plan_too(curves, start="2023-08-01", stop="2023-09-01")
    assert summer.lead.startswith("No triggers: no source can be observed")


@pytest.mark.parametrize("year", [2023, "2023"])
def test_a_bare_year_is_not_taken_for_an_mjd(curves, year):
    with pytest.raises(ab.InputError, match="such as 2023-01-01"):
        ab.plan_too(curves, start=year)
