import io

import pytest

from deltos_core.errors import InputError, LimitError
from deltos_core.formats import betacode, readers
from deltos_core.passage import Passage
from support.format_samples import AGDT, read_document

CONLLU = (
    "# sent_id = a1\n# note\n"
    "1-2\tκἀγώ\t_\t_\t_\t_\t_\t_\t_\t_\n"
    "1\tκ\tκαί\t_\tc--------\t_\t3\tAuxY\t_\t_\n"
    "2\tἀγώ\tἐγώ\t_\tp-s----n-\t_\t3\tSBJ\t_\t_\n"
    "3\tἔδησα\tδέω1\t_\tv1saia---\t_\t0\tPRED\t_\tSpaceAfter=No\n"
    "4\t.\t.\t_\tu--------\t_\t3\tAuxK\t_\t_\n"
    "5\t[0]\t_\t_\t_\t_\t3\tOBJ\t_\t_\n"
)


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("e)p' au)to/n", "ἐπ’ αὐτόν"),
        ("di' h(ma=s", "δι’ ἡμᾶς"),
        ("s' e)gw/", "σ’ ἐγώ"),
        ("proi+/sthmi proi/+sthmi w)=| w|=)", "προΐστημι προΐστημι ᾦ ᾦ"),
        ("*)aqh=nai *a)qh=nai *(/ellhn", "Ἀθῆναι Ἀθῆναι Ἕλλην"),
        ("[sofo/s] mou=[s]a lo/go[s]", "[σοφός] μοῦ[σ]α λόγο[ς]"),
        ("pros-\nfe/rw", "προσ-\nφέρω"),
        ("O( LO/GOS: TI/S;", "ὁ λόγος· τίς;"),
        ("(lo/gos) [1a)/ra]1 ib#", "(λόγος) (ἄρα) ιβ\u0374"),
        ("fhsi/ &Cicero\nipse$ tau=ta", "φησί Cicero\nipse ταῦτα"),
    ],
)
def test_betacode_converts_to_unicode(code, text):
    assert "".join(betacode.convert_lines(code.splitlines(keepends=True))) == text


def test_conllu_reader_keeps_tokens_and_splits_homograph_number():
    document = read_document(CONLLU, "conllu")
    assert document.text == "κἀγώ ἔδησα.\n"
    assert [(t.form, t.start, t.end) for t in document.tokens] == [
        ("κ", 0, 4),
        ("ἀγώ", 0, 4),
        ("ἔδησα", 5, 10),
        (".", 10, 11),
        ("[0]", 11, 11),
    ]
    assert (document.tokens[2].lemma, document.tokens[2].homograph) == ("δέω", 1)
    assert "Homograph=1" in document.to_conllu()
    assert document.sentences[0].metadata["sent_id"] == "a1"


def test_agdt_reader_maps_ids_and_detects_ellipsis_nodes():
    (sentence,) = read_document(AGDT, "agdt").sentences
    assert [(t.head, t.is_ellipsis) for t in sentence] == [(2, False), (0, True), (None, False)]
    assert sentence.metadata == {"sent_id": "7", "document_id": "urn:x", "subdoc": "1.2"}


@pytest.mark.parametrize(
    ("text", "format"), [(CONLLU, "conllu"), (AGDT, "agdt"), ("ὁ λό-\nγος. τί;\n", "text")]
)
@pytest.mark.parametrize(
    "transform",
    [
        lambda t: "\ufeff" + t,
        lambda t: t.replace("\n", "\r\n"),
        lambda t: t.replace("\n", "\r"),
        str.rstrip,
        lambda t: t + "\n\n\n",
    ],
    ids=["byte-order mark", "CRLF", "CR", "no last line end", "blank lines"],
)
def test_reader_ignores_bom_and_line_endings(text, format, transform):
    def read_forms(source):
        return [
            [t.form for t in s]
            for s in read_document(io.BytesIO(source.encode()), format).sentences
        ]

    assert read_forms(transform(text)) == read_forms(text)


@pytest.mark.parametrize(
    ("source", "format", "message"),
    [
        (CONLLU.replace("3\tἔδησα\t", "3 ἔδησα "), "conllu", "line 6 .* 8 tab-separated"),
        (CONLLU.replace("4\t.", "9\t."), "conllu", "line 7 .* '9' where 4"),
        (CONLLU + CONLLU, "conllu", "line 11 .* blank line"),
        (CONLLU.replace("1-2", "1-9"), "conllu", "line 8 .* is missing a word"),
        (AGDT.replace("</sentence>", ""), "agdt", "malformed.* line 4"),
        (AGDT.replace('form="οὗτος"', ""), "agdt", "line 4 has no form"),
        ("<TEI><p>λόγος</p></TEI>", "agdt", "root is <TEI>"),
        (CONLLU, None, "specify its format"),
        (AGDT, None, "specify its format"),
        ("<!doctype html>\n<p>λόγος", None, "HTML"),
        ("arma virumque", None, "no Greek"),
        ("λόγος", "docx", "unknown format 'docx'"),
        (io.BytesIO("λόγος".encode("cp1253")), None, "not UTF-8"),
        (io.BytesIO("λόγος".encode("utf-16")), None, "not UTF-8"),
        (io.BytesIO("lo/gos".encode("utf-16-le")), "betacode", "UTF-16"),
        ("λόγος\ud800", None, "not UTF-8"),
    ],
)
def test_reader_error_names_cause(source, format, message):
    with pytest.raises(InputError, match=message):
        read_document(source, format)


@pytest.mark.parametrize(
    "data",
    [
        AGDT.encode("utf-16"),
        f"<!--{' licence' * 10_000} -->{AGDT}".encode(),
        "<TEI><!-- <treebank> --><text><p>καλὸς ἐστί οὗτος</p></text></TEI>".encode(),
    ],
    ids=["UTF-16", "long comment", "TEI that mentions a treebank"],
)
def test_reader_infers_xml_format_from_root(tmp_path, data):
    (tmp_path / "a.xml").write_bytes(data)
    assert [token.form for token in read_document(tmp_path / "a.xml").tokens] == [
        "καλὸς",
        "ἐστί",
        "οὗτος",
    ]


def test_reader_rejects_sentence_over_token_limit():
    rows = "".join(f"{i}\tκαί" + "\t_" * 8 + "\n" for i in range(1, 2002))
    with pytest.raises(LimitError, match="2001 tokens"):
        read_document(rows, "conllu")


def test_xml_reader_loads_no_external_entity(tmp_path):
    secret = tmp_path / "secret.xml"
    secret.write_text('<word id="2" form="μυστήριον"/>')
    xml = (
        f'<!DOCTYPE treebank [<!ENTITY x SYSTEM "{secret.as_uri()}">]>'
        '<treebank><sentence><word id="1" form="λόγος"/>&x;</sentence></treebank>'
    )
    with pytest.raises(InputError, match="Entity 'x' not defined"):
        read_document(xml, "agdt")


def test_reader_keeps_long_non_greek_preface():
    text = "An editor's preface. " * 4000 + "λόγος"
    assert read_document(text).text == text


def test_reader_cites_tokens_by_line_tags():
    lines = [f"<hes. theog. 1.{number}>\tΜουσάων ἀρχώμεθα.\n" for number in range(1, 1001)]
    passages = list(readers.read_passages("".join(lines)))
    citations = []
    for passage in passages:
        passage.citations.apply_to(document := passage.to_document())
        citations += [token.citation for token in document.tokens]
    assert len(passages) > 1
    assert citations == [f"1.{number}" for number in range(1, 1001) for _ in range(3)]


@pytest.mark.parametrize("text", [AGDT, CONLLU, "\ufeff<TEI><p>λόγος", "<div n='1'> <p>λόγος"])
def test_passage_rejects_markup_unless_partial(text):
    with pytest.raises(InputError, match="XML, HTML or CoNLL-U"):
        Passage(text).validate()
    assert Passage(text, partial=True).to_document().tokens
