"""Detection of UTF-8 Greek that was decoded as Windows-1253 or Windows-1252, and saved again."""

import re

from deltos_core.errors import InputError

# The characters for the bytes 0x80 to 0xBF. A decoder gives a C1 control or U+FFFD for an unassigned one.
_CONTINUATION = "[\x80-\xbf\ufffd{}]".format(
    "".join(bytes(range(0x80, 0xC0)).decode(codec, "ignore") for codec in ("cp1252", "cp1253"))
)
# Greek letters are CE xx, CF xx, and E1 BC xx to E1 BF xx.
_THREE_LETTERS = re.compile(f"[ΞÎ]{_CONTINUATION}(?:(?:[ΞΟÎÏ]|[αá][Ό½ΎΏ¼¾¿]){_CONTINUATION}){{2}}")


def check_encoding(text: str) -> None:
    """Raise InputError if `text` has three consecutive Greek letters that were decoded wrongly."""
    if match := _THREE_LETTERS.search(text):
        codec = "Windows-1253" if match[0][0] == "Ξ" else "Windows-1252"
        raise InputError(
            f"the text has {match[0]!r}, which is UTF-8 Greek that was opened as {codec}: "
            "open the original file as UTF-8"
        )
