#include <algorithm>
#include <cmath>
#include <map>

#include "compute/batch/assembler.hpp"
#include "compute/batch/program.hpp"
#include "compute/cpu/threads.hpp"
#include "compute/cpu/vectors.hpp"

namespace orrery::batch {
namespace {

using Action = Routine::Action;
using Code = Listing::Code;
using Index = std::uint32_t;

/// Tiles that go through a stage together. A row of a block is one longer, so that rows share no sets of the cache.
constexpr std::size_t block_tiles = 32;

/// Arithmetic is machine code, and elementary functions are the loops of `simd/`. They take turns on a block of tiles.
class CpuProgram : public Program {
public:
    CpuProgram(const Routine& routine, const Target& target)
        : precision_(target.precision),
          seed_(target.seed),
          simd_(cpu::simd_kernels(precision_)),
          row_bytes_((block_tiles + 1) * simd_.vector_bytes) {
        const Listing listing(routine, cpu::instruction_set() == cpu::InstructionSet::baseline);
        std::vector<Home> homes(listing.steps.size());
        place_leaves(listing, homes);
        place_results(routine, listing, homes);
        const std::size_t spills_from = own_bytes_ = group_slots_.size() * simd_.vector_bytes;
        for (auto first = listing.order.begin(); first != listing.order.end();) {
            const Index number = listing.steps[*first].stage;
            const auto end =
                std::find_if(first, listing.order.end(), [&](Index k) { return listing.steps[k].stage != number; });
            Stage& stage = stages_.emplace_back();
            if (number % 2 == 0) stage.loop = assemble(listing, {first, end}, homes, spills_from, precision_);
            if (number % 2 != 0) stage.calls = library_calls(listing, {first, end}, homes);
            own_bytes_ = std::max(own_bytes_, stage.loop.own_bytes);
            work += 30 * stage.calls.size();
            first = end;
        }
        work += listing.order.size() + 100 * draw_quads_;
    }

    void run(Extent extent, std::span<const Port> ports, const RngCounter& rng) const override {
        const std::size_t parts = divide_up(extent.members, members_a_thread), count = totals_.size();
        std::vector<double> found(parts * count);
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
                    reinterpret_cast<T*>(
                        port.sheet->host())[port.sheet->place(group, port.first_column + column_of(totals_[k].slot))] =
                        static_cast<T>(found[k]);
                });
            }
        }
    }

private:
    struct Stage {
        Loop loop;
        std::vector<cpu::Instruction> calls;  ///< Their operands are rows of the block.
    };

    struct Total {
        Action action;
        int slot;
        std::size_t row;

        [[nodiscard]] double neutral() const { return action == Action::add_up ? 0 : -HUGE_VAL; }
        [[nodiscard]] double joined(double a, double b) const {
            return action == Action::add_up ? a + b : std::max(a, b);
        }
    };

    Home new_row() { return {Home::block, rows_++ * row_bytes_}; }

    [[nodiscard]] Home home_of_cell(int slot) const {
        return {static_cast<std::uint8_t>(port_of(slot)), column_of(slot) * simd_.vector_bytes};
    }

    void place_leaves(const Listing& listing, std::vector<Home>& homes) {
        std::vector constants{-0.0};
        for (std::size_t k = 0; k < homes.size(); ++k) {
            const Listing::Step& step = listing.steps[k];
            if (step.code != Code::leaf) continue;
            if (step.op == Op::input) {
                homes[k] = home_of_cell(step.slot);
            } else if (step.op == Op::noise) {
                homes[k] = {Home::block, static_cast<std::size_t>(step.slot) * row_bytes_};
                draw_quads_ = std::max(draw_quads_, static_cast<std::size_t>(step.slot) / 4 + 1);
            } else if (step.op == Op::per_trajectory) {
                homes[k] = {Home::own, group_slots_.size() * simd_.vector_bytes};
                group_slots_.push_back(step.slot);
            } else if (step.op == Op::constant) {
                homes[k] = {Home::constants, constants.size() * simd_.vector_bytes};
                constants.push_back(step.value);
            } else {
                throw std::logic_error("a routine reads what is in no sheet");
            }
        }
        rows_ = 4 * draw_quads_;
        constants_ = cpu::RealVectors(constants.size() * simd_.lanes, precision_);
        for (std::size_t k = 0; k < constants.size() * simd_.lanes; ++k) constants_.set(k, constants[k / simd_.lanes]);
    }

    void place_results(const Routine& routine, const Listing& listing, std::vector<Home>& homes) {
        for (const Index k : listing.order) {
            const Listing::Step& step = listing.steps[k];
            for (const Index input : step.inputs()) {
                if (homes[input].base == Home::nowhere && listing.steps[input].stage != step.stage)
                    homes[input] = new_row();
            }
            if (step.code != Code::output) continue;
            const Routine::Output& output = routine.outputs[static_cast<std::size_t>(step.slot)];
            homes[k] = output.action == Action::set ? home_of_cell(output.slot) : new_row();
            if (output.action != Action::set) totals_.push_back({output.action, output.slot, rows_ - 1});
        }
    }

    std::vector<cpu::Instruction> library_calls(const Listing& listing, std::span<const Index> stage,
                                                const std::vector<Home>& homes) {
        const auto row_of = [&](Home home) { return static_cast<Index>(home.offset / row_bytes_); };
        std::vector<cpu::Instruction> calls;
        std::map<Index, std::size_t> turn_of_angle;
        for (const Index k : stage) {
            const Listing::Step& step = listing.steps[k];
            const Index a = row_of(homes[step.in[0]]), b = row_of(homes[step.inputs().back()]);
            if (step.op != Op::sin && step.op != Op::cos) {
                calls.push_back({simd_.block_kernel(step.op, cpu::Fusion::none, 0), {a, b}, {row_of(homes[k])}});
                continue;
            }
            const auto [turn, is_new] = turn_of_angle.emplace(a, calls.size());
            if (is_new) {
                const Index unwanted = row_of(new_row());
                calls.push_back({simd_.block_kernel(step.op, cpu::Fusion::sincos, 0), {a}, {unwanted, unwanted}});
            }
            calls[turn->second].out[step.op == Op::sin ? 1 : 0] = row_of(homes[k]);
        }
        return calls;
    }

    /// Sets the group's values, and the rest of the call that is the same for all its blocks.
    Call open_call(std::span<const Port> ports, std::size_t group, std::vector<std::byte*>& rows) const {
        thread_local AlignedMemory memory;
        if (const std::size_t bytes = own_bytes_ + rows_ * row_bytes_ + 64; memory.size() < bytes)
            memory = AlignedMemory(bytes);
        const Call call{.block = memory.data() + own_bytes_, .own = memory.data(), .constants = constants_.at()};
        rows.resize(rows_);
        for (std::size_t row = 0; row < rows_; ++row) rows[row] = call.block + row * row_bytes_;
        for (std::size_t k = 0; k < group_slots_.size(); ++k) {
            const auto& [sheet, first_column] = ports[port_of(group_slots_[k])];
            fill(call.own + k * simd_.vector_bytes, 0,
                 sheet->at(sheet->has_one_item() ? 0 : group, first_column + column_of(group_slots_[k])));
        }
        return call;
    }

    void fill(std::byte* vector, std::size_t first_lane, double value) const {
        with_real_type(precision_, [&]<class T>(T) {
            std::fill(reinterpret_cast<T*>(vector) + first_lane, reinterpret_cast<T*>(vector) + simd_.lanes,
                      static_cast<T>(value));
        });
    }

    void run_part(Extent extent, std::span<const Port> ports, const RngCounter& rng, std::size_t group,
                  std::size_t part, double* found) const {
        thread_local std::vector<std::byte*> rows;
        thread_local std::vector<double> by_lane;
        const std::size_t lanes = simd_.lanes, end = std::min(extent.members, (part + 1) * members_a_thread),
                          group_tile = group * divide_up(extent.members, lanes);
        Call call = open_call(ports, group, rows);
        by_lane.resize(totals_.size() * lanes);
        for (std::size_t k = 0; k < totals_.size(); ++k) std::fill_n(&by_lane[k * lanes], lanes, totals_[k].neutral());

        for (std::size_t first = part * members_a_thread; first < end; first += block_tiles * lanes) {
            const std::size_t members = std::min(end - first, block_tiles * lanes);
            call.vectors = divide_up(members, lanes);
            for (std::size_t port = 0; port < ports.size(); ++port) {
                const auto& [sheet, first_column] = ports[port];
                if (sheet == nullptr) continue;
                call.tile_bytes.at(port) = sheet->columns() * simd_.vector_bytes;
                // As a number, since the sheets of groups have fewer tiles than that.
                call.ports.at(port) = reinterpret_cast<std::uintptr_t>(sheet->host()) +
                                      first_column * simd_.vector_bytes +
                                      (group_tile + first / lanes) * call.tile_bytes.at(port);
            }
            for (std::uint32_t quad = 0; quad < draw_quads_; ++quad) {
                simd_.four_draws(&rows[std::size_t{4} * quad],
                                 {.seed = seed_,
                                  .draw = (std::uint64_t{rng.purpose} << 32U) + rng.step,
                                  .component = quad,
                                  .point = rng.first_member + static_cast<std::uint32_t>(first),
                                  .trajectory = rng.first_group + static_cast<std::uint32_t>(group)},
                                 call.vectors);
            }
            for (const Stage& stage : stages_) {
                if (stage.loop.run != nullptr) stage.loop.run(&call);
                for (const cpu::Instruction& library : stage.calls) library.run(library, rows.data(), call.vectors);
            }
            for (std::size_t k = 0; k < totals_.size(); ++k) {
                std::byte* terms = rows[totals_[k].row];
                if (members % lanes != 0)
                    fill(terms + (call.vectors - 1) * simd_.vector_bytes, members % lanes, totals_[k].neutral());
                (totals_[k].action == Action::add_up ? simd_.add_up : simd_.raise_to_maximum)(&by_lane[k * lanes],
                                                                                              terms, call.vectors);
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
    std::size_t row_bytes_, rows_ = 0, draw_quads_ = 0, own_bytes_ = 0;
    cpu::RealVectors constants_;
    std::vector<int> group_slots_;
    std::vector<Total> totals_;
    std::vector<Stage> stages_;
};

}  // namespace

Compiled compile_for_cpu(const Routine& routine, const Target& target) {
    return std::make_shared<const CpuProgram>(routine, target);
}

}  // namespace orrery::batch
