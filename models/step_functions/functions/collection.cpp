#include "models/step_functions/functions/collection.hpp"

#include <bit>
#include <functional>

namespace orrery::step_functions {

Function Function::within(Domain domain) const {
    // Most domains hold the whole function, which spares the searches.
    if (times.empty() || (times.front() > domain.start && times.back() < domain.end)) return *this;
    auto first = static_cast<std::size_t>(std::ranges::upper_bound(times, domain.start) - times.begin());
    const auto end = static_cast<std::size_t>(std::ranges::lower_bound(times, domain.end) - times.begin());
    if (first > 0 && values[first - 1] != 0) --first;
    return {times.subspan(first, end - first), values.subspan(first, end - first)};
}

double Function::norm(double p, Domain domain) const {
    const Function part = within(domain);
    if (part.times.empty()) return 0;

    // Dividing by the peak keeps the powers from overflowing.
    const double unit = p == 1 ? 1 : part.peak();
    if (unit == 0 || std::isinf(p)) return unit;
    if (part.values.back() != 0 && std::isinf(domain.end)) return HUGE_VAL;
    const auto integral = [&](auto power) {
        double sum = 0, since = std::max(part.times[0], domain.start);
        for (std::size_t k = 0; k < part.times.size(); ++k) {
            const double time = k + 1 < part.times.size() ? part.times[k + 1] : domain.end;
            if (part.values[k] != 0) sum += (time - since) * power(std::abs(part.values[k]));
            since = time;
        }
        return sum;
    };
    if (p == 1) return integral(std::identity());
    const double sum = p == 2 ? integral([&](double height) { return height / unit * (height / unit); })
                              : integral([&](double height) { return std::pow(height / unit, p); });
    return unit * std::pow(sum, 1 / p);
}

// The bits of magnitudes sort as they do, and an integer maximum has a quarter of the latency.
double Function::peak() const {
    std::uint64_t most = 0;
    for (const double value : values) most = std::max(most, std::bit_cast<std::uint64_t>(std::abs(value)));
    return std::bit_cast<double>(most);
}

Function Collection::operator[](std::size_t index) const {
    const auto first = static_cast<std::size_t>(offsets[index]),
               count = static_cast<std::size_t>(offsets[index + 1]) - first;
    return {std::span(times).subspan(first, count), std::span(values).subspan(first, count)};
}

void Collection::add_step(double time, double value) {
    const auto has_steps = [&] { return std::ssize(times) > offsets.back(); };
    if (has_steps() && times.back() == time) {
        times.pop_back();
        values.pop_back();
    }
    if (value == (has_steps() ? values.back() : 0)) return;
    times.push_back(time);
    values.push_back(value);
}

void Collection::end_function(std::int64_t id, std::size_t source) {
    ids.push_back(id);
    sources.push_back(static_cast<std::int64_t>(source));
    offsets.push_back(std::ssize(times));
    bar_offsets.push_back(std::ssize(bars) / 2);
}

void Collection::append(const Collection& other) {
    for (const auto member : {&Collection::offsets, &Collection::bar_offsets}) {
        const std::int64_t before = (this->*member).back();
        for (const std::int64_t offset : std::span(other.*member).subspan(1))
            (this->*member).push_back(before + offset);
    }
    const auto join = [&](auto... members) {
        ((this->*members).insert((this->*members).end(), (other.*members).begin(), (other.*members).end()), ...);
    };
    join(&Collection::ids, &Collection::sources, &Collection::times, &Collection::values, &Collection::bars);
}

void Collection::clear() {
    for (auto* numbers : {&ids, &sources}) numbers->clear();
    for (auto* numbers : {&times, &values, &bars}) numbers->clear();
    offsets = bar_offsets = {0};
}

double lp_sum(double a, double b, double p) {
    const auto [less, more] = std::minmax(a, b);
    if (p == 1) return a + b;
    if (less == 0 || std::isinf(more) || std::isinf(p)) return more;
    return p == 2 ? std::hypot(a, b) : more * std::pow(1 + std::pow(less / more, p), 1 / p);
}

}  // namespace orrery::step_functions
