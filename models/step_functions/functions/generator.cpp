#include "models/step_functions/functions/generator.hpp"

#include <fmt/format.h>

#include <numbers>

#include "compute/cpu/elementwise.hpp"
#include "compute/random/philox.hpp"

namespace orrery::step_functions {

Generator::Generator(const Source& source, const Parameters& parameters, std::uint64_t stream)
    : index_(source.index),
      count_(source.keys["count"].given ? source.keys["count"].count() : 0),
      name_(source.name),
      place_(source.keys["formula"].place),
      noise_(source.keys["noise"].number()),
      seed_(parameters.seed),
      stream_(stream) {
    const Setting &formula = source.keys["formula"], &points = source.keys["points"], &span = source.keys["span"];
    if (count_ == 0) source.refuse("count", "a formula needs a `count`", "Say how many functions to make.");
    if (points.is_list && (points.items.size() != 2 || points.items[0].count() > points.items[1].count()))
        source.refuse("points", "this is not a range", "Give one number, or [least, most].");
    min_points_ = (points.is_list ? points.items[0] : points).count();
    max_points_ = (points.is_list ? points.items[1] : points).count();
    if (span.items.size() != 2 || span.items[0].number() >= span.items[1].number())
        source.refuse("span", "this is not an interval", "Give [start, end], with start below end.");
    start_ = span.items[0].number();
    end_ = span.items[1].number();

    Scope scope = parameters.values;
    for (const auto& [slot, variable] : {std::pair{0, "t"}, {1, "k"}}) {
        if (!scope.insert_or_assign(variable, leaf(Op::input, slot)).second && formula.uses(variable))
            source.refuse("formula", fmt::format("`{}` is both a parameter and a variable of this formula", variable),
                          "Rename the parameter.");
    }
    const Typed value = formula.lower(scope);
    if (value.complex) source.refuse("formula", "the formula is complex", "Take its `real`, `imag` or `abs`.");
    formula_ = value.value.re;
}

// Point k uses the four random words of the counter (id, k). The first point's time is fixed, so its first word sets
// the number of points instead.
void Generator::draw(std::size_t id, std::vector<double>& times, std::vector<double>& noise) const {
    const auto words_of = [&](std::size_t point) { return philox::wide_words({id, point, 0, 0}, {seed_, stream_}); };
    const auto uniform = [](std::uint64_t word) { return static_cast<double>(word >> 11U) * 0x1p-53; };
    const std::size_t points = min_points_ + words_of(0)[0] % (max_points_ - min_points_ + 1);
    for (std::size_t point = 0; point < points; ++point) {
        const auto words = words_of(point);
        times.push_back(point == 0 ? start_ : std::lerp(start_, end_, uniform(words[0])));
        noise.push_back(noise_ * std::sqrt(-2 * std::log(1 - uniform(words[1]))) *
                        std::cos(2 * std::numbers::pi * uniform(words[2])));
    }
    std::sort(times.end() - static_cast<std::ptrdiff_t>(points), times.end());
}

Collection Generator::generate() const {
    constexpr std::size_t points_at_once = 1U << 16U;
    Collection collection;
    while (collection.size() < count_) {
        std::vector<double> times, ids, noise;
        for (std::size_t id = collection.size(); id < count_ && times.size() < points_at_once; ++id) {
            draw(id, times, noise);
            ids.resize(times.size(), static_cast<double>(id));
        }
        const auto values = cpu::evaluate_elementwise({&formula_, 1}, {times, ids}, times.size())[0];
        for (std::size_t k = 0; k < times.size(); ++k) {
            const bool is_last = k + 1 == times.size() || ids[k + 1] != ids[k];
            const double value = is_last ? 0 : values[k] + noise[k];
            if (!std::isfinite(value))
                throw InputError(fmt::format("{}: id {}: at t = {} the formula is {}", name_, ids[k], times[k],
                                             std::isnan(value) ? "NaN" : "infinite"),
                                 "Change the formula, or its `span`.", place_);
            collection.add_step(times[k], value);
            if (is_last) collection.end_function(static_cast<std::int64_t>(ids[k]), index_);
        }
    }
    return collection;
}

}  // namespace orrery::step_functions
