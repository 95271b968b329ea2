#include "app/views/view_keys.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "app/project/changes.hpp"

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
        {.name = "data", .label = "Data", .type = text, .help = "A dataset, or a formula of datasets and parameters.", .required = true, .variables = "datasets"},
        {.name = "index", .label = "Index", .type = index, .form = list,
         .help = "For each dimension from the first: a number, `@1.5` for the point nearest to 1.5, `:` to plot along"
                 " it, `frame` for the timeline, or a selector's name.",
         .when_absent = "suited to the type"},
        {.name = "part", .label = "Part", .type = choice, .help = "The part of complex data to show; `auto` shows `abs`.", .fallback = {"auto"},
         .choices = {"auto", "real", "imag", "abs", "abs2", "phase"}},
        {.name = "scale", .label = "Scale", .type = choice, .help = "The scale of the values; `db` is 10 log₁₀. A chart uses the scale of its first layer.",
         .fallback = {"linear"}, .choices = {"linear", "log", "db"}},
        {.name = "range", .label = "Range", .form = list, .help = "The lowest and highest values shown, before the scale is applied.", .when_absent = "follows the data"},
        {.name = "label", .label = "Legend", .type = text, .help = "The layer's name in the legend. A single space leaves it out."},
        {.name = "colormap", .label = "Colour map", .type = choice, .help = "`auto`: cyclic for a phase, diverging for values of both signs, else sequential.",
         .advanced = true, .fallback = {"auto"}, .choices = {"auto", "sequential", "heat", "grey", "diverging", "cyclic"}},
        {.name = "color", .label = "Colour", .type = text, .help = "The colour of lines, points and plain surfaces: `#0072b2`, or a name such as `red`.",
         .advanced = true, .when_absent = "the next in the palette"},
        {.name = "x", .label = "x", .type = text, .help = "A dataset or a formula for the horizontal coordinate.", .advanced = true,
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
    return {.name = "view", .label = "Views", .type = table, .form = list, .help = "Saved views, which replace the model's.", .members = {
        {.name = "title", .label = "Title", .type = text, .help = "Shown above the view."},
        {.name = "kind", .label = "Kind", .type = choice, .help = "`auto` follows the first layer.", .fallback = {"auto"},
         .choices = {"auto", "chart", "2d", "3d", "table"}},
        {.name = "labels", .label = "Labels", .type = text, .form = list, .help = "Labels for x, y and so on, then for the colour bar. An empty one keeps the default.",
         .when_absent = "from the data"},
        {.name = "page", .label = "Page", .type = text, .help = "The tab that shows the view.", .when_absent = "one page for all"},
        {.name = "cell", .label = "Cell", .form = list, .help = "The view's row and column, and optionally how many of each it spans. Fractions are allowed.",
         .advanced = true, .when_absent = "an even grid", .least = 0, .most = 1e6},
        {.name = "link", .label = "Link", .type = text, .help = "Views with the same link name zoom, pan and rotate together.", .advanced = true},
        {.name = "x_scale", .label = "x scale", .type = choice, .help = "The scale of a chart's x axis.", .advanced = true, .fallback = {"linear"}, .choices = {"linear", "log", "db"}},
        {.name = "x_range", .label = "x range", .form = list, .help = "The range of x that is shown.", .advanced = true, .when_absent = "all"},
        {.name = "y_range", .label = "y range", .form = list, .help = "The range of y that is shown.", .advanced = true, .when_absent = "all"},
        {.name = "crop", .label = "Crop", .type = boolean, .help = "Without a range, show only the part of each axis where the model finds significant values.",
         .advanced = true, .fallback = {false}},
        {.name = "camera", .label = "Camera", .form = list, .help = "The camera of a 3-D view: azimuth and elevation in degrees, and zoom.",
         .advanced = true, .when_absent = "−60, 25, 1"},
        layer_key()}};
}
// clang-format on

/// Calls `visit(key name, member)` for each member.
template <class Any, class Visit>
void for_each_key(Any& object, Visit visit) {
    if constexpr (std::is_same_v<std::remove_const_t<Any>, View>) {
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
        into = setting.text();
    } else if constexpr (std::is_aggregate_v<T>) {
        for_each_key(into, [&](const char* name, auto& member) {
            if (setting[name].given) take(key.member(name), setting[name], member);
        });
    } else {
        for (const Setting& item : setting.items) take(key, item, into.emplace_back());
    }
}

template <class T>
Value value_of(const Key& key, const T& object) {
    if constexpr (std::is_enum_v<T>) {
        return {key.choices[static_cast<std::size_t>(object)]};
    } else if constexpr (std::is_arithmetic_v<T>) {
        return {object};
    } else if constexpr (std::is_same_v<T, std::string>) {
        std::int64_t number = 0;
        const auto [end, error] = std::from_chars(object.data(), object.data() + object.size(), number);
        return key.type == index && error == std::errc() && *end == '\0' ? Value{number} : Value{object};
    } else if constexpr (std::is_aggregate_v<T>) {
        const T plain;
        std::map<std::string, std::string> defaults;
        for_each_key(plain, [&](const char* name, const auto& member) {
            if (!key.member(name).required) defaults[name] = to_toml(value_of(key.member(name), member));
        });
        Value::Table entries;
        for_each_key(object, [&](const char* name, const auto& member) {
            if (Value value = value_of(key.member(name), member); to_toml(value) != defaults[name])
                entries.push_back({name, std::move(value)});
        });
        return {entries};
    } else {
        Value::List items;
        for (const auto& item : object) items.push_back(value_of(key, item));
        return {items};
    }
}

void require_count(const Setting& setting, std::initializer_list<std::size_t> counts) {
    if (setting.given && std::ranges::count(counts, setting.items.size()) == 0) {
        setting.refuse(
            fmt::format("this takes {} numbers, and has {}", fmt::join(counts, " or "), setting.items.size()),
            "Give that many, or remove the key.");
    }
}

void require_range(const Setting& setting, Scale scale) {
    require_count(setting, {2});
    if (!setting.given) return;
    if (setting.items[0].number() >= setting.items[1].number())
        setting.refuse("the range is empty", "Give the lower end first.");
    if (scale != Scale::linear && setting.items[0].number() <= 0)
        setting.refuse("a logarithmic range cannot reach 0", "Give two positive values, before the scale is applied.");
}

void check(const Setting& keys, const View& view) {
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

std::vector<View> read_views(const Value& project, const std::string& file) {
    const Value* written = project.find("view");
    if (written == nullptr) return {};
    BindContext context{.file = file};
    if (const Value* parameters = project.find("parameters"))
        context.parameters = bind_parameters(*parameters, file, true).values;
    const Setting bound = bind(view_key(), *written, place_of(*written, "view", {file}, file), context);
    std::vector<View> views;
    take(view_key(), bound, views);
    for (std::size_t k = 0; k < views.size(); ++k) check(bound.items[k], views[k]);
    return views;
}

std::string with_views(const std::string& text, const std::vector<View>& views) {
    const auto as_written = [](const std::vector<View>& some) {
        return some.empty() ? Value() : value_of(view_key(), some);
    };
    const Value tree = parse_toml(text, "");
    // A single table may stand for a list of one, but its keys then have different paths.
    const Value* written = tree.find("view");
    const auto is_list = [](const Value* value) { return value == nullptr || value->as<Value::List>() != nullptr; };
    const bool all_lists =
        written == nullptr ||
        (is_list(written) && std::ranges::all_of(*written->as<Value::List>(),
                                                 [&](const Value& view) { return is_list(view.find("layer")); }));
    if (!all_lists || views.empty())
        return with_changes(without_value(text, {"view"}), {"view"}, {}, as_written(views));
    return with_changes(text, {"view"}, as_written(read_views(tree, "")), as_written(views));
}

}  // namespace orrery
