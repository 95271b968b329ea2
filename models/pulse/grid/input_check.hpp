#pragma once

#include "models/pulse/grid/grid_overflow.hpp"
#include "models/pulse/setup/input.hpp"

namespace orrery::pulse {

/// Checks that the input pulses fit the time grid. Each is checked separately, since a weak one is lost in the sum.
class InputCheck {
public:
    InputCheck(const Setup& setup, const Input& input);

    /// Those above `limit`, the worst first.
    [[nodiscard]] std::vector<GridOverflow> overflows(double limit) const;

    /// Fractions of the input energy. `steady` fills the window, by design or as the tail of a jump; `rough` is the
    /// tail of a jump at the edge of the spectrum.
    double steady = 0, rough = 0;

private:
    struct PulseTraits {
        double steady = 0;  ///< As above, but as a fraction of this pulse's energy.
        double cut = 0;     ///< The fraction outside the window, before the spectral phase.
        bool has_jump = false;
    };

    [[nodiscard]] PulseTraits traits_of(const Source& source) const;
    [[nodiscard]] Numbers modes_of(const Source& source, const TimeGrid& grid) const;
    [[nodiscard]] double aliased_share(const Source& source, const PulseTraits& traits, const TimeGrid& grid) const;
    [[nodiscard]] std::optional<GridOverflow> in_frequency(std::size_t pulse, double limit) const;
    [[nodiscard]] std::optional<GridOverflow> in_time(std::size_t pulse, double limit) const;
    [[nodiscard]] std::optional<GridOverflow> walking_off(std::size_t pulse) const;
    [[nodiscard]] std::optional<GridOverflow> wrapped_response(const Element& element) const;

    const Setup& setup_;
    const Input& input_;
    const TimeGrid& grid_;
    std::vector<PulseTraits> traits_;
};

/// Continuous waves are moved to the nearest bin. Reports a pair whose beat frequency this changes.
std::optional<Violation> misplaced_lines(const Setup& setup, const TimeGrid& grid);

}  // namespace orrery::pulse
