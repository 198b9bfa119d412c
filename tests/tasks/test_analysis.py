import pickle
import re

import astropy.units as u
import numpy as np
import pytest
from made_up import lcr_json
from scipy.stats import ks_2samp, skew

import astro_blazar as ab
from astro_blazar.testing import example_curves

DAYS = 58000 + np.arange(300.0)
QUICK = {"n_simulations": 99}


def red(random, slope, length=300):
    """A stretch of a sum of waves with random phases, at unit variance."""
    harmonics = np.arange(1, 4 * length) ** (-slope / 2)
    harmonics = harmonics * random.rayleigh(size=len(harmonics))
    harmonics = harmonics * np.exp(2j * np.pi * random.random(len(harmonics)))
    curve = np.fft.ifft(np.r_[0, harmonics], 8 * length).real[:length]
    return (curve - curve.mean()) / curve.std()


def curves_of(fluxes, error=0.1, time=DAYS, unit=None, seed=0, name="s", **columns):
    fluxes = np.atleast_2d(fluxes)
    error = np.broadcast_to(error, fluxes.shape)
    flux = fluxes + np.nan_to_num(error) * np.random.default_rng(seed).normal(size=fluxes.shape)
    columns |= {"time": np.tile(time, len(flux)), "flux": flux.ravel(), "flux_err": error.ravel()}
    names = {"name": [f"{name}{row}" for row in range(len(flux))]}
    index = np.repeat(np.arange(len(flux)), len(time))
    return ab.LightCurveCollection.from_arrays(columns, names, curve_index=index, unit=unit)


def flare(rise=4, decay=10, pointed=False):
    since = DAYS - 58150
    up, down = np.exp(-since / rise), np.exp(since / decay)
    return 1 + 10 / (np.maximum(up, down) if pointed else up + down)


@pytest.mark.parametrize("pointed", [False, True])
def test_a_flares_times_and_fluence(pointed):
    flux = flare(pointed=pointed)
    found = ab.find_flares(curves_of(flux, unit="cm-2 s-1"))
    (row,) = found.table
    assert row["peak"].mjd == pytest.approx(DAYS[flux.argmax()], abs=1.1)
    for name, truth in (("rise_time", 4), ("decay_time", 10)):
        assert abs(row[name] - truth * u.day) < 3 * row[f"{name}_err"] < 0.15 * truth * u.day
    inside = (row["start"].mjd < DAYS) & (row["end"].mjd > DAYS)
    assert row["fluence"].to_value("cm-2") == pytest.approx(86400 * flux[inside].sum(), rel=0.02)
    assert found.tables["sources"]["duty_cycle"][0] == pytest.approx(inside.mean(), abs=0.002)
    assert 2 < row["doubling_time"].to_value(u.day) < 6


def test_magnitudes_flare_when_they_fall():
    flux = curves_of(flare(), 0.02 * flare())
    columns = {"flux": 15 - 2.5 * np.log10(flux.columns["flux"]), "flux_err": 0 * DAYS + 0.0217}
    magnitudes = flux.replace(columns=flux.columns | columns, unit=u.mag)
    one, other = ab.find_flares(flux), ab.find_flares(magnitudes)
    assert other["decay_time"].value == pytest.approx(one["decay_time"].value, rel=0.02)
    assert other["peak_flux"].value == pytest.approx(
        15 - 2.5 * np.log10(one["peak_flux"].value), 1e-3
    )
    amplitudes = [ab.measure_variability(each)["f_var"][0] for each in (flux, magnitudes)]
    assert amplitudes[0] == pytest.approx(amplitudes[1], rel=1e-3)
    assert ab.cross_correlate(flux, magnitudes, n_simulations=19)["peak"][0] > 0.9


def test_a_flare_does_not_reach_across_a_gap():
    time = np.r_[DAYS[:152], DAYS[152:] + 400]
    (row,) = ab.find_flares(curves_of(np.where(time < 58200, flare(), 1), time=time)).table
    assert row["end"].mjd < 58155 and not row["complete"]


def test_constant_curves_have_limits_and_hardly_any_flares():
    constant = curves_of(np.ones((200, 300)))
    flares, amplitudes = ab.find_flares(constant), ab.measure_variability(constant)
    assert np.mean(flares.tables["sources"]["n_flares"] > 0) < 0.08
    assert np.isfinite(flares.tables["sources"]["doubling_time"]).mean() < 0.03
    assert np.isfinite(amplitudes["f_var_ul"]).mean() > 0.9
    assert "errors explain" in ab.fit_psd(constant[:1], **QUICK)["reason"][0]


def test_a_loose_limit_changes_nothing():
    flux, time = np.r_[np.full(10, 1e-7), 1e-5], DAYS[:11]
    limited = curves_of(flux, np.r_[np.full(10, 1e-8), np.nan], time, is_ul=flux > 1e-6)
    assert not len(ab.find_flares(limited))
    plain = ab.measure_variability(limited.select_bins(flux < 1e-6)).table
    assert ab.measure_variability(limited).table.pformat(max_width=-1) == plain.pformat(
        max_width=-1
    )


def test_limits_part_two_flares_and_forbid_an_upper_limit_on_f_var():
    is_ul = (np.abs(DAYS - 58100) > 5) & (np.abs(DAYS - 58200) > 5)
    curve = curves_of(np.where(is_ul, 0.5, 5), np.where(is_ul, np.nan, 0.3), is_ul=is_ul, seed=3)
    assert ab.find_flares(curve)["start"].mjd.round(1).tolist() == [58094.5, 58194.5]
    row = ab.measure_variability(curve).table[0]
    assert np.isnan(row["f_var_ul"]) and "limits" in row["reason"]


def test_distributions_and_short_curves_are_told_apart():
    random = np.random.default_rng(0)
    signal = np.array([red(random, 1) for _ in range(6)] + [np.linspace(-2, 2, 300)])
    normal = ab.measure_variability(curves_of(10 + 2.5 * signal, 0.02))
    lognormal = ab.measure_variability(curves_of(10 * np.exp(0.5 * signal), 0.02))
    for found, truth in ((normal, "normal"), (lognormal, "log-normal")):
        verdicts = found["distribution"][:6].tolist()
        assert set(verdicts) <= {truth, ""} and verdicts.count(truth) >= 4
    assert normal["drw_note"][-1] == "too short" and "" in normal["drw_note"]


def test_slopes_are_unbiased_through_gaps():
    random, truth = np.random.default_rng(0), np.repeat([0.7, 1.4, 2.1], 12)
    curves = curves_of([red(random, slope) for slope in truth])
    curves = curves.select_bins(random.random(curves.offsets[-1]) < 0.7)
    found = ab.fit_psd(curves, n_simulations=50)
    assert np.abs((found["slope"] - truth).reshape(3, -1).mean(axis=1)).max() < 0.15
    assert 0.5 < np.mean((found["slope_lo68"] < truth) & (truth < found["slope_hi68"])) < 0.85


def test_a_bend_is_found():
    kernel = np.exp(-np.arange(100) / 10)
    walk = np.convolve(np.random.default_rng(0).normal(size=3099), kernel, "valid")
    row = ab.fit_psd(curves_of(walk, time=np.arange(3000.0) + 55000), **QUICK).table[0]
    assert row["bend_frequency"].to_value("1/d") == pytest.approx(1 / (20 * np.pi), rel=0.5)
    assert row["unbent_slope"] < 1.6 < row["slope"] < 2.3


def test_red_noise_has_few_periods_and_few_lags():
    random = np.random.default_rng(1)
    first, second = (
        curves_of([red(random, slope, 128) for slope in [1, 2] * 25], time=DAYS[:128], seed=seed)
        for seed in (1, 2)
    )
    for found in (
        ab.find_periods(first, n_simulations=39),
        ab.cross_correlate(first, second, n_simulations=39),
    ):
        assert np.mean(found["p_global"] <= 0.05) <= 0.12
        assert 0.35 < np.mean(found["p_global"]) < 0.65


def test_a_period_is_found_marked_and_no_surer_than_the_simulations():
    random, time = np.random.default_rng(2), 55000 + 7 * np.arange(300.0)
    waves = [red(random, 1) + np.sin(2 * np.pi * time / period) for period in (130, 53.4)]
    found = ab.find_periods(curves_of(waves, time=time, unit="cm-2 s-1"), n_simulations=199)
    assert found["period"].to_value(u.day) == pytest.approx([130, 53.4], rel=0.015)
    assert found["p_global"].tolist() == [1 / 200] * 2 and (found["p_local"] >= 1 / 200).all()
    assert found["p_sample"][0] == pytest.approx(1 - 0.995**2)
    assert found["artefact"].tolist() == ["", "precession"]


def test_in_a_large_sample_the_best_peak_gets_the_simulations_that_its_trials_need(monkeypatch):
    monkeypatch.setattr("astro_blazar.tasks.analysis.periods._USUAL_SIMULATIONS", 99)
    random = np.random.default_rng(2)
    fluxes = [red(random, 1) for _ in range(12)]
    fluxes[0] += 2 * np.sin(2 * np.pi * DAYS / 11)
    found, fixed = (ab.find_periods(curves_of(fluxes), n_simulations=n) for n in (None, 99))
    assert found["p_global"].tolist() == fixed["p_global"].tolist()
    assert found["p_sample"][0] == pytest.approx(1 - (1 - 1 / 481) ** 12)
    assert fixed["p_sample"][0] == pytest.approx(1 - 0.99**12)
    assert "too few" in fixed.summary() and "too few" not in found.summary()


def test_a_lag_of_many_steps_is_found_and_never_cut_short():
    time, signal = 58000 + np.arange(1500.0), red(np.random.default_rng(5), 1.3, 1750)
    gamma, radio = curves_of(signal[250:], time=time), curves_of(signal[:1500], time=time, seed=1)
    found = ab.cross_correlate(gamma, radio, **QUICK).table[0]
    assert found["lag"].value == pytest.approx(250, abs=5) and found["p_global"] == 0.01
    assert found["lag_lo68"].value < 250 < found["lag_hi68"].value
    short = ab.analyze(gamma, radio, max_lag=248, **QUICK)
    assert short.tables["lags"]["lag_hi68"][0].value == np.inf
    assert "or more, where the search ends" in short.lead


@pytest.mark.parametrize("lag", [110, 150])
def test_a_broad_peak_among_the_widening_bins_is_not_drawn_inwards(lag):
    time, signal = 58000 + np.arange(3000.0), red(np.random.default_rng(0), 2, 3000 + lag)
    first = curves_of(signal[lag:], 0.05, time=time)
    found = ab.cross_correlate(first, curves_of(signal[:3000], 0.05, time=time, seed=1), **QUICK)
    assert found["lag"][0].value == pytest.approx(lag, abs=4)


def test_a_lag_within_the_nights_shows_under_the_changes_between_them():
    random, hours = np.random.default_rng(0), np.arange(150) * 0.002
    signals = np.array([0.03 * red(random, 2, 160) + random.normal(14, 0.4) for _ in range(8)])
    time = (58000 + 20 * np.arange(8)[:, None] + hours).ravel()
    first = curves_of(signals[:, 10:].ravel(), 0.005, time=time, unit="mag")
    second = curves_of(signals[:, :-10].ravel(), 0.005, time=time, unit="mag", seed=1)
    found = ab.cross_correlate(first, second, max_lag=0.1, **QUICK)
    assert found["lag"][0].value == pytest.approx(0.02, abs=0.003)


def test_a_lone_wild_magnitude_is_named_and_changes_no_figure():
    values = 15 + 0.3 * red(np.random.default_rng(1), 2)
    wild = np.where(np.arange(300) == 100, 9.99, values)
    clean, spoilt = (curves_of(each, 0.02, unit="mag") for each in (values, wild))
    clean = clean.select_bins(np.arange(300) != 100)
    for method, name in ((ab.measure_variability, "f_var"), (ab.fit_psd, "slope")):
        expected, found = method(clean), method(spoilt)
        assert found[name][0] == expected[name][0]
        assert "MJD 58100.00 (2017-12-13)" in found.summary()
        assert "outlier" not in expected.summary()


def test_uneven_times_show_a_period_below_their_steps():
    time = 58000 + np.sort(np.random.default_rng(0).uniform(0, 200, 80))
    curve = curves_of(np.sin(2 * np.pi * time / 0.61), time=time)
    row = ab.find_periods(curve, min_period=8 * u.hour, **QUICK).table[0]
    assert row["period"].value == pytest.approx(0.61, rel=1e-3) and row["p_global"] == 0.01


def test_the_lag_is_positive_if_the_second_follows():
    random = np.random.default_rng(3)
    signal, nights = red(random, 1.2, 320), np.sort(random.uniform(0, 299, 120))
    first = curves_of(signal[20:])
    second = curves_of(np.interp(nights - 9, np.arange(-20, 300), signal), time=58000 + nights)
    row = ab.cross_correlate(first, second, n_simulations=199).table[0]
    assert row["lag"].value == pytest.approx(9, abs=0.5) and row["p_global"] <= 0.01
    assert row["lag_lo68"] < row["lag"] < row["lag_hi68"]
    assert ab.cross_correlate(second, first, **QUICK)["lag"].value == pytest.approx(-9, abs=0.5)


@pytest.mark.parametrize("method", ["emmanoulopoulos", "timmer-koenig"])
def test_simulations_have_the_slope_and_if_asked_the_distribution(method):
    like = curves_of(np.exp(0.6 * red(np.random.default_rng(0), 1)), 0.02)
    real = like.columns["flux"]
    flux = ab.simulate(like, 200, 1.2, method=method).columns["flux"].reshape(200, -1)
    power = np.mean(np.abs(np.fft.rfft(flux * np.hanning(300))) ** 2, axis=0)[3:]
    slope = -np.polyfit(np.log(np.arange(3, 151)), np.log(power), 1)[0]
    assert slope == pytest.approx(1.2, abs=0.1)
    assert [flux.mean(), flux.std()] == pytest.approx([real.mean(), real.std()], rel=0.02)
    if method == "emmanoulopoulos":
        assert ks_2samp(flux[0], real).statistic < 0.06
    else:
        assert abs(skew(flux.ravel())) < 0.1


def test_simulations_keep_the_bins_and_have_limits_as_the_real_curve_does():
    like = example_curves(2, 300)[[1]]
    made = ab.simulate(like=like[0], n=5, slope=1.2)
    assert (made[[4]].is_good() == like.is_good()).all() and made.unit == like.unit
    assert 0.4 < made.columns["is_ul"].mean() / like.columns["is_ul"].mean() < 2.5


def test_an_answer_depends_on_no_other_curve_and_no_unit():
    curves = example_curves(3, 200)
    bad = curves_of(np.ones(300), np.nan, unit=curves.unit, name="bad")
    crowd = ab.LightCurveCollection.concatenate([bad, curves[::-1]]).to_unit("m-2 s-1")
    alone, among = ab.analyze(curves[[1]], **QUICK), ab.analyze(crowd, **QUICK)
    assert "no errors" in among["bad0"]["reason"] and len(among) == 4
    for name in set(alone.table.colnames) - {"p_sample"}:
        one, other = alone[name][0], among["example 1"][name]
        assert one == other or u.allclose(one, other, rtol=1e-3, equal_nan=True), name


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda c: ab.find_periods(c, min_period=50, max_period=5), "below max_period"),
        (lambda c: ab.find_periods(c, min_period=3 * u.m), "a time"),
        (lambda c: ab.fit_psd(c, n_simulations=0), "n_simulations"),
        (lambda c: ab.cross_correlate(c, c, max_lag=1e5, step=1), "steps"),
        (lambda c: ab.cross_correlate(c, curves_of(np.ones((2, 300)))), "share no source"),
        (lambda c: ab.simulate(c), "one curve"),
        (lambda c: ab.simulate(c[0], slope=1, low_slope=0.5), "does nothing"),
        (lambda c: ab.simulate(c[0], n=10**9, slope=1), "n must be"),
        (lambda c: ab.plot_bands(c, labels=["one"]), "2 labels"),
        (lambda c: ab.analyze(c, cadence="weekly"), "applies only"),
    ],
)
def test_bad_options_are_refused(call, message):
    with pytest.raises(ab.InputError, match=message):
        call(example_curves(2))


def test_bands_share_one_time_axis_and_magnitudes_are_upside_down():
    figure = ab.plot_bands([example_curves(1)[0], curves_of(flare(), unit=u.mag)], start=57100)
    top, bottom = figure.axes
    assert top.get_xlim() == bottom.get_xlim() and top.get_xlim()[0] == 57100
    assert bottom.yaxis_inverted() and not top.yaxis_inverted()


def test_the_command_joins_bands_of_one_source_and_tabulates_many(cli, tmp_path):
    curves = example_curves(2)
    for row in (0, 1):
        curves[row].write(tmp_path / f"lat{row}.ecsv")
    gamma = curves[[0]].select_bins(curves[[0]].is_measurement()).columns
    lines = [
        f"{t + 6},{-2.5 * np.log10(f)},0.05"
        for t, f in zip(gamma["time"], gamma["flux"], strict=True)
    ]
    (tmp_path / "optical.csv").write_text("\n".join(["mjd,mag,magerr", *lines]))
    files = [tmp_path / name for name in ("lat0.ecsv", "optical.csv", "lat1.ecsv")]
    run = cli("analyze", *files[:2], "--n-simulations", 99, "-o", tmp_path / "source.md")
    assert run.code == 0 and re.search(r"optical lags it by (6\.0|5\.9)", run.out)
    page = (tmp_path / "source.md").read_text(encoding="utf-8")
    assert all(name in page for name in ("Scargle", "Vaughan", "Uttley", "Welsh"))
    many = pickle.loads(pickle.dumps(ab.analyze(files, n_simulations=19)))
    assert len(many) == 3 and "lags" not in many.tables
    assert set(many.captions) == {*many.plots, *many.tables}


def test_the_command_downloads_a_name_and_reads_a_file_beside_it(cli, server, tmp_path):
    flux = 2e-7 * np.exp(0.5 * red(np.random.default_rng(0), 1.5))
    server.play("2253.9", lcr_json(flux.tolist()))
    lines = [f"{day},{15 + np.sin(day)},0.05" for day in range(30)]
    (tmp_path / "optical.csv").write_text("\n".join(["time,mag,magerr", *lines]))
    options = "--time-offset", 54700, "--n-simulations", 19
    run = cli("analyze", tmp_path / "optical.csv", "3C 454.3", *options)
    assert run.code == 0 and "Left out" not in run.out
    assert "Variability of 3C 454.3" in run.out and "0.1-100 GeV" in run.out


@pytest.mark.parametrize("unit", [None, "mag"])
def test_noise_does_not_decide_the_distribution(unit):
    random = np.random.default_rng(0)
    signals = np.array([red(random, 0.8) for _ in range(12)])
    for truth, flux in (("normal", 10 + 2 * signals), ("log-normal", 10 * np.exp(0.3 * signals))):
        curves = curves_of(-2.5 * np.log10(flux), 0.1, unit=unit) if unit else curves_of(flux, 1)
        found = ab.measure_variability(curves)["distribution"].tolist()
        assert found.count(truth) >= 5 and found.count(truth) + found.count("") >= 11


def test_difference_fluxes_have_no_f_var_or_doubling_time():
    curves = curves_of(0.5 + red(np.random.default_rng(0), 1.5))
    row = ab.measure_variability(curves).table[0]
    assert np.isnan(row["f_var"]) and "reference flux" in row["reason"]
    assert np.isfinite(row["drw_tau"])
    assert np.isnan(ab.find_flares(curves).tables["sources"]["doubling_time"][0])


def test_white_noise_has_no_damping_time():
    curves = curves_of(10 + np.random.default_rng(1).normal(size=(30, len(DAYS))))
    assert set(ab.measure_variability(curves)["drw_note"]) == {"too sparse"}


def test_magnitudes_have_the_lag_of_their_fluxes():
    flux = np.exp(1.5 * red(np.random.default_rng(2), 1.5, 310))
    gamma = curves_of(flux[:-10], 0.02 * flux[:-10], unit="cm-2 s-1")
    found = ab.cross_correlate(
        gamma, curves_of(-2.5 * np.log10(flux[10:]), 0.02, unit="mag"), **QUICK
    )
    assert found["lag"].value == pytest.approx(-10, abs=0.3) and found["peak"][0] > 0.98
    assert "the second leads the first by" in found.lead


@pytest.mark.parametrize(("arcsec", "has_lags"), [(0.5, True), (60, False)])
def test_optical_curves_are_one_source_only_at_one_place(arcsec, has_lags):
    pair = curves_of(15 + np.zeros((2, 30)), time=DAYS[:30], unit="mag")
    pair = pair.replace(sources={"name": ["1", "2"], "ra": [9.0, 9.0], "dec": [0, arcsec / 3600]})
    for given in (pair, [pair[[0]], pair[[1]]]):
        assert ("lags" in ab.analyze(given, n_simulations=19).tables) == has_lags


def test_a_slope_at_the_end_of_the_fit_is_a_bound():
    smooth = curves_of(10 + np.sin(DAYS / 20), 0.01)
    assert "slope steeper than" in ab.analyze(smooth, n_simulations=19).lead


@pytest.mark.parametrize(
    ("other", "has_lags"), [("3C_279_R", True), ("my_data", True), ("Mrk421_R", False)]
)
def test_files_named_after_two_blazars_are_two_sources(tmp_path, other, has_lags):
    files = [tmp_path / f"{stem}.csv" for stem in ("3C279_optical", other)]
    for file in files:
        file.write_text("mjd,mag,magerr\n58000,15,0.1\n58001,15.5,0.1\n58003,15.2,0.1")
    assert ("lags" in ab.analyze(files).tables) == has_lags
