import pickle

import astropy.units as u
import numpy as np
import pytest
from astropy.table import Table, vstack
from astropy.time import Time
from astropy.timeseries import TimeSeries
from hypothesis import given
from hypothesis import strategies as st
from made_up import FLUX, assert_same_curves, curve_of

import astro_blazar as ab
from astro_blazar.lightcurves import met_to_mjd, on_grid, running_means
from astro_blazar.testing import example_curves


@pytest.fixture
def curves():
    return example_curves(4, 300)


def test_met_counts_leap_seconds():
    assert Time(239557417, format="fermi_met").utc.iso == "2008-08-04 15:43:36.000"
    later = Time("2020-01-01")
    assert later.fermi_met == pytest.approx(6939 * 86400 + 5, abs=1e-3)
    assert met_to_mjd(later.fermi_met) == pytest.approx(later.tt.mjd, abs=1e-9)


def test_a_curve_is_a_time_series_whose_limits_have_no_flux(curves):
    curve = curves["Example_1"]
    assert isinstance(curve, TimeSeries)
    assert curve["flux"].unit == FLUX
    assert curve.is_limit().any()
    assert np.isnan(curve["flux"][curve["is_ul"]]).all()
    assert np.isfinite(curve["flux_ul"][curve.is_limit()]).all()
    assert set(curve["flag"][~curve.is_good()]) == {"not_converged"}


def _through(suffix):
    def round_trip(curve, folder):
        curve.write(folder / f"curve{suffix}")
        assert "flux" in Table.read(folder / f"curve{suffix}").colnames
        return ab.LightCurve.read(folder / f"curve{suffix}")

    return round_trip


def _sorted_back(curve, _):
    curve = curve[::-1].copy()
    curve.sort("time")
    return curve


def _recognised(curve, folder):
    curve.write(folder / "any.fits")
    return ab.read(folder / "any.fits")[0]


@pytest.mark.parametrize(
    "operation",
    [
        lambda curve, _: vstack([curve[:100], curve[100:]]),
        lambda curve, _: pickle.loads(pickle.dumps(curve)),
        _sorted_back,
        _through(".ecsv"),
        _through(".fits"),
        _recognised,
    ],
)
def test_units_limits_and_flags_survive(curves, operation, tmp_path):
    again = operation(curves[1], tmp_path)
    assert isinstance(again, ab.LightCurve)
    assert again.name == "example 1"
    assert_same_curves(ab.LightCurveCollection.from_curves([again]), curves[[1]])


def test_loc_and_column_subsets_work_after_pickle(curves):
    curve = pickle.loads(pickle.dumps(curves[0]))
    assert curve.loc[curve.time[3]]["ts"] == curve["ts"][3]
    assert curve["time", "ts"].colnames == ["time", "ts"]


def test_writing_replaces_a_file_only_if_asked(curves, tmp_path):
    (path := tmp_path / "curve.ecsv").write_text("mine")
    with pytest.raises(FileExistsError):
        curves[0].write(path)
    assert path.read_text() == "mine"


def test_masks_slices_and_long_tables(curves):
    fsrq = curves[curves.sources["source_class"] == "fsrq"]
    assert list(fsrq.names) == ["example 1", "example 3"]
    assert_same_curves(fsrq, curves[1::2])
    assert_same_curves(ab.LightCurveCollection.from_table(curves.to_table()), curves)
    with pytest.raises(ab.InputError, match="3 values for 4"):
        curves[np.ones(3, bool)]
    with pytest.raises(KeyError, match="did you mean example"):
        curves["exemple 2"]


def test_bands_are_curves_of_their_own():
    rows = {"name": ["a"] * 4, "band": list("grgr"), "time": [2, 1, 1, 2], "flux": [1, 2, 3, 4]}
    curves = ab.LightCurveCollection.from_table(Table(rows))
    assert list(curves["a", "g"]["flux"]) == [3, 1]
    with pytest.raises(KeyError, match="bands"):
        curves["a"]


def test_masked_cells_are_missing_not_their_hidden_values():
    flux = np.ma.array([1.0, 99.0], mask=[False, True])
    table = Table({"name": ["a", "a"], "time": [1, 2], "flux": flux})
    assert ab.LightCurveCollection.from_table(table).flag_counts() == {"missing": 1}


def test_quantities_never_mix():
    photons = curve_of([1, 2], unit="ph cm-2 s-1")
    assert photons.to_unit("m-2 s-1").columns["flux"][0] == pytest.approx(1e4)
    with pytest.raises(ab.InputError, match="expected photon flux"):
        ab.LightCurveCollection.concatenate([photons, curve_of([1, 2], unit=u.mag)])


def test_averaging_leaves_an_unknown_error_out():
    mean = curve_of([1, 2, 3], [0.1, np.nan, 0.3]).rebin(10 * u.day)[0]
    assert mean["flux"][0] == 2
    assert mean["flux_err"][0].value == pytest.approx(0.158, abs=5e-4)


def test_days_2_and_20_are_never_neighbours():
    curves = curve_of([1, 2, 3, 4], time=[1.0, 2, 20, 21])
    assert on_grid(curves).lengths[0] == 21
    lags = ab.compute_features(curves, "lags")[0]
    assert (lags["lag_1"], lags["lag_2"], lags["lag_20"]) == (4, 3, 2)
    assert np.isnan(lags["lag_3"])


@given(st.lists(st.tuples(st.integers(0, 3), st.floats(0, 9e4), st.floats(-9, 9)), min_size=1))
def test_rows_in_any_order_all_reach_their_curve_in_time_order(rows):
    curves = ab.LightCurveCollection.from_table(Table(rows=rows, names=("name", "time", "flux")))
    time, flux = curves.columns["time"], curves.columns["flux"]
    kept = zip(curves.names[curves.curve_index].astype(int), time, flux, strict=True)
    assert sorted(kept) == sorted(rows)
    assert (np.diff(time)[np.diff(curves.curve_index) == 0] >= 0).all()


def test_running_means_match_the_plain_sum(curves):
    value, good = curves.columns["ts"], curves.is_good()
    (found,), _ = running_means(curves, [value], good, 5)
    weight = np.exp(-np.arange(41)[::-1] / 5) * good[300:341]
    assert found[340] == pytest.approx(np.average(value[300:341], weights=weight))


def test_a_plot_has_units_dates_and_arrows(curves):
    ax = curves[1].plot()
    ax.figure.canvas.draw()
    assert "cm^{-2}" in ax.get_ylabel()
    assert "2016" in [label.get_text() for label in ax.child_axes[0].get_xticklabels()]
    assert "upper limit" in ax.get_legend_handles_labels()[1]
    assert curve_of([15, 16], unit=u.mag)[0].plot().yaxis_inverted()


def test_the_notebook_view_escapes_names():
    assert "&lt;b&gt;x" in curve_of([1, 2], name="<b>x")._repr_html_()
