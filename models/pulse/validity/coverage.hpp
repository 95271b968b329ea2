#pragma once

#include "models/pulse/validity/beam_checks.hpp"

namespace orrery::pulse {

/// The energy in each mode of time, at any scale. Where noise is allowed for, some are negative.
struct Spectrum {
    const TimeGrid& grid;
    std::vector<double> energies;

    /// The mean of `value(ω)` over the light; 0 if there is none.
    [[nodiscard]] double mean(const std::function<double(double)>& value) const;
    [[nodiscard]] double centre() const;

    /// The ω below which lies this share.
    [[nodiscard]] double quantile(double share) const;
};

/// The frequencies at which an element's materials and tables are known.
class Coverage {
public:
    Coverage(const Setup& setup, const Element& element);

    /// Whether some mode of this grid is outside.
    [[nodiscard]] bool has_gaps(const TimeGrid& grid) const;

    /// Of light that enters, or of light that `has_passed` a part of the element. A cause begins with `where`.
    [[nodiscard]] Finding outside(const Spectrum& light, bool has_passed, const std::string& where) const;

    /// Of an `index` whose rounding leaves the dispersion of this light open.
    [[nodiscard]] Finding uncertain(const Spectrum& light, const std::string& where) const;

private:
    struct Range {
        std::string key, name;
        double low = 0, high = 0;

        /// The square of the relative error of the field at an ω outside.
        std::function<double(double)> doubt;
        bool counts_what_passes = false;
    };

    void add(const char* key, const Curve& curve, std::function<double(double)> doubt, bool counts_what_passes = false);
    void add_passage(const Setup& setup);

    const Element& element_;
    std::vector<Range> ranges_;
};

}  // namespace orrery::pulse
