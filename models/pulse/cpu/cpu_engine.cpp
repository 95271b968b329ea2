#include "compute/cpu/row_transform.hpp"
#include "compute/system/machine.hpp"
#include "models/pulse/cpu/cpu_stepper.hpp"
#include "models/pulse/cpu/marginals.hpp"
#include "models/pulse/engine/engine.hpp"

namespace orrery::pulse {
namespace {

/// The fields of some shots on one time axis, and a stepper for each thread, made when it first works.
class StepperPool {
public:
    StepperPool(const Space& space, TimeAxis axis, std::size_t shot_count, Precision precision)
        : shots(shot_count),
          space_(space),
          axis_(std::move(axis)),
          precision_(precision),
          steppers_(cpu::thread_count()) {
        steppers_[0].emplace(space, axis_, precision, shot_count == 1);
        for (Shot& shot : shots) shot.state = {layout(Domain::modes).all_places(), precision};
    }

    [[nodiscard]] CpuStepper& first_stepper() { return *steppers_[0]; }
    [[nodiscard]] const VectorLayout& layout(Domain domain) const { return steppers_[0]->traversal().layout(domain); }

    /// Calls `work(stepper, shot)` for each shot, with a stepper that has entered this equation.
    template <class Work>
    void for_each_shot(const std::shared_ptr<const Equation>& equation, Work work) {
        cpu::parallel_for(shots.size(), 64 * shots.size() * space_.samples(),
                          [&](std::size_t shot, std::size_t end, std::size_t thread) {
                              if (!steppers_[thread]) steppers_[thread].emplace(space_, axis_, precision_, false);
                              steppers_[thread]->enter(equation);
                              for (; shot < end; ++shot) work(*steppers_[thread], shot);
                          });
    }

    std::vector<Shot> shots;

private:
    const Space& space_;
    TimeAxis axis_;
    Precision precision_;
    std::vector<std::optional<CpuStepper>> steppers_;
};

/// Threads share the shots, or the passes over a beam. A field element steps on a copy of its band alone.
class CpuEngine : public Engine {
public:
    CpuEngine(const Space& space, const Load& load, Precision precision)
        : space_(space), precision_(precision), whole_(space, TimeAxis(space.grid), load.shots, precision) {}

    void put(std::size_t shot, const ModalField& field) override {
        whole_.shots[shot].has_slope = false;
        whole_.layout(Domain::modes)
            .for_all([&](std::size_t place, std::size_t component, std::size_t point, std::size_t mode) {
                whole_.shots[shot].state.set(place, field.at(space_, component, point, mode));
            });
    }

    Numbers modes(std::size_t shot) override {
        Numbers all(space_.samples());
        copy_modes(shot, all);
        return all;
    }

    void find_marginals(std::size_t shot, const Marginals& found) override {
        if (space_.plane.exists()) {
            for (const Domain domain : {Domain::modes, Domain::samples})
                find_beam_marginals(whole_.first_stepper().field_in(domain, whole_.shots[shot]), domain,
                                    whole_.layout(domain), space_, precision_, found);
            return;
        }
        const std::size_t times = space_.grid.points;
        copy_modes(shot, found.on_axis);
        std::ranges::transform(found.on_axis, found.by_mode.begin(), [](Number value) { return std::norm(value); });
        if (!fourier_) fourier_.emplace(times);
        for (std::size_t p = 0; p < space_.components; ++p) fourier_->inverse(found.on_axis.subspan(p * times, times));
    }

    void read_beam(const TakeSamples& take) override {
        const cpu::ComplexVectors& field = whole_.first_stepper().field_in(Domain::samples, whole_.shots[0]);
        const std::vector<double> units = space_.sample_units();
        const LazyMemory memory(space_.samples() * 2 * real_bytes(precision_));
        with_real_type(precision_, [&]<class T>(T) {
            auto* const values = reinterpret_cast<std::complex<T>*>(memory.bytes().data());
            whole_.layout(Domain::samples)
                .for_all([&](std::size_t place, std::size_t component, std::size_t point, std::size_t time) {
                    values[space_.index(component, point, time)] = std::complex<T>(units[point] * field[place]);
                });
        });
        take(0, memory.bytes());
    }

    void rotate(double angle) override {
        const double cosine = std::cos(angle), sine = std::sin(angle);
        const std::size_t places = whole_.layout(Domain::modes).places;
        for (Shot& shot : whole_.shots) {
            shot.has_slope = false;
            cpu::parallel_for(places, places, [&](std::size_t place, std::size_t end, std::size_t) {
                for (; place < end; ++place) {
                    const Number x = shot.state[place], y = shot.state[places + place];
                    shot.state.set(place, cosine * x + sine * y);
                    shot.state.set(places + place, cosine * y - sine * x);
                }
            });
        }
    }

    std::vector<double> ionised() override { return (band_ ? *band_ : whole_).shots[0].ionised; }

    void enter(std::shared_ptr<const Equation> equation) override {
        equation_ = std::move(equation);
        for (Shot& shot : whole_.shots) shot.has_slope = false;
        band_.reset();
        if (equation_->carrier) prepare_band();
    }

    void drift(std::span<const double> coefficients) override {
        whole_.for_each_shot(
            equation_, [&](CpuStepper& stepper, std::size_t shot) { stepper.drift(whole_.shots[shot], coefficients); });
    }

    void advance(std::span<StepperState> states, const StepControl& control, std::size_t attempts) override {
        (band_ ? *band_ : whole_).for_each_shot(equation_, [&](CpuStepper& stepper, std::size_t shot) {
            Shot& all = whole_.shots[shot];
            if (!band_) {
                stepper.advance(all, states[shot], control, attempts);
                return;
            }
            Shot& part = band_->shots[shot];
            if (!std::exchange(all.has_slope, true)) {
                part.has_slope = false;
                for (const auto& [in_band, in_whole] : places_) part.state.set(in_band, all.state[in_whole]);
            }
            stepper.advance(part, states[shot], control, attempts);
            for (const auto& [in_band, in_whole] : places_) all.state.set(in_whole, part.state[in_band]);
        });
    }

private:
    void copy_modes(std::size_t shot, std::span<Number> to) const {
        const cpu::ComplexVectors& field = whole_.shots[shot].state;
        whole_.layout(Domain::modes)
            .for_all([&](std::size_t place, std::size_t component, std::size_t point, std::size_t mode) {
                to[space_.index(component, point, mode)] = field[place];
            });
    }

    void prepare_band() {
        band_.emplace(space_, TimeAxis(space_.grid, *equation_), whole_.shots.size(), precision_);
        std::vector<std::size_t> in_whole(space_.samples());
        whole_.layout(Domain::modes)
            .for_all([&](std::size_t place, std::size_t component, std::size_t point, std::size_t mode) {
                in_whole[space_.index(component, point, mode)] = place;
            });
        const VectorLayout& order = band_->layout(Domain::modes);
        places_.clear();
        for (std::size_t p = 0; p < space_.components; ++p)
            order.for_strips(0, order.starts.size(), [&](std::size_t place, std::size_t point, std::size_t mode) {
                places_.emplace_back(p * order.places + place, in_whole[space_.index(p, point, mode)]);
            });
    }

    const Space& space_;
    Precision precision_;
    StepperPool whole_;
    std::optional<StepperPool> band_;
    std::optional<cpu::Fourier> fourier_;                      ///< For a fibre's marginals.
    std::vector<std::pair<std::size_t, std::size_t>> places_;  ///< Of each value of the band: there, and in the whole.
    std::shared_ptr<const Equation> equation_;
};

}  // namespace

std::unique_ptr<Engine> make_cpu_engine(const Space& space, const Load& load, Precision precision) {
    return std::make_unique<CpuEngine>(space, load, precision);
}

}  // namespace orrery::pulse
