#pragma once

#include <filesystem>
#include <string>
#include <vector>
#include "app/views/result.hpp"

namespace orrery {

/// A project's `[[view]]` tables, together with the default views of a result, which may be null. A table changes a
/// default view if it has `based_on`, and adds one if it is `extra`. With any other table, only a study's page stays of
/// the defaults. All functions throw InputError.

/// Each default view has its `based_on`. The paths of layers' files start in `folder`.
std::vector<View> views_of(const Value& project, const Result* result, const std::filesystem::path& folder,
                           const std::string& file = "");

/// The project's text with these views. It stores only what differs from the defaults, and touches only what changes.
/// Without any views, the defaults return.
std::string with_views(const std::string& text, const std::vector<View>& views, const Result* result = nullptr);

}  // namespace orrery
