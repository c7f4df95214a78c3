"""Human-readable names of the AGDT's tag values and relations."""

from functools import lru_cache

from deltos_core.text import tagset

_VALUE_NAMES = {
    "pos": "noun,verb,adjective,adverb,article,particle,conjunction,preposition,pronoun,numeral,"
    "interjection,punctuation,foreign or lost",
    "person": "1st person,2nd person,3rd person",
    "number": "singular,plural,dual",
    "tense": "present,imperfect,perfect,pluperfect,future perfect,future,aorist",
    "mood": "indicative,subjunctive,optative,infinitive,imperative,participle",
    "voice": "active,passive,middle,mediopassive",
    "gender": "masculine,feminine,neuter,common",
    "case": "nominative,genitive,dative,accusative,vocative",
    "degree": "positive,comparative,superlative",
}
_NAMES_BY_LETTER = {
    category: dict(zip(letters, _VALUE_NAMES[category].split(","), strict=True))
    for category, letters in zip(tagset.TAG_POSITIONS, tagset.TAG_LETTERS, strict=True)
}
RELATIONS = {
    "PRED": "predicate",
    "SBJ": "subject",
    "OBJ": "object",
    "ATR": "attribute",
    "ADV": "adverbial",
    "PNOM": "predicate nominal",
    "OCOMP": "object complement",
    "ATV": "predicative, on a noun",
    "AtvV": "predicative, on a verb",
    "COORD": "coordinator",
    "APOS": "apposition",
    "ExD": "outside the clause's syntax",
    "AuxP": "preposition",
    "AuxC": "subordinator",
    "AuxV": "auxiliary verb",
    "AuxX": "comma",
    "AuxG": "bracket or quotation mark",
    "AuxK": "final punctuation",
    "AuxY": "sentence particle",
    "AuxZ": "emphasising particle",
}


def get_value_names(tag: str) -> dict[str, str]:
    """Map each category that `tag` fills, such as "tense", to its value's name, such as "aorist"."""
    return {
        category: names[letter]
        for (category, names), letter in zip(_NAMES_BY_LETTER.items(), tag, strict=False)
        if letter in names
    }


@lru_cache(4096)
def describe_tag(tag: str) -> str:
    """Spell out `tag`: v-sapamn- is "aorist active participle, masculine nominative singular"."""
    names = get_value_names(tag)
    main_categories = (
        ("tense", "voice", "mood") if names.get("mood") else ("tense", "voice", "degree", "pos")
    )
    groups = (
        map(names.get, categories)
        for categories in (main_categories, ("person", "gender", "case", "number"))
    )
    return ", ".join(filter(None, (" ".join(filter(None, group)) for group in groups)))
