#pragma once

#include "ui/setup/document.hpp"
#include "ui/views/view_state.hpp"

namespace orrery::ui {

/// The model's views, as the project changes or replaces them. An edit goes into the project at once, and can be
/// undone. Framing (zoom, camera and cell sizes) changes too often for that, so it is stored with the next edit or when
/// the project is saved.
class ViewSet : public QObject {
    Q_OBJECT

public:
    ViewSet(Document& document, const ViewState& view_state);

    [[nodiscard]] const std::vector<View>& all() const { return views_; }
    [[nodiscard]] const View& operator[](std::size_t index) const { return views_.at(index); }

    [[nodiscard]] const std::filesystem::path& project_path() const { return document_.path(); }

    /// See Document::edit for `source`. An empty list restores the model's views.
    void replace(const std::vector<View>& views, const std::string& source = "");
    void change(std::size_t index, const std::function<void(View&)>& edit, const std::string& source = "");

    /// `views` must differ from `all` only in framing.
    void reframe(std::vector<View> views);

    /// Linked views follow.
    void reframe(std::size_t index, const View& view);

    void store_framing();

Q_SIGNALS:
    void changed();

private:
    void read();

    Document& document_;
    const ViewState& view_state_;
    std::vector<View> stored_, views_;
};

}  // namespace orrery::ui
