#include "app/project/model_listing.hpp"

namespace orrery {
namespace {

void list_keys(const Key& table, const std::string& path, Json& rows) {
    for (const Key& key : table.members) {
        rows.push_back({{"name", path + key.name},
                        {"type", describe_type(key)},
                        {"unit", key.unit},
                        {"default", describe_default(key)},
                        {"help", key.help}});
        if (!key.sparse_keys.empty()) rows.back()["sparse_keys"] = key.sparse_keys;
        for (const auto& form : key.columns.forms) {
            if (form.size() > 1 && form[0].name == "id") rows.back()["widths_with_id"].push_back(form.size());
        }
        if (key.zero_row_is_empty) rows.back()["zero_row_is_empty"] = true;
    }
    for (const Key& key : table.members) list_keys(key, path + key.name + ".", rows);
}

}  // namespace

Json describe_model(const Model& model) {
    Json object{{"name", model.name}, {"summary", model.summary}, {"gpu_min_size", model.gpu_min_size}};
    list_keys(model.setup, "", object["keys"]);
    for (const ResultHelp& row : model.results)
        object["results"].push_back({{"names", row.names}, {"shape", row.shape}, {"help", row.meaning}});
    for (const auto& [name, meaning] : model.step_arguments)
        object["step_arguments"].push_back({{"name", name}, {"help", meaning}});
    return object;
}

Json describe_models() {
    Json object;
    for (const Model& model : all_models()) object["models"].push_back(describe_model(model));
    return object;
}

}  // namespace orrery
