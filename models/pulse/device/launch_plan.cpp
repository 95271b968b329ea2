#include "models/pulse/device/launch_plan.hpp"

#include <algorithm>
#include <bit>
#include <optional>

namespace orrery::pulse {
namespace {

using Axis = DeviceLayout::Axis;
using Instruction = LaunchPlan::Instruction;

Opcode opcode_of(std::size_t term) {
    return static_cast<Opcode>(static_cast<std::size_t>(Opcode::first_term) + term);
}

/// Takes instructions in the order of the mathematics. Those that follow each other on one axis share a launch, which
/// loads only the rows that it reads and stores only those that are read later.
class PlanBuilder {
public:
    explicit PlanBuilder(const DeviceLayout& layout) : layout_(layout) {}

    PlanBuilder& add(Instruction instruction, RowSet reads, RowSet writes, const Axis* axis = nullptr) {
        pending_.push_back({instruction, reads & layout_.rows, writes & layout_.rows, axis});
        return *this;
    }

    /// Row `to` ← f(row `from`, and itself if it `updates`), and so on for `count` rows.
    PlanBuilder& add_rows(Opcode opcode, uint to, uint from, uint count, std::size_t argument = 0,
                          bool updates = false) {
        for (; count > 0; --count, ++to, ++from)
            add({opcode, layout_.slot_of(to), layout_.slot_of(from), static_cast<uint>(argument)},
                rows_from(from) | (updates ? rows_from(to) : 0), rows_from(to));
        return *this;
    }

    PlanBuilder& on_field(Opcode opcode, std::size_t argument = 0) {
        return add_rows(opcode, row_field, row_field, static_cast<uint>(layout_.space.components), argument);
    }

    PlanBuilder& stage(const Stage& stage) {
        return add({Opcode::stage, stage.index}, stage.follows_evaluation() ? field_rows : 0,
                   stage.is_last ? 0 : field_rows);
    }

    PlanBuilder& load_state() { return stage(first_slope.front()); }
    PlanBuilder& reduce(uint slot) { return add({Opcode::reduce, slot}, 0, 0); }

    PlanBuilder& transform_plane(bool inverse, RowSet rows = field_rows) {
        if (layout_.space.plane.geometry == Geometry::radial)
            add({Opcode::hankel, static_cast<uint>(std::popcount(rows & layout_.rows))}, rows, rows);
        for (std::size_t k = 0; k < layout_.plane_axes.size(); ++k)
            transform(layout_.plane_axes[inverse ? k : 1 - k], inverse, rows);
        return *this;
    }

    /// `with_plane` puts the transform across the plane between the two passes of a folded time axis.
    PlanBuilder& transform_time(bool inverse, RowSet rows = field_rows, bool with_plane = false) {
        const std::vector<Axis>& axes = layout_.time_axes;
        transform(inverse ? axes.front() : axes.back(), inverse, rows);
        if (axes.size() == 1) return *this;
        for (const uint row : members_of(rows)) add_rows(inverse ? Opcode::untwiddle : Opcode::multiply, row, row, 1);
        if (with_plane) transform_plane(inverse, rows);
        transform(inverse ? axes.back() : axes.front(), inverse, rows);
        return *this;
    }

    /// `wanted` is what must be in the work array at the end.
    LaunchPlan finish(RowSet wanted = 0) {
        std::vector<RowSet> live(pending_.size() + 1, wanted);
        for (std::size_t k = pending_.size(); k-- > 0;)
            live[k] = (live[k + 1] & ~pending_[k].writes) | pending_[k].reads;
        for (std::size_t next = 0; next < pending_.size();) {
            if (pending_[next].has_own_kernel()) {
                plan_.launches.push_back({nullptr, {pending_[next++].instruction}});
            } else {
                next = add_visit(next, live);
            }
        }
        return plan_;
    }

private:
    struct Pending {
        Instruction instruction;
        RowSet reads, writes;
        const Axis* axis;  ///< Of a transform.

        [[nodiscard]] bool has_own_kernel() const { return instruction.opcode <= Opcode::scan; }
    };

    [[nodiscard]] std::vector<uint> members_of(RowSet rows) const {
        std::vector<uint> members;
        for (rows &= layout_.rows; rows != 0; rows &= rows - 1) members.push_back(std::countr_zero(rows));
        return members;
    }

    /// Rows that are neighbours in the tile are transformed together.
    void transform(const Axis& axis, bool inverse, RowSet rows) {
        const std::vector<uint> members = members_of(rows);
        for (std::size_t k = 0; k < members.size() && axis.plan.length > 1; ++k) {
            const uint slot = layout_.slot_of(members[k]);
            if (k == 0 || slot != layout_.slot_of(members[k - 1]) + 1)
                add({Opcode::transform, slot, 0, inverse ? 1U : 0U}, 0, 0, &axis);
            ++pending_.back().instruction.b;
            pending_.back().reads = pending_.back().writes |= rows_from(members[k]);
        }
    }

    void emit(Opcode opcode, RowSet rows) {
        for (const uint row : members_of(rows))
            plan_.launches.back().instructions.push_back({opcode, layout_.slot_of(row)});
    }

    /// A tile along the plane has only the first rows.
    [[nodiscard]] bool fits(const Pending& step, const Axis& axis) const {
        return layout_.slot_of(std::bit_width(step.reads | step.writes)) <= axis.tile.components;
    }

    /// That of the next transform, if all that comes before it fits its tile.
    [[nodiscard]] const Axis& axis_from(std::size_t next) const {
        const auto rest = std::span(pending_).subspan(next);
        const auto leader = std::ranges::find_if(
            rest, [](const Pending& step) { return step.axis != nullptr || step.has_own_kernel(); });
        const bool serves =
            leader != rest.end() && leader->axis != nullptr &&
            std::all_of(rest.begin(), leader, [&](const Pending& step) { return fits(step, *leader->axis); });
        return serves ? *leader->axis : layout_.time_axes.front();
    }

    /// Returns the first instruction that is left.
    std::size_t add_visit(std::size_t next, const std::vector<RowSet>& live) {
        const Axis& axis = axis_from(next);
        LaunchPlan::Launch& launch = plan_.launches.emplace_back(&axis);
        // The device limits a launch's loops. This leaves room for loads, stores and the many terms of a propagator.
        constexpr std::size_t reserve = 12;
        const std::size_t most = std::max(axis.tile.steps_a_launch, reserve + 1) - reserve;
        RowSet present = 0, changed = 0;
        uint reduced_slots = 0;
        std::optional<uint> abscissa;
        for (std::size_t taken = 0; next < pending_.size(); ++next, ++taken) {
            const Pending& step = pending_[next];
            // A reduction must stay with the instruction whose tallies it takes.
            const bool reduces = step.instruction.opcode == Opcode::reduce;
            if (step.has_own_kernel() || (step.axis != nullptr && step.axis != &axis) || !fits(step, axis) ||
                (taken >= most && !reduces))
                break;
            Instruction instruction = step.instruction;
            if (reduces) {
                reduced_slots |= 1U << instruction.a;
                plan_.reducing_groups[instruction.a] = axis.groups;
                continue;
            }
            if (instruction.opcode >= Opcode::first_term) {
                if (!abscissa) abscissa = instruction.c;
                instruction.c -= *abscissa;
            }
            emit(Opcode::load, step.reads & ~present);
            launch.instructions.push_back(instruction);
            present |= step.reads | step.writes;
            changed |= step.writes;
        }
        emit(Opcode::store, changed & live[next]);
        // All at the end, where they share a barrier and hold up no store.
        if (reduced_slots != 0) launch.instructions.push_back({Opcode::reduce, reduced_slots});
        launch.abscissa = abscissa.value_or(0);
        return next;
    }

    const DeviceLayout& layout_;
    std::vector<Pending> pending_;
    LaunchPlan plan_;
};

/// In the buffer `factors` the spectra follow the twiddles and the tables over time.
std::size_t factor_of(const Nonlinearity& terms, uint spectrum) {
    return 1 + terms.at_time.size() + spectrum;
}

void add_operations(PlanBuilder& plan, const DeviceLayout& layout, const Equation& equation, const Nonlinearity& terms,
                    Abscissa abscissa) {
    using Kind = Nonlinearity::Operation::Kind;
    for (const auto& [kind, row, count, spectrum, real_rows, term] : terms.operations) {
        const RowSet rows = rows_from(row, count);
        const TermEntry& entry = term_table[static_cast<std::size_t>(term)];
        switch (kind) {
        case Kind::pointwise:
            plan.add({opcode_of(static_cast<std::size_t>(term)), static_cast<uint>(equation.responses.size()),
                      equation.carrier ? 1U : 0U, static_cast<uint>(abscissa)},
                     entry.reads & terms.rows, entry.writes & terms.rows);
            break;
        case Kind::filter:
            plan.transform_time(false, rows);
            for (uint k = 0; k < count; ++k)
                plan.add_rows(Opcode::multiply, row + k, row + k, 1, factor_of(terms, spectrum + k));
            plan.transform_time(true, rows);
            break;
        case Kind::convolve:
            plan.transform_time(false, rows_from(row, 2)).add_rows(Opcode::multiply_rows, row, row + 1, 1, 0, true);
            plan.transform_time(true, rows);
            break;
        case Kind::integrate:
        case Kind::sum: plan.add({Opcode::scan, layout.slot_of(row), kind == Kind::sum ? 1U : 0U}, rows, rows); break;
        case Kind::add_to_field: plan.add_rows(Opcode::add, row_field, row, 1, 0, true); break;
        }
    }
}

void add_evaluation(PlanBuilder& plan, const DeviceLayout& layout, const Equation& equation, const Nonlinearity& terms,
                    const Stage& stage) {
    const auto fields = static_cast<uint>(layout.space.components);
    const bool absorbs = (terms.rows & unweighted_rows) != 0, is_separate = equation.has_unweighted_terms();
    RowSet inputs = field_rows, outputs = field_rows;
    // The Hankel transform commutes with all that depends on time alone. Between the passes of a folded time axis it
    // lets the pass over the modes share its launch with the stage, unless further rows would have to cross the plane.
    const bool may_nest = layout.space.plane.geometry == Geometry::radial && layout.time_axes.size() > 1 && !absorbs;
    const bool nests_inverse = may_nest && terms.inputs.empty(), nests_forward = may_nest && terms.outputs.empty();
    if (!nests_inverse) plan.transform_plane(true);
    if (absorbs) plan.add_rows(Opcode::absorb, row_unweighted, row_field, fields);
    for (const Nonlinearity::Branch& input : terms.inputs) {
        plan.add_rows(Opcode::multiply, input.row, row_field, fields, factor_of(terms, input.spectrum));
        inputs |= rows_from(input.row, fields);
    }
    if (!equation.before.values.empty()) plan.on_field(Opcode::scale, 0);
    plan.transform_time(true, inputs, nests_inverse);

    if (stage.is_last) plan.add({Opcode::measure}, field_rows, 0).reduce(slot_peak);
    add_operations(plan, layout, equation, terms, stage.abscissa);
    if (stage.is_last && (terms.rows & dose_rows) != 0) plan.add({Opcode::store_ionised}, dose_rows, 0);

    for (const Nonlinearity::Branch& output : terms.outputs) outputs |= rows_from(output.row, fields);
    plan.transform_time(false, outputs, nests_forward).on_field(Opcode::scale, layout.gains());
    for (const auto& [row, spectrum, target] : terms.outputs) {
        plan.add_rows(Opcode::multiply, row, row, fields, factor_of(terms, spectrum));
        plan.add_rows(Opcode::add, target, row, fields, 0, true);
    }
    if (absorbs && !is_separate) plan.add_rows(Opcode::add, row_field, row_unweighted, fields, 0, true);
    if (!nests_forward) plan.transform_plane(false, is_separate ? field_rows | unweighted_rows : field_rows);
    if (!equation.weight.values.empty())
        plan.add_rows(Opcode::weigh, row_field, is_separate ? row_unweighted : row_field, fields, is_separate, true);
}

}  // namespace

LaunchPlan rotation_plan(const DeviceLayout& layout) {
    PlanBuilder plan(layout);
    return plan.load_state().add({Opcode::rotate}, field_rows, field_rows).on_field(Opcode::store_state).finish();
}

LaunchPlan drift_plan(const DeviceLayout& layout, Domain domain) {
    PlanBuilder plan(layout);
    plan.load_state();
    if (domain == Domain::point_spectra) plan.transform_plane(true);
    plan.on_field(Opcode::drift);
    if (domain == Domain::point_spectra) plan.transform_plane(false);
    return plan.on_field(Opcode::store_state).finish();
}

LaunchPlan samples_plan(const DeviceLayout& layout) {
    return PlanBuilder(layout).load_state().transform_plane(true).transform_time(true).finish(field_rows);
}

LaunchPlan stages_plan(const DeviceLayout& layout, const Equation& equation, const Nonlinearity& terms,
                       std::span<const Stage> stages) {
    PlanBuilder plan(layout);
    for (const Stage& stage : stages) {
        if (stage.index == stage_k1) plan.add({Opcode::update_propagators}, 0, 0);
        if (stage.follows_evaluation()) add_evaluation(plan, layout, equation, terms, stage);
        plan.stage(stage);
        if (stage.index == stage_k4) plan.reduce(slot_size).reduce(slot_quadrature);
        if (stage.index == stage_k5) plan.reduce(slot_difference);
    }
    LaunchPlan steps = plan.finish();
    steps.skips_idle_shots = true;
    steps.ionises = (terms.rows & dose_rows) != 0;
    // That saves a launch, at the price of a memory fence in each workgroup, which a launch that fills a card would
    // feel.
    constexpr std::size_t few_groups = 128;
    steps.controls_steps = stages.back().index == stage_k5 && steps.launches.back().axis->groups <= few_groups;
    return steps;
}

}  // namespace orrery::pulse
