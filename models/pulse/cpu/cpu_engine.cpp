#include "models/pulse/cpu/worker.hpp"
#include "models/pulse/engine/engine.hpp"

namespace orrery::pulse {
namespace {

/// Threads share out the shots, or the passes over a beam.
class CpuEngine : public Engine {
public:
    CpuEngine(const Space& space, const Load& load, Precision precision)
        : space_(space), precision_(precision), workers_(cpu::thread_count()), shots_(load.shots) {
        workers_[0].emplace(space, precision);
        for (Shot& shot : shots_) shot.state = {arrangement(Domain::modes).all_places(), precision};
    }

    void put(std::size_t shot, std::span<const Number> modes) override {
        shots_[shot].is_primed = false;
        arrangement(Domain::modes)
            .for_all([&](std::size_t place, std::size_t component, std::size_t point, std::size_t mode) {
                shots_[shot].state.set(place, modes[space_.index(component, point, mode)]);
            });
    }

    Numbers values(std::size_t shot, Domain domain) override {
        const cpu::ComplexVectors& field = workers_[0]->field_in(domain, shots_[shot]);
        Numbers all(space_.samples());
        arrangement(domain).for_all(
            [&](std::size_t place, std::size_t component, std::size_t point, std::size_t index) {
                all[space_.index(component, point, index)] = field[place];
            });
        return all;
    }

    Marginals marginals(Domain domain) override {
        const cpu::ComplexVectors& field = workers_[0]->field_in(domain, shots_[0]);
        const Arrangement& order = arrangement(domain);
        // A fixed number of partial sums, so that the threads change no bit.
        const std::size_t row = space_.components * space_.grid.points, strips = order.starts.size(),
                          parts = std::min<std::size_t>(strips, 32);
        Marginals sums{std::vector<double>(parts * row), Numbers(parts * row),
                       std::vector<double>(space_.plane.points()), std::vector<double>(space_.plane.points())};
        cpu::parallel_for(parts, order.all_places(), [&](std::size_t part, std::size_t end, std::size_t) {
            for (; part < end; ++part) {
                order.for_strips(part * strips / parts, (part + 1) * strips / parts,
                                 [&](std::size_t place, std::size_t point, std::size_t index) {
                                     double both = 0;
                                     for (std::size_t p = 0; p < space_.components; ++p) {
                                         const Number value = field[p * order.places + place];
                                         const double power = value.real() * value.real() + value.imag() * value.imag();
                                         sums.by_index[part * row + p * space_.grid.points + index] += power;
                                         sums.on_axis[part * row + p * space_.grid.points + index] +=
                                             space_.plane.on_axis[point] * value;
                                         both += power;
                                     }
                                     sums.by_point[point] += both;
                                     sums.peaks[point] = std::max(sums.peaks[point], both);
                                 });
            }
        });
        for (std::size_t k = row; k < parts * row; ++k) {
            sums.by_index[k % row] += sums.by_index[k];
            sums.on_axis[k % row] += sums.on_axis[k];
        }
        sums.by_index.resize(row);
        sums.on_axis.resize(row);
        return sums;
    }

    void rotate(double angle) override {
        const double cosine = std::cos(angle), sine = std::sin(angle);
        const std::size_t places = arrangement(Domain::modes).places;
        for (Shot& shot : shots_) {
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

    void enter(std::shared_ptr<const Medium> medium) override {
        medium_ = std::move(medium);
        for (Shot& shot : shots_) shot.is_primed = false;
    }

    void drift(std::span<const double> coefficients) override {
        share_out(shots_.size(), [&](Worker& worker, std::size_t shot) { worker.drift(shots_[shot], coefficients); });
    }

    void advance(std::span<Stride> strides, const Rule& rule, std::size_t attempts) override {
        share_out(strides.size(), [&](Worker& worker, std::size_t shot) {
            worker.advance(shots_[shot], strides[shot], rule, attempts);
        });
    }

private:
    [[nodiscard]] const Arrangement& arrangement(Domain domain) const {
        return workers_[0]->sweep().arrangement(domain);
    }

    template <class Work>
    void share_out(std::size_t shots, Work work) {
        cpu::parallel_for(shots, 64 * shots * space_.samples(),
                          [&](std::size_t shot, std::size_t end, std::size_t thread) {
                              if (!workers_[thread]) workers_[thread].emplace(space_, precision_);
                              workers_[thread]->enter(medium_);
                              for (; shot < end; ++shot) work(*workers_[thread], shot);
                          });
    }

    const Space& space_;
    Precision precision_;
    std::vector<std::optional<Worker>> workers_;
    std::vector<Shot> shots_;
    std::shared_ptr<const Medium> medium_;
};

}  // namespace

std::unique_ptr<Engine> make_cpu_engine(const Space& space, const Load& load, Precision precision) {
    return std::make_unique<CpuEngine>(space, load, precision);
}

}  // namespace orrery::pulse
