#include "models/pulse/cpu/cpu_stepper.hpp"

#include <algorithm>

namespace orrery::pulse {

CpuStepper::CpuStepper(const Space& space, const TimeAxis& axis, Precision precision, bool has_all_threads)
    : precision_(precision),
      loops_(cpu_loops(precision)),
      traversal_(space.plane.exists() ? make_beam_traversal(space, axis, precision)
                                      : make_fibre_traversal(space, axis, precision, has_all_threads)) {}

void CpuStepper::enter(const std::shared_ptr<const Equation>& equation) {
    if (equation == equation_) return;
    equation_ = equation;
    propagators_step_ = 0;
    exponents_.clear();
    const VectorLayout& layout = traversal_->layout(equation->domain);
    for (const auto* tables : {&equation->phases, &equation->losses}) {
        for (const Table& table : *tables) exponents_.push_back(layout.tabulate(Precision::float64, std::cref(table)));
    }
    if (!equation->takes_steps()) return;
    factors_ = traversal_->enter(*equation);
    std::vector<bool> is_edge(layout.all_places());
    layout.for_strips(0, layout.starts.size(), [&](std::size_t place, std::size_t, std::size_t mode) {
        for (; equation->band_edge[mode] && place < is_edge.size(); place += layout.places) is_edge[place] = true;
    });
    band_edge_ = {is_edge, precision_};
    for (cpu::ComplexVectors* array : {&spare_, &total_, &first_half_}) {
        if (array->re.at() == nullptr) *array = {layout.all_places(), precision_};
    }
    second_half_ = equation->varies ? cpu::ComplexVectors(layout.all_places(), precision_) : first_half_;
}

void CpuStepper::propagate(const cpu::ComplexVectors& to, std::span<const double> coefficients, bool multiplies) const {
    std::array<const double*, Equation::max_terms> tables{};
    for (std::size_t k = 0; k < exponents_.size(); ++k) tables[k] = reinterpret_cast<const double*>(exponents_[k].at());
    const ExponentTerms terms{tables.data(), coefficients.data(), static_cast<uint>(equation_->phases.size()),
                              static_cast<uint>(equation_->losses.size())};
    const VectorLayout& layout = traversal_->layout(equation_->domain);
    cpu::parallel_for(layout.all_places() / layout.lanes, traversal_->uses_threads() ? layout.all_places() : 0,
                      [&](std::size_t first, std::size_t end, std::size_t) {
                          loops_.propagate(to.at(), terms, first * layout.lanes, end * layout.lanes, multiplies);
                      });
}

const cpu::ComplexVectors& CpuStepper::field_in(Domain domain, const Shot& shot) {
    if (domain == Domain::modes) return shot.state;
    traversal_->in_spectrum({.there = false}, [&](const SpectrumPart& part) {
        loops_.multiply_add(part.work, shot.state.at(part.place), {}, 0, {}, part.vectors);
    });
    traversal_->finish_inverse(domain);
    return traversal_->work();
}

void CpuStepper::drift(Shot& shot, std::span<const double> coefficients) {
    propagate(field_in(equation_->domain, shot), coefficients, true);
    if (equation_->domain == Domain::modes) return;
    traversal_->start_forward();
    traversal_->in_spectrum({.back = false}, [&](const SpectrumPart& part) {
        loops_.multiply_add(shot.state.at(part.place), part.work, {}, 0, {}, part.vectors);
    });
}

void CpuStepper::update_propagators(double z, double h) {
    if (!equation_->varies && h == propagators_step_) return;
    propagators_step_ = h;
    for (uint half = 0; half < (equation_->varies ? 2 : 1); ++half) {
        std::array<double, Equation::max_terms> coefficients{};
        for (uint term = 0; term < equation_->terms(); ++term)
            coefficients[term] =
                half_step_integral({equation_->profiles.table().data()}, equation_->varies, term, z, h, half);
        propagate(half == 0 ? first_half_ : second_half_, coefficients, false);
    }
}

void CpuStepper::run_stage(const Stage& stage, const Shot& shot, double h, StepMeasures& measures) {
    // Each task has sums of its own, so that they are added in a fixed order.
    std::vector<StepMeasures> by_task(traversal_->tasks());
    const auto visit = [&](const SpectrumPart& part) {
        const std::size_t at = part.place;
        StepMeasures& sums = by_task[part.task];
        loops_.stages[stage.index](
            {part.work, shot.state.at(at), shot.slope.at(at), spare_.at(at), total_.at(at), first_half_.at(at),
             second_half_.at(at), part.unweighted, factors_.weight.at(at), factors_.before.at(at)},
            part.vectors, h, sums);
        if (stage.index == stage_k4) sums.band_edge += band_edge_.squared_norm(total_.at(), at, part.vectors);
    };
    traversal_->in_spectrum({stage.follows_evaluation(), !stage.is_last}, std::cref(visit));
    for (const StepMeasures& some : by_task) accumulate(measures, some);
}

StepMeasures CpuStepper::run(std::span<const Stage> stages, const Shot& shot, double z, Step step) {
    StepMeasures measures{};
    for (const Stage& stage : stages) {
        const double at = stage.abscissa == Abscissa::halfway ? z + step.h / 2 : step.end;
        if (stage.follows_evaluation()) accumulate(measures, traversal_->evaluate({at, shot.sign, stage.is_last}));
        run_stage(stage, shot, step.h, measures);
    }
    for (const double share : traversal_->ionised()) measures.ionised = std::max(measures.ionised, share);
    return measures;
}

void CpuStepper::advance(Shot& shot, StepperState& state, const StepControl& control, std::size_t attempts) {
    if (!shot.has_slope || shot.sign != control.sign) {
        if (shot.slope.re.at() == nullptr) shot.slope = {traversal_->layout(Domain::modes).all_places(), precision_};
        shot.has_slope = true;
        shot.sign = control.sign;
        state = with_first_slope(state, control, run(first_slope, shot, state.z, {0, state.z}));
        shot.ionised = traversal_->ionised();
    }
    for (; attempts > 0 && is_under_way(state, control); --attempts) {
        const Step step = next_step(state, control);
        const double accepted = state.accepted;
        update_propagators(state.z, step.h);
        state = accept_or_reject(state, control, step, run(erk43_step, shot, state.z, step));
        if (state.accepted == accepted) continue;
        std::swap(shot.state, total_);
        std::swap(shot.slope, spare_);
        shot.ionised = traversal_->ionised();
    }
}

}  // namespace orrery::pulse
