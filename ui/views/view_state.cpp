#include "ui/views/view_state.hpp"

#include <bit>

#include "app/project/changes.hpp"
#include "app/views/study/reanalysis.hpp"
#include "app/views/study/study_result.hpp"

namespace orrery::ui {

void ViewState::show(Source first, Source second) {
    if (first == given_[0] && second == given_[1]) return;
    const auto same = [](const Source& a, const Source& b) {
        return a.result && b.result ? a.result->path() == b.result->path() : a.result == b.result;
    };
    const bool same_runs = same(first, first_) && same(second, second_);
    if (!same_runs) picked_.clear();
    given_ = {std::move(first), std::move(second)};
    analyse();
    Q_EMIT changed(same_runs && (first_.is_growing || second_.is_growing));
}

void ViewState::follow_analysis(const Value& project) {
    Value tables = tables_of(project, {"model", "analysis"});
    if (to_toml(tables) == to_toml(analysis_)) return;
    analysis_ = std::move(tables);
    analyse();
    Q_EMIT changed(false);
}

void ViewState::set_further(Further runs) {
    if (runs == further_) return;
    further_ = std::move(runs);
    Q_EMIT changed(false);
}

void ViewState::analyse() {
    analysed_ = given_;
    for (Source& source : analysed_) {
        if (source.result && !source.is_growing && !source.result->path().empty())
            source.result = reanalysed(source.result, analysis_);
    }
    follow_studies();
}

void ViewState::follow_studies() {
    const auto follow = [this](Source& shown, const Source& given) {
        const auto before = std::exchange(shown, given).result;
        try {
            shown.result = as_shown(given.result, position_);
        } catch (const InputError&) {  // A sweep may be replacing its file. Views report other errors.
            if (before && before->path() == given.result->path()) shown.result = before;
        }
    };
    follow(first_, analysed_[0]);
    follow(second_, analysed_[1]);
    if (!first_.result || !first_.result->study()) return;
    for (const Selector& selector : first_.result->study()->presentation().selectors) {
        try {
            picked_[selector.axes[0]] = value_at(selector.axes[0], position_.of(selector));
        } catch (const InputError&) {
            picked_.erase(selector.axes[0]);
        }
    }
}

// The values of a sweep's axis may be in any order.
bool ViewState::pick_point(const std::string& axis, double value) {
    if (!first_.result || !first_.result->study()) return false;
    for (const Selector& selector : first_.result->study()->presentation().selectors) {
        if (selector.axes[0] != axis) continue;
        try {
            select(std::string(selector.name), first_.result->frame_nearest(axis, value));
        } catch (const InputError&) {
            return true;  // The views report the same error.
        }
        return true;
    }
    return false;
}

Position ViewState::position() const {
    Position position = position_;
    if (position.frame < frame_count()) return position;
    const bool follows = frame_count() == 0 || has_live_state();
    position.frame = follows ? live_frame : frame_count() - 1;
    return position;
}

// A second run has no frame to compare a live picture with.
bool ViewState::has_live_state() const {
    return first_.is_growing && first_.result->has_pictures() && !second_.result;
}

void ViewState::go_to_frame(std::size_t frame) {
    position_.frame = frame;
    Q_EMIT changed(false);
}

void ViewState::select(const std::string& selector, std::size_t index) {
    position_.selected[selector] = index;
    if (first_.result && first_.result->study()) follow_studies();
    Q_EMIT changed(false);
}

void ViewState::set_subtracts(bool subtracts) {
    subtracts_ = subtracts;
    Q_EMIT changed(false);
}

void ViewState::pick(Row row) {
    picked_ = std::move(row);
    const Presentation& presentation = first_.result->presentation();
    for (const Selector& selector : presentation.selectors) {
        const auto found = picked_.find(selector.name);
        if (found != picked_.end() && found->second >= 0 && found->second < static_cast<double>(selector.count))
            position_.selected[selector.name] = static_cast<std::size_t>(found->second);
    }
    try {
        for (const auto& [column, dataset] : presentation.frame_keys) {
            if (picked_.contains(column)) position_.frame = first_.result->frame_nearest(dataset, picked_[column]);
        }
        if (const RowZoom& zoom = presentation.row_zoom; picked_.contains(zoom.column) && picked_[zoom.column] >= 0) {
            const double last = static_cast<double>(first_.result->shape(zoom.axis)[0]) - 1,
                         length = static_cast<double>(zoom.length);
            const auto at = [&](double lengths) {
                return value_at(zoom.axis, static_cast<std::size_t>(
                                               std::clamp(picked_[zoom.column] + lengths * length, 0.0, last)));
            };
            if (last > 0) Q_EMIT zoom_asked(zoom.link, {at(-3), at(4)});
        }
    } catch (const InputError&) {
        position_.frame = live_frame;  // The views report the same error.
    }
    Q_EMIT changed(false);
}

double ViewState::value_at(const std::string& axis, std::size_t index) const {
    return first_.result->read(axis, {{index}})[0].real();
}

void ViewState::pick_along(const std::string& axis, double value) {
    if (pick_point(axis, value)) return;
    for (const Selector& selector : first_.result ? first_.result->presentation().selectors : std::vector<Selector>()) {
        if (std::ranges::count(selector.axes, axis) == 0) continue;
        try {
            std::size_t low = 0;
            for (std::size_t step = std::bit_floor(selector.count); step > 0; step /= 2) {
                if (low + step < selector.count &&
                    value_at(axis, low + step - 1) + value_at(axis, low + step) < 2 * value)
                    low += step;
            }
            picked_.clear();
            for (const std::string& name : selector.axes) picked_[name] = value_at(axis, low);
            select(selector.name, low);
        } catch (const InputError&) {
            return;  // The views report the same error.
        }
    }
}

void ViewState::pick_in_map(const std::string& axis, double value) {
    if (pick_point(axis, value)) return;
    for (const Selector& selector : first_.result ? first_.result->presentation().selectors : std::vector<Selector>()) {
        if (!selector.lookups.contains(axis)) continue;
        const auto place =
            static_cast<std::size_t>(std::clamp(std::round(value), 0.0, static_cast<double>(selector.count - 1)));
        try {
            select(selector.name, static_cast<std::size_t>(value_at(selector.lookups.at(axis), place)));
        } catch (const InputError&) {
            return;  // The views report the same error.
        }
    }
}

PlotRequest ViewState::request_for(const View& view) const {
    const auto legend = [](const Source& source) { return source.legend.isEmpty() ? source.name : source.legend; };
    return {view, first_.result, position(), second_.result, legend(first_), legend(second_), subtracts_};
}

void ViewState::clear() {
    position_ = {};
    subtracts_ = false;
    show({}, {});
}

}  // namespace orrery::ui
