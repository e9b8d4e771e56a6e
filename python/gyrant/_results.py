"""What runs return."""

from __future__ import annotations

import json
import warnings
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    import xarray

    from ._native import _Arrays, _Outcome


class ResultWarning(UserWarning):
    """A reason to doubt an answer."""


def warn(reasons: Iterable[str]) -> None:
    """Points at the caller of the package's function."""
    for reason in reasons:
        warnings.warn(reason, ResultWarning, stacklevel=3)


def dataset(arrays: _Arrays) -> xarray.Dataset:
    # Importing it takes longer than many runs do.
    import xarray

    variables, labels, attributes = arrays
    contents: dict[str, Any] = {
        name: (
            [axis for axis, _ in axes],
            np.frombuffer(values).reshape([length for _, length in axes]),
            {"units": units, "long_name": long_name},
        )
        for name, axes, units, long_name, values in variables
    }
    contents |= {
        name: ([axis for axis, _ in axes], np.reshape(words, [length for _, length in axes]), {"long_name": long_name})
        for name, axes, long_name, words in labels
    }
    return xarray.Dataset(contents, attrs=dict(attributes))


class Results:
    """A finished run."""

    def __init__(self, outcome: _Outcome) -> None:
        self.summary: dict[str, Any] = json.loads(outcome[0])
        """What `summary.json` holds."""
        self._arrays = outcome[1]

    @cached_property
    def dataset(self) -> xarray.Dataset:
        """What `results.nc` holds."""
        return dataset(self._arrays)


class Scan:
    """The runs of every combination of some keys' values."""

    def __init__(self, outcome: _Outcome) -> None:
        self.points: list[dict[str, Any]] = json.loads(outcome[0])
        """Each one's summary, or its `status` and `failure`. The last key varies fastest."""
        self.dataset: xarray.Dataset = dataset(outcome[1])
        """It has an axis for each key. What a point lacks is NaN."""
