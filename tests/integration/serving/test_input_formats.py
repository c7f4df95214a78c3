"""Files, layers and raw-text disambiguation through plain generated stubs, compared with the SDK."""

import grpc
import pytest

from deltos_protos.v1 import document_pb2 as pb
from deltos_protos.v1 import (
    lemmatizer_pb2,
    lemmatizer_pb2_grpc,
    parser_pb2,
    parser_pb2_grpc,
    sense_model_pb2,
    sense_model_pb2_grpc,
)


def make_tei(body):
    return f'<TEI><text><body><div type="edition" n="urn:cts:a:b">{body}</div></body></text></TEI>'


SPEECH = """<sp><speaker>Ἴων</speaker><l n="7">ὁ Περικλῆς ἦλθεν εἰς Κόρινθον.</l>
<l n="8">καλὸς ὁ κόσμος τῶν γυναικῶν.</l></sp>"""
FILES = {
    "text": "<hom. il. 1.1> μῆνιν ἄειδε θεά",
    "betacode": "o( *periklh=s h)=lqen.",
    "leiden": "1 ἔδοξεν τῇ βο[υλ]ῇ\n2 καὶ τῷ δήμῳ",
    "tei": make_tei(SPEECH),
    "epidoc": make_tei('<ab><lb/>τῇ βο<supplied reason="lost">υ</supplied>λῇ</ab>'),
    "conllu": "# sent_id = a\n1\tλόγος\t_\t_\t_\t_\t_\t_\t_\tRef=3|Speaker=Ἴων\n\n",
    "agdt": '<treebank><sentence id="9"><word id="1" form="λόγος"/></sentence></treebank>',
}


@pytest.fixture(scope="module")
def parser(channel):
    return parser_pb2_grpc.ParserServiceStub(channel)


@pytest.fixture(scope="module")
def disambiguate(channel, server):
    stub = sense_model_pb2_grpc.SenseModelServiceStub(channel)
    return lambda **fields: stub.Disambiguate(
        sense_model_pb2.DisambiguateRequest(**fields), metadata=server.credentials
    )


def make_passage(text, format, **fields):
    return pb.Passage(text=text, format=f"INPUT_FORMAT_{format.upper()}", **fields)


def get_sdk_rows(document):
    return document.text, [
        (
            *(s.metadata, t.start, t.form, t.lemma or "", t.xpos or "", t.head or 0),
            *(t.citation or "", t.speaker or "", t.is_speaker_label),
            *(f"ENTITY_{t.entity or 'UNSPECIFIED'}", t.pleiades_id or 0),
        )
        for s in document.sentences
        for t in s
    ]


def get_message_rows(*documents):
    return "".join(document.text for document in documents), [
        (
            *({e.key: e.value for e in s.metadata}, t.start, t.form, t.lemma, t.xpos, t.head),
            *(t.citation, t.speaker, t.details.speaker_label),
            *(pb.Entity.Name(t.details.entity), t.details.pleiades_id),
        )
        for document in documents
        for s in document.sentences
        for t in s.tokens
    ]


def test_parse_reads_each_format_as_the_sdk_does(server, parser, local_client):
    passages = [make_passage(text, format) for format, text in FILES.items()]
    request = parser_pb2.ParseRequest(passages=passages, options={"entities": True})
    results = parser.Parse(request, metadata=server.credentials).results
    for (format, text), result in zip(FILES.items(), results, strict=True):
        expected = local_client.annotate(text, format=format, entities=True)
        assert get_message_rows(result.document) == get_sdk_rows(expected), format
    name = results[3].document.sentences[1].tokens[4]
    assert (name.citation, name.speaker, name.details.pleiades_id) == ("7", "Ἴων", 570182)


def test_parse_and_stream_join_the_chunks_of_a_long_edition(server, parser, local_client):
    padding = "\u200b" * 300  # It fills a chunk with few tokens.
    lines = (f'<l n="{n}">{padding} ἦλθεν ὁ Κῦρος.</l>' for n in range(1, 120))
    text = make_tei(f"<sp><speaker>Ἴων</speaker>{''.join(lines)}</sp>")
    expected = get_sdk_rows(local_client.annotate(text, format="tei"))
    passage, options = make_passage(text, "tei"), {"lemmatize": True}
    request = parser_pb2.ParseRequest(passages=[passage], options=options)
    (result,) = parser.Parse(request, metadata=server.credentials).results
    assert get_message_rows(result.document) == expected
    request = parser_pb2.ParseStreamRequest(passage=passage, options=options)
    first, second = (r.document for r in parser.ParseStream(request, metadata=server.credentials))
    assert get_message_rows(first, second) == expected
    assert (second.offset, second.sentences[-1].tokens[0].speaker) == (len(first.text), "Ἴων")


def test_lemmatize_reads_tei(server, channel, local_client):
    request = lemmatizer_pb2.LemmatizeRequest(passages=[make_passage(FILES["tei"], "tei")])
    stub = lemmatizer_pb2_grpc.LemmatizerServiceStub(channel)
    (result,) = stub.Lemmatize(request, metadata=server.credentials).results
    expected = local_client.lemmatize(FILES["tei"], format="tei")
    assert get_message_rows(result.document) == get_sdk_rows(expected)


def test_tokenize_reports_errors_per_file(server, parser, tmp_path):
    (tmp_path / "private.txt").write_text("ἀπόρρητον")
    doctype = f'<!DOCTYPE TEI [<!ENTITY e SYSTEM "{(tmp_path / "private.txt").as_uri()}">]>'
    nested = "".join(f'<div type="textpart" subtype="u{n}" n="{"a" * 150}">' for n in range(2))
    passages = [
        make_passage("<TEI>", "tei"),
        make_passage(doctype + make_tei("<p>καὶ &e;</p>"), "tei"),
        make_passage(make_tei(f"{nested}<p>καί</p></div></div>"), "tei"),
        make_passage("καί", "text", offset=3),
        pb.Passage(text="καί", format=99),
        make_passage("", "text"),
        pb.Passage(text="ΣΩ. καί"),
    ]
    request = parser_pb2.TokenizeRequest(passages=passages)
    results = parser.Tokenize(request, metadata=server.credentials).results
    assert [result.error.code for result in results] == [3, 3, 11, 3, 3, 0, 0]
    assert not results[-1].document.text
    assert results[-1].document.sentences[1].tokens[0].speaker == "ΣΩ"


@pytest.mark.parametrize(
    ("text", "limit"),
    [("<!--" + " " * 4_000_000, "4000000"), ("καί" + " " * 1_000_000, "1000000")],
    ids=["file", "text"],
)
def test_tokenize_limits_files_and_extracted_text(server, parser, text, limit):
    request = parser_pb2.TokenizeRequest(passages=[make_passage(text, "text")])
    with pytest.raises(grpc.RpcError, match=f"the limit is {limit}:") as error:
        parser.Tokenize(request, metadata=server.credentials)
    assert error.value.code() == grpc.StatusCode.OUT_OF_RANGE


@pytest.mark.parametrize(
    ("text", "format", "options"),
    [
        ("ὁ κόσμος ἐξ οὐρανοῦ καὶ γῆς. τὸν κόσμον τῆς γυναικός.", None, {}),
        (FILES["tei"], "tei", {"date": -400}),
        ("κόσμος οὐρανός γῆ", None, {"lemmatized": True}),
    ],
    ids=["text", "tei", "lemmatized"],
)
def test_disambiguate_text_matches_the_sdk(disambiguate, local_client, text, format, options):
    passage = make_passage(text, format or "unspecified")
    response = disambiguate(text={"passage": passage, "lemma": "κόσμος", **options})
    expected = local_client.disambiguate("κόσμος", text, format=format, **options)
    assert expected
    assert [(u.start, u.end, u.context, u.probabilities, u.sense) for u in response.usages] == [
        (u.start, u.end, u.context, u.probabilities, u.sense) for u in expected
    ]
    assert (response.text or text)[expected[0].start : expected[0].end] == "κόσμος"


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"lemma": "ζζζ"}, "no stored fit"),
        ({"genre": "opera"}, "opera"),
        ({"passage": {"text": "no Greek"}}, "no Greek letters"),
        ({"passage": {"sentences": [{"tokens": [{"surface": "καί"}]}]}}, "no sentences"),
    ],
)
def test_disambiguate_text_rejects_invalid_query(disambiguate, query, message):
    with pytest.raises(grpc.RpcError, match=message) as error:
        disambiguate(text={"passage": {"text": "ὁ κόσμος"}, "lemma": "κόσμος"} | query)
    assert error.value.code() == grpc.StatusCode.INVALID_ARGUMENT
