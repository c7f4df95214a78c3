"""Small corpora for the search tests. The trees are model-labelled."""

# Each token is FORM/LEMMA/TAG/HEAD/RELATION, with an optional /MISC.
ABSOLUTE = (
    "τοῦ/ὁ/l-s---mg-/2/ATR ἡλίου/ἥλιος/n-s---mg-/3/SBJ δύντος/δύω/v-sapamg-/4/ADV "
    "ἠκούσαμεν/ἀκούω/v1paia---/0/PRED τοῦ/ὁ/l-s---mg-/6/ATR ἀγγέλου/ἄγγελος/n-s---mg-/4/OBJ "
    "././u--------/4/AuxK"
)
COORDINATED = (
    "ἀκήκοα/ἀκούω/v1sria---/0/PRED λόγον/λόγος/n-s---ma-/3/OBJ καὶ/καί/c--------/1/COORD "
    "φωνὴν/φωνή/n-s---fa-/3/OBJ καλήν/καλός/a-s---fa-/4/ATR ././u--------/1/AuxK"
)
PREPOSITIONAL = (
    "ἐπὶ/ἐπί/r--------/4/AuxP Κύρου/Κῦρος/n-s---mg-/3/SBJ ἄρχοντος/ἄρχω/v-sppamg-/1/ADV "
    "ἦλθεν/ἔρχομαι/v3saia---/0/PRED ἵνα/ἵνα/c--------/4/AuxC ἴδοι/ὁράω/v3saoa---/5/ADV "
    "././u--------/4/AuxK"
)
HYPERBATON = (
    "μέγαν/μέγας/a-s---ma-/3/ATR ἔχει/ἔχω/v3spia---/0/PRED φόβον/φόβος/n-s---ma-/2/OBJ "
    "././u--------/2/AuxK"
)
NEUTER_SUBJECT = (
    "τὰ/ὁ/l-p---nn-/2/ATR ζῷα/ζῷον/n-p---nn-/3/SBJ τρέχουσι/τρέχω/v3ppia---/0/PRED "
    "././u--------/3/AuxK"
)
METADATA = (
    "file\tauthor\ttitle\tdate\tgenre\n"
    "early.conllu\tHerodotus\tHistories\t-440\thistory\n"
    "late.conllu\tLucian\tDialogues\t160\tdialogue\n"
)


def format_sentences(*sentences):
    """Format `sentences` as CoNLL-U. The tokens of the Nth sentence have the citation 1.N."""
    lines = []
    for number, sentence in enumerate(sentences, 1):
        lines.append(f"# sent_id = {number}")
        for position, token in enumerate(sentence.split(), 1):
            form, lemma, tag, head, relation, *misc = token.split("/")
            misc = "|".join([f"Ref=1.{number}", *misc])
            lines.append(f"{position}\t{form}\t{lemma}\t_\t{tag}\t_\t{head}\t{relation}\t_\t{misc}")
        lines.append("")
    return "\n".join(lines) + "\n"


def write_corpus(directory):
    """Write a work of 17 words and one of 6, with their metadata, and return `directory`."""
    directory.mkdir()
    (directory / "early.conllu").write_text(format_sentences(ABSOLUTE, COORDINATED, PREPOSITIONAL))
    (directory / "late.conllu").write_text(format_sentences(HYPERBATON, NEUTER_SUBJECT))
    (directory / "metadata.tsv").write_text(METADATA)
    return directory
