#include "models/pulse/cpu/evaluation.hpp"
#include "models/pulse/cpu/sweep.hpp"

namespace orrery::pulse {
namespace {

/// Without a transverse grid each component is one strip, and the time axis is spread over the lanes. Where N is the
/// response alone, the transforms are part of the visits to the spectrum, which then need no pass of their own.
class RowSweep : public Sweep {
public:
    RowSweep(const Space& space, const TimeAxis& axis, Precision precision, bool is_alone)
        : strips_(space, axis, cpu::RowTransform::widest_spread(axis.grid.points, precision), precision),
          work_(strips_.make_rows()),
          scratch_(strips_.row.scratch_bytes()) {
        strips_.points.assign(strips_.lanes, strips_.spread == 1 ? Arrangement::nothing : 0);
        strips_.points[0] = 0;
        modes_ = {space.components, strips_.row.places(), strips_.lanes, {0}, 1, strips_.points, strips_.modes};
        strips_.is_shared = is_alone && cpu::thread_count() > 1;
        strips_.row.visit(
            work_.at(), {false, false}, [&](cpu::Line, std::size_t, std::size_t count) { part_vectors_ = count; },
            scratch_.data());
    }

    [[nodiscard]] const Arrangement& arrangement(Domain /*domain*/) const override { return modes_; }
    [[nodiscard]] const cpu::ComplexVectors& work() const override { return work_; }
    [[nodiscard]] std::size_t tasks() const override { return task_at(modes_.all_places()) + 1; }
    [[nodiscard]] bool uses_threads() const override { return strips_.is_shared; }

    Factors enter(const Equation& equation) override {
        evaluation_.reset();
        if (!equation.element->medium->cpu_only_term().empty()) {
            evaluation_.emplace(equation, strips_, std::span<const std::int32_t>(), 1);
            return {};
        }
        room_ = response_.emplace(equation, strips_).make_room();
        return {modes_.lay(strips_.precision, strips_.gain_of(equation)),
                equation.before.values.empty() ? cpu::RealVectors()
                                               : modes_.lay(strips_.precision, std::cref(equation.before))};
    }

    void in_spectrum(cpu::Way way, const Visitor& visitor) override {
        way.is_shared = strips_.is_shared;
        for (std::size_t start = 0; start < modes_.all_places(); start += modes_.places) {
            const auto pass_on = [&](cpu::Line part, std::size_t first, std::size_t count) {
                const std::size_t place = start + first * modes_.lanes;
                visitor({part, {}, place, count, task_at(place)});
            };
            if (evaluation_) {
                pass_on(work_.at(start), 0, strips_.vectors());
            } else {
                strips_.row.visit(work_.at(start), way, std::cref(pass_on), scratch_.data());
            }
        }
    }

    Sighting respond(const Moment& moment) override {
        if (!evaluation_) return response_->apply(strips_.lines_of(work_), 0, moment, room_);
        evaluation_->move_to(moment);
        return evaluation_->run(strips_.lines_of(work_), {}, 0, 0);
    }

    [[nodiscard]] std::vector<double> ionised() const override {
        return evaluation_ ? evaluation_->ionised() : std::vector<double>();
    }

private:
    /// Each part of the spectrum is a task, with threads or without, so that they change no bit.
    [[nodiscard]] std::size_t task_at(std::size_t place) const { return place / (part_vectors_ * modes_.lanes); }

    Strips strips_;
    cpu::ComplexVectors work_;
    AlignedMemory scratch_;
    Arrangement modes_;
    std::size_t part_vectors_ = 1;
    std::optional<Response> response_;
    Response::Room room_;
    std::optional<Evaluation> evaluation_;
};

}  // namespace

std::unique_ptr<Sweep> make_row_sweep(const Space& space, const TimeAxis& axis, Precision precision, bool is_alone) {
    return std::make_unique<RowSweep>(space, axis, precision, is_alone);
}

}  // namespace orrery::pulse
