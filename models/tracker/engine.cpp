#include "models/tracker/engine.hpp"

namespace orrery::tracker {

void Engine::visit(Archive& state) {
    if (!state.is_loading()) fetch_tracks();
    state(manager_);
    state.through([&] { return filters_.belief_rows(manager_.tracks.size()); },
                  [&](const std::vector<double>& rows) { filters_.reset(manager_.tracks.size(), rows); });
    if (state.is_loading()) send_tracks();
}

std::vector<double> Engine::tentative_positions() {
    fetch_tracks();
    std::vector<Index> tentative;
    manager_.list(false, tentative);
    return filters_.positions(tentative);
}

}  // namespace orrery::tracker
