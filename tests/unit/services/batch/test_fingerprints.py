import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deltos_services.batch.fingerprints import compute_fingerprint, estimate_similarity
from support.batch_runs import generate_text
from support.texts import ANABASIS


def test_fingerprint_hash_is_stable():
    """Fingerprints are stored in users' outputs."""
    assert compute_fingerprint(["μῆνιν ἄειδε θεά".encode()]) == [2460861791, 2516890841]


def test_fingerprint_ignores_markup_and_normalization():
    variant = "".join(
        f"<w>{word}</w>\r\n" for word in unicodedata.normalize("NFD", ANABASIS).split()
    )
    assert compute_fingerprint([variant.encode()]) == compute_fingerprint([ANABASIS.encode()])


@given(st.lists(st.binary() | st.text().map(str.encode)))
def test_fingerprint_accepts_any_bytes(chunks):
    fingerprint = compute_fingerprint(chunks)
    assert fingerprint == sorted(set(fingerprint))
    assert estimate_similarity(fingerprint, fingerprint) == bool(fingerprint)


@pytest.mark.parametrize("shared_count", [0, 2500, 4500])
def test_similarity_estimates_the_shared_fraction(shared_count):
    shared = generate_text(0, shared_count)
    first, second = (
        compute_fingerprint([f"{shared} {generate_text(seed, 5000 - shared_count)}".encode()])
        for seed in (1, 2)
    )
    assert estimate_similarity(first, second) == pytest.approx(shared_count / 5000, abs=0.1)
