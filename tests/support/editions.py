"""A small directory of editions, in the layout of Perseus."""

from support import sense_corpora
from support.texts import ANABASIS, ILIAD


def make_tei(
    body, urn="tlg9991.tlg001.test-grc1", title="Ἔργον", division='type="edition" xml:lang="grc"'
):
    return f"""<TEI xmlns="http://www.tei-c.org/ns/1.0">
<teiHeader><fileDesc><titleStmt><title>{title}</title><author>Anonymous</author></titleStmt></fileDesc></teiHeader>
<text><body><div {division} n="urn:cts:greekLit:{urn}">{body}</div></body></text></TEI>"""


def make_sections(paragraphs):
    return "".join(
        f'<div type="textpart" subtype="section" n="{n}"><p>{text}</p></div>'
        for n, text in enumerate(paragraphs, 1)
    )


def write_files(directory, files):
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text)
    return directory


def write_sample_editions(directory):
    contexts = (row[3].replace("_", "δέ").split() for row in sense_corpora.make_snippet_rows())
    return write_files(
        directory,
        {
            "README.txt": "Some texts.",
            "data/1/__cts__.xml": "<work/>",
            "data/1/verse.xml": make_tei(
                f'<l n="1">{ILIAD}</l><l n="2">οὐδέ τι οἶδα &lt;&amp;</l>', title="=1+1"
            ),
            "data/1/verse-eng.xml": make_tei(
                "<p>Sing, goddess, the μῆνις</p>", division='xml:lang="eng"'
            ),
            "data/2/prose.xml": make_tei(make_sections([ANABASIS] * 3), "tlg9992.tlg001.test-grc1"),
            "pupil.txt": "\n".join(
                " ".join([*words[:4], "κόρη", *words[4:], "."]) for words in contexts
            ),
        },
    )


def read_all_files(directory):
    """Return the bytes of every file, including hidden ones, by relative path."""
    return {
        p.relative_to(directory).as_posix(): p.read_bytes()
        for p in directory.rglob("*")
        if p.is_file()
    }
