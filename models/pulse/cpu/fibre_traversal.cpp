#include "models/pulse/cpu/traversal.hpp"

namespace orrery::pulse {
namespace {

/// Without a transverse grid each component is one strip, and the lanes hold consecutive times. Where N has no further
/// inputs and outputs, each stage is fused with the transforms around it, and needs no pass of its own.
class FibreTraversal : public Traversal {
public:
    FibreTraversal(const Space& space, const TimeAxis& axis, Precision precision, bool has_all_threads)
        : strips_(space, axis, cpu::RowTransform::widest_spread(axis.grid.points, precision), precision),
          scratch_(strips_.row.scratch_bytes()) {
        work_ = {space.components * strips_.row.places(), precision};
        strips_.points.assign(strips_.lanes, strips_.spread == 1 ? VectorLayout::unused : 0);
        strips_.points[0] = 0;
        modes_ = {space.components, strips_.row.places(), strips_.lanes, {0}, 1, strips_.points, strips_.modes};
        strips_.is_shared = has_all_threads && cpu::thread_count() > 1;
        strips_.row.visit(
            work_.at(), {false, false}, [&](cpu::Line, std::size_t, std::size_t count) { part_vectors_ = count; },
            scratch_.data());
    }

    [[nodiscard]] const VectorLayout& layout(Domain /*domain*/) const override { return modes_; }
    [[nodiscard]] std::size_t tasks() const override { return task_at(modes_.all_places()) + 1; }
    [[nodiscard]] bool uses_threads() const override { return strips_.is_shared; }

    SpectralFactors enter(const Equation& equation) override {
        is_fused_ = !evaluation_.emplace(equation, strips_, std::span<const std::int32_t>(), 1).has_branches();
        return is_fused_ ? evaluation_->factors() : SpectralFactors();
    }

    void in_spectrum(cpu::Way way, const Visitor& visitor) override {
        way.is_shared = strips_.is_shared;
        for (std::size_t start = 0; start < modes_.all_places(); start += modes_.places) {
            const auto pass_on = [&](cpu::Line part, std::size_t first, std::size_t count) {
                const std::size_t place = start + first * modes_.lanes;
                visitor({part, {}, place, count, task_at(place)});
            };
            if (is_fused_) {
                strips_.row.visit(work_.at(start), way, std::cref(pass_on), scratch_.data());
            } else {
                pass_on(work_.at(start), 0, strips_.vectors());
            }
        }
    }

    StepMeasures evaluate(const EvaluationPoint& at) override {
        const Lines field{work_.at(), strips_.space.components == 2 ? work_.at(modes_.places) : cpu::Line{}};
        evaluation_->move_to(at);
        return is_fused_ ? evaluation_->run_operations(field, 0, 0) : evaluation_->run(field, {}, 0, 0);
    }

private:
    /// Each part of the spectrum is a task, so that sums do not depend on the number of threads.
    [[nodiscard]] std::size_t task_at(std::size_t place) const { return place / (part_vectors_ * modes_.lanes); }

    Strips strips_;
    AlignedMemory scratch_;
    VectorLayout modes_;
    std::size_t part_vectors_ = 1;
    bool is_fused_ = true;
};

}  // namespace

std::unique_ptr<Traversal> make_fibre_traversal(const Space& space, const TimeAxis& axis, Precision precision,
                                                bool has_all_threads) {
    return std::make_unique<FibreTraversal>(space, axis, precision, has_all_threads);
}

}  // namespace orrery::pulse
