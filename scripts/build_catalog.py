"""Rebuild the bundled catalog of works, from OGA's chronology and GLAUx's metadata."""

import argparse
import re
from collections import Counter, defaultdict
from pathlib import Path

from lxml import etree

from deltos_core.atomic_write import write_bytes_atomically
from deltos_core.corpus import catalog, glaux
from deltos_core.formats import table, xml_parsing
from deltos_core.text import greek

OGA_YEAR = re.compile(r"([+—])(\d{4})-\d\d")
type Rows = dict[str, dict[str, str]]


def read_oga_rows(path: Path) -> Rows:
    # One record has an unclosed element, inside which the parser then finds its date.
    parser = etree.XMLParser(recover=True, **xml_parsing.SAFE_PARSER_OPTIONS)
    rows = {}
    for record in etree.parse(path, parser).iter("record"):
        work_id, author, titles, date = (
            greek.to_nfc(" ".join(record.findtext(f".//{name}", "").split()))
            for name in ("urn_cts", "author", "title_labels", "formatted_work_date")
        )
        # The years are astronomical: 0 is 1 BCE.
        years = [int(year) * (1 if sign == "+" else -1) for sign, year in OGA_YEAR.findall(date)]
        start, end = sorted(year - (year <= 0) for year in years)
        namespace = {"pta": "pta", "sto": "latinLit"}.get(work_id[:3], "greekLit")
        rows[work_id.lower()] = {
            "urn": f"urn:cts:{namespace}:{work_id}",
            "author": author.partition("_")[0],
            "title": titles.partition("_")[0],
            "start_date": str(start),
            "end_date": str(end),
        }
    return rows


def build_catalog(oga_path: Path, glaux_path: Path) -> str:
    """Return the catalog as TSV. OGA dates each work, and GLAUx mostly its author, so OGA wins."""
    oga_rows = read_oga_rows(oga_path)
    with glaux_path.open("rb") as file:
        glaux_rows = {catalog.parse_cts_id(row["urn"]): row for row in glaux.read_metadata(file)}
    authors = defaultdict[str, Counter[str]](Counter)
    for work_id, row in oga_rows.items():
        authors[work_id.partition(".")[0]][row["author"]] += 1
    rows = []
    for work_id in sorted(oga_rows.keys() | glaux_rows.keys()):
        group = work_id.partition(".")[0]
        row = glaux_rows.get(work_id, {}) | {
            k: v for k, v in oga_rows.get(work_id, {}).items() if v
        }
        if work_id not in oga_rows and authors[group]:  # Keep one spelling of the name.
            row["author"] = authors[group].most_common(1)[0][0]
        rows.append(row)
    return table.format_table(catalog.COLUMNS, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("oga", type=Path, help="OGA's chronology_greek_works.xml")
    parser.add_argument("glaux", type=Path, help="GLAUx's metadata.txt")
    arguments = parser.parse_args()
    content = build_catalog(arguments.oga, arguments.glaux)
    write_bytes_atomically(catalog.CATALOG_PATH, content.encode())


if __name__ == "__main__":
    main()
