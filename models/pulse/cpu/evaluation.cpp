#include "models/pulse/cpu/evaluation.hpp"

#include <algorithm>
#include <mutex>

#include "models/pulse/engine/engine.hpp"

namespace orrery::pulse {

using cpu::Line;
using OperationKind = Nonlinearity::Operation::Kind;

Evaluation::Evaluation(const Equation& equation, const Strips& strips, std::span<const std::int32_t> slots,
                       std::size_t threads)
    : strips_(strips),
      loops_(cpu_loops(strips.precision)),
      terms_(equation, strips.space, strips.grid),
      slots_(slots),
      strip_vectors_(slots.empty() ? strips.vectors() : static_cast<std::size_t>(std::ranges::max(slots) + 1)),
      factors_{strips.tabulate(equation.gain, as_real(strips.space.grid.points) / as_real(strips.grid.points)),
               strips.tabulate(equation.before, 1)},
      at_point_(strips.points.size() * point_count, strips.precision),
      scratch_(threads),
      ionised_(equation.element->medium->ionisation ? strips.space.plane.points() : 0) {
    for (std::size_t place = 0; place < strips.points.size() * point_count; ++place) {
        const std::size_t vector = place / strips.lanes,
                          point = strips.points[vector / point_count * strips.lanes + place % strips.lanes];
        if (point != VectorLayout::unused) at_point_.set(place, terms_.at_point[vector % point_count][point]);
    }
    const std::vector<std::size_t> samples = strips.row.samples();
    for (const Numbers& table : terms_.at_time)
        at_time_.push_back(strips.tabulate(samples, [&](std::size_t sample) { return table[sample]; }));
    std::vector<bool> is_edge;
    for (const std::size_t sample : samples)
        is_edge.push_back(sample != VectorLayout::unused && is_at_edge(sample, strips.grid.points));
    time_edge_ = {is_edge, strips.precision};

    for (const auto* branches : {&terms_.inputs, &terms_.outputs}) {
        for (const Nonlinearity::Branch& branch : *branches)
            branch_factors_[branch.spectrum] =
                strips.tabulate(strips.modes, [&](std::size_t mode) { return terms_.spectra[branch.spectrum][mode]; });
    }
    std::size_t fft_bytes = strips.row.scratch_bytes();
    for (const Nonlinearity::Operation& operation : terms_.operations) {
        for (uint k = 0; k < operation.count && operation.kind == OperationKind::filter; ++k) {
            const bool is_real = (operation.real_rows & rows_from(operation.row + k)) != 0;
            cpu::RowFilter filter(terms_.spectra[operation.spectrum + k], strips.spread, strips.precision, is_real);
            fft_bytes = std::max(fft_bytes, filter.scratch_bytes());
            filters_.emplace(operation.spectrum + k, std::move(filter));
        }
    }

    // Without slots the field is transformed where it lies.
    const RowSet own_rows = slots.empty() ? terms_.rows & ~field_rows : terms_.rows;
    for (Scratch& scratch : scratch_) {
        scratch.fft = AlignedMemory(fft_bytes);
        TermArguments& arguments = scratch.arguments;
        for (uint row = 0; row < row_count; ++row) {
            if ((own_rows & rows_from(row)) != 0) scratch.rows[row] = {strips.row.places(), strips.precision};
            arguments.rows[row] = scratch.rows[row].at();
        }
        for (std::size_t k = 0; k < at_time_.size(); ++k) arguments.at_time[k] = at_time_[k].at();
        std::ranges::copy(terms_.constants, arguments.constants);
        arguments.responses = static_cast<uint>(equation.responses.size());
        arguments.has_carrier = equation.carrier.has_value();
    }
}

void Evaluation::move_to(const EvaluationPoint& at) {
    is_measured_ = at.is_measured;
    for (Scratch& scratch : scratch_) {
        for (std::size_t k = 0; k < terms_.along_z.size(); ++k) scratch.arguments.along_z[k] = terms_.along_z(k, at.z);
        scratch.arguments.domain_sign = at.domain_sign;
    }
}

double Evaluation::run_term(Term term, const TermArguments& arguments) const {
    const CpuLoops::TermLoop loop = loops_.terms[strips_.space.components - 1][static_cast<std::size_t>(term)];
    // Also over the padding of a row, so that its transform finds zeros there.
    const std::size_t vectors = strips_.vectors(), vector_bytes = strips_.lanes * real_bytes(strips_.precision),
                      operations = strips_.is_shared ? cpu::operations_if_shared(vectors, vector_bytes) : 0;
    if (operations == 0) return loop(arguments, 0, vectors);
    std::mutex mutex;
    double largest = 0;
    cpu::parallel_for(vectors, operations, [&](std::size_t first, std::size_t end, std::size_t) {
        const double found = loop(arguments, first, end);
        const std::scoped_lock lock(mutex);
        largest = std::max(largest, found);
    });
    return largest;
}

void Evaluation::run_operation(const Nonlinearity::Operation& operation, const Scratch& scratch) const {
    const Line field = scratch.arguments.rows[row_field], *rows = &scratch.arguments.rows[operation.row];
    switch (operation.kind) {
    case OperationKind::pointwise: run_term(operation.term, scratch.arguments); break;
    case OperationKind::filter:
        for (uint k = 0; k < operation.count; ++k)
            filters_.at(operation.spectrum + k).run(rows[k], scratch.fft.data(), strips_.is_shared);
        break;
    case OperationKind::convolve:
        for (const Line row : {rows[0], rows[1]}) strips_.row.run(row, false, scratch.fft.data());
        loops_.multiply_add(rows[0], rows[0], rows[1], 1, {}, strips_.vectors());
        strips_.row.run(rows[0], true, scratch.fft.data());
        break;
    case OperationKind::integrate: loops_.integrate(rows[0], strips_.spread > 1, strips_.row.length()); break;
    case OperationKind::sum: loops_.sum(rows[0], strips_.spread > 1, strips_.row.length()); break;
    case OperationKind::add_to_field: loops_.multiply_add(field, rows[0], {}, 0, field, strips_.vectors()); break;
    }
}

StepMeasures Evaluation::run_operations(const Lines& field, std::size_t strip, std::size_t thread) {
    Scratch& scratch = scratch_[thread];
    const std::size_t lanes = strips_.lanes;
    std::ranges::copy(field, &scratch.arguments.rows[row_field]);
    scratch.arguments.at_point = at_point_.at(strip * point_count * lanes);
    StepMeasures measures{};
    if (is_measured_) {
        measures.rate = run_term(Term::nonlinear_phase_rate, scratch.arguments) * scratch.arguments.along_z[z_kerr];
        for (std::size_t p = 0; p < strips_.space.components; ++p)
            measures.time_edge += time_edge_.squared_norm(field[p], 0, strips_.vectors()) /
                                  (as_real(strips_.grid.points) * strips_.space.plane.norm);
    }
    for (const Nonlinearity::Operation& operation : terms_.operations) run_operation(operation, scratch);

    // The lanes of the last vector that hold the last time.
    const std::size_t end = strips_.spread > 1 ? strips_.spread : lanes;
    for (std::size_t lane = strips_.spread - 1; is_measured_ && !ionised_.empty() && lane < end; ++lane) {
        if (const std::size_t point = strips_.points[strip * lanes + lane]; point != VectorLayout::unused)
            ionised_[point] = scratch.rows[row_dose].im[(strips_.row.length() - 1) * lanes + lane];
    }
    return measures;
}

void Evaluation::to_samples(Line row, Line strip, uint component, const Scratch& scratch) const {
    for (const Nonlinearity::Branch& input : terms_.inputs) {
        const Line filtered = scratch.rows[input.row + component].at();
        loops_.multiply_add(filtered, strip, branch_factors_.at(input.spectrum).at(), 1, {}, strips_.vectors());
        strips_.row.run(filtered, true, scratch.fft.data());
    }
    const auto fill = [&](Line part, std::size_t first, std::size_t count) {
        if (!slots_.empty()) loops_.expand(part, strip, &slots_[first], count);
        if (std::byte* before = factors_.before.at(component * strips_.row.places() + first * strips_.lanes))
            loops_.multiply_add(part, part, {before}, 1, {}, count);
    };
    strips_.row.visit(row, {.there = false}, std::cref(fill), scratch.fft.data());
}

void Evaluation::to_spectrum(Line strip, Line row, Line unweighted, uint component, const Scratch& scratch) const {
    for (const Nonlinearity::Branch& output : terms_.outputs)
        strips_.row.run(scratch.rows[output.row + component].at(), false, scratch.fft.data());
    const auto take = [&](Line part, std::size_t first, std::size_t count) {
        const std::size_t place = first * strips_.lanes;
        loops_.multiply_add(part, part, {factors_.weight.at(component * strips_.row.places() + place)}, 1, {}, count);
        for (const Nonlinearity::Branch& output : terms_.outputs) {
            const Line sum =
                output.target == row_field ? part : cpu::advanced(unweighted, place * real_bytes(strips_.precision));
            loops_.multiply_add(sum, scratch.rows[output.row + component].at(place),
                                branch_factors_.at(output.spectrum).at(place), 1, sum, count);
        }
        if (!slots_.empty()) loops_.contract(strip, part, &slots_[first], count);
    };
    strips_.row.visit(row, {.back = false}, std::cref(take), scratch.fft.data());
}

// Only an amplifier has inputs or unweighted outputs, and it has no band, so those never meet slots.
StepMeasures Evaluation::run(const Lines& field, const Lines& unweighted, std::size_t strip, std::size_t thread) {
    const Scratch& scratch = scratch_[thread];
    const auto own = [&](uint row) { return Lines{scratch.rows[row].at(), scratch.rows[row + 1].at()}; };
    const bool absorbs = (terms_.rows & unweighted_rows) != 0, is_separate = unweighted[0].re != nullptr;
    const Lines rows = slots_.empty() ? field : own(row_field),
                absorbed = is_separate ? unweighted : own(row_unweighted);
    const Line absorber{at_point_.at((strip * point_count + point_absorber) * strips_.lanes)};
    for (uint p = 0; p < strips_.space.components; ++p) {
        if (absorbs) loops_.multiply_add(absorbed[p], field[p], absorber, 0, {}, strip_vectors_);
        to_samples(rows[p], field[p], p, scratch);
    }
    const StepMeasures measures = run_operations(rows, strip, thread);
    for (uint p = 0; p < strips_.space.components; ++p) {
        to_spectrum(field[p], rows[p], absorbed[p], p, scratch);
        if (absorbs && !is_separate) loops_.multiply_add(field[p], absorbed[p], {}, 0, field[p], strip_vectors_);
    }
    return measures;
}

}  // namespace orrery::pulse
