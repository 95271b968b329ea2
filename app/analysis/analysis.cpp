#include "app/analysis/analysis.hpp"

#include <fmt/format.h>

#include "app/analysis/lines.hpp"
#include "app/analysis/units.hpp"
#include "compute/base/text.hpp"

namespace orrery {
namespace {

using Outputs = std::vector<std::pair<std::string, analysis::Operand>>;

std::map<std::string, std::string> entries_of(const Project& project, const analysis::Source& source) {
    const Value* table = project.tree.find("analysis");
    if (table->as<Value::Table>() == nullptr)
        throw InputError("this must be a table", "Write [analysis], and under it NAME = \"FORMULA\".",
                         project.locate("analysis"));
    std::map<std::string, std::string> entries;
    for (const auto& [name, value] : *table->as<Value::Table>()) {
        const Place place = project.locate("analysis." + name);
        if (value.as<std::string>() == nullptr)
            throw InputError("this must be a formula", "Write it in quotes.", place);
        if (!is_identifier(name))
            throw InputError("this is not a name that a formula can use", "Use ASCII letters, digits and `_`.", place);
        const bool is_taken = has_dataset(source.datasets, name) || source.parameters.contains(name) ||
                              std::ranges::count(reserved_names(), name) > 0 ||
                              name.ends_with(analysis::conjugate_suffix) || name == "analysis" ||
                              name.starts_with("study_") || name.starts_with("fit_");
        if (is_taken)
            throw InputError("this name is kept for a dataset, a parameter or a function", "Choose another.", place);
        entries[name] = *value.as<std::string>();
    }
    return entries;
}

/// The entries, each after the conjugate axes that it needs.
Outputs outputs_of(const Project& project, const analysis::Source& source) {
    analysis::Formulas formulas(source, entries_of(project, source));
    Outputs outputs;
    try {
        for (const std::string& name : analysis_names(project.tree)) {
            const analysis::Operand entry = formulas.named(name);
            for (const analysis::Dimension& dimension : entry->dimensions) {
                const std::string& scale = dimension.scale;
                if (scale.ends_with(analysis::conjugate_suffix) &&
                    std::ranges::count(outputs, scale, &Outputs::value_type::first) == 0)
                    outputs.emplace_back(scale, formulas.named(scale));
            }
            outputs.emplace_back(name, entry);
        }
    } catch (const InputError& error) {
        throw error.at(project.locate(error.place().key));
    }
    return outputs;
}

}  // namespace

std::vector<std::string> analysis_names(const Value& tree) {
    std::vector<std::string> names;
    if (const Value* table = tree.find("analysis"); table != nullptr && table->as<Value::Table>() != nullptr) {
        for (const auto& entry : *table->as<Value::Table>()) names.push_back(entry.name);
    }
    return names;
}

bool is_from_analysis(const Value& tree, const std::string& dataset) {
    return tree.find("analysis") != nullptr &&
           (dataset.ends_with(analysis::conjugate_suffix) || tree.find(KeyPath{"analysis", dataset}) != nullptr);
}

analysis::Source source_for(const Value& tree, const Scope& parameters, std::vector<Dataset> datasets) {
    return {model_named_in(tree)->axes,
            parameters,
            std::move(datasets),
            {},
            analysis::units_of_parameters(tree, parameters)};
}

std::vector<Dataset> all_datasets(const Project& project, const Problem& problem) {
    std::vector<Dataset> datasets = problem.datasets(project.compute.precision);
    if (project.tree.find("analysis") == nullptr) return datasets;
    const analysis::Source source = source_for(project.tree, project.parameters, datasets);
    for (const auto& [name, expression] : outputs_of(project, source))
        datasets.push_back(analysis::dataset_of(*expression, name));
    return datasets;
}

void analyse(const Project& project, const analysis::Source& source, Sink& sink) {
    Outputs outputs;
    const auto warn = [&](const std::string& name, const InputError& error) {
        sink.warn(fmt::format("{} could not be computed: {}. {}", name, error.cause(), error.hint()));
    };
    try {
        outputs = outputs_of(project, source);
    } catch (const InputError& error) {  // Lengths that were not known before the run do not fit.
        warn(error.place().key, error);
    }
    for (const auto& [name, expression] : outputs) {
        const Dataset dataset = analysis::dataset_of(*expression, name);
        try {
            analysis::write_blocks(*expression, whole(expression->shape()),
                                   [&](std::size_t first, auto values) { sink.write(dataset.name, first, values); });
            sink.commit(name, dataset.shape[0]);
        } catch (const InputError& error) {
            warn("analysis." + name, error);
            if (dataset.scalar) sink.append(name, 0, std::vector<double>(expression->is_complex ? 2 : 1, NAN));
        }
    }
}

}  // namespace orrery
