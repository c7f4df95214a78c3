import pytest

from deltos_core.memoization import memoize


def test_memoize_computes_each_key_once_until_max_size():
    computed_keys = []

    def compute_upper(key):
        computed_keys.append(key)
        return key.upper()

    get_upper = memoize(compute_upper, max_size=2)
    assert "".join(map(get_upper, "ababcca")) == "ABABCCA"
    assert computed_keys == ["a", "b", "c", "a"]


def test_memoize_propagates_key_error_of_function():
    with pytest.raises(KeyError, match="missing"):
        memoize({}.__getitem__)("missing")
