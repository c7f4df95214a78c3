"""PAULA 1.1 with the layers of Opera Graeca Adnotata 0.2.0: one directory of files per work."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from xml.sax.saxutils import escape, quoteattr

from deltos_core.formats import oga
from deltos_core.formats.treebank import strip_invalid_xml_characters

render = oga.render
Sentences = Iterable[list[tuple[str, oga.Word]]]
_XLINK = 'xmlns:xlink="http://www.w3.org/1999/xlink"'


def generate_files(
    name: str, get_renderings: Callable[[], Iterable[oga.Rendering]], metadata: Mapping[str, str]
) -> Iterator[tuple[str, Iterator[str]]]:
    """Yield each file's name and content. `get_renderings` is called once per layer.

    `metadata` has the fields of the anno_*.xml files.
    """

    def iter_sentences() -> Sentences:
        return (
            sentence
            for rendering in oga.assign_word_ids(get_renderings())
            for sentence in rendering
        )

    def iter_words() -> Iterator[tuple[int, tuple[str, oga.Word]]]:
        return enumerate((word for sentence in iter_sentences() for word in sentence), 1)

    text_file, token_file, tree_file = (
        f"{name}.xml",
        f"{name}.tok01.xml",
        f"dep.{name}.tok01_dep01.xml",
    )
    body = (
        " " * (n > 1) + escape(strip_invalid_xml_characters(word.form))
        for n, (_, word) in iter_words()
    )
    yield text_file, _generate_file("text", name, "  <body>", body, "</body>\n", ' type="TEXT"')
    yield _generate_layer(
        token_file, "mark", "tok", text_file, _format_marks(word for _, word in iter_words())
    )
    citations = (
        _format_feat(f"u_{n}", word_id, w.citation.replace(".", "_"))
        for n, (word_id, w) in iter_words()
    )
    yield _generate_layer(f"{name}.tok01_cts01.xml", "feat", "cts", token_file, citations)
    lemmas = (_format_feat(f"l_{n}", word_id, word.lemma) for n, (word_id, word) in iter_words())
    yield _generate_layer(f"{name}.tok01_lemma01.xml", "feat", "lemma", token_file, lemmas)
    tags = (
        f'    <multiFeat id="p_{n}" xlink:href="#{word_id}">\n{_format_tag(word.tag)}    </multiFeat>\n'
        for n, (word_id, word) in iter_words()
    )
    yield _generate_layer(
        f"postag.{name}.tok01_postag01.xml", "multiFeat", "postag", token_file, tags
    )
    arcs = (
        f'    <rel id="r_{n}" xlink:href="#{head}" target="#{word_id}"/>\n'
        for n, (head, word_id, _) in enumerate(_iter_arcs(iter_sentences()), 1)
    )
    yield _generate_layer(tree_file, "rel", "dep", token_file, arcs)
    labels = (
        _format_feat(f"d_{n}", f"r_{n}", arc[2])
        for n, arc in enumerate(_iter_arcs(iter_sentences()), 1)
    )
    yield _generate_layer(
        f"dep.{name}.tok01_dep01_dep-fnc01.xml", "feat", "dep_fnc", tree_file, labels
    )
    opening = f'  <structList {_XLINK} type="annoSet">\n'
    struct = ['    <struct id="anno"/>\n']
    yield (
        "anno.xml",
        _generate_file(
            "struct", "anno.xml", opening, struct, "  </structList>\n", ' type="STRUCT"'
        ),
    )
    yield from generate_metadata_layers(metadata)


def generate_metadata_layers(fields: Mapping[str, str]) -> Iterator[tuple[str, Iterator[str]]]:
    """Yield the name and parts of anno_FIELD.xml for each of `fields`."""
    for field, value in fields.items():
        line = f'    <feat xlink:href="#anno" value={_quote_attribute(value)}/>\n'
        yield _generate_layer(f"anno_{field}.xml", "feat", field, "anno.xml", [line])


def build_work_metadata(work: Mapping[str, str], years: Sequence[int]) -> dict[str, str]:
    """Build the fields of the anno_*.xml files from a work's author, title, urn and years."""
    urn = work.get("urn", "").rpartition(":")[2]
    parts = zip(
        ("urn_cts_author", "urn_cts_work", "urn_cts_edition"), urn.split(".", 2), strict=False
    )
    span = range(min(years), max(years) + 1) if years else ()
    fields = {
        "author": work.get("author", ""),
        "title": work.get("title", ""),
        "urn_cts": urn,
        **dict(parts),
        "work_date": "/".join(
            dict.fromkeys(_format_half_century(year) for year in span if year or len(span) == 1)
        ),
    }
    return {field: value for field, value in fields.items() if value}


def _format_half_century(year: int) -> str:
    """Format the half century of `year`: m5_2 is 450 to 401 BCE, and p2_1 is 101 to 150 CE."""
    century, half = divmod((year - (year > 0)) // 50, 2)
    return f"p{century + 1}_{half + 1}" if century >= 0 else f"m{-century}_{half + 1}"


def _format_marks(words: Iterable[tuple[str, oga.Word]]) -> Iterator[str]:
    start = 1
    for word_id, word in words:
        string_range = f"string-range(//body,'',{start},{len(word.form)})"
        yield f'    <mark id="{word_id}" xlink:href="#xpointer({string_range})"/>\n'
        start += len(word.form) + 1


def _iter_arcs(sentences: Sentences) -> Iterator[tuple[str, str, str]]:
    """Yield the head id, dependent id and relation of each non-root word."""
    for sentence in sentences:
        yield from (
            (sentence[w.head - 1][0], word_id, w.relation) for word_id, w in sentence if w.head
        )


@lru_cache(4096)
def _format_tag(tag: str) -> str:
    return "".join(
        f'      <feat name="{category}" value="{letter}"/>\n'
        for category, letter in oga.get_tag_values(tag)
    )


def _format_feat(feat_id: str, target: str, value: str) -> str:
    return f'    <feat id="{feat_id}" xlink:href="#{target}" value={_quote_attribute(value)}/>\n'


@lru_cache(1 << 14)
def _quote_attribute(text: str) -> str:
    return quoteattr(strip_invalid_xml_characters(text))


def _generate_layer(
    file_name: str, element: str, layer_type: str, base_file: str, lines: Iterable[str]
) -> tuple[str, Iterator[str]]:
    name = (
        file_name if file_name.startswith(("dep.", "postag.")) else file_name.removesuffix(".xml")
    )
    opening = (
        f'  <{element}List {_XLINK} type="{layer_type}" xml:base={_quote_attribute(base_file)}>\n'
    )
    return file_name, _generate_file(element, name, opening, lines, f"  </{element}List>\n")


def _generate_file(
    dtd: str, name: str, opening: str, lines: Iterable[str], closing: str, attributes: str = ""
) -> Iterator[str]:
    yield (
        '<?xml version="1.0" encoding="UTF-8" standalone="no"?>\n'
        f'<!DOCTYPE paula SYSTEM "../../paula_dtd/paula_{dtd}.dtd">\n'
        f'<paula version="1.1">\n  <header paula_id={_quote_attribute(name)}{attributes}/>\n{opening}'
    )
    yield from lines
    yield f"{closing}</paula>\n"
