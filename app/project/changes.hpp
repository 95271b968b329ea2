#pragma once

#include "app/project/toml_text.hpp"

/// Comparing two projects, and editing one into the other.
namespace orrery {

struct Difference {
    KeyPath path;
    Value before, after;  ///< Either may be absent.
};

/// The innermost keys at which two trees differ.
std::vector<Difference> differences(const Value& before, const Value& after, const KeyPath& path = {});

/// The named entries of a project's tree. A missing one becomes an empty table.
Value tables_of(const Value& tree, const std::vector<std::string>& names);

/// Everything that determines a run's results, except the device: model, parameters, setup, study, precision and seed.
Value settings_of(const Value& tree);

/// Edits `text` to change the value at `path` from `before` to `after`. Unchanged parts keep their comments.
std::string with_changes(std::string text, const KeyPath& path, const Value& before, const Value& after);

/// `text` with another project's settings. Its title, views and device are kept.
std::string with_settings_of(const std::string& text, const Value& other);

/// The `KEY=VALUE` arguments of `--set` that make `saved` run like `edited`.
std::vector<std::string> assignments_between(const Value& saved, const Value& edited);

}  // namespace orrery
