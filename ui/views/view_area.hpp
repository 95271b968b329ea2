#pragma once

#include <optional>
#include "ui/views/timeline.hpp"
#include "ui/views/view_board.hpp"

class QTabBar;

namespace orrery::ui {

/// The pages of views, the name of the run that they show, and the timeline.
class ViewArea : public QWidget {
public:
    ViewArea(Document& document, ViewSet& views, ViewState& view_state);

    [[nodiscard]] ViewBoard& board() const { return *board_; }
    [[nodiscard]] Timeline& timeline() const { return *timeline_; }
    void turn_page(int pages);

    /// Whether every visible view is up to date.
    [[nodiscard]] bool is_drawn() const;

private:
    [[nodiscard]] std::vector<std::optional<std::string>> listed_pages() const;
    void show_pages();

    ViewSet& views_;
    const ViewState& view_state_;
    std::vector<std::optional<std::string>> pages_;  ///< The summary has no name.
    QTabBar* tabs_;
    ViewBoard* board_;
    QWidget* summary_;
    Timeline* timeline_;
};

}  // namespace orrery::ui
