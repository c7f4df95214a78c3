import pytest

from deltos_core.text import tagset
from deltos_core.tokenizer import tokenize
from deltos_services.inference import fixed_tags


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Τ. Φλ. Ζήνων κτλ. Ἦλθε", "xx-xu-"),
        ("[βουλ.] [.ήμου] [Ἀθ..] [•••]", "xx--xx"),
        ("⸀1ἦλθε Ͻ #1337 ιβ'", "u-uxm"),
    ],
)
def test_get_fixed_tags_tags_abbreviations_gaps_and_signs(text, expected):
    tags = fixed_tags.get_fixed_tags(tokenize(text, "leiden").tokens)
    assert "".join((tag or tagset.ELLIPSIS_TAG)[0] for tag in tags) == expected
