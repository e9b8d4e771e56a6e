"""The neoclassical solver against NEO, SFINCS and MONKES, and on real machines.

The references are good to about 1%, and the solver's tolerance is 1% or 2%, so they must agree to 3%. A column that
crosses zero is held to 3% of its largest value.
"""

import math
import os

import h5py
import numpy as np
import pytest
import xarray
from equilibria import write_vmec_tokamak

long = pytest.mark.skipif("GYRANT_LONG" not in os.environ, reason="it takes minutes")
CHARGE, PROTON, PERMITTIVITY = 1.602176634e-19, 1.67262192e-27, 8.8541878e-12
ELECTRON = 5.44617e-4
# SFINCS's unit of speed.
SPEED = 437695.0
SHAPE = "major_radius radius safety_factor magnetic_shear elongation elongation_shear triangularity triangularity_shear shift"
SPECIES = "charge mass density temperature density_gradient temperature_gradient"


def table(keys):
    return "{" + ", ".join(f"{key}={value}" for key, value in keys.items()) + "}"


def converged(summary):
    assert summary["convergence"] == "converged", summary["warnings"]
    return summary


def misses(rows, found):
    """The largest difference in each column, over the value or, if the column crosses zero, over its largest."""
    worst = {}
    for index, values in found.items():
        for name, value in values.items():
            column, own = [float(row[name]) for row in rows if row[name]], float(rows[index][name])
            scale = max(map(abs, column)) if min(column) < 0 < max(column) else abs(own)
            worst[name] = max(worst.get(name, 0), abs(value - own) / scale)
    print({name: f"{miss:.2%}" for name, miss in worst.items()})
    return worst


def neo(run, row):
    names = [name for name in ("ion", "electron", "impurity") if row[f"{name}_charge"]]
    species = {name: table({key: row[f"{name}_{key}"] for key in SPECIES.split()}) for name in names}
    geometry = table({"kind": "'miller'"} | {key: row[key] for key in SHAPE.split()})
    keys = [
        f"geometry={geometry}",
        f"species={table(species)}",
        f"physics.collision_frequency={row['collision_frequency']}",
    ]
    summary = converged(run("bootstrap-current", *keys))
    values = {"current": summary["bootstrap_current"]}
    for name in names:
        values[f"{name}_flow"] = summary["flows"][name]
        values[f"{name}_particle_flux"] = summary["fluxes"][name]["particle"]["mean"]
        values[f"{name}_energy_flux"] = summary["fluxes"][name]["heat"]["mean"]
    return values


def test_a_tokamak_has_neos_transport_from_banana_orbits_to_a_fluid(run, reference):
    rows = [row for row in reference("transport/neo_tokamak.csv") if float(row["mach"]) == 0]
    worst = misses(rows, {index: neo(run, row) for index, row in enumerate(rows)})
    # The table trusts its impurity's fluxes to 5%.
    assert all(
        miss < (0.05 if name.startswith("impurity") and "flux" in name else 0.03) for name, miss in worst.items()
    )


def sfincs(run, file, size, field, density, temperature, gradients, electric, electrons=True):
    """Runs protons on a surface, from a in m, B_ref in T, n in 1e20/m³, T in keV and E_r in kV/m, with ln Λ = 17.

    Returns the summary, and each species' results in SFINCS's units.
    """
    energy = 1e3 * CHARGE * temperature
    speed = math.sqrt(energy / PROTON)
    rho_star = PROTON * speed / (CHARGE * field * size)
    coulomb = (CHARGE**2 / (4 * math.pi * PERMITTIVITY)) ** 2
    rate = (
        17 * math.sqrt(2) * math.pi * 1e20 * density * coulomb / math.sqrt(PROTON * ELECTRON * energy**3) * size / speed
    )
    common = {"density": 1, "temperature": 1, "density_gradient": gradients[0], "temperature_gradient": gradients[1]}
    response = "'kinetic'" if electrons else "'adiabatic'"
    species = {
        "i": table(common | {"charge": 1, "mass": 1}),
        "e": table(common | {"charge": -1, "mass": ELECTRON, "response": response}),
    }
    keys = [f"geometry={table(file)}", f"species={table(species)}", "neoclassical.monoenergetic_collisionality=[]"]
    keys += [f"physics={table({'collision_frequency': rate, 'rho_star': rho_star})}"]
    # The flow at the lowest density needs more than the usual limit.
    keys += ["neoclassical.max_memory=1e10"]
    keys += [] if electric is None else [f"physics.radial_electric_field={electric * size / temperature}"]
    summary, values = converged(run("bootstrap-current", *keys)), {}
    particle = density * speed * rho_star**2 / SPEED
    for name, fluxes in summary["fluxes"].items():
        suffix = f"_{name}" if electrons else ""
        values[f"particle_flux{suffix}"] = particle * fluxes["particle"]["mean"]
        values[f"energy_flux{suffix}"] = particle * (speed / SPEED) ** 2 * fluxes["heat"]["mean"]
        values[f"flow{suffix}"] = particle * field / rho_star * summary["flows"][name]
    return summary, values


@pytest.mark.parametrize("chosen", [slice(4, None, 4), pytest.param(slice(None), marks=long)])
def test_a_vmec_tokamak_has_sfincss_transport_across_its_radius(run, shared, reference, chosen):
    # Nearer the axis the table's two particle fluxes differ by 5%.
    rows, found = [row for row in reference("transport/sfincs_dshape.csv") if float(row["rho"]) >= 0.15], {}
    for index, row in list(enumerate(rows))[chosen]:
        rho, density = float(row["rho"]), float(row["n"])
        file = {"file": f"'{shared / 'data/vmec/wout_dshape.nc'}'", "rho_toroidal": rho}
        gradients = [0.1 * (16 * rho**7 - 12 * rho**11) / density, 4 * rho / (1 - rho**2)]
        _, values = sfincs(run, file, 1.198366, 0.22165, density, float(row["T"]), gradients, float(row["Er"]))
        found[index] = values | {"current": values["flow_i"] - values["flow_e"]}
    assert max(misses(rows, found).values()) < 0.03


def ncsx(run, shared, density, electric, electrons):
    file = {"file": f"'{shared / 'data/vmec/wout_ncsx_sfincs.nc'}'", "flux": 0.25}
    summary, values = sfincs(run, file, 0.322634, 1.52001, density, 0.8, [0.08604, 0.8066], electric, electrons)
    # In this file a current that raises ι runs against the field.
    return summary, {name: -value if name.startswith("flow") else value for name, value in values.items()}


@pytest.mark.parametrize(
    ("name", "chosen"),
    [
        ("ions_density", slice(15, None, 15)),
        ("two_species_er", slice(0, 1)),
        pytest.param("ions_density", slice(None), marks=long),
        pytest.param("ions_er", slice(None), marks=long),
        pytest.param("two_species_er", slice(None), marks=long),
    ],
)
def test_a_stellarator_has_sfincss_transport(run, shared, reference, name, chosen):
    rows, found = reference(f"transport/sfincs_ncsx_{name}.csv"), {}
    for index, row in list(enumerate(rows))[chosen]:
        found[index] = ncsx(run, shared, float(row.get("n", 1.5)), float(row.get("Er", -1)), name.startswith("two"))[1]
    assert max(misses(rows, found).values()) < 0.03


def test_ncsx_has_sfincss_one_ambipolar_root(run, shared):
    summary, values = ncsx(run, shared, 1.5, None, True)
    (root,) = summary["ambipolar_roots"]
    print(root * 0.8 / 0.322634)
    assert root * 0.8 / 0.322634 == pytest.approx(-3.00, rel=0.03)
    assert values["particle_flux_i"] == pytest.approx(values["particle_flux_e"], rel=1e-9)


@long
def test_w7x_has_monkess_coefficients(run, reference):
    size, field = 0.4981877, 2.5003335
    rows = [row for row in reference("transport/monkes_w7x_kjm.csv") if float(row["nu_over_v"]) >= 1e-4]
    rates, fields = (sorted({float(row[name]) for row in rows}) for name in ("nu_over_v", "Er_over_v"))
    keys = {
        "fluxes": "false",
        "monoenergetic_collisionality": [size * rate for rate in rates],
        "monoenergetic_field": [own / field for own in fields],
    }
    points = converged(run("ambipolar-field", f"neoclassical={table(keys)}"))["monoenergetic"]
    units = {"D11": ("radial", 1 / (size * field**2)), "D31": ("bootstrap", 1 / field), "D33": ("parallel", size)}
    found = [{name: unit * point[key]["mean"] for name, (key, unit) in units.items()} for point in points]
    assert len(found) == len(rows) and max(misses(rows, dict(enumerate(found))).values()) < 0.03


@pytest.mark.parametrize("case", ["diiid-discharge", "nstx-discharge"])
def test_a_shots_flux_tube_case_is_ambipolar_and_has_its_trapped_particles_resistance(run, shared, gyrant, case):
    path = shared / "cases" / f"{case}.toml"
    summary, species = converged(run(path, "solver=neoclassical")), gyrant("check", path)["case"]["species"]
    charges = np.array([own["charge"] * summary["fluxes"][name]["particle"]["mean"] for name, own in species.items()])
    # The file's densities are neutral only to its rounding, but friction cancels whatever they are.
    assert abs(charges.sum()) < 1e-5 * abs(charges).sum()
    # Only passing electrons carry the current, and in either machine more than a tenth and less than all of them pass.
    assert 0.1 < summary["conductivity"] / summary["neoclassical"]["spitzer_conductivity"] < 1
    assert summary["bootstrap_current"] > 0 and summary["fluxes"]["ion"]["power_megawatts"]["mean"] > 0


def test_one_tokamak_as_vmec_and_as_geqdsk_has_one_heat_flux_and_current(run, gyrant, shared, tmp_path):
    vmec, geqdsk = shared / "data/vmec/wout_circular_tokamak.nc", tmp_path / "tokamak.geqdsk"

    def results(file, fluxes):
        """Each format has its own r, a and B_ref, so the plasma is given in the toroidal flux and in SI units."""
        inner, own, outer = (gyrant("inspect", file, "--flux", str(flux)) for flux in fluxes)
        length, field = own["equilibrium"]["minor_radius"], own["surface"]["reference_field"]
        stretch = (outer["surface"]["radius"] - inner["surface"]["radius"]) / (0.02 * length)
        keys = [f"geometry={{file='{file}', flux={fluxes[1]}}}", f"physics.collision_frequency={0.5 * length}"]
        for name in ("ion", "electron", "impurity"):
            keys += [
                f"species.{name}.density_gradient={1 / stretch}",
                f"species.{name}.temperature_gradient={3 / stretch}",
            ]
        summary = converged(run("bootstrap-current", *keys))
        heat = summary["fluxes"]["ion"]["heat"]["mean"] / (field**2 * length**3 * stretch)
        return [heat, summary["bootstrap_current"] / length, summary["conductivity"] * length]

    toroidal = [0.24, 0.25, 0.26]
    # Each run is good to 1%.
    assert results(geqdsk, write_vmec_tokamak(geqdsk, vmec, toroidal)) == pytest.approx(
        results(vmec, toroidal), rel=0.01
    )


@pytest.mark.parametrize("name", ["w7x_kjm", "asymmetric_stellarator"])
def test_boozers_angles_keep_a_surfaces_mean_square_field_and_its_area(run, shared, tmp_path, name):
    path = shared / f"data/vmec/wout_{name}.nc"
    wout = xarray.load_dataset(path)
    index, cells, size = int(wout.ns) // 2, int(wout.ns) - 1, float(wout.Aminor_p)
    flux = (index - 0.5) / cells
    keys = "neoclassical={fluxes=false, effective_ripple=false, monoenergetic_collisionality=1}"
    run("ambipolar-field", f"geometry={{file='{path}', flux={flux}}}", keys)
    results = xarray.load_dataset(tmp_path / "run/results.nc")
    theta, phi = np.meshgrid(*[np.linspace(0, 2 * np.pi, count, endpoint=False) for count in (96, 241)])

    def series(letter, rows, suffix="", slope=None):
        m, n = wout[f"xm{suffix}"].values, wout[f"xn{suffix}"].values
        cosine, sine = (
            wout[f"{letter}mn{kind}"].values[rows].mean(0) if f"{letter}mn{kind}" in wout else 0 for kind in "cs"
        )
        factor = {None: 1, "theta": 1j * m, "phi": -1j * n}[slope]
        return (np.exp(1j * (theta[..., None] * m - phi[..., None] * n)) @ (factor * (cosine - 1j * sine))).real

    volume, field = (series(letter, [index], "_nyq") for letter in "gb")
    both = [index - 1, index]
    tangents = [
        np.stack(
            [series("r", both, slope=axis), (axis == "phi") * series("r", both), series("z", both, slope=axis)], -1
        )
        for axis in ("theta", "phi")
    ]
    gradient = np.linalg.norm(np.cross(*tangents), axis=-1).mean() / abs(volume.mean()) * size / (2 * np.sqrt(flux))
    square = float(abs(wout.phi[-1]) / (np.pi * size**2)) ** 2 / float((results.field_strength**-2).mean())
    # VMEC's differences across surfaces are of second order in their spacing.
    assert [square, float(results.mean_gradient)] == pytest.approx(
        [(volume * field**2).sum() / volume.sum(), gradient], rel=5e-3
    )


def test_a_thin_desc_torus_has_the_current_of_concentric_circles(run, tmp_path):
    # With this λ the toroidal field goes as 1/R.
    series = {"R": {(0, 0, 0): 50.0, (1, 1, 0): 1.0}, "Z": {(1, -1, 0): -1.0}, "L": {(1, -1, 0): -0.02}}
    with h5py.File(tmp_path / "torus.h5", "w") as file:
        file["__class__"], file["_NFP"], file["_Psi"] = "desc.equilibrium.equilibrium.Equilibrium", 1, 2 * np.pi
        for letter, terms in series.items():
            file[f"_{letter}_lmn"], file[f"_{letter}_basis/_modes"] = list(terms.values()), list(terms)
        for name, value in {"_iota": 0.8, "_pressure": 0.0}.items():
            file[f"{name}/__class__"], file[f"{name}/_params"] = "desc.profiles.PowerSeriesProfile", [value]
            file[f"{name}/_basis/_modes"] = [(0, 0, 0)]
    circles = "{kind='circular', major_radius=50, radius=0.6, safety_factor=1.25, magnetic_shear=0}"
    geometries = [f"{{file='{tmp_path / 'torus.h5'}', flux=0.36}}", circles]
    own, model = (converged(run("bootstrap-current", f"geometry={keys}"))["bootstrap_current"] for keys in geometries)
    # They differ by terms in r/R₀.
    assert own == pytest.approx(model, rel=0.012)
