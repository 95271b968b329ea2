#include <algorithm>
#include <cstring>

#include "compute/base/stopwatch.hpp"
#include "compute/cpu/block_program.hpp"
#include "compute/cpu/threads.hpp"
#include "compute/system/machine.hpp"
#include "models/custom_kernel/engine.hpp"

namespace orrery::custom_kernel {
namespace {

using Kind = Operand::Kind;

/// A rule compiled to SIMD loops over blocks of its array.
class CompiledRule {
public:
    CompiledRule(const UpdateRule& rule, const NamedArray& array, Precision precision)
        : array_(array), precision_(precision), program_(std::array{rule.value}, on_space, precision) {
        for (const cpu::BlockProgram::Leaf& leaf : program_.leaves())
            operands_.push_back(rule.operands[static_cast<std::size_t>(leaf.node->slot)]);
        for (std::size_t thread = 0; thread < cpu::thread_count(); ++thread) {
            cpu::BlockProgram::Frame& frame = frames_.emplace_back(program_);
            std::vector<std::byte*>& own = own_blocks_.emplace_back();
            for (std::size_t k = 0; k < operands_.size(); ++k) own.push_back(frame.leaf(k));
            own.push_back(frame.output(0));
        }
        for (std::size_t axis = 0; axis < array.shape.size(); ++axis) strides_.push_back(array.stride(axis));
    }

    void apply(const StateView& before, std::size_t step, std::byte* after) {
        const std::size_t lanes = lanes_, block = lanes * cpu::block_vectors, size = size_,
                          real = real_bytes(precision_);
        const auto apply_to_blocks = [&](std::size_t begin, std::size_t end, std::size_t thread) {
            cpu::BlockProgram::Frame& frame = frames_[thread];
            const std::vector<std::byte*>& own = own_blocks_[thread];
            for (std::size_t first = begin * block; first < std::min(end * block, size); first += block) {
                const std::size_t count = std::min(block, size - first);
                // The program reads and writes whole vectors.
                const bool is_whole = count == block || count % lanes == 0;
                const auto can_use = [&](const std::byte* values) {
                    return values != nullptr && is_whole &&
                           (reinterpret_cast<std::uintptr_t>(values) & (program_.alignment() - 1)) == 0;
                };
                for (std::size_t k = 0; k < operands_.size(); ++k) {
                    const std::byte* const in_place = unbroken_block(operands_[k], before, first, count);
                    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): a program only reads its leaves.
                    frame.leaf(k) = can_use(in_place) ? const_cast<std::byte*>(in_place) : own[k];
                    if (frame.leaf(k) != own[k]) continue;
                    with_real_type(precision_, [&]<class T>(T) {
                        load(operands_[k], before, step, first, std::span(reinterpret_cast<T*>(own[k]), count));
                    });
                }
                std::byte* const result = &after[first * real];
                frame.output(0) = can_use(result) ? result : own.back();
                frame.run(divide_up(count, lanes));
                if (frame.output(0) != result) std::memcpy(result, own.back(), count * real);
            }
        };
        cpu::parallel_for(divide_up(size, block), size, std::ref(apply_to_blocks));
    }

private:
    /// Where the operand's values for these elements lie one after another in their array, or null.
    [[nodiscard]] const std::byte* unbroken_block(const Operand& operand, const StateView& before, std::size_t first,
                                                  std::size_t count) const {
        if (operand.kind == Kind::step_number || operand.kind == Kind::index) return nullptr;
        if (operand.kind != Kind::element) {
            const std::size_t stride = strides_[operand.axis], period = stride * array_.shape[operand.axis],
                              at = first % period;
            const bool is_after = operand.kind == Kind::after;
            if (is_after ? at + count + stride > period : at < stride || at + count > period) return nullptr;
            first = is_after ? first + stride : first - stride;
        }
        return &before[operand.array][first * real_bytes(precision_)];
    }

    template <class T>
    void load(const Operand& operand, const StateView& before, std::size_t step, std::size_t first,
              std::span<T> to) const {
        const std::size_t stride = strides_[operand.axis], extent = array_.shape[operand.axis];
        if (operand.kind == Kind::step_number) {
            std::ranges::fill(to, static_cast<T>(step));
        } else if (operand.kind == Kind::index) {
            for (std::size_t j = 0; j < to.size(); ++j) {
                const std::size_t index = (first + j) / stride % extent;
                to[j] = static_cast<T>(index);
            }
        } else {
            const auto* from = reinterpret_cast<const T*>(before[operand.array].data());
            if (operand.kind == Kind::element || extent == 1) {
                std::memcpy(to.data(), from + first, to.size_bytes());
            } else {
                load_neighbours(from, stride, stride * extent, operand.kind == Kind::after, first, to);
            }
        }
    }

    /// Copies the elements one `stride` away. Boundaries are periodic, so those at one edge of each `period` are then
    /// replaced.
    template <class T>
    void load_neighbours(const T* from, std::size_t stride, std::size_t period, bool is_after, std::size_t first,
                         std::span<T> to) const {
        const std::size_t end = first + to.size(), begin_inside = std::clamp(is_after ? 0 : stride, first, end),
                          end_inside = std::clamp(size_ - (is_after ? stride : 0), begin_inside, end);
        if (end_inside > begin_inside)
            std::memcpy(&to[begin_inside - first],
                        is_after ? from + begin_inside + stride : from + begin_inside - stride,
                        (end_inside - begin_inside) * sizeof(T));
        const std::size_t edge = is_after ? period - stride : 0, other_edge = period - stride - edge;
        for (std::size_t start = first - first % period; start + edge < end; start += period) {
            for (std::size_t at = std::max(start + edge, first), stop = std::min(start + edge + stride, end); at < stop;
                 ++at)
                to[at - first] = from[at - edge + other_edge];
        }
    }

    const NamedArray& array_;
    std::size_t size_ = array_.size();
    std::vector<std::size_t> strides_;
    Precision precision_;
    std::size_t lanes_ = cpu::simd_kernels(precision_).lanes;
    cpu::BlockProgram program_;
    std::vector<cpu::BlockProgram::Frame> frames_;
    std::vector<Operand> operands_;                    ///< Of each leaf.
    std::vector<std::vector<std::byte*>> own_blocks_;  ///< Of each frame: its leaves' and then its output's.
};

Bytes initial_values(const NamedArray& array, Precision precision) {
    if (array.on_device) return {};
    if (array.data && array.data_precision() == precision) return {array.data->bytes.begin(), array.data->bytes.end()};
    if (array.data && precision == Precision::float64) return widened(*array.data).bytes;
    Bytes filled(array.data ? 0 : array.size() * sizeof(double));
    if (!array.data) CompiledRule(array.fill, array, Precision::float64).apply({}, 0, filled.data());
    const auto wide = array.data ? array.data->bytes : std::span<const std::byte>(filled);
    return rounded_to(precision, {reinterpret_cast<const double*>(wide.data()), array.size()});
}

class CpuEngine : public Engine {
public:
    CpuEngine(const Setup& setup, Precision precision, const State& state)
        : setup_(setup), owned_(setup.arrays.size()), next_(setup.rules.size()), state_(setup.arrays.size()) {
        for (std::size_t k = 0; k < owned_.size(); ++k) {
            const NamedArray& array = setup.arrays[k];
            if (!state.empty()) {
                copy_in(k, state[k]);
            } else if (array.data && precision == array.data_precision()) {
                state_[k] = array.data->bytes;
            } else {
                copy_in(k, initial_values(array, precision));
            }
        }
        for (const UpdateRule& rule : setup.rules)
            rules_.push_back(std::make_unique<CompiledRule>(rule, setup.arrays[rule.array], precision));
    }

    double advance(std::size_t first_step, std::size_t count) override {
        const Stopwatch clock;
        for (std::size_t step = first_step; step < first_step + count; ++step) {
            for (std::size_t k = 0; k < rules_.size(); ++k) {
                if (next_[k].data() == nullptr) next_[k] = AlignedMemory(state_[setup_.rules[k].array].size());
                rules_[k]->apply(state_, step, next_[k].data());
            }
            for (std::size_t k = 0; k < rules_.size(); ++k) {
                const std::size_t array = setup_.rules[k].array;
                std::swap(owned_[array], next_[k]);
                state_[array] = {owned_[array].data(), owned_[array].size()};
            }
        }
        return clock.seconds();
    }

    Bytes values(std::size_t array) override { return {state_[array].begin(), state_[array].end()}; }

    void set_values(std::size_t array, std::span<const std::byte> values) override { copy_in(array, values); }
    StateView view(std::size_t /*count*/, State& /*copies*/) override { return state_; }
    [[nodiscard]] std::size_t buffers() const override { return state_.size(); }

private:
    void copy_in(std::size_t array, std::span<const std::byte> values) {
        AlignedMemory& own = owned_[array];
        if (own.data() == nullptr) own = AlignedMemory(values.size());
        std::ranges::copy(values, own.data());
        state_[array] = {own.data(), own.size()};
    }

    const Setup& setup_;
    std::vector<AlignedMemory> owned_, next_;
    StateView state_;
    std::vector<std::unique_ptr<CompiledRule>> rules_;
};

}  // namespace

State initial_state(const Setup& setup, Precision precision) {
    State state;
    for (const NamedArray& array : setup.arrays) state.push_back(initial_values(array, precision));
    return state;
}

std::unique_ptr<Engine> make_cpu_engine(const Setup& setup, Precision precision, const State& state) {
    return std::make_unique<CpuEngine>(setup, precision, state);
}

}  // namespace orrery::custom_kernel
