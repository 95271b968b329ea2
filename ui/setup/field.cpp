#include "ui/setup/field.hpp"

#include <QApplication>
#include <QCheckBox>
#include <QComboBox>
#include <QFileDialog>
#include <QHBoxLayout>

#include <QMenu>
#include <QMimeData>
#include <QPlainTextEdit>
#include <QRegularExpression>
#include <QWheelEvent>

#include <QPointer>
#include <utility>
#include "app/project/file_references.hpp"
#include "app/project/wanted_columns.hpp"
#include "compute/base/text.hpp"
#include "models/settings/units.hpp"
#include "ui/icons.hpp"
#include "ui/setup/data_dialog.hpp"
#include "ui/setup/editors/completion.hpp"
#include "ui/setup/matrix_dialog.hpp"
#include "ui/setup/typed_value.hpp"

namespace orrery::ui {
namespace {

/// Ignores the wheel unless it has the focus, so that scrolling the form changes no value.
class ChoiceBox : public QComboBox {
protected:
    void wheelEvent(QWheelEvent* event) override {
        event->ignore();
        if (hasFocus()) QComboBox::wheelEvent(event);
    }
};

bool takes_file(const Key& key) {
    return key.type == Key::Type::data || key.or_data;
}

}  // namespace

Field::Field(Document& document, const Key& key, KeyPath path, const std::function<QStringList()>& names)
    : document_(document),
      key_(key),
      path_(std::move(path)),
      error_(plain_label()),
      reset_(new QAction(icon(Icon::reset), "Reset to the default", this)) {
    if (key.type == Key::Type::choice && key.form == Key::Form::one) {
        editor_ = make_choice();
    } else if (key.type == Key::Type::boolean) {
        editor_ = make_tick_box();
    } else if (key.paragraphs) {
        editor_ = make_paragraphs();
    } else {
        TextBox* line = make_line();
        add_line_tools(*line);
        if (names && (key.type == Key::Type::formula || !key.variables.empty())) complete_names(*line, names);
        editor_ = line;
    }
    editor_->setObjectName(qt(joined(path_, ".")));
    editor_->setAccessibleName(qt(key.form == Key::Form::named ? path_.back() : key.label));
    editor_->setToolTip(as_rich_text(qt(key.help + "\n\n" + joined(path_, ".") + ": " + describe_type(key))));
    editor_->setAcceptDrops(false);
    setAcceptDrops(takes_file(key));
    setFocusProxy(editor_);
    connect(reset_, &QAction::triggered, this, [this] { document_.set(path_, ""); });

    error_->setParent(this);
    error_->setWordWrap(true);
    error_->hide();
    QPalette colours;
    colours.setColor(QPalette::WindowText, error_colour());
    error_->setPalette(colours);

    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(editor_, 1);
    if (!key.unit.empty())
        layout->addWidget(unit_ =
                              secondary_label(qt(key.unit).replace("^2", "²").replace("^3", "³").replace("^4", "⁴")));
    refresh();
}

void Field::extend_menu(const std::function<void(QMenu&)>& fill) {
    editor_->setContextMenuPolicy(Qt::CustomContextMenu);
    connect(editor_, &QWidget::customContextMenuRequested, this, [this, fill](QPoint place) {
        auto* menu = new QMenu(this);
        menu->setAttribute(Qt::WA_DeleteOnClose);
        fill(*menu);
        menu->addAction(reset_);
        if (auto* line = qobject_cast<TextBox*>(editor_)) {
            QMenu* usual = line->createStandardContextMenu();
            usual->setParent(menu, usual->windowFlags());
            menu->addSeparator();
            menu->addActions(usual->actions());
        }
        menu->popup(editor_->mapToGlobal(place));
    });
}

Value Field::value() const {
    const Value* found = document_.tree().find(path_);
    return found != nullptr ? *found : Value();
}

QString Field::default_text() const {
    if (!planned_.isEmpty()) return planned_;
    if (!key_.default_here)
        return qt(key_.fallback.is_absent() ? describe_default(key_) : to_typed(key_.fallback)).remove('`');
    const Value *table = document_.tree().find(KeyPath(path_.begin(), path_.end() - 1)),
                *setup = document_.tree().find("setup");
    return qt(key_.default_here(table != nullptr ? *table : Value(), setup != nullptr ? *setup : Value()));
}

void Field::show_planned(const Value* planned) {
    const bool has_unit = planned != nullptr && planned->as<double>() != nullptr && !key_.unit.empty();
    const QString text =
        planned == nullptr
            ? ""
            : qt(has_unit ? format_quantity(*planned->as<double>(), key_.unit) : to_typed(*planned)) + " (planned)";
    if (std::exchange(planned_, text) != text) refresh();
}

void Field::refresh() {
    const Value shown = value();
    show_(shown);
    // A text value may have its own unit.
    const QString text = shown.is_absent() ? default_text().remove(" (planned)") : qt(to_typed(shown));
    if (unit_ != nullptr) unit_->setHidden(text.contains(QRegularExpression(R"([\d)] ?[^ \d]*[^\d.)](\^\d+)?$)")));
    show_tools();
}

void Field::show_tools() {
    const bool can_reset = !value().is_absent() && !key_.required && key_.form != Key::Form::named;
    reset_->setEnabled(can_reset);
    for (QAction* tool : tools_) tool->setVisible(window()->focusWidget() == editor_ && (tool != reset_ || can_reset));
}

void Field::show_error(const QString& message) {
    error_->setText(message);
    error_->setVisible(!message.isEmpty());
    editor_->setAccessibleDescription(message);
}

TextBox* Field::make_line() {
    auto* line = new TextBox;
    const auto typed = [this, line] {
        const std::string text = line->text().toStdString();
        return takes_file(key_) ? file_from_typed(key_, text, value()) : from_typed(key_, text);
    };
    connect(line, &TextBox::edited, this, [this, typed] {
        const bool keeps_its_name = typed().empty() && key_.form == Key::Form::named;
        document_.set(path_, keeps_its_name ? "\"\"" : typed());
    });
    show_ = [this, line, typed](const Value& value) {
        if (key_.form != Key::Form::named) line->set_placeholder(default_text());
        // Leave the text being typed alone as long as it means the same value.
        const bool same = line->hasFocus() && !typed().empty() &&
                          to_toml(*parse_toml("v = " + typed(), "").find("v")) == to_toml(value);
        const QString text = qt(takes_file(key_) ? file_as_typed(value) : to_typed(value));
        if (!same && line->text() != text) line->set_text(text);
    };
    return line;
}

void Field::add_line_tools(TextBox& line) {
    const auto add = [&](Icon which, const QString& meaning, const auto& action) {
        tools_.append(new QAction(icon(which), meaning, this));
        tools_.back()->setShortcut(Qt::ALT | Qt::Key_Down);
        tools_.back()->setShortcutContext(Qt::WidgetShortcut);
        tools_.back()->setToolTip(meaning + " (Alt+Down)");
        connect(tools_.back(), &QAction::triggered, this, action);
    };
    if (key_.type == Key::Type::choice) add(Icon::down, "Choose from the list", [this, &line] { offer_choices(line); });
    if (key_.form == Key::Form::matrix) {
        add(Icon::grid, "Edit as a table", [this] {
            auto* dialog = new MatrixDialog(key_, value(), window());
            connect(dialog, &QDialog::accepted, &document_,
                    [dialog, &document = document_, path = path_] { document.set(path, dialog->as_toml()); });
            dialog->open();
        });
    } else if (takes_file(key_)) {
        add(Icon::grid, "Preview the data", [this] {
            if (names_a_file(key_, value())) {
                preview(value());
            } else {
                choose_file();
            }
        });
        add(Icon::folder, "Choose a data file", [this] { choose_file(); });
        tools_.back()->setShortcut({});
        tools_.back()->setToolTip({});
    }
    tools_.append(reset_);
    for (QAction* tool : tools_) line.add_tool(tool);
    connect(qApp, &QApplication::focusChanged, &listener_, [this](QWidget* old, QWidget* now) {
        if (old == editor_ || now == editor_) show_tools();
    });
}

void Field::offer_choices(TextBox& line) {
    QStringList chosen = line.text().remove(' ').split(',', Qt::SkipEmptyParts);
    chosen.removeAll("[]");
    auto* menu = new QMenu(&line);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    for (const std::string& choice : key_.choices) {
        QAction* item = menu->addAction(qt(choice), this, [this, chosen, name = qt(choice)](bool ticked) mutable {
            chosen.removeAll(name);
            if (ticked) chosen.append(name);
            document_.set(path_, from_typed(key_, "[" + chosen.join(',').toStdString() + "]"));
        });
        item->setCheckable(true);
        item->setChecked(chosen.contains(qt(choice)));
    }
    menu->popup(line.mapToGlobal(line.rect().bottomLeft()));
}

QWidget* Field::make_paragraphs() {
    auto* box = new QPlainTextEdit;
    box->setTabChangesFocus(true);
    box->setUndoRedoEnabled(false);
    box->setPlaceholderText(qt(key_.label));
    box->setFixedHeight(3 * fontMetrics().lineSpacing() + 12);
    connect(box, &QPlainTextEdit::textChanged, this,
            [this, box] { document_.set(path_, from_typed(key_, box->toPlainText().toStdString())); });
    show_ = [box](const Value& value) {
        const QSignalBlocker quiet(box);
        if (box->toPlainText().trimmed() != qt(to_typed(value)).trimmed()) box->setPlainText(qt(to_typed(value)));
    };
    return box;
}

QWidget* Field::make_tick_box() {
    auto* box = new QCheckBox;
    box->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    box->addAction(reset_);
    box->setContextMenuPolicy(Qt::ActionsContextMenu);
    connect(box, &QCheckBox::clicked, this, [this](bool ticked) { document_.set(path_, ticked ? "true" : "false"); });
    show_ = [this, box](const Value& value) {
        const bool is_open = value.is_absent() && key_.fallback.is_absent();
        box->setText(is_open ? default_text() : "");
        box->setChecked(to_toml(value.is_absent() ? key_.fallback : value) == "true");
    };
    return box;
}

QWidget* Field::make_choice() {
    auto* box = new ChoiceBox;
    box->addAction(reset_);
    box->setContextMenuPolicy(Qt::ActionsContextMenu);
    box->setFocusPolicy(Qt::StrongFocus);
    box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    box->setPlaceholderText("choose…");
    const bool has_open_default = key_.fallback.is_absent() && describe_default(key_) != "required";
    if (has_open_default) box->addItem("", "");
    for (const std::string& choice : key_.choices) {
        if (std::ranges::count(key_.synonyms, choice) == 0) box->addItem(qt(choice), qt(toml_string(choice)));
    }
    if (!key_.members.empty()) box->addItem("your own", "{}");
    if (key_.or_data) box->addItem("your own data…", "[]");
    connect(box, &QComboBox::activated, this, [this, box] {
        if (box->currentData() == "[]") {
            refresh();
            choose_file();
        } else if (box->currentData() != "{}" || value().as<Value::Table>() == nullptr) {
            document_.set(path_, box->currentData().toString().toStdString());
        }
    });
    show_ = [this, box, has_open_default](const Value& value) {
        if (has_open_default) box->setItemText(0, "default: " + default_text());
        box->setPlaceholderText(value.as<std::string>() != nullptr ? qt(to_typed(value))
                                                                   : "choose…");  // A synonym, or a wrong word.
        if (key_.or_data && (names_a_file(key_, value) || value.as<Value::List>() != nullptr)) {
            box->setCurrentIndex(box->count() - 1);
            return;
        }
        box->setCurrentIndex(box->findData(
            value.as<Value::Table>() != nullptr ? "{}" : qt(to_toml(value.is_absent() ? key_.fallback : value)),
            Qt::UserRole, Qt::MatchFixedString));
    };
    return box;
}

// The form may be rebuilt while a dialog is open.
std::function<void(const std::string&)> Field::setter() const {
    return [document = QPointer(&document_), path = path_](const std::string& source) {
        if (document) document->set(path, source);
    };
}

void Field::choose_file() {
    ask_for_data(window(), with_wanted_columns(key_, document_.tree(), path_), document_.path(),
                 document_.folder_for_files(), setter());
}

void Field::preview(const Value& source) {
    preview_data(window(), with_wanted_columns(key_, document_.tree(), path_), source, document_.path(), setter());
}

void Field::dragEnterEvent(QDragEnterEvent* event) {
    if (event->mimeData()->urls().value(0).isLocalFile()) event->acceptProposedAction();
}

void Field::dropEvent(QDropEvent* event) {
    preview(path_from(document_.path(), event->mimeData()->urls().value(0).toLocalFile()));
}

}  // namespace orrery::ui
