import pytest

from deltos_core.formats import readers
from deltos_core.rendered_chunks import make_chunks
from support.processes import run_deltos

ROW = "1\tναῦς\t_\t_\t_\t_\t0\t_\t{}\t{}\n"
ANNOTATED = (
    "# sent_id = ship-1\n# translation = a ship\n"
    + ROW.format("0:root", "Gloss=ship")
    + "1.1\tἐστί"
    + "\t_" * 8
    + "\n\n"
)
TREEBANK = (
    '<treebank><sentence id="1"><word id="1" form="ναῦς" gloss="ship"/></sentence></treebank>'
)


def collect_field_names(text, input_format, *formats):
    chunks = make_chunks(0, readers.read_passages(text, input_format), formats)
    return {name for chunk in chunks for name in chunk.dropped_field_names}


@pytest.mark.parametrize(
    ("formats", "expected"),
    [
        (["agdt"], {"sent_id", "comments", "MISC", "DEPS", "empty nodes"}),
        (["json"], set()),
        (["agdt", "conllu"], set()),
    ],
)
def test_dropped_fields_depend_on_all_output_formats(formats, expected):
    assert collect_field_names(ANNOTATED, "conllu", *formats) == expected


def test_dropped_fields_include_attributes_except_in_agdt():
    assert collect_field_names(TREEBANK, "agdt", "agdt") == set()
    assert collect_field_names(TREEBANK, "agdt", "oga") == {"attributes"}


def test_dropped_fields_of_ud_are_ellipsis_nodes():
    assert collect_field_names(ANNOTATED, "conllu", "ud") == set()
    assert collect_field_names(TREEBANK.replace("ναῦς", "[0]"), "agdt", "ud") == {"ellipsis nodes"}


def test_dropped_fields_exclude_offsets_and_sentence_numbers_in_every_chunk():
    row = ROW.format("_", "SpaceAfter=No|TokenRange=0:4")
    text = "".join(f"# sent_id = {number}\n# text = ναῦς\n{row}\n" for number in range(1, 5003))
    assert collect_field_names(text, "conllu", "agdt") == set()


def test_annotate_warns_once_of_dropped_fields(tmp_path):
    (path := tmp_path / "ship.conllu").write_text(ANNOTATED)
    status, _, errors = run_deltos("annotate", path, path, "--to", "agdt", "--model", "fast")
    (warning,) = errors.splitlines()
    assert status == 0
    assert "agdt output omits the input's DEPS, MISC, comments, empty nodes, sent_id" in warning
