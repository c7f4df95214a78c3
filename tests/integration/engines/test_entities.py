"""Names of persons, places and peoples, with the bundled models and table."""

import json
import subprocess
import sys

import pytest

import deltos

TEXT = "Περικλῆς ἦγε τοὺς Ἀθηναίους εἰς Κόρινθον."


def get_entities(document):
    return " ".join(f"{token.form}:{token.entity}" for token in document.tokens if token.entity)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (TEXT, "Περικλῆς:PER Ἀθηναίους:GRP Κόρινθον:LOC"),
        ("εὔχετο δὲ Ἀτρεΐδης Διὶ καὶ Μούσαις.", "Ἀτρεΐδης:PER Διὶ:PER Μούσαις:PER"),
        ("αἱ Ἀττικαὶ νῆες ἔπλεον εἰς τὴν Ἀττικήν.", "Ἀττικαὶ:GRP Ἀττικήν:LOC"),
        (
            "ὁ Βαρζαφάνδης διέβη τὸν Ζαρμάσπην ποταμὸν καὶ ἐνίκησε τοὺς Ταρβηνούς.",
            "Βαρζαφάνδης:PER Ζαρμάσπην:LOC Ταρβηνούς:GRP",
        ),
        ("ἦλθεν Ἀθήνηθεν καὶ λέγει Ἑλληνιστί.", "Ἀθήνηθεν:LOC"),
        ("ἦλθε κἀγαμέμνων.", "ἀγαμέμνων:PER"),
        ("ΣΩΚΡΑΤΗΣ ΑΘΗΝΑΙΟΣ ΑΝΕΘΗΚΕΝ", "ΣΩΚΡΑΤΗΣ:PER ΑΘΗΝΑΙΟΣ:GRP"),
        ("επεμψε τους ελληνας εις την ασιαν", "ελληνας:GRP ασιαν:LOC"),
        ("Ἔστω ἡ ΑΒΓ γωνία. Λέγει ὁ Θεός. Καλὸς ὁ Ὁμηρικὸς στίχος.", ""),
        ("Κρέων: τί λέγεις;\nΑἵμων: οὐδέν, ὦ Κρέον.", "Κρέον:PER"),
    ],
)
def test_annotate_classifies_names(local_client, text, expected):
    assert get_entities(local_client.annotate(text, entities=True)) == expected


def test_annotate_identifies_only_unambiguous_places(client):
    document = client.annotate("ἐκ Κορίνθου ἔπλευσαν εἰς Σαλαμῖνα καὶ Μεσσήνην.", entities=True)
    assert [t.pleiades_id for t in document.tokens if t.entity == "LOC"] == [570182, None, None]
    assert "\tEntity=LOC|Pleiades=570182|TokenRange=3:11\n" in document.to_conllu()


def test_annotate_keeps_input_entities_unless_requested(client):
    output = client.annotate(TEXT, entities=True).to_conllu()
    edited = output.replace("Entity=PER", "Entity=GRP")
    assert client.annotate(edited, format="conllu").to_conllu() == edited
    assert client.annotate(edited, format="conllu", entities=True).to_conllu() == output
    corefud = output.replace("Entity=PER", "Entity=(e1-person)")
    assert client.annotate(corefud, format="conllu", entities=True).to_conllu() == corefud


def test_annotate_loads_no_name_table_by_default():
    script = (
        "import deltos; from deltos_services.entities import table\n"
        f"assert not any(t.entity for t in deltos.local('fast').annotate({TEXT!r}).tokens)\n"
        "assert table._load_rows.cache_info().misses == 0"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_batch_annotates_again_when_entities_are_requested(tmp_path):
    (tmp_path / "a.txt").write_text(TEXT)
    for entities, expected in ((False, None), (True, "PER")):
        options = {"to": "json", "model": "fast", "workers": 1, "entities": entities}
        assert deltos.annotate_corpus(tmp_path / "a.txt", tmp_path / "out", **options).done == [
            "a.txt"
        ]
        (sentence,) = json.loads((tmp_path / "out/json/a.json").read_text())["sentences"]
        assert sentence["tokens"][0].get("entity") == expected
