"""Document-level steps around the engines: crasis, capitals that mark no name, and unknown names.

They consult the bundled lemmatizer's tables, whichever models annotate the text.
"""
