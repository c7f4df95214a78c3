"""Users' text stays text in TSV, XML and HTML output."""

import csv
import io

from lxml import etree, html

import deltos
from support import editions

FORMULA, SCRIPT = "=1+1", '"><script>alert(1)</script>'
EMPTY_COLUMNS = "\t_" * 8 + "\n"


def test_outputs_escape_formulas_and_markup(local_client, tmp_path):
    words = "".join(
        f"{token_id}\t{word}{EMPTY_COLUMNS}"
        for token_id, word in enumerate(("καί", FORMULA, SCRIPT), 1)
    )
    input_directory = editions.write_files(
        tmp_path / "in",
        {
            f"{FORMULA}.conllu": f"# subdoc = {SCRIPT}\n{words}",
            "Metadata.CSV": f"Works\nfile;title;author;{FORMULA}\n{FORMULA};{FORMULA};a{SCRIPT};@x\n",
        },
    )
    output_directory = tmp_path / "out"
    deltos.annotate_corpus(
        input_directory, output_directory, to=["conllu", "agdt", "paula"], model="fast"
    )

    header, row = csv.reader(
        io.StringIO((output_directory / "metadata.tsv").read_text()), delimiter="\t"
    )
    cells = dict(zip(header, row, strict=True))
    assert (cells["file"], cells["title"]) == (f"'{FORMULA}.conllu", f"'{FORMULA}")
    assert (cells["author"], cells[f"'{FORMULA}"]) == (f"a{SCRIPT}", "'@x")

    trees = {path.name: etree.parse(path) for path in output_directory.rglob("*.xml")}
    assert not any(tree.xpath("//script") for tree in trees.values())
    assert trees["anno_author.xml"].xpath("//@value") == [f"a{SCRIPT}"]
    assert etree.parse(output_directory / f"agdt/{FORMULA}.xml").xpath("//@form")[1:] == [
        FORMULA,
        SCRIPT,
    ]

    page = html.fromstring(local_client.annotate(input_directory / f"{FORMULA}.conllu").to_html())
    assert not page.xpath("//script")
    assert f"{FORMULA} {SCRIPT}" in page.text_content()
