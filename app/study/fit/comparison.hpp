#pragma once

#include "app/study/fit/least_squares.hpp"
#include "app/study/varied_key.hpp"

namespace orrery {

/// What takes the model to the target's units: scale * model + offset.
struct Gain {
    double scale = 1, offset = 0;
};

/// How a fit holds a run's dataset against its target. All throw InputError.
class Comparison {
public:
    /// `keys` is the bound `[study]`, and `datasets` are those of a run at the start values.
    Comparison(const Project& project, const Setting& keys, const std::vector<Dataset>& datasets);

    /// The datasets of a run that `curve` needs.
    [[nodiscard]] std::vector<std::string> needs() const;

    /// The model where the target was measured.
    [[nodiscard]] Numbers curve(const std::map<std::string, Array>& arrays) const;

    /// Given the model's `against`.
    void refuse_positions_outside(const Array& array) const;

    /// As the target has it: with the gain, and perhaps in dB.
    [[nodiscard]] Numbers as_measured(Numbers curve, const Gain& gain) const;

    /// In standard deviations, if there are any. Empty if some are not finite.
    [[nodiscard]] Numbers residuals(const Numbers& curve, const Gain& gain) const;

    /// With those of its parts that are free chosen to suit that curve.
    [[nodiscard]] Gain best_gain(const Numbers& curve) const;

    /// Of the target's values, not in dB: the largest, or in dB the least.
    [[nodiscard]] double size_of_offset() const;

    std::string dataset, against;  ///< The latter is empty without `target_axis`.
    std::string axis_units = "1", target_units;

    /// The values that are used, by rising position. Without `target_axis` they lie at their indices.
    Numbers positions, target, sigma;
    std::optional<double> scale = 1, offset = 0;  ///< Nothing if it is free.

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
