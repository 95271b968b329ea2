#pragma once

#include "ui/drawing/drawing.hpp"

namespace orrery::ui {

class PlotData;

/// Builds the Drawing of one view, and reloads its data only when a request needs different data. Not thread-safe.
class PlotBuilder {
public:
    PlotBuilder();
    ~PlotBuilder();
    PlotBuilder(const PlotBuilder&) = delete;
    PlotBuilder& operator=(const PlotBuilder&) = delete;

    /// Any error is returned in the drawing's `problem`.
    std::shared_ptr<const Drawing> build_drawing(const PlotRequest& request);

private:
    [[nodiscard]] bool holds_data_for(const PlotRequest& request) const;
    void load(const PlotRequest& request);
    void fill(const PlotRequest& request, Drawing& drawing);

    PlotRequest loaded_for_;
    std::unique_ptr<PlotData> plot_data_;
    QString caption_, other_time_;
    bool is_downsampled_ = false, follows_timeline_ = false;
    std::vector<std::string> legends_;  ///< Each layer's default legend, from its data.
    decltype(Drawing::picks) picks_;
};

}  // namespace orrery::ui
