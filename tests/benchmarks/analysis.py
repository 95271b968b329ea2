"""Times formulas of an analysis beside the same NumPy expressions, on a field in memory."""

import timeit
from functools import partial

import numpy as np
import orrery

SETUP = {"points": [512, 512], "lengths": [20, 20], "initial": "exp(-x^2 - y^2)", "duration": 0.1, "saves": 30}


def main() -> None:
    result = orrery.run(model="gross-pitaevskii", setup=SETUP)
    field, x = result.view("field"), result["x"]

    def centroid() -> np.ndarray:
        density = abs(field) ** 2
        return (density * x).sum(-1) / density.sum(-1)

    peers = {
        "integral(x^2*abs2(field), x, y)": lambda: (x**2 * abs(field) ** 2).sum((-1, -2)) * (x[1] - x[0]) ** 2,
        "max_over(abs(field))": lambda: abs(field).max(),
        "mean_over(field, time)": lambda: field.mean(0),
        "centroid(abs2(field), x)": centroid,
        "max_over(abs(fft(field, x)))": lambda: abs(np.fft.fft(field)).max(),
    }
    for formula, peer in peers.items():
        own, theirs = (
            min(timeit.repeat(call, number=1, repeat=9)) for call in (partial(result.evaluate, formula), peer)
        )
        print(f"{formula:34} {1e3 * own:5.0f} ms, NumPy {1e3 * theirs:5.0f} ms")


if __name__ == "__main__":
    main()
