#pragma once

#include <memory>
#include <optional>

#include "compute/target.hpp"
#include "models/online.hpp"
#include "models/settings/setting.hpp"
#include "models/views/presentation.hpp"

namespace orrery {

class Device;

/// The resources that a problem needs. Sizes are doubles because a mistyped project can ask for more than 2^64.
struct Demand {
    std::string description;
    double size = 0;                          ///< In the unit that the model's `gpu_min_size` counts.
    std::optional<std::size_t> gpu_min_size;  ///< Overrides the model's.
    bool is_for_the_host = false;             ///< It has no work for a GPU.
    std::string kind;                         ///< If a model's problems need separate benchmarks.
    std::string vendor_library;               ///< "cuFFT" or "cuBLAS", if that can do a part of it.
    double cpu_bytes = 0;
    double least_device_bytes = 0;
    double host_bytes_beside_device = 0;

    /// If memory or disk space is short: the key that the error points to, and the hint that it gives.
    Place memory_key, disk_key;
    std::string less_memory, less_disk;

    /// The backends that can run it, best first, and the hint to give if another is requested.
    std::vector<std::string> backends{"cuda", "vulkan", "cpu"};
    std::string for_other_backends;

    /// By backend, the project's own source code that it would run. That needs the user's consent.
    std::map<std::string, std::string> sources;
};

struct Remarks {
    std::vector<std::string> notes, warnings;
    std::vector<Violation> violations;  ///< The run is refused unless the project accepts them all.
};

/// A project's `[setup]`, parsed and validated. Constructing it is cheap, whatever the problem's size.
class Problem : public Polymorphic {
public:
    [[nodiscard]] virtual Demand demand(Precision precision) const = 0;

    /// The checks that cost time or memory in proportion to the problem. Called once the demand is known to be met.
    [[nodiscard]] virtual Remarks examine(Precision precision) const = 0;

    /// The checks that need the GPU, such as compiling the user's kernel. They must launch nothing.
    virtual void examine_on(Device& /*device*/, const Target& /*target*/) const {}

    [[nodiscard]] virtual std::vector<Dataset> datasets(Precision precision) const = 0;

    /// The solver refers to the problem and to both arguments. It may be made more than once in a run.
    [[nodiscard]] virtual std::unique_ptr<Solver> make_solver(const Target& target, Sink& sink) const = 0;

    /// For a problem that was prepared with `Parameters::is_online`. The solver refers to the problem.
    [[nodiscard]] virtual std::unique_ptr<OnlineSolver> make_online_solver(const OnlineContext& /*context*/) const {
        throw std::logic_error("the model keeps no state between steps");
    }

    /// For a solver that throws `StartAgain`: the numbers that define the current discretisation, such as the size of
    /// its grid, and the same problem with other such numbers. A checkpoint records the revision that it belongs to.
    [[nodiscard]] virtual std::vector<double> revision() const { return {}; }
    [[nodiscard]] virtual std::unique_ptr<Problem> revised(const std::vector<double>& /*revision*/) const {
        return nullptr;
    }

    /// The values chosen automatically for keys that were not given, by dotted path. A fit keeps these fixed.
    [[nodiscard]] virtual Value::Table planned() const { return {}; }

    /// Empty if nothing in it is discretised.
    [[nodiscard]] virtual std::vector<Refinement> refinements() const { return {}; }
};

/// A row of the manual's table of results.
struct ResultHelp {
    std::string names, shape, meaning;
};

/// One way to begin a project from a data file.
struct Starter {
    std::string purpose;
    std::vector<std::string>
        keys;           ///< Dotted paths in `setup` that read the file. The user picks the first one's columns.
    std::string setup;  ///< The other tables and keys of `[setup]`, as TOML.
};

/// How a run starts from the final state of another.
struct Continuation {
    /// For each data key of `setup`, by dotted path: the dataset whose last entry it takes.
    std::map<std::string, std::string> states;
    std::vector<std::string> axes;        ///< The datasets that such a key reads beside it.
    std::vector<std::string> first_only;  ///< Keys that would alter that state.
};

struct ArgumentHelp {
    std::string name;  ///< One that ends in a dot stands for a table with any names.
    std::string meaning;
};

struct Model {
    std::string name, summary;
    std::string field;  ///< The heading under which the gallery shows it.
    Key setup;          ///< The `[setup]` table.
    std::vector<ResultHelp> results;
    std::vector<Headline> headlines;

    /// What `orrery_step` takes. The first needs no name. A key of `setup` with such a name may be left out at the
    /// start.
    std::vector<ArgumentHelp> step_arguments;

    /// Without a state a step is a whole run, and its arguments are keys of `setup`.
    bool has_state = false;

    /// What `[analysis]` needs to know of the results' axes.
    struct Axes {
        std::vector<std::string> periodic;
        std::map<std::string, std::string> other_scales;  ///< Each with the usual scale of the same dimension.

        /// If only some rows have a frame: the dataset with each frame's row, and the scale of the rows.
        std::string frames, rows;
    } axes;

    bool physical_units = true;

    /// For each placeholder in a key's `variables`, the variable names that it stands for.
    std::map<std::string, std::vector<std::string>> variables;

    std::size_t gpu_min_size = 0;
    std::string size_unit;

    /// The model's folder among the embedded files. It has `new.orrery`, the smallest valid project. Its `selftest/`
    /// has
    /// small projects on which every device must agree with the CPU, and its `benchmark/` one for each `Demand::kind`,
    /// which grows with the parameter `n`.
    std::string folder;

    std::unique_ptr<Problem> (*prepare)(const Setting& setup, const Parameters& parameters) = nullptr;

    /// The default views. They use only what a result stores, so it can be shown without its input files.
    /// Without this each dataset gets a plain view.
    Presentation (*present)(const std::vector<Dataset>& datasets, const Value& setup,
                            const Scope& parameters) = nullptr;

    /// Optional. For a data file with this many rows. Of several with one purpose, the first that can read it is
    /// offered.
    std::vector<Starter> (*starters)(std::size_t rows) = nullptr;

    /// Optional. For a sweep with `continue`.
    Continuation (*continuation)(const Value& setup) = nullptr;
};

const std::vector<Model>& all_models();

/// Throws InputError if there is none of that name.
const Model& find_model(std::string_view name);

}  // namespace orrery
