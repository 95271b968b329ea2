#pragma once

#include <functional>
#include <memory>

#include "compute/arrays/device_array.hpp"
#include "compute/base/error.hpp"
#include "compute/formula/formula.hpp"
#include "models/accuracy.hpp"
#include "models/data/array.hpp"
#include "models/settings/key.hpp"

namespace orrery {

/// A value validated against its Key: typed, in range, in SI, with defaults filled in, data loaded, and its place in
/// the project. Every declared member of a table is present, if only as an absent value.
struct Setting {
    using Data = SharedArray;  ///< float64 or complex128, unless the key `keeps_float32`.

    std::string name;
    Place place;
    bool given = false;  ///< Written in the project, as opposed to a default.
    bool is_list = false;
    std::variant<std::monostate, bool, std::int64_t, double, std::string, Formula, Data> content;
    std::vector<Setting> items;  ///< Of a list or a table.
    double unit_factor = 1;      ///< To SI, for the unit that followed a formula.
    std::string unit;            ///< That unit, as it was written.
    std::string file;            ///< The file that the data came from.
    std::shared_ptr<const DataInfo> data_info;
    std::shared_ptr<const DeviceArray> on_device;  ///< In place of the content, for a key that `stays_on_device`.
    bool uses_angle = false;                       ///< The formula uses a parameter that has an angle unit.
    int first_line = 0;                            ///< Where inline source code starts in the project file.

    [[nodiscard]] const Setting& operator[](std::string_view member) const;
    [[nodiscard]] bool has_value() const { return is_list || content.index() != 0; }
    [[nodiscard]] bool is_data() const { return std::holds_alternative<Data>(content); }

    [[nodiscard]] bool is_text() const { return std::holds_alternative<std::string>(content); }

    /// Whether this is a formula with that name in it.
    [[nodiscard]] bool uses(std::string_view variable) const;

    [[nodiscard]] bool flag() const { return std::get<bool>(content); }
    [[nodiscard]] std::size_t count() const { return static_cast<std::size_t>(std::get<std::int64_t>(content)); }
    [[nodiscard]] double number() const { return std::get<double>(content); }
    [[nodiscard]] const std::string& text() const { return std::get<std::string>(content); }
    [[nodiscard]] const Data& data() const { return std::get<Data>(content); }

    /// The names, units and labels of data, as far as they came with any.
    [[nodiscard]] const DataInfo& info() const;

    /// The data, in C order. Throws InputError if they are complex.
    [[nodiscard]] std::span<const double> reals() const;

    /// The formula as a graph. Errors point to this setting.
    [[nodiscard]] Typed lower(const Scope& scope) const;

    [[noreturn]] void refuse(const std::string& cause, const std::string& hint, const Fix& fix = {}) const;
};

/// Numbers and their metadata, which may be null.
struct LabelledData {
    Setting::Data values;
    std::shared_ptr<const DataInfo> info;
    std::shared_ptr<const DeviceArray> on_device;  ///< In place of the values.
};

/// True for parameters that were given an angle unit, and false for those that are computed from one.
using AngleParameters = std::map<std::string, bool>;

/// What `bind` needs besides declarations and values.
struct BindContext {
    std::string file;
    Scope parameters;

    /// Reads a path or a `{ file = … }` table.
    std::function<LabelledData(const Value& source, const Key& key, const Place& place)> read_data;

    /// Sets source code and its location, from a string or such a table.
    std::function<void(const Value& source, Setting& setting)> read_source;

    AngleParameters angles;
    /// If set, a table's members are all checked, and their errors go here. The settings are then of no use.
    std::vector<InputError>* errors = nullptr;
};

/// Checks `value` against `key`. For an absent value, `place` is that of the enclosing table.
Setting bind(const Key& key, const Value& value, const Place& place, const BindContext& context);

/// Whether, for this key, the value is a path or a `{ file = … }` table.
bool names_a_file(const Key& key, const Value& value);

/// The place of the entry `name`, with this value, of the table or list at `parent`.
Place place_of(const Value& value, std::string_view name, const Place& parent, const std::string& file);

struct Parameters {
    Scope values;
    std::map<std::string, Place> places;
    std::uint64_t seed = 1;  ///< The run's, for a problem whose input is random.
    AngleParameters angles;
    Checks accepted;         ///< `compute.accept`.
    bool is_online = false;  ///< The problem will be taken step by step, and gets its data then.
};

/// The `[parameters]` table, whose entries may use each other in any order.
Parameters bind_parameters(const Value& table, const std::string& file, bool units_allowed);

}  // namespace orrery
