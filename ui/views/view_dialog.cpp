#include "ui/views/view_dialog.hpp"

#include <QDialogButtonBox>
#include <QVBoxLayout>

#include "app/project/project.hpp"
#include "app/views/axis_limits.hpp"
#include "app/views/project_views.hpp"
#include "app/views/view_keys.hpp"
#include "compute/base/text.hpp"
#include "ui/setup/form_panel.hpp"

namespace orrery::ui {
namespace {

/// After a layer's type has changed, the keys of the earlier type would be errors.
Value without_stale_keys(Value tree) {
    for (std::size_t k = 0; tree.find(KeyPath{"view", "0", "layer", std::to_string(k)}) != nullptr; ++k) {
        const std::string path = "view.0.layer." + std::to_string(k) + ".",
                          type = choice_in(tree, split(path + "type", '.'), "line");
        for (const Key& key : view_key().member("layer").members) {
            if (!key.only_when.key.empty() && std::ranges::count(key.only_when.choices, type) == 0)
                set_in(tree, path + key.name, {});
        }
    }
    return tree;
}

std::string with_limits_as_shown(std::string text, const View& view, const Drawing* drawing) {
    if (drawing == nullptr || drawing->problem || view.layers.empty()) return text;
    const auto rewrite = [&](const KeyPath& path, const std::vector<double>& limits, const PlotAxis& plot_axis) {
        Value::List shown;
        for (const double limit : limits) shown.push_back(limit_as_shown(limit, plot_axis.units, plot_axis.scale));
        if (!shown.empty()) text = with_value(text, path, to_toml({shown}));
    };
    rewrite({"view", "0", "x_range"}, view.x_range, drawing->axes[0]);
    rewrite({"view", "0", "y_range"}, view.y_range, drawing->axes[1]);
    rewrite({"view", "0", "layer", "0", "range"}, view.layers[0].range,
            drawing->bar ? drawing->bar->plot_axis : drawing->axes[1]);
    return text;
}

}  // namespace

ViewDialog::ViewDialog(ViewSet& views, std::size_t index, const QStringList& names, const Drawing* drawing,
                       QWidget* parent)
    : QDialog(parent) {
    setWindowTitle("View settings");
    setAttribute(Qt::WA_DeleteOnClose);
    View before = views[index];
    before.based_on.clear();
    before.extra = false;
    static const Key table = [] {
        Key key = view_key();
        key.label = "View";
        std::erase_if(key.members, [](const Key& member) {
            return member.name == "based_on" || member.name == "hidden" || member.name == "extra";
        });
        for (Key& member : key.members) member.group = member.advanced ? "Layout" : "";
        std::ranges::stable_partition(key.members, [](const Key& member) { return !member.advanced; });
        Key& layers = *std::ranges::find(key.members, "layer", &Key::name);
        layers.new_item = R"({ data = "" })";
        return key;
    }();
    auto* form =
        new FormPanel(keys_, {.tables = [](const Value&) { return std::vector<FormTable>{{&table, {"view", "0"}}}; },
                              .names = [names](const Value&, const Key&) { return names; }});
    form_ = form;
    keys_.reset(with_limits_as_shown(with_views("", {before}), before, drawing), views.project_path());
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    auto* layout = new QVBoxLayout(this);
    layout->addWidget(form);
    layout->addWidget(buttons);
    resize(28 * fontMetrics().height(), 36 * fontMetrics().height());

    const auto apply = [&views, index](const View& edited) {
        views.change(index, [&](View& view) { view = edited; }, "view settings");
    };
    const auto is_valid = [this, form, apply] {
        try {
            apply(views_of(without_stale_keys(keys_.tree()), nullptr, keys_.path().parent_path()).at(0));
            form->show_errors({});
            return true;
        } catch (const InputError& error) {
            form->show_errors({error});
            return false;
        }
    };
    connect(&keys_, &Document::changed, this, is_valid);
    connect(buttons, &QDialogButtonBox::accepted, this, [this, form, is_valid] {
        if (is_valid()) accept();
        form->reveal_error();
    });
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    connect(this, &QDialog::rejected, this, [apply, before] { apply(before); });
}

// The form refers to the keys, so destroy it first.
ViewDialog::~ViewDialog() {
    delete form_;
}

}  // namespace orrery::ui
