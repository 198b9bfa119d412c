"""What is rare, or comes late in a long file, counts as it does in a short one."""

import numpy as np
import pytest
from made_up import rng

import astro_blazar as ab


def written(path, header, rows):
    path.write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n")
    return path


@pytest.mark.parametrize("blank", ["", "-", "0", "nan"])
@pytest.mark.parametrize(("value", "mark"), [("flux", "<"), ("mag", ">")])
@pytest.mark.parametrize("size", [200, 3000])
def test_a_few_marks_of_limits_are_found_wherever_they_stand(tmp_path, size, value, mark, blank):
    for seed in range(3):
        marked = sorted(rng(seed).choice(size, 3, replace=False).tolist())
        rows = [
            (55000.5 + n, 15 + n % 7 / 10, 0.1, mark if n in marked else blank) for n in range(size)
        ]
        curves = ab.read(written(tmp_path / "a.csv", f"MJD,{value},error,limit", rows))
        assert np.flatnonzero(curves.columns["is_ul"]).tolist() == marked


@pytest.mark.parametrize("heading", ["id", "star"])
@pytest.mark.parametrize("late", ["01000", "1000.0", "+1000"])
def test_an_identifier_stays_as_it_was_written(tmp_path, heading, late):
    names = [*range(1000, 1200), late]
    rows = [(name, 58000.5 + n, 17.1 + n % 3, 0.1) for name in names for n in range(100)]
    path = written(tmp_path / "a.csv", f"{heading},mjd,mag,magerr", rows)
    assert ab.read(path, columns={"name": heading}).names.tolist() == list(map(str, names))


def test_a_zero_point_that_changes_in_the_last_rows_is_asked_about(tmp_path):
    rows = [(55000.5 + n, 3 + n % 7, 0.1, 25 if n < 4990 else 27.5) for n in range(5000)]
    with pytest.raises(ab.InputError, match="'zp' could be a factor"):
        ab.read(written(tmp_path / "a.csv", "mjd,flux,flux_err,zp", rows))


def test_rows_in_any_order_give_the_same_curves(tmp_path):
    rows = [
        (f"s{n % 37}", "gr"[n % 2], 58000 + n / 8, 17 + n % 11 / 8, 0.25) for n in range(20_000)
    ]
    shuffled = [rows[at] for at in rng(0).permutation(len(rows))]
    curves = ab.read(written(tmp_path / "a.csv", "name,band,mjd,mag,magerr", shuffled))
    assert len(curves) == 74
    for name, band in (("s0", "g"), ("s36", "r")):
        expected = [row[3] for row in rows if row[:2] == (name, band)]
        assert curves[name, band]["flux"].value.tolist() == expected


def field(ra, first_day=58000):
    return [(n, ra + n / 100, 10, first_day + day, 15 + n, 0.1) for n in (1, 2) for day in range(9)]


def test_one_name_in_two_places_is_asked_about_in_a_table(tmp_path):
    path = written(tmp_path / "a.csv", "id,ra,dec,mjd,mag,magerr", field(10) + field(200, 59000))
    with pytest.raises(ab.InputError, match=r"rows of '1' that lie .* deg apart"):
        ab.read(path)
    assert len(ab.read(path, columns={"name": None})) == 4
    assert len(ab.read(path, columns={"ra": None})) == 2


def test_fields_that_number_their_stars_alike_stay_apart_and_seasons_join(tmp_path):
    files = [
        written(tmp_path / f"{name}.csv", "id,ra,dec,mjd,mag,magerr", rows)
        for name, rows in {"a": field(10), "b": field(200), "c": field(10.00001, 59000)}.items()
    ]
    for order in (files, files[::-1]):
        curves = ab.read(order)
        assert dict(zip(curves.names.tolist(), curves.lengths.tolist(), strict=True)) == {
            "1 J004002.4+100000": 18,
            "2 J004004.8+100000": 18,
            "1 J132002.4+100000": 9,
            "2 J132004.8+100000": 9,
        }


@pytest.mark.parametrize("size", [60, 5000])
def test_a_word_in_place_of_an_error_marks_a_limit(tmp_path, size):
    rows = [(55000.5 + n, 3 + n % 7, "UL" if n == size - 9 else 0.1) for n in range(size)]
    curves = ab.read(written(tmp_path / "a.csv", "mjd,flux,flux_err", rows))
    assert np.flatnonzero(curves.columns["is_ul"]).tolist() == [size - 9]


@pytest.mark.parametrize("heading", ["freq_GHz", "nu_MHz", "lambda_mm", "wavelength_nm"])
def test_a_frequency_with_its_unit_in_its_name_parts_the_bands(tmp_path, heading):
    rows = [(55000.5 + n, 3 + n % 7, 0.1, (15, 37, 230)[n % 3]) for n in range(60)]
    assert len(ab.read(written(tmp_path / "a.csv", f"mjd,flux,flux_err,{heading}", rows))) == 3


def test_an_energy_range_in_a_comment_is_the_curves(tmp_path):
    rows = [(55000.5 + n, (3 + n % 7) * 1e-8, 1e-9) for n in range(9)]
    header = "# Fermi-LAT, E > 1 GeV\nmjd,flux (ph/cm2/s),flux_err"
    assert ab.read(written(tmp_path / "a.csv", header, rows)).sources["e_min"][0] == 1000
