#pragma once

#include <array>
#include <vector>

#include "models/pulse/equation.hpp"
#include "models/pulse/terms/symbols.hpp"

namespace orrery::pulse {

/// How to evaluate N for one element, as a list that the CPU and the devices both follow. From the spectrum S:
///
///     field rows = F⁻¹[`Equation::before` S], and the rows of each input = F⁻¹[its factor · S]
///     the operations, in order, along the time axis
///     N = `Equation::gain` F[field rows] + Σ of each output's factor · F[its rows] + absorber · S
struct Nonlinearity {
    struct Operation {
        enum class Kind : std::uint8_t {
            pointwise,     ///< Calls `term` at each sample.
            filter,        ///< Multiplies the spectra of `count` rows by those from `spectrum` on.
            convolve,      ///< Cyclically, with the next row, which is lost. Not normalised.
            integrate,     ///< Im ← the integral of Re from the first sample, by trapezoids of width 1.
            sum,           ///< Im ← the sum of Re over all samples.
            add_to_field,  ///< To its first component.
        };

        Kind kind;
        uint row = 0, count = 1, spectrum = 0;
        RowSet real_rows = 0;  ///< Those that stay real through a filter.
        Term term{};
    };

    /// A row for each component, and the index of its factor in `spectra`.
    struct Branch {
        uint row, spectrum;
        uint target = row_field;  ///< To which an output is added.
    };

    /// N is evaluated at the times of `grid`. Without Raman scattering or further terms those may be fewer than the
    /// space's.
    Nonlinearity(const Equation& equation, const Space& space, const TimeGrid& grid);

    RowSet rows;
    std::vector<Branch> inputs, outputs;
    std::vector<Operation> operations;

    /// With the indices of `symbols.kernel`. The first two end at the last entry that is used.
    Profiles along_z{0};
    std::vector<Numbers> at_time;
    std::array<std::vector<double>, point_count> at_point;
    std::array<double, constant_count> constants{};
    std::vector<Numbers> spectra;
};

/// The rows that the terms of a medium use.
RowSet work_rows(const Medium& medium, const Space& space);

}  // namespace orrery::pulse
