#include "models/pulse/cpu/response.hpp"
#include "models/pulse/cpu/sweep.hpp"

namespace orrery::pulse {
namespace {

/// Without a transverse grid each component is one strip, and the time axis is spread over the lanes.
class RowSweep : public Sweep {
public:
    RowSweep(const Space& space, Precision precision)
        : precision_(precision),
          spread_(cpu::RowTransform::widest_spread(space.grid.points, precision)),
          row_(space.grid.points, spread_, precision),
          work_(space.components * row_.places(), precision),
          scratch_(row_.scratch_bytes()) {
        const std::size_t lanes = cpu::simd_kernels(precision).lanes;
        modes_ = {
            space.components, row_.places(), lanes, {0}, 1, std::vector(lanes, spread_ == 1 ? Arrangement::nothing : 0),
            row_.modes()};
        modes_.points[0] = 0;
    }

    [[nodiscard]] const Arrangement& arrangement(Domain /*domain*/) const override { return modes_; }
    [[nodiscard]] const cpu::ComplexVectors& work() const override { return work_; }
    [[nodiscard]] std::size_t tasks() const override { return 1; }

    cpu::RealVectors enter(const Medium& medium) override {
        room_ = response_.emplace(medium, row_, spread_, precision_).make_room();
        strength_ = {modes_.lanes, precision_};
        for (std::size_t lane = 0; lane < modes_.lanes; ++lane) strength_.set(lane, medium.strength[0]);
        return modes_.lay(precision_, [&](std::size_t, std::size_t, std::size_t mode) { return medium.gain[mode]; });
    }

    void in_spectrum(cpu::Way way, const Visitor& visitor) override {
        for (std::size_t start = 0; start < modes_.all_places(); start += modes_.places) {
            const auto pass_on = [&](cpu::Line part, std::size_t first, std::size_t count) {
                visitor({part, {}, start + first * modes_.lanes, count, 0});
            };
            row_.visit(work_.at(start), way, std::cref(pass_on), scratch_.data());
        }
    }

    double respond(double g) override {
        return response_->apply(work_.at(), modes_.components == 2 ? work_.at(modes_.places) : cpu::Line{},
                                strength_.at(), g, room_);
    }

private:
    Precision precision_;
    std::size_t spread_;
    cpu::RowTransform row_;
    cpu::ComplexVectors work_;
    AlignedMemory scratch_;
    Arrangement modes_;
    std::optional<Response> response_;
    Response::Room room_;
    cpu::RealVectors strength_;
};

}  // namespace

std::unique_ptr<Sweep> make_row_sweep(const Space& space, Precision precision) {
    return std::make_unique<RowSweep>(space, precision);
}

}  // namespace orrery::pulse
