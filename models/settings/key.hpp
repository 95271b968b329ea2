#pragma once

#include <functional>
#include <limits>
#include <string>
#include <vector>

#include <map>
#include "compute/formula/formula.hpp"
#include "models/data/columns.hpp"
#include "models/settings/value.hpp"

namespace orrery {

struct Setting;

/// The one declaration of a project key. Checks, forms, `orrery models` and the manual's tables all come from it.
struct Key {
    /// An `index` is an integer or a word, and is bound as text.
    enum class Type : std::uint8_t { boolean, integer, number, text, choice, formula, data, table, index };

    /// How many values the key takes.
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

    bool paragraphs = false;  ///< Multi-line text.

    /// For source code, as in "GLSL". Such a key also takes `{ file = … }`.
    std::string language;

    Value fallback;           ///< The default, where it is a plain value.
    std::string when_absent;  ///< Otherwise, a description of the default.
    /// If that depends on other keys: the default here, given the key's table and the whole `[setup]`, as written.
    std::function<std::string(const Value& table, const Value& setup)> default_here;
    bool required = false;
    bool optional = false;  ///< For a table whose presence switches something on. It starts as `new_item`.

    std::string unit;                                   ///< In SI. Without one, a number with a unit is an error.
    std::function<std::string(std::size_t)> item_unit;  ///< For a list whose items have different units.
    bool any_unit = false;  ///< For a formula whose dimension only the model knows. See `Setting::unit`.
    double least = -unbounded, most = unbounded;
    bool positive = false, or_infinite = false;
    std::vector<std::string> choices;
    std::vector<std::string> synonyms;  ///< The choices that only repeat others, which a form leaves out.
    std::string variables;              ///< The variables that a formula may use, for the help text.

    bool or_data = false;   ///< A formula key that also takes `{ file = … }`.
    bool or_false = false;  ///< A data key that also takes `false`.
    WantedColumns columns;  ///< For data. A formula key with columns also takes a list of rows.

    bool keeps_float32 = false;    ///< The model takes an array of float32 in memory as it is.
    bool stays_on_device = false;  ///< Step by step, the model takes an array on a CUDA device as it is.

    bool may_be_empty = false;       ///< The model takes an array in memory that has no elements.
    bool zero_row_is_empty = false;  ///< In a table with ids, a row of zeros gives an item that has nothing in it.

    /// For a matrix: the sibling keys that take a sparse one, as rows of indices and a value, and its shape.
    std::vector<std::string> sparse_keys;

    /// Replaces `columns` if they depend on sibling keys. Later siblings that also have this are not bound yet: only
    /// their `given` is valid.
    std::function<WantedColumns(const Setting& table, const Scope& parameters)> columns_from;

    std::string last_frame_of;  ///< From the HDF5 dataset with this path, read only the last valid frame.

    Condition only_when;
    std::vector<Key> members;  ///< Of a table, or of the table that may replace a choice.

    /// For a list of tables: the members that the form shows as an item's title, and the TOML of a new item.
    std::vector<std::string> summary;
    std::string new_item = "{}";

    [[nodiscard]] const Key& member(std::string_view member_name) const;
};

/// As in "list of integers" or "formula (x y t)".
std::string describe_type(const Key& key);

/// The default as it would be typed, or in words.
std::string describe_default(const Key& key);

/// For `default_here`: the text for the choice that the sibling key has, or else `otherwise`.
decltype(Key::default_here) default_by(std::string sibling, std::map<std::string, std::string> texts,
                                       std::string otherwise);

/// For `default_here`: the value at this path of `[setup]`, or else the default of `key`.
decltype(Key::default_here) default_from(std::vector<std::string> path, const Key& key);

}  // namespace orrery
