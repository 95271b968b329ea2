#include "models/pulse/cpu/crew.hpp"
#include "models/pulse/cpu/marginals.hpp"
#include "models/pulse/engine/engine.hpp"

namespace orrery::pulse {
namespace {

/// Threads share out the shots, or the passes over a beam. A field element steps on a copy of its band alone.
class CpuEngine : public Engine {
public:
    CpuEngine(const Space& space, const Load& load, Precision precision)
        : space_(space), precision_(precision), whole_(space, TimeAxis(space.grid), load.shots, precision) {}

    void put(std::size_t shot, std::span<const Number> modes) override {
        whole_.shots[shot].is_primed = false;
        arrangement(Domain::modes)
            .for_all([&](std::size_t place, std::size_t component, std::size_t point, std::size_t mode) {
                whole_.shots[shot].state.set(place, modes[space_.index(component, point, mode)]);
            });
    }

    Numbers values(std::size_t shot, Domain domain) override {
        const cpu::ComplexVectors& field = whole_.leader().field_in(domain, whole_.shots[shot]);
        Numbers all(space_.samples());
        arrangement(domain).for_all(
            [&](std::size_t place, std::size_t component, std::size_t point, std::size_t index) {
                all[space_.index(component, point, index)] = field[place];
            });
        return all;
    }

    Marginals marginals(Domain domain) override {
        return marginals_of(whole_.leader().field_in(domain, whole_.shots[0]), arrangement(domain), space_, precision_);
    }

    void rotate(double angle) override {
        const double cosine = std::cos(angle), sine = std::sin(angle);
        const std::size_t places = arrangement(Domain::modes).places;
        for (Shot& shot : whole_.shots) {
            shot.is_primed = false;
            cpu::parallel_for(places, places, [&](std::size_t place, std::size_t end, std::size_t) {
                for (; place < end; ++place) {
                    const Number x = shot.state[place], y = shot.state[places + place];
                    shot.state.set(place, cosine * x + sine * y);
                    shot.state.set(places + place, cosine * y - sine * x);
                }
            });
        }
    }

    [[nodiscard]] std::vector<double> ionised() const override { return (band_ ? *band_ : whole_).shots[0].ionised; }

    void enter(std::shared_ptr<const Equation> equation) override {
        equation_ = std::move(equation);
        for (Shot& shot : whole_.shots) shot.is_primed = false;
        band_.reset();
        if (equation_->carrier) prepare_band();
    }

    void drift(std::span<const double> coefficients) override {
        whole_.share_out(equation_,
                         [&](Worker& worker, std::size_t shot) { worker.drift(whole_.shots[shot], coefficients); });
    }

    void advance(std::span<StepperState> steppers, const StepControl& rule, std::size_t attempts) override {
        (band_ ? *band_ : whole_).share_out(equation_, [&](Worker& worker, std::size_t shot) {
            Shot& all = whole_.shots[shot];
            if (!band_) {
                worker.advance(all, steppers[shot], rule, attempts);
                return;
            }
            Shot& part = band_->shots[shot];
            if (!std::exchange(all.is_primed, true)) {
                part.is_primed = false;
                for (const auto& [in_band, in_whole] : places_) part.state.set(in_band, all.state[in_whole]);
            }
            worker.advance(part, steppers[shot], rule, attempts);
            for (const auto& [in_band, in_whole] : places_) all.state.set(in_whole, part.state[in_band]);
        });
    }

private:
    [[nodiscard]] const Arrangement& arrangement(Domain domain) const { return whole_.arrangement(domain); }

    void prepare_band() {
        band_.emplace(space_, TimeAxis(space_.grid, *equation_), whole_.shots.size(), precision_);
        std::vector<std::size_t> in_whole(space_.samples());
        arrangement(Domain::modes)
            .for_all([&](std::size_t place, std::size_t component, std::size_t point, std::size_t mode) {
                in_whole[space_.index(component, point, mode)] = place;
            });
        const Arrangement& order = band_->arrangement(Domain::modes);
        places_.clear();
        for (std::size_t p = 0; p < space_.components; ++p)
            order.for_strips(0, order.starts.size(), [&](std::size_t place, std::size_t point, std::size_t mode) {
                places_.emplace_back(p * order.places + place, in_whole[space_.index(p, point, mode)]);
            });
    }

    const Space& space_;
    Precision precision_;
    Crew whole_;
    std::optional<Crew> band_;
    std::vector<std::pair<std::size_t, std::size_t>> places_;  ///< Of each value of the band: there, and in the whole.
    std::shared_ptr<const Equation> equation_;
};

}  // namespace

std::unique_ptr<Engine> make_cpu_engine(const Space& space, const Load& load, Precision precision) {
    return std::make_unique<CpuEngine>(space, load, precision);
}

}  // namespace orrery::pulse
