"""Resolution of a user's word, which may be inflected, unaccented or in Beta Code, to a lemma."""

import difflib
from collections.abc import Callable, Iterable, Mapping

from deltos_core.errors import InputError
from deltos_core.formats import betacode
from deltos_core.senses.snippets import MIN_SNIPPETS, check_min_snippet_count, get_lemma_key
from deltos_core.text import greek

_MAX_WORD_CHARACTERS = 60
_MAX_SUGGESTIONS = 5
_TRANSLITERATION_TO_BETA_CODE = str.maketrans({"ê": "h", "ē": "h", "ô": "w", "ō": "w", "y": "u"})


def resolve_lemma(
    word: str,
    counts: Mapping[str, int],
    lemmatize: Callable[[str], Iterable[str]],
    description: str,
    remedy: str = "check its spelling",
) -> tuple[str, list[str]]:
    """Resolve `word` to a lemma with at least `MIN_SNIPPETS` occurrences.

    A corpus has spurious lemmas such as κόσμου, so a frequent lemma takes precedence over a rare
    exact match.

    Args:
        word: The user's input.
        counts: The occurrence count of each available lemma.
        lemmatize: Returns a form's candidate lemmas, the most probable first.
        description: Completes the error message "`word` is not ...".
        remedy: The remedy in that error message.

    Returns:
        A key of `counts`, and a warning if it is not the lemma that `word` spells.

    Raises:
        InputError: `word` is not a single word, or its lemma is unknown or too rare.
    """
    word = word.strip()
    if len(word.split()) != 1 or len(word) > _MAX_WORD_CHARACTERS:
        raise InputError(
            f"{word[:_MAX_WORD_CHARACTERS]!r} is not one word: give a lemma, such as κόσμος"
        )
    greek_word = (
        word
        if greek.is_greek(word)
        else "".join(betacode.convert_lines([word.translate(_TRANSLITERATION_TO_BETA_CODE)]))
    )
    key = get_lemma_key(greek_word)
    ranked = sorted(counts, key=counts.__getitem__, reverse=True)
    frequent = [lemma for lemma in ranked if counts[lemma] >= MIN_SNIPPETS]
    by_key = {get_lemma_key(lemma): lemma for lemma in reversed(frequent)}
    if key in by_key and greek_word == word:
        return by_key[key], []
    by_bare_form = {greek.get_bare_form(lemma): lemma for lemma in reversed(frequent)}
    bare_form = greek.get_bare_form(key)
    has_diacritics = greek.strip_marks(key) != key
    match = by_key.get(key) or (None if has_diacritics else by_bare_form.get(bare_form))
    rare_match = next(
        (lemma for lemma in ranked[len(frequent) :] if get_lemma_key(lemma) == key), None
    )
    if key and not match:
        candidates = [get_lemma_key(lemma) for lemma in lemmatize(greek_word)]
        if not (rare_match and candidates[:1] == [key]):
            match = next(
                (by_key[candidate] for candidate in candidates if candidate in by_key),
                by_bare_form.get(bare_form),
            )
    if match:
        return match, [f"{word} is taken as the lemma {match}"]
    if rare_match:
        check_min_snippet_count(rare_match, counts[rare_match])
    suggestions = [
        by_bare_form[form]
        for form in difflib.get_close_matches(bare_form, by_bare_form, _MAX_SUGGESTIONS)
    ]
    hint = f". Similar lemmas: {', '.join(suggestions)}" if suggestions else ""
    raise InputError(f"{word} is not {description}: {remedy}{hint}")
