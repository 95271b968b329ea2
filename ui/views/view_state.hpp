#pragma once

#include <QObject>

#include <utility>
#include "ui/drawing/drawing.hpp"

namespace orrery::ui {

/// The state that all views share: a result, optionally a second, the timeline position, and the selected table row.
class ViewState : public QObject {
    Q_OBJECT

public:
    struct Source {
        std::shared_ptr<const Result> result;
        QString name;
        bool is_growing = false;
        QString legend;  ///< Tells it from the other run. If it is empty, the name does.

        bool operator==(const Source&) const = default;
    };

    /// Values by column name.
    using Row = std::map<std::string, double>;

    /// For a study, `first` and `second` then return the selected run.
    void show(Source first, Source second);
    [[nodiscard]] const Source& first() const { return first_; }
    [[nodiscard]] const Source& second() const { return second_; }
    /// Runs that have ended are shown with this project's `[analysis]`.
    void follow_analysis(const Value& project);
    [[nodiscard]] const Value& analysis() const { return analysis_; }

    /// Selected runs beyond the first two, which only the summary shows: their files and names.
    using Further = std::vector<std::pair<std::filesystem::path, QString>>;
    void set_further(Further runs);
    [[nodiscard]] const Further& further() const { return further_; }

    [[nodiscard]] std::size_t frame_count() const { return first_.result ? first_.result->frame_count() : 0; }

    /// Its frame is `live_frame` while it follows the newest one.
    [[nodiscard]] Position position() const;

    /// Whether a running job has a current state to show after its last frame.
    [[nodiscard]] bool has_live_state() const;
    void go_to_frame(std::size_t frame);
    void select(const std::string& selector, std::size_t index);

    [[nodiscard]] bool subtracts() const { return subtracts_; }
    void set_subtracts(bool subtracts);

    [[nodiscard]] const Row& picked() const { return picked_; }

    /// Also goes to the frame and the selector values that the row names.
    void pick(Row row);

    /// Handles a click at this value of a chart's x, which is the dataset `axis`. Does nothing unless a selector runs
    /// along it.
    void pick_along(const std::string& axis, double value);

    /// The same for a map, whose axis is an index. Does nothing unless a selector has a lookup for it.
    void pick_in_map(const std::string& axis, double value);

    /// The caller fills in the size and style.
    [[nodiscard]] PlotRequest request_for(const View& view) const;

    void clear();

Q_SIGNALS:
    /// `grew` is true if the only change is new output of a run.
    void changed(bool grew);

    /// Asks the views with this link to show this range of x.
    void zoom_asked(const std::string& link, const std::vector<double>& range);

private:
    [[nodiscard]] double value_at(const std::string& axis, std::size_t index) const;

    void analyse();
    void follow_studies();
    bool pick_point(const std::string& axis, double value);

    std::array<Source, 2> given_, analysed_;
    Value analysis_;
    Further further_;
    Source first_, second_;
    Position position_;
    bool subtracts_ = false;
    Row picked_;
};

}  // namespace orrery::ui
