#pragma once

#include <memory>
#include <optional>

#include "compute/target.hpp"
#include "models/settings/setting.hpp"
#include "models/views/presentation.hpp"

namespace orrery {

class Device;

/// What a problem asks of a machine. Sizes are doubles because a mistyped project can ask for more than 2^64.
struct Demand {
    std::string description;
    double size = 0;                          ///< In the unit that the model's `gpu_min_size` counts.
    std::optional<std::size_t> gpu_min_size;  ///< Where the model's does not suit.
    bool is_for_the_host = false;             ///< No device would have anything to do.
    std::string kind;                         ///< Where a model's problems need benchmarks of their own.
    std::string vendor_library;               ///< "cuFFT" or "cuBLAS", if that can do a part of it.
    double cpu_bytes = 0;
    double least_device_bytes = 0;
    double host_bytes_beside_device = 0;

    /// The key to blame and the way to hint it, if memory or disk is short.
    Place memory_key, disk_key;
    std::string less_memory, less_disk;

    /// The backends that can run it, the best first, and the hint for the others.
    std::vector<std::string> backends{"cuda", "vulkan", "cpu"};
    std::string for_other_backends;

    /// By backend, the code from the project that it would run. That needs the user's consent.
    std::map<std::string, std::string> sources;
};

struct Remarks {
    std::vector<std::string> notes, warnings;
    std::vector<Violation> violations;  ///< The first that the project does not accept refuses the run.
};

/// Thrown by a solver that has outgrown its datasets. The run begins anew with `Problem::revised`.
struct StartAgain {
    std::vector<double> revision;
};

/// One project's setup, understood. Making it is quick, whatever its size.
class Problem {
public:
    Problem() = default;
    virtual ~Problem() = default;
    Problem(const Problem&) = delete;
    Problem& operator=(const Problem&) = delete;

    [[nodiscard]] virtual Demand demand(Precision precision) const = 0;

    /// The checks that cost time or memory in proportion to the problem. Called once the demand is known to be met.
    [[nodiscard]] virtual Remarks examine(Precision precision) const = 0;

    /// Those that need the device, which must run nothing in them.
    virtual void examine_on(Device& /*device*/, const Target& /*target*/) const {}

    [[nodiscard]] virtual std::vector<Dataset> datasets(Precision precision) const = 0;

    /// Returns false if the sink asked it to stop. From a checkpoint it gives the bits that an unbroken run gives.
    virtual bool solve(const Target& target, Sink& sink, const Checkpoint* resume) const = 0;

    /// For a solver that throws StartAgain, or calls `Sink::revise`. A checkpoint keeps the revision that it belongs
    /// to.
    [[nodiscard]] virtual std::vector<double> revision() const { return {}; }
    [[nodiscard]] virtual std::unique_ptr<Problem> revised(const std::vector<double>& /*revision*/) const {
        return nullptr;
    }

    /// What it has chosen for keys that were left open, by their dotted paths. A fit holds these still.
    [[nodiscard]] virtual Value::Table planned() const { return {}; }

    /// Empty if nothing in it is discretised.
    [[nodiscard]] virtual std::vector<Refinement> refinements() const { return {}; }
};

/// A row of the manual's table of results.
struct ResultHelp {
    std::string names, shape, meaning;
};

struct Model {
    std::string name, summary;
    Key setup;  ///< The `[setup]` table.
    std::vector<ResultHelp> results;
    bool physical_units = true;

    /// The names for which a word in a key's `variables` stands, where it is not one itself.
    std::map<std::string, std::vector<std::string>> variables;

    std::size_t gpu_min_size = 0;
    std::string size_unit;

    /// Among the embedded files. Its `selftest/` has small projects on which every device must agree with the CPU, and
    /// its `benchmark/` one for each `Demand::kind`, which grows with the parameter `n`.
    std::string folder;

    std::unique_ptr<Problem> (*prepare)(const Setting& setup, const Parameters& parameters) = nullptr;

    /// From what a result holds, so that it can be shown without the data files that it was made from.
    /// Without this each dataset gets a plain view.
    Presentation (*present)(const std::vector<Dataset>& datasets, const Value& setup,
                            const Scope& parameters) = nullptr;

    /// If it has one, a data file that is dropped on the window begins such a project: this gives its `[setup]`, from
    /// the TOML that names one column.
    std::string (*starter)(const std::string& data, std::size_t samples) = nullptr;
};

const std::vector<Model>& all_models();

/// Throws InputError if there is none of that name.
const Model& find_model(std::string_view name);

}  // namespace orrery
