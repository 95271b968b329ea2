#include "models/step_functions/functions/sources.hpp"

#include <fmt/format.h>

#include "compute/base/text.hpp"

namespace orrery::step_functions {
namespace {

Source source_of(const Setting& keys, std::size_t index) {
    const std::map<std::string, std::vector<std::string>> keys_of_kind{
        {"table", {}},
        {"values", {"times"}},
        {"samples", {}},
        {"barcodes", {"curve", "dimension", "min_length", "max_death", "drop_infinite"}},
        {"formula", {"count", "points", "noise", "span"}}};
    std::vector<std::string> kinds;
    for (const auto& kind : keys_of_kind) {
        if (keys[kind.first].given) kinds.push_back(kind.first);
    }
    if (kinds.size() != 1)
        keys.refuse(
            kinds.empty() ? "this source has no data and no formula" : "this source has " + joined(kinds, " and "),
            "Give it exactly one of: table, values, samples, barcodes, formula.");
    const std::string name = keys["name"].given ? keys["name"].text() : keys[kinds[0]].file;
    Source source{keys, index, kinds[0],
                  name.empty() ? fmt::format("source {}", index) : "source `" + abridged(name) + "`"};
    for (const auto& [kind, own_keys] : keys_of_kind) {
        for (const std::string& key : own_keys) {
            if (kind != source.kind && keys[key].given)
                source.refuse(key, fmt::format("`{}` applies to `{}`, not to `{}`", key, kind, source.kind),
                              "Remove it.");
        }
    }
    if (source.kind == "values" && !keys["times"].given)
        source.refuse("times", "`values` needs `times`", "Give the time of each column.");
    return source;
}

std::function<std::string(std::int64_t)> label_in(const Source& source) {
    const auto info = source.keys[source.kind].data_info;
    return [info](std::int64_t id) {
        if (!info) return std::to_string(id);
        // For `values` the ids are row numbers, and the labels are row names.
        return std::cmp_less(id, info->row_labels.size()) && id >= 0 ? info->row_labels[static_cast<std::size_t>(id)]
                                                                     : info->column(0).label(static_cast<double>(id));
    };
}

}  // namespace

Sources::Sources(const Setting& list, const Parameters& parameters) {
    if (list.items.empty()) list.refuse("the list has no source", "Add one.");
    for (std::size_t index = 0; index < list.items.size(); ++index) {
        const Source source = source_of(list.items[index], index);
        label_in_source_.push_back(label_in(source));
        if (source.kind == "formula") {
            const Generator generator(source, parameters, 2 * index + (list.name == "against" ? 1 : 0));
            count += generator.count();
            max_steps += generator.max_steps();
            parts_.emplace_back(generator);
        } else {
            Collection functions = read_functions(source, warnings);
            count += functions.size();
            max_steps += static_cast<double>(functions.times.size());
            parts_.emplace_back(std::move(functions));
        }
    }
}

std::vector<std::string> Sources::labels() const {
    const Collection& functions = collection();
    std::vector<std::string> all;
    all.reserve(functions.size());
    for (std::size_t k = 0; k < functions.size(); ++k)
        all.push_back(label_in_source_[static_cast<std::size_t>(functions.sources[k])](functions.ids[k]));
    return all;
}

const Collection& Sources::collection() const {
    const std::scoped_lock lock(mutex_);
    for (auto& part : parts_) {
        if (const auto* generator = std::get_if<Generator>(&part)) part = generator->generate();
    }
    for (auto& part : std::exchange(parts_, {})) {
        if (collection_.size() == 0) {
            collection_ = std::get<Collection>(std::move(part));
        } else {
            collection_.append(std::get<Collection>(part));
        }
    }
    return collection_;
}

}  // namespace orrery::step_functions
