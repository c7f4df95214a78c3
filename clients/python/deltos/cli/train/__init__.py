"""The `deltos train` command group."""

import typer

from deltos.cli.train import documents, paper, senses, treebanks, word_model

app = typer.Typer(
    help="Train models. Run a command again to resume from its checkpoint.\n\n"
    "\b\ndeltos train fine-tune letters.xml --run runs/letters",
    rich_markup_mode=None,
)
app.command(name="prepare")(treebanks.prepare_treebanks)
app.command(name="parser")(treebanks.train_parser)
app.command(name="lemmatizer")(treebanks.train_lemmatizer)
app.command(name="fine-tune")(treebanks.fine_tune_parser)
app.command(name="dithrax")(paper.train_dithrax)
app.command(name="encoder")(paper.train_encoder)
app.command(name="t5")(paper.train_t5)
app.command(name="experiment")(paper.compare_models)
app.command(name="relabel")(treebanks.relabel_corpus)
app.command(name="prepare-documents")(documents.prepare_documents)
app.command(name="restorer")(documents.train_restorer)
app.command(name="attributor")(documents.train_attributor)
app.command(name="ithaca")(documents.train_ithaca)
app.command(name="pythia")(documents.train_pythia)
app.command(name="senses")(senses.train_sense_model)
app.command(name="word-model")(word_model.train_word_model)
