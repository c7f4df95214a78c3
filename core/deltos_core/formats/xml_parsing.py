"""Safe parser options, error translation and element accessors for the XML readers."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from lxml import etree

from deltos_core.errors import InputError, LimitError

SAFE_PARSER_OPTIONS: dict[str, Any] = {
    "resolve_entities": "internal",
    "load_dtd": False,
    "no_network": True,
}
"""A parser with these settings loads no external entity."""
_RESOURCE_LIMIT_CODE = 114  # XML_ERR_RESOURCE_LIMIT
# libxml2 reports its limits under several error codes, some shared with syntax errors.
_LIMIT_MESSAGES = {
    "Excessive depth": "elements are nested more than 256 deep: flatten the markup",
    "too deep": "a DTD content model is nested more than 256 deep: remove the DTD",
    "Maximum entity amplification": "entities expand to many times the file's size: write them out",
    "Maximum entity nesting": "entity references are nested too deeply: write them out",
    "Name too long": "a name or identifier has more than 50,000 bytes: shorten it",
    **dict.fromkeys(
        ("Text node too long", "Buffer size limit", "too big found", "length too long"),
        "one text node, attribute, comment or declaration has more than 10,000,000 bytes: split it",
    ),
}


@contextmanager
def translate_xml_errors() -> Iterator[None]:
    """Convert lxml's syntax errors to InputError, or to LimitError for a parser limit."""
    try:
        yield
    except etree.XMLSyntaxError as error:
        message = " ".join(error.msg.split())
        cause = next(
            (cause for phrase, cause in _LIMIT_MESSAGES.items() if phrase in message), None
        )
        if cause is None and getattr(error, "code", None) == _RESOURCE_LIMIT_CODE:
            cause = f"{message}: split the file"
        if cause is not None:
            raise LimitError(
                f"the XML exceeds a parser limit at line {error.lineno}: {cause}"
            ) from None
        if message.startswith(("no element found", "Document is empty")):
            raise InputError(
                "the XML has no root element: check that the file is not empty"
            ) from None
        raise InputError(f"malformed XML ({message}): correct the file at that position") from None


def get_local_name(element: etree._Element) -> str:
    """Return the tag without its namespace, or "" for a comment or processing instruction."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def peek_root_name(file: IO[bytes]) -> str:
    """Return the root's local name, parsing only the start of `file` and then rewinding it."""
    with translate_xml_errors():
        _, root = next(etree.iterparse(file, ["start"], **SAFE_PARSER_OPTIONS))
    file.seek(0)
    return get_local_name(root)


def get_normalized_text(element: etree._Element) -> str:
    """Return all text within `element`, with white space collapsed."""
    return " ".join("".join(map(str, element.itertext())).split())
