#include "models/pulse/physics/profiles.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <set>

#include "compute/cpu/elementwise.hpp"
#include "models/pulse/on_host.hpp"
#include "models/pulse/physics/constants.hpp"
#include "models/pulse/physics/features.hpp"
#include "models/settings/units.hpp"

namespace orrery::pulse {
namespace {

constexpr std::size_t terms = 16, first_pieces = 64, max_pieces = 1U << 17U;
constexpr double tolerance = 1e-11, narrowest = 0x1p-40;

/// cos(π jk/15). Row 1 holds the nodes, which include both ends, so that no jump falls between two pieces.
const auto& cosines() {
    static const auto table = [] {
        std::array<std::array<double, terms>, terms> rows{};
        for (std::size_t j = 0; j < terms * terms; ++j)
            rows[j / terms][j % terms] = std::cos(pi * as_real(j / terms * (j % terms)) / (terms - 1));
        return rows;
    }();
    return table;
}

std::array<double, terms> series_of(std::span<const double> values) {
    std::array<double, terms> coefficients{};
    const auto weight = [](std::size_t k) { return k == 0 || k == terms - 1 ? 0.5 : 1.0; };
    for (std::size_t term = 0; term < terms; ++term) {
        double sum = 0;
        for (std::size_t k = 0; k < terms; ++k) sum += weight(k) * (values[k] - values[0]) * cosines()[term][k];
        coefficients[term] = 2 * weight(term) * sum / (terms - 1) + (term == 0 ? values[0] : 0);
    }
    return coefficients;
}

/// Appends a series on a piece, and that of its integral, which is one term longer. `total` is the integral up to the
/// piece, and then up to its end.
void append_with_integral(std::span<const double> series, double width, double& total, std::vector<double>& table) {
    table.insert(table.end(), series.begin(), series.end());
    table.push_back(0);
    const auto at = [&](std::size_t k) { return k < series.size() ? series[k] * (k == 0 ? 2 : 1) : 0; };
    const std::size_t first = table.size();
    table.push_back(total);
    for (std::size_t k = 1; k <= series.size(); ++k) {
        const double term = table.emplace_back((at(k - 1) - at(k + 1)) * width / as_real(4 * k));
        table[first] += k % 2 == 0 ? -term : term;
        total += k % 2 == 0 ? 0 : 2 * term;
    }
}

/// The boundaries of the initial pieces. Calls `refuse_at` for a pole.
std::set<double> first_breaks(std::span<const Real> functions, const std::function<void(double)>& refuse_at) {
    std::set<double> breaks;
    for (std::size_t k = 0; k <= first_pieces; ++k) breaks.insert(as_real(k) / first_pieces);
    std::vector<double> probes;
    for (const auto& [before, after] : find_features(functions, 0, 1)) {
        breaks.insert({before, after});
        const double away = 1024 * (after - before);
        probes.insert(probes.end(), {std::max(before - away, 0.0), before, after, std::min(after + away, 1.0)});
    }
    if (probes.empty()) return breaks;
    for (const std::vector<double>& values : cpu::evaluate_elementwise(functions, {probes}, probes.size())) {
        const auto larger = [&](std::size_t a, std::size_t b) {
            return std::max(std::abs(values[a]), std::abs(values[b]));
        };
        for (std::size_t k = 0; k < probes.size(); k += 4) {
            if (larger(k + 1, k + 2) > 100 * larger(k, k + 3) && larger(k, k + 3) > 0) refuse_at(probes[k + 1]);
        }
    }
    return breaks;
}

}  // namespace

Profiles::Profiles(std::span<const Real> functions, const std::function<std::string(double)>& where)
    : extremes_(functions.size(), {HUGE_VAL, -HUGE_VAL}) {
    const auto refuse_at = [&](double at) {
        throw InputError("this is not finite" + (where ? " at " + where(at) : ""),
                         "Keep it finite over its whole range.");
    };
    if (std::ranges::all_of(functions, [](const Real& f) { return f.constant().has_value(); })) {
        table_ = {1, as_real(2 * functions.size()), 2, 0, 1};
        for (std::size_t f = 0; f < functions.size(); ++f) {
            if (!std::isfinite(functions[f]->value)) refuse_at(0);
            double total = 0;
            append_with_integral(std::array{functions[f]->value}, 1, total, table_);
            extremes_[f].first = extremes_[f].second = functions[f]->value;
        }
        return;
    }

    struct Piece {
        double start, end;
        std::vector<std::array<double, terms>> series{};
    };
    std::vector<Piece> open, done;
    for (const double end : first_breaks(functions, refuse_at)) {
        if (end > 0) open.push_back({open.empty() ? 0 : open.back().end, end});
    }
    for (std::vector<double> sizes(functions.size(), HUGE_VAL); !open.empty();) {
        if (done.size() + open.size() > max_pieces)
            throw InputError("this varies too fast to be resolved", "Smooth it, or split the element into several.");
        std::vector<double> points;
        for (const Piece& piece : open) {
            for (const double node : cosines()[1]) points.push_back(std::lerp(piece.start, piece.end, (1 + node) / 2));
        }
        const auto values = cpu::evaluate_elementwise(functions, {points}, points.size());
        for (std::size_t f = 0; f < functions.size(); ++f) {
            for (std::size_t j = 0; j < points.size(); ++j) {
                // A value that keeps growing as the pieces shrink is a pole.
                const Piece& piece = open[j / terms];
                const bool is_pole = piece.end - piece.start < 1e-11 && std::abs(values[f][j]) > 1.5 * sizes[f];
                if (!std::isfinite(values[f][j]) || is_pole) refuse_at(points[j]);
                extremes_[f] = {std::min(least(f), values[f][j]), std::max(most(f), values[f][j])};
            }
            sizes[f] = largest(f);
        }
        std::vector<Piece> halves;
        for (std::size_t k = 0; k < open.size(); ++k) {
            Piece& piece = open[k];
            // Rounding of the nodes limits the accuracy on a narrow piece.
            const double width = piece.end - piece.start, allowed = tolerance + 1e-15 * piece.end / width;
            bool is_good = true;
            for (std::size_t f = 0; f < functions.size(); ++f) {
                const auto& series =
                    piece.series.emplace_back(series_of(std::span(values[f]).subspan(k * terms, terms)));
                is_good = is_good && std::abs(series[terms - 1]) + std::abs(series[terms - 2]) <= allowed * sizes[f];
            }
            if (is_good || width <= narrowest) {
                done.push_back(std::move(piece));
            } else {
                const double middle = std::midpoint(piece.start, piece.end);
                halves.insert(halves.end(), {{piece.start, middle}, {middle, piece.end}});
            }
        }
        open = std::move(halves);
    }
    std::ranges::sort(done, {}, &Piece::start);
    pieces_ = done.size();
    table_ = {as_real(pieces_), as_real(2 * functions.size()), terms + 1};
    for (const Piece& piece : done) table_.push_back(piece.start);
    table_.push_back(1);
    std::vector<double> totals(functions.size());
    for (const Piece& piece : done) {
        for (std::size_t f = 0; f < functions.size(); ++f)
            append_with_integral(piece.series[f], piece.end - piece.start, totals[f], table_);
    }
}

double Profiles::operator()(std::size_t function, double at) const {
    return profile_at({table_.data()}, static_cast<uint>(function), at);
}

double Profiles::integral(std::size_t function, double from, double to) const {
    return profile_integral({table_.data()}, static_cast<uint>(function), from, to);
}

void for_gauss_points(double from, double to, const std::function<void(double, double)>& visit) {
    constexpr unsigned order = 16;
    static const auto quadrature = [] {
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
    for (const auto& [at, weight] : quadrature) visit(from + at * (to - from), weight * (to - from));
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
