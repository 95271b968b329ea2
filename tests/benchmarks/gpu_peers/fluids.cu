// The projects' formulas are repeated here. `now` counts the steps on the device, so that a graph can be replayed: the
// kinetic kernels advance it, and the local ones read it.

struct Point {
    double x, y, z;
};

// The grid has n points and the same length along every axis that it has.
__device__ inline Point position(int j, int n, double length) {
    const double dx = length / n;
    return {(j % n - n / 2) * dx, (j / n % n - n / 2) * dx, (j / n / n - n / 2) * dx};
}

__device__ inline Complex exponential(Complex a) {
    return exp(a.re) * cis(a.im);
}

// Of unit mean square: a mixing hash of the counter, then Box-Muller in single precision, as in peer.py.
__device__ inline Complex gaussian(Key counter) {
    Key w = (counter + 1) * 0x9E3779B97F4A7C15ULL;
    w = (w ^ (w >> 30)) * 0xBF58476D1CE4E5B9ULL;
    w = (w ^ (w >> 27)) * 0x94D049BB133111EBULL;
    w ^= w >> 31;
    const float radius = sqrtf(fabsf(logf((int(w >> 33) + 0.5f) / 2147483648.0f)));
    float sine, cosine;
    sincosf(int(w & 0xFFFFFF) * float(2 * pi / 16777216), &sine, &cosine);
    return {radius * cosine, radius * sine};
}

// The propagator of a dispersion that is a sum over the axes is a product of one short table.
KERNEL kinetic(Complex* psi, const Complex* table, int* now, int size, int n, int rank) {
    const int j = thread_number();
    if (j >= size) return;
    if (j == 0) ++*now;
    Complex factor = table[j % n];
    if (rank > 1) factor = factor * table[j / n % n];
    if (rank > 2) factor = factor * table[j / n / n];
    psi[j] = factor * psi[j];
}

KERNEL uniform_start(Complex* psi, int size, int n, double length) {
    const int j = thread_number();
    if (j >= size) return;
    const Point r = position(j, n, length);
    psi[j] = cis(6 * (sin(pi * r.x / 32) * cos(pi * r.y / 48) + 0.5 * sin(pi * (r.x + 2 * r.y) / 96)));
}

KERNEL uniform_local(Complex* psi, int size, double h) {
    const int j = thread_number();
    if (j >= size) return;
    const Complex u = psi[j];
    psi[j] = cis(-h * abs2(u)) * u;
}

KERNEL trap_start(Complex* psi, int size, int n, double length) {
    const int j = thread_number();
    if (j >= size) return;
    const Point r = position(j, n, length);
    psi[j] = {exp(-((r.x - 1) * (r.x - 1) + r.y * r.y + r.z * r.z) / 6), 0};
}

KERNEL trap_local(Complex* psi, int size, int n, double dx, double h) {
    const int j = thread_number();
    if (j >= size) return;
    const double x = j % n - n / 2, y = j / n % n - n / 2, z = j / n / n - n / 2;
    const Complex u = psi[j];
    psi[j] = cis(-h * (0.5 * dx * dx * (x * x + 1.44 * y * y + 2.25 * z * z) + 10 * abs2(u))) * u;
}

KERNEL wigner_start(Complex* psi, int size, double cell) {
    const int j = thread_number();
    if (j < size) psi[j] = sqrt(0.5 / cell) * gaussian(j);
}

// Two half steps meet at a saved row, with the same `now`; `opening` gives the second its own noise.
KERNEL wigner_local(Complex* psi, const int* now, int opening, int size, double shift, double eta, double h) {
    const int j = thread_number();
    if (j >= size) return;
    const Complex pump = {5 * h, 0}, u = psi[j] + pump;
    const Complex noise = gaussian(Key(2 * *now + opening) * size + j);
    psi[j] = cis(-h * 4.56e-4 * (abs2(u) - shift)) * u + pump + eta * noise;
}

// The three entries of the symmetric propagator, then the pump's two tables for a whole step and for half of one.
KERNEL polariton_tables(Complex* tables, int n, double length, double h) {
    const int j = thread_number(), size = n * n;
    if (j >= size) return;
    const double kx = ((j % n + n / 2) % n - n / 2) * 2 * pi / length;
    const double ky = ((j / n + n / 2) % n - n / 2) * 2 * pi / length;
    const Complex photon = {0.327 * (kx * kx + ky * ky), -0.16}, exciton = {4.5, -0.02}, turn = {0, -h};
    const Complex detuning = 0.5 * (photon - exciton), square = detuning * detuning + Complex{16, 0};
    const Complex split = sqrt(sqrt(abs2(square))) * cis(atan2(square.im, square.re) / 2);
    const Complex mean = 0.5 * (photon + exciton);
    const Complex upper = exponential(turn * (mean + split)), lower = exponential(turn * (mean - split));
    const Complex even = 0.5 / size * (upper + lower);
    const Complex odd = 0.5 / size / abs2(split) * (upper - lower) * Complex{split.re, -split.im};
    tables[j] = even + odd * detuning;
    tables[size + j] = 4 * odd;
    tables[2 * size + j] = even - odd * detuning;

    const Point r = position(j, n, length);
    const double r2 = r.x * r.x + r.y * r.y, defect = 2 * exp(-r2 / 9);
    for (int half = 0; half < 2; ++half) {
        const double s = half ? h / 2 : h;
        tables[(3 + 2 * half) * size + j] = cis(-s * defect);
        tables[(4 + 2 * half) * size + j] = 2 * s * exp(-r2 / 2500) * cis(0.4 * r.x - s * defect / 2);
    }
}

KERNEL polariton_kinetic(Complex* psi, const Complex* tables, int* now, int size) {
    const int j = thread_number();
    if (j >= size) return;
    if (j == 0) ++*now;
    const Complex u = psi[j], v = psi[size + j], coupling = tables[size + j];
    psi[j] = tables[j] * u + coupling * v;
    psi[size + j] = coupling * u + tables[2 * size + j] * v;
}

KERNEL polariton_local(Complex* psi, const Complex* tables, const int* now, int size, double dt, double h) {
    const int j = thread_number();
    if (j >= size) return;
    const Complex u = psi[j], v = psi[size + j];
    psi[j] = tables[j] * u + cis(2 * dt * *now) * tables[size + j];
    psi[size + j] = cis(-h * 0.015 * abs2(v)) * v;
}

// Adds the density and its square to sums[0] and sums[1].
KERNEL moments(const Complex* psi, double* sums, int size) {
    double first = 0, second = 0;
    for (int j = thread_number(); j < size; j += gridDim.x * blockDim.x) {
        const double density = abs2(psi[j]);
        first += density;
        second += density * density;
    }
    add_up(sums, first, sums + 1, second);
}

KERNEL mean_density(const Complex* psi, double* density, int n, int trajectories) {
    const int j = thread_number();
    if (j >= n) return;
    double sum = 0;
    for (int m = blockIdx.y; m < trajectories; m += gridDim.y) sum += abs2(psi[m * n + j]);
    atomicAdd(density + j, sum / trajectories);
}
