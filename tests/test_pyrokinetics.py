"""The plug-in, against Gyrant's own importer and pyrokinetics' own converters."""

import subprocess

import gyrant
import pytest
from conftest import BINARY
from pyrokinetics import Pyro, gk_templates

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture(scope="module")
def shaped(tmp_path_factory):
    """A shaped, collisional, electromagnetic plasma in a sheared flow, as GS2's and as Gyrant's input."""
    folder, pyro = tmp_path_factory.mktemp("pyro"), Pyro(gk_file=gk_templates["GS2"])
    pyro.local_geometry.s_delta += 0.2
    pyro.local_geometry.delta += 0.3
    # Reading it again works out what follows from the shape.
    pyro.write_gk_file(folder / "input.gs2")
    pyro = Pyro(gk_file=folder / "input.gs2")
    pyro.numerics.gamma_exb = 0.05 * pyro.numerics.gamma_exb.units
    pyro.write_gk_file(folder / "input.gs2")
    pyro.write_gk_file(folder / "plasma.toml", gk_code="GYRANT")
    return folder


def test_a_written_case_is_the_one_that_gyrant_imports(shaped):
    command = [BINARY, "import", shaped / "input.gs2", "--allow-partial"]
    (shaped / "imported.toml").write_bytes(subprocess.check_output(command))
    written, imported = (gyrant.resolve(shaped / name) for name in ("plasma.toml", "imported.toml"))
    assert abs(written["geometry"]["triangularity_shear"]) > 0.01 and written["physics"]["beta"] > 0
    for key in set(written["geometry"]) - {"kind", "poloidal_turns"}:
        assert written["geometry"][key] == pytest.approx(imported["geometry"][key], rel=1e-3), key
    for name, species in zip(("ion", "electron"), written["species"].values(), strict=True):
        assert species.pop("response") == imported["species"][name].pop("response")
        assert species == pytest.approx(imported["species"][name], rel=1e-3)
    for key in ("beta", "flow_shear"):
        assert written["physics"][key] == pytest.approx(imported["physics"][key], rel=1e-3), key
    assert written["modes"]["ky"] == pytest.approx(imported["modes"]["ky"], rel=1e-3)


def test_a_case_is_read_back_whole(shaped):
    Pyro(gk_file=shaped / "plasma.toml").write_gk_file(shaped / "again.toml")
    first, again = (gyrant.resolve(shaped / name) for name in ("plasma.toml", "again.toml"))
    for table in ("geometry", "physics"):
        assert again[table] == pytest.approx(first[table])
    for name, species in first["species"].items():
        assert again["species"][name] == pytest.approx(species)


def test_results_arrive_in_the_convention_asked_for(tmp_path):
    Pyro(gk_code="GYRANT").write_gk_file(tmp_path / "case.toml")
    grid = {"parallel_points": 12, "velocity_points": 16, "magnetic_moment_points": 8}
    keys = {"flux_tube": grid | {"convergence_check": False}, "geometry.poloidal_turns": 3, "modes.ky": [0.2, 0.4]}
    rates = gyrant.run(tmp_path / "case.toml", keys, out=tmp_path / "linear").dataset.growth_rate.values
    pyro = Pyro(gk_file=tmp_path / "linear" / "case.toml")
    pyro.load_gk_output(output_convention="gs2")
    assert pyro.gk_output["growth_rate"].data.m.ravel() == pytest.approx(rates / 2**0.5)
    assert abs(pyro.gk_output["eigenfunctions"].data).max() > 0

    keys = {"flux_tube": grid | {"kx_modes": 5, "ky_modes": 3}, "physics": {"nonlinear": True, "beta": 1e-3}}
    flux = gyrant.run(tmp_path / "case.toml", keys | {"time.end": 0.6}, out=tmp_path / "box").dataset.heat_flux
    pyro = Pyro(gk_file=tmp_path / "box" / "case.toml")
    pyro.load_gk_output()
    assert pyro.gk_output["heat"].data.m == pytest.approx(flux.transpose("species", "time").values)


def test_what_either_side_lacks_is_refused(tmp_path):
    gyrant.run("miller", {"time.steps": 1}, out=tmp_path)
    with pytest.raises(NotImplementedError, match="adiabatic"):
        Pyro(gk_file=tmp_path / "case.toml")
    Pyro(gk_code="GYRANT").write_gk_file(tmp_path / "plain.toml")
    for key, value in [("physics.rotation", 0.1), ("geometry.shape_cosines", [0.1])]:
        gyrant.run(tmp_path / "plain.toml", {"time.steps": 1, key: value}, out=tmp_path / key)
        with pytest.raises(NotImplementedError, match=key):
            Pyro(gk_file=tmp_path / key / "case.toml")
    pyro = Pyro(gk_file=gk_templates["GS2"])
    pyro.local_species.electron.omega0 += 0.1 * pyro.local_species.electron.omega0.units
    with pytest.raises(NotImplementedError, match="rotation"):
        pyro.write_gk_file(tmp_path / "turning.toml", gk_code="GYRANT")
