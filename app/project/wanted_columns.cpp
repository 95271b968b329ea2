#include "app/project/wanted_columns.hpp"

#include <algorithm>

#include "app/project/project.hpp"

namespace orrery {
namespace {

/// Binds each member separately, so that an error in one does not affect the others. No data are read.
Setting bind_valid_members(const Key& table, const Value* value, const BindContext& context) {
    Setting bound;
    for (const Key& member : table.members) {
        const Value* entry = value != nullptr ? value->find(member.name) : nullptr;
        try {
            bound.items.push_back(bind(member, entry != nullptr ? *entry : Value(), {}, context));
        } catch (const InputError&) {
            bound.items.push_back({.name = member.name});
        }
    }
    return bound;
}

}  // namespace

Key with_wanted_columns(Key key, const Value& tree, const KeyPath& path) {
    const Model* model = model_named_in(tree);
    if (!key.columns_from || model == nullptr || path.size() < 2 || path[0] != "setup") return key;
    const Key* table = &model->setup;
    for (const std::string& part : std::span(path).subspan(1, path.size() - 2)) {  // A list index matches no member.
        if (const auto member = std::ranges::find(table->members, part, &Key::name); member != table->members.end())
            table = &*member;
    }
    try {
        const Value* parameters = tree.find("parameters");
        const BindContext context{
            .parameters =
                bind_parameters(parameters != nullptr ? *parameters : Value(), "", model->physical_units).values,
            .read_data = [](const Value&, const Key&, const Place&) { return LabelledData{shared({})}; },
            .read_source = [](const Value&, Setting&) {}};
        key.columns = key.columns_from(
            bind_valid_members(*table, tree.find(KeyPath(path.begin(), path.end() - 1)), context), context.parameters);
    } catch (const std::exception&) {
        return key;
    }
    return key;
}

}  // namespace orrery
