"""Unspaced text and old Attic spelling, through both transports."""

import pytest

SPACED = "ΕΠΑΙΝΕΣΑΙ ΤΟΝ ΣΤΡΑΤΗΓΟΝ ΚΑΙ ΣΤΕΦΑΝΩΣΑΙ ΧΡΥΣΩΙ ΣΤΕΦΑΝΩΙ"
UNSPACED = SPACED.replace(" ", "")


@pytest.mark.parametrize("method", ["tokenize", "lemmatize", "annotate"])
def test_client_analyzes_unspaced_text_as_spaced_text(client, method):
    def list_analyses(text):
        return [(t.surface, t.lemma, t.xpos, t.head) for t in getattr(client, method)(text).tokens]

    assert list_analyses(UNSPACED) == list_analyses(SPACED)


def test_annotate_lemmatizes_old_attic(client):
    tokens = client.annotate("hο γραμματεὺς τε͂ς βολε͂ς ἀναγραφσάτο").tokens
    assert [token.lemma for token in tokens] == ["ὁ", "γραμματεύς", "ὁ", "βουλή", "ἀναγράφω"]


@pytest.mark.parametrize(
    ("text", "gap", "notation"),
    [
        (UNSPACED, "[.......]", "leiden"),
        (UNSPACED, "???????", "ithaca"),
        (UNSPACED.lower().replace("σ", "ϲ"), "[.7]", "leiden"),
    ],
)
def test_restore_keeps_spelling_and_lack_of_spaces(local_client, text, gap, notation):
    before, lost, after = text[:28], text[28:35], text[35:]
    restoration = local_client.restore(before + gap + after, notation=notation, readings=[lost])
    (restored_gap,) = restoration.gaps
    assert restoration.restored == f"{before}[{lost}]{after}"
    assert (restored_gap.start, restored_gap.end) == (len(before), len(before + gap))
    assert restored_gap.readings == restored_gap.candidates[:1]
    fills = [candidate.text for candidate in restored_gap.candidates]
    assert len(set(fills)) == len(fills)
    assert {len(fill) for fill in fills} == {len(lost)}


def test_attribute_gives_unspaced_text_the_result_of_spaced_text(client):
    spaced, unspaced = (client.attribute(text, saliency=True) for text in (SPACED, UNSPACED))
    assert (unspaced.date.decades, unspaced.places) == (spaced.date.decades, spaced.places)
    assert [UNSPACED[w.start : w.end] for w in unspaced.place_saliency.words] == SPACED.split()
