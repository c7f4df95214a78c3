"""Words that are written as one and annotated as two: conjunctions such as οὐδέ, and crases.

As in the treebanks, the letters are split and none is restored: κἀγώ is κ and ἀγώ.
"""

import re

from deltos_core.text import greek

# Both tables hold bare spellings, with a hyphen at the split point.
_CONJUNCTIONS = """
    ου-δε ου-δʼ μη-δε μη-δʼ ου-τε ου-τʼ ου-θʼ μη-τε μη-τʼ μη-θʼ ει-τε
"""
# Crases that are recognised without their coronis.
_CRASES = """
    κ-αγω κ-αμοι κ-αμε κ-αμου κ-ακει κ-ακεινοσ κ-ακεινου κ-ακεινω κ-ακεινον κ-ακεινο κ-ακεινοι
    κ-ακεινα κ-ακεινων κ-ακεινοισ κ-ακεινουσ κ-ακεινη κ-ακεινησ κ-ακεινην κ-ακειθεν κ-ακεισε
    κ-απειτα κ-ανταυθα κ-αν κ-ουκ τ-ουνομα τ-ουναντιον τ-αναντια τ-αλλα τ-αληθη τ-αληθεσ τ-ουργον
    εγ-ωμαι εγ-ωδα μεντ-αν
"""
_SPLIT_INDICES = {
    word.replace("-", ""): word.index("-") for word in (_CONJUNCTIONS + _CRASES).split()
}
# The accent disambiguates these: εἴτʼ is εἴτε, but εἶτʼ is εἶτα, and εἴθʼ mostly εἴθε.
_ACCENTED_SPLIT_INDICES = {"εἴτʼ": 2}
# In NFD: what is left of καί, the article, τοι, μοι, σοι, μέντοι, καίτοι, οὔτοι or ἐγώ, before a coronis.
_CRASIS_HEAD = re.compile(
    "(?:[κχτθ]|[μσ](?=ου)|(?:με\u0301?ν|και\u0301?|ου\u0313\u0301?)τ(?=α)|ε\u0313γ(?=ω))"
    "(?=[αεηιουω]{1,2}[\u0313\u0314])"
)
_ARTICLE_CRASIS = re.compile("οὑ(?=γώ$|μός$)|ὦ(?=γαθέ$|γάθʼ$|ναξ$|νδρες$|νθρωπε$)|ὠ(?=γαθέ$|γάθʼ$)")
_INITIAL_LETTERS = {*"κχτθμσεοω", *(word[0] for word in _SPLIT_INDICES)}
# Single words in the dictionary, such as τοὔνεκα, ταὐτότης and ταὧς.
_LEXICALIZED_PREFIXES = ("τουνεκ", "τουνεχ", "ταυτοτη", "ταυτολογ", "ταυτοσημ", "ταω")


def split_compound(form: str) -> tuple[str, ...]:
    """Split `form` into two words if it is a compound, else return it alone."""
    folded, letters = greek.get_spellings(form)
    if letters[:1] not in _INITIAL_LETTERS:
        return (form,)
    split_index = _SPLIT_INDICES.get(letters) or _ACCENTED_SPLIT_INDICES.get(folded)
    if (
        not split_index
        and (head := _CRASIS_HEAD.match(greek.to_nfd(folded)))
        and not letters.startswith(_LEXICALIZED_PREFIXES)
    ):
        split_index = len(greek.strip_marks(head[0]))
    if not split_index and (article := _ARTICLE_CRASIS.match(folded)):
        split_index = article.end()
    return (form[:split_index], form[split_index:]) if split_index else (form,)
