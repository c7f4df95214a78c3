import runpy

import pytest

from deltos_core.corpus import catalog, dates
from support.processes import ROOT


@pytest.mark.parametrize(
    "urn",
    [
        "urn:cts:greekLit:tlg0019.tlg001.perseus-grc2",
        "urn:cts:greekLit:tlg0019.tlg001:5",
        "TLG0019.tlg001",
    ],
)
def test_get_work_metadata_ignores_edition_and_passage(urn):
    expected = {
        "author": "Aristophanes",
        "title": "Acharnians",
        "date": "425 BCE",
        "genre": "Comedy",
    }
    assert catalog.get_work_metadata(urn) == expected


@pytest.mark.parametrize("urn", ["", "tlg0019", "urn:cts:greekLit:tlg0019.tlg999", "letter 1"])
def test_get_work_metadata_is_empty_for_an_unknown_work(urn):
    assert catalog.get_work_metadata(urn) == {}


def test_format_year_range_round_trips_every_catalog_date():
    for years in {
        (int(r["start_date"]), int(r["end_date"])) for r in catalog.load_catalog().values()
    }:
        assert dates.parse_date(catalog.format_year_range(*years)) == years


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("plato", {"tlg0059"}),
        ("Crito", {"tlg0059.tlg003"}),
        ("Samosata", {"tlg0062"}),
        ("Plat", set()),
    ],
)
def test_find_cts_ids_matches_authors_and_titles(name, expected):
    assert catalog.find_cts_ids(name) == expected


def test_catalog_equals_its_rebuild(data):
    build_catalog = runpy.run_path(str(ROOT / "scripts/build_catalog.py"))["build_catalog"]
    assert catalog.CATALOG_PATH.read_text() == build_catalog(
        data / "treebanks/oga-metadata/chronology_greek_works.xml",
        data / "corpus/upstream-sample/metadata.txt",
    )
