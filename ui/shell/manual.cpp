#include "ui/shell/manual.hpp"

#include <QBoxLayout>
#include <QFile>
#include <QLineEdit>
#include <QListWidget>
#include <QRegularExpression>
#include <QShortcut>
#include <QTextBlock>
#include <QTextBrowser>
#include <QTextTable>

namespace orrery::ui {
namespace {

constexpr int picture_width = 720;

QString source_of(const QString& page) {
    QFile file(":/docs/" + page);
    return file.open(QIODevice::ReadOnly) ? QString::fromUtf8(file.readAll()) : QString();
}

/// Qt renders Markdown without heading anchors, table padding or a limit on picture width.
class Page : public QTextBrowser {
public:
    QVariant loadResource(int type, const QUrl& name) override {
        if (type != QTextDocument::ImageResource) return QTextBrowser::loadResource(type, name);
        QImage picture(":/docs/pictures/" + name.fileName());
        picture = picture.scaledToWidth(qRound(std::min(picture.width(), picture_width) * devicePixelRatioF()),
                                        Qt::SmoothTransformation);
        picture.setDevicePixelRatio(devicePixelRatioF());
        return picture;
    }

protected:
    void doSetSource(const QUrl& name, QTextDocument::ResourceType /*type*/) override {
        QTextBrowser::doSetSource(name, QTextDocument::MarkdownResource);
        QTextCursor edit(document());
        edit.beginEditBlock();
        for (QTextBlock block = document()->begin(); block.isValid(); block = block.next()) apply_style(block);
        for (QTextFrame* frame : document()->rootFrame()->childFrames()) {
            if (auto* table = qobject_cast<QTextTable*>(frame)) apply_style(*table);
        }
        edit.endEditBlock();
        document()->setDocumentMargin(18);
        if (name.hasFragment()) scrollToAnchor(name.fragment());
    }

private:
    void apply_style(const QTextBlock& block) const {
        QTextCursor cursor(block);
        QTextBlockFormat format = block.blockFormat();
        if (format.hasProperty(QTextFormat::BlockCodeLanguage)) format.setBackground(palette().window());
        if (format.headingLevel() > 0) format.setTopMargin(block.position() > 0 ? 18 : 0);
        cursor.setBlockFormat(format);
        if (format.headingLevel() == 0) return;
        QTextCharFormat heading;  // Qt would show a heading in code style as plain text.
        heading.setFontWeight(QFont::Bold);
        heading.setProperty(QTextFormat::FontSizeAdjustment, 4 - format.headingLevel());
        cursor.movePosition(QTextCursor::EndOfBlock, QTextCursor::KeepAnchor);
        cursor.mergeCharFormat(heading);
        cursor.setPosition(block.position());
        QTextCharFormat anchor;
        anchor.setAnchor(true);
        anchor.setAnchorNames({block.text().toLower().remove(QRegularExpression("[^\\w -]")).replace(' ', '-')});
        cursor.movePosition(QTextCursor::NextCharacter, QTextCursor::KeepAnchor);
        cursor.mergeCharFormat(anchor);
    }

    void apply_style(QTextTable& table) const {
        QTextTableFormat format = table.format();
        format.setBorderCollapse(true);
        format.setBorder(1);
        format.setBorderStyle(QTextFrameFormat::BorderStyle_Solid);
        format.setBorderBrush(palette().mid());
        format.setCellSpacing(0);
        format.setCellPadding(5);
        format.setTopMargin(8);
        format.setBottomMargin(8);
        table.setFormat(format);
    }
};

}  // namespace

Manual::Manual(QWidget* parent)
    : QWidget(parent, Qt::Window), wanted_(new QLineEdit), pages_(new QListWidget), text_(new Page) {
    setObjectName("manual");
    setWindowTitle("Manual");
    wanted_->setPlaceholderText("Search the manual");
    wanted_->setClearButtonEnabled(true);
    for (const auto& [widget, name] : {std::pair<QWidget*, const char*>{wanted_, "Search the manual"},
                                       {pages_, "Pages of the manual"},
                                       {text_, "Page"}}) {
        widget->setObjectName(name);
        widget->setAccessibleName(name);
    }
    text_->setOpenExternalLinks(true);
    list_pages();

    auto* side = new QVBoxLayout;
    for (QWidget* widget : std::initializer_list<QWidget*>{wanted_, pages_}) {
        widget->setFixedWidth(pages_->sizeHintForColumn(0) + 28);
        side->addWidget(widget);
    }
    auto* layout = new QHBoxLayout(this);
    layout->addLayout(side);
    layout->addWidget(text_, 1);
    resize(picture_width + 360, 700);

    connect(wanted_, &QLineEdit::textChanged, this, &Manual::search);
    connect(wanted_, &QLineEdit::returnPressed, this, [this] {
        if (text_->find(wanted_->text())) return;
        text_->moveCursor(QTextCursor::Start);
        text_->find(wanted_->text());
    });
    connect(pages_, &QListWidget::currentItemChanged, this, [this](const QListWidgetItem* item) {
        if (item == nullptr) return;
        show_page(item->data(Qt::UserRole).toString());
        if (!wanted_->text().isEmpty()) text_->find(wanted_->text());
    });
    connect(text_, &QTextBrowser::sourceChanged, this, [this](const QUrl& source) {
        const QSignalBlocker quiet(pages_);
        for (int row = 0; row < pages_->count(); ++row) {
            if (pages_->item(row)->data(Qt::UserRole) == source.fileName()) pages_->setCurrentRow(row);
        }
    });
    new QShortcut(QKeySequence::Find, this, wanted_, qOverload<>(&QWidget::setFocus));
    new QShortcut(QKeySequence::Back, this, text_, &QTextBrowser::backward);
    new QShortcut(QKeySequence::Forward, this, text_, &QTextBrowser::forward);
    new QShortcut(QKeySequence::Cancel, this, this, &QWidget::close);
}

void Manual::list_pages() {
    const auto add = [&](const QString& title, const QString& page) {
        (new QListWidgetItem(title, pages_))->setData(Qt::UserRole, page);
    };
    add("Contents", "README.md");
    for (const auto& link : QRegularExpression(R"(\| \[(.+?)\]\(([\w-]+\.md)\))").globalMatch(source_of("README.md")))
        add(link.captured(1), link.captured(2));
}

void Manual::search() {
    const QSignalBlocker quiet(pages_);
    for (int row = 0; row < pages_->count(); ++row) {
        QListWidgetItem* item = pages_->item(row);
        item->setHidden(!source_of(item->data(Qt::UserRole).toString())
                             .simplified()
                             .contains(wanted_->text().simplified(), Qt::CaseInsensitive));
    }
}

void Manual::show_page(const QString& link) {
    text_->setSource(QUrl("qrc:/docs/" + (source_of(link.section('#', 0, 0)).isEmpty() ? "README.md" : link)));
}

}  // namespace orrery::ui
