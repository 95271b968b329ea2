#include <fmt/format.h>

#include "compute/base/text.hpp"
#include "models/assignment/setup.hpp"
#include "models/data/text_dataset.hpp"
#include "models/setup_problem.hpp"

namespace orrery::assignment {
namespace {

Demand demand_of(const Setup& setup, Precision /*precision*/) {
    const auto entries = static_cast<double>(setup.entry_count()), axes = static_cast<double>(setup.shape.size()),
               each = entries / static_cast<double>(setup.problems);
    const double indices = std::accumulate(setup.shape.begin(), setup.shape.end(), 0.0),
                 bytes = 8 * static_cast<double>(setup.source().reals().size()) +
                         each * (axes == 2 ? 20 : 8 * axes + 20) + 150 * indices;
    return {.description =
                fmt::format("{}{}, {} entries", setup.is_batch ? fmt::format("{} problems of ", setup.problems) : "",
                            format_shape(setup.shape), setup.entry_count()),
            .size = entries,
            .cpu_bytes = bytes,
            .least_device_bytes = each * (setup.method == Method::optimal ? 14 : 4 * axes + 8) + 70 * indices,
            .host_bytes_beside_device = bytes,
            .memory_key = setup.source().place,
            .disk_key = setup.source().place,
            .less_memory = "List only the tuples that may be chosen, and number the indices without gaps.",
            .less_disk = "Solve fewer problems at a time."};
}

std::vector<Dataset> datasets_of(const Setup& setup, Precision /*precision*/) {
    constexpr ElementType wide = ElementType::float64, integer = ElementType::int64;
    const Shape& shape = setup.shape;
    const ImageLayout image(setup);
    std::vector<Dataset> all{{"image_row", wide, {image.rows}},
                             {"image_column", wide, {image.columns}},
                             {"cost_image",
                              wide,
                              {image.problems, image.rows, image.columns},
                              {"", "image_row", "image_column"},
                              image.shows_density ? "1" : ""}};
    // Backends may choose differently among equal optima.
    const auto add = [&](const char* name, ElementType element, Shape extents, bool is_a_choice = false) {
        if (setup.is_batch) extents.insert(extents.begin(), setup.problems);
        all.push_back({.name = name,
                       .element = element,
                       .shape = extents.empty() ? Shape{1} : extents,
                       .units = element == wide ? "" : "1",
                       .diagnostic = is_a_choice && setup.method != Method::greedy,
                       .scalar = extents.empty()});
    };
    add("assignment", integer, shape.size() == 2 ? Shape{shape[0]} : Shape{shape[0], shape.size() - 1}, true);
    if (shape.size() == 2) add("column_assignment", integer, {shape[1]}, true);
    add("cost", wide, {shape[0]}, true);
    add("count", integer, {});
    add("total", wide, {});
    if (setup.method == Method::lagrangian) {
        add("bound", wide, {});
        add("gap", wide, {}, true);
        all.push_back(Dataset{.name = "history", .shape = {0, 2}, .open_ended = true, .diagnostic = true}.headed(
            {{"bound", ""}, {"total", ""}}));
    } else if (!setup.is_batch) {
        all.push_back({.name = "free_rows", .element = integer, .shape = {0}, .open_ended = true, .diagnostic = true});
    }
    for (const auto& [name, labels] : setup.labels()) {
        for (Dataset& dataset : all) {
            if (name == "row_label" ? dataset.name == "assignment" || dataset.name == "cost"
                                    : dataset.name == "column_assignment")
                dataset.scales = {name};
        }
        all.push_back(label_dataset(name, labels));
    }
    return all;
}

}  // namespace

std::unique_ptr<Problem> make_problem(const Setting& keys, const Parameters& /*parameters*/) {
    return std::make_unique<SetupProblem<Setup, demand_of, examine, datasets_of, make_solver>>(keys);
}

}  // namespace orrery::assignment
