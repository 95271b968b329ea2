#include "ui/setup/field.hpp"

#include <QCheckBox>
#include <QComboBox>

#include <QLineEdit>
#include <QMenu>
#include <QVBoxLayout>
#include <QWheelEvent>

#include "compute/base/text.hpp"
#include "ui/setup/typed_value.hpp"
#include "ui/strings.hpp"

namespace orrery::ui {
namespace {

/// Scrolling the form past it changes nothing.
class ChoiceBox : public QComboBox {
protected:
    void wheelEvent(QWheelEvent* event) override {
        if (hasFocus()) {
            QComboBox::wheelEvent(event);
        } else {
            event->ignore();
        }
    }
};

QString placeholder_for(const Key& key) {
    return qt(key.fallback.is_absent() ? describe_default(key) : to_typed(key.fallback));
}

}  // namespace

Field::Field(Document& document, const Key& key, KeyPath path)
    : document_(document), key_(key), path_(std::move(path)), error_(plain_label()) {
    if (key.type == Key::Type::choice) {
        editor_ = key.form == Key::Form::one ? make_choice() : make_choices();
    } else {
        editor_ = key.type == Key::Type::boolean ? make_tick_box() : make_line();
    }
    editor_->setObjectName(qt(joined(path_, ".")));
    editor_->setAccessibleName(qt(key.form == Key::Form::named ? path_.back() : key.label));
    editor_->setToolTip(as_rich_text(qt(key.help + "\n\n" + joined(path_, ".") + ": " + describe_type(key))));
    setFocusProxy(editor_);

    error_->setParent(this);
    error_->setWordWrap(true);
    error_->hide();
    QPalette colours = error_->palette();
    colours.setColor(QPalette::WindowText, error_colour(palette()));
    error_->setPalette(colours);

    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(editor_);
    refresh();
}

void Field::refresh() {
    const Value* value = document_.tree().find(path_);
    show_(value != nullptr ? *value : Value());
}

void Field::show_error(const QString& message) {
    error_->setText(message);
    error_->setVisible(!message.isEmpty());
}

QWidget* Field::make_line() {
    auto* line = new QLineEdit;
    line->setMaxLength(std::numeric_limits<int>::max());
    if (key_.form != Key::Form::named) line->setPlaceholderText(placeholder_for(key_));
    const auto typed = [this, line] { return from_typed(key_, line->text().toStdString()); };
    connect(line, &QLineEdit::textEdited, this, [this, typed] {
        const bool keeps_its_name = typed().empty() && key_.form == Key::Form::named;
        document_.set(path_, keeps_its_name ? "\"\"" : typed());
    });
    connect(line, &QLineEdit::editingFinished, this, [line] {
        if (!line->hasFocus()) line->setCursorPosition(0);
    });
    show_ = [line, typed](const Value& value) {
        // What is being typed stays as it is spelt, while it means the same.
        const bool same = line->hasFocus() && !typed().empty() &&
                          to_toml(*parse_toml("v = " + typed(), "").find("v")) == to_toml(value);
        if (same || line->text() == qt(to_typed(value))) return;
        line->setText(qt(to_typed(value)));
        line->setCursorPosition(0);
    };
    return line;
}

QWidget* Field::make_tick_box() {
    auto* box = new QCheckBox;
    connect(box, &QCheckBox::clicked, this, [this](bool ticked) { document_.set(path_, ticked ? "true" : "false"); });
    show_ = [this, box](const Value& value) {
        box->setChecked(to_toml(value.is_absent() ? key_.fallback : value) == "true");
    };
    return box;
}

QWidget* Field::make_choice() {
    auto* box = new ChoiceBox;
    box->setFocusPolicy(Qt::StrongFocus);
    box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    if (key_.fallback.is_absent()) box->addItem(placeholder_for(key_), "");
    for (const std::string& choice : key_.choices) box->addItem(qt(choice), qt(toml_string(choice)));
    connect(box, &QComboBox::activated, this,
            [this, box] { document_.set(path_, box->currentData().toString().toStdString()); });
    show_ = [this, box](const Value& value) {
        box->setCurrentIndex(box->findData(qt(lower_case(to_toml(value.is_absent() ? key_.fallback : value)))));
    };
    return box;
}

/// A line to type them in, with a menu to tick them from.
QWidget* Field::make_choices() {
    auto* line = static_cast<QLineEdit*>(make_line());
    QAction* pick =
        line->addAction(style()->standardIcon(QStyle::SP_TitleBarUnshadeButton), QLineEdit::TrailingPosition);
    pick->setToolTip("Choose from the list");
    connect(pick, &QAction::triggered, this, [this, line] {
        QStringList chosen = line->text().remove(' ').split(',', Qt::SkipEmptyParts);
        chosen.removeAll("[]");
        auto* menu = new QMenu(line);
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
        menu->popup(line->mapToGlobal(line->rect().bottomLeft()));
    });
    return line;
}

}  // namespace orrery::ui
