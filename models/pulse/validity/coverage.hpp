#pragma once

#include "models/pulse/validity/beam_checks.hpp"

namespace orrery::pulse {

/// The unnormalised energy in each frequency mode. Values may be negative after noise is subtracted.
struct Spectrum {
    const TimeGrid& grid;
    std::vector<double> energies;

    /// The energy-weighted mean of `value(ω)`; 0 if there is no energy.
    [[nodiscard]] double mean(const std::function<double(double)>& value) const;
    [[nodiscard]] double centre() const;

    /// The ω below which this fraction of the energy lies.
    [[nodiscard]] double quantile(double fraction) const;
};

/// The frequencies at which an element's materials and tables are known.
class Coverage {
public:
    Coverage(const Setup& setup, const Element& element);

    /// Whether some mode of this grid is outside.
    [[nodiscard]] bool has_gaps(const TimeGrid& grid) const;

    /// Reports energy outside the known ranges, at the entrance or once it `has_passed` part of the element.
    [[nodiscard]] Finding outside(const Spectrum& spectrum, bool has_passed, const std::string& where) const;

    /// Reports an `index` table whose rounding leaves the dispersion of this spectrum uncertain.
    [[nodiscard]] Finding uncertain(const Spectrum& spectrum, const std::string& where) const;

private:
    struct Range {
        std::string key, name;
        double low = 0, high = 0;

        /// The assumed squared relative error of the field at an ω outside the range.
        std::function<double(double)> error_weight;
        bool counts_what_passes = false;
    };

    void add(const char* key, const Curve& curve, std::function<double(double)> error_weight,
             bool counts_what_passes = false);
    void add_medium(const Setup& setup);

    const Element& element_;
    std::vector<Range> ranges_;
};

}  // namespace orrery::pulse
