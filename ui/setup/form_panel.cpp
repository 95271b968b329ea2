#include "ui/setup/form_panel.hpp"

#include <QInputDialog>
#include <QMenu>
#include <QScrollBar>
#include <QTimer>

#include "app/study/study_edits.hpp"
#include "compute/base/text.hpp"
#include "ui/icons.hpp"

#include <QCheckBox>
#include "ui/setup/parameter_row.hpp"

namespace orrery::ui {
namespace {

using Kind = FormRow::Kind;

}  // namespace

FormPanel::FormPanel(Document& document, FormSource source) : document_(document), source_(std::move(source)) {
    setWidgetResizable(true);
    setFrameShape(QFrame::NoFrame);
    setFocusPolicy(Qt::NoFocus);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    fold_long_lists();
    rebuild();
    connect(&document, &Document::changed, this, &FormPanel::refresh);
    connect(&document, &Document::replaced, this, [this] {
        opened_.clear();
        filter_.showing_all.clear();
        fold_long_lists();
        errors_.clear();
        planned_ = {};
        with_sliders_.clear();
        rebuild();
        verticalScrollBar()->setValue(0);
    });
}

void FormPanel::search(const QString& words) {
    filter_.search = words.trimmed();
    rebuild();
}

std::vector<FormRow> FormPanel::list_rows() {
    const bool is_typing = focusWidget() != nullptr && focusWidget()->hasFocus();
    filter_.being_edited = is_typing ? focusWidget()->objectName().toStdString() : "";
    return rows_of(source_.tables(document_.tree()), document_.tree(), filter_);
}

void FormPanel::fold_long_lists() {
    filter_.folded.clear();
    for (const FormRow& row : list_rows()) {
        if (row.kind != Kind::item || row.key->summary.empty()) continue;
        if (document_.tree().find(below({row.path.begin(), row.path.end() - 1}, "2")) != nullptr)
            filter_.folded.insert(row.path);
    }
}

void FormPanel::refresh() {
    if (list_rows() != rows_) rebuild();
    for (Field* field : fields_) field->refresh();
    for (const auto& [button, row] : headings_) button->setText(heading_of(row, document_.tree()).replace("&", "&&"));
    widget()->setEnabled(document_.parses());
}

void FormPanel::rebuild() {
    const int scrolled = verticalScrollBar()->value();
    const auto* typing = qobject_cast<TextBox*>(focusWidget());
    const int cursor = typing != nullptr ? typing->textCursor().position() : 0;
    rows_ = list_rows();
    fields_.clear();
    headings_.clear();

    auto* page = new QWidget;
    auto* column = new QVBoxLayout(page);
    column->setContentsMargins(4, 2, 6, 4);
    column->setSpacing(1);
    QFormLayout* form = nullptr;
    for (std::size_t k = 0; k < rows_.size(); ++k) {
        if (rows_[k].kind == Kind::section) {
            form = add_section(*column, k);
        } else {
            add_row(*form, rows_[k]);
        }
    }
    if (rows_.empty()) column->addWidget(secondary_label("No key matches."), 0, Qt::AlignCenter);
    column->addStretch(1);
    page->setEnabled(document_.parses());
    show_errors(errors_);
    show_planned(planned_);

    // Deferred, since the caller may be one of its buttons.
    if (QWidget* old = takeWidget()) old->deleteLater();
    setWidget(page);
    verticalScrollBar()->setValue(scrolled);
    auto* again = filter_.being_edited.empty() ? nullptr : page->findChild<QWidget*>(qt(filter_.being_edited));
    if (again != nullptr) again->setFocus();
    if (auto* box = qobject_cast<TextBox*>(again)) {
        QTextCursor place = box->textCursor();
        place.movePosition(QTextCursor::NextCharacter, QTextCursor::MoveAnchor, cursor);
        box->setTextCursor(place);
    }
}

QWidget* FormPanel::table_switch(const FormRow& row, const QString& text) {
    auto* box = new QCheckBox(text);
    box->setObjectName(qt(joined(row.path, ".")));
    box->setAccessibleName("Use " + qt(row.label));
    box->setToolTip(as_rich_text(qt(row.key->help)));
    const auto follow = [this, box, path = row.path] { box->setChecked(document_.tree().find(path) != nullptr); };
    follow();
    connect(&document_, &Document::changed, box, follow);
    connect(box, &QCheckBox::clicked, this, [this, row](bool on) {
        opened_[row.label] = true;
        document_.set(row.path, on ? row.key->new_item : "");
    });
    return box;
}

QFormLayout* FormPanel::add_section(QLayout& column, std::size_t first_row) {
    const std::string title = rows_[first_row].label;
    bool has_values = false;
    for (std::size_t k = first_row + 1; k < rows_.size() && rows_[k].kind != Kind::section; ++k)
        has_values = has_values || document_.tree().find(rows_[k].path) != nullptr;
    auto* header = in_bold(new QToolButton);
    auto* body = new QWidget;
    auto* top = new QWidget;
    auto* across = new QHBoxLayout(top);
    across->setContentsMargins({});
    across->addWidget(header);
    across->addStretch();
    if (const FormRow& own = rows_[first_row]; own.key != nullptr) across->addWidget(table_switch(own, "On"));
    column.addWidget(top);
    column.addWidget(body);
    header->setText(qt(title));
    header->setAutoRaise(true);
    header->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    header->setIconSize({10, 10});
    const auto set_open = [header, body](bool open) {
        body->setVisible(open);
        header->setArrowType(open ? Qt::DownArrow : Qt::RightArrow);
    };
    connect(header, &QToolButton::clicked, this,
            [this, title, body, set_open] { set_open(opened_[title] = body->isHidden()); });
    set_open(!filter_.search.isEmpty() || opened_.try_emplace(title, has_values).first->second);

    auto* form = new QFormLayout(body);
    form->setContentsMargins(14, 0, 0, 6);
    form->setVerticalSpacing(3);
    return form;
}

void FormPanel::add_row(QFormLayout& form, const FormRow& row) {
    const auto add_button = [&](const auto& action) {
        auto* button = new QToolButton;
        button->setText(qt(row.label));
        button->setAutoRaise(true);
        button->setToolTip(as_rich_text(qt(row.key->help)));
        button->setObjectName(qt("more " + joined(row.path, ".")));
        connect(button, &QToolButton::clicked, this, action);
        form.addRow(button);
    };
    switch (row.kind) {
    case Kind::item: add_item_header(form, row); break;
    case Kind::table: form.addRow(table_switch(row, qt(row.label))); break;
    case Kind::add_entry: add_button([this, row] { add_entry(row); }); break;
    case Kind::add_item:
        add_button([this, row] {
            document_.try_edit([&] { return with_table_appended(document_.text(), row.path, row.key->new_item); });
        });
        break;
    case Kind::show_all:
        add_button([this, path = row.path] {
            filter_.showing_all.insert(path);
            rebuild();
        });
        break;
    default: add_field(form, row);
    }
}

void FormPanel::add_item_header(QFormLayout& form, const FormRow& row) {
    const QString label = qt(row.label);
    const KeyPath list(row.path.begin(), row.path.end() - 1);
    const int place = std::stoi(row.path.back());
    auto* header = new QHBoxLayout;
    header->setSpacing(0);
    auto* heading = in_bold(new QToolButton);
    heading->setText(heading_of(row, document_.tree()).replace("&", "&&"));
    heading->setObjectName(qt("fold " + joined(row.path, ".")));
    heading->setToolTip("Show or hide its keys");
    heading->setAutoRaise(true);
    heading->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    heading->setIconSize({8, 8});
    heading->setArrowType(filter_.folded.contains(row.path) ? Qt::RightArrow : Qt::DownArrow);
    heading->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    connect(heading, &QToolButton::clicked, this, [this, path = row.path] {
        if (filter_.folded.erase(path) == 0) filter_.folded.insert(path);
        rebuild();
    });
    headings_.emplace_back(heading, row);
    header->addWidget(heading, 1);
    const auto add = [&](Icon which, const QString& meaning, int item,
                         std::string (*edit)(const std::string&, const KeyPath&)) {
        const KeyPath path = below(list, std::to_string(item));
        header->addWidget(icon_button(which, meaning.arg(label), [this, path, edit] {
            document_.try_edit([&] { return edit(document_.text(), path); });
        }));
    };
    add(Icon::up, "Move %1 up", place - 1, with_item_moved_down);
    add(Icon::down, "Move %1 down", place, with_item_moved_down);
    add(Icon::duplicate, "Duplicate %1", place, with_item_duplicated);
    add(Icon::close, "Remove %1", place, without_value);
    header->itemAt(1)->widget()->setEnabled(place > 0);
    // Whether an item is the last one changes only when the rows do.
    header->itemAt(2)->widget()->setEnabled(document_.tree().find(below(list, std::to_string(place + 1))) != nullptr);
    form.addRow(header);
}

void FormPanel::add_field(QFormLayout& form, const FormRow& row) {
    const QString label = qt(row.label);
    auto* field = fields_.emplace_back(new Field(document_, *row.key, row.path, [this, key = row.key] {
        return source_.names ? source_.names(document_.tree(), *key) : QStringList();
    }));
    if (can_sweep(document_.tree(), row.path))
        field->extend_menu([this, path = row.path](QMenu& menu) { offer_studies(menu, path); });
    const bool is_parameter = row.path[0] == "parameters";
    if (is_parameter && form.rowCount() == 0) form.addRow(ParameterRow::headings(document_));
    if (row.key->paragraphs || is_parameter) {
        form.addRow(is_parameter ? static_cast<QWidget*>(new ParameterRow(document_, field, with_sliders_)) : field);
        form.addRow(field->error_label());
        return;
    }
    const int width = 13 * fontMetrics().height() / 2;  // One label width for all sections.
    QLabel* name = plain_label(fontMetrics().elidedText(label, Qt::ElideRight, width - 10 * row.depth));
    name->setIndent(10 * row.depth);
    name->setFixedSize(width, fontMetrics().height() + 8);
    if (row.kind == Kind::entry)
        name->setFixedWidth(std::clamp(fontMetrics().horizontalAdvance(label) + 4, width / 2, width));
    name->setToolTip(field->editor()->toolTip());
    auto* line = new QHBoxLayout;
    line->setSpacing(3);
    line->addWidget(field, 1);
    if (row.kind == Kind::entry)
        line->addWidget(
            icon_button(Icon::close, "Remove " + label, [this, path = row.path] { document_.set(path, ""); }));
    form.addRow(name, line);
    form.addRow(field->error_label());
}

void FormPanel::offer_studies(QMenu& menu, const KeyPath& key) {
    const auto add = [&](const QString& words, const std::string& section, auto edit) {
        return menu.addAction(words, this, [this, key, section, edit] {
            opened_["Study"] = opened_[section] = true;
            filter_.search.clear();
            document_.try_edit([&] { return edit(document_.text(), key); });
            QTimer::singleShot(0, this, [this] {
                if (auto* kind = widget()->findChild<QWidget*>("study.kind"))
                    verticalScrollBar()->setValue(kind->mapTo(widget(), QPoint()).y() - 2 * kind->height());
            });
        });
    };
    add("Sweep this key", "Axis", with_key_swept);
    add("Fit this key", "Vary", with_key_fitted)->setEnabled(can_fit(document_.tree(), key));
    add("Optimise this key", "Vary", with_key_optimised)->setEnabled(can_fit(document_.tree(), key));
    menu.addSeparator();
}

void FormPanel::add_entry(const FormRow& row) {
    const KeyPath path = below(row.path, QInputDialog::getText(this, "Add", "Name:").trimmed().toStdString());
    if (path.back().empty()) return;
    if (document_.tree().find(path) == nullptr) document_.set(path, row.key->type == Key::Type::text ? "\"\"" : "0");
    if (auto* editor = widget()->findChild<TextBox*>(qt(joined(path, ".")))) {
        editor->setFocus();
        editor->selectAll();
    }
}

void FormPanel::show_errors(const std::vector<InputError>& errors) {
    errors_ = errors;
    const auto error_in = [&](const KeyPath& path) {
        return std::ranges::find_if(errors_, [start = joined(path, ".") + "."](const InputError& error) {
            return (error.place().key + ".").starts_with(start);
        });
    };
    if (std::erase_if(filter_.folded, [&](const KeyPath& item) { return error_in(item) != errors_.end(); }) > 0)
        QTimer::singleShot(0, this, &FormPanel::refresh);
    marked_ = nullptr;
    for (Field* field : fields_) {
        const auto error = error_in(field->path());
        field->show_error(error != errors_.end() ? cause_and_hint(*error) : QString());
        if (error != errors_.end() && error == errors_.begin()) marked_ = field;
    }
}

void FormPanel::show_planned(const Value& planned) {
    planned_ = planned;
    for (Field* field : fields_) field->show_planned(planned_.find(joined(field->path(), ".")));
}

bool FormPanel::reveal_error() {
    if (marked_ == nullptr) return false;
    for (QWidget* around = marked_->parentWidget(); around != widget(); around = around->parentWidget()) around->show();
    marked_->setFocus();
    QTimer::singleShot(0, marked_, [this, field = marked_] { ensureWidgetVisible(field, 0, 100); });
    return true;
}

}  // namespace orrery::ui
