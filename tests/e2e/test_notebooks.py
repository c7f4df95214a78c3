"""The example notebooks run, and their output supports the claims in their prose."""

import re

import nbformat
from lxml import html
from nbclient import NotebookClient

from support.processes import ROOT

# The progress bar is erased when the cell finishes, so a display hook prints each update.
PROGRESS_SPY_CELL = """
def print_display_message(message):
    print("displayed:", message["content"]["data"].get("text/html"))
    return message

deltos.progress_bars.PROGRESS_DELAY_SECONDS, deltos.progress_bars._DRAWS_PER_SECOND = 0, 1e9
get_ipython().display_pub.register_hook(print_display_message)
_ = client.tokenize(chapter * 20)
"""


def execute_notebook(name, working_directory, *extra_cells):
    """Return the cells' standard output, and their HTML outputs parsed as one page."""
    notebook = nbformat.read(ROOT / f"clients/notebooks/{name}.ipynb", 4)
    notebook.cells += map(nbformat.v4.new_code_cell, extra_cells)
    notebook_client = NotebookClient(
        notebook, resources={"metadata": {"path": working_directory}}, startup_timeout=300
    )
    notebook_client.execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    stdout = "".join(output.get("text", "") for output in outputs)
    markup = "".join(output.get("data", {}).get("text/html", "") for output in outputs)
    return stdout, html.fromstring(f"<div>{markup}</div>")


def get_table_rows(page):
    return [" ".join(row.text_content().split()) for row in page.xpath("//tr")]


def test_participles_notebook_matches_its_prose(tmp_path):
    stdout, page = execute_notebook("aorist-participles", tmp_path, PROGRESS_SPY_CELL)
    assert (
        "12 aorist participles: λαβὼν ἐξαιτησαμένη κινδυνεύσας ἀτιμασθείς προαισθόμενος ὑπολαβὼν "
        "συλλέξας συγγενόμενος λαβὼν περιγενόμενος λαβόντα λαβόντας\n"
    ) in stdout
    aorist_rows = [
        row.split() for row in get_table_rows(page) if re.search(r"aorist \w+ participle", row)
    ]
    assert [row[3] for row in aorist_rows].count("λαμβάνω") == 4
    assert [row[2] for row in aorist_rows if "passive" in row] == ["ἀτιμασθείς"]
    ((after, before),) = (
        row.split()[1:] for row in get_table_rows(page) if row.startswith("aorist ")
    )
    assert int(before) > 6 > int(after)
    assert "ἐξαιτησαμένη" in page.xpath("//svg//text/text()")
    assert re.search(r"displayed: .*tokenized \d of \d chunks.*━", stdout, re.DOTALL)
    assert "chunks" not in page.text_content()


def test_papyrus_notebook_matches_its_prose(tmp_path):
    stdout, page = execute_notebook("restore-and-date-a-papyrus", tmp_path)
    assert re.search("Ranks of the edition's readings: 1 1 1 1 [2-5] 1\n", stdout)
    assert re.search(r"9\d\.\d%  Ἑρμί\[α\]ν", stdout)
    assert "25 CE is in the interval: True" in stdout
    assert "The likeliest decades begin in: -10 0 110\n" in stdout
    assert re.search(r"Likeliest place: Oxyrhynchos, [1-4]\d%", stdout)
    assert page.xpath("//mark[@class='restored']/text()")[:2] == ["[ίρειν]", "[ολὴν]"]
    assert page.xpath("//svg//rect")


def test_senses_notebook_matches_its_prose(tmp_path):
    stdout, page = execute_notebook("senses-of-a-word", tmp_path)
    for line in (
        *(f"{century}th c. BCE: ornament" for century in range(5, 9)),
        *("1st c. CE: universe", "3rd c. CE: this world"),
        *("Ajax 293: ornament", "De mundo 391b: universe", "John 1:29: this world"),
    ):
        assert line in stdout
    assert len(set(re.findall(r"%  ([a-z ]+):", stdout))) == 4
    assert any(re.fullmatch(r"Tragedy[\d ]+ornament", row) for row in get_table_rows(page))
    assert len(page.xpath("//svg//polyline")) > 20
