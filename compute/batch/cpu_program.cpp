#include <algorithm>
#include <array>
#include <boost/container/small_vector.hpp>
#include <cmath>
#include <stdexcept>

#include "compute/batch/program.hpp"
#include "compute/cpu/executor/executable.hpp"
#include "compute/cpu/threads.hpp"
#include "compute/ir/linear_ir.hpp"

namespace orrery::batch {
namespace {

using Action = Routine::Action;
using cpu::MemoryOperand;

/// Tiles that go through the executable together.
constexpr std::size_t block_tiles = 32;

/// The bases of the memory operands. A group's values are one vector each. The block has a row for the terms of each
/// total, and then one for each random draw.
constexpr std::uint32_t group_base = MemoryOperand::first_free_base, block_base = group_base + 1,
                        first_port_base = block_base + 1;
using Bases = std::array<cpu::BasePointer, first_port_base + most_ports>;

/// A SIMD lane for each member.
class CpuProgram : public Program {
public:
    CpuProgram(const Routine& routine, const Target& target)
        : precision_(target.precision),
          seed_(target.seed),
          simd_(cpu::simd_kernels(precision_)),
          row_bytes_((block_tiles + 1) * simd_.vector_bytes) {
        cpu::Executable::Layout layout{block_tiles, [this](const Real& leaf) { return place_leaf(leaf); }};
        for (const auto& [action, slot, value] : routine.outputs) {
            const bool sets = action == Action::set;
            layout.outputs.push_back(sets ? place_cell(slot) : MemoryOperand{block_base, totals_.size() * row_bytes_});
            layout.overwrites.push_back(sets ? slot : IrOptions::no_input);
            if (!sets) totals_.push_back({action, slot});
        }
        executable_ = cpu::Executable(routine.values(), layout, precision_);
        work = executable_.cost() + 100 * draw_quads_;
    }

    void run_steps(Steps steps, Extent extent, std::span<const Port> ports, const RngCounter& rng) const override {
        std::array<Port, most_ports> moved;
        for (std::size_t turn = 0; turn < steps.count; ++turn) {
            const std::size_t step = steps.at(turn);
            std::ranges::transform(ports, moved.begin(), [&](const Port& port) { return port.at_step(step); });
            RngCounter counter = rng;
            counter.step += static_cast<std::uint32_t>(step);
            run_step(extent, std::span(moved).first(ports.size()), counter);
        }
    }

private:
    void run_step(Extent extent, std::span<const Port> ports, const RngCounter& rng) const {
        const std::size_t parts = divide_up(extent.members, members_a_thread), count = totals_.size();
        boost::container::small_vector<double, 64> found(parts * count);
        for (std::size_t group = 0; group < extent.groups && parts > 0; ++group) {
            const auto run_parts = [&](std::size_t begin, std::size_t end, std::size_t /*thread*/) {
                for (std::size_t part = begin; part < end; ++part)
                    run_part(extent, ports, rng, group, part, found.data() + part * count);
            };
            parts == 1 ? run_parts(0, 1, 0) : cpu::parallel_for(parts, extent.members * work, run_parts);
            for (std::size_t k = 0; k < count; ++k) {
                for (std::size_t part = 1; part < parts; ++part)
                    found[k] = totals_[k].joined(found[k], found[part * count + k]);
                const Port& port = ports[port_of(totals_[k].slot)];
                with_real_type(precision_, [&]<class T>(T) {
                    reinterpret_cast<T*>(port.buffer->host())[port.buffer->place(
                        group, port.first_column + column_of(totals_[k].slot))] = static_cast<T>(found[k]);
                });
            }
        }
    }

    struct Total {
        Action action;
        int slot;

        [[nodiscard]] double neutral() const { return action == Action::add_up ? 0 : -HUGE_VAL; }
        [[nodiscard]] double joined(double a, double b) const {
            return action == Action::add_up ? a + b : std::max(a, b);
        }
    };

    MemoryOperand place_cell(int slot) {
        member_ports_.at(port_of(slot)) = true;
        return {first_port_base + static_cast<std::uint32_t>(port_of(slot)), column_of(slot) * simd_.vector_bytes};
    }

    MemoryOperand place_leaf(const Real& leaf) {
        if (leaf->op == Op::input) return place_cell(leaf->slot);
        if (leaf->op == Op::noise) {
            const auto draw = static_cast<std::size_t>(leaf->slot);
            draw_quads_ = std::max(draw_quads_, draw / 4 + 1);
            return {block_base, (totals_.size() + draw) * row_bytes_};
        }
        if (leaf->op != Op::per_trajectory) throw std::logic_error("a routine has a leaf that is in no buffer");
        group_slots_.push_back(leaf->slot);
        return {group_base, (group_slots_.size() - 1) * simd_.vector_bytes};
    }

    /// All bases but the ports, in this thread's scratch memory, with the group's values filled in.
    [[nodiscard]] Bases bases_for(std::span<const Port> ports, std::size_t group) const {
        thread_local AlignedMemory memory;
        const std::size_t group_bytes = group_slots_.size() * simd_.vector_bytes,
                          own_bytes = group_bytes + (totals_.size() + 4 * draw_quads_) * row_bytes_;
        if (const std::size_t bytes = own_bytes + executable_.scratch_bytes(); memory.size() < bytes)
            memory = AlignedMemory(bytes);
        Bases bases;
        bases[group_base] = {memory.data(), 0};
        bases[block_base] = {memory.data() + group_bytes, simd_.vector_bytes};
        executable_.bind(bases, memory.data() + own_bytes);
        for (std::size_t k = 0; k < group_slots_.size(); ++k) {
            const Port& port = ports[port_of(group_slots_[k])];
            fill(memory.data() + k * simd_.vector_bytes, 0,
                 port.buffer->at(port.buffer->has_one_item() ? 0 : group,
                                 port.first_column + column_of(group_slots_[k])));
        }
        return bases;
    }

    void fill(std::byte* vector, std::size_t first_lane, double value) const {
        with_real_type(precision_, [&]<class T>(T) {
            std::fill(reinterpret_cast<T*>(vector) + first_lane, reinterpret_cast<T*>(vector) + simd_.lanes,
                      static_cast<T>(value));
        });
    }

    void run_part(Extent extent, std::span<const Port> ports, const RngCounter& rng, std::size_t group,
                  std::size_t part, double* found) const {
        thread_local std::vector<double> by_lane;
        const std::size_t lanes = simd_.lanes, end = std::min(extent.members, (part + 1) * members_a_thread),
                          group_tile = group * divide_up(extent.members, lanes);
        Bases bases = bases_for(ports, group);
        const auto row = [&](std::size_t index) { return bases[block_base].start + index * row_bytes_; };
        by_lane.resize(totals_.size() * lanes);
        for (std::size_t k = 0; k < totals_.size(); ++k) std::fill_n(&by_lane[k * lanes], lanes, totals_[k].neutral());

        for (std::size_t first = part * members_a_thread; first < end; first += block_tiles * lanes) {
            const std::size_t members = std::min(end - first, block_tiles * lanes);
            const std::size_t vectors = divide_up(members, lanes);
            for (std::size_t port = 0; port < ports.size(); ++port) {
                if (!member_ports_.at(port)) continue;
                const ColumnBuffer* buffer = ports[port].buffer;
                const std::size_t tile_bytes = buffer->columns() * simd_.vector_bytes;
                bases[first_port_base + port] = {buffer->host() + ports[port].first_column * simd_.vector_bytes +
                                                     (group_tile + first / lanes) * tile_bytes,
                                                 tile_bytes};
            }
            for (std::uint32_t quad = 0; quad < draw_quads_; ++quad) {
                const std::size_t at = totals_.size() + std::size_t{4} * quad;
                simd_.four_draws(std::array{row(at), row(at + 1), row(at + 2), row(at + 3)}.data(),
                                 {.seed = seed_,
                                  .draw = (std::uint64_t{rng.purpose} << 32U) + rng.step,
                                  .component = quad,
                                  .point = rng.first_member + static_cast<std::uint32_t>(first),
                                  .trajectory = rng.first_group + static_cast<std::uint32_t>(group)},
                                 vectors);
            }
            executable_.run(bases, vectors);
            for (std::size_t k = 0; k < totals_.size(); ++k) {
                std::byte* terms = row(k);
                if (members % lanes != 0)
                    fill(terms + (vectors - 1) * simd_.vector_bytes, members % lanes, totals_[k].neutral());
                (totals_[k].action == Action::add_up ? simd_.add_up : simd_.raise_to_maximum)(&by_lane[k * lanes],
                                                                                              terms, vectors);
            }
        }
        for (std::size_t k = 0; k < totals_.size(); ++k) {
            double total = by_lane[k * lanes];
            for (std::size_t lane = 1; lane < lanes; ++lane)
                total = totals_[k].joined(total, by_lane[k * lanes + lane]);
            found[k] = total;
        }
    }

    Precision precision_;
    std::uint64_t seed_;
    const cpu::SimdKernels& simd_;
    std::size_t row_bytes_, draw_quads_ = 0;
    std::array<bool, most_ports> member_ports_{};  ///< Those whose items the members read or set.
    std::vector<int> group_slots_;
    std::vector<Total> totals_;
    cpu::Executable executable_;
};

}  // namespace

Compiled compile_for_cpu(const Routine& routine, const Target& target) {
    return std::make_shared<const CpuProgram>(routine, target);
}

}  // namespace orrery::batch
