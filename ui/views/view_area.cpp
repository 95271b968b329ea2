#include "ui/views/view_area.hpp"

#include <QTabBar>
#include <QVBoxLayout>

#include "ui/strings.hpp"
#include "ui/views/canvas/canvas.hpp"
#include "ui/views/study_bar.hpp"
#include "ui/views/summary_panel.hpp"

namespace orrery::ui {

ViewArea::ViewArea(Document& document, ViewSet& views, ViewState& view_state)
    : views_(views),
      view_state_(view_state),
      tabs_(new QTabBar),
      board_(new ViewBoard(views, view_state)),
      summary_(new SummaryPanel(view_state)),
      timeline_(new Timeline(view_state, [this] { return is_drawn(); })) {
    tabs_->setObjectName("pages");
    tabs_->setAccessibleName("Pages of views");
    tabs_->setDocumentMode(true);
    tabs_->setDrawBase(false);
    tabs_->setExpanding(false);
    QLabel* shown = secondary_label();
    shown->setObjectName("shown");
    shown->setContentsMargins(6, 0, 6, 0);
    auto* top = new QHBoxLayout;
    top->addWidget(tabs_, 1);
    top->addWidget(shown);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addLayout(top);
    layout->addWidget(board_, 1);
    layout->addWidget(summary_, 1);
    summary_->hide();
    layout->addWidget(new StudyBar(document, view_state));
    layout->addWidget(timeline_);

    connect(&views, &ViewSet::changed, this, &ViewArea::show_pages);
    connect(tabs_, &QTabBar::currentChanged, this, &ViewArea::show_pages);
    connect(&view_state, &ViewState::changed, this, [this](bool grew) {
        if (!grew && pages_ != listed_pages()) show_pages();
    });
    connect(&view_state, &ViewState::changed, this, [shown, &view_state] {
        shown->setText(view_state.first().name +
                       (view_state.second().result ? " against " + view_state.second().name : ""));
    });
}

std::vector<std::optional<std::string>> ViewArea::listed_pages() const {
    const std::vector<std::string> named = pages_of(views_.all());
    std::vector<std::optional<std::string>> pages(named.begin(), named.end());
    const auto& result = view_state_.first().result;
    const bool leads = result && !result->study() && !result->path().empty() && !view_state_.first().is_growing &&
                       result->presentation().leads_with_summary;
    if (!pages.empty()) pages.insert(leads ? pages.begin() : pages.end(), std::nullopt);
    return pages;
}

void ViewArea::show_pages() {
    const auto page = [this] { return pages_.empty() ? "" : pages_[static_cast<std::size_t>(tabs_->currentIndex())]; };
    if (auto pages = listed_pages(); pages != pages_) {
        // A page that comes to the front is news: a study's, or a summary that says more than the views.
        const bool is_news = !pages.empty() && !pages_.empty() && pages[0] != pages_[0] &&
                             (!pages[0] || pages[0] == "Sweep" || pages[0] == "Fit" || pages[0] == "Optimum");
        const std::optional<std::string> before = is_news ? pages[0] : page();
        const QSignalBlocker quiet(tabs_);
        pages_ = std::move(pages);
        while (tabs_->count() > 0) tabs_->removeTab(0);
        for (const std::optional<std::string>& name : pages_) {
            const int tab = tabs_->addTab(!name ? "Summary" : (name->empty() ? "Views" : as_button_text(qt(*name))));
            if (name == before) tabs_->setCurrentIndex(tab);
        }
        tabs_->updateGeometry();  // Qt skips this while the bar is hidden.
    }
    const std::optional<std::string> shown = page();
    board_->setVisible(shown.has_value());
    summary_->setVisible(!shown);
    board_->show_page(shown.value_or("\n"));  // No page has that name.
}

void ViewArea::turn_page(int pages) {
    if (tabs_->count() > 0) tabs_->setCurrentIndex((tabs_->currentIndex() + pages + tabs_->count()) % tabs_->count());
}

bool ViewArea::is_drawn() const {
    return std::ranges::all_of(board_->findChildren<Canvas*>(),
                               [](const Canvas* canvas) { return !canvas->isVisible() || canvas->is_up_to_date(); });
}

}  // namespace orrery::ui
