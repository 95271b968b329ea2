#include "ui/views/showing.hpp"

namespace orrery::ui {

void Showing::show(Source first, Source second) {
    if (first == first_ && second == second_) return;
    const auto same = [](const Source& a, const Source& b) {
        return a.result && b.result ? a.result->path() == b.result->path() : a.result == b.result;
    };
    const bool same_runs = same(first, first_) && same(second, second_);
    if (!same_runs) picked_.clear();
    first_ = std::move(first);
    second_ = std::move(second);
    Q_EMIT changed(same_runs && (first_.is_growing || second_.is_growing));
}

Position Showing::position() const {
    Position position = position_;
    if (position.frame < frame_count()) return position;
    const bool follows = frame_count() == 0 || (first_.is_growing && first_.result->has_pictures());
    position.frame = follows ? live_frame : frame_count() - 1;
    return position;
}

void Showing::go_to_frame(std::size_t frame) {
    position_.frame = frame;
    Q_EMIT changed(false);
}

void Showing::select(const std::string& selector, std::size_t index) {
    position_.selected[selector] = index;
    Q_EMIT changed(false);
}

void Showing::set_subtracts(bool subtracts) {
    subtracts_ = subtracts;
    Q_EMIT changed(false);
}

void Showing::pick(Row row) {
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
    } catch (const InputError&) {
        position_.frame = live_frame;  // The views meet the same damage, and say so.
    }
    Q_EMIT changed(false);
}

DraftRequest Showing::request_for(const View& view) const {
    return {view, first_.result, position(), second_.result, first_.name, second_.name, subtracts_};
}

void Showing::clear() {
    position_ = {};
    subtracts_ = false;
    show({}, {});
}

}  // namespace orrery::ui
