"""Local git repositories in the layouts of the public corpora."""

import subprocess

from support.editions import write_files
from support.processes import require_executable

GLAUX_HEADER = (
    "TLG\tSTARTDATE\tENDDATE\tAUTHOR_STANDARD\tTITLE_STANDARD\tGENRE_STANDARD\tSOURCE_LICENSE\n"
)


def run_git(directory, *arguments):
    settings = [
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.org",
        "-c",
        "commit.gpgSign=false",
    ]
    command = [require_executable("git"), "-C", directory, *settings, *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def commit_files(directory, files):
    """Commit `files` to a repository that serves partial clones, and return the commit."""
    write_files(directory, files)
    run_git(directory, "init", "--initial-branch=trunk")
    run_git(directory, "config", "uploadpack.allowFilter", "true")
    run_git(directory, "add", "--all", "--force")
    run_git(directory, "commit", "--message=Add texts")
    return run_git(directory, "rev-parse", "HEAD")


def make_glaux_xml(*sentences, attributes='div_section="1"'):
    """Build a work from sentences, each a list of "form head relation [tag [lemma]]"."""
    parts = ['<treebank version="2" xml:lang="grc">']
    for sentence_number, rows in enumerate(sentences, 1):
        parts.append(f'<sentence id="{sentence_number}" analysis="auto">')
        for position, row in enumerate(rows, 1):
            form, head, relation, *extra = row.split()
            default_tag = "u--------" if form in ",." else "n-s---mn-"
            tag, lemma = [*extra, form][:2] if extra else (default_tag, form)
            artificial = ' artificial="elliptic"' if form == "E" else ""
            parts.append(
                f'<word id="{900 + position}" form="{form}" {attributes} lemma="{lemma}" postag="{tag}" '
                f'head="{int(head) and 900 + int(head)}" relation="{relation}"{artificial}/>'
            )
        parts.append("</sentence>")
    return "\n".join([*parts, "</treebank>"])
