#pragma once

#include "models/pulse/physics/constants.hpp"
#include "models/views/presentation.hpp"

namespace orrery::pulse {

/// The dimensions of a stored run, from its datasets.
struct StoredRun {
    /// Throws InputError if they are not those of a pulse.
    explicit StoredRun(const std::vector<Dataset>& stored);

    [[nodiscard]] bool has(const std::string& name) const { return shapes.contains(name); }

    /// The number of choices of the selector `polarisation`: x, y and their sum, or just one.
    [[nodiscard]] std::size_t choices() const { return components == 2 ? 3 : 1; }

    std::map<std::string, Shape> shapes;
    std::size_t rows = 0, components = 0, times = 0, elements = 0;
};

/// Implements `Presentation::occupied`: the range in which some row exceeds 1e-4 of its peak, with a margin.
std::optional<Slice> occupied_range(const ResultReader& result, const std::string& axis);

/// Sums the squared moduli of complex values, or real values as they are, over the chosen components. `slab` indexes
/// the stored dataset, with the choice in dimension `place`.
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
