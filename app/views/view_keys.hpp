#pragma once

#include "models/settings/setting.hpp"
#include "models/views/view.hpp"

/// Views as a project stores them: `[[view]]` and `[[view.layer]]`. All throw InputError.
namespace orrery {

const Key& view_key();

/// Those of a project's tree; none if it has none.
std::vector<View> read_views(const Value& project, const std::string& file);

/// The project's text with these views. Only keys that differ are touched.
std::string with_views(const std::string& text, const std::vector<View>& views);

/// As the project spells it.
const std::string& name_of(Layer::Type type);

/// Whether a view of this kind can draw such a layer.
bool suits(Layer::Type type, View::Kind kind);

}  // namespace orrery
