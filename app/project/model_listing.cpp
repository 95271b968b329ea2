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
    }
    for (const Key& key : table.members) list_keys(key, path + key.name + ".", rows);
}

}  // namespace

Json describe_model(const Model& model) {
    Json object{{"name", model.name}, {"summary", model.summary}, {"gpu_min_size", model.gpu_min_size}};
    list_keys(model.setup, "", object["keys"]);
    for (const ResultHelp& row : model.results)
        object["results"].push_back({{"names", row.names}, {"shape", row.shape}, {"help", row.meaning}});
    return object;
}

Json describe_models() {
    Json object;
    for (const Model& model : all_models()) object["models"].push_back(describe_model(model));
    return object;
}

}  // namespace orrery
