#include "models/step_functions/functions/statistics.hpp"

namespace orrery::step_functions {
namespace {

/// The moments of some functions from `time` on. The sum of squared deviations is stored as its square root, to avoid
/// overflow.
struct Moments {
    double time = -HUGE_VAL, mean = 0, root_sum_squares = 0, least = 0, greatest = 0;
};

double root_of_squares(double a, double b, double c) {
    const double squares = a * a + b * b + c * c;
    return squares > 1e-290 && squares < 1e290 ? std::sqrt(squares) : std::hypot(std::hypot(a, b), c);
}

/// Merges halves with the pairwise formula of Chan, Golub and LeVeque. A running sum of jumps would drift, and raw sums
/// of squares would cancel. The first entry applies before all breakpoints.
std::vector<Moments> moments_of(const Collection& functions, std::span<const std::size_t> members) {
    std::vector<Moments> all(1);
    if (members.size() == 1) {
        functions[members[0]].for_each_step_in(
            {}, [&](double time, double value) { all.push_back({time, value, 0, value, value}); });
        return all;
    }
    const std::size_t half = members.size() / 2;
    const auto first = moments_of(functions, members.first(half)),
               second = moments_of(functions, members.subspan(half));
    const double share = static_cast<double>(members.size() - half) / static_cast<double>(members.size()),
                 weight = std::sqrt(static_cast<double>(half) * share);
    const auto time_after = [](const std::vector<Moments>& list, std::size_t k) {
        return k + 1 < list.size() ? list[k + 1].time : HUGE_VAL;
    };
    all.reserve(first.size() + second.size());
    for (std::size_t i = 0, j = 0; i + 1 < first.size() || j + 1 < second.size();) {
        const double time = std::min(time_after(first, i), time_after(second, j));
        if (time_after(first, i) == time) ++i;
        if (time_after(second, j) == time) ++j;
        const Moments &a = first[i], &b = second[j];
        const double gap = b.mean - a.mean;
        all.push_back({time, a.mean + share * gap,
                       root_of_squares(a.root_sum_squares, b.root_sum_squares, weight * gap),
                       std::min(a.least, b.least), std::max(a.greatest, b.greatest)});
    }
    return all;
}

}  // namespace

Statistics statistics_of(const Collection& functions, std::span<const std::size_t> members,
                         std::span<const double> times) {
    const std::vector<Moments> moments = moments_of(functions, members);
    const double root_of_divisor = std::sqrt(std::max(static_cast<double>(members.size()) - 1, 1.0));
    Statistics statistics{.last_time = moments.size() > 1 ? moments.back().time : NAN};
    for (const double time : times) {
        const Moments& now = std::ranges::upper_bound(moments, time, {}, &Moments::time)[-1];
        statistics.mean.push_back(now.mean);
        statistics.deviation.push_back(now.root_sum_squares / root_of_divisor);
        statistics.least.push_back(now.least);
        statistics.greatest.push_back(now.greatest);
    }
    return statistics;
}

}  // namespace orrery::step_functions
