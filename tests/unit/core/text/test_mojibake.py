import pytest

from deltos_core.document import Sentence, Token
from deltos_core.documentary import Edition
from deltos_core.errors import InputError
from deltos_core.formats import readers
from deltos_core.passage import Passage
from deltos_core.text import mojibake
from support.texts import ANABASIS


@pytest.mark.parametrize("codec", ["1252", "1253"])
@pytest.mark.parametrize("original", ["ὁ δῆμος ἀνέθηκεν", "ΘΕΟΙΣ"])
@pytest.mark.parametrize(
    "read",
    [
        lambda text: list(readers.read_passages(text)),
        lambda text: list(readers.read_passages(f"<TEI><text><p>{text}</p></text></TEI>", "tei")),
        lambda text: Passage(text).validate(),
        lambda text: Passage(sentences=[Sentence([Token(text, text)])]).validate(),
        lambda text: Edition(text).validate(),
    ],
    ids=["text", "TEI", "passage", "tokens", "edition"],
)
def test_input_rejects_wrongly_decoded_utf8(read, original, codec):
    with pytest.raises(InputError, match=f"opened as Windows-{codec}"):
        read(original.encode().decode(f"cp{codec}", "replace"))


@pytest.mark.parametrize("text", [ANABASIS, "ΟΊΚΟΣ Ξ΄ Ο΄ ΞΈΝΟΣ «ΕΞ»Ο’", "Île-de-France, ΞΟ·"])
def test_check_encoding_accepts_real_text(text):
    assert mojibake.check_encoding(text) is None
