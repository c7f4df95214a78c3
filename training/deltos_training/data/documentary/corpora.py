"""The published inscriptions and papyri, with their licences."""

from typing import NamedTuple

from deltos_core.artifact import Dataset
from deltos_training.data.credits import GITHUB

_EFES_DIRECTORY = "webapps/ROOT/content/xml/epidoc"
_FINDSPOT_XPATH = "//*[local-name()='placeName'][@type='ancientFindspot']"


class Corpus(NamedTuple):
    name: str
    licence: str
    directory: str
    """The GitHub path of its EpiDoc files."""
    region: str | None = None
    findspot_xpaths: tuple[str, ...] = ()
    """XPaths of a text's findspot, the most specific first."""


def _make_origin_xpath(predicate: str) -> str:
    return f"//*[local-name()='origPlace']/*[{predicate}]"


CORPORA = {
    "isicily": Corpus(
        "I.Sicily", "CC BY 4.0", "ISicily/ISicily/tree/78e5643/inscriptions", "Sicily, Sardinia"
    ),
    "edh": Corpus(
        "Epigraphic Database Heidelberg",
        "CC BY-SA 4.0",
        "epigraphic-database-heidelberg/data/tree/45f1666/inscriptions",
        None,
        (_make_origin_xpath("not(@type)"), _make_origin_xpath("@type='provinceItalicRegion'")),
    ),
    "iaph": Corpus(
        "Inscriptions of Aphrodisias",
        "CC BY 4.0",
        "Aphrodisias/upgrade-epidoc/tree/9e75f1c/epidoc",
        "Caria",
    ),
    "iaph16": Corpus(
        "Inscriptions of Aphrodisias, chapter 16",
        "CC BY 4.0",
        "Aphrodisias/upgrade-epidoc/tree/cfb35d9/epidoc",
        "Caria",
    ),
    "ircyr": Corpus(
        "Inscriptions of Roman Cyrenaica",
        "CC BY 2.0 UK",
        f"kingsdigitallab/ircyr-efes/tree/52f22b8/{_EFES_DIRECTORY}",
        "Cyrenaica",
    ),
    "irt": Corpus(
        "Inscriptions of Roman Tripolitania",
        "CC BY 2.0 UK",
        f"cmroueche/IRT_EFES/tree/a1ce558/{_EFES_DIRECTORY}",
        "Tripolitania",
    ),
    "factions": Corpus(
        "Circus faction inscriptions",
        "CC BY 2.0 UK",
        f"CircusFactions/Factions_EFES/tree/8326c5a/{_EFES_DIRECTORY}",
        None,
        (_FINDSPOT_XPATH,),
    ),
    "iip": Corpus(
        "Inscriptions of Israel/Palestine",
        "CC BY-NC 4.0",
        "Brown-University-Library/iip-texts/tree/0b7dc83/epidoc-files",
        "Palaestina",
    ),
    "igcyr": Corpus(
        "Inscriptions of Greek Cyrenaica",
        "CC BY-NC-SA 4.0",
        f"IGCyr/IGCyr2-GVCyr2-EFES/tree/25e5d86/{_EFES_DIRECTORY}",
        "Cyrenaica",
    ),
    "cretan": Corpus(
        "Cretan Institutional Inscriptions",
        "CC BY-NC-SA 4.0",
        f"IreneVagionakis/CretanInscriptions/tree/993f57e/{_EFES_DIRECTORY}",
        "Crete",
        ("//*[local-name()='origPlace']/@ref",),
    ),
    "cgrn": Corpus(
        "Collection of Greek Ritual Norms",
        "CC BY-NC-SA 4.0",
        "agile-gronlp/agile-complementary/tree/46a2488/prepare/CGRN_xml",
        None,
        (f"{_FINDSPOT_XPATH}/@key", f"{_FINDSPOT_XPATH}/@n"),
    ),
    "dacia": Corpus(
        "Inscriptions from Dacia and Moesia Inferior",
        "CC BY-NC-SA 3.0",
        "EAGLE-BPN/Inscriptions-from-Dacia/tree/3f31992/xml/text",
        "Scythia Minor",
        (_make_origin_xpath("@type='provincItalicRegion'"),),
    ),
    "ppret": Corpus(
        "PPRET Inscriptions",
        "CC BY-NC-SA 4.0",
        f"PPRET/PPRET/tree/7c476e5/{_EFES_DIRECTORY}",
        None,
        (_make_origin_xpath("@type='ancient_city'"), _make_origin_xpath("@type='province'")),
    ),
    "ecg": Corpus(
        "Epigraphic Corpus of Georgia",
        "CC BY-NC-SA 3.0",
        f"Tamarae/ecg-efes/tree/35bbb6e/{_EFES_DIRECTORY}",
        "Iberia and Colchis",
    ),
}
ISICILY_NC = "isicily-nc"
DATASETS = {
    **{
        key: Dataset(name=corpus.name, licence=corpus.licence, url=GITHUB + corpus.directory)
        for key, corpus in CORPORA.items()
    },
    ISICILY_NC: Dataset(
        name="I.Sicily's non-commercial files",
        licence="CC BY-NC 4.0",
        url=GITHUB + CORPORA["isicily"].directory,
    ),
    "papyri": Dataset(
        name="Duke Databank of Documentary Papyri, with dates and places from HGV and Trismegistos",
        licence="CC BY-SA 4.0",
        url=GITHUB + "alekkeersmaekers/duke-nlp",
    ),
    "iphi": Dataset(
        name="I.PHI", licence="PHI's terms: personal study, NC", url=GITHUB + "sommerschield/iphi"
    ),
}
