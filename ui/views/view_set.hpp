#pragma once

#include "ui/setup/document.hpp"
#include "ui/views/showing.hpp"

namespace orrery::ui {

/// The project's views, or else the model's. An edit goes into the project at once, and can be undone. Framing (zoom,
/// camera and the sizes of cells) changes too often for that: it goes in with the next edit, or when the project is
/// saved.
class ViewSet : public QObject {
    Q_OBJECT

public:
    ViewSet(Document& document, const Showing& showing);

    [[nodiscard]] const std::vector<View>& all() const { return views_; }
    [[nodiscard]] const View& operator[](std::size_t index) const { return views_.at(index); }

    /// `source` is as for Document::edit. With no views the model's come back.
    void replace(const std::vector<View>& views, const std::string& source = "");
    void change(std::size_t index, const std::function<void(View&)>& edit, const std::string& source = "");

    /// These differ from `all` only in framing.
    void reframe(std::vector<View> views);

    /// Views that are linked to it follow.
    void reframe(std::size_t index, const View& view);

    void store_framing();

Q_SIGNALS:
    void changed();

private:
    void read();

    Document& document_;
    const Showing& showing_;
    std::vector<View> stored_, views_;
};

}  // namespace orrery::ui
