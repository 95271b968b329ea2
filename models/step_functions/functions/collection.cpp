#include "models/step_functions/functions/collection.hpp"

namespace orrery::step_functions {

double Function::norm(double p, Domain domain) const {
    double peak = 0;
    for_each_step_in(domain, [&](double /*time*/, double value) { peak = std::max(peak, std::abs(value)); });
    if (peak == 0 || std::isinf(p)) return peak;

    // Dividing by the peak keeps the powers from overflowing.
    const double unit = p == 1 ? 1 : peak;
    double sum = 0, since = 0, height = 0;
    const auto close_interval = [&](double time, double next_value) {
        if (height != 0) sum += (time - since) * (p == 1 ? height : (p == 2 ? height * height : std::pow(height, p)));
        since = time;
        height = std::abs(next_value) / unit;
    };
    for_each_step_in(domain, close_interval);
    if (height != 0 && std::isinf(domain.end)) return HUGE_VAL;
    close_interval(domain.end, 0);
    return unit * std::pow(sum, 1 / p);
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
