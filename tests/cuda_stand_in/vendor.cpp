// Stand-ins for the few calls of cuFFT and cuBLAS that Orrery makes, by the plain sums that define them.

#include <complex>
#include <map>
#include <mutex>
#include <numbers>
#include <vector>

#include "driver.hpp"

namespace {

constexpr int invalid_value = 4;

struct Plan {
    std::size_t length, stride, distance, batch;
    int type;
    void* stream = nullptr;
};

std::mutex mutex;

std::map<int, Plan>& plans() {
    static auto* const all = new std::map<int, Plan>;
    return *all;
}

/// By the smallest factor, so that the self-test's long lines take no time.
std::vector<std::complex<double>> transformed(const std::vector<std::complex<double>>& line, int sign) {
    const std::size_t n = line.size();
    if (n == 1) return line;
    std::size_t factor = 2;
    while (n % factor != 0) ++factor;
    std::vector<std::complex<double>> roots(n), modes(n);
    for (std::size_t k = 0; k < n; ++k)
        roots[k] = std::polar(1.0, sign * 2 * std::numbers::pi * static_cast<double>(k) / static_cast<double>(n));
    for (std::size_t first = 0; first < factor; ++first) {
        std::vector<std::complex<double>> part;
        for (std::size_t j = first; j < n; j += factor) part.push_back(line[j]);
        part = transformed(part, sign);
        for (std::size_t m = 0; m < n; ++m) modes[m] += roots[first * m % n] * part[m % part.size()];
    }
    return modes;
}

template <class T>
int transform(int handle, int type, std::complex<T>* in, std::complex<T>* out, int sign) {
    const std::scoped_lock lock(mutex);
    if (!plans().contains(handle) || plans()[handle].type != type || sign * sign != 1) return invalid_value;
    const Plan plan = plans()[handle];
    const std::size_t reach = (plan.batch - 1) * plan.distance + (plan.length - 1) * plan.stride + 1;
    const auto work = [=] {
        for (std::size_t b = 0; b < plan.batch; ++b) {
            std::vector<std::complex<double>> line(plan.length);
            for (std::size_t j = 0; j < plan.length; ++j) line[j] = in[b * plan.distance + j * plan.stride];
            line = transformed(line, sign);
            for (std::size_t j = 0; j < plan.length; ++j)
                out[b * plan.distance + j * plan.stride] = std::complex<T>(line[j]);
        }
    };
    return stand_in_enqueue(plan.stream, reinterpret_cast<std::uint64_t>(out), reach * sizeof *out, work)
               ? 0
               : invalid_value;
}

template <class T>
int multiply(void** stream, int turn_a, int turn_b, long m, long n, long k, T alpha, const T* a, long lead_a,
             long long step_a, const T* b, long lead_b, long long step_b, T beta, T* c, long lead_c, long long step_c,
             long count) {
    const auto work = [=] {
        for (long at = 0; at < count * m * n; ++at) {
            const long batch = at / (m * n), i = at % m, j = at / m % n;
            T sum = 0;
            for (long l = 0; l < k; ++l)
                sum += a[batch * step_a + (turn_a != 0 ? l + i * lead_a : i + l * lead_a)] *
                       b[batch * step_b + (turn_b != 0 ? j + l * lead_b : l + j * lead_b)];
            T& entry = c[batch * step_c + i + j * lead_c];
            entry = alpha * sum + (beta == 0 ? 0 : beta * entry);
        }
    };
    const auto reach = static_cast<std::size_t>((count - 1) * step_c + (n - 1) * lead_c + m);
    return stand_in_enqueue(*stream, reinterpret_cast<std::uint64_t>(c), reach * sizeof(T), work) ? 0 : invalid_value;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): NVIDIA's names.
extern "C" {

int cufftPlanMany(int* handle, int rank, const int* n, const int* in_embed, int in_stride, int in_distance,
                  const int* out_embed, int out_stride, int out_distance, int type, int batch) {
    static int made = 0;
    if (rank != 1 || in_embed == nullptr || out_embed == nullptr || in_stride != out_stride ||
        in_distance != out_distance)
        return invalid_value;
    const auto size = [](int count) { return static_cast<std::size_t>(count); };
    const std::scoped_lock lock(mutex);
    plans()[*handle = ++made] = {size(*n), size(in_stride), size(in_distance), size(batch), type};
    return 0;
}

int cufftSetStream(int handle, void* stream) {
    const std::scoped_lock lock(mutex);
    plans().at(handle).stream = stream;
    return 0;
}

int cufftDestroy(int handle) {
    const std::scoped_lock lock(mutex);
    return plans().erase(handle) == 1 ? 0 : invalid_value;
}

int cufftExecC2C(int handle, std::complex<float>* in, std::complex<float>* out, int sign) {
    return transform(handle, 0x29, in, out, sign);
}

int cufftExecZ2Z(int handle, std::complex<double>* in, std::complex<double>* out, int sign) {
    return transform(handle, 0x69, in, out, sign);
}

int cublasCreate_v2(void*** handle) {
    *handle = new void*();
    return 0;
}

int cublasSetStream_v2(void** handle, void* stream) {
    *handle = stream;
    return 0;
}

int cublasDestroy_v2(void** handle) {
    delete handle;
    return 0;
}

int cublasSgemmStridedBatched(void** handle, int turn_a, int turn_b, int m, int n, int k, const float* alpha,
                              const float* a, int lead_a, long long step_a, const float* b, int lead_b,
                              long long step_b, const float* beta, float* c, int lead_c, long long step_c, int count) {
    return multiply(handle, turn_a, turn_b, m, n, k, *alpha, a, lead_a, step_a, b, lead_b, step_b, *beta, c, lead_c,
                    step_c, count);
}

int cublasDgemmStridedBatched(void** handle, int turn_a, int turn_b, int m, int n, int k, const double* alpha,
                              const double* a, int lead_a, long long step_a, const double* b, int lead_b,
                              long long step_b, const double* beta, double* c, int lead_c, long long step_c,
                              int count) {
    return multiply(handle, turn_a, turn_b, m, n, k, *alpha, a, lead_a, step_a, b, lead_b, step_b, *beta, c, lead_c,
                    step_c, count);
}
}
// NOLINTEND(readability-identifier-naming)
