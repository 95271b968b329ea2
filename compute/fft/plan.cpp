#include "compute/fft/plan.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <map>
#include <mutex>
#include <numbers>
#include <numeric>

#include "compute/base/precision.hpp"
#include "compute/fft/stages.hpp"

namespace orrery {
namespace {

using Number = std::complex<double>;

std::size_t convolution_length(std::size_t length) {
    const std::size_t least = 2 * length - 1;
    const auto with_factor = [&](std::size_t factor) { return factor * std::bit_ceil(divide_up(least, factor)); };
    return std::min({with_factor(1), with_factor(3), with_factor(5)});
}

/// A scalar implementation of the plan's stages, used to build its own tables.
void forward_stages(const FftPlan& plan, std::vector<Number>& line) {
    for (const auto& [radix, stride, twiddles] : plan.stages) {
        std::vector<Number> roots(radix), in(radix);
        for (std::size_t k = 0; k < radix; ++k) roots[k] = root_of_unity(k, radix);
        for (std::size_t butterfly = 0; butterfly < line.size() / radix; ++butterfly) {
            const std::size_t j = butterfly % stride, first = (butterfly - j) * radix + j;
            for (std::size_t k = 0; k < radix; ++k) in[k] = line[first + k * stride];
            for (std::size_t k = 0; k < radix; ++k) {
                Number sum;
                for (std::size_t q = 0; q < radix; ++q) sum += in[q] * roots[k * q % radix];
                line[first + k * stride] =
                    k > 0 && stride > 1 ? sum * plan.table[twiddles + j * (radix - 1) + k - 1] : sum;
            }
        }
    }
}

void add_bluestein_tables(FftPlan& plan) {
    plan.chirp = plan.table.size();
    std::vector<Number> response(plan.padded);
    for (std::size_t j = 0; j < plan.length; ++j) {
        plan.table.push_back(root_of_unity(j * j, 2 * plan.length));
        response[j] = response[(plan.padded - j) % plan.padded] =
            std::conj(plan.table.back()) / static_cast<double>(plan.padded);
    }
    forward_stages(plan, response);
    plan.kernel = plan.table.size();
    plan.table.insert(plan.table.end(), response.begin(), response.end());
}

}  // namespace

// The angle is first reduced exactly, so that the result is accurate to rounding.
Number root_of_unity(std::size_t k, std::size_t n) {
    k %= n;
    const std::size_t quarter = (8 * k + n) / (2 * n);
    const double rest = static_cast<double>(4 * k) - static_cast<double>(quarter * n);
    constexpr std::array<Number, 4> turns{Number(1, 0), Number(0, -1), Number(-1, 0), Number(0, 1)};
    return turns[quarter % 4] * std::polar(1.0, -std::numbers::pi / 2 * rest / static_cast<double>(n));
}

bool is_smooth(std::size_t length) {
    const auto radices = radices_of(length);
    return std::reduce(radices.begin(), radices.end(), std::size_t{1}, std::multiplies()) == length;
}

std::shared_ptr<const FftPlan> FftPlan::shared(std::size_t points) {
    constexpr std::size_t max_points_kept = 1 << 19;
    static std::mutex mutex;
    static std::map<std::size_t, std::shared_ptr<const FftPlan>> kept;
    static std::size_t points_kept = 0;
    if (points > max_points_kept) return std::make_shared<const FftPlan>(points);
    const std::scoped_lock lock(mutex);
    if (const auto found = kept.find(points); found != kept.end()) return found->second;
    if (points_kept += points; points_kept > max_points_kept) {
        kept.clear();
        points_kept = points;
    }
    auto plan = std::make_shared<const FftPlan>(points);
    return kept[points] = std::move(plan);
}

FftPlan::FftPlan(std::size_t points)
    : length(points), padded(is_smooth(points) ? points : convolution_length(points)), mode_at(points) {
    set_stages(*this, radices_of(padded));
    if (!uses_bluestein()) return;
    add_bluestein_tables(*this);
    std::iota(mode_at.begin(), mode_at.end(), 0);
}

}  // namespace orrery
