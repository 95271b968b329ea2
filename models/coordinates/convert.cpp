#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "compute/batch/program.hpp"
#include "compute/cpu/threads.hpp"
#include "models/batches.hpp"
#include "models/coordinates/setup.hpp"

namespace orrery::coordinates {
namespace {

using batch::Field, batch::Reals, batch::ColumnBuffer;

enum Ports : std::uint8_t { given, output_port, counter_port };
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
    for (std::size_t k = 0; k < setup.columns; ++k) point.at(k) = batch::cell(given, k);
    for (std::size_t k = 0; k < 3 && !setup.origins().empty(); ++k)
        origin.at(k) = setup.origin_moves() ? batch::cell(given, origin_columns.first + k) : setup.origins()[k];
    Real size;
    for (std::size_t k = 0; k < 3; ++k) size = size + abs(point.at(k)) + abs(origin.at(k));
    const Real is_valid = batch::is_finite(size);

    Conventions conventions = setup.conventions;
    conventions.iterations = iterations;
    std::optional<Point> offset;
    if (setup.takes_offsets(precision))
        std::ranges::copy(batch::cells(given, offset_columns(setup, precision)), offset.emplace().begin());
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

class Converter {
public:
    Converter(const Setup& setup, const Target& target)
        : setup_(setup),
          team_(target, divide_up(setup.count, min_for_per_device)),
          is_on_cpu_(target.stream == nullptr) {
        const std::size_t wanted =
            std::min<std::size_t>(divide_up(setup.count, team_.size()), is_on_cpu_ ? 512 : 1U << 20U);
        blocks_ = make_to_fit(target, wanted, 8 * (10 + 3 * setup.to.size()), ColumnBuffer::device_tile,
                              [&](std::size_t points) {
                                  std::vector<Block> blocks;
                                  for (std::size_t k = 0; k < (is_on_cpu_ ? cpu::thread_count() : team_.size()); ++k)
                                      blocks.emplace_back(setup, team_[k % team_.size()], points);
                                  return blocks;
                              });
        for (std::size_t k = 0; k < blocks_.size(); ++k) {
            Block& block = blocks_[k];
            block.exact =
                k < team_.size() ? batch::compile(conversion(setup, target.precision, 4), team_[k]) : blocks_[0].exact;
            block.quick = k < team_.size() ? block.exact : blocks_[0].quick;
            if (is_on_cpu_ && k == 0) block.quick = batch::compile(conversion(setup, target.precision, 2), target);
        }
        for (const System system : setup.to) rows_.emplace_back(std::min(turn(), setup.count) * row_bytes(system));
    }

    /// Points between two looks at the sink. The CPU's stay in its cache.
    [[nodiscard]] std::size_t turn() const { return blocks_[0].in.capacity() * blocks_.size() * (is_on_cpu_ ? 32 : 1); }

    void convert(std::size_t first, std::size_t count, Sink& sink, std::vector<std::size_t>& counts) {
        const std::size_t size = blocks_[0].in.capacity();
        for_each_block(team_, divide_up(count, size), 20 * count, [&](std::size_t k, std::size_t worker) {
            convert_block(blocks_[worker], first + k * size, std::min(size, count - k * size), k * size);
        });
        for (Block& block : blocks_)
            std::ranges::transform(counts, std::exchange(block.found, {}), counts.begin(), std::plus());
        for (std::size_t k = 0; k < setup_.to.size(); ++k) {
            const System system = setup_.to[k];
            sink.write(name_of(system), first * setup_.columns_of(system),
                       std::span(rows_[k]).first(count * row_bytes(system)));
            sink.commit(name_of(system), first + count);
        }
    }

private:
    static constexpr std::size_t min_for_per_device = 4096;

    [[nodiscard]] std::size_t row_bytes(System system) const {
        return setup_.columns_of(system) * real_bytes(team_[0].precision);
    }

    void convert_block(Block& block, std::size_t first, std::size_t count, std::size_t first_row) {
        block.in.put({point_columns.first, setup_.columns}, 0, count, &setup_.points()[first * setup_.columns],
                     setup_.columns);
        if (setup_.origin_moves()) block.in.put(origin_columns, 0, count, &setup_.origins()[first * 3], 3);
        if (const Field field = offset_columns(setup_, team_[0].precision); field.count > 0)
            block.in.put(field, 0, count, offsets_of(setup_, first, count).data(), 3);
        block.in.send(count);
        const auto ports = {batch::Port{&block.in}, {&block.out}, {&block.counts}};
        block.quick->run({count}, ports);
        block.counts.fetch();
        if (block.counts.at(0, deep) > 0) block.exact->run({count}, ports);
        for (std::size_t k = 0; k < counter_count; ++k)
            block.found.at(k) += static_cast<std::size_t>(block.counts.at(0, k));

        block.out.fetch(count);
        batch::Layout layout;
        for (std::size_t k = 0; k < setup_.to.size(); ++k) {
            const Field field = layout.add(setup_.columns_of(setup_.to[k]));
            block.out.get(field, 0, count, &rows_[k][first_row * row_bytes(setup_.to[k])], field.count);
        }
    }

    const Setup& setup_;
    Team team_;
    bool is_on_cpu_;
    std::vector<Block> blocks_;
    std::vector<Bytes> rows_;
};

}  // namespace

bool convert(const Setup& setup, const Target& target, Sink& sink, const Checkpoint* resume) {
    std::size_t done = resume != nullptr ? resume->get<std::size_t>("done").at(0) : 0;
    auto counts = resume != nullptr ? resume->get<std::size_t>("counts") : std::vector<std::size_t>(counter_count);
    const auto checkpoint = [&] {
        Checkpoint state;
        state.put("done", std::vector{done});
        state.put("counts", counts);
        return state;
    };
    for (Converter converter(setup, target); done < setup.count;) {
        if (!sink.may_go_on(checkpoint)) return false;
        const std::size_t count = std::min(converter.turn(), setup.count - done), columns = setup.columns;
        converter.convert(done, count, sink, counts);
        sink.write("points", done * columns, std::as_bytes(setup.points().subspan(done * columns, count * columns)));
        sink.commit("points", done += count);
        sink.progress(static_cast<double>(done) / static_cast<double>(setup.count), "converting");
    }
    if (counts[not_finite] > 0)
        sink.note(fmt::format("{} of {} rows hold NaN or infinity, and give NaN", counts[not_finite], setup.count));
    if (counts[in_core] == 0) return true;
    const std::string text =
        fmt::format("{} of {} points lie within 100 km of the Earth's centre, where geodetic coordinates are NaN",
                    counts[in_core], setup.count);
    if (2 * counts[in_core] > setup.count - counts[not_finite]) {
        sink.stop_unless_accepted({Check::range, "setup.points", text, "Lengths are metres. Were kilometres given?"});
    } else {
        sink.warn(text);
    }
    return true;
}

}  // namespace orrery::coordinates
