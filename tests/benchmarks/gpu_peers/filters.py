"""Filters in JAX: `lax.scan` over the steps and `vmap` over the trajectories, in float64."""

import functools
import os

import numpy as np

from .peer import Peer

DT, PARTICLES = 0.01, 1000
RADAR_MEAN, RADAR_STD, RADAR_NOISE = np.array([1000.0, -5, 500, 3]), np.array([10.0, 2, 10, 2]), np.array([10, 0.02])


def import_jax(cpu):
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    os.environ["JAX_PLATFORMS"] = "cpu" if cpu else "cuda"  # Never the CPU in place of a card that fails.
    import jax

    jax.config.update("jax_enable_x64", True)
    try:
        jax.devices()
    except AssertionError as problem:  # JAX's has no text.
        raise RuntimeError("JAX finds no CUDA device") from problem
    return jax


def ekf(jax, start, measurements):
    """One trajectory. It uses the sparsity of both Jacobians, and takes the independent measurements one at a time."""
    jnp = jax.numpy

    def step(carry, given):
        (x, cov), (z, dt) = carry, given
        u, v = dt * jnp.roll(x, 1), dt * (jnp.roll(x, -1) - jnp.roll(x, 2))
        for _ in range(2):
            ahead = jnp.roll(cov, -1, 0) - jnp.roll(cov, 2, 0)
            cov = ((1 - dt) * cov + u[:, None] * ahead + v[:, None] * jnp.roll(cov, 1, 0)).T
        x = prior = x + v * jnp.roll(x, 1) + dt * (8 - x)
        cov += 0.25 * dt * jnp.eye(20)
        nis = log_determinant = 0
        for a in range(0, 20, 2):
            slope = 0.04 * prior[a + 1]
            miss = z[a // 2] - x[a] - 0.02 * prior[a + 1] ** 2 - slope * (x[a + 1] - prior[a + 1])
            g = cov[a] + slope * cov[a + 1]
            s = g[a] + slope * g[a + 1] + 0.25
            x, cov = x + g / s * miss, cov - jnp.outer(g / s, g)
            nis, log_determinant = nis + miss**2 / s, log_determinant + jnp.log(2 * np.pi * s)
        return (x, cov), (nis, log_determinant)

    dts = np.where(np.arange(len(measurements)) > 0, DT, 0)  # Nothing moves before the first measurement.
    (x, cov), (nis, log_determinants) = jax.lax.scan(step, (start, jnp.eye(20)), (measurements, dts))
    return {
        "log_likelihood": -(nis + log_determinants).sum() / 2,
        "final_state": x,
        "final_covariance": cov,
        "nis": nis,
    }


def sir(jax, key, measurements):
    """One trajectory, with systematic resampling when the effective sample size is under half."""
    jnp, random, n = jax.numpy, jax.random, PARTICLES

    def step(carry, given):
        (position, velocity, log_w), (z, moves, key) = carry, given
        motion_key, resampling_key = random.split(key)
        a, b = moves * 0.5**0.5 * random.normal(motion_key, (2, 2, n))
        position, velocity = position + moves * velocity + a / 3**0.5, velocity + a * 3**0.5 / 2 + b / 2
        turn = z[1] - jnp.arctan2(position[1], position[0])
        turn -= 2 * np.pi * jnp.floor(turn / (2 * np.pi) + 0.5)
        miss = z[0] - jnp.sqrt(position[0] ** 2 + position[1] ** 2)
        log_w -= ((miss / RADAR_NOISE[0]) ** 2 + (turn / RADAR_NOISE[1]) ** 2) / 2
        log_mass = jax.nn.logsumexp(log_w)
        log_w -= log_mass
        w, x = jnp.exp(log_w), jnp.stack([position[0], velocity[0], position[1], velocity[1]])
        mean, ess = (w * x).sum(1), 1 / (w * w).sum()
        std = jnp.sqrt((w * (x - mean[:, None]) ** 2).sum(1))
        marks = (jnp.arange(n) + random.uniform(resampling_key)) / n
        parents = jnp.minimum(jnp.searchsorted(jnp.cumsum(w), marks, side="right", method="scan_unrolled"), n - 1)
        parents, log_w = jnp.where(ess < n / 2, parents, jnp.arange(n)), jnp.where(ess < n / 2, -np.log(n), log_w)
        return (position[:, parents], velocity[:, parents], log_w), (log_mass, mean, std, ess)

    steps = len(measurements)
    keys = random.split(key, steps + 1)
    x = RADAR_MEAN[:, None] + RADAR_STD[:, None] * random.normal(keys[0], (4, n))
    given = measurements, np.minimum(np.arange(steps), 1.0), keys[1:]
    _, (log_masses, mean, std, ess) = jax.lax.scan(step, (x[::2], x[1::2], jnp.full(n, -np.log(n))), given)
    likelihood = log_masses.sum() - steps * np.log(2 * np.pi * RADAR_NOISE.prod())
    return {"log_likelihood": likelihood, "state": mean, "std": std, "ess": ess}


def dense_ekf(f, h, x, cov, process, noise, measurements):
    """The log-likelihood by the textbook's EKF, with Jacobians by complex steps. f and h act on columns."""

    def linearise(function, x):
        values = function(x[:, None] + 1e-30j * np.eye(len(x)))
        return values[:, 0].real, values.imag / 1e-30

    total = 0
    for k, z in enumerate(measurements):
        if k:
            x, jacobian = linearise(f, x)
            cov = jacobian @ cov @ jacobian.T + process
        expected, jacobian = linearise(h, x)
        s, miss = jacobian @ cov @ jacobian.T + noise, z - expected
        gain = np.linalg.solve(s, jacobian @ cov).T
        x, cov = x + gain @ miss, cov - gain @ s @ gain.T
        total -= (miss @ np.linalg.solve(s, miss) + np.linalg.slogdet(2 * np.pi * s)[1]) / 2
    return total


def check_ekf(starts, measurements, results):
    model = (
        lambda x: x + DT * ((np.roll(x, -1, 0) - np.roll(x, 2, 0)) * np.roll(x, 1, 0) - x + 8),
        lambda x: x[::2] + 0.02 * x[1::2] ** 2,
    )
    covariances = np.eye(20), 0.25 * DT * np.eye(20), 0.25 * np.eye(10)
    expected = [dense_ekf(*model, x, *covariances, z) for x, z in zip(starts, measurements, strict=True)]
    return abs(results["log_likelihood"] - expected).max(), 1e-8


def check_sir(measurements, results):
    """The target is far from the radar, so an EKF is nearly exact."""
    model = (
        lambda x: np.kron(np.eye(2), [[1, 1], [0, 1]]) @ x,
        lambda x: np.array([np.sqrt(x[0] ** 2 + x[2] ** 2), np.arctan(x[2] / x[0])]),
    )
    process = 0.5 * np.kron(np.eye(2), [[1 / 3, 1 / 2], [1 / 2, 1]])
    covariances = np.diag(RADAR_STD**2), process, np.diag(RADAR_NOISE**2)
    expected = [dense_ekf(*model, RADAR_MEAN, *covariances, z) for z in measurements]
    return np.mean(results["log_likelihood"] - expected), 0.6


def prepare(name, inputs, cpu, short):
    jax = import_jax(cpu)
    files = ["start.npy", "lorenz.npy"] if name == "ekf-20" else ["radar.npy"]
    data = [np.load(inputs / file) for file in files]
    if short:
        data = [array[:16, :20] for array in data]

    def all_ekf(starts, measurements):
        results = jax.vmap(functools.partial(ekf, jax))(starts, measurements)
        results["anis"] = results.pop("nis").mean(0)
        return results

    def all_sir(measurements):
        keys = jax.random.split(jax.random.key(1), len(measurements))
        return jax.vmap(functools.partial(sir, jax))(keys, measurements)

    run, check = (jax.jit(all_ekf), check_ekf) if name == "ekf-20" else (jax.jit(all_sir), check_sir)
    return Peer("JAX: lax.scan and vmap", lambda: jax.device_get(run(*data)), functools.partial(check, *data))
