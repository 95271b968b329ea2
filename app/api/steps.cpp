#include <fmt/format.h>

#include <boost/container/small_vector.hpp>

#include "app/api/arrays.hpp"
#include "app/api/calls.hpp"
#include "app/api/project_draft.hpp"
#include "app/api/result.hpp"
#include "app/api/run_options.hpp"
#include "app/steps/stepper.hpp"
#include "compute/base/text.hpp"

namespace orrery::api {
namespace {

const std::atomic<bool>* flag_of(const orrery_token* token) {
    return token != nullptr ? &token->is_cancelled : nullptr;
}

Project project_of(const ProjectDraft& draft, bool is_online) {
    return draft.finish(std::string(InMemoryArrays::no_file), is_online);
}

std::unique_ptr<ProjectDraft> settled(const ProjectDraft& draft, const Value::Table& compute) {
    auto copy = std::make_unique<ProjectDraft>(draft);
    copy->settle(compute, process_defaults(), true);
    return copy;
}

/// A stepper, and the view of its latest results. Thread-safe.
class StepperHandle : public orrery_result {
public:
    StepperHandle(const ProjectDraft& draft, const CallOptions& options)
        : draft_(settled(draft, options.compute)),
          stepper_(project_of(*draft_, true), options.run),
          model_(*stepper_.project().model) {}

    void step(std::span<const orrery_argument> arguments, const ProjectDraft* changes, const std::atomic<bool>* stop) {
        const std::scoped_lock lock(mutex_);
        if (model_.has_state && changes != nullptr)
            throw InputError("this model has a state, so its keys do not change for one step only",
                             "Set them before the step.", {.key = "changes"});
        model_.has_state ? advance(arguments, stop) : run(arguments, changes, stop);
    }

    void apply(const ProjectDraft& changes) {
        const std::scoped_lock lock(mutex_);
        if (model_.has_state) changes.require_changes_between_steps(model_);
        ProjectDraft changed(*draft_);
        changed.apply(changes);
        auto draft = settled(changed, {});
        stepper_.change(project_of(*draft, true));
        draft_ = std::move(draft);
    }

    Json describe_steps() const {
        const std::scoped_lock lock(mutex_);
        return {
            {"arguments", argument_names()}, {"has_state", model_.has_state}, {"live_arrays", stepper_.live_names()}};
    }

    LiveArray live_array(const std::string& name) {
        const std::scoped_lock lock(mutex_);
        return stepper_.live_array(name);
    }

    [[nodiscard]] const std::vector<const char*>& names() const override {
        const std::scoped_lock lock(mutex_);
        names_.clear();
        for (const Dataset& dataset : stepper_.results("").datasets()) names_.push_back(dataset.name.c_str());
        return names_;
    }

    [[nodiscard]] const std::vector<const char*>& notes() const override {
        const std::scoped_lock lock(mutex_);
        notes_.clear();
        for (const std::string& note : stepper_.attributes().notes) notes_.push_back(note.c_str());
        return notes_;
    }

    [[nodiscard]] Json describe() const override {
        const std::scoped_lock lock(mutex_);
        const Project& project = stepper_.project();
        Json object = describe_result(stepper_.attributes(), with_overrides(project.text, project.unwritten), {});
        try {
            const MemoryResult& results = stepper_.results("");
            for (const Dataset& dataset : results.datasets())
                object["datasets"][dataset.name] = describe_dataset(dataset, valid_shape(results, dataset));
        } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): there are no results yet. Reading one says why.
        }
        return object;
    }

    [[nodiscard]] orrery_array borrow(const std::string& name) const override {
        const std::scoped_lock lock(mutex_);
        MemoryResult& results = stepper_.results(name);
        const auto dataset = std::ranges::find(results.datasets(), name, &Dataset::name);
        if (dataset == results.datasets().end()) refuse_dataset(name, results.datasets());
        const Shape& shape = valid_shape(results, *dataset);
        return array_of(*dataset, shape, results.leading(*dataset, shape[0]).data());
    }

    void save(const std::filesystem::path& /*path*/, bool /*may_replace*/,
              bool /*omits_changed_inputs*/) const override {
        throw InputError("the results of a step cannot be saved as a result file",
                         "Save the arrays, or make a whole run.");
    }

private:
    [[nodiscard]] std::vector<std::string> argument_names() const {
        std::vector<std::string> names;
        for (const ArgumentHelp& argument : model_.step_arguments) names.push_back(argument.name);
        return names;
    }

    [[nodiscard]] std::string_view name_of(const orrery_argument& argument) const {
        if (model_.step_arguments.empty())
            throw InputError("this model's steps take no arguments", "Set its keys instead.", {.key = "arguments"});
        return argument.name != nullptr ? std::string_view(argument.name) : model_.step_arguments[0].name;
    }

    const Shape& valid_shape(const MemoryResult& results, const Dataset& dataset) const {
        shape_ = dataset.shape;
        if (!dataset.scalar) shape_[0] = results.entries(dataset.name);
        return shape_;
    }

    void require_known(std::string_view name) const {
        const auto is_meant = [&](const ArgumentHelp& known) {
            return known.name.ends_with('.') ? name.starts_with(known.name) : name == known.name;
        };
        if (std::ranges::any_of(model_.step_arguments, is_meant)) return;
        throw InputError("a step takes no such argument",
                         "It takes: " + replace_all(joined(argument_names()), ".", ".NAME") + ".",
                         {.key = abridged(std::string(name))});
    }

    /// As float64 on the host, which may need a copy.
    static StepArgument values_of(std::string_view name, const orrery_argument& argument,
                                  std::vector<SharedArray>& copies) {
        const orrery_array& given = argument.array;
        if (argument.tensor == nullptr && given.type == ORRERY_FLOAT64 && given.rank <= 3 && given.data != nullptr &&
            (given.rank == 0 || given.shape != nullptr)) {
            const std::span shape(given.shape, given.rank);
            return {name, shape, {static_cast<const double*>(given.data), count_of(shape)}};
        }
        const auto view = argument.tensor != nullptr ? view_of(*argument.tensor) : view_of(given);
        const auto* on_device = std::get_if<DeviceArray>(&view);
        const ArrayView& wide = *copies.emplace_back(
            shared(widened(on_device != nullptr ? download(*on_device) : std::get<ArrayView>(view).copy())));
        if (is_complex(wide.element)) throw InputError("the values are complex", "Give real numbers.");
        return {name, wide.shape, {reinterpret_cast<const double*>(wide.bytes.data()), wide.size()}};
    }

    void advance(std::span<const orrery_argument> arguments, const std::atomic<bool>* stop) {
        boost::container::small_vector<StepArgument, 4> values;
        std::vector<SharedArray> copies;
        for (const orrery_argument& argument : arguments) {
            const std::string_view name = name_of(argument);
            require_known(name);
            try {
                if (std::ranges::count(values, name, &StepArgument::name) > 0)
                    throw InputError("this argument is given twice", "Give it once.");
                values.push_back(values_of(name, argument, copies));
            } catch (const InputError& error) {
                throw error.at({.key = std::string(name)});
            }
        }
        stepper_.step({{values.data(), values.size()}}, stop);
    }

    void run(std::span<const orrery_argument> arguments, const ProjectDraft* changes, const std::atomic<bool>* stop) {
        ProjectDraft draft(*draft_);
        if (changes != nullptr) draft.apply(*changes);
        for (const orrery_argument& argument : arguments) {
            const std::string key = fmt::format("setup.{}", name_of(argument));
            try {
                argument.tensor != nullptr ? draft.bind(key, *argument.tensor)
                                           : draft.bind(key, view_of(argument.array), true);
            } catch (const InputError& error) {
                throw error.at({.key = key});
            }
        }
        draft.settle({}, {}, false);
        stepper_.run(project_of(draft, false), stop);
    }

    mutable std::mutex mutex_;
    std::unique_ptr<ProjectDraft> draft_;
    mutable Stepper stepper_;
    const Model& model_;
    mutable std::vector<const char*> names_, notes_;
    mutable Shape shape_;
};

}  // namespace
}  // namespace orrery::api

using namespace orrery::api;

/// Live arrays share the ownership.
struct orrery_stepper {  // NOLINT(readability-identifier-naming)
    std::shared_ptr<orrery_result> handle;
};

namespace {

StepperHandle& handle_of(orrery_stepper* stepper) {
    return static_cast<StepperHandle&>(*non_null(stepper, "stepper")->handle);
}

}  // namespace

orrery_status orrery_start(const orrery_project* project, const char* options, const orrery_token* token,
                           orrery_stepper** stepper) {
    return call([&] {
        orrery_stepper*& made = clear_output(stepper, "stepper");
        CallOptions asked(options, true);
        asked.run.stop = flag_of(token);
        made = new orrery_stepper{std::make_shared<StepperHandle>(*non_null(project, "project"), asked)};
    });
}

orrery_status orrery_step(orrery_stepper* stepper, const orrery_argument* arguments, size_t count,
                          const orrery_project* changes, const orrery_token* token) {
    return call([&] {
        handle_of(stepper).step({count > 0 ? non_null(arguments, "arguments") : arguments, count}, changes,
                                flag_of(token));
    });
}

orrery_status orrery_stepper_set(orrery_stepper* stepper, const char* key, const char* value) {
    return call([&] {
        ProjectDraft changes("", "");
        changes.set(non_null(key, "key"), non_null(value, "value"));
        handle_of(stepper).apply(changes);
    });
}

orrery_status orrery_stepper_apply(orrery_stepper* stepper, const orrery_project* changes) {
    return call([&] { handle_of(stepper).apply(*non_null(changes, "changes")); });
}

orrery_status orrery_stepper_describe(orrery_stepper* stepper, char** json) {
    return call([&] {
        char*& text = clear_output(json, "json");
        text = allocate_json_text(handle_of(stepper).describe_steps());
    });
}

orrery_status orrery_stepper_result(orrery_stepper* stepper, const orrery_result** result) {
    return call([&] {
        const orrery_result*& found = clear_output(result, "result");
        found = &handle_of(stepper);
    });
}

orrery_status orrery_stepper_array(orrery_stepper* stepper, const char* name, DLManagedTensor** tensor) {
    return call([&] {
        DLManagedTensor*& made = clear_output(tensor, "tensor");
        const orrery::LiveArray array = handle_of(stepper).live_array(non_null(name, "name"));
        made = export_tensor(array, stepper->handle);
    });
}

void orrery_stepper_free(orrery_stepper* stepper) {
    delete stepper;
}
