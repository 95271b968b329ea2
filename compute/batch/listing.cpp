#include "compute/batch/listing.hpp"

#include <algorithm>
#include <limits>
#include <unordered_map>

namespace orrery::batch {
namespace {

using Code = Listing::Code;
using Step = Listing::Step;
using Index = std::uint32_t;

class Writer {
public:
    Writer(std::vector<Step>& steps, const Reals& values, bool floor_is_library)
        : steps_(steps), floor_is_library_(floor_is_library) {
        for (const Real& value : values) count_uses(value);
        steps_.reserve(nodes_.size() + 2 * values.size());
    }

    /// Its step, which is not a leaf.
    Index computed(const Real& node) {
        return node->arguments.empty() ? add(Code::copy, {step_of(node)}) : step_of(node);
    }

    Index add(Code code, std::initializer_list<Index> inputs) {
        Step& step = steps_.emplace_back(Step{code, static_cast<std::uint8_t>(inputs.size())});
        std::ranges::copy(inputs, step.in.begin());
        return static_cast<Index>(steps_.size() - 1);
    }

private:
    static constexpr Index none = std::numeric_limits<Index>::max();

    struct Known {
        Index uses = 0, step = none;
    };

    void count_uses(const Real& node) {
        if (nodes_[node->id].uses++ > 0) return;
        for (const Real& argument : node->arguments) count_uses(argument);
    }

    Index step_of(const Real& node) {
        Index& step = nodes_[node->id].step;
        if (step == none) step = node->arguments.empty() ? described(add(Code::leaf, {}), node) : write(node);
        return step;
    }

    Index described(Index step, const Real& node) {
        steps_[step].op = node->op;
        steps_[step].slot = node->slot;
        steps_[step].value = node->value;
        return step;
    }

    bool is_foldable(const Real& node) { return node->op == Op::multiply && nodes_[node->id].uses == 1; }

    Index fused(Code code, const Real& term, const Real& b, const Real& c) {
        return add(code, {step_of(term), step_of(b), step_of(c)});
    }

    Index sum(bool adds, const Real& a, const Real& b) {
        if (is_foldable(b))
            return fused(adds ? Code::multiply_add : Code::subtract_product, a, b->arguments[0], b->arguments[1]);
        if (is_foldable(a))
            return fused(adds ? Code::multiply_add : Code::multiply_subtract, b, a->arguments[0], a->arguments[1]);
        return add(adds ? Code::add : Code::subtract, {step_of(a), step_of(b)});
    }

    Index choice(const Real& condition, const Real& yes, const Real& no) {
        const Op op = condition->op;
        if (op < Op::less || op > Op::equal)
            return add(Code::if_equal, {step_of(condition), step_of(0.0), step_of(no), step_of(yes)});
        const Code code = op == Op::less ? Code::if_less : (op == Op::equal ? Code::if_equal : Code::if_less_equal);
        return add(code,
                   {step_of(condition->arguments[0]), step_of(condition->arguments[1]), step_of(yes), step_of(no)});
    }

    /// NaN if either is.
    Index extreme(bool least, Index a, Index b) {
        return add(Code::if_equal, {b, b, add(Code::if_less, {least ? b : a, least ? a : b, b, a}), b});
    }

    Index write(const Real& node) {
        const Reals& in = node->arguments;
        const auto plain = [&](Code code) {
            return in.size() == 1 ? add(code, {step_of(in[0])}) : add(code, {step_of(in[0]), step_of(in[1])});
        };
        if (node->op == Op::floor && !floor_is_library_) return plain(Code::floor);
        switch (node->op) {
        case Op::copy: return plain(Code::copy);
        case Op::add:
        case Op::subtract: return sum(node->op == Op::add, in[0], in[1]);
        case Op::multiply: return plain(Code::multiply);
        case Op::divide: return plain(Code::divide);
        case Op::negate: return plain(Code::negate);
        case Op::abs: return plain(Code::abs);
        case Op::sqrt: return plain(Code::sqrt);
        case Op::min:
        case Op::max: {
            const Index a = step_of(in[0]), b = step_of(in[1]);
            return extreme(node->op == Op::min, a, b);
        }
        case Op::less:
        case Op::less_equal:
        case Op::equal: return choice(node, 1.0, 0.0);
        case Op::select: return choice(in[0], in[1], in[2]);
        case Op::abs2: return fused(Code::multiply_add, in[0] * in[0], in[1], in[1]);
        case Op::product_re: return fused(Code::subtract_product, in[0] * in[2], in[1], in[3]);
        case Op::product_im: return fused(Code::multiply_add, in[0] * in[3], in[1], in[2]);
        default:
            return described(in.size() == 1 ? add(Code::library, {computed(in[0])})
                                            : add(Code::library, {computed(in[0]), computed(in[1])}),
                             node);
        }
    }

    std::vector<Step>& steps_;
    bool floor_is_library_;
    std::unordered_map<std::uint64_t, Known> nodes_;
};

/// Outputs and library calls come as early as they can. Other steps wait until they are needed, so that few values
/// have to be kept from one stage to the next.
void assign_stages(std::vector<Step>& steps) {
    for (Step& step : steps) {
        for (const Index input : step.inputs()) step.stage = std::max(step.stage, (steps[input].stage + 1) / 2 * 2);
        if (step.code == Code::library) ++step.stage;
    }
    std::vector<Index> needed(steps.size(), std::numeric_limits<Index>::max());
    for (std::size_t k = steps.size(); k-- > 0;) {
        Step& step = steps[k];
        if (step.code != Code::library && step.code != Code::output) step.stage = needed[k];
        for (const Index input : step.inputs()) needed[input] = std::min(needed[input], step.stage / 2 * 2);
    }
}

}  // namespace

Listing::Listing(const Routine& routine, bool floor_is_library) {
    Writer writer(steps, routine.values(), floor_is_library);
    for (std::size_t k = 0; k < routine.outputs.size(); ++k) {
        const Index output = writer.add(Code::output, {writer.computed(routine.outputs[k].value)});
        steps[output].slot = static_cast<int>(k);
    }
    assign_stages(steps);

    // An output follows its value at once, but not before the last reading of the cell that it overwrites.
    using Moment = std::pair<Index, Index>;
    std::vector<Moment> moments(steps.size());
    std::unordered_map<int, Moment> last_reading;
    for (Index k = 0; k < steps.size(); ++k) {
        moments[k] = {steps[k].stage, k};
        for (const Index input : steps[k].inputs()) {
            if (steps[input].code != Code::leaf || steps[input].op != Op::input) continue;
            Moment& last = last_reading[steps[input].slot];
            last = std::max(last, moments[k]);
        }
        if (steps[k].code != Code::leaf) order.push_back(k);
    }
    for (const Index k : order) {
        if (steps[k].code != Code::output) continue;
        const Routine::Output& output = routine.outputs[static_cast<std::size_t>(steps[k].slot)];
        moments[k].second = steps[k].in[0];
        if (output.action == Routine::Action::set) moments[k] = std::max(moments[k], last_reading[output.slot]);
        steps[k].stage = moments[k].first;
    }
    std::ranges::stable_sort(order, {}, [&](Index k) { return std::pair{moments[k], steps[k].code == Code::output}; });
}

}  // namespace orrery::batch
