"""The plug-in for pyrokinetics, which loads it. Gyrant's units are its own `pyrokinetics` convention."""

import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import toml
import xarray
from pyrokinetics.file_utils import FileReader
from pyrokinetics.gk_code.gk_input import GKInput
from pyrokinetics.gk_code.gk_output import Coords, Eigenvalues, Fields, Fluxes, GKOutput
from pyrokinetics.local_geometry import LocalGeometryMiller, default_miller_inputs
from pyrokinetics.local_species import LocalSpecies
from pyrokinetics.normalisation import SimulationNormalisation, convert_dict
from pyrokinetics.numerics import Numerics
from pyrokinetics.templates import gk_templates

from ._running import resolve

# An entry point does not register one.
gk_templates["GYRANT"] = Path(__file__).with_name("template.toml")

GEOMETRY = {
    "rho": "radius",
    "Rmaj": "major_radius",
    "q": "safety_factor",
    "shat": "magnetic_shear",
    "kappa": "elongation",
    "s_kappa": "elongation_shear",
    "delta": "triangularity",
    "s_delta": "triangularity_shear",
    "shift": "shift",
    "beta_prime": "beta_gradient",
}
NOT_CARRIED = {
    "geometry": (
        "vertical_shift",
        *(name + suffix for name in ("squareness", "shape_cosines", "shape_sines") for suffix in ("", "_shear")),
    ),
    "physics": ("rotation", "rotation_gradient", "effective_charge"),
}
SPECIES = {
    "z": "charge",
    "mass": "mass",
    "dens": "density",
    "temp": "temperature",
    "inverse_ln": "density_gradient",
    "inverse_lt": "temperature_gradient",
    "nu": "collision_frequency",
}


def _require(condition: bool, lack: str) -> None:
    if not condition:
        raise NotImplementedError(lack)


def _numbers(source: Any, names: Mapping[str, str], convention: Any) -> dict[str, float]:
    values = convert_dict({ours: source[theirs] for theirs, ours in names.items()}, convention)
    return {key: float(value) for key, value in values.items()}


def _collisionality(species: Mapping[str, float]) -> float:
    return float(species["charge"] ** 4 * species["density"] / species["mass"] ** 0.5 / species["temperature"] ** 1.5)


class Input(GKInput, FileReader, file_type="GYRANT", reads=GKInput):
    """A flux-tube case in Miller geometry, with kinetic species."""

    default_file_name = "case.toml"
    data: dict[str, Any]

    def read_from_file(self, filename: str | Path, detect_norm: bool = True) -> dict[str, Any]:
        return self.read_str(Path(filename).read_text("utf-8-sig"))

    def read_str(self, input_string: str, detect_norm: bool = True) -> dict[str, Any]:
        return self.read_dict(toml.loads(input_string))

    def read_dict(self, gk_dict: dict[str, Any], detect_norm: bool = True) -> dict[str, Any]:
        self.data = gk_dict
        return self.data

    def verify_file_type(self, filename: str | Path) -> None:
        self.verify_expected_keys(filename, ["solver", "geometry"])

    def write(self, filename: str | Path, float_format: str = "", local_norm: Any = None, **_: Any) -> None:
        Path(filename).parent.mkdir(parents=True, exist_ok=True)
        Path(filename).write_text(toml.dumps(self.data), "utf-8")

    def is_nonlinear(self) -> bool:
        return bool(self.data.get("physics", {}).get("nonlinear", False))

    def add_flags(self, flags: Mapping[str, Mapping[str, Any]]) -> None:
        super().add_flags(flags)

    def get_reference_values(self, local_norm: Any) -> dict[str, Any]:
        return {}

    def _units(self) -> Any:
        return getattr(self, "convention", None) or SimulationNormalisation("gyrant").pyrokinetics

    def _resolved(self) -> dict[str, Any]:
        geometry = self.data.get("geometry", {})
        _require(self.data.get("solver") == "flux-tube", "pyrokinetics takes only Gyrant's flux tubes")
        _require(geometry.get("kind") == "miller", 'pyrokinetics needs `geometry.kind` to be "miller"')
        _require(geometry.get("minor_radius", 1) == 1, "pyrokinetics needs lengths in units of the minor radius")
        _require(not isinstance(geometry.get("safety_factor"), list), "pyrokinetics needs one `safety_factor`")
        case = resolve(self.data)
        for table, keys in NOT_CARRIED.items():
            for key in keys:
                _require(not np.any(case[table].get(key, 0)), f"`{table}.{key}` is not carried: use `gyrant export`")
        return case

    def get_local_geometry(self) -> Any:
        own = self._resolved()["geometry"]
        values = default_miller_inputs() | {theirs: own[ours] for theirs, ours in GEOMETRY.items()}
        values["s_delta"] /= math.sqrt(1 - values["delta"] ** 2)
        geometry = LocalGeometryMiller.from_gk_data(values | {"B0": 1.0})
        geometry.normalise(norms=self._units())
        geometry.Fpsi = geometry.get_f_psi()
        geometry.FF_prime = geometry.get_f_prime() * geometry.Fpsi
        return geometry

    def get_local_species(self) -> Any:
        case, units, local = self._resolved(), self._units(), LocalSpecies()
        everyone = list(case["species"].values())
        _require(all(own.get("response") != "adiabatic" for own in everyone), "pyrokinetics has no adiabatic species")
        electrons = [own for own in everyone if own["charge"] == -1 and own["density"] == own["temperature"] == 1]
        _require(len(electrons) == 1, "pyrokinetics needs electrons whose density and temperature are 1")
        rate = case["physics"].get("collision_frequency", 0) / _collisionality(electrons[0])
        frequency = units.vref / units.lref
        scales = [units.qref, units.mref, units.nref, units.tref, units.lref**-1, units.lref**-1, frequency]
        for own in everyone:
            ions = sum(name != "electron" for name in local.names)
            name = "electron" if own is electrons[0] else f"ion{ions + 1}"
            values = {"collision_frequency": rate * _collisionality(own)} | own
            data = {theirs: values[ours] * unit for (theirs, ours), unit in zip(SPECIES.items(), scales, strict=True)}
            still = {"omega0": 0 * frequency, "domega_drho": 0 * frequency / units.lref}
            local.add_species(name=name, species_data={"name": name} | data | still)
        local.normalise()
        local.set_zeff()
        return local

    def get_numerics(self) -> Any:
        case, geometry = self._resolved(), self.get_local_geometry()
        physics, tube, field = case["physics"], case["flux_tube"], float(geometry.bunit_over_b0.m)
        if self.is_nonlinear():
            modes = {"ky": tube["ky_min"], "nky": tube["ky_modes"], "kx": tube["kx_min"], "nkx": tube["kx_modes"]}
        else:
            ky, kx = np.array(case["modes"].get("ky", [])), case["modes"]["kx"]
            evenly = len(ky) > 0 and np.allclose(ky, ky[0] * np.arange(1, len(ky) + 1))
            _require(evenly and kx == [0], "pyrokinetics needs `modes.ky` to be multiples of the first, and no kx")
            modes = {"ky": ky[0], "nky": len(ky)}
        numerics = Numerics(
            **modes,
            ntheta=tube["parallel_points"],
            nperiod=math.ceil((case["geometry"].get("poloidal_turns", 3) + 1) / 2),
            beta=physics.get("beta", 0.0),
            apar=physics.get("beta", 0) > 0,
            bpar=physics.get("parallel_magnetic_field", False),
            nonlinear=self.is_nonlinear(),
            gamma_exb=physics.get("flow_shear", 0.0) / field,
        )
        return numerics.with_units(self._units())

    def set(self, local_geometry: Any, local_species: Any, numerics: Any, local_norm: Any = None, **_: Any) -> None:
        """Takes the plasma and the wavenumbers. Gyrant picks its own resolution, unless the case gives one."""
        units = (local_norm or SimulationNormalisation("gyrant")).pyrokinetics
        miller = isinstance(local_geometry, LocalGeometryMiller) and abs(float(local_geometry.dZ0dr)) < 1e-9
        _require(miller, "Gyrant takes Miller geometry with no dZ0dr: see `switch_local_geometry`")
        everyone = {name: local_species[name] for name in local_species.names}
        turning = any(own["omega0"].m != 0 or own["domega_drho"].m != 0 for own in everyone.values())
        _require(not turning, "a rotation is not carried: use `gyrant import`, or set `omega0` and `domega_drho` to 0")
        _require(numerics.phi and (numerics.apar or not numerics.bpar), "Gyrant needs φ, and A∥ for δB∥")

        geometry = _numbers(local_geometry, GEOMETRY, units)
        geometry["safety_factor"] = abs(geometry["safety_factor"])
        geometry["triangularity_shear"] *= math.sqrt(1 - geometry["triangularity"] ** 2)
        species = {name: _numbers(own, SPECIES, units) for name, own in everyone.items()}
        given = {"ky": numerics.ky, "beta": units.beta if numerics.beta is None else numerics.beta}
        own = convert_dict(given | {"flow": numerics.gamma_exb or 0.0, "theta0": numerics.theta0}, units)
        # Gyrant's x is r, where pyrokinetics' is ψ q/(r B0).
        field, ky = abs(float(local_geometry.bunit_over_b0)), np.atleast_1d(own["ky"])
        physics = {
            "nonlinear": bool(numerics.nonlinear),
            "beta": float(own["beta"]) if numerics.apar else 0.0,
            "parallel_magnetic_field": bool(numerics.bpar and own["beta"] > 0),
            "flow_shear": field * float(own["flow"]),
            "collision_frequency": species["electron"]["collision_frequency"],
        }
        self.data = (self.data or {}) | {"solver": "flux-tube", "geometry": {"kind": "miller", **geometry}}
        self.data |= {"species": species, "physics": self.data.get("physics", {}) | physics}
        self.data.pop("modes", None)
        if numerics.nonlinear:
            self.add_flags({"flux_tube": {"ky_min": float(ky[ky > 0][0]), "ky_modes": int(numerics.nky)}})
            return
        ky = ky[0] * np.arange(1, numerics.nky + 1) if len(ky) == 1 else ky
        _require(own["theta0"] == 0 or len(ky) == 1, "Gyrant takes a `theta0` with only one ky")
        kx = 0.0 - own["theta0"] * geometry["magnetic_shear"] * field * ky[0]
        self.data["modes"] = {"ky": ky.tolist(), "kx": float(kx)}


class Output(FileReader, file_type="GYRANT", reads=GKOutput):
    """A run's folder: a linear run's eigenvalues and φ, or a nonlinear one's fluxes."""

    def verify_file_type(self, filename: str | Path) -> None:
        if json.loads((Path(filename) / "summary.json").read_text("utf-8")).get("solver") != "flux-tube":
            raise ValueError(f"{filename} holds no flux-tube run of Gyrant")

    @staticmethod
    def infer_path_from_input_file(filename: str | Path) -> Path:
        """A run's own `case.toml`, or a case that was run from its folder."""
        case = Path(filename)
        return case.parent if (case.parent / "summary.json").exists() else case.parent / "runs" / case.stem

    def read_from_file(self, filename: str | Path, norm: Any, output_convention: str = "pyrokinetics", **_: Any) -> Any:
        self.verify_file_type(filename)
        data, units = xarray.load_dataset(Path(filename) / "results.nc", engine="netcdf4"), norm.pyrokinetics
        common = {"norm": norm, "output_convention": output_convention, "gk_code": "GYRANT"}
        common["input_file"] = (Path(filename) / "case.toml").read_text("utf-8")
        species = [str(name) for name in data.species.values]
        if "growth_rate" not in data:
            coords = Coords(kx=data.kx.values, ky=data.ky.values, time=data.time.values, species=species)
            flux = {name: data[f"{name}_flux"].transpose("species", "time").values for name in ("particle", "heat")}
            fluxes = Fluxes(**flux, dims=("species", "time")).with_units(units)
            return GKOutput(coords=coords.with_units(units), fluxes=fluxes, linear=False, **common)

        _require("ky" in data.dims, "pyrokinetics takes one mode at each ky")
        rates = [data[name].values.reshape(1, -1) for name in ("growth_rate", "frequency")]
        eigenvalues, theta, fields = Eigenvalues(*rates, dims=("kx", "ky")).with_units(units), None, None
        if "eigenfunction_real" in data:
            # Each mode has its own grid.
            rows = list(
                zip(
                    data.theta.values, (data.eigenfunction_real + 1j * data.eigenfunction_imaginary).values, strict=True
                )
            )
            theta = np.unique(data.theta.values[np.isfinite(data.theta.values)].round(9))
            phi = np.full((len(theta), 1, len(rows), 1), np.nan, dtype=complex)
            for index, (angles, values) in enumerate(rows):
                if (known := np.isfinite(angles)).any():
                    phi[:, 0, index, 0] = np.interp(theta, angles[known], values[known], left=0, right=0)
            fields = Fields(phi=phi, dims=("theta", "kx", "ky", "time")).with_units(units)
        coords = Coords(kx=data.kx.values[:1], ky=data.ky.values, time=np.zeros(1), species=species, theta=theta)
        return GKOutput(coords=coords.with_units(units), eigenvalues=eigenvalues, fields=fields, **common)
