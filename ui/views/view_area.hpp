#pragma once

#include "ui/views/timeline.hpp"
#include "ui/views/view_board.hpp"

class QTabBar;

namespace orrery::ui {

/// The pages of views, the name of what they show, and the timeline.
class ViewArea : public QWidget {
public:
    ViewArea(Document& document, ViewSet& views, Showing& showing);

    [[nodiscard]] ViewBoard& board() const { return *board_; }
    [[nodiscard]] Timeline& timeline() const { return *timeline_; }
    void turn_page(int pages);

    /// Whether each view in sight shows what it should.
    [[nodiscard]] bool is_drawn() const;

private:
    void show_pages();

    ViewSet& views_;
    std::vector<std::string> pages_;
    QTabBar* tabs_;
    ViewBoard* board_;
    Timeline* timeline_;
};

}  // namespace orrery::ui
