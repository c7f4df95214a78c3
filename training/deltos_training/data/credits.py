"""The published datasets that manifests credit, with their licences."""

from deltos_core.artifact import Dataset

GITHUB = "https://github.com/"
DATASETS = [
    Dataset(name=name, licence=licence, url=GITHUB + repository)
    for name, licence, repository in (
        (
            "Ancient Greek Dependency Treebank 2.1 and 1.6",
            "CC BY-SA 3.0 US",
            "PerseusDL/treebank_data",
        ),
        ("Gorman Trees", "CC BY-SA 4.0", "perseids-publications/gorman-trees"),
        ("Pedalion Trees", "CC BY-SA 4.0", "perseids-publications/pedalion-trees"),
        ("PapyGreek Treebanks", "CC BY-SA 4.0", "papygreek/papygreek-treebanks"),
        ("GLAUx", "CC BY-SA 4.0", "alekkeersmaekers/glaux"),
        ("GLAUx Trees", "CC BY-SA 4.0", "perseids-publications/glaux-trees"),
        ("LSJ9 headwords", "CC BY 4.0", "ciscoriordan/lsj9"),
    )
]
MORPHEUS = Dataset(
    name="Morpheus stems and endings",
    licence="MPL 2.0, from the Perseus Project's CC BY-SA 3.0 US",
    url=GITHUB + "perseids-tools/morpheus",
)
TREEBANKS = DATASETS[:3]
LITERATURE = [d for d in DATASETS if not d.name.startswith(("PapyGreek", "LSJ"))]
