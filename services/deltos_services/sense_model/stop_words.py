"""Function words, which are no evidence for the sense of a neighboring word."""

from deltos_core.senses.snippets import get_lemma_key
from deltos_core.text import greek

_PRONOUNS = """
ὁ ὅς ὅσπερ ὅστις ὅδε οὗτος οὑτοσί ἐκεῖνος αὐτός ἐγώ σύ ἡμεῖς ὑμεῖς σφεῖς ἕ μιν νιν ἑαυτοῦ ἐμαυτοῦ
σαυτοῦ σεαυτοῦ ἀλλήλων τις τίς ἐμός σός ἡμέτερος ὑμέτερος σφέτερος ἑός ἄλλος ἕτερος οὐδείς μηδείς
ἕκαστος ἑκάτερος ἀμφότερος ἄμφω ἔνιοι τοιοῦτος τοιόσδε τοσοῦτος τοσόσδε τηλικοῦτος οἷος ὅσος ποῖος
πόσος ὁποῖος ὁπόσος πότερος ὁπότερος πᾶς ἅπας πολύς
"""
_PREPOSITIONS = """
ἐν εἰς ἐκ ἀπό ἐπί κατά πρός διά περί ὑπό μετά παρά ὑπέρ σύν πρό ἀντί ἀνά ἀμφί ἕνεκα μέχρι ἄχρι ἄνευ πλήν
"""
_CONJUNCTIONS = """
καί δέ τε ἀλλά ἤ ἠδέ ἤτοι ἀτάρ αὐτάρ εἰ ἐάν εἴπερ εἴτε ὅτι διότι διό ὡς ὥσπερ ὥστε καθά καθάπερ
καθώς ἐπεί ἐπειδή ἐπειδάν ὅτε ὅταν ὁπότε ὁπόταν ἡνίκα ἕως πρίν ἵνα ὅπως ὄφρα ὅθεν ὅπου καίπερ καίτοι
"""
_PARTICLES = """
μέν γάρ οὖν δή γε ἄν κε ἄρα ἆρα μήν τοι περ τοίνυν μέντοι γοῦν οὐκοῦν αὖ αὖτε δήπου που πως πῶς πού ποτέ
οὐ μή οὐδέ μηδέ οὔτε μήτε οὐκέτι μηκέτι ὦ ἦ οὕτως ὧδε ἔτι ἤδη νῦν τότε εἶτα ἔπειτα μάλα μᾶλλον μάλιστα
πάνυ ἅμα πάλιν ὅμως ἔνθα ἐνταῦθα
"""
_VERBS = "εἰμί γίγνομαι φημί"
_STOP_WORDS = frozenset(
    map(
        get_lemma_key,
        " ".join((_PRONOUNS, _PREPOSITIONS, _CONJUNCTIONS, _PARTICLES, _VERBS)).split(),
    )
)


def is_content_word(key: str) -> bool:
    """Exclude stop words, and single letters, which are numerals or labels in a diagram."""
    return (
        key not in _STOP_WORDS
        and len(greek.get_bare_form(key).strip(greek.KERAIA + greek.APOSTROPHE)) > 1
    )
