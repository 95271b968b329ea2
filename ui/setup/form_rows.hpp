#pragma once

#include <QStringList>
#include <functional>
#include <set>

#include "app/project/toml_text.hpp"
#include "models/settings/key.hpp"

/// What a form holds, from the declarations and the values.
namespace orrery::ui {

struct FormTable {
    const Key* key;
    KeyPath path;
};

struct FormSubject {
    std::function<std::vector<FormTable>(const Value& tree)> tables;

    /// That a formula may use.
    std::function<QStringList(const Value& tree, const Key& key)> names;
};

/// The title, the parameters, the model's keys, `[study]` and `[compute]`.
FormSubject whole_project();

/// One row of the form, or the start of a section.
struct FormRow {
    enum class Kind : std::uint8_t { section, field, entry, add_entry, item, add_item, show_all };

    Kind kind;
    std::string label;
    const Key* key = nullptr;
    KeyPath path;

    bool operator==(const FormRow&) const = default;
};

struct FormFilter {
    QString search;                 ///< If there is one, only keys that it matches.
    std::set<KeyPath> showing_all;  ///< Items whose advanced keys have been asked for.
    std::set<KeyPath> folded;       ///< Items of which only the heading is shown.
    std::string being_edited;       ///< A key that stays, even if it is cleared.
};

/// As in "2  fibre, smf, 15 cm", or the row's label if its key has no summary.
QString heading_of(const FormRow& item, const Value& tree);

/// Keys that do not apply are left out, unless they are given.
std::vector<FormRow> rows_of(const std::vector<FormTable>& tables, const Value& tree, const FormFilter& filter);

}  // namespace orrery::ui
