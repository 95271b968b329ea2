#include "models/pulse/physics/profiles.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "compute/cpu/elementwise.hpp"
#include "models/pulse/on_host.hpp"
#include "models/pulse/physics/constants.hpp"
#include "models/units.hpp"

namespace orrery::pulse {
namespace {

constexpr std::size_t terms = 16, first_pieces = 64, most_pieces = 1U << 17U;
constexpr double tolerance = 1e-11, narrowest = 0x1p-44;

/// cos(π jk/15). Row 1 holds the points, which include both ends, so that no jump falls between two pieces.
const auto& cosines() {
    static const auto table = [] {
        std::array<std::array<double, terms>, terms> rows{};
        for (std::size_t j = 0; j < terms * terms; ++j)
            rows[j / terms][j % terms] = std::cos(pi * as_real(j / terms * (j % terms)) / (terms - 1));
        return rows;
    }();
    return table;
}

void add_series(std::span<const double> values, std::vector<double>& coefficients) {
    const auto weight = [](std::size_t k) { return k == 0 || k == terms - 1 ? 0.5 : 1.0; };
    for (std::size_t term = 0; term < terms; ++term) {
        double sum = 0;
        for (std::size_t k = 0; k < terms; ++k) sum += weight(k) * (values[k] - values[0]) * cosines()[term][k];
        coefficients.push_back(2 * weight(term) * sum / (terms - 1) + (term == 0 ? values[0] : 0));
    }
}

}  // namespace

Profiles::Profiles(std::span<const Real> functions, const std::function<std::string(double)>& where)
    : extremes_(functions.size(), {HUGE_VAL, -HUGE_VAL}) {
    const auto refuse_at = [&](double at) {
        throw InputError("this is not finite" + (where ? " at " + where(at) : ""),
                         "Keep it finite over its whole range.");
    };
    if (std::ranges::all_of(functions, [](const Real& f) { return f.constant().has_value(); })) {
        table_ = {1, as_real(functions.size()), 1, 0, 1};
        for (std::size_t f = 0; f < functions.size(); ++f) {
            if (!std::isfinite(functions[f]->value)) refuse_at(0);
            table_.push_back(extremes_[f].first = extremes_[f].second = functions[f]->value);
        }
        return;
    }

    std::map<double, std::vector<double>> done;
    std::vector<double> starts, sizes(functions.size());
    for (std::size_t k = 0; k < first_pieces; ++k) starts.push_back(as_real(k) / first_pieces);
    for (double width = 1.0 / first_pieces; !starts.empty(); width /= 2) {
        if (done.size() + starts.size() > most_pieces)
            throw InputError("this varies too fast to be followed", "Smooth it, or split the element into several.");
        std::vector<double> points, halves;
        for (const double start : starts) {
            for (const double node : cosines()[1]) points.push_back(start + width * (1 + node) / 2);
        }
        const auto values = cpu::evaluate_elementwise(functions, {points}, points.size());
        for (std::size_t f = 0; f < functions.size(); ++f) {
            for (std::size_t j = 0; j < points.size(); ++j) {
                // What still grows as the pieces close in on it is a pole.
                const bool is_pole = width < 1e-11 && std::abs(values[f][j]) > 1.5 * sizes[f];
                if (!std::isfinite(values[f][j]) || is_pole) refuse_at(points[j]);
                extremes_[f] = {std::min(least(f), values[f][j]), std::max(most(f), values[f][j])};
            }
            sizes[f] = largest(f);
        }
        for (std::size_t piece = 0; piece < starts.size(); ++piece) {
            std::vector<double> coefficients;
            bool is_good = true;
            for (std::size_t f = 0; f < functions.size(); ++f) {
                add_series(std::span(values[f]).subspan(piece * terms, terms), coefficients);
                is_good = is_good &&
                          std::abs(coefficients.end()[-1]) + std::abs(coefficients.end()[-2]) <= tolerance * sizes[f];
            }
            if (is_good || width <= narrowest) {
                done.emplace(starts[piece], std::move(coefficients));
            } else {
                halves.insert(halves.end(), {starts[piece], starts[piece] + width / 2});
            }
        }
        starts = std::move(halves);
    }
    pieces_ = done.size();
    table_ = {as_real(pieces_), as_real(functions.size()), terms};
    for (const auto& piece : done) table_.push_back(piece.first);
    table_.push_back(1);
    for (const auto& piece : done) table_.insert(table_.end(), piece.second.begin(), piece.second.end());
}

double Profiles::operator()(std::size_t function, double at) const {
    return profile_at({table_.data()}, static_cast<uint>(function), at);
}

double Profiles::integral(std::size_t function, double from, double to) const {
    double sum = 0;
    for (auto end = std::ranges::upper_bound(breaks(), from); end != breaks().end() && from < to; ++end) {
        for_gauss_points(from, std::min(*end, to),
                         [&](double at, double weight) { sum += weight * (*this)(function, at); });
        from = *end;
    }
    return sum;
}

void for_gauss_points(double from, double to, const std::function<void(double, double)>& visit) {
    constexpr unsigned order = 16;
    static const auto rule = [] {
        std::array<std::pair<double, double>, order> points;
        for (unsigned k = 0; k < order; ++k) {
            double x = std::cos(pi * (k + 0.75) / (order + 0.5)), slope = 0;
            for (int turn = 0; turn < 6; ++turn) {
                slope = order * (x * std::legendre(order, x) - std::legendre(order - 1, x)) / (x * x - 1);
                x -= std::legendre(order, x) / slope;
            }
            points[k] = {(1 - x) / 2, 1 / ((1 - x * x) * slope * slope)};
        }
        return points;
    }();
    for (const auto& [at, weight] : rule) visit(from + at * (to - from), weight * (to - from));
}

Typed lower_with(const Setting& key, Scope parameters, const Scope& variables) {
    for (const auto& [name, value] : variables) {
        if (!parameters.emplace(name, value).second && key.uses(name))
            key.refuse(fmt::format("`{}` is both a parameter and a variable of this formula", name),
                       "Rename the parameter.");
    }
    return key.lower(parameters);
}

Real read_profile(const Setting& key, const Scope& parameters, const std::string& variable, double extent,
                  std::string_view unit) {
    const Complex value = lower_with(key, parameters, {{variable, extent * progress()}}).value;
    if (!value.is_real()) key.refuse("the value is complex", "Give a real formula.");
    try {
        const Profiles checked(std::span(&value.re, 1),
                               [&](double at) { return variable + " = " + format_quantity(at * extent, unit); });
    } catch (const InputError& error) {
        throw error.at(key.place);
    }
    return value.re;
}

}  // namespace orrery::pulse
