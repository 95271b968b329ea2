#pragma once

#include "app/study/fit/least_squares.hpp"
#include "app/study/varied_key.hpp"

namespace orrery {

/// Maps the model to the target's units: scale * model + offset.
struct Gain {
    double scale = 1, offset = 0;
};

/// Compares a run's dataset with a fit's target. All methods throw InputError.
class Comparison {
public:
    /// `keys` is the bound `[study]`, and `datasets` are those of a run at the start values.
    Comparison(const Project& project, const Setting& keys, const std::vector<Dataset>& datasets);

    /// The datasets of a run that `curve` needs.
    [[nodiscard]] std::vector<std::string> needs() const;

    /// The model at the target's positions.
    [[nodiscard]] Numbers curve(const std::map<std::string, Array>& arrays) const;

    /// `array` is the model's `against` dataset.
    void refuse_positions_outside(const Array& array) const;

    /// The curve in the target's form: with the gain applied, and in dB if requested.
    [[nodiscard]] Numbers as_measured(Numbers curve, const Gain& gain) const;

    /// In standard deviations, if `sigma` is given. Empty if any residual is not finite.
    [[nodiscard]] Numbers residuals(const Numbers& curve, const Gain& gain) const;

    /// The gain, with its free parts estimated from this curve.
    [[nodiscard]] Gain best_gain(const Numbers& curve) const;

    /// A typical size for the offset, in linear units: the target's largest value, or its smallest for a fit in dB.
    [[nodiscard]] double size_of_offset() const;

    std::string dataset, against;  ///< `against` is empty without `target_axis`.
    std::string axis_units = "1", target_units;

    /// The values used, by increasing position. Without `target_axis`, the positions are their indices.
    Numbers positions, target, sigma;
    std::optional<double> scale = 1, offset = 0;  ///< Empty if it is free.

private:
    void find_dataset(const Setting& keys, const std::vector<Dataset>& datasets);
    void find_axis(const Setting& keys, const std::vector<Dataset>& datasets);
    void choose_points(const Setting& keys, double low, double high);
    void refuse_other_shape(const Shape& shape) const;
    [[nodiscard]] Array indexed(const Array& array) const;
    [[nodiscard]] Numbers model_positions(const Array& array) const;
    [[nodiscard]] double linear(double measured) const;

    Setting index_, target_key_, axis_key_;
    double resolution_ = 0, floor_ = 0;
    bool in_decibels_;
};

}  // namespace orrery
