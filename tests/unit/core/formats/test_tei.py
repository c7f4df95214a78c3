"""Reading of TEI and EpiDoc editions."""

import pytest

import deltos
from support.format_samples import TEI_P5, read_document

P4 = """<TEI.2><teiHeader><refsDecl><state unit="line"/></refsDecl></teiHeader><text><body>
<div1 type="episode" n="a"><sp><speaker>Κῆρυξ</speaker><l n="43">πάριτʼ ἐς τὸ πρόσθεν,</l>
<l>πάριθʼ, ὡς ἂν ἐντὸς ἦτε τοῦ καθάρματος.</l></sp><sp><l>ἤδη τις εἶπε;</l></sp>
<sp><l>τίς ἀγορεύειν βούλεται;</l></sp><sp><l>ἐγώ.</l></sp><sp><l part="F">τίς ὤν;</l>
<l part="F">Ἀμφίθεος οὐκ ἄνθρωπος;</l><l n="47">ἀλλʼ</l></sp>
</div1></body></text></TEI.2>"""
INSCRIPTION = """<TEI><text><body><div type="edition"><ab><lb/>τῇ βο<supplied reason="lost">υ</supplied>
<lb break="no"/>λῇ</ab></div><div type="commentary"><p>ἄλλο</p></div></body></text></TEI>"""


def test_tei_reader_counts_split_lines_once(local_client):
    first_tokens = [sentence[0] for sentence in local_client.tokenize(P4, format="tei").sentences]
    assert [token.citation for token in first_tokens] == [
        "43",
        "43",
        "45",
        "45",
        "46",
        "46",
        "46",
        "47",
    ]


@pytest.mark.parametrize(
    ("xml", "first_sentence"), [(TEI_P5, "Κρίτων"), (P4, "Κῆρυξ"), (INSCRIPTION, "τῇ βουλῇ")]
)
def test_reader_distinguishes_tei_from_epidoc(local_client, tmp_path, xml, first_sentence):
    (tmp_path / "a.xml").write_text(xml)
    assert (
        " ".join(t.form for t in local_client.tokenize(tmp_path / "a.xml").sentences[0])
        == first_sentence
    )


@pytest.mark.parametrize(
    ("xml", "message"),
    [
        (TEI_P5.replace('"edition"', '"translation"'), "a translation"),
        ("<work><title>Κρίτων</title></work>", "root is <work>"),
        ("<TEI>\n<text></TEI>", "line 2"),
        ("", "file is not empty"),
    ],
)
def test_tei_reader_rejects_other_xml(local_client, tmp_path, xml, message):
    (tmp_path / "a.xml").write_text(xml)
    with pytest.raises(deltos.InputError, match=message):
        local_client.tokenize(tmp_path / "a.xml")


@pytest.mark.parametrize(
    ("language", "text", "is_edition"),
    [
        ("en", "Sing, goddess, the μῆνις", False),
        ("en", "μῆνιν ἄειδε θεά", True),
        ("grc", "x y μῆνιν", True),
    ],
)
def test_tei_reader_detects_translation_from_markup_and_text(
    local_client, language, text, is_edition
):
    edition = f'<TEI.2><text lang="{language}"><body><p>{text}</p></body></text></TEI.2>'
    if is_edition:
        assert local_client.tokenize(edition, format="tei").text == text
    else:
        with pytest.raises(deltos.InputError, match="translation"):
            local_client.tokenize(edition, format="tei")


def read_paragraph(markup):
    return read_document(f"<TEI><text><body><p>{markup}</p></body></text></TEI>", "tei")


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<w>ἄνδρα</w><w>μοι</w><pc>,</pc><w>Μοῦσα</w>", "ἄνδρα μοι , Μοῦσα"),
        ("<w>\n ἄν\n <lb/>\n δρα\n</w><supplied><w>μοι</w></supplied>", "ἄνδρα μοι"),
        (
            '<w part="I">ἄν</w> <lb/><w part="F">δρα</w><w><w>πολύ</w><w>τροπον</w></w>',
            "ἄνδρα πολύτροπον",
        ),
        ("ἀπο<pb/>δείξεως ἄνθρω<lb/>πος ἐξ<milestone/>ιστάς", "ἀποδείξεως ἄνθρωπος ἐξιστάς"),
        ("ἄνθρω<pb/>πός τις προς<lb/>ήκει", "ἄνθρωπός τις προσήκει"),
        ('ἐπι-<pb break="no"/>νοῶ κατα- <pb/> <note>x</note> νοῶ', "ἐπινοῶ κατανοῶ"),
        (
            "καὶ<pb/>τῶν πόλεων<milestone/>τούτων<lb/><add>π</add>ολλά",
            "καὶ τῶν πόλεων τούτων πολλά",
        ),
        ('ἐν<milestone unit="section"/>τῇ ὁ<pb/>δῷ<lb/>τε', "ἐν τῇ ὁδῷ τε"),
        ("ΕΝ<lb/>ΤΗΙ ΠΟ<pb/>ΛΕΙ", "ΕΝ ΤΗΙ ΠΟΛΕΙ"),
        ("εἶναι<note>x</note>ταῦτα<q>λέγε</q> <name>Ἀθήνα</name>ζε", "εἶναι ταῦτα λέγε Ἀθήναζε"),
        ("<app><rdg/><rdg>λόγον</rdg><rdg>νόμον</rdg></app>", "λόγον"),
        ("<app><rdgGrp><rdg>νόμον</rdg><lem>λόγον</lem></rdgGrp></app>", "λόγον"),
        ('<app><rdg type="orig">λόγον</rdg><rdg type="corr"/></app>', "λόγον"),
        ('<anchor xml:id="a"/>λόγον <app from="#a"><rdg>νόμον</rdg></app>', "λόγον"),
        ("<choice><abbr>θς</abbr><expan>θεός</expan></choice>", "θεός"),
        ('<abbr>θς</abbr><expan>θεός</expan> <abbr expan="κύριος">κς</abbr>', "θεός κύριος"),
        ("<expan><abbr>κ<am>ϗ</am></abbr><ex>αί</ex></expan> <abbr>κεφ</abbr>", "καί κεφ"),
        ("λ<choice><unclear>ό</unclear><unclear>έ</unclear></choice>γος", "λόγος"),
        ("<subst><del>ὁ</del> <add>τὸν </add><add>λόγον</add></subst>", "τὸν λόγον"),
    ],
)
def test_tei_reader_finds_each_word_once(markup, expected):
    assert " ".join(token.form for token in read_paragraph(markup).tokens) == expected


def test_tei_reader_keeps_numerals_and_letter_flags():
    document = read_paragraph(
        'ἔτη<num value="30">λ</num> <num>ιβ</num> <num>ΑΒ</num> '
        "λ<unclear>ό</unclear>γ<supplied>ος </supplied>"
    )
    assert [token.value for token in document.tokens] == [None, 30, 12, None, None]
    assert (document.tokens[-1].uncertain, document.tokens[-1].restored) == ((1,), (3, 4))
