#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "compute/batch/program.hpp"
#include "compute/workers.hpp"
#include "models/coordinates/setup.hpp"

namespace orrery::coordinates {
namespace {

using batch::Field, batch::Reals, batch::ColumnBuffer;

enum Ports : std::uint8_t { input_port, output_port, counter_port };
constexpr Field point_columns{0, 3}, origin_columns{3, 3};

/// The offsets follow the columns of the point and the origin.
Field offset_columns(const Setup& setup, Precision precision) {
    return {(setup.origin_moves() ? origin_columns : point_columns).end(), setup.takes_offsets(precision) ? 3U : 0U};
}

/// The kinds of unusual point that the conversion counts.
enum Counter : std::uint8_t { not_finite, in_core, deep, counter_count };
using Counts = std::array<std::size_t, counter_count>;

batch::Routine conversion(const Setup& setup, Precision precision, int iterations) {
    Point point, origin;
    for (std::size_t k = 0; k < setup.columns; ++k) point.at(k) = batch::cell(input_port, k);
    for (std::size_t k = 0; k < 3 && !setup.origins().empty(); ++k)
        origin.at(k) = setup.origin_moves() ? batch::cell(input_port, origin_columns.first + k) : setup.origins()[k];
    Real size;
    for (std::size_t k = 0; k < 3; ++k) size = size + abs(point.at(k)) + abs(origin.at(k));
    const Real is_valid = batch::is_finite(size);

    Conventions conventions = setup.conventions;
    conventions.iterations = iterations;
    std::optional<Point> offset;
    if (setup.takes_offsets(precision))
        std::ranges::copy(batch::cells(input_port, offset_columns(setup, precision)), offset.emplace().begin());
    const Position position(setup.from, point, origin, conventions, offset);
    const bool iterates = std::ranges::count(setup.to, System::geodetic) > 0;
    const auto is_within = [&](double radius) { return less(position.square_radius(), radius * radius); };

    batch::Routine routine;
    batch::Layout layout;
    for (const System system : setup.to) {
        const Point converted = position.in(system);
        const Real exists = system == System::geodetic ? select(is_within(core_radius), 0, is_valid) : is_valid;
        const Field field = layout.add(setup.columns_of(system));
        routine.set(output_port, field, batch::or_nan(exists, {converted.begin(), converted.begin() + field.count}));
    }
    routine.add_up(counter_port, {not_finite, 1}, {1 - is_valid});
    if (iterates || setup.from == System::ecef) routine.add_up(counter_port, {in_core, 1}, {is_within(core_radius)});
    if (iterates && iterations < 4)
        routine.add_up(counter_port, {deep, 1}, {is_within(Conventions::two_iterations_radius)});
    return routine;
}

/// The buffers and programs of one thread or one device.
struct Block {
    Block(const Setup& setup, const Target& target, std::size_t points)
        : in(target, {points}, offset_columns(setup, target.precision).end()),
          out(target, {points}, 3 * setup.to.size()),
          counts(target, {}, counter_count) {
        counts.send();
    }

    ColumnBuffer in, out, counts;
    batch::Compiled quick, exact;
    Counts found{};
};

Workers<Block> make_blocks(const Setup& setup, const Target& target) {
    constexpr std::size_t min_points_per_device = 4096;
    const Team team(target, divide_up(setup.count, min_points_per_device));
    const std::size_t wanted =
                          std::min<std::size_t>(divide_up(setup.count, team.size()), target.is_cpu() ? 512 : 1U << 20U),
                      points =
                          items_that_fit(target, wanted, 8 * (16 + 3 * setup.to.size()), ColumnBuffer::device_tile);
    const auto compile = [&](const Target& member, int iterations) {
        const std::array job{batch::Job{conversion(setup, member.precision, iterations), points}};
        return batch::compile(job, member, {ColumnBuffer::transposition(member.precision)})[0];
    };
    // CPU threads share their programs. They try two iterations first, which suffice for all but deep points.
    const batch::Compiled quick = target.is_cpu() ? compile(target, 2) : nullptr,
                          exact = target.is_cpu() ? compile(target, 4) : nullptr;
    const auto make = [&](const Target& member, std::size_t /*index*/) {
        auto block = std::make_unique<Block>(setup, member, points);
        block->exact = exact ? exact : compile(member, 4);
        block->quick = quick ? quick : block->exact;
        return block;
    };
    return {team, make, /*one_per_thread=*/true};
}

class CoordinatesSolver : public Solver {
public:
    CoordinatesSolver(const Setup& setup, const Target& target, Sink& sink)
        : setup_(setup),
          precision_(target.precision),
          sink_(sink),
          blocks_(make_blocks(setup, target)),
          chunk_(blocks_[0].in.capacity() * blocks_.size() * (target.is_cpu() ? 32 : 1)) {
        if (target.is_gpu()) return;
        for (const System system : setup.to) rows_.emplace_back(std::min(chunk_, setup.count) * row_bytes(system));
    }

    void start() override {}
    void visit(Archive& state) override { state(done_, counts_); }
    [[nodiscard]] bool is_finished() const override { return done_ == setup_.count; }

    void advance(Budget& /*budget*/) override {
        const std::size_t count = std::min(chunk_, setup_.count - done_), size = blocks_[0].in.capacity();
        blocks_.share(divide_up(count, size), 20 * count, [&](Block& block, std::size_t k) {
            convert_block(block, done_ + k * size, std::min(size, count - k * size), k * size);
        });
        for (const auto& block : blocks_)
            std::ranges::transform(counts_, std::exchange(block->found, {}), counts_.begin(), std::plus());
        for (std::size_t k = 0; k < setup_.to.size(); ++k) write_results(k, count);
        const std::size_t first = done_ * setup_.columns;
        sink_.write("points", first, std::as_bytes(setup_.points().subspan(first, count * setup_.columns)));
        sink_.commit("points", done_ += count);
    }

    [[nodiscard]] Progress progress() const override {
        return {static_cast<double>(done_) / static_cast<double>(setup_.count), "converting"};
    }

    void finish(bool is_complete) override {
        if (!is_complete) return;
        if (counts_[not_finite] > 0)
            sink_.note(
                fmt::format("{} of {} rows hold NaN or infinity, and give NaN", counts_[not_finite], setup_.count));
        if (counts_[in_core] == 0) return;
        const std::string text =
            fmt::format("{} of {} points lie within 100 km of the Earth's centre, where geodetic coordinates are NaN",
                        counts_[in_core], setup_.count);
        if (2 * counts_[in_core] > setup_.count - counts_[not_finite]) {
            sink_.stop_unless_accepted(
                {Check::range, "setup.points", text, "Lengths are metres. Were kilometres given?"});
        } else {
            sink_.warn(text);
        }
    }

private:
    [[nodiscard]] std::size_t row_bytes(System system) const {
        return setup_.columns_of(system) * real_bytes(precision_);
    }

    [[nodiscard]] Field field_of(std::size_t result) const {
        batch::Layout layout;
        for (std::size_t k = 0; k < result; ++k) layout.add(setup_.columns_of(setup_.to[k]));
        return layout.add(setup_.columns_of(setup_.to[result]));
    }

    void write_results(std::size_t result, std::size_t count) {
        const System system = setup_.to[result];
        const auto write = [&](std::size_t row, std::span<const std::byte> rows) {
            sink_.write(name_of(system), (done_ + row) * setup_.columns_of(system), rows);
        };
        if (!rows_.empty()) write(0, std::span(rows_[result]).first(count * row_bytes(system)));
        // A chunk has at most one block for each device, so device k still holds block k.
        for (std::size_t k = 0, size = blocks_[0].in.capacity(); rows_.empty() && k * size < count; ++k) {
            blocks_[k].out.download_in_pieces({field_of(result)}, std::min(size, count - k * size),
                                              [&](std::size_t offset, std::span<const std::byte> rows) {
                                                  write(k * size + offset / row_bytes(system), rows);
                                              });
        }
        sink_.commit(name_of(system), done_ + count);
    }

    void convert_block(Block& block, std::size_t first, std::size_t count, std::size_t first_row) {
        block.in.upload({point_columns.first, setup_.columns}, count, &setup_.points()[first * setup_.columns],
                        setup_.columns);
        if (setup_.origin_moves()) block.in.upload(origin_columns, count, &setup_.origins()[first * 3], 3);
        if (const Field field = offset_columns(setup_, precision_); field.count > 0)
            block.in.upload(field, count, offsets_of(setup_, first, count).data(), 3);
        const auto ports = {batch::Port{&block.in}, {&block.out}, {&block.counts}};
        block.quick->run({count}, ports);
        block.counts.fetch();
        if (block.counts.at(0, deep) > 0) block.exact->run({count}, ports);
        for (std::size_t k = 0; k < counter_count; ++k)
            block.found.at(k) += static_cast<std::size_t>(block.counts.at(0, k));

        for (std::size_t k = 0; k < rows_.size(); ++k) {
            const Field field = field_of(k);
            block.out.get(field, 0, count, &rows_[k][first_row * row_bytes(setup_.to[k])], field.count);
        }
    }

    const Setup& setup_;
    Precision precision_;
    Sink& sink_;
    Workers<Block> blocks_;
    std::size_t chunk_;  ///< The points per call of `advance`. On the CPU they stay in the cache.
    std::size_t done_ = 0;
    Counts counts_{};
    std::vector<Bytes> rows_;  ///< Of each result, on the CPU. A device keeps them in its block.
};

}  // namespace

std::unique_ptr<Solver> make_solver(const Setup& setup, const Target& target, Sink& sink) {
    return std::make_unique<CoordinatesSolver>(setup, target, sink);
}

}  // namespace orrery::coordinates
