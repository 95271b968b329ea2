#pragma once

#include <optional>
#include <string_view>

#include "compute/arrays/device_array.hpp"
#include "compute/target.hpp"
#include "models/solver.hpp"

/// A problem that the user's own program takes through its steps, with `orrery_start` and `orrery_step`.
namespace orrery {

/// One of the arguments that a model declares in `Model::step_arguments`.
struct StepArgument {
    std::string_view name;
    std::span<const std::size_t> shape;
    std::span<const double> values;

    [[noreturn]] void refuse(const std::string& cause, const std::string& hint) const;

    /// These throw InputError unless it is one finite number, or one whole number of at least 0.
    [[nodiscard]] double number() const;
    [[nodiscard]] std::size_t count() const;
};

struct StepArguments {
    /// Null if it was not given.
    [[nodiscard]] const StepArgument* find(std::string_view name) const;

    /// Throws InputError if it was not given.
    [[nodiscard]] const StepArgument& operator[](std::string_view name) const;

    std::span<const StepArgument> all;
};

/// A part of the state that the user may read and write between steps. It stays in its place for as long as the solver,
/// or one that has taken over from it.
struct LiveArray {
    ElementType element;
    Shape shape;
    std::byte* host = nullptr;
    std::optional<DeviceArray> on_device;
};

/// Holds the results of the latest step.
class OnlineSink : public Sink {
public:
    /// Replaces all datasets by empty ones. A `scalar` one may have more dimensions, and is shown without its first.
    /// `fill` may copy from the earlier ones.
    virtual void lay_out(std::vector<Dataset> datasets, const Refill& fill = {}) = 0;
};

/// Keeps a model's state between steps. Any division into steps gives the numbers of a whole run.
class OnlineSolver : public Polymorphic {
public:
    /// Throws InputError only while the state is as before. After `Interrupted` the state must be fit to go on from.
    virtual void step(const StepArguments& arguments, Budget& budget) = 0;

    /// Called before the results are read, so that a step need not compute them. `dataset` is the one that will be
    /// read, or empty if only the shapes are wanted. Throws InputError if there are no results yet.
    virtual void publish(std::string_view dataset) = 0;

    [[nodiscard]] virtual std::vector<std::string> live_names() const { return {}; }

    /// `index` is among the `live_names`.
    virtual LiveArray live_array(std::size_t /*index*/) { throw std::logic_error("the solver has no live array"); }
};

/// What `Problem::make_online_solver` needs. The solver may refer to the target, the sink and the budget.
struct OnlineContext {
    const Target& target;
    OnlineSink& sink;

    /// For work that comes before the first step, such as finding a ground state.
    Budget& budget;

    /// After a key has been set: the solver whose state the new one takes. If the change does not fit that state, the
    /// new one throws InputError and leaves it as it was.
    OnlineSolver* previous = nullptr;
};

/// Throws InputError, for a change of key that the state cannot follow. `what` is as in "the grid".
[[noreturn]] void refuse_change_of(const std::string& what);

}  // namespace orrery
