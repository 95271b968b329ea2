// A series is padded with gaps at both ends, so that no tile needs a bounds check. `terms` is [4][n]: each window's
// mean, its inverse norm (0 if it takes no part), and SCAMP's df and dg for the step from it to the next. A window's
// best match is one key, with the correlation above the index, and 0 if it has none yet.

constexpr int threads = 128;
constexpr int lanes = 7;  // Diagonals of a thread. An odd number spreads a warp over the banks of shared memory.
constexpr int chunk = 36 * lanes, chunks = 8, band = threads * lanes;
constexpr int index_bits = 24;
constexpr double key_scale = 1ULL << 38;

KERNEL pad_series(const double* series, double* x, int count, int padding, int n, double offset) {
    const int i = thread_number(), at = i - padding;
    if (i < n) x[i] = at >= 0 && at < count && series[at] - series[at] == 0 ? series[at] - offset : 0;
}

KERNEL window_terms(const double* series, const double* x, double* terms, int count, int padding, int n, int m) {
    const int i = thread_number(), at = i - padding;
    if (i + m >= n) return;
    bool regular = at >= 0 && at + m <= count;
    double mean = 0, squares = 0;
    for (int k = 0; k < m; ++k) mean += x[i + k];
    mean /= m;
    for (int k = 0; k < m && regular; ++k) {
        squares += (x[i + k] - mean) * (x[i + k] - mean);
        regular = series[at + k] - series[at + k] == 0;
    }
    const double change = x[i + m] - x[i];
    terms[i] = mean;
    terms[n + i] = regular && squares > 0 ? 1 / sqrt(squares) : 0;
    terms[2 * n + i] = change / 2;
    terms[3 * n + i] = (x[i + m] - mean - change / m) + (x[i] - mean);
}

// `bar` is the upper word of the best correlation known. Comparing those keeps the test out of the float64 units.
struct Window {
    double inverse, df, dg;
    int bar;
};

template <int size>
struct Windows {
    double inverse[size], df[size], dg[size];
    int bar[size];

    __device__ void load(const double* terms, const Key* best, int n, int first) {
        for (int k = threadIdx.x; k < size; k += threads) {
            const int at = first + k;
            const double correlation = (best[at] >> index_bits) / key_scale - 2;
            inverse[k] = terms[n + at], df[k] = terms[2 * n + at], dg[k] = terms[3 * n + at];
            bar[k] = inverse[k] == 0 ? 0x7fffffff : correlation > 0 ? __double2hiint(correlation) : -0x7fffffff - 1;
        }
    }

    __device__ Window operator[](int k) const { return {inverse[k], df[k], dg[k], bar[k]}; }
};

// Threads may race for a bar. Whichever wins, it is a correlation that was recorded.
__device__ inline void record(Key* best, int* bar, double correlation, int neighbour) {
    atomicMax(best, Key((correlation + 2) * key_scale) << index_bits | neighbour);
    if (correlation > 0 && __double2hiint(correlation) > *bar) *bar = __double2hiint(correlation);
}

// A block takes `band` diagonals through `chunks * chunk` rows. A thread keeps its columns in a ring of registers.
KERNEL join(const double* a, const double* a_terms, Key* a_best, int a_n, const double* b, const double* b_terms,
            Key* b_best, int b_n, int m, int padding, int first_diagonal) {
    __shared__ Windows<chunk> rows;
    __shared__ Windows<chunk + band> columns;
    const int top = padding + blockIdx.x * chunks * chunk, left = top + first_diagonal + int(blockIdx.y) * band;
    if (left + band + chunks * chunk <= padding || left + m > b_n - padding) return;
    const int own = threadIdx.x * lanes;

    double covariance[lanes], mean[lanes], sample[lanes];
#pragma unroll
    for (int d = 0; d < lanes; ++d) covariance[d] = 0, mean[d] = b_terms[left + own + d], sample[d] = b[left + own + d];
    const double a_mean = a_terms[top];
#pragma unroll 7
    for (int k = 0; k < m; ++k) {
        const double centred = a[top + k] - a_mean, next = b[left + own + k + lanes];
#pragma unroll
        for (int d = 0; d < lanes; ++d) {
            covariance[d] += centred * (sample[d] - mean[d]);
            sample[d] = d + 1 < lanes ? sample[(d + 1) % lanes] : next;
        }
    }

    for (int done = 0; done < chunks * chunk; done += chunk) {
        __syncthreads();
        rows.load(a_terms, a_best, a_n, top + done);
        columns.load(b_terms, b_best, b_n, left + done);
        __syncthreads();
        Window ring[lanes];
#pragma unroll
        for (int d = 0; d < lanes - 1; ++d) ring[d] = columns[own + d];
#pragma unroll 1
        for (int first = 0; first < chunk; first += lanes) {
#pragma unroll
            for (int turn = 0; turn < lanes; ++turn) {
                const int r = first + turn;
                const Window row = rows[r];
                ring[(turn + lanes - 1) % lanes] = columns[own + r + lanes - 1];
                double correlation[lanes];
                bool better = false;
#pragma unroll
                for (int d = 0; d < lanes; ++d) {
                    const Window& column = ring[(turn + d) % lanes];
                    correlation[d] = covariance[d] * column.inverse * row.inverse;
                    covariance[d] = covariance[d] + row.df * column.dg + row.dg * column.df;
                    const int word = __double2hiint(correlation[d]);
                    better |= (word >= row.bar) | (word >= column.bar);
                }
                if (!better || row.inverse == 0) continue;
                const int i = top + done + r, j = left + done + own + r;
                double highest = -2;
                int nearest = 0;
#pragma unroll
                for (int d = 0; d < lanes; ++d) {
                    const Window& column = ring[(turn + d) % lanes];
                    if (column.inverse == 0) continue;
                    if (correlation[d] > highest) highest = correlation[d], nearest = j + d;
                    if (__double2hiint(correlation[d]) >= column.bar)
                        record(b_best + j + d, columns.bar + own + r + d, correlation[d], i);
                }
                if (nearest && __double2hiint(highest) >= row.bar) record(a_best + i, rows.bar + r, highest, nearest);
            }
        }
    }
}

// Each distance afresh, by its sum of squares.
KERNEL distances(const double* a, const double* a_terms, const Key* a_best, int a_n, const double* b,
                 const double* b_terms, int b_n, int m, int padding, double* profile, int* neighbour, double none) {
    const int at = thread_number(), i = padding + at;
    if (i + m > a_n - padding) return;
    const int j = a_best[i] & ((1 << index_bits) - 1);
    double sum = 0;
    for (int k = 0; k < m; ++k) {
        const double gap = (a[i + k] - a_terms[i]) * a_terms[a_n + i] - (b[j + k] - b_terms[j]) * b_terms[b_n + j];
        sum += gap * gap;
    }
    profile[at] = j ? sqrt(m * sum) : none;
    neighbour[at] = j ? j - padding : -1;
}

KERNEL nearer_side(const double* profiles, const int* neighbours, double* profile, int* neighbour, int count) {
    const int i = thread_number();
    if (i >= count) return;
    const int at = profiles[i] <= profiles[count + i] ? i : count + i;
    profile[i] = profiles[at], neighbour[i] = neighbours[at];
}
