#pragma once

#include "models/pulse/cpu/worker.hpp"

namespace orrery::pulse {

/// The fields of some shots on one time axis, and a worker for each thread that has come to help.
class Crew {
public:
    Crew(const Space& space, TimeAxis axis, std::size_t shot_count, Precision precision)
        : shots(shot_count),
          space_(space),
          axis_(std::move(axis)),
          precision_(precision),
          workers_(cpu::thread_count()) {
        workers_[0].emplace(space, axis_, precision, shot_count == 1);
        for (Shot& shot : shots) shot.state = {arrangement(Domain::modes).all_places(), precision};
    }

    [[nodiscard]] Worker& leader() { return *workers_[0]; }
    [[nodiscard]] const Arrangement& arrangement(Domain domain) const {
        return workers_[0]->sweep().arrangement(domain);
    }

    /// Calls `work(worker, shot)` for each shot, with a worker that is in this medium.
    template <class Work>
    void share_out(const std::shared_ptr<const Equation>& equation, Work work) {
        cpu::parallel_for(shots.size(), 64 * shots.size() * space_.samples(),
                          [&](std::size_t shot, std::size_t end, std::size_t thread) {
                              if (!workers_[thread]) workers_[thread].emplace(space_, axis_, precision_, false);
                              workers_[thread]->enter(equation);
                              for (; shot < end; ++shot) work(*workers_[thread], shot);
                          });
    }

    std::vector<Shot> shots;

private:
    const Space& space_;
    TimeAxis axis_;
    Precision precision_;
    std::vector<std::optional<Worker>> workers_;
};

}  // namespace orrery::pulse
