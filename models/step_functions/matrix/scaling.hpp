#pragma once

#include <array>

#include "models/step_functions/matrix/sweep.hpp"
#include "models/step_functions/matrix/tiles.hpp"

namespace orrery::step_functions {

enum class Side : std::uint8_t { rows, columns };

struct Step {
    double time, value;
};

/// Scales functions for the kernels, and converts the kernels' sums back to matrix entries.
///
/// Functions are cut to the domain, shifted, and scaled by powers of two before rounding, so that no term overflows and
/// few underflow. The kernels stop at the last breakpoint of each pair. The tail beyond it is added afterwards in
/// float64, here or by `finish.kernel`.
class Scaling {
public:
    /// What `finish.kernel` needs of each function, and of all.
    struct Ending {
        double last_time, tail, unit;
    };
    struct Constants {
        double time_unit, root_of_time_unit, p, domain_end;
    };

    Scaling(const Setup& setup, Precision precision);

    [[nodiscard]] Term term() const { return term_; }
    [[nodiscard]] bool has_peaks() const { return term_ == Term::power; }

    /// A time at or before all steps, and a time after all steps.
    [[nodiscard]] double start() const { return scaled_time(earliest_); }
    [[nodiscard]] double never() const { return precision_ == Precision::float32 ? 0x1p127 : 0x1p1023; }

    /// The scaled steps of one function, at strictly increasing times.
    void steps_of(Side side, std::size_t function, std::vector<Step>& steps) const;

    /// Some of a function's scaled steps as (end, value), in the run's precision. It has one more than
    /// `Function::within` has breakpoints, and the last never ends. Rounding may leave steps empty.
    void pack(Side side, std::size_t function, Span steps, std::byte* to) const;

    [[nodiscard]] Ending ending(Side side, std::size_t function) const;
    [[nodiscard]] Constants constants() const;

    /// For sums that go on to the last breakpoint of all functions, and not only of the pair.
    void end_together();

    /// Turns the sums of one row of a tile into entries, in place.
    void finish_row(const TileSums& sums, std::size_t row) const;

private:
    /// The extent of a function within the domain.
    struct Extent {
        double first_time = HUGE_VAL, last_time = -HUGE_VAL, tail = 0;
        double peak = 0, least = HUGE_VAL;  ///< Over the non-zero magnitudes.
        double unit = 1;                    ///< The function's values are divided by this.
    };

    [[nodiscard]] const Collection& functions(Side side) const;
    [[nodiscard]] const std::vector<Extent>& extents(Side side) const;
    [[nodiscard]] double rounded(double number) const {
        return precision_ == Precision::float32 ? static_cast<float>(number) : number;
    }
    [[nodiscard]] double scaled_time(double time) const {
        return ranked_times_.empty() ? rounded(shifted_time(time)) : ranked_time(time);
    }
    [[nodiscard]] double shifted_time(double time) const { return (time - origin_) * per_time_unit_; }
    [[nodiscard]] double ranked_time(double time) const;
    [[nodiscard]] double with_tails(double entry, const Extent& f, const Extent& g) const;
    void choose_units();

    const Setup& setup_;
    Precision precision_;
    std::array<std::vector<Extent>, 2> extents_;
    std::array<const Collection*, 2> functions_;
    Term term_ = Term::power;
    double earliest_ = 0, origin_ = 0, time_unit_ = 1, per_time_unit_ = 1;
    bool has_tails_ = false;
    std::vector<double> ranked_times_;  ///< Used if only the order of times matters, which rounding could lose.
};

}  // namespace orrery::step_functions
