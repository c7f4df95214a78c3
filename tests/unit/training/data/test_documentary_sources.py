"""Reading the dates of EpiDoc sources."""

import pytest
from lxml import etree

from deltos_training.data.documentary import sources


@pytest.mark.parametrize(
    ("element", "expected"),
    [
        ('<origDate notBefore="-0027-01-16" notAfter="0014">Augustan</origDate>', (-27, 14)),
        ('<origDate notBefore="0027" notAfter="0026">27-26 BCE</origDate>', (-27, -26)),
        ('<origDate notBefore="0200" notAfter="0101">Roman</origDate>', None),
        ("<origDate>First century A. D.</origDate>", (1, 100)),
        ("<origDate>CE 53-4</origDate>", (53, 54)),
    ],
)
def test_epidoc_years_use_text_when_bounds_are_reversed_or_missing(element, expected):
    assert sources._parse_epidoc_years(etree.fromstring(f"<TEI>{element}</TEI>")) == expected
