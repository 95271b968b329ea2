#include "ui/setup/setup_panel.hpp"

#include <QApplication>
#include <QKeyEvent>

#include "ui/icons.hpp"

namespace orrery::ui {

SetupPanel::SetupPanel(Document& document)
    : tabs_(new QTabWidget),
      search_(new QLineEdit),
      form_(new FormPanel(document, whole_project())),
      text_(new TextPanel(document)),
      summary_(plain_label()) {
    search_->setObjectName("search");
    search_->setAccessibleName("Search the keys");
    search_->setPlaceholderText("Search the keys");
    search_->setClearButtonEnabled(true);
    search_->addAction(icon(Icon::search), QLineEdit::LeadingPosition);
    connect(search_, &QLineEdit::textChanged, form_, &FormPanel::search);
    connect(&document, &Document::replaced, search_, &QLineEdit::clear);
    connect(&document, &Document::changed, this, [this, &document] { make_source_tabs(document); });
    auto* page = new QWidget;
    auto* column = new QVBoxLayout(page);
    column->setContentsMargins(4, 4, 0, 0);
    column->setSpacing(2);
    column->addWidget(search_);
    column->addWidget(form_);
    tabs_->addTab(page, "Setup");
    tabs_->addTab(text_, "Text");
    tabs_->setDocumentMode(true);
    tabs_->setObjectName("setup");
    summary_->setObjectName("summary");
    summary_->setWordWrap(true);
    summary_->setMargin(6);
    summary_->setFrameShape(QFrame::StyledPanel);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(tabs_, 1);
    layout->addWidget(summary_);
    connect(qApp, &QApplication::focusChanged, &listener_, [this](QWidget*, QWidget* now) {
        if (now != search_ && isAncestorOf(now)) now->installEventFilter(this);
    });
}

void SetupPanel::make_source_tabs(Document& document) {
    const Model* model = model_named_in(document.tree());
    if (std::exchange(model_, model) == model) return;
    qDeleteAll(std::exchange(sources_, {}));
    if (model == nullptr) return;
    for (const Key& key : model->setup.members) {
        if (!key.language.empty()) tabs_->addTab(sources_.emplace_back(new SourcePanel(document, key)), qt(key.label));
    }
}

// Editors would take Undo and Redo for their own histories, and Ctrl+E (Export) for moving to the end of the line.
bool SetupPanel::eventFilter(QObject* /*watched*/, QEvent* event) {
    if (event->type() != QEvent::ShortcutOverride) return false;
    const auto* key = static_cast<QKeyEvent*>(event);
    return key->keyCombination() == (Qt::CTRL | Qt::Key_E) || key->matches(QKeySequence::Undo) ||
           key->matches(QKeySequence::Redo);
}

void SetupPanel::show_check_result(const CheckResult& check_result) {
    std::vector<InputError> errors = check_result.further_errors;
    if (check_result.error) errors.insert(errors.begin(), *check_result.error);
    form_->show_errors(errors);
    form_->show_planned({check_result.planned});
    error_line_ = check_result.error ? check_result.error->place().line : 0;
    text_->mark_error(error_line_);
    for (SourcePanel* source : sources_) source->show_check_result(check_result);
    summary_->setText(check_result.error ? "The project cannot run yet.\nSee Problems, below."
                                         : qt(check_result.summary));
}

void SetupPanel::start_search() {
    show();
    tabs_->setCurrentIndex(0);
    search_->setFocus();
    search_->selectAll();
}

void SetupPanel::reveal_error() {
    search_->clear();
    for (SourcePanel* source : sources_) {
        if (!source->has_error()) continue;
        tabs_->setCurrentWidget(source);
        source->go_to_error();
        return;
    }
    if ((tabs_->currentWidget() != text_ && form_->reveal_error()) || error_line_ <= 0) return;
    tabs_->setCurrentWidget(text_);
    text_->go_to_line(error_line_);
}

}  // namespace orrery::ui
