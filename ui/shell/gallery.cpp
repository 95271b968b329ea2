#include "ui/shell/gallery.hpp"

#include <QDir>
#include <QPainter>
#include <QPainterPath>
#include <QPushButton>
#include <QVBoxLayout>

#include <QMenu>
#include "app/project/examples.hpp"
#include "app/project/project.hpp"
#include "ui/shell/project_files.hpp"
#include "ui/strings.hpp"

namespace orrery::ui {
namespace {

/// An example's thumbnail, title and description.
class Card : public QPushButton {
public:
    Card(const EmbeddedProject& example, QString model)
        : picture_(":/thumbnails/" + qt(example.name) + ".png"), model_(std::move(model)) {
        const Value tree = parse_toml(example.text, example.name);
        setObjectName(qt(example.name));
        setAccessibleName(qt(*tree.find("title")->as<std::string>()));
        setAccessibleDescription(qt(*tree.find("notes")->as<std::string>()));
        setAutoDefault(true);
        setAttribute(Qt::WA_Hover);
        setCursor(Qt::PointingHandCursor);
        const int line = fontMetrics().height();
        setFixedSize(29 * line / 2, 41 * line / 2);
    }

protected:
    void paintEvent(QPaintEvent* /*event*/) override {
        QPainter painter(this);
        painter.setRenderHints(QPainter::Antialiasing | QPainter::SmoothPixmapTransform);
        QPainterPath outline;
        outline.addRoundedRect(QRectF(rect()).adjusted(1, 1, -1, -1), 6, 6);
        painter.fillPath(outline, palette().base());
        const QRect place(0, 0, width(), 3 * width() / 4);
        painter.setClipPath(outline);
        painter.drawPixmap(place, picture_.scaled(place.size() * devicePixelRatioF(), Qt::IgnoreAspectRatio,
                                                  Qt::SmoothTransformation));
        painter.setClipping(false);
        const bool stands_out = hasFocus() || underMouse();
        painter.strokePath(outline, QPen(stands_out ? palette().highlight() : palette().mid(), stands_out ? 2 : 1));

        const QRect words = rect().adjusted(12, place.height() + 10, -12, -6);
        painter.setPen(palette().placeholderText().color());
        painter.drawText(words.adjusted(0, fontMetrics().height() + 5, 0, 0), Qt::TextWordWrap,
                         accessibleDescription());
        painter.setPen(palette().link().color());
        painter.drawText(words, Qt::AlignBottom, model_);
        QFont bold = font();
        bold.setBold(true);
        painter.setFont(bold);
        painter.setPen(palette().text().color());
        painter.drawText(words, 0, accessibleName());
    }

private:
    QPixmap picture_;
    QString model_;
};

}  // namespace

Gallery::Gallery() : new_menu_(new QMenu("&New", this)), recent_(new QVBoxLayout) {
    setWidgetResizable(true);
    setFrameShape(QFrame::NoFrame);
    setFocusPolicy(Qt::NoFocus);
    for (const Model& model : all_models())
        new_menu_->addAction(qt(model.name + "\t" + model.summary), this,
                             [this, &model] { Q_EMIT model_chosen(&model); });
    recent_->setSpacing(0);
    auto* blank = new QPushButton("New project");
    blank->setMenu(new_menu_);
    auto* open = new QPushButton("Open a project, a result or a data file…");
    open->setAutoDefault(true);
    connect(open, &QPushButton::clicked, this, &Gallery::open_asked);
    auto* buttons = new QHBoxLayout;
    buttons->addWidget(blank);
    buttons->addWidget(open);
    buttons->addWidget(secondary_label("  or drop one here"), 1);

    auto* column = new QVBoxLayout;
    column->addSpacing(12);
    column->addWidget(in_bold(plain_label("Orrery"), 2.2));
    column->addSpacing(6);
    column->addLayout(buttons);
    column->addSpacing(8);
    column->addLayout(recent_);
    add_examples(*column);
    column->addStretch();
    auto* page = new QWidget;
    auto* row = new QHBoxLayout(page);
    row->addStretch();
    row->addLayout(column);
    row->addStretch();
    setWidget(page);
}

void Gallery::add_examples(QVBoxLayout& column) {
    std::string field;
    for (const Model& model : all_models()) {
        if (std::exchange(field, model.field) != model.field) {
            column.addSpacing(12);
            column.addWidget(in_bold(plain_label(qt(field)), 1.25));
            groups_.emplace_back(new QGridLayout, QList<QWidget*>());
            groups_.back().first->setSpacing(14);
            groups_.back().first->setAlignment(Qt::AlignLeft);
            column.addLayout(groups_.back().first);
        }
        auto& [grid, cards] = groups_.back();
        for (const EmbeddedProject& example : examples()) {
            if (model_named_in(parse_toml(example.text, example.name)) != &model) continue;
            auto* card = new Card(example, qt(model.name));
            connect(card, &QPushButton::clicked, this, [this, name = example.name] { Q_EMIT example_chosen(name); });
            grid->addWidget(card, 0, static_cast<int>(cards.size()));
            cards.append(card);
        }
    }
}

void Gallery::showEvent(QShowEvent* /*event*/) {
    while (recent_->count() > 0) delete recent_->itemAt(0)->widget();
    const QStringList files = recent_files();
    if (!files.isEmpty()) recent_->addWidget(in_bold(plain_label("Recent files")));
    for (const QString& file : files) {
        const QFileInfo info(file);
        auto* button = new QPushButton(
            as_button_text(info.fileName() + "   in " + fontMetrics().elidedText(info.path(), Qt::ElideMiddle, 420)));
        button->setFlat(true);
        button->setAutoDefault(true);
        button->setCursor(Qt::PointingHandCursor);
        connect(button, &QPushButton::clicked, this, [this, file] { Q_EMIT file_chosen(file); }, Qt::QueuedConnection);
        recent_->addWidget(button, 0, Qt::AlignLeft);
    }
}

void Gallery::resizeEvent(QResizeEvent* event) {
    for (const auto& [grid, cards] : groups_) {
        for (int k = 0; QWidget* card : cards) {
            const int columns = std::clamp((width() - 40) / (card->width() + grid->spacing()), 1, 6);
            grid->removeWidget(card);
            grid->addWidget(card, k / columns, k % columns);
            ++k;
        }
    }
    QScrollArea::resizeEvent(event);
}

}  // namespace orrery::ui
