"""Reading inscriptions and papyri. docs/training.md describes the data directory's layout."""

import json
import logging
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import cast

from lxml import etree

from deltos_core.corpus.dates import YearRange, parse_editorial_date, parse_year_bounds
from deltos_core.errors import InputError
from deltos_core.formats import epidoc
from deltos_core.formats.file_input import open_source
from deltos_training.data.credits import GITHUB
from deltos_training.data.documentary import regions
from deltos_training.data.documentary.corpora import CORPORA, ISICILY_NC
from deltos_training.data.documentary.record import Record, assign_split, to_model_text

logger = logging.getLogger(__name__)


def read_papyri(path: Path) -> Iterator[Record]:
    with open_source(path) as file:
        for row in map(json.loads, file):
            text_id = int(row["id"])
            years = _parse_years(row["not_before"], row["not_after"])
            url = f"https://www.trismegistos.org/text/{text_id}"
            text = to_model_text(row["text"])
            yield Record(
                str(text_id),
                "papyrus",
                text,
                assign_split(text_id),
                years,
                row["place"],
                url,
                "papyri",
            )


def read_iphi(path: Path) -> Iterator[Record]:
    """I.PHI's text is unaccented, with - for each lost letter and 0 for a numeral."""
    with open_source(path) as file:
        rows = json.load(file)
    for row in rows:
        text_id = int(row["id"])
        years = _parse_years(row.get("date_min"), row.get("date_max"), row.get("date_str") or "")
        text = re.sub("-+", lambda match: f"[.{len(match[0])}]", re.sub(r"[\[\]]", "", row["text"]))
        yield Record(
            f"PH{text_id}",
            "inscription",
            to_model_text(text),
            assign_split(text_id),
            years,
            re.sub(r"\s*\(.*", "", row.get("region_sub") or "") or None,
            f"https://inscriptions.packhum.org/text/{text_id}",
            "iphi",
        )


def read_inscriptions(directory: Path) -> Iterator[Record]:
    for key, corpus in CORPORA.items():
        for path in sorted((directory / key).glob("*.xml")):
            try:
                with open_source(path) as file:
                    root = epidoc.parse_xml(file)
                    text = to_model_text(epidoc.convert_to_leiden(root))
            except InputError as error:
                logger.warning("Skipped %s", error)
                continue
            links = (
                link.text or ""
                for link in root.iterfind(".//{*}publicationStmt/{*}idno[@type='URI']")
            )
            url = next(
                (link for link in links if link.startswith("http")),
                f"{GITHUB}{corpus.directory}/{path.name}",
            )
            is_restricted = key == "isicily" and "by-nc" in _get_xpath_text(
                root, "//*[local-name()='licence']/@target"
            )
            yield Record(
                f"{key}/{path.name}",
                "inscription",
                text,
                assign_split(zlib.crc32(path.name.encode())),
                _parse_epidoc_years(root),
                regions.find_region(
                    [_get_xpath_text(root, xpath) for xpath in corpus.findspot_xpaths],
                    corpus.region,
                ),
                url,
                ISICILY_NC if is_restricted else key,
            )


def _get_xpath_text(root: etree._Element, xpath: str) -> str:
    return cast(str, root.xpath(f"normalize-space({xpath})"))


def _parse_epidoc_years(root: etree._Element) -> YearRange | None:
    date = root.find(".//{*}origDate")
    if date is None and (date := root.find(".//{*}origin/{*}date")) is None:
        return None
    not_before, not_after = (
        date.get(f"{name}-custom") or date.get(name) or date.get("when")
        for name in ("notBefore", "notAfter")
    )
    return _parse_years(not_before, not_after or not_before, _get_xpath_text(date, "."))


def _parse_years(not_before: object, not_after: object, text: str = "") -> YearRange | None:
    """Parse the bounds or, if they are missing, invalid or reversed, the editor's date in `text`."""
    try:
        return parse_year_bounds(not_before, not_after)
    except InputError:
        return parse_editorial_date(text)
