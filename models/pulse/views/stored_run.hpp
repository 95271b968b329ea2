#pragma once

#include "models/pulse/physics/constants.hpp"
#include "models/views/presentation.hpp"

namespace orrery::pulse {

/// What a result's datasets say of its run.
struct StoredRun {
    /// Throws InputError if they are not those of a pulse.
    explicit StoredRun(const std::vector<Dataset>& stored);

    [[nodiscard]] bool has(const std::string& name) const { return shapes.contains(name); }

    /// The entries of a dimension that the selector `polarisation` picks from: the last of three is both.
    [[nodiscard]] std::size_t choices() const { return components == 2 ? 3 : 1; }

    std::map<std::string, Shape> shapes;
    std::size_t rows = 0, components = 0, times = 0, elements = 0;
};

/// As `Presentation::occupied`: where some row has over 1e-4 of its peak, with a margin.
std::optional<Slice> lit_part(const ResultReader& result, const std::string& axis);

/// The squared moduli of complex values, or real ones as they are, summed over the components that a choice stands for.
/// `slab` is that of the stored dataset, with choices in dimension `place`.
std::vector<double> summed(const ResultReader& result, const std::string& dataset, Slab slab, std::size_t place);

/// The row of `field` at a frame.
Numbers field_at(const ResultReader& result, std::size_t frame, std::size_t component);

std::vector<Derived> pulse_datasets(const StoredRun& run);
std::vector<Derived> field_datasets(const StoredRun& run);
std::vector<Derived> plasma_datasets(const StoredRun& run);
std::vector<Derived> beam_datasets(const StoredRun& run);

constexpr std::size_t gate_count = 9;
std::vector<Derived> spectrogram_datasets(const StoredRun& run);

}  // namespace orrery::pulse
