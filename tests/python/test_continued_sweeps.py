"""Sweeps whose points start from the final state of the one before."""

import numpy as np
import orrery
import pytest
from numpy.testing import assert_allclose

pytestmark = pytest.mark.filterwarnings("ignore::orrery.OrreryWarning")

DRIVES = [0.5, 1.5, 3.0, 1.5, 0.5]


def sweep(model, setup, values, **study):
    table = {"kind": "sweep", "continue": True, "axis": [{"key": "parameters.f", "values": values}], **study}
    return orrery.run(model=model, setup=setup, parameters={"f": 1}, set={"study": table})


def test_a_driven_kerr_cavity_shows_its_hysteresis():
    setup = {
        "points": [2],
        "lengths": [1],
        "dispersion": 0,
        "potential": "-3 - 0.5*i",
        "nonlinearity": "abs2(psi)",
        "pump": "f",
        "duration": 80,
        "dt": 0.002,
        "saves": 1,
        "initial": 0.01,
        "norm": 1e-4,
    }
    density = sweep("gross-pitaevskii", setup, DRIVES, collect=["norm"])["norm"][:, -1, 0]
    roots = [np.roots([1, -6, 9.25, -(f**2)]) for f in DRIVES]
    branches = [np.sort(one[abs(one.imag) < 1e-9].real) for one in roots]
    assert len(branches[1]) == 3
    assert_allclose(density, [branches[0][0], branches[1][0], branches[2][-1], branches[3][-1], branches[4][0]], 2e-3)


def test_a_norm_that_is_swept_acts_at_each_point():
    setup = {"lengths": [30], "potential": "x^2/2", "initial": "exp(-(x - 2)^2/2)", "norm": "f", "duration": 1}
    r = sweep("gross-pitaevskii", setup | {"observables": {"place": "x*abs2(psi)/f"}, "dt": 0.002}, [1, 2, 3])
    assert_allclose(r["norm"][:, -1, 0], [1, 2, 3])
    assert_allclose(r["place"][:, -1], 2 * np.cos([1, 2, 3]), atol=1e-4)


def test_arrays_of_a_custom_kernel_carry_on():
    setup = {"steps": 2, "array": [{"name": "u", "shape": [2, 3], "fill": "i1"}], "formula": {"u": "u + f"}}
    assert_allclose(
        sweep("custom-kernel", setup, [1, 10, 100])["u"][:, -1, 1], [[2, 3, 4], [22, 23, 24], [222, 223, 224]]
    )


def test_a_model_without_a_state_and_a_second_axis_are_refused():
    with pytest.raises(orrery.ProjectError, match=r"study\.continue.*no final state"):
        sweep("assignment", {"costs": [[1]], "unassigned_cost": "f"}, [1, 2])
    axes = [{"key": "parameters.f", "values": [1, 2]}, {"key": "setup.steps", "values": [1, 2]}]
    with pytest.raises(orrery.ProjectError, match="one axis"):
        sweep("custom-kernel", {"array": [{"name": "u", "shape": [2]}], "formula": {"u": "f"}}, [], axis=axes)
