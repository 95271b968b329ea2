#pragma once

#include "app/project/toml_text.hpp"

/// How two projects differ, and how one becomes the other.
namespace orrery {

struct Difference {
    KeyPath path;
    Value before, after;  ///< Either may be absent.
};

/// The innermost keys at which two trees say different things.
std::vector<Difference> differences(const Value& before, const Value& after, const KeyPath& path = {});

/// The entries of a project's tree that have these names, with an empty table for each that it lacks.
Value tables_of(const Value& tree, const std::vector<std::string>& names);

/// What decides a run's numbers, but for the device: the model, parameters, setup, study, precision and seed.
Value settings_of(const Value& tree);

/// Edits `text`, which says `before` at `path`, to say `after` there. What does not change keeps its comments.
std::string with_changes(std::string text, const KeyPath& path, const Value& before, const Value& after);

/// `text` with the settings of another project. Its title, views and device stay.
std::string with_settings_of(const std::string& text, const Value& other);

/// The `KEY=VALUE` of each `--set` that makes the first project run as the second does.
std::vector<std::string> assignments_between(const Value& saved, const Value& edited);

}  // namespace orrery
