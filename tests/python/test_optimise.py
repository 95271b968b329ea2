"""Optimisation, on objectives whose optimum is known."""

import numpy as np
import orrery
import pytest
from conftest import shell
from numpy.testing import assert_allclose, assert_array_equal

BOX = [{"key": f"parameters.{name}", "min": -3, "max": 4} for name in "ab"]


def optimised(formula, vary=BOX, goal="minimise", objective="last(u, step)", **options):
    setup = {"array": [{"name": "u", "shape": [1]}], "formula": {"u": formula}}
    study = {"kind": "optimise", goal: objective, "vary": vary}
    return orrery.run(model="custom-kernel", setup=setup, parameters={"a": -2, "b": 3}, study=study, **options)


@pytest.mark.parametrize(
    ("formula", "keys", "wanted"),
    [
        ("(a - 1)^2 + 10*(b - a^2)^2", 2, [1, 1]),
        ("(a - 2.5)^2/10 - cos(4*(a - 2.5))", 1, [2.5]),
        ("(a - 2)^2/5 + (b + 1)^2/5 - cos(3*(a - 2)) - cos(3*(b + 1))", 2, [2, -1]),
        ("abs(a - 0.3) - b", 2, [0.3, 4]),
    ],
)
def test_it_finds_the_global_optimum(formula, keys, wanted):
    r = optimised(formula, BOX[:keys])
    assert_allclose(r["best_values"], wanted, atol=1e-3)
    assert r["best_objective"] == r["history_objective"].min() == r["u"].item()
    assert_array_equal(optimised(f"-({formula})", BOX[:keys], "maximise")["best_values"], r["best_values"])


def test_it_resumes_to_the_same_history_on_any_threads():
    formula = "(a - 1)^2 + 10*(b - a^2)^2"
    whole = optimised(formula, threads=1)
    assert optimised(formula, output="a.h5", max_time=0.01).attrs["status"] == "interrupted"
    assert_array_equal(optimised(formula, output="a.h5", resume=True)["history_values"], whole["history_values"])
    shell("orrery export a.h5 --view 1 -o runs.csv")
    assert_allclose(np.loadtxt("runs.csv", delimiter=",", skiprows=1)[:, 0], whole["history_values"][:, 1])


def test_runs_that_fail_stop_it_and_the_best_is_kept():
    with pytest.raises(orrery.RunError, match="gave no objective") as stopped:
        optimised("(sqrt(a + 2.5) - 2)^2", BOX[:1])
    assert_allclose(stopped.value.result["best_values"], [1.5], atol=1e-3)


@pytest.mark.parametrize(
    ("changes", "key"),
    [
        ({"objective": "last(v, step)"}, "study.minimise"),
        ({"objective": "i*last(u, step)"}, "study.minimise"),
        ({"vary": [{"key": "parameters.a", "min": -3}]}, "study.vary.0.max"),
    ],
)
def test_what_is_wrong_is_refused(changes, key):
    with pytest.raises(orrery.ProjectError) as refused:
        optimised("a", **changes)
    assert refused.value.key == key
