// Function f is the steps from offsets[f] up to offsets[f + 1]. It starts at time 0, and its last step is 0 for ever.
// The inputs are rows of three numbers, of which the first counts the functions from 0.

struct alignas(2 * sizeof(Real)) Step {
    Real end, value;
};

constexpr Real never = 1e30;
constexpr int neighbours = 10;
enum Measure { inner_product, l1, l2 };
enum Layout { rectangle, symmetric, condensed };

KERNEL find_offsets(const double* rows, int* offsets, int count) {
    const int j = thread_number();
    if (j < count && (j + 1 == count || rows[3 * j + 3] != rows[3 * j])) offsets[int(rows[3 * j]) + 1] = j + 1;
}

KERNEL read_table(const double* rows, Real* steps, int count) {
    const int j = thread_number();
    if (j >= count) return;
    steps[2 * j] = j + 1 == count || rows[3 * j + 3] != rows[3 * j] ? never : rows[3 * j + 4];
    steps[2 * j + 1] = rows[3 * j + 2];
}

// Betti curves. A thread takes one birth or death, and counts those of its barcode that come before.
KERNEL read_bars(const double* rows, const int* bars, Real* steps, int count) {
    const int event = thread_number();
    if (event >= 2 * count) return;
    const int f = rows[event / 2 * 3];
    const double when = rows[event / 2 * 3 + 1 + event % 2];
    int at = 2 * bars[f] + f, alive = 0;
    for (int other = 2 * bars[f]; other < 2 * bars[f + 1]; ++other) {
        const double then = rows[other / 2 * 3 + 1 + other % 2];
        if (then < when || (then == when && other < event)) ++at, alive += other % 2 ? -1 : 1;
    }
    steps[2 * at] = when, steps[2 * at + 1] = alive;
    if (at + 1 == 2 * bars[f + 1] + f) steps[2 * at + 2] = never, steps[2 * at + 3] = 0;
}

template <int measure>
__device__ inline Real integral(const Step* f, const Step* g) {
    Step a = *f, b = *g;
    Real now = 0, total = 0;
    for (;;) {
        const bool first = a.end <= b.end;
        const Real end = first ? a.end : b.end, gap = a.value - b.value;
        if (end == never) return measure == l2 ? sqrt(total) : total;
        total += (end - now) * (measure == inner_product ? a.value * b.value : measure == l2 ? gap * gap : fabs(gap));
        now = end;
        f += first, g += !first;
        const Step next = *(first ? f : g);
        a = first ? next : a, b = first ? b : next;
    }
}

// A block is 32 by 8 pairs, so a warp reads only 4 + 8 functions. The orders put those of like length together.
KERNEL pairs(const Real* f, const int* f_offsets, const int* f_order, int rows, const Real* g, const int* g_offsets,
             const int* g_order, int columns, int measure, int layout, Real* out) {
    const int row = blockIdx.y * 32 + threadIdx.x / 8, column = blockIdx.x * 8 + threadIdx.x % 8;
    if (row >= rows || column >= columns) return;
    if ((layout == symmetric && column < row) || (layout == condensed && column <= row)) return;
    const long long i = f_order[row], j = g_order[column], low = i < j ? i : j, high = i + j - low;
    const Step* a = reinterpret_cast<const Step*>(f) + f_offsets[i];
    const Step* b = reinterpret_cast<const Step*>(g) + g_offsets[j];
    const Real value = measure == l1   ? integral<l1>(a, b)
                       : measure == l2 ? integral<l2>(a, b)
                                       : integral<inner_product>(a, b);
    out[layout == condensed ? low * (2 * rows - low - 1) / 2 + high - low - 1 : i * columns + j] = value;
    if (layout == symmetric) out[j * columns + i] = value;
}

// Each of a row's `shares` threads keeps the least of its entries, sorted. A second pass, with labels, merges them.
KERNEL least(const Real* values, const int* labels, int labelled, int rows, int columns, int shares, Real* out,
             int* out_labels) {
    const int thread = thread_number(), row = thread / shares;
    if (row >= rows) return;
    Real kept[neighbours];
    int places[neighbours];
#pragma unroll
    for (int k = 0; k < neighbours; ++k) kept[k] = never, places[k] = 0;
    for (int column = thread % shares; column < columns; column += shares) {
        const Real value = values[row * columns + column];
        if (value >= kept[neighbours - 1]) continue;
#pragma unroll
        for (int k = neighbours - 1; k >= 0; --k) {
            const int before = k > 0 ? k - 1 : 0;
            const bool shift = k > 0 && value < kept[before];
            if (value < kept[k]) kept[k] = shift ? kept[before] : value, places[k] = shift ? places[before] : column;
        }
    }
#pragma unroll
    for (int k = 0; k < neighbours; ++k) {
        out[thread * neighbours + k] = kept[k];
        out_labels[thread * neighbours + k] = labelled ? labels[row * columns + places[k]] : places[k];
    }
}
