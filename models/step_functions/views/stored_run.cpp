#include "models/step_functions/views/stored_run.hpp"

#include <fmt/format.h>

#include "compute/base/text.hpp"
#include "models/data/text_dataset.hpp"

namespace orrery::step_functions {
namespace {

std::string name_of_source(const Value& source, std::size_t index) {
    for (const char* key : {"name", "formula", "table", "values", "samples", "barcodes"}) {
        const Value* found = source.find(key);
        if (found != nullptr && found->find("file") != nullptr) found = found->find("file");
        if (found != nullptr && found->as<std::string>() != nullptr) return abridged(*found->as<std::string>(), 40);
    }
    return fmt::format("source {}", index);
}

}  // namespace

StoredRun::StoredRun(const std::vector<Dataset>& datasets, const Value& setup)
    : rows(dataset_named(datasets, "id").shape[0]),
      columns(rows),
      groups(dataset_named(datasets, "group_label").shape[0]),
      has_labels(setup.find("labels") != nullptr) {
    for (const Dataset& dataset : datasets) {
        if (holds_text(dataset)) texts.push_back(dataset);
        const bool is_named = !dataset.scales.empty() && dataset.scales[0].ends_with("label");
        if (dataset.name == "id") names_rows = is_named;
        if (dataset.name == "against_id") {
            names_columns = is_named;
            columns = dataset.shape[0];
            is_symmetric = false;
        }
        if (dataset.name == "distance" || dataset.name == "inner_product") matrix = dataset;
        if (dataset.name == "neighbor_index") neighbours = dataset.shape.back();
        if (dataset.name == "embedding") embedding = dataset.shape.back();
        if (dataset.name == "stat_time") statistics_times = dataset.shape[0];
        has_bars = has_bars || dataset.name == "bars";
    }
    if (is_symmetric) names_columns = names_rows;
    if (rows == 0 || columns == 0 || groups == 0)
        throw InputError("the result has no functions", "Run the project again.");
    if (const Value* sources = setup.find("functions")) {
        for (const Value& source :
             sources->as<Value::List>() != nullptr ? *sources->as<Value::List>() : Value::List{*sources})
            source_names.push_back(name_of_source(source, source_names.size()));
    }
}

Indices StoredRun::of_colour(const ResultReader& result, std::size_t colour) const {
    const Groups all = groups_of(result);
    Indices functions;
    for (std::size_t group = colour; group < all.members.size(); group += colours())
        std::ranges::copy(all.members[group], std::back_inserter(functions));
    return functions;
}

std::string StoredRun::name_of_colour(const ResultReader& result, std::size_t colour) const {
    const char* more = colour + max_colours < groups ? ", …" : "";
    if (!has_labels && colour < source_names.size()) return source_names[colour] + more;
    if (const Dataset* names = find_labels(texts, "group_label"))
        return abridged(read_labels(result, *names, {colour})[0], 40) + more;
    return fmt::format("group {}{}", result.read("group_label", {{colour}})[0].real(), more);
}

std::string StoredRun::label_of(const ResultReader& result, Side side, std::size_t index) const {
    const std::string prefix = side == Side::columns && !is_symmetric ? "against_" : "";
    if (const Dataset* labels = find_labels(texts, prefix + "label"))
        return abridged(read_labels(result, *labels, {index})[0], 40);
    return fmt::format("{}", result.read(prefix + "id", {{index}})[0].real());
}

Indices StoredRun::neighbours_of(const ResultReader& result, std::size_t function) const {
    if (neighbours == 0 || result.shape("neighbor_index")[0] <= function) return {};
    const auto indices = to_doubles(result.read("neighbor_index", {{function}, {0, neighbours}}));
    return {indices.begin(), indices.end()};
}

Collection StoredRun::function(const ResultReader& result, Side side, std::size_t index) const {
    const std::string prefix = side == Side::columns && !is_symmetric ? "against_" : "";
    const auto ends = to_doubles(result.read(prefix + "offsets", {{index, 2}}));
    const Slab steps{{static_cast<std::size_t>(ends[0]), static_cast<std::size_t>(ends[1] - ends[0])}};
    Collection one;
    if (ends[1] > ends[0]) {
        one.times = to_doubles(result.read(prefix + "time", steps));
        one.values = to_doubles(result.read(prefix + "value", steps));
    }
    one.end_function(0, 0);
    return one;
}

std::vector<double> all_of(const ResultReader& result, const std::string& name) {
    const Dataset* dataset = result.find(name);
    if (dataset == nullptr) throw InputError("the result has no `" + name + "`", "Run the project again.");
    return to_doubles(result.read(name, whole(dataset->shape)));
}

Groups groups_of(const ResultReader& result) {
    const auto labels = all_of(result, "group");
    return Groups({labels.begin(), labels.end()});
}

Indices evenly_picked(const Indices& all, std::size_t most) {
    Indices picked(std::min(all.size(), most));
    for (std::size_t k = 0; k < picked.size(); ++k) picked[k] = all[k * all.size() / picked.size()];
    return picked;
}

Indices indices_of(const Slice& slice) {
    Indices indices(slice.count);
    for (std::size_t k = 0; k < slice.count; ++k) indices[k] = slice.at(k);
    return indices;
}

}  // namespace orrery::step_functions
