#include <cmath>

#include "models/gross_pitaevskii/kinetic_step.hpp"
#include "models/gross_pitaevskii/local_step.hpp"
#include "models/gross_pitaevskii/stepper.hpp"

namespace orrery::gp {
namespace {

/// The lengths, in steps, of the Strang steps that make up one step: Suzuki's five for order 4.
std::vector<double> strang_lengths(std::size_t order) {
    if (order == 2) return {1};
    const double w = 1 / (4 - std::cbrt(4.0));
    return {w, w, 1 - 4 * w, w, w};
}

/// Strang's N(h/2) · K(h) · N(h/2), with adjacent N merged except at a row.
class RealTime : public Stepper {
public:
    RealTime(const Setup& setup, const Stage& stage, Ensemble& ensemble)
        : setup_(setup),
          stage_(stage),
          ensemble_(ensemble),
          grid_(ensemble.grid()),
          lengths_(strang_lengths(stage.order)) {}

    Advance advance(std::size_t done, std::size_t most) override {
        Advance advance = steps_towards_row(stage_, done, most);
        ensemble_.change([&](const Batch& batch) {
            for (std::size_t j = done; j < done + advance.steps; ++j) step(j, batch);
        });
        return advance;
    }

private:
    void step(std::size_t j, const Batch& batch) {
        const bool after_row = j % stage_.steps_a_row == 0, before_row = (j + 1) % stage_.steps_a_row == 0;
        const std::uint64_t draw = stage_.first_draw() + 1 + j + j / stage_.steps_a_row;
        const auto at = [&](double fraction) {
            const double elapsed = (static_cast<double>(j) + fraction) * stage_.step;
            return Instant{stage_.start_time + elapsed, elapsed};
        };
        double reached = 0, previous = after_row ? 0 : lengths_.back();
        for (std::size_t k = 0; k < lengths_.size(); ++k) {
            local((previous + lengths_[k]) / 2, at(reached), draw, batch);
            kinetic(lengths_[k])(ensemble_.psi(), at(reached + lengths_[k] / 2), (j + k) % 2 == 1);
            previous = lengths_[k];
            reached += previous;
        }
        if (before_row) local(previous / 2, at(1), draw + 1, batch);
    }

    void local(double length, const Instant& instant, std::uint64_t draw, const Batch& batch) {
        Pointwise& n = local_steps_[length];
        if (!n) n = grid_.compile(local_step(setup_, stage_, length * stage_.step));
        grid_.update(ensemble_.psi(), n,
                     {.uniforms = instant.uniforms(), .draw = draw, .first_trajectory = batch.first});
    }

    const KineticStep& kinetic(double length) {
        return kinetic_steps_.try_emplace(length, grid_, setup_, stage_, length * stage_.step).first->second;
    }

    const Setup& setup_;
    const Stage& stage_;
    Ensemble& ensemble_;
    Grid& grid_;
    std::vector<double> lengths_;
    std::map<double, Pointwise> local_steps_;
    std::map<double, KineticStep> kinetic_steps_;
};

}  // namespace

std::unique_ptr<Stepper> make_real_time_stepper(const Setup& setup, const Stage& stage, Ensemble& ensemble) {
    return std::make_unique<RealTime>(setup, stage, ensemble);
}

}  // namespace orrery::gp
