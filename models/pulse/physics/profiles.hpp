#pragma once

#include <functional>

#include "models/settings/setting.hpp"

namespace orrery::pulse {

/// The position along an element, from 0 to 1.
inline Real progress() {
    return leaf(Op::input, 0);
}

/// Piecewise Chebyshev approximations of functions of `progress()`. Pieces start at the functions' features and are
/// bisected until the relative error is below 1e-11. Devices evaluate these instead of the user's formulas, whose
/// constants may not fit float32.
class Profiles {
public:
    /// Throws InputError if a function is not finite or varies too fast. `where` formats a position for the message.
    explicit Profiles(std::span<const Real> functions, const std::function<std::string(double)>& where = {});
    explicit Profiles(const Real& function) : Profiles(std::span(&function, 1)) {}

    [[nodiscard]] std::size_t size() const { return extremes_.size(); }
    [[nodiscard]] double operator()(std::size_t function, double at) const;
    [[nodiscard]] double integral(std::size_t function, double from, double to) const;
    [[nodiscard]] double least(std::size_t function) const { return extremes_[function].first; }
    [[nodiscard]] double most(std::size_t function) const { return extremes_[function].second; }
    [[nodiscard]] double largest(std::size_t function) const { return std::max(-least(function), most(function)); }

    [[nodiscard]] std::span<const double> breaks() const { return std::span(table_).subspan(3, pieces_ + 1); }

    /// In the layout that `profile.kernel` reads.
    [[nodiscard]] const std::vector<double>& table() const { return table_; }

private:
    std::size_t pieces_ = 1;
    std::vector<double> table_;
    std::vector<std::pair<double, double>> extremes_;
};

/// Calls `visit(point, weight)` for each of 16 Gauss-Legendre points.
void for_gauss_points(double from, double to, const std::function<void(double, double)>& visit);

/// Lowers a formula of these variables and the parameters. Using a name that is both is an error.
Typed lower_with(const Setting& key, Scope parameters, const Scope& variables);

/// A real formula of `variable`, which runs from 0 to `extent`, as a function of `progress()`. It must be finite.
Real read_profile(const Setting& key, const Scope& parameters, const std::string& variable, double extent,
                  std::string_view unit);

}  // namespace orrery::pulse
