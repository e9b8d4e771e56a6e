"""Flux-tube eigenmodes for an optimiser."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from . import _native
from ._cases import Case, Geometry, Keys, given, options, overridden
from ._results import Results, dataset, warn

if TYPE_CHECKING:
    import xarray

    from ._native import _Arrays, _Outcome


class Tracked(Results):
    """One run of a `Tracker`."""

    def __init__(self, outcome: _Outcome, derivatives: list[_Arrays]) -> None:
        super().__init__(outcome)
        self._derivatives = derivatives

    @cached_property
    def growth_rate_derivatives(self) -> xarray.Dataset:
        """Of the fastest mode at each ky, by each key or array that was asked for. A stable mode's are NaN."""
        return dataset(self._derivatives[0])

    @cached_property
    def frequency_derivatives(self) -> xarray.Dataset:
        """The same for its frequency."""
        return dataset(self._derivatives[1])


class Tracker:
    """Finds a flux tube's eigenmodes as its plasma changes, and writes no files.

    The first run chooses each wavenumber's grid. All runs then use it, so that growth rates are smooth functions of
    the keys.
    """

    def __init__(self, case: Case, overrides: Keys | None = None, *, threads: int | None = None) -> None:
        self._native = _native.Tracker(given(case, overrides))
        self._options = options(threads, "cpu", False)
        self.refined: Results | None = None
        """The run that chose the grids. It alone has discretisation errors."""

    def run(
        self,
        overrides: Keys | None = None,
        *,
        geometry: Geometry | None = None,
        derivatives: Iterable[str] = (),
        follow: bool = False,
    ) -> Tracked:
        """Solves the tracker's case with these further overrides, which last for this run alone.

        `derivatives` names numbers of the plasma by their dotted keys. "geometry.arrays" stands for every value of
        the geometry's arrays. With `follow`, it only refines the last run's modes. That is quicker, but misses any
        other that has overtaken them.
        """
        keys = [derivatives] if isinstance(derivatives, str) else list(derivatives)
        outcome, slopes, refined = self._native.run(self._options, overridden(overrides, geometry), keys, follow)
        results = Tracked(outcome, slopes)
        if refined is not None:
            self.refined = Results(refined)
            warn(self.refined.summary.get("warnings", []))
        warn(results.summary.get("warnings", []))
        return results
