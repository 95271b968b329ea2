#pragma once

#include <optional>
#include "app/results/watcher.hpp"
#include "compute/system/machine.hpp"
#include "models/data/slab.hpp"

namespace orrery {

/// Stores a run's output in memory.
class MemoryResult : public Watcher {
public:
    void write(const Dataset& dataset, std::size_t first, std::span<const std::byte> values) override;
    void write_parts(const Dataset& dataset, std::span<const DatasetPart> parts) override;
    std::span<std::byte> storage_for(const Dataset& dataset, std::size_t first, std::size_t bytes) override;
    void commit(const Dataset& dataset, std::size_t entries) override;
    bool read(const Dataset& dataset, std::size_t first, std::span<std::byte> values) const override;
    void begin(const std::vector<Dataset>& datasets) override {
        datasets_ = datasets;
        stored_.clear();
    }

    [[nodiscard]] const std::vector<Dataset>& datasets() const { return datasets_; }

    [[nodiscard]] std::size_t entries(const std::string& name) const;

    /// The valid entries without a copy, until the next write. Empty if they do not lie in memory as they are.
    [[nodiscard]] std::optional<ArrayView> view(const std::string& name) const;

    /// The valid entries.
    [[nodiscard]] Array operator[](const std::string& name) const;

    /// A view of the first `entries` entries without any padding, valid until the next write.
    [[nodiscard]] std::span<const std::byte> leading(const Dataset& dataset, std::size_t entries);

    /// Whole entries from number `first` on, with their padding. Unwritten values are left as they are.
    void read_entries(const Dataset& dataset, std::size_t first, std::span<std::byte> values) const;

    /// Includes entries that are not yet valid. Unwritten values are 0.
    [[nodiscard]] Array part(const std::string& name, const Slab& slab) const;
    [[nodiscard]] Array part(const Dataset& dataset, const Slab& slab) const;

private:
    struct Stored {
        LazyMemory memory;
        std::size_t entries = 0;
    };

    /// The dataset's memory, grown to at least `bytes`.
    std::span<std::byte> reserve(const Dataset& dataset, std::size_t bytes);

    std::vector<Dataset> datasets_;
    std::map<std::string, Stored> stored_;
};

struct Deviation {
    double relative;  ///< In the 2-norm.
    double largest;   ///< Absolute.
};

/// Both errors are infinite if the shapes differ, or the positions of non-finite values do. `magnitude` is a floor on
/// the size of each wanted value.
Deviation deviation(const Array& got, const Array& wanted, double magnitude = 0);

}  // namespace orrery
