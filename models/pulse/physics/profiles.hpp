#pragma once

#include <functional>

#include "models/settings/setting.hpp"

namespace orrery::pulse {

/// The variable of a profile, from 0 to 1.
inline Real progress() {
    return leaf(Op::input, 0);
}

/// Functions of `progress()` as Chebyshev series on pieces, which begin at their landmarks and are halved until all
/// are good to 1e-11 of their size. So devices follow users' formulas without evaluating them, whatever the range of
/// their constants.
class Profiles {
public:
    /// Throws InputError if one is not finite, or varies too fast. `where` says what a value of the variable means.
    explicit Profiles(std::span<const Real> functions, const std::function<std::string(double)>& where = {});
    explicit Profiles(const Real& function) : Profiles(std::span(&function, 1)) {}

    [[nodiscard]] std::size_t size() const { return extremes_.size(); }
    [[nodiscard]] double operator()(std::size_t function, double at) const;
    [[nodiscard]] double integral(std::size_t function, double from, double to) const;
    [[nodiscard]] double least(std::size_t function) const { return extremes_[function].first; }
    [[nodiscard]] double most(std::size_t function) const { return extremes_[function].second; }
    [[nodiscard]] double largest(std::size_t function) const { return std::max(-least(function), most(function)); }

    [[nodiscard]] std::span<const double> breaks() const { return std::span(table_).subspan(3, pieces_ + 1); }

    /// As `profile.kernel` reads it.
    [[nodiscard]] const std::vector<double>& table() const { return table_; }

private:
    std::size_t pieces_ = 1;
    std::vector<double> table_;
    std::vector<std::pair<double, double>> extremes_;
};

/// Calls `visit(point, weight)` for each of 16 Gauss-Legendre points.
void for_gauss_points(double from, double to, const std::function<void(double, double)>& visit);

/// The formula with these variables beside the parameters. It may use none that is both.
Typed lower_with(const Setting& key, Scope parameters, const Scope& variables);

/// A real formula of `variable`, which runs from 0 to `extent`, as a function of `progress()`. It must be finite.
Real read_profile(const Setting& key, const Scope& parameters, const std::string& variable, double extent,
                  std::string_view unit);

}  // namespace orrery::pulse
