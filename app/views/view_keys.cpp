#include "app/views/view_keys.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>

#include "app/data/data_source.hpp"
#include "app/project/changes.hpp"
#include "app/views/axis_limits.hpp"
#include "app/views/layer_datasets.hpp"

namespace orrery {
namespace {

using enum Key::Type;
using Kind = View::Kind;
constexpr Key::Form list = Key::Form::list;

// Choices are listed in the order of their enumerations.
// clang-format off
Key layer_key() {
    const auto of = [](std::vector<std::string> types) { return Key::Condition{"type", std::move(types)}; };
    return {.name = "layer", .label = "Layers", .type = table, .form = list, .help = "Drawn in order.", .members = {
        {.name = "type", .label = "Type", .type = choice, .help = "How the data are drawn.", .fallback = {"line"},
         .choices = {"line", "steps", "points", "path", "band", "region", "image", "contours", "surface", "isosurface", "slices", "volume", "table"}},
        {.name = "data", .label = "Data", .type = text, .help = "A dataset, or a formula as in [analysis].", .when_absent = "the file's second column", .variables = "datasets"},
        {.name = "file", .label = "Measured data", .type = data, .help = "A data file to draw. Formulas call its two columns `file_x` and `file_y`.",
         .advanced = true, .columns = {{{{.name = "x", .type = WantedColumn::Type::time}, {"y"}}}}},
        {.name = "index", .label = "Index", .type = index, .form = list,
         .help = "For each dimension from the first: a number, `@1.5` for the point nearest to 1.5, `:` to plot along"
                 " it, `frame` for the timeline, or a selector's name.",
         .when_absent = "suited to the type"},
        {.name = "part", .label = "Part", .type = choice, .help = "The part of complex data to show; `auto` shows `abs`.", .fallback = {"auto"},
         .choices = {"auto", "real", "imag", "abs", "abs2", "phase"}},
        {.name = "scale", .label = "Scale", .type = choice, .help = "The scale of the values; `db` is 10 log₁₀. A chart uses the scale of its first layer.",
         .fallback = {"linear"}, .choices = {"linear", "log", "db"}},
        {.name = "range", .label = "Range", .form = list, .help = "The lowest and highest values shown, as in `0, 5 mW` or `-90 dB, 0 dB`.", .when_absent = "follows the data"},
        {.name = "label", .label = "Legend", .type = text, .help = "The layer's name in the legend. A single space leaves it out."},
        {.name = "colormap", .label = "Colour map", .type = choice, .help = "`auto`: cyclic for a phase, diverging for values of both signs, else sequential.",
         .advanced = true, .fallback = {"auto"}, .choices = {"auto", "sequential", "heat", "grey", "diverging", "cyclic"}},
        {.name = "color", .label = "Colour", .type = text, .help = "The colour of lines, points and plain surfaces: `#0072b2`, or a name such as `red`.", .when_absent = "the next in the palette"},
        {.name = "line", .label = "Line style", .type = choice, .help = "How a line is dashed.", .fallback = {"solid"},
         .choices = {"solid", "dashed", "dotted", "dash-dot"}, .only_when = of({"line", "steps", "path", "band", "contours"})},
        {.name = "marked", .label = "Marked", .type = boolean, .help = "Put a dot at each point of the line.", .fallback = {false}, .only_when = of({"line", "path"})},
        {.name = "width", .label = "Width", .help = "The width of lines and the size of points, as a multiple of the usual one.", .fallback = {1L}, .most = 20, .positive = true,
         .only_when = of({"line", "steps", "points", "path", "band", "contours"})},
        {.name = "x", .label = "x", .type = text, .help = "A dataset or a formula for the horizontal coordinate.",
         .when_absent = "the dimension's scale", .variables = "datasets"},
        {.name = "error", .label = "Error", .type = text, .help = "A dataset or a formula for half the width of the band.",
         .variables = "datasets", .only_when = of({"band", "steps"})},
        {.name = "columns", .label = "Columns", .type = integer, .form = list,
         .help = "Which columns of a table of points to use, from 0: x, y, z in 3-D, and optionally one for the "
                 "colour.", .least = 0, .only_when = of({"points", "path"})},
        {.name = "marker", .label = "Marker", .type = choice, .help = "The shape of the points. `number` prints the value of the colour column.", .fallback = {"dot"},
         .choices = {"dot", "ring", "plus", "minus", "number"}, .only_when = of({"points"})},
        {.name = "cut", .label = "Line cut", .form = list, .help = "x₀, y₀, x₁, y₁: the line along which 2-D data are sampled.",
         .advanced = true, .only_when = of({"line"})},
        {.name = "level", .label = "Level", .help = "The isosurface's value, as a fraction of the range.", .fallback = {0.3}, .least = 0, .most = 1,
         .only_when = of({"isosurface"})},
        {.name = "color_by", .label = "Colour by", .type = text, .help = "A dataset or a formula that sets the colour; complex values are coloured by phase.",
         .variables = "datasets", .only_when = of({"isosurface", "surface", "points"})},
        {.name = "color_range", .label = "Colour range", .form = list, .help = "The range of values that the colours span.", .advanced = true,
         .when_absent = "follows the data", .only_when = of({"isosurface", "surface", "points"})},
        {.name = "levels", .label = "Levels", .form = list, .help = "The values of the contours.", .when_absent = "round values", .only_when = of({"contours"})},
        {.name = "planes", .label = "Planes", .form = list, .help = "Where the slices cut x, y and z, as fractions of the box.", .when_absent = "the middle",
         .least = 0, .most = 1, .only_when = of({"slices"})}}};
}

Key declare_view() {
    return {.name = "view", .label = "Views", .type = table, .form = list, .help = "Changes to the model's views, and views of your own.", .members = {
        {.name = "title", .label = "Title", .type = text, .help = "Shown above the view."},
        {.name = "kind", .label = "Kind", .type = choice, .help = "`auto` follows the first layer.", .fallback = {"auto"},
         .choices = {"auto", "chart", "2d", "3d", "table"}},
        {.name = "labels", .label = "Labels", .type = text, .form = list, .help = "Labels for x, y and so on, then for the colour bar. An empty one keeps the default. Write $\\omega_0^2$ as in TeX.",
         .when_absent = "from the data"},
        {.name = "page", .label = "Page", .type = text, .help = "The tab that shows the view.", .when_absent = "one page for all"},
        {.name = "cell", .label = "Cell", .form = list, .help = "The view's row and column, and optionally how many of each it spans. Fractions are allowed.",
         .advanced = true, .when_absent = "an even grid", .least = 0, .most = 1e6},
        {.name = "link", .label = "Link", .type = text, .help = "Views with the same link name zoom, pan and rotate together.", .advanced = true},
        {.name = "x_scale", .label = "x scale", .type = choice, .help = "The scale of a chart's x axis.", .advanced = true, .fallback = {"linear"}, .choices = {"linear", "log", "db"}},
        {.name = "x_range", .label = "x range", .form = list, .help = "The range of x that is shown, as in `150 nm, 1 um`.", .when_absent = "all"},
        {.name = "y_range", .label = "y range", .form = list, .help = "The range of y that is shown.", .when_absent = "all"},
        {.name = "crop", .label = "Crop", .type = boolean, .help = "Without a range, show only the part of each axis where the model finds significant values.",
         .advanced = true, .fallback = {false}},
        {.name = "camera", .label = "Camera", .form = list, .help = "The camera of a 3-D view: azimuth and elevation in degrees, and zoom.",
         .advanced = true, .when_absent = "−60, 25, 1"},
        {.name = "based_on", .label = "Based on", .type = text, .help = "PAGE/TITLE of the default view that this table changes. It keeps the keys that are not given.", .advanced = true},
        {.name = "hidden", .label = "Hidden", .type = boolean, .help = "With `based_on`: leave that view out.", .advanced = true, .fallback = {false}},
        {.name = "extra", .label = "Extra", .type = boolean, .help = "Show this view beside the default ones, not in their place.", .advanced = true, .fallback = {false}},
        layer_key()}};
}
// clang-format on

/// Calls `visit(key name, member)` for each member.
template <class Any, class Visit>
void for_each_key(Any& object, Visit visit) {
    if constexpr (std::is_same_v<std::remove_const_t<Any>, View>) {
        visit("based_on", object.based_on);
        visit("hidden", object.hidden);
        visit("extra", object.extra);
        visit("kind", object.kind);
        visit("title", object.title);
        visit("page", object.page);
        visit("cell", object.cell);
        visit("labels", object.labels);
        visit("link", object.link);
        visit("x_scale", object.x_scale);
        visit("x_range", object.x_range);
        visit("y_range", object.y_range);
        visit("crop", object.crop);
        visit("camera", object.camera);
        visit("layer", object.layers);
    } else {
        visit("type", object.type);
        visit("data", object.data);
        visit("file", object.file);
        visit("label", object.label);
        visit("index", object.index);
        visit("x", object.x);
        visit("error", object.error);
        visit("columns", object.columns);
        visit("cut", object.cut);
        visit("part", object.part);
        visit("scale", object.scale);
        visit("range", object.range);
        visit("colormap", object.colour_map);
        visit("color", object.colour);
        visit("color_by", object.colour_by);
        visit("color_range", object.colour_range);
        visit("line", object.line);
        visit("width", object.width);
        visit("marked", object.marked);
        visit("marker", object.marker);
        visit("level", object.level);
        visit("levels", object.levels);
        visit("planes", object.planes);
    }
}

template <class T>
void take(const Key& key, const Setting& setting, T& into) {
    if constexpr (std::is_enum_v<T>) {
        into = static_cast<T>(std::ranges::find(key.choices, setting.text()) - key.choices.begin());
    } else if constexpr (std::is_same_v<T, double>) {
        into = key.type == integer ? static_cast<double>(setting.count()) : setting.number();
    } else if constexpr (std::is_same_v<T, bool>) {
        into = setting.flag();
    } else if constexpr (std::is_same_v<T, std::string>) {
        if (key.type != data) into = setting.text();
    } else if constexpr (std::is_aggregate_v<T>) {
        for_each_key(into, [&](const char* name, auto& member) {
            if (setting[name].given) take(key.member(name), setting[name], member);
        });
    } else {
        for (const Setting& item : setting.items) take(key, item, into.emplace_back());
    }
}

template <class T>
Value changed_keys(const Key& key, const T& object, const T& plain);

template <class T>
Value value_of(const Key& key, const T& object) {
    if constexpr (std::is_enum_v<T>) {
        return {key.choices[static_cast<std::size_t>(object)]};
    } else if constexpr (std::is_arithmetic_v<T>) {
        return {object};
    } else if constexpr (std::is_same_v<T, std::string>) {
        if (key.type == data && !object.empty()) return *parse_toml("file = " + object, "").find("file");
        std::int64_t number = 0;
        const auto [end, error] = std::from_chars(object.data(), object.data() + object.size(), number);
        return key.type == index && error == std::errc() && *end == '\0' ? Value{number} : Value{object};
    } else if constexpr (std::is_aggregate_v<T>) {
        return changed_keys(key, object, T());
    } else {
        Value::List items;
        for (const auto& item : object) items.push_back(value_of(key, item));
        return {items};
    }
}

template <class T>
Value changed_keys(const Key& key, const T& object, const T& plain) {
    std::map<std::string, std::string> defaults;
    for_each_key(plain, [&](const char* name, const auto& member) {
        defaults[name] = to_toml(value_of(key.member(name), member));
    });
    Value::Table entries;
    for_each_key(object, [&](const char* name, const auto& member) {
        if (Value value = value_of(key.member(name), member); to_toml(value) != defaults[name])
            entries.push_back({name, std::move(value)});
    });
    return {entries};
}

void require_count(const Setting& setting, std::initializer_list<std::size_t> counts) {
    if (!setting.items.empty() && std::ranges::count(counts, setting.items.size()) == 0) {
        setting.refuse(
            fmt::format("this takes {} numbers, and has {}", fmt::join(counts, " or "), setting.items.size()),
            "Give that many, or remove the key.");
    }
}

void require_range(const Setting& setting, Scale scale) {
    require_count(setting, {2});
    if (setting.items.empty()) return;
    if (setting.items[0].number() >= setting.items[1].number())
        setting.refuse("the range is empty", "Give the lower end first.");
    if (scale != Scale::linear && setting.items[0].number() <= 0)
        setting.refuse("a logarithmic range cannot reach 0",
                       "Give two positive values. For decibels, write the unit, as in -90 dB.");
}

void check(const Setting& keys, const View& view) {
    if (view.hidden && view.based_on.empty())
        keys["hidden"].refuse("this hides no default view", "Add `based_on`, or remove the view.");
    require_count(keys["cell"], {2, 4});
    if (view.cell.size() == 4 && view.cell[2] * view.cell[3] == 0)
        keys["cell"].refuse("the cell is empty", "Make it span more than 0 rows and columns.");
    require_count(keys["camera"], {3});
    if (!view.camera.empty() && view.camera[2] <= 0)
        keys["camera"].refuse("the zoom is not positive", "Use 1 to show the whole scene.");
    const bool is_chart = kind_of(view) == Kind::chart;
    require_range(keys["x_range"], is_chart ? view.x_scale : Scale::linear);
    require_range(keys["y_range"], is_chart && !view.layers.empty() ? view.layers[0].scale : Scale::linear);
    for (std::size_t k = 0; k < view.layers.size(); ++k) {
        const Setting& layer = keys["layer"].items[k];
        if (view.layers[k].data.empty())
            layer["data"].refuse("this key is missing", "Add a dataset or a formula, or a `file`.");
        if (!suits(view.layers[k].type, kind_of(view))) {
            layer["type"].refuse(
                fmt::format("a view of kind `{}` cannot draw this",
                            view_key().member("kind").choices[static_cast<std::size_t>(kind_of(view))]),
                "Change the type, or give the layer a view of its own.");
        }
        require_range(layer["range"], view.layers[k].scale);
        require_range(layer["color_range"], Scale::linear);
        require_count(layer["cut"], {4});
        require_count(layer["planes"], {3});
        const std::size_t coordinates = kind_of(view) == Kind::scene ? 3 : 2;
        require_count(layer["columns"], {coordinates, coordinates + 1});
    }
}

}  // namespace

const Key& view_key() {
    static const Key key = declare_view();
    return key;
}

const std::string& name_of(Layer::Type type) {
    return view_key().member("layer").member("type").choices[static_cast<std::size_t>(type)];
}

bool suits(Layer::Type type, Kind kind) {
    const bool goes_anywhere = type == Layer::Type::points || type == Layer::Type::path;
    return default_view_kind(type) == kind || (goes_anywhere && kind != Kind::table) ||
           (default_view_kind(type) == Kind::chart && kind == Kind::map);
}

View read_view(const Value& table, const Place& place, const Scope& parameters, const std::filesystem::path& folder) {
    // The file is read when it is drawn, so that its absence stops no run.
    const auto only_describe = [](const Value& source, const Key& key, const Place& where) {
        describe_source(source, key, where, {});
        return LabelledData{shared({})};
    };
    Key key = view_key();
    key.form = Key::Form::one;
    const Setting bound = bind(key, with_plain_limits(table, parameters), place,
                               {.file = place.file, .parameters = parameters, .read_data = only_describe});
    View view;
    take(key, bound, view);
    for (std::size_t k = 0; k < view.layers.size(); ++k) {
        const Value& layers = *table.find("layer");
        const Value* file =
            (layers.as<Value::List>() != nullptr ? *layers.find(std::to_string(k)) : layers).find("file");
        if (file == nullptr) continue;
        Layer& layer = view.layers[k];
        layer.file = to_toml(*file);
        layer.folder = folder;
        if (layer.data.empty()) layer.data = file_y;
    }
    check(bound, view);
    return view;
}

Value table_of(const View& view, const View& plain) {
    return changed_keys(view_key(), view, plain);
}

}  // namespace orrery
