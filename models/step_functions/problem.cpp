#include <fmt/format.h>

#include "models/data/text_dataset.hpp"
#include "models/setup_problem.hpp"
#include "models/step_functions/matrix/tiles.hpp"
#include "models/step_functions/setup.hpp"

namespace orrery::step_functions {
namespace {

Demand demand_of(const Setup& setup, Precision precision) {
    const auto n = static_cast<double>(setup.functions.count), m = static_cast<double>(setup.columns().count),
               real = static_cast<double>(real_bytes(precision)), block = static_cast<double>(setup.block_size());
    const double steps = setup.functions.max_steps + (setup.against ? setup.against->max_steps : 0);
    const double batch = std::max(std::min(n, block) * std::min(m, block), std::min<double>(n * m, entries_per_batch)),
                 tiles = std::ceil(n / block) * std::ceil(m / block);
    double bytes = 24 * steps + 120 * (n + m) + (setup.statistics ? 120 * setup.functions.max_steps : 0);
    if (setup.has_matrix())
        bytes += 4 * real * steps + 6 * real * batch + 200 * tiles + 32 * n * static_cast<double>(setup.neighbours);
    return {.description = fmt::format("{} functions{}, up to {:.3g} breakpoints", setup.functions.count,
                                       setup.against ? fmt::format(" against {}", setup.against->count) : "", steps),
            .size = setup.against ? std::sqrt(2 * n * m) : n,
            .is_for_the_host = !setup.has_matrix(),
            .cpu_bytes = bytes,
            .least_device_bytes = 32 * real * steps / std::min(n, m) + 1e5,
            .host_bytes_beside_device = bytes,
            .memory_key = setup.functions_place,
            .disk_key = setup.layout_place,
            .less_memory = "Use fewer functions, breakpoints or `neighbors`, or remove `block_size`.",
            .less_disk =
                "Use layout = \"condensed\", or float32, or keep only `neighbors` with layout = \"none\". "
                "`evaluate_at` makes statistics smaller."};
}

std::vector<Dataset> datasets_of(const Setup& setup, Precision precision) {
    std::vector<Dataset> all;
    declare_function_outputs(setup, all);
    if (setup.has_matrix()) declare_matrix(setup, precision, all);
    attach_labels(setup, all);
    for (Dataset& dataset : all) dataset.units = holds_text(dataset) ? dataset.units : "";
    return all;
}

}  // namespace

std::unique_ptr<Problem> make_problem(const Setting& keys, const Parameters& parameters) {
    return std::make_unique<SetupProblem<Setup, demand_of, examine, datasets_of, make_solver>>(keys, parameters);
}

}  // namespace orrery::step_functions
