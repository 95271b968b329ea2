#pragma once

#include <filesystem>
#include "models/settings/setting.hpp"
#include "models/views/view.hpp"

/// Views as stored in a project: `[[view]]` and `[[view.layer]]`. All functions throw InputError.
namespace orrery {

const Key& view_key();

/// One `[[view]]` table. The paths of its files start in `folder`.
View read_view(const Value& table, const Place& place, const Scope& parameters, const std::filesystem::path& folder);

/// The keys in which the view differs from `plain`.
Value table_of(const View& view, const View& plain = {});

/// The name as written in a project.
const std::string& name_of(Layer::Type type);

/// Whether a view of this kind can draw such a layer.
bool suits(Layer::Type type, View::Kind kind);

}  // namespace orrery
