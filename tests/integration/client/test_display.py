"""HTML and DataFrame output of results."""

import pytest
from lxml import html

import deltos
from support.processes import run_deltos
from support.texts import ANABASIS, DECREE, ILIAD

MARKUP = '<script>alert("x")</script> <img src=x onerror=y>'


def parse_html(markup):
    """Parse `markup`, and assert that it has no script and loads no external resource."""
    parsed = html.fromstring(markup)
    assert not parsed.xpath("//script | //link | //*[@src]")
    return parsed


def test_document_html_shows_each_word_and_relation(local_client):
    document = local_client.annotate(f"{ILIAD} λέγει {MARKUP} καί", probabilities=True)
    root = parse_html(document.to_html())
    assert root.xpath("//text[@class='form']/text()") == [token.form for token in document.tokens]
    assert root.xpath("//text[@class='relation']/text()") == [t.relation for t in document.tokens]
    assert MARKUP in root.text_content()
    assert "imperative" in parse_html(document.sentences[0]._repr_html_()).text_content()
    assert not parse_html(local_client.tokenize(ILIAD).to_html()).xpath("//path")


def test_document_notebook_html_reports_truncation(local_client):
    document = local_client.annotate(ANABASIS * 5)
    root = parse_html(document._repr_html_())
    assert len(root.xpath("//svg")) == 10
    assert f"10 of {len(document.sentences)} sentences" in root.text_content()


def test_restoration_html_marks_restored_text(local_client):
    result = local_client.restore(
        f"{MARKUP} ἔδοξεν τῇ βο[...] καὶ τῷ δήμῳ", readings=["αια"], saliency=True
    )
    root = parse_html(result.to_html())
    assert root.xpath("//mark[@class='restored']/text()") == ["[υλῇ]"]
    assert MARKUP in root.text_content()
    assert [row.text_content()[:7] for row in root.xpath("//th[contains(., 'your')]")] == [
        "βο[αια]"
    ]
    dataframe = result.to_pandas()
    assert (len(dataframe), dataframe.is_reading.sum(), dataframe.words[0]) == (21, 1, "βο[υλῇ]")


def test_dataframe_number_column_matches_html_headings(local_client):
    result = local_client.restore("ἔδοξεν τῇ βο[...] καὶ τῷ δή[..]", top=1)
    dataframe = result.to_pandas()
    headings = parse_html(result.to_html()).xpath("//h3/text()")
    assert (list(dataframe.gap), [f"Gap {n} " for n in dataframe.number]) == ([0, 1], headings)
    fit = local_client.senses("κόσμος")
    rows = fit.to_pandas().drop_duplicates("sense")
    assert list(rows.sense) == list(range(len(fit.senses)))
    for row, heading in zip(
        rows.itertuples(), parse_html(fit.to_html()).xpath("//h2"), strict=False
    ):
        assert heading.text_content().startswith(f"{row.number}. {row.words}")


def test_attribution_html_has_histogram_and_map(local_client):
    result = local_client.attribute(f"{DECREE} {MARKUP}", kind="inscription", saliency=True)
    root = parse_html(result._repr_html_())
    assert root.xpath("//circle/title/text()")[0] == result.places[0].name
    assert len(root.xpath("//rect")) > 5
    assert root.xpath("//a/@href") == [parallel.url for parallel in result.parallels]
    assert result.to_pandas("decades").probability.sum() == pytest.approx(1, abs=0.01)
    assert list(result.to_pandas().name) == [place.name for place in result.places]
    with pytest.raises(deltos.InputError, match="unknown part 'dates'"):
        result.to_pandas("dates")


def test_to_pandas_converts_documents_and_fits(local_client):
    tokens = local_client.annotate("ταῦτα ἀκούσας ἀπῆλθον. χαῖρε.").to_pandas()
    assert list(tokens[tokens.description.str.match("aorist .*participle")].lemma) == ["ἀκούω"]
    assert list(tokens.sentence) == [1, 1, 1, 1, 2, 2]
    assert local_client.annotate("").to_pandas().empty
    shares = (
        local_client.senses("κόσμος")
        .to_pandas()
        .groupby(["genre", "time"], dropna=False)
        .share.sum()
    )
    assert shares.to_numpy() == pytest.approx(1, abs=0.001)


def test_commands_write_html():
    assert parse_html(run_deltos("annotate", "--to", "html", stdin=ILIAD)[1]).xpath("//svg")
    assert parse_html(run_deltos("attribute", DECREE, "--to", "html")[1]).xpath("//rect")
