// Arrays are [point or mode of the plane][polarisation][time or frequency]. A row is all that one point has.

// The zeros of J0, by Newton's method from McMahon's estimate, and |J1| there.
KERNEL bessel_zeros(double* zeros, double* slopes, int count) {
    const int j = thread_number();
    if (j >= count) return;
    double x = (j + 0.75) * pi;
    for (int pass = 0; pass < 4; ++pass) x += j0(x) / j1(x);
    zeros[j] = x, slopes[j] = fabs(j1(x));
}

KERNEL hankel_matrix(const double* zeros, const double* slopes, double* matrix, int m) {
    const int j = thread_number(), i = blockIdx.y;
    if (j < m) matrix[i * m + j] = 2 * j0(zeros[i] * zeros[j] / zeros[m]) / (zeros[m] * slopes[i] * slopes[j]);
}

KERNEL begin_beam(const Complex* beam, const double* kappa2, const Complex* spectrum, const double* wavenumber,
                  const double* detuning, Complex* state, Complex* trial, Complex* half, int size, int row, double h) {
    const int j = thread_number(), mode = j / row, bin = j % row;
    if (j >= size) return;
    trial[j] = state[j] = beam[mode] * spectrum[bin];
    half[j] = cis(h / 2 * (detuning[bin] - kappa2[mode] / (2 * wavenumber[bin])));
}

// `trial` comes with the last evaluation, still to be multiplied by `factor`, and leaves with the argument of the next.
KERNEL stage(int number, const Complex* half, const Complex* factor, Complex* state, Complex* total, Complex* trial,
             int size, int row, double h) {
    const int j = thread_number();
    if (j >= size) return;
    const Complex k = factor[j % row] * trial[j];
    if (number == 0) {
        const Complex u = half[j] * state[j], k1 = half[j] * k;
        state[j] = u, total[j] = u + h / 6 * k1, trial[j] = u + h / 2 * k1;
    } else if (number == 3) {
        state[j] = trial[j] = half[j] * total[j] + h / 6 * k;
    } else {
        const Complex next = number == 1 ? state[j] + h / 2 * k : half[j] * (state[j] + h * k);
        total[j] = total[j] + h / 3 * k, trial[j] = next;
    }
}

KERNEL square(const Complex* a, double* intensity, int size) {
    const int j = thread_number();
    if (j < size) intensity[j] = abs2(a[j]);
}

KERNEL respond(Complex* beats, const Complex* response, int size, int bins) {
    const int j = thread_number();
    if (j < size) beats[j] = response[j % bins] * beats[j];
}

KERNEL apply(Complex* a, const double* intensity, int size) {
    const int j = thread_number();
    if (j < size) a[j] = intensity[j] * a[j];
}

// From the bins of a crystal's band to whole rows. slot[bin] is a bin's place in the band, or -1.
KERNEL spread(const Complex* band, const int* slot, const double* scale, Complex* a, int row, int band_row) {
    const int j = thread_number();
    if (j >= row) return;
    const int at = slot[j];
    a[blockIdx.y * row + j] = at < 0 ? Complex{0, 0} : scale[at] * band[blockIdx.y * band_row + at];
}

KERNEL gather(const Complex* a, const int* bins, Complex* band, int row, int band_row) {
    const int j = thread_number();
    if (j < band_row) band[blockIdx.y * band_row + j] = a[blockIdx.y * row + bins[j]];
}

KERNEL mix(Complex* a, const Complex* carrier, int n) {
    const int j = thread_number();
    if (j >= n) return;
    a += blockIdx.y * 2 * n + j;
    const Complex wave = carrier[j];
    const double e = dot(a[0], wave), o = dot(a[n], wave);
    a[0] = o * o * wave, a[n] = 2 * e * o * wave;
}

KERNEL sum_over_plane(const Complex* a, const double* weight, double* sums, int points, int row) {
    const int j = thread_number();
    if (j >= row) return;
    double sum = 0;
    for (int point = blockIdx.y; point < points; point += gridDim.y) sum += weight[point] * abs2(a[point * row + j]);
    atomicAdd(sums + j, sum);
}

// 32 threads share a point. Numbers that are not negative have the order of their bits.
KERNEL sum_over_time(const Complex* a, double* fluence, double* peak, int points, int p, int n, double dt) {
    const int point = thread_number() / 32;
    if (point >= points) return;
    double sum = 0, top = 0;
    for (int j = thread_number() % 32; j < n; j += 32) {
        const double intensity = abs2(a[point * p * n + j]) + (p == 2 ? abs2(a[(point * 2 + 1) * n + j]) : 0);
        sum += intensity, top = fmax(top, intensity);
    }
    atomicAdd(fluence + point, sum * dt);
    if (top > *peak) atomicMax(reinterpret_cast<Key*>(peak), __double_as_longlong(top));
}
