"""Conversion of rows to a DataFrame. pandas is an optional dependency."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from deltos_core.errors import DeltosError


def make_dataframe(
    rows: Iterable[Sequence[object]], columns: Sequence[str], dtypes: Mapping[str, str] = {}
) -> Any:
    """Build a pandas DataFrame, casting the columns in `dtypes`.

    Raises:
        DeltosError: pandas is not installed.
    """
    try:
        import pandas
    except ModuleNotFoundError:
        raise DeltosError(
            "to_pandas() needs pandas, which is not installed: pip install pandas"
        ) from None
    return pandas.DataFrame(list(rows), columns=columns).astype(dtypes)
