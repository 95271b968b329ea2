#pragma once

#include "ui/drawing/drawing.hpp"

namespace orrery::ui {

class Subject;

/// Drafts one view, reading its data anew only when a request needs others. For one thread at a time.
class Drafter {
public:
    Drafter();
    ~Drafter();
    Drafter(const Drafter&) = delete;
    Drafter& operator=(const Drafter&) = delete;

    /// Whatever goes wrong becomes the drawing's `problem`.
    std::shared_ptr<const Drawing> draft(const DraftRequest& request);

private:
    [[nodiscard]] bool holds_data_for(const DraftRequest& request) const;
    void load(const DraftRequest& request);
    void fill(const DraftRequest& request, Drawing& drawing);

    DraftRequest loaded_for_;
    std::unique_ptr<Subject> subject_;
    QString caption_, other_time_;
    bool is_thinned_ = false, follows_timeline_ = false;
    std::vector<std::string> legends_;  ///< What the data call themselves, for each layer.
    decltype(Drawing::picks) picks_;
};

}  // namespace orrery::ui
