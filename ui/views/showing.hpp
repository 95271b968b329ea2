#pragma once

#include <QObject>

#include "ui/drawing/drawing.hpp"

namespace orrery::ui {

/// What all views show: a result, perhaps a second, the place on the timeline, and a picked row.
class Showing : public QObject {
    Q_OBJECT

public:
    struct Source {
        std::shared_ptr<const Result> result;
        QString name;
        bool is_growing = false;

        bool operator==(const Source&) const = default;
    };

    /// By the names of its columns.
    using Row = std::map<std::string, double>;

    /// Of a study, `first` and `second` then give the run that is selected.
    void show(Source first, Source second);
    [[nodiscard]] const Source& first() const { return first_; }
    [[nodiscard]] const Source& second() const { return second_; }
    [[nodiscard]] std::size_t frame_count() const { return first_.result ? first_.result->frame_count() : 0; }

    /// Its frame is `live_frame` while it follows the newest.
    [[nodiscard]] Position position() const;

    /// Whether a run is under way whose state of this moment comes after the frames.
    [[nodiscard]] bool has_live_state() const;
    void go_to_frame(std::size_t frame);
    void select(const std::string& selector, std::size_t index);

    [[nodiscard]] bool subtracts() const { return subtracts_; }
    void set_subtracts(bool subtracts);

    [[nodiscard]] const Row& picked() const { return picked_; }

    /// Also goes to the frame and the selections that the row names.
    void pick(Row row);

    /// For a click at that value of a chart's x, which is the dataset `axis`. Nothing happens unless a selector lies
    /// along it.
    void pick_along(const std::string& axis, double value);

    /// The same for a map, whose axis counts places. Nothing happens unless a selector has a lookup for it.
    void pick_in_map(const std::string& axis, double value);

    /// But for its size and look.
    [[nodiscard]] DraftRequest request_for(const View& view) const;

    void clear();

Q_SIGNALS:
    /// `grew` if all that is new is what a run has computed since.
    void changed(bool grew);

    /// The views of that link should show this range of x.
    void zoom_asked(const std::string& link, const std::vector<double>& range);

private:
    [[nodiscard]] double value_at(const std::string& axis, std::size_t index) const;

    void follow_studies();
    bool pick_point(const std::string& axis, double value);

    std::array<Source, 2> given_;
    Source first_, second_;
    Position position_;
    bool subtracts_ = false;
    Row picked_;
};

}  // namespace orrery::ui
