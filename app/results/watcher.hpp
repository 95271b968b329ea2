#pragma once

#include <memory>
#include <optional>

#include "app/results/attributes.hpp"
#include "models/sink.hpp"

namespace orrery {

struct Progress {
    double fraction = 0;
    std::optional<double> seconds_left;
    std::string activity;
};

/// An observer of a run: the result file, the terminal, the window; see Sink. The calls from `begin` to `commit` come
/// one at a time, but may come from the thread that writes results, while the run's thread makes one of the others.
class Watcher {
public:
    Watcher() = default;
    virtual ~Watcher() = default;
    Watcher(const Watcher&) = delete;
    Watcher& operator=(const Watcher&) = delete;

    /// Called again if the run restarts with different datasets.
    virtual void begin(const std::vector<Dataset>& /*datasets*/) {}
    virtual void write(const Dataset& /*dataset*/, std::size_t /*first*/, std::span<const std::byte> /*values*/) {}

    virtual void write_parts(const Dataset& dataset, std::span<const DatasetPart> parts) {
        for (const auto& [first, values] : parts) write(dataset, first, values);
    }

    /// If it stores these values in memory, their place there. A `write` from that place has nothing to copy.
    virtual std::span<std::byte> storage_for(const Dataset& /*dataset*/, std::size_t /*first*/, std::size_t /*bytes*/) {
        return {};
    }

    /// Returns false if this watcher does not store data.
    virtual bool read(const Dataset& /*dataset*/, std::size_t /*first*/, std::span<std::byte> /*values*/) const {
        return false;
    }

    /// The count decreases if the run rolls back to a checkpoint.
    virtual void commit(const Dataset& /*dataset*/, std::size_t /*entries*/) {}

    virtual void note(const std::string& /*text*/) {}
    virtual void progress(const Progress& /*progress*/) {}

    [[nodiscard]] virtual bool shows_pictures() const { return false; }
    virtual void picture(const std::string& /*name*/, const std::shared_ptr<const Array>& /*values*/) {}
};

/// The prefix of a note that is a warning.
constexpr std::string_view warning_prefix = "warning: ";

/// The prefix of a line of the attribute `accepted` when it is shown among notes.
constexpr std::string_view accepted_prefix = "accepted ";

}  // namespace orrery
