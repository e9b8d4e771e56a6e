"""The Python package."""

import json
import os
import signal
import subprocess
import sys
import threading

import gyrant
import jsonschema
import numpy as np
import pytest
import tomllib
import xarray
from conftest import BINARY, ROOT

ONE_MODE = {"modes.ky": 0.3}


def test_a_run_gives_what_its_folder_holds_and_writes_nothing_without_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tables = gyrant.resolve("cyclone", {"modes.ky": np.array([0.3])})
    results = gyrant.run(tables)
    assert not os.listdir()
    assert results.dataset.growth_rate.sel(ky=0.3).item() == pytest.approx(0.2510, rel=0.01)
    gyrant.run("cyclone", ONE_MODE, out=tmp_path / "run")
    xarray.testing.assert_equal(results.dataset, xarray.load_dataset("run/results.nc"))
    xarray.testing.assert_equal(results.dataset, gyrant.run("run/case.toml", out="run", resume=True).dataset)
    with pytest.raises(gyrant.CaseError, match="overwrite"):
        gyrant.run("cyclone", ONE_MODE, out="run")


@pytest.mark.parametrize(
    ("overrides", "options", "cause"),
    [
        ({"geometry.radious": 1}, {}, "did you mean `radius`"),
        ({"geometry.radius": float("nan")}, {}, "geometry.radius"),
        ({"geometry.radius": None}, {}, "cannot hold"),
        ({"title": object()}, {}, "title"),
        ({}, {"threads": 0}, "threads"),
        ({}, {"device": "gpu"}, "cuda"),
        ({}, {"resume": True}, "out"),
    ],
)
def test_bad_input_raises_with_its_cause(overrides, options, cause):
    with pytest.raises(gyrant.CaseError, match=cause):
        gyrant.run("cyclone", overrides, **options)


def test_a_failure_raises_and_a_doubt_warns():
    with pytest.raises(gyrant.RunError, match="step"):
        gyrant.run("cyclone", ONE_MODE | {"time.step": 5})
    with pytest.warns(gyrant.ResultWarning, match="unconverged"):
        gyrant.run("cyclone", ONE_MODE | {"time.end": 2})


def test_a_scan_keeps_the_points_that_ran(tmp_path):
    vary = {"species.ion.temperature_gradient": np.array([6.92, 9]), "geometry.radius": [0.18, -1]}
    with pytest.warns(gyrant.ResultWarning, match="geometry.radius"):
        scan = gyrant.scan("cyclone", vary, ONE_MODE, out=tmp_path)
    (usual, _), (steep, invalid) = scan.dataset.growth_rate.sel(ky=0.3).values
    assert usual == pytest.approx(0.2510, rel=0.01) and steep > usual and np.isnan(invalid)
    assert [point["status"] for point in scan.points] == ["finished", "failed"] * 2


def test_a_nested_override_changes_only_its_own_keys():
    nested = {"species": {"ion": {"temperature_gradient": 9}}, "geometry": {"magnetic_shear": 1}}
    dotted = {"species.ion.temperature_gradient": 9, "geometry.magnetic_shear": 1}
    assert gyrant.resolve("cyclone", nested) == gyrant.resolve("cyclone", dotted)
    assert gyrant.resolve("cyclone", nested)["species"]["ion"]["density_gradient"] == 2.22
    rate = gyrant.run("cyclone", ONE_MODE | {"species.ion.temperature_gradient": 9}).dataset.growth_rate.item()
    for vary in ({"species.ion": [{"temperature_gradient": 9}]}, {"species": {"ion": {"temperature_gradient": [9]}}}):
        assert gyrant.scan("cyclone", vary, ONE_MODE).dataset.growth_rate.item() == rate


def test_counts_names_and_paths_may_be_spelt_loosely(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert gyrant.resolve("gtc-cyclone", {"global_pic.markers": 1e6})["global_pic"]["markers"] == 1000000
    assert gyrant.resolve("swarm", {"gas.name": "ar"})["gas"]["name"] == "Ar"
    gyrant.run("cyclone", ONE_MODE, out="~/run", threads=np.float64(1), device="CPU")
    assert (tmp_path / "run" / "summary.json").exists()
    assert gyrant.resolve("~/run/case.toml")["modes"]["ky"] == [0.3]


def test_warnings_from_the_set_up_are_data_in_runs_and_on_every_point(tmp_path):
    idle = ONE_MODE | {"flux_tube.hyperdiffusion": 1}
    with pytest.warns(gyrant.ResultWarning, match="no effect"):
        results = gyrant.run("cyclone", idle, out=tmp_path / "run")
    stored = xarray.load_dataset(tmp_path / "run" / "results.nc")
    assert results.summary["warnings"] == list(results.dataset.warnings.values) == list(stored.warnings.values)
    with pytest.warns(gyrant.ResultWarning, match="at point [01].*no effect"):
        scan = gyrant.scan("cyclone", {"seed": [1, 2], "geometry.radius": [0.18]}, idle)
    assert scan.dataset.warning_count.values.tolist() == [[1], [1]]
    assert scan.dataset.warnings.sel(seed=2).item() == scan.points[1]["warnings"][0]


def test_a_scan_in_a_folder_keeps_its_points_and_refuses_other_physics(tmp_path):
    first = gyrant.scan("cyclone", {"geometry.magnetic_shear": [1]}, ONE_MODE, out=tmp_path)
    longer = gyrant.scan("cyclone", {"geometry.magnetic_shear": np.array([0.8, 1.0])}, ONE_MODE, out=tmp_path)
    assert longer.points[1] == first.points[0]
    with pytest.raises(gyrant.CaseError, match="changed physics"):
        gyrant.scan("cyclone", {"geometry.magnetic_shear": [0.6]}, {"modes.ky": 0.2}, out=tmp_path)


def test_other_threads_run_meanwhile_and_ctrl_c_leaves_a_checkpoint(tmp_path):
    # A background job inherits an ignored SIGINT.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # The timer needs the interpreter's lock to send the signal, and the run would take minutes.
    threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        gyrant.run("cyclone-turbulence", {"time.steps": 3000}, out=tmp_path)
    assert json.loads((tmp_path / "summary.json").read_text("utf-8"))["status"] == "interrupted"


def test_the_package_brings_the_command():
    reply = subprocess.run([sys.executable, "-m", "gyrant", "check", "nothing"], capture_output=True, check=False)
    assert reply.returncode == 2 and b"gyrant examples" in reply.stderr


def test_the_schema_takes_every_case_and_refuses_mistakes(shared):
    validator = jsonschema.Draft7Validator(json.loads(subprocess.check_output([BINARY, "schema"])))
    validator.check_schema(validator.schema)
    for path in [*ROOT.glob("crates/catalogue/cases/*.toml"), *shared.glob("cases/*.toml")]:
        validator.validate(tomllib.loads(path.read_text("utf-8")))
    for name in ("cyclone", "stellarator", "flux-driven", "dc-glow"):
        case = gyrant.resolve(name)
        validator.validate(case)
        assert not validator.is_valid(case | {"time": {"ends": 1}})
        assert not validator.is_valid(case | {"precision": "half"})
