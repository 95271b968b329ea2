#pragma once

#include "models/settings/setting.hpp"
#include "models/views/view.hpp"

/// Views as stored in a project: `[[view]]` and `[[view.layer]]`. All functions throw InputError.
namespace orrery {

const Key& view_key();

/// The views in a project's tree; empty if it has none.
std::vector<View> read_views(const Value& project, const std::string& file);

/// The project's text with these views. Only keys that differ are touched.
std::string with_views(const std::string& text, const std::vector<View>& views);

/// The name as written in a project.
const std::string& name_of(Layer::Type type);

/// Whether a view of this kind can draw such a layer.
bool suits(Layer::Type type, View::Kind kind);

}  // namespace orrery
