// Arrays are [shot][polarisation][n], and blockIdx.y is the shot.

// The step control of one shot. It stays on the device, so that a graph can hold many steps.
struct Control {
    double proposed;  // The step that the error asks for.
    double save;      // The row that the last step reached, or -1.
    double accepted;  // Whether the last step was.
    double last;      // Whether this step ends at a row.
    double status;    // 0 under way, 1 done, -1 not finite.
    double z, h, row, difference, magnitude;
};

KERNEL products(const Complex* a, double* r, int n, int p) {
    const int j = thread_number();
    if (j >= n) return;
    a += blockIdx.y * p * n + j, r += blockIdx.y * (2 * p - 1) * n + j;
    const Complex x = a[0], y = a[(p - 1) * n];
    r[0] = abs2(x);
    if (p == 2) r[n] = abs2(y), r[2 * n] = dot(x, y);
}

KERNEL respond(Complex* s, const Complex* response, int bins, int p) {
    const int j = thread_number();
    if (j >= bins) return;
    s += blockIdx.y * (2 * p - 1) * bins + j;
    const Complex x = s[0], own = response[j];
    if (p == 1) {
        s[0] = own * x;
        return;
    }
    const Complex y = s[bins], both = s[2 * bins], other = response[bins + j], mixed = response[2 * bins + j];
    s[0] = own * x + other * y;
    s[bins] = own * y + other * x;
    s[2 * bins] = mixed * both;
}

KERNEL apply(Complex* a, const double* r, int n, int p) {
    const int j = thread_number();
    if (j >= n) return;
    a += blockIdx.y * p * n + j, r += blockIdx.y * (2 * p - 1) * n + j;
    const Complex x = a[0];
    if (p == 1) {
        a[0] = r[0] * x;
        return;
    }
    const Complex y = a[n];
    const double xx = r[0], yy = r[n], xy = r[2 * n];
    a[0] = xx * x + xy * y;
    a[n] = yy * y + xy * x;
}

// Takes over the last step if it was accepted, saves shot 0's row if it reached one, and begins the next.
KERNEL first_stage(const Control* controls, const double* beta, Complex* state, Complex* slope, Complex* e, Complex* u,
                   Complex* total, Complex* a, Complex* rows, int size) {
    const int j = thread_number(), at = blockIdx.y * size + j;
    if (j >= size) return;
    const Control c = controls[blockIdx.y];
    const Complex now = c.accepted ? total[at] : state[at], rate = c.accepted ? u[at] : slope[at];
    if (c.accepted) state[at] = now, slope[at] = rate;
    if (blockIdx.y == 0 && c.save >= 0) rows[int(c.save) * size + j] = now;
    const Complex half = cis(beta[j] * c.h / 2), v = half * now, k = half * rate;
    e[at] = half, u[at] = v, total[at] = v + c.h / 6 * k, a[at] = v + c.h / 2 * k;
}

// `a` comes with the last evaluation, still to be multiplied by g, and leaves with the argument of the next.
KERNEL later_stage(int number, const Control* controls, const Complex* g, const Complex* e, Complex* u, Complex* total,
                   Complex* a, int size) {
    const int j = thread_number(), at = blockIdx.y * size + j;
    if (j >= size) return;
    const double h = controls[blockIdx.y].h;
    const Complex k = g[j] * a[at], sum = total[at];
    if (number == 4) {
        a[at] = total[at] = e[at] * sum + h / 6 * k;
        u[at] = k;
    } else {
        a[at] = number == 2 ? u[at] + h / 2 * k : e[at] * (u[at] + h * k);
        total[at] = sum + h / 3 * k;
    }
}

// Replaces k4 by k5, and sums the squares of their difference and of the new state.
KERNEL estimate(Control* controls, const Complex* g, const Complex* a, Complex* u, const Complex* total, int size) {
    const int j = thread_number(), at = blockIdx.y * size + j;
    double difference = 0, magnitude = 0;
    if (j < size) {
        const Complex k = g[j] * a[at];
        difference = abs2(k - u[at]), magnitude = abs2(total[at]);
        u[at] = k;
    }
    add_up(&controls[blockIdx.y].difference, difference, &controls[blockIdx.y].magnitude, magnitude);
}

// A shot that has ended takes steps of length 0 until the others have.
KERNEL judge(Control* controls, int shots, int saves, double length, double longest, double tolerance) {
    const int shot = thread_number();
    if (shot >= shots) return;
    Control c = controls[shot];
    const double error = c.h / 10 * sqrt(c.difference / c.magnitude);
    c.difference = c.magnitude = c.accepted = 0, c.save = -1;
    if (c.row > saves) {
        c.status = 1;
    } else if (!(error < 1e300)) {
        c.status = -1;
    } else {
        c.accepted = error <= tolerance;
        if (c.accepted) c.z = c.last ? length * c.row / saves : c.z + c.h;
        if (c.accepted && c.last) c.save = c.row++;
        const double factor = fmin(fmax(0.9 * sqrt(sqrt(tolerance / fmax(error, 1e-300))), 0.2), 2.0);
        if (!c.accepted || !(c.last || (factor > 0.97 && factor < 1.05))) c.proposed = fmin(longest, c.h * factor);
        const double left = c.row > saves ? 0 : length * c.row / saves - c.z;
        c.last = left <= c.proposed * (1 + 1e-9);
        c.h = c.last ? left : c.proposed;
    }
    controls[shot] = c;
}

// In the order of rising frequency.
KERNEL spectra(const Complex* rows, double* spectrum, int n, double scale) {
    const int j = thread_number(), first = blockIdx.y * n;
    if (j < n) spectrum[first + (j + n / 2) % n] = scale * abs2(rows[first + j]);
}

KERNEL coherence(const Complex* state, double* mean, double* degree, int n, int size, int shots, double scale) {
    const int j = thread_number(), shifted = j / n * n + (j + n / 2) % n;
    if (j >= size) return;
    Complex sum = {0, 0};
    double power = 0;
    for (int shot = 0; shot < shots; ++shot) sum = sum + state[shot * size + j], power += abs2(state[shot * size + j]);
    mean[shifted] = scale * power / shots;
    degree[shifted] = fabs(abs2(sum) - power) / ((shots - 1) * power);
}
