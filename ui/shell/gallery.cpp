#include "ui/shell/gallery.hpp"

#include <QDir>
#include <QPainter>
#include <QPainterPath>
#include <QPushButton>
#include <QVBoxLayout>

#include "app/project/examples.hpp"
#include "ui/shell/project_files.hpp"
#include "ui/strings.hpp"

namespace orrery::ui {
namespace {

/// An example's thumbnail, title and description.
class Card : public QPushButton {
public:
    explicit Card(const EmbeddedProject& example) : picture_(":/thumbnails/" + qt(example.name) + ".png") {
        const Value tree = parse_toml(example.text, example.name);
        setObjectName(qt(example.name));
        setAccessibleName(qt(*tree.find("title")->as<std::string>()));
        setAccessibleDescription(qt(*tree.find("notes")->as<std::string>()));
        setAutoDefault(true);
        setAttribute(Qt::WA_Hover);
        setCursor(Qt::PointingHandCursor);
        const int line = fontMetrics().height();
        setFixedSize(29 * line / 2, 39 * line / 2);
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
        QFont bold = font();
        bold.setBold(true);
        painter.setFont(bold);
        painter.setPen(palette().text().color());
        painter.drawText(words, 0, accessibleName());
    }

private:
    QPixmap picture_;
};

}  // namespace

Gallery::Gallery() : grid_(new QGridLayout), recent_(new QVBoxLayout) {
    setWidgetResizable(true);
    setFrameShape(QFrame::NoFrame);
    setFocusPolicy(Qt::NoFocus);
    for (const EmbeddedProject& example : examples()) {
        auto* card = new Card(example);
        connect(card, &QPushButton::clicked, this, [this, name = example.name] { Q_EMIT example_chosen(name); });
        grid_->addWidget(card, 0, static_cast<int>(cards_.size()));
        cards_.append(card);
    }
    grid_->setSpacing(14);
    recent_->setSpacing(0);
    auto* open = new QPushButton("Open a project, a result or a data file…");
    open->setAutoDefault(true);
    connect(open, &QPushButton::clicked, this, &Gallery::open_asked);

    auto* column = new QVBoxLayout;
    column->addSpacing(20);
    column->addWidget(in_bold(plain_label("Orrery"), 2.2));
    column->addWidget(secondary_label("Choose an example and press Run, or drop a recording of your own here."));
    column->addSpacing(12);
    column->addLayout(grid_);
    column->addSpacing(16);
    column->addWidget(open, 0, Qt::AlignLeft);
    column->addSpacing(8);
    column->addLayout(recent_);
    column->addStretch();
    auto* page = new QWidget;
    auto* row = new QHBoxLayout(page);
    row->addStretch();
    row->addLayout(column);
    row->addStretch();
    setWidget(page);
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
    const int columns = std::clamp((width() - 40) / (cards_[0]->width() + grid_->spacing()), 1, 6);
    for (int k = 0; k < cards_.size(); ++k) {
        grid_->removeWidget(cards_[k]);
        grid_->addWidget(cards_[k], k / columns, k % columns);
    }
    QScrollArea::resizeEvent(event);
}

}  // namespace orrery::ui
