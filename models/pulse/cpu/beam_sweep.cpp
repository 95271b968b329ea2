#include <numeric>

#include "compute/cpu/prefetch_list.hpp"
#include "models/pulse/cpu/evaluation.hpp"
#include "models/pulse/cpu/hankel.hpp"
#include "models/pulse/cpu/sweep.hpp"

namespace orrery::pulse {
namespace {

using cpu::Line;

/// For each vector of a row's spectrum its place among those that hold a mode, or −1. Empty if all do.
std::vector<std::int32_t> slots_of(const Strips& strips) {
    std::vector<std::int32_t> slots;
    std::int32_t held = 0;
    for (std::size_t place = 0; place < strips.modes.size(); place += strips.lanes)
        slots.push_back(strips.modes[place] == Arrangement::nothing ? -1 : held++);
    return held == std::ssize(slots) ? std::vector<std::int32_t>() : slots;
}

/// The lanes of a strip are neighbours in x or r, and an evaluation takes two passes. The outer one gathers a few
/// times of all strips of a column, and transforms along y or r. The inner one takes a slab of constant y, or a single
/// strip of a radial grid, through x and the time axis and back. Strips hold only the modes of the `TimeAxis`, so
/// what lies outside a band never crosses the plane.
class BeamSweep : public Sweep {
public:
    BeamSweep(const Space& space, const TimeAxis& axis, Precision precision)
        : space_(space),
          precision_(precision),
          simd_(cpu::simd_kernels(precision)),
          strips_(space, axis, 1, precision),
          slots_(slots_of(strips_)),
          times_(strips_.vectors() - static_cast<std::size_t>(std::ranges::count(slots_, -1))),
          blocks_(divide_up(space.plane.columns, simd_.lanes)),
          columns_(is_radial() ? 1 : blocks_),
          height_(is_radial() ? blocks_ : space.plane.rows),
          pitch_(times_ | 1U),
          batch_(std::min<std::size_t>(times_, is_radial() ? 24 : 16)),
          along_x_(is_radial() ? 1 : space.plane.columns, 1, precision),
          along_y_(space.plane.rows, 1, precision) {
        if (is_radial()) hankel_.emplace(space.plane.hankel(), space.plane.columns, times_, precision);
        line_places_ = hankel_ ? hankel_->row_places() : (height_ + 1) * simd_.lanes;
        arrange();
        work_ = {spots_.all_places(), precision};
        for (Room& room : rooms_) {
            for (cpu::RealVectors& lines : room.gathered) lines = {gathered_rows(batch_) * line_places_, precision};
            room.row = {blocks_ * simd_.lanes * simd_.lanes, precision};
            room.scratch = AlignedMemory(
                std::max({strips_.row.scratch_bytes(), along_x_.scratch_bytes(), along_y_.scratch_bytes()}));
        }
    }

    [[nodiscard]] const Arrangement& arrangement(Domain domain) const override {
        return domain == Domain::modes ? modes_ : (domain == Domain::point_spectra ? spots_ : samples_);
    }
    [[nodiscard]] const cpu::ComplexVectors& work() const override { return work_; }
    [[nodiscard]] std::size_t tasks() const override {
        return space_.components * columns_ * divide_up(times_, batch_);
    }

    [[nodiscard]] bool uses_threads() const override { return true; }

    Factors enter(const Equation& equation) override {
        evaluation_.emplace(equation, strips_, slots_, rooms_.size());
        absorbs_apart_ = equation.has_separate_absorber();
        if (absorbs_apart_ && apart_.re.at() == nullptr) apart_ = {spots_.all_places(), precision_};
        return {equation.weight.values.empty() ? cpu::RealVectors()
                                               : modes_.lay(precision_, std::cref(equation.weight))};
    }

    void in_spectrum(cpu::Way way, const Visitor& visitor) override {
        in_parallel(tasks(), [&](std::size_t task, Room& room) { visit_column(task, way, visitor, room); });
    }

    Sighting respond(const Moment& moment) override {
        std::vector<Sighting> seen(spots_.starts.size());
        evaluation_->move_to(moment);
        visit_slabs({}, absorbs_apart_, [&](std::size_t strip, Room& room) {
            const auto from = [&](std::size_t first) {
                return Lines{strip_of(first, strip), space_.components == 2 ? strip_of(first + 1, strip) : Line{}};
            };
            seen[strip] = evaluation_->run(from(0), absorbs_apart_ ? from(space_.components) : Lines{}, strip,
                                           static_cast<std::size_t>(&room - rooms_.data()));
        });
        Sighting all = seen[0];
        for (const Sighting& some : std::span(seen).subspan(1))
            all = {std::max(all.peak, some.peak), all.time_edge + some.time_edge};
        return all;
    }

    [[nodiscard]] std::vector<double> ionised() const override { return evaluation_->ionised(); }

    void arrive_at(Domain domain) override {
        visit_slabs({.back = false}, false, [&](std::size_t strip, Room& room) {
            for (std::size_t p = 0; p < space_.components && domain == Domain::samples; ++p)
                strips_.row.run(strip_of(p, strip), true, room.scratch.data());
        });
    }

    void leave_spots() override {
        visit_slabs({.there = false}, false, [](std::size_t, Room&) {});
    }

private:
    struct Room {
        std::array<cpu::RealVectors, 3> gathered;  ///< Of the field, of the absorber's term, and a spare.
        cpu::ComplexVectors row;
        AlignedMemory scratch;
        cpu::PrefetchList wanted;
    };

    [[nodiscard]] bool is_radial() const { return space_.plane.geometry == Geometry::radial; }
    [[nodiscard]] static std::size_t gathered_rows(std::size_t times) {
        return round_up(2 * times, cpu::SimdKernels::product_rows);
    }
    /// The field's components are followed by those of the terms that are apart.
    [[nodiscard]] Line strip_of(std::size_t component, std::size_t strip) const {
        const bool is_apart = component >= space_.components;
        return (is_apart ? apart_ : work_)
            .at((component - (is_apart ? space_.components : 0)) * spots_.places + strip * pitch_ * simd_.lanes);
    }

    void arrange() {
        const std::size_t lanes = simd_.lanes, strips = columns_ * height_, width = space_.plane.columns;
        spots_ = {.components = space_.components,
                  .places = strips * pitch_ * lanes,
                  .lanes = lanes,
                  .indices = strips_.modes};
        std::erase(spots_.indices, Arrangement::nothing);
        modes_ = {.components = space_.components,
                  .places = strips * times_ * lanes,
                  .lanes = lanes,
                  .stride = height_,
                  .indices = spots_.indices};
        const std::vector<std::size_t> x_modes = along_x_.modes(), y_modes = along_y_.modes();
        modes_.starts.resize(strips);
        modes_.points.resize(strips * lanes);
        for (std::size_t strip = 0; strip < strips; ++strip) {
            const std::size_t column = strip % columns_, row = strip / columns_, in_modes = column * height_ + row;
            spots_.starts.push_back(strip * pitch_);
            modes_.starts[in_modes] = column * times_ * height_ + row;
            for (std::size_t lane = 0, y = strip / blocks_; lane < lanes; ++lane) {
                const std::size_t x = strip % blocks_ * lanes + lane;
                spots_.points.push_back(x < width ? y * width + x : Arrangement::nothing);
                modes_.points[in_modes * lanes + lane] =
                    x >= width || is_radial() ? spots_.points.back() : y_modes[y * lanes] * width + x_modes[x * lanes];
            }
        }
        samples_ = spots_;
        samples_.indices = strips_.row.samples();
        strips_.points = spots_.points;
    }

    template <class Work>
    void in_parallel(std::size_t count, Work work) {
        cpu::parallel_for(count, 8 * spots_.all_places() / times_ * strips_.vectors(),
                          [&](std::size_t first, std::size_t end, std::size_t thread) {
                              for (; first < end; ++first) work(first, rooms_[thread]);
                          });
    }

    /// Copies `count` times of a column into lines, real parts first, or back. A radial grid is transformed meanwhile.
    void exchange(Line column, std::size_t count, cpu::RealVectors& lines, bool back, Room& room) const {
        const std::size_t vector = simd_.vector_bytes, line_bytes = line_places_ * real_bytes(precision_);
        if (hankel_ && back) hankel_->apply(lines, room.gathered[2], gathered_rows(count));
        for (std::size_t row = 0; row < 2 * height_; ++row) {
            std::byte* in_strip = (row < height_ ? column.re : column.im) + row % height_ * columns_ * pitch_ * vector;
            std::byte* in_lines = lines.at(row / height_ * count * line_places_) + row % height_ * vector;
            // Without a transform along y there is no work to hide a lookahead behind.
            for (std::size_t at = 0; hankel_ && at < count * vector; at += cpu::cache_line)
                __builtin_prefetch(in_strip + 3 * pitch_ * vector + at);
            if (back) {
                simd_.copy_vectors(in_strip, vector, in_lines, line_bytes, count);
            } else {
                simd_.copy_vectors(in_lines, line_bytes, in_strip, vector, count);
            }
        }
        if (hankel_ && !back) hankel_->apply(lines, room.gathered[2], gathered_rows(count));
    }

    /// What a task of the outer pass takes.
    struct Piece {
        std::size_t component, column, first, count;
    };

    [[nodiscard]] Piece piece_of(std::size_t task) const {
        const std::size_t batches = divide_up(times_, batch_), first = task % batches * batch_;
        return {task / batches / columns_, task / batches % columns_, first, std::min(batch_, times_ - first)};
    }

    [[nodiscard]] Line start_of(const Piece& piece, std::size_t field = 0) const {
        return cpu::advanced(strip_of(piece.component + field * space_.components, piece.column),
                             piece.first * simd_.vector_bytes);
    }

    /// Its pieces lie too far apart for the processor to foresee them.
    cpu::Lookahead lookahead_for(const Piece& piece, Room& room) const {
        for (std::size_t row = 0; row < height_; ++row) {
            const Line start = cpu::advanced(start_of(piece), row * columns_ * pitch_ * simd_.vector_bytes);
            for (const std::byte* part : {start.re, start.im}) room.wanted.add(part, piece.count * simd_.vector_bytes);
        }
        return room.wanted.take();
    }

    void visit_column(std::size_t task, cpu::Way way, const Visitor& visitor, Room& room) const {
        const Piece piece = piece_of(task);
        const std::size_t fields = way.there ? (absorbs_apart_ ? 2 : 1) : 0,
                          first_line = (piece.component * columns_ + piece.column) * times_ + piece.first;
        cpu::Lookahead ahead;
        if (!is_radial() && task + 1 < tasks()) ahead = lookahead_for(piece_of(task + 1), room);
        for (std::size_t k = 0; k < fields; ++k)
            exchange(start_of(piece, k), piece.count, room.gathered[k], false, room);
        for (std::size_t t = 0; t < piece.count; ++t) {
            const auto line = [&](std::size_t k) {
                return Line{room.gathered[k].at(t * line_places_),
                            room.gathered[k].at((piece.count + t) * line_places_)};
            };
            for (std::size_t k = 0; k < fields; ++k) along_y_.run(line(k), false, room.scratch.data(), ahead);
            visitor({line(0), fields == 2 ? line(1) : Line{}, (first_line + t) * height_ * simd_.lanes, height_, task});
            if (way.back) along_y_.run(line(0), true, room.scratch.data(), ahead);
        }
        if (way.back) exchange(start_of(piece), piece.count, room.gathered[0], true, room);
    }

    /// Along x in the rows from `first` to `end`, with a pair of row and time in each lane.
    void transform_x(std::size_t component, std::size_t first, std::size_t end, bool inverse, Room& room) const {
        constexpr std::size_t most_lanes = 16;
        const Line row = room.row.at();
        for (std::size_t pair = first * times_; pair < end * times_; pair += simd_.lanes) {
            std::array<std::byte*, most_lanes> re{}, im{};
            for (std::size_t lane = 0, y = pair / times_, t = pair % times_; lane < simd_.lanes; ++lane) {
                const Line start = cpu::advanced(strip_of(component, y * blocks_), t * simd_.vector_bytes);
                re[lane] = start.re;
                im[lane] = start.im;
                // Lanes that are left over repeat the last pair.
                if (pair + lane + 1 < end * times_ && ++t == times_) std::tie(y, t) = std::pair(y + 1, 0);
            }
            // On the way there a slab comes from memory, and each of its strips goes on where this tile ends.
            for (std::size_t block = 0; inverse && block < blocks_; ++block) {
                const std::size_t next = (block * pitch_ + simd_.lanes) * simd_.vector_bytes;
                for (const std::byte* part : {re[0], im[0]})
                    room.wanted.add(part + next, simd_.lanes * simd_.vector_bytes);
            }
            cpu::Lookahead ahead = room.wanted.take();
            for (const bool back : {false, true}) {
                if (back) along_x_.run(row, inverse, room.scratch.data(), ahead);
                simd_.transpose_rows(row.re, re.data(), pitch_ * simd_.vector_bytes, blocks_, back);
                simd_.transpose_rows(row.im, im.data(), pitch_ * simd_.vector_bytes, blocks_, back);
            }
        }
    }

    /// Here the way "there" leads from κ_x to x.
    template <class Visit>
    void visit_slabs(cpu::Way way, bool with_absorbed, Visit visit) {
        const std::size_t rows = is_radial() ? 1 : divide_up(simd_.lanes, times_),
                          components = is_radial() ? 0 : space_.components;
        in_parallel(divide_up(height_, rows), [&](std::size_t slab, Room& room) {
            const std::size_t first = slab * rows, end = std::min(first + rows, height_);
            for (std::size_t p = 0; p < components && way.there; ++p) transform_x(p, first, end, true, room);
            for (std::size_t strip = first * columns_; strip < end * columns_; ++strip) visit(strip, room);
            for (std::size_t p = 0; p < (with_absorbed ? 2 : 1) * components && way.back; ++p)
                transform_x(p, first, end, false, room);
        });
    }

    const Space& space_;
    Precision precision_;
    const cpu::SimdKernels& simd_;
    Strips strips_;
    std::vector<std::int32_t> slots_;
    std::size_t times_, blocks_;    ///< The vectors of a strip, and the strips across x or r.
    std::size_t columns_, height_;  ///< Of the outer pass.
    std::size_t pitch_, batch_;     ///< From strip to strip, and the times that are gathered at once.
    std::size_t line_places_ = 0;
    cpu::RowTransform along_x_, along_y_;
    std::optional<Hankel> hankel_;
    Arrangement modes_, spots_, samples_;
    cpu::ComplexVectors work_, apart_;
    std::vector<Room> rooms_ = std::vector<Room>(cpu::thread_count());

    std::optional<Evaluation> evaluation_;
    bool absorbs_apart_ = false;
};

}  // namespace

std::unique_ptr<Sweep> make_beam_sweep(const Space& space, const TimeAxis& axis, Precision precision) {
    return std::make_unique<BeamSweep>(space, axis, precision);
}

}  // namespace orrery::pulse
