#pragma once

#include <functional>
#include <limits>
#include <string>
#include <vector>

#include "compute/formula/formula.hpp"
#include "models/data/columns.hpp"
#include "models/settings/value.hpp"

namespace orrery {

struct Setting;

/// The one declaration of a project key. Checks, forms, `orrery models` and the manual's tables all come from it.
struct Key {
    /// An `index` is an integer or a word, and is bound as text.
    enum class Type : std::uint8_t { boolean, integer, number, text, choice, formula, data, table, index };

    /// How many of its type the key takes.
    enum class Form : std::uint8_t {
        one,
        list,
        one_or_list,
        matrix,  ///< One, a list, or a list of rows.
        named,   ///< A table whose names the user chooses.
    };

    /// The key applies only while the sibling `key`, a choice, is one of `choices`.
    struct Condition {
        std::string key;
        std::vector<std::string> choices;
    };

    static constexpr double unbounded = std::numeric_limits<double>::infinity();

    std::string name, label;
    Type type = Type::number;
    Form form = Form::one;
    std::string help;
    std::string group;      ///< The section of the form.
    bool advanced = false;  ///< The form shows it only when it is given, or on request.

    bool paragraphs = false;  ///< A text for which the form has several lines.

    /// Of a text that is source code, as in "GLSL". It also takes `{ file = … }`.
    std::string language;

    Value fallback;           ///< The default, where it is a plain value.
    std::string when_absent;  ///< Otherwise, in words.
    bool required = false;

    std::string unit;                                   ///< In SI. Without one, a number with a unit is an error.
    std::function<std::string(std::size_t)> item_unit;  ///< Of a list whose items differ in that.
    bool any_unit = false;  ///< Of a formula whose names and dimension only the model knows. It checks `Setting::unit`.
    double least = -unbounded, most = unbounded;
    bool positive = false, or_infinite = false;
    std::vector<std::string> choices;
    std::string variables;  ///< Of a formula, in words.

    bool or_data = false;   ///< A formula key that also takes `{ file = … }`.
    bool or_false = false;  ///< A data key that also takes `false`.
    WantedColumns columns;  ///< Of data. A formula key that has some also takes a list of rows.

    /// In place of `columns`, where they depend on the other keys of its table. Of those that also have this, the later
    /// ones tell only whether they are given.
    std::function<WantedColumns(const Setting& table, const Scope& parameters)> columns_from;

    std::string last_frame_of;  ///< Of an HDF5 dataset with this path only the last valid frame is read.

    Condition only_when;
    std::vector<Key> members;  ///< Of a table, or of the table that a choice also takes.

    /// Of a list of tables: the members that tell its items apart, and the TOML of one that the user adds.
    std::vector<std::string> summary;
    std::string new_item = "{}";

    [[nodiscard]] const Key& member(std::string_view member_name) const;
};

/// As in "list of integers" or "formula (x y t)".
std::string describe_type(const Key& key);

/// The default as it would be typed, or in words.
std::string describe_default(const Key& key);

}  // namespace orrery
