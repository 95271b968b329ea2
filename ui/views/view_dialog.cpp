#include "ui/views/view_dialog.hpp"

#include <QDialogButtonBox>
#include <QVBoxLayout>

#include "app/views/view_keys.hpp"
#include "ui/setup/form_panel.hpp"

namespace orrery::ui {

ViewDialog::ViewDialog(ViewSet& views, std::size_t index, const QStringList& names, QWidget* parent) : QDialog(parent) {
    setWindowTitle("View settings");
    setAttribute(Qt::WA_DeleteOnClose);
    const View before = views[index];
    static const Key table = [] {
        Key key = view_key();
        key.label = "View";
        std::ranges::rotate(key.members, key.members.end() - 1);  // Put the layers first.
        return key;
    }();
    auto* form =
        new FormPanel(keys_, {.tables = [](const Value&) { return std::vector<FormTable>{{&table, {"view", "0"}}}; },
                              .names = [names](const Value&, const Key&) { return names; }});
    form_ = form;
    keys_.reset(with_views("", {before}), {});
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
            apply(read_views(keys_.tree(), "").at(0));
            form->show_error({});
            return true;
        } catch (const InputError& error) {
            form->show_error(error);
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
