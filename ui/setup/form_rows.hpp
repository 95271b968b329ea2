#pragma once

#include <QStringList>
#include <functional>
#include <set>

#include "app/project/toml_text.hpp"
#include "models/settings/key.hpp"

/// The contents of a form, computed from the key declarations and the values.
namespace orrery::ui {

struct FormTable {
    const Key* key;
    KeyPath path;
};

struct FormSource {
    std::function<std::vector<FormTable>(const Value& tree)> tables;

    /// The names that a formula may use.
    std::function<QStringList(const Value& tree, const Key& key)> names;
};

/// The title, the parameters, the model's keys, `[study]` and `[compute]`.
FormSource whole_project();

/// One row of the form, or the start of a section. That has a key if it is an optional table.
struct FormRow {
    enum class Kind : std::uint8_t { section, table, field, entry, add_entry, item, add_item, show_all };

    Kind kind;
    std::string label;
    const Key* key = nullptr;
    KeyPath path;
    int depth = 0;  ///< Within a table that belongs to the row above.

    bool operator==(const FormRow&) const = default;
};

struct FormFilter {
    QString search;                 ///< If not empty, only matching keys are shown.
    std::set<KeyPath> showing_all;  ///< Items whose advanced keys are shown.
    std::set<KeyPath> folded;       ///< Items that show only their heading.
    std::string being_edited;       ///< This key stays visible even if it is cleared.
};

/// As in "2  fibre, smf, 15 cm", or the row's label if its key has no summary.
QString heading_of(const FormRow& item, const Value& tree);

/// Keys that do not apply are omitted, unless they have a value.
std::vector<FormRow> rows_of(const std::vector<FormTable>& tables, const Value& tree, const FormFilter& filter);

}  // namespace orrery::ui
