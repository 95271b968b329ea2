#include "models/pulse/cpu/worker.hpp"

#include <cstring>

namespace orrery::pulse {

Worker::Worker(const Space& space, const TimeAxis& axis, Precision precision, bool is_alone)
    : precision_(precision),
      simd_(cpu::simd_kernels(precision)),
      kernels_(step_kernels(precision)),
      sweep_(space.plane.exists() ? make_beam_sweep(space, axis, precision)
                                  : make_row_sweep(space, axis, precision, is_alone)) {}

void Worker::enter(const std::shared_ptr<const Equation>& equation) {
    if (equation == equation_) return;
    equation_ = equation;
    halves_made_for_ = 0;
    exponents_.clear();
    const Arrangement& arrangement = sweep_->arrangement(equation->domain);
    for (const auto* tables : {&equation->phases, &equation->losses}) {
        for (const Table& table : *tables) exponents_.push_back(arrangement.lay(Precision::float64, std::cref(table)));
    }
    if (!equation->takes_steps()) return;
    factors_ = sweep_->enter(*equation);
    std::vector<bool> is_edge(arrangement.all_places());
    arrangement.for_strips(0, arrangement.starts.size(), [&](std::size_t place, std::size_t, std::size_t mode) {
        for (; equation->band_edge[mode] && place < is_edge.size(); place += arrangement.places) is_edge[place] = true;
    });
    band_edge_ = {is_edge, precision_};
    for (cpu::ComplexVectors* array : {&middle_, &total_, &first_half_}) {
        if (array->re.at() == nullptr) *array = {arrangement.all_places(), precision_};
    }
    second_half_ = equation->varies ? cpu::ComplexVectors(arrangement.all_places(), precision_) : first_half_;
}

void Worker::exponential(const cpu::ComplexVectors& to, std::span<const double> coefficients, bool multiplies) const {
    std::array<const double*, Equation::max_terms> tables{};
    for (std::size_t k = 0; k < exponents_.size(); ++k) tables[k] = reinterpret_cast<const double*>(exponents_[k].at());
    const ExponentTerms terms{tables.data(), coefficients.data(), equation_->phases.size(), equation_->losses.size()};
    const std::size_t places = sweep_->arrangement(equation_->domain).all_places();
    cpu::parallel_for(places / simd_.lanes, sweep_->uses_threads() ? places : 0,
                      [&](std::size_t first, std::size_t end, std::size_t) {
                          kernels_.exponential(to.at(), terms, first * simd_.lanes, end * simd_.lanes, multiplies);
                      });
}

const cpu::ComplexVectors& Worker::field_in(Domain domain, const Shot& shot) {
    if (domain == Domain::modes) return shot.state;
    sweep_->in_spectrum({.there = false}, [&](const SpectrumPart& part) {
        kernels_.stage(Stage::load, {.work = part.work, .state = shot.state.at(part.place)}, part.vectors, 0);
    });
    sweep_->arrive_at(domain);
    return sweep_->work();
}

void Worker::drift(Shot& shot, std::span<const double> coefficients) {
    exponential(field_in(equation_->domain, shot), coefficients, true);
    if (equation_->domain == Domain::modes) return;
    sweep_->leave_spots();
    sweep_->in_spectrum({.back = false}, [&](const SpectrumPart& part) {
        kernels_.stage(Stage::prime, {.work = part.work, .slope = shot.state.at(part.place)}, part.vectors, 0);
    });
}

void Worker::prepare_halves(double z, double h) {
    if (!equation_->varies && h == halves_made_for_) return;
    halves_made_for_ = h;
    for (uint half = 0; half < (equation_->varies ? 2 : 1); ++half) {
        std::array<double, Equation::max_terms> coefficients{};
        for (uint term = 0; term < equation_->terms(); ++term)
            coefficients[term] = equation_->varies
                                     ? half_step_integral({equation_->profiles.table().data()}, 1 + term, z, h, half)
                                     : h / 2;
        exponential(half == 0 ? first_half_ : second_half_, coefficients, false);
    }
}

Findings Worker::run(Stage stage, const Shot& shot, double h) {
    std::vector<Findings> by_task(sweep_->tasks());
    const auto add = [](Findings& sum, const auto& some, double band_edge) {
        sum.size += some.size;
        sum.difference += some.difference;
        sum.quadrature += some.quadrature;
        sum.strength += some.strength;
        sum.band_edge += band_edge;
    };
    const auto visit = [&](const SpectrumPart& part) {
        const std::size_t at = part.place;
        const SquaredNorms found = kernels_.stage(
            stage,
            {part.work, shot.state.at(at), shot.slope.at(at), middle_.at(at), total_.at(at), first_half_.at(at),
             second_half_.at(at), part.absorbed, factors_.weight.at(at), factors_.before.at(at)},
            part.vectors, h);
        add(by_task[part.task], found,
            stage == Stage::fourth ? band_edge_.squared_norm(total_.at(), at, part.vectors) : 0);
    };
    sweep_->in_spectrum({follows_evaluation(stage), precedes_evaluation(stage)}, std::cref(visit));
    Findings total{};
    for (const Findings& some : by_task) add(total, some, some.band_edge);
    return total;
}

/// Its peak is the rate at which the B integral grows.
Sighting Worker::respond(double z, double sign, bool is_last) {
    const double g = equation_->profiles(0, z);
    const Sighting seen = sweep_->respond({z, g, sign, is_last});
    return {g * seen.peak, seen.time_edge};
}

void Worker::note_ionised(Shot& shot, StepperState& stride) const {
    shot.ionised = sweep_->ionised();
    for (const double share : shot.ionised) stride.ionised = std::max(stride.ionised, share);
}

void Worker::attempt(Shot& shot, StepperState& stride, const StepControl& rule) {
    const Step step = next_step(stride, rule);
    const double halfway = stride.z + step.h / 2;
    prepare_halves(stride.z, step.h);
    run(Stage::open, shot, step.h);
    respond(halfway, rule.sign);
    run(Stage::second, shot, step.h);
    respond(halfway, rule.sign);
    run(Stage::third, shot, step.h);
    respond(step.end, rule.sign);
    Findings found = run(Stage::fourth, shot, step.h);
    const Sighting seen = respond(step.end, rule.sign, true);
    found.rate = seen.peak;
    found.time_edge = seen.time_edge;
    found.difference = run(Stage::close, shot, step.h).difference;
    const double accepted = stride.accepted;
    stride = accept_or_reject(stride, rule, step, found);
    if (stride.accepted == accepted) return;
    std::swap(shot.state, total_);
    std::swap(shot.slope, middle_);
    note_ionised(shot, stride);
}

void Worker::advance(Shot& shot, StepperState& stride, const StepControl& rule, std::size_t attempts) {
    if (!shot.is_primed || shot.sign != rule.sign) {
        if (shot.slope.re.at() == nullptr) shot.slope = {sweep_->arrangement(Domain::modes).all_places(), precision_};
        run(Stage::load, shot, 0);
        stride = primed(stride, rule, respond(stride.z, rule.sign).peak);
        run(Stage::prime, shot, 0);
        shot.is_primed = true;
        shot.sign = rule.sign;
        note_ionised(shot, stride);
    }
    for (; attempts > 0 && is_under_way(stride, rule); --attempts) attempt(shot, stride, rule);
}

}  // namespace orrery::pulse
