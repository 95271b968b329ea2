#include <fmt/format.h>

#include "models/data/text_dataset.hpp"
#include "models/step_functions/matrix/tiles.hpp"
#include "models/step_functions/setup.hpp"

namespace orrery::step_functions {
namespace {

class StepProblem : public Problem {
public:
    StepProblem(const Setting& keys, const Parameters& parameters) : setup_(keys, parameters) {}

    [[nodiscard]] Demand demand(Precision precision) const override {
        const auto n = static_cast<double>(setup_.functions.count), m = static_cast<double>(setup_.columns().count),
                   real = static_cast<double>(real_bytes(precision)), block = static_cast<double>(setup_.block_size());
        const double steps = setup_.functions.max_steps + (setup_.against ? setup_.against->max_steps : 0);
        const double batch =
                         std::max(std::min(n, block) * std::min(m, block), std::min<double>(n * m, entries_per_batch)),
                     tiles = std::ceil(n / block) * std::ceil(m / block);
        double bytes = 24 * steps + 120 * (n + m) + (setup_.statistics ? 120 * setup_.functions.max_steps : 0);
        if (setup_.has_matrix())
            bytes +=
                4 * real * steps + 6 * real * batch + 200 * tiles + 32 * n * static_cast<double>(setup_.neighbours);
        return {
            .description = fmt::format("{} functions{}, up to {:.3g} breakpoints", setup_.functions.count,
                                       setup_.against ? fmt::format(" against {}", setup_.against->count) : "", steps),
            .size = setup_.against ? std::sqrt(2 * n * m) : n,
            .is_for_the_host = !setup_.has_matrix(),
            .cpu_bytes = bytes,
            .least_device_bytes = 32 * real * steps / std::min(n, m) + 1e5,
            .host_bytes_beside_device = bytes,
            .memory_key = setup_.functions_place,
            .disk_key = setup_.layout_place,
            .less_memory = "Use fewer functions, breakpoints or `neighbors`, or remove `block_size`.",
            .less_disk =
                "Use layout = \"condensed\", or float32, or keep only `neighbors` with layout = \"none\". "
                "`evaluate_at` makes statistics smaller."};
    }

    [[nodiscard]] Remarks examine(Precision precision) const override {
        return step_functions::examine(setup_, precision);
    }

    [[nodiscard]] std::vector<Dataset> datasets(Precision precision) const override {
        std::vector<Dataset> all;
        declare_function_outputs(setup_, all);
        if (setup_.has_matrix()) declare_matrix(setup_, precision, all);
        attach_labels(setup_, all);
        for (Dataset& dataset : all) dataset.units = holds_text(dataset) ? dataset.units : "";
        return all;
    }

    [[nodiscard]] std::unique_ptr<Solver> make_solver(const Target& target, Sink& sink) const override {
        return step_functions::make_solver(setup_, target, sink);
    }

private:
    Setup setup_;
};

}  // namespace

std::unique_ptr<Problem> make_problem(const Setting& keys, const Parameters& parameters) {
    return std::make_unique<StepProblem>(keys, parameters);
}

}  // namespace orrery::step_functions
