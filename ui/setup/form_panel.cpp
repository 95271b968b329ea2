#include "ui/setup/form_panel.hpp"

#include <QInputDialog>

#include <QScrollBar>
#include <QTimer>
#include <QToolButton>
#include <utility>

#include "app/project/project.hpp"
#include "compute/base/text.hpp"
#include "ui/strings.hpp"

namespace orrery::ui {
namespace {

KeyPath below(KeyPath path, const std::string& name) {
    path.push_back(name);
    return path;
}

template <class Action>
QToolButton* small_button(const QString& text, const QString& meaning, const Action& action) {
    auto* button = new QToolButton;
    button->setText(text);
    button->setAutoRaise(true);
    button->setToolTip(as_rich_text(meaning));
    button->setAccessibleName(meaning);
    QObject::connect(button, &QToolButton::clicked, button, action);
    return button;
}

QHBoxLayout* side_by_side(QWidget* stretching, QWidget* button) {
    auto* layout = new QHBoxLayout;
    layout->setSpacing(2);
    layout->addWidget(stretching, 1);
    layout->addWidget(button, 0, Qt::AlignTop);
    return layout;
}

template <class Widget>
Widget* in_bold(Widget* widget) {
    QFont font = widget->font();
    font.setBold(true);
    widget->setFont(font);
    return widget;
}

}  // namespace

FormPanel::FormPanel(Document& document) : document_(document) {
    setWidgetResizable(true);
    setFrameShape(QFrame::NoFrame);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    connect(&document, &Document::changed, this, &FormPanel::refresh);
    connect(&document, &Document::replaced, this, [this] {
        opened_.clear();
        showing_all_.clear();
        rebuild();
        verticalScrollBar()->setValue(0);
    });
}

void FormPanel::list_item(std::vector<Row>& rows, const Key& table, const KeyPath& path) const {
    bool some_hidden = false;
    for (const Key& key : table.members) {
        bool applies = true;
        if (const auto& [sibling, choices] = key.only_when; !sibling.empty()) {
            const Value* chosen = document_.tree().find(below(path, sibling));
            const auto* text = (chosen != nullptr ? *chosen : table.member(sibling).fallback).as<std::string>();
            applies = text != nullptr && std::ranges::count(choices, lower_case(*text)) > 0;
        }
        const bool given = document_.tree().find(below(path, key.name)) != nullptr;
        const bool being_edited =
            focusWidget() != nullptr && focusWidget()->objectName() == qt(joined(below(path, key.name), "."));
        const bool shown = given || being_edited || (applies && (!key.advanced || showing_all_.contains(path)));
        if (shown) rows.push_back({Row::Kind::field, key.label, &key, below(path, key.name)});
        some_hidden = some_hidden || (applies && !shown);
    }
    if (some_hidden) rows.push_back({Row::Kind::show_all, "More keys…", &table, path});
}

void FormPanel::list_table(std::vector<Row>& rows, const Key& table, const KeyPath& path) const {
    std::string section;
    for (const Key& key : table.members) {
        const KeyPath own = below(path, key.name);
        const bool is_items = key.type == Key::Type::table, is_entries = key.form == Key::Form::named;
        const std::string wanted = is_items || is_entries ? key.label : (key.group.empty() ? table.label : key.group);
        if (std::exchange(section, wanted) != wanted) rows.push_back({Row::Kind::section, wanted});
        const Value* value = document_.tree().find(own);
        if (is_entries) {
            const auto* entries = value != nullptr ? value->as<Value::Table>() : nullptr;
            for (const auto& entry : entries != nullptr ? *entries : Value::Table())
                rows.push_back({Row::Kind::entry, entry.name, &key, below(own, entry.name)});
            rows.push_back({Row::Kind::add_entry, "Add…", &key, own});
        } else if (is_items) {
            for (std::size_t k = 0; value != nullptr && value->find(std::to_string(k)) != nullptr; ++k) {
                rows.push_back(
                    {Row::Kind::item, key.name + " " + std::to_string(k), &key, below(own, std::to_string(k))});
                list_item(rows, key, below(own, std::to_string(k)));
            }
            rows.push_back({Row::Kind::add_item, "Add a " + key.name, &key, own});
        } else {
            rows.push_back({Row::Kind::field, key.label, &key, own});
        }
    }
}

std::vector<FormPanel::Row> FormPanel::list_rows() const {
    static const Key head{.members = {project_keys().member("title"), project_keys().member("parameters")}};
    std::vector<Row> rows;
    list_table(rows, head, {});
    const Value* name = document_.tree().find("model");
    for (const Model& model : all_models()) {
        if (name != nullptr && lower_case(to_toml(*name)) == toml_string(model.name))
            list_table(rows, model.setup, {"setup"});
    }
    list_table(rows, project_keys().member("compute"), {"compute"});
    return rows;
}

void FormPanel::refresh() {
    if (list_rows() != rows_) rebuild();
    for (Field* field : fields_) field->refresh();
    widget()->setEnabled(document_.parses());
}

void FormPanel::rebuild() {
    const QString focused =
        focusWidget() != nullptr && focusWidget()->hasFocus() ? focusWidget()->objectName() : QString();
    const int scrolled = verticalScrollBar()->value();
    rows_ = list_rows();
    fields_.clear();
    marked_ = nullptr;

    auto* page = new QWidget;
    auto* column = new QVBoxLayout(page);
    column->setContentsMargins(4, 4, 8, 4);
    column->setSpacing(2);
    QFormLayout* form = nullptr;
    for (std::size_t k = 0; k < rows_.size(); ++k) {
        if (rows_[k].kind == Row::Kind::section) {
            form = add_section(*column, k);
        } else {
            add_row(*form, rows_[k]);
        }
    }
    column->addStretch();
    page->setEnabled(document_.parses());

    // Later: one of its buttons may be what called.
    if (QWidget* old = takeWidget()) old->deleteLater();
    setWidget(page);
    verticalScrollBar()->setValue(scrolled);
    if (auto* again = focused.isEmpty() ? nullptr : page->findChild<QWidget*>(focused)) again->setFocus();
}

QFormLayout* FormPanel::add_section(QLayout& column, std::size_t first_row) {
    const std::string title = rows_[first_row].label;
    bool has_values = false;
    for (std::size_t k = first_row + 1; k < rows_.size() && rows_[k].kind != Row::Kind::section; ++k) {
        has_values = has_values || document_.tree().find(rows_[k].path) != nullptr;
    }
    auto* header = in_bold(new QToolButton);
    auto* body = new QWidget;
    column.addWidget(header);
    column.addWidget(body);
    header->setText(qt(title));
    header->setAutoRaise(true);
    header->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    header->setIconSize({10, 10});
    const auto set_open = [this, header, body, title](bool open) {
        opened_[title] = open;
        body->setVisible(open);
        header->setArrowType(open ? Qt::DownArrow : Qt::RightArrow);
    };
    connect(header, &QToolButton::clicked, this, [body, set_open] { set_open(body->isHidden()); });
    set_open(opened_.contains(title) ? opened_[title] : has_values);

    auto* form = new QFormLayout(body);
    form->setContentsMargins(16, 0, 0, 6);
    form->setVerticalSpacing(3);
    return form;
}

void FormPanel::add_row(QFormLayout& form, const Row& row) {
    const QString label = qt(row.label);
    const auto remove_button = [&] {
        return small_button("×", "Remove " + label, [this, path = row.path] { document_.set(path, ""); });
    };
    const auto add_button = [&](const auto& action) { form.addRow(small_button(label, qt(row.key->help), action)); };
    switch (row.kind) {
    case Row::Kind::item:
        form.addRow(side_by_side(in_bold(plain_label(label.left(1).toUpper() + label.mid(1))), remove_button()));
        return;
    case Row::Kind::add_entry: add_button([this, path = row.path] { add_entry(path); }); return;
    case Row::Kind::add_item: add_button([this, path = row.path] { document_.append_table(path); }); return;
    case Row::Kind::show_all:
        add_button([this, path = row.path] {
            showing_all_.insert(path);
            rebuild();
        });
        return;
    default: break;
    }
    auto* field = fields_.emplace_back(new Field(document_, *row.key, row.path));
    const int width = 8 * fontMetrics().height();  // One column of labels through all sections.
    QLabel* name = plain_label(fontMetrics().elidedText(label, Qt::ElideRight, width));
    name->setFixedSize(width, field->editor()->sizeHint().height());
    name->setToolTip(field->editor()->toolTip());
    if (row.kind == Row::Kind::entry) {
        form.addRow(name, side_by_side(field, remove_button()));
    } else {
        form.addRow(name, field);
    }
    form.addRow(field->error_label());
    field->show_error({});
}

void FormPanel::add_entry(const KeyPath& table) {
    const KeyPath path = below(table, QInputDialog::getText(this, "Add", "Name:").trimmed().toStdString());
    if (path.back().empty()) return;
    if (document_.tree().find(path) == nullptr) document_.set(path, "0");
    if (auto* editor = widget()->findChild<QWidget*>(qt(joined(path, ".")))) editor->setFocus();
}

void FormPanel::show_error(const std::optional<InputError>& error) {
    marked_ = nullptr;
    for (Field* field : fields_) {
        const bool named = error && (error->place().key + ".").starts_with(joined(field->path(), ".") + ".");
        field->show_error(named ? qt(error->cause() + ". " + error->mend()) : QString());
        if (named) marked_ = field;
    }
}

bool FormPanel::reveal_error() {
    if (marked_ == nullptr) return false;
    marked_->parentWidget()->show();
    marked_->setFocus();
    QTimer::singleShot(0, marked_, [this, field = marked_] { ensureWidgetVisible(field, 0, 100); });
    return true;
}

}  // namespace orrery::ui
