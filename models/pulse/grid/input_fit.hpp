#pragma once

#include "models/pulse/grid/breach.hpp"
#include "models/pulse/setup/input.hpp"

namespace orrery::pulse {

/// How the pulses lie on a time grid. Each is judged on its own, as a weak one counts for little in the sum.
class InputFit {
public:
    InputFit(const Setup& setup, const Input& input);

    /// What is over `limit`, the worst first.
    [[nodiscard]] std::vector<Breach> breaches(double limit) const;

    /// Shares of the input: that which fills the window on purpose, or as the tail of a jump, and the tail of a jump at
    /// the edge of the spectrum.
    double steady = 0, rough = 0;

private:
    struct Nature {
        double steady = 0;  ///< Of its own energy, like the next.
        double cut = 0;     ///< Lies beyond the window before the spectral phase.
        bool has_jump = false;
    };

    [[nodiscard]] Nature nature_of(const Source& source) const;
    [[nodiscard]] Numbers modes_of(const Source& source, const TimeGrid& grid) const;
    [[nodiscard]] double aliased_share(const Source& source, const Nature& nature, const TimeGrid& grid) const;
    [[nodiscard]] std::optional<Breach> in_frequency(std::size_t pulse, double limit) const;
    [[nodiscard]] std::optional<Breach> in_time(std::size_t pulse, double limit) const;
    [[nodiscard]] std::optional<Breach> walking_off(std::size_t pulse) const;
    [[nodiscard]] std::optional<Breach> wrapped_response(const Element& element) const;

    const Setup& setup_;
    const Input& input_;
    const TimeGrid& grid_;
    std::vector<Nature> natures_;
};

/// Lines of continuous light move to the nearest bins. This finds those whose beat that changes.
std::optional<Violation> misplaced_lines(const Setup& setup, const TimeGrid& grid);

}  // namespace orrery::pulse
