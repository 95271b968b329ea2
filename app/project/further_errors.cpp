#include "app/project/further_errors.hpp"

#include <algorithm>
#include "app/project/project.hpp"
#include "compute/base/text.hpp"

namespace orrery {
namespace {

/// Values of the wrong type, unit or range. No data are read.
void add_errors_of_values(const Value& tree, const std::string& file, std::vector<InputError>& errors) {
    const Model* model = model_named_in(tree);
    const Value* parameters = tree.find("parameters");
    if (model == nullptr) return;
    for (const char* name : {"setup", "compute"}) {
        std::vector<InputError> found;
        const BindContext context{
            .file = file,
            .parameters =
                bind_parameters(parameters != nullptr ? *parameters : Value(), file, model->physical_units).values,
            .read_data = [](const Value&, const Key&, const Place&) -> LabelledData { throw InputError("", ""); },
            .read_source = [](const Value&, Setting&) {},
            .errors = &found};
        if (const Value* table = tree.find(name))
            bind(name == std::string_view("setup") ? model->setup : project_keys().member(name), *table,
                 place_of(*table, name, {file}, file), context);
        std::ranges::copy_if(found, std::back_inserter(errors),
                             [](const InputError& error) { return !error.cause().empty(); });
    }
}

bool is_in_formula(const InputError& error) {
    return error.cause().find("column ") != std::string::npos || error.place().key.starts_with("analysis.");
}

/// Unknown names show only when a formula is used. So each faulty key is given a harmless value, to reach the next.
void add_errors_of_formulas(const Value& tree, const std::filesystem::path& file, std::string text,
                            std::vector<InputError>& errors) {
    constexpr int max_tries = 8;
    for (std::size_t mended = 0, tries = 0; mended < errors.size() && tries < max_tries; ++tries) {
        for (; mended < errors.size(); ++mended) {
            const KeyPath path = split(errors[mended].place().key, '.');
            if (tree.find(path) != nullptr)
                text = is_in_formula(errors[mended]) ? with_value(text, path, "\"1\"") : without_value(text, path);
        }
        try {
            const Project mended_project(text, file);
        } catch (const InputError& error) {
            const Value* value = tree.find(split(error.place().key, '.'));
            // An entry that uses a mended one may fail for that reason alone.
            const bool is_own = error.cause().find("column ") != std::string::npos &&
                                error.cause().find("is given") == std::string::npos;
            if (value != nullptr && is_own)
                errors.emplace_back(error.cause(), error.hint(), Place{file, value->line, error.place().key});
        }
    }
}

}  // namespace

std::vector<InputError> further_errors(const std::string& text, const std::filesystem::path& file,
                                       const InputError& first) {
    std::vector<InputError> errors{first};
    try {
        const Value tree = parse_toml(text, file);
        if (!first.place().key.starts_with("parameters.")) add_errors_of_values(tree, file, errors);
        add_errors_of_formulas(tree, file, text, errors);
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): the rest must wait for the first.
    }
    std::vector<InputError> others;
    for (const InputError& error : errors) {
        const auto is_same = [&](const InputError& other) { return other.place().key == error.place().key; };
        if (!is_same(first) && std::ranges::none_of(others, is_same)) others.push_back(error);
    }
    return others;
}

}  // namespace orrery
