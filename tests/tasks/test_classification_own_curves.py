"""Curves from outside the catalogs, alone and beside catalog sources."""

import pickle

import numpy as np
import pytest

import astro_blazar as ab

MRK_421 = "4FGL J1104.4+3812"


def own_curve(catalog, source, name):
    return ab.load(catalog, source).replace(sources={"name": [name]})


def test_no_precision_is_promised_for_curves_from_elsewhere():
    result = ab.classify(own_curve("3fgl", "3C 279", "mine"))
    assert "90%" not in " ".join(result.notes)
    assert "no known precision" in result.summary()
    assert set(result.metrics) == {"auc", "chance_auc"}
    assert "precision of 90%" in ab.classify("3C 279").summary()


def test_each_source_gets_the_model_that_it_would_get_alone(tmp_path):
    parts = [
        own_curve("3fgl", "3C 279", "monthly"),
        ab.load("4fgl-dr4", "Mrk 501"),
        own_curve("3fgl", "PKS 0447-439", "also monthly"),
    ]
    result = ab.classify(ab.LightCurveCollection.concatenate(parts))
    for row, section, part in zip(result.table, result.sections, parts, strict=True):
        alone = ab.classify(part).table[0]
        assert (row["name"], row["label"]) == (alone["name"], alone["label"])
        assert row["p_bll"] == pytest.approx(alone["p_bll"])
        assert row["name"] in section.title
        assert set(section.plots) <= set(result.plots)
    assert np.asarray(result).tolist() == ["fsrq", "bll", "bll"]
    pickle.loads(pickle.dumps(result)).write(tmp_path / "all.fits")


def test_an_hsp_is_told_by_the_catalogs_spectrum():
    known, unknown = (own_curve("3fgl", "Mrk 421", name) for name in (MRK_421, "mine"))
    with pytest.warns(ab.AstroBlazarWarning, match="mine; they are left out"):
        result = ab.hsp_shortlist(ab.LightCurveCollection.concatenate([unknown, known]))
    assert result["label"].tolist() == ["hsp"]
    assert result["p_hsp"][0] == ab.hsp_shortlist("Mrk 421")["p_hsp"][0]
    with pytest.raises(ab.InputError, match="told by its spectrum"):
        ab.hsp_shortlist(unknown)


def test_the_lead_says_when_the_known_class_is_another():
    source = ab.load("4fgl-dr4", "3C 279")
    assert "known class" not in ab.classify(source).lead
    source.sources["source_class"] = "bll"
    assert ab.classify(source).lead.endswith("Its known class is BL Lac.")


def test_files_named_after_known_blazars_each_get_the_answer_that_they_get_alone():
    catalog = ab.load("3fgl")[:300]
    classes = np.resize(["bll", "fsrq", "bcu"], 300)
    names = [f"4FGL J{n:04}.0+0000" for n in range(300)]
    files = catalog.replace(sources={"name": names, "source_class": classes}, meta={})
    together, alone = ab.classify(files), ab.classify(files[:5])
    assert len(together) == 300
    np.testing.assert_allclose(together["p_bll"][:5], alone["p_bll"])


def test_a_saved_model_of_3fgl_looks_names_up_there(cli, tmp_path):
    ab.Classifier.pretrained("3fgl").save(tmp_path / "model.npz")
    ran = cli("classify", "Mrk 421", "--model", tmp_path / "model.npz")
    assert ran.out.startswith("Mrk 421 (3FGL J1104.4+3812) is classed as BL Lac")


def test_a_file_of_a_catalog_source_gets_the_answer_of_its_name():
    parts = [own_curve("3fgl", "3C 279", "mine"), own_curve("3fgl", "Mrk 421", MRK_421)]
    result = ab.classify(ab.LightCurveCollection.concatenate(parts[::-1]))
    assert result["name"].tolist() == [MRK_421, "mine"]
    assert result["p_bll"][0] == pytest.approx(ab.classify("Mrk 421")["p_bll"][0])
    assert result["p_bll"][1] == pytest.approx(ab.classify(parts[0])["p_bll"][0])
