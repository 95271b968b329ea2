#include "compute/grid/grid.hpp"

#include <algorithm>
#include <iterator>
#include <numbers>
#include <numeric>
#include <utility>

#include "compute/cpu/cpu_grid.hpp"
#include "compute/cpu/simd.hpp"
#include "compute/device/device_grid.hpp"
#include "compute/device/line_pass.hpp"

namespace orrery {
namespace {

/// A long pass is cut before a forward transform, so that a backend which fuses that with what follows always can.
constexpr std::size_t most_pending_steps = 1024;

/// The width of the matrix into which a line is best folded; 1 to leave it whole.
std::size_t folded_width(const Target& target, std::size_t length, std::size_t trajectories) {
    const bool too_few_lines = target.is_cpu() && trajectories < 4 && length >= 512;
    if (length <= 4096 && !too_few_lines) return 1;
    std::size_t width = 1;
    for (std::size_t divisor = 8; divisor * divisor <= length; ++divisor) {
        if (length % divisor == 0) width = divisor;
    }
    return width;
}

Call evaluated(const Pointwise& f, Call call) {
    call.uniforms = f->graph.scalar_values(call.uniforms);
    return call;
}

}  // namespace

Grid::Grid(const Target& target, const std::vector<std::size_t>& points, std::size_t trajectories,
           std::size_t components)
    : layout_(std::make_unique<GridLayout>(GridLayout{
          .axes = points.size(), .trajectories = trajectories, .precision = target.precision, .seed = target.seed})) {
    std::ranges::copy(points, layout_->points.begin());
    layout_->by_vendor = target.is_gpu() && target.uses_vendor_library;
    const std::size_t width =
        points.size() == 1 && !layout_->by_vendor ? folded_width(target, points[0], trajectories) : 1;
    if (width > 1) {
        folded_ = true;
        layout_->axes = 2;
        layout_->points = {width, points[0] / width, 1};
    }
    for (std::size_t axis = 0; axis < layout_->axes; ++axis) {
        FftPlan& plan = layout_->plans.emplace_back(*FftPlan::shared(layout_->points[axis]));
        if (target.is_gpu()) LinePass::adapt(plan, *layout_, components);
        if (layout_->by_vendor) std::iota(plan.mode_at.begin(), plan.mode_at.end(), 0);
    }
    backend_ = target.is_cpu() ? cpu::make_grid_backend(*layout_) : make_device_grid(*layout_, target);
}

double Grid::working_bytes(const std::vector<std::size_t>& points, std::size_t components, Precision precision) {
    const auto vector = static_cast<double>(cpu::simd_kernels(precision).vector_bytes),
               planes = 2 * static_cast<double>(components);
    const std::size_t width = points.size() == 1 ? folded_width({}, points[0], 1) : 1;
    // The twiddles of a folded line, two tables each way.
    double bytes = width > 1 ? 8 * static_cast<double>(points[0] * real_bytes(precision)) : 0;
    for (const std::size_t whole : points) {
        const std::size_t line = whole / width;
        const auto length = static_cast<double>(line), padded = is_smooth(line) ? length : 3 * length;
        bytes += padded * (80 + 2 * vector) + length * vector * (2 * planes + 8);
    }
    return bytes;
}

Field Grid::field(std::size_t components) {
    return backend_->allocate(components);
}

std::vector<Real> Grid::on_folded_axes(std::span<const Real> outputs) const {
    const auto width = static_cast<double>(layout_->points[0]), height = static_cast<double>(layout_->points[1]);
    return substitute(outputs, [&](const Real& node) -> std::optional<Real> {
        if (node->op == Op::position) return position_index(0) + width * position_index(1);
        if (node->op == Op::mode) return mode_index(1) + height * mode_index(0);
        return std::nullopt;
    });
}

Pointwise Grid::compile(std::span<const Real> outputs) {
    return backend_->compile(folded_ ? Hoisted(on_folded_axes(outputs)) : Hoisted(outputs));
}

Variables Grid::variables(std::size_t count, std::vector<double> values) {
    return backend_->variables(count, std::move(values));
}

Pointwise Grid::compile_update(std::span<const Real> outputs) {
    return backend_->compile_update(Hoisted(outputs));
}

void Grid::update(const Variables& variables, const Pointwise& f, std::span<const std::size_t> targets) {
    end_pass();
    backend_->update(variables, f, targets);
}

void Grid::twiddle(const Field& field, double sign) {
    Pointwise& factor = twiddles_[{field->components, sign}];
    if (!factor) {
        const Real turns = position_index(0) * mode_index(1) / static_cast<double>(point_count());
        const Vector turned = cis(sign * 2 * std::numbers::pi * turns) * input(0, field->components);
        factor = backend_->compile(Hoisted(parts_of(turned)));
    }
    update(field, factor);
}

void Grid::forward(const Field& field, std::size_t axis) {
    if (folded_) {
        note(field, 1, {PassStep::Kind::forward});
        twiddle(field, -1);
    }
    note(field, axis, {PassStep::Kind::forward});
}

void Grid::inverse(const Field& field, std::size_t axis) {
    note(field, axis, {PassStep::Kind::inverse});
    if (folded_) {
        twiddle(field, 1);
        note(field, 1, {PassStep::Kind::inverse});
    }
}

void Grid::forward(const Field& field) {
    for (std::size_t axis = 0; axis < (folded_ ? 1 : layout_->axes); ++axis) forward(field, axis);
}

void Grid::inverse(const Field& field) {
    for (std::size_t axis = folded_ ? 1 : layout_->axes; axis-- > 0;) inverse(field, axis);
}

void Grid::update(const Field& field, const Pointwise& f, Call call) {
    note(field, std::nullopt, {PassStep::Kind::pointwise, f, evaluated(f, std::move(call))});
}

void Grid::note(const Field& field, std::optional<std::size_t> axis, PassStep step) {
    const bool other_axis = axis && pending_axis_ && axis != pending_axis_;
    const bool full = pending_.size() >= most_pending_steps &&
                      (step.kind == PassStep::Kind::forward || pending_.size() >= 2 * most_pending_steps);
    if (field != pending_field_ || other_axis || full) end_pass();
    pending_field_ = field;
    if (axis) pending_axis_ = axis;
    pending_.push_back(std::move(step));
}

void Grid::end_pass() {
    const auto steps = std::exchange(pending_, {});
    const auto axis = std::exchange(pending_axis_, std::nullopt);
    const Field field = std::exchange(pending_field_, nullptr);
    if (axis) {
        backend_->pass(field, *axis, steps);
        return;
    }
    for (const PassStep& step : steps) backend_->assign(field, step.program, {&field, 1}, step.call);
}

void Grid::submit() {
    end_pass();
    backend_->submit();
}

void Grid::wait(const Variables& fetched) {
    end_pass();
    std::ranges::move(backend_->collect(fetched), std::back_inserter(collected_));
}

void Grid::assign(const Field& target, const Pointwise& f, const std::vector<Field>& inputs, Call call) {
    end_pass();
    backend_->assign(target, f, inputs, evaluated(f, std::move(call)));
}

std::vector<double> Grid::reduce(const Pointwise& f, std::size_t sums, const std::vector<Field>& inputs, Call call) {
    reduce_later(f, sums, inputs, std::move(call));
    wait();
    auto totals = std::move(collected_.back());
    collected_.pop_back();
    return totals;
}

void Grid::reduce_later(const Pointwise& f, std::size_t sums, const std::vector<Field>& inputs, Call call) {
    end_pass();
    backend_->reduce(f, sums, inputs, evaluated(f, std::move(call)), std::nullopt);
}

void Grid::reduce_into(std::size_t first, const Pointwise& f, std::size_t sums, const std::vector<Field>& inputs,
                       Call call) {
    end_pass();
    backend_->reduce(f, sums, inputs, evaluated(f, std::move(call)), first);
}

std::vector<std::vector<double>> Grid::collect() {
    wait();
    return take_collected();
}

void Grid::add_trajectories(const Pointwise& f, const std::vector<Field>& inputs, std::size_t count, bool along_z,
                            TrajectorySums& totals) {
    end_pass();
    backend_->add_trajectories(f, inputs, count, along_z, totals);
}

std::size_t Grid::trajectory_bytes(const Field& field) const {
    return field->components * point_count() * 2 * real_bytes(precision());
}

void Grid::upload(const Field& field, std::size_t first_trajectory, std::span<const std::byte> values) {
    end_pass();
    backend_->upload(field, first_trajectory, values);
}

void Grid::download(const Field& field, std::size_t first_trajectory, std::span<std::byte> values) {
    end_pass();
    backend_->download(field, first_trajectory, values);
}

Bytes Grid::download(const Field& field, std::size_t first_trajectory, std::size_t count) {
    Bytes values(count * trajectory_bytes(field));
    download(field, first_trajectory, values);
    return values;
}

std::vector<std::size_t> Grid::place_of_mode(std::size_t axis) const {
    const auto& along = layout_->plans[axis].mode_at;
    const auto across = folded_ ? layout_->plans[1].mode_at : std::vector<std::size_t>{0};
    std::vector<std::size_t> places(along.size() * across.size());
    for (std::size_t place = 0; place < places.size(); ++place) {
        places[across[place / along.size()] + across.size() * along[place % along.size()]] = place;
    }
    return places;
}

}  // namespace orrery
