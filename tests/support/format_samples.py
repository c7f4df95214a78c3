"""Sample input files, and a reader for them, shared by the tests of formats."""

from deltos_core.document import Document
from deltos_core.formats import readers

CORRECTED_CONLLU = """\
# newdoc id = poem
# note = first
#note=second,  with two spaces
# a remark
# sent_id = a1
# text = δ’ ἐγὼ  μῆνιν,ἄειδε.
0.1 λέγω λέγω VERB _ _ _ _ 0:root _
1-2 δ’ἐγὼ _ _ _ Typo=Yes _ _ _ CorrectForm=x|TokenRange=90:95
1 δ’ _ _ _ _ _ _ 0.1:cc Gloss=but|TokenRange=90:95
2 ἐγὼ _ _ _ _ _ _ _ TokenRange=90:95
3 μῆνιν _ _ _ _ _ _ 3.1:obj Gloss=wrath|Ref=1.1|Restored=0,1|SpaceAfter=No|TokenRange=97:102|A|B=
3.1 ᾄδω _ _ _ _ _ _ 0:root CopyOf=5
3.2 _ _ _ _ _ _ _ 0:root _
4 , _ _ _ _ _ _ _ CorrectSpaceAfter=No|Restored=yes|TokenRange=102:103|Value=0.5
5 ἄειδε _ _ _ _ _ _ _ Ref=1.2|SpaceAfter=No|TokenRange=103:108|Uncertain=2
6 . _ _ _ _ _ _ _ SpaceAfter=No|TokenRange=108:109

"""
CORRECTED_CONLLU = "\n".join(
    line if line.startswith("#") else line.replace(" ", "\t")
    for line in CORRECTED_CONLLU.split("\n")
)
TEI_P5 = """<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader><title>Κρίτων</title><refsDecl>
<cRefPattern replacementPattern="#xpath(/tei:TEI/tei:text/tei:body/tei:div/tei:div[@n='$1'])"/>
</refsDecl></teiHeader><text><body><div type="edition" n="urn:cts:greekLit:x.y.z"><head>Κρίτων</head>
<div n="43"><milestone unit="section" n="43a"/><p><said><label>ΣΩ</label> τί τη<pb/>νι<hi>κά</hi>δε
<note>ἢ πρῴ <bibl>Ἀπολ.</bibl></note> ἀφῖ-
  <lb/>ξαι, <del>ὦ</del> <choice><sic>ὧ</sic><corr>ὦ</corr></choice> Κρί <lb break="no"/> των;</said></p>
<p>πάνυ <milestone unit="section" n="43b"/><app><rdg>γε</rdg><lem>μὲν</lem></app></p></div>
<div n="44"><p><supplied>οὖν</supplied>. <!-- ἄλλο --></p></div></div></body></text></TEI>"""
AGDT = """<treebank><body><sentence id="7" document_id="urn:x" subdoc="1.2">
<word id="11" form="καλὸς" lemma="καλός" postag="a-s---mn-" head="12" relation="PNOM"/>
<word id="12" form="ἐστί" artificial="elliptic" insertion_id="0001e" head="0" relation="PRED"/>
<word id="13" form="οὗτος" head="99"/></sentence></body></treebank>"""


def read_document(source, format=None):
    return Document.concatenate(
        passage.to_document() for passage in readers.read_passages(source, format)
    )
