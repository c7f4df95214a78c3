import pytest

from deltos_services.lexical_rules.declension import list_nominatives


@pytest.mark.parametrize(
    ("form", "case", "expected"),
    [
        ("Ζαρβᾶτον", "a", {"Ζαρβᾶτος", "Ζαρβᾶτον"}),
        ("Ζάρβατε", "v", {"Ζάρβατος"}),
        ("Ζαρβήνοιο", "g", {"Ζαρβῆνος", "Ζάρβηνος"}),
        ("Ζαρβῶνι", "d", {"Ζαρβών", "Ζαρβῶνις"}),
        ("Ζαρβοκλέους", "g", {"Ζαρβοκλῆς", "Ζαρβοκλέης"}),
        ("Ζαρβᾶν", "a", {"Ζαρβᾶς"}),
        ("Ζαρβά", "g", set()),
        ("Ζαρβατου", "g", set()),
    ],
)
def test_list_nominatives_follows_ending_and_accent(form, case, expected):
    assert {n.lemma for n in list_nominatives(form) if case in n.cases} == expected


def test_list_nominatives_prefers_accented_suffix():
    best = max(list_nominatives("Ζαρβαίῳ"), key=lambda nominative: nominative.log_prior)
    assert best.lemma == "Ζαρβαῖος"
