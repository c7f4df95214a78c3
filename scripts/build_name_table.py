"""Rebuild the bundled table of names, from GLAUx's classes, Pleiades and the bundled lexicon."""

import argparse
import csv
import lzma
import re
from collections import Counter, defaultdict
from pathlib import Path

from deltos_core.atomic_write import write_bytes_atomically
from deltos_core.text import greek
from deltos_services.entities import table
from deltos_services.lemmatizer.tables import load_bundled_tables

CLASSES_BY_ANIMACY = {
    **{"human": "person", "animal": "person", "place": "place", "natobj": "place"},
    **{"ethnonym": "people", "group": "people"},
}
LEXICON_WEIGHT = 2  # GLAUx has over twice as many tokens as the lexicon's sources.
PLEIADES_WEIGHT = 2
MAX_RARE_COUNT = 30
MIN_ENDING_LEMMAS = 4
ETHNIC_SUFFIX = re.compile("(?<=...)(?:ι?ευσ|ιτησ|[ει]ωτησ|ι?ατησ|ι?ανοσ|ηνοσ|ινοσ|αιοσ)$")
PLACE_ENDINGS = ("οσ", "α", "η", "ια", "εια", "ον", "αι", "οι", "ισ", "")
GENERIC_WORD = re.compile(
    r"\(.*?\)|\b(?:ὁ|ἡ|τὸ|οἱ|αἱ|τὰ|ποταμός|ὄρος|ὄρη|νῆσος|νῆσοι|πόλις|λίμνη|ἄκρα|ἄκρον|κώμη)\b"
)
# Pleiades has these names in Greek for one place only, and they often denote another.
AMBIGUOUS_PLACES = (
    *("Ἑλλάς", "Μεσσήνη", "Φᾶσις", "Θήβη", "Θῆβαι", "Αἴτνη", "Χερρόνησος", "Μυσία", "Ἠριδανός"),
    *("Ἐλαία", "Βορυσθένης", "Ἄραδος", "Λίμνη", "Πυρήνη", "Ἄορνος", "Ἰβηρία", "Αἰγαί", "Ἄβυδος"),
    *("Νάξος", "Ἑσπερίς", "Ἄρνη", "Παλλήνη", "Βέροια", "Ὀρτυγία", "Ὄφις", "Πηγαί", "Φυλακή"),
    *("Αἰγιαλός", "Βόσπορος", "Γαλατία", "Κάλπη", "Πιτάνη"),
)
# Frequent names whose automatic class is another.
CORRECTIONS = {
    "person": ("Ἅδης", "Ἀΐδης", "Ἠέλιος", "Τελαμών", "Βορέας", "Ζέφυρος"),
    "people": ("Λάκων", "Λάκαινα", "Ἀμαζών", "Κένταυρος", "Ἰσραήλ"),
    "other": ("Ἰλιάς", "Ὀδύσσεια", "Πλειάδες", "Πλειάς"),
}
CORRECTION_COUNT = 100
type Counts = defaultdict[str, Counter[str]]


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def add_glaux_counts(counts: Counts, path: Path) -> None:
    for row in read_rows(path):
        for animacy, count in (pair.split(":") for pair in row["counts"].split()):
            name_class = CLASSES_BY_ANIMACY.get(animacy, "other")
            counts[greek.get_bare_form(row["lemma"])][name_class] += int(count)


def add_lexicon_counts(counts: Counts) -> None:
    """Count adjectives, which GLAUx does not classify, and find the peoples among its humans."""
    lexicon, headwords = load_bundled_tables()[:2]
    noun_counts, plural_counts = Counter[str](), Counter[str]()
    columns = (lexicon.lemma, lexicon.tag, lexicon.gold, lexicon.silver)
    for lemma_id, tag_id, gold, silver in zip(*(c.tolist() for c in columns), strict=True):
        tag = str(lexicon.tags[tag_id])
        if tag.startswith(("a", "n")) and (lemma := headwords[lemma_id]).istitle():
            key, count = greek.get_bare_form(lemma), gold + silver
            if tag[0] == "a":
                counts[key]["adjective"] += LEXICON_WEIGHT * count
            else:
                noun_counts[key] += count
                plural_counts[key] += count * (tag[2] + tag[6] == "pm")
    for key, plural_count in plural_counts.items():
        if plural_count > 1 and 2 * plural_count > noun_counts[key]:
            counts[key]["people"] += counts[key].pop("person", 0)


def add_ethnic_counts(counts: Counts) -> None:
    """Count a lemma as an ethnic, if its plural is a people or a place has its stem."""
    for key, classes in list(counts.items()):
        plural = counts.get(key.removesuffix("οσ") + "οι" if key.endswith("οσ") else key + "εσ")
        if plural and plural["people"] > classes["person"]:  # Πάρθοι is a lemma beside Πάρθος.
            classes["people"] += plural["people"]
        stem, suffix_count = ETHNIC_SUFFIX.subn("", key)
        places = (counts.get(stem + ending, Counter()) for ending in PLACE_ENDINGS)
        if suffix_count and any(2 * place["place"] > place.total() > 1 for place in places):
            classes["people"] += 4 * min(classes["person"], MAX_RARE_COUNT)


def add_pleiades_counts(counts: Counts, path: Path) -> dict[str, str]:
    """Count each name of one word, and return the identifiers of those that denote one place."""
    identifiers = defaultdict[str, set[str]](set)
    for row in read_rows(path):
        for name in GENERIC_WORD.sub("", row["name"]).split(","):
            if not (words := name.split()) or not words[0].istitle():
                continue
            key = greek.get_bare_form(greek.normalize_form(words[0]))
            is_people = row["name_type"] == "ethnic" or "people" in row["place_types"]
            if len(words) == 1 and key.isalpha():
                counts[key]["people" if is_people else "place"] += PLEIADES_WEIGHT
            if not is_people:
                # Μαγνησία ἐπὶ Μαιάνδρῳ identifies no Μαγνησία, and makes that name ambiguous.
                identifiers[key].add(row["pleiades_id"] if len(words) == 1 else "")
    ambiguous_keys = set(map(greek.get_bare_form, AMBIGUOUS_PLACES))
    return {
        k: min(ids) for k, ids in identifiers.items() if len(ids) == 1 and k not in ambiguous_keys
    }


def count_endings(counts: Counts) -> Counts:
    """Count the rare lemmas, which unknown ones resemble, by ending and most frequent class."""
    endings: Counts = defaultdict(Counter)
    for key, classes in counts.items():
        if classes.total() <= MAX_RARE_COUNT:
            for length in range(min(len(key), table.MAX_ENDING_LETTERS + 1)):
                endings["-" + key[len(key) - length :]][classes.most_common(1)[0][0]] += 1
    return defaultdict(
        Counter, {k: c for k, c in endings.items() if c.total() >= MIN_ENDING_LEMMAS}
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help="It has the two tables of docs/names.md.")
    directory = parser.parse_args().directory
    counts: Counts = defaultdict(Counter)
    add_glaux_counts(counts, directory / "glaux-names.tsv")
    add_lexicon_counts(counts)
    identifiers = add_pleiades_counts(counts, directory / "pleiades-greek-names.tsv")
    add_ethnic_counts(counts)
    for name_class, lemmas in CORRECTIONS.items():
        for lemma in lemmas:
            counts[greek.get_bare_form(lemma)] = Counter({name_class: CORRECTION_COUNT})
    lines = (
        "\t".join([key, *(str(classes[name]) for name in table.CLASSES), identifiers.get(key, "")])
        for key, classes in sorted((counts | count_endings(counts)).items())
    )
    write_bytes_atomically(table.PATH, lzma.compress("\n".join(lines).encode()))


if __name__ == "__main__":
    main()
