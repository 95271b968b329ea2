#include <numeric>

#include "compute/cpu/square_matrix.hpp"
#include "models/pulse/cpu/response.hpp"
#include "models/pulse/cpu/sweep.hpp"

namespace orrery::pulse {
namespace {

using cpu::Line;

/// The lanes of a strip are neighbours in x or r, and an evaluation takes two passes. The outer one gathers a few
/// times of all strips of a column, and transforms along y or r. The inner one takes a slab of constant y, or a single
/// strip of a radial grid, through x and the time axis and back.
class BeamSweep : public Sweep {
public:
    BeamSweep(const Space& space, Precision precision)
        : space_(space),
          precision_(precision),
          simd_(cpu::simd_kernels(precision)),
          kernels_(step_kernels(precision)),
          times_(space.grid.points),
          blocks_(divide_up(space.plane.columns, simd_.lanes)),
          columns_(is_radial() ? 1 : blocks_),
          height_(is_radial() ? blocks_ : space.plane.rows),
          pitch_(times_ | 1U),
          batch_(std::min<std::size_t>(times_, is_radial() ? 24 : 16)),
          along_t_(times_, 1, precision),
          along_x_(is_radial() ? 1 : space.plane.columns, 1, precision),
          along_y_(space.plane.rows, 1, precision) {
        if (is_radial()) hankel_.emplace(space.plane.hankel(), space.plane.columns, precision);
        line_places_ = hankel_ ? hankel_->row_places() : (height_ + 1) * simd_.lanes;
        arrange();
        const bool may_absorb_apart = space.plane.is_uppe && space.plane.absorber > 0;
        work_ = {(may_absorb_apart ? 2 : 1) * spots_.all_places(), precision};
        for (Room& room : rooms_) {
            for (cpu::RealVectors& lines : room.gathered) lines = {gathered_rows(batch_) * line_places_, precision};
            room.row = {blocks_ * simd_.lanes * simd_.lanes, precision};
            room.absorbed = {space.plane.absorber > 0 ? space.components * along_t_.places() : 0, precision};
            room.scratch =
                AlignedMemory(std::max({along_t_.scratch_bytes(), along_x_.scratch_bytes(), along_y_.scratch_bytes()}));
        }
    }

    [[nodiscard]] const Arrangement& arrangement(Domain domain) const override {
        return domain == Domain::modes ? modes_ : (domain == Domain::spots ? spots_ : samples_);
    }
    [[nodiscard]] const cpu::ComplexVectors& work() const override { return work_; }
    [[nodiscard]] std::size_t tasks() const override {
        return space_.components * columns_ * divide_up(times_, batch_);
    }

    cpu::RealVectors enter(const Medium& medium) override {
        response_.emplace(medium, along_t_, 1, precision_);
        for (Room& room : rooms_) room.response = response_->make_room();
        const auto by_lane = [&](const std::vector<double>& values, const std::vector<std::size_t>& picks) {
            cpu::RealVectors table = values.empty() ? cpu::RealVectors() : cpu::RealVectors(picks.size(), precision_);
            for (std::size_t place = 0; place < picks.size() && !values.empty(); ++place) {
                if (picks[place] != Arrangement::nothing) table.set(place, values[picks[place]]);
            }
            return table;
        };
        gain_ = by_lane(medium.gain, spots_.indices);
        strength_ = by_lane(medium.strength, spots_.points);
        absorber_ = by_lane(medium.absorber, spots_.points);
        absorbs_apart_ = medium.absorbs_apart();
        return medium.weight.values.empty() ? cpu::RealVectors() : modes_.lay(precision_, std::cref(medium.weight));
    }

    void in_spectrum(cpu::Way way, const Visitor& visitor) override {
        in_parallel(tasks(), [&](std::size_t task, Room& room) { visit_column(task, way, visitor, room); });
    }

    double respond(double g) override {
        std::vector<double> peaks(spots_.starts.size());
        visit_slabs({}, absorbs_apart_,
                    [&](std::size_t strip, Room& room) { peaks[strip] = respond_in(strip, g, room); });
        return std::ranges::max(peaks);
    }

    void arrive_at(Domain domain) override {
        visit_slabs({.back = false}, false, [&](std::size_t strip, Room& room) {
            for (std::size_t p = 0; p < space_.components && domain == Domain::samples; ++p)
                along_t_.run(strip_of(p, strip), true, room.scratch.data());
        });
    }

    void leave_spots() override {
        visit_slabs({.there = false}, false, [](std::size_t, Room&) {});
    }

private:
    struct Room {
        std::array<cpu::RealVectors, 3> gathered;  ///< Of the field, of the absorber's term, and a spare.
        cpu::ComplexVectors row, absorbed;
        AlignedMemory scratch;
        Response::Room response;
    };

    [[nodiscard]] bool is_radial() const { return space_.plane.geometry == Geometry::radial; }
    [[nodiscard]] static std::size_t gathered_rows(std::size_t times) {
        return round_up(2 * times, cpu::SimdKernels::product_rows);
    }
    [[nodiscard]] Line strip_of(std::size_t component, std::size_t strip) const {
        return work_.at(component * spots_.places + strip * pitch_ * simd_.lanes);
    }

    void arrange() {
        const std::size_t lanes = simd_.lanes, strips = columns_ * height_, width = space_.plane.columns;
        spots_ = {.components = space_.components,
                  .places = strips * pitch_ * lanes,
                  .lanes = lanes,
                  .indices = along_t_.modes()};
        modes_ = {.components = space_.components,
                  .places = strips * times_ * lanes,
                  .lanes = lanes,
                  .stride = height_,
                  .indices = spots_.indices};
        const std::vector<std::size_t> x_modes = along_x_.modes(), y_modes = along_y_.modes();
        for (std::size_t strip = 0; strip < strips; ++strip) {
            spots_.starts.push_back(strip * pitch_);
            modes_.starts.push_back(strip % columns_ * times_ * height_ + strip / columns_);
            for (std::size_t x = strip % blocks_ * lanes, y = strip / blocks_; x < (strip % blocks_ + 1) * lanes; ++x) {
                spots_.points.push_back(x < width ? y * width + x : Arrangement::nothing);
                modes_.points.push_back(x >= width || is_radial() ? spots_.points.back()
                                                                  : y_modes[y * lanes] * width + x_modes[x * lanes]);
            }
        }
        samples_ = spots_;
        samples_.indices = along_t_.samples();
    }

    template <class Work>
    void in_parallel(std::size_t count, Work work) {
        cpu::parallel_for(count, 8 * spots_.all_places(), [&](std::size_t first, std::size_t end, std::size_t thread) {
            for (; first < end; ++first) work(first, rooms_[thread]);
        });
    }

    /// Copies `count` times of a column into lines, real parts first, or back. A radial grid is transformed meanwhile.
    void exchange(Line column, std::size_t count, cpu::RealVectors& lines, bool back, Room& room) const {
        const std::size_t vector = simd_.vector_bytes, line_bytes = line_places_ * real_bytes(precision_);
        const auto multiply = [&] {
            if (!hankel_) return;
            hankel_->multiply(room.gathered[2].at(), lines.at(), gathered_rows(count));
            std::swap(lines, room.gathered[2]);
        };
        if (back) multiply();
        for (std::size_t row = 0; row < 2 * height_; ++row) {
            std::byte* in_strip = (row < height_ ? column.re : column.im) + row % height_ * columns_ * pitch_ * vector;
            std::byte* in_lines = lines.at(row / height_ * count * line_places_) + row % height_ * vector;
            if (back) {
                simd_.copy_vectors(in_strip, vector, in_lines, line_bytes, count);
            } else {
                simd_.copy_vectors(in_lines, line_bytes, in_strip, vector, count);
            }
        }
        if (!back) multiply();
    }

    void visit_column(std::size_t task, cpu::Way way, const Visitor& visitor, Room& room) const {
        const std::size_t batches = divide_up(times_, batch_), first = task % batches * batch_,
                          count = std::min(batch_, times_ - first);
        const std::size_t component = task / batches / columns_, column = task / batches % columns_;
        const auto column_of = [&](std::size_t c) {
            return cpu::advanced(strip_of(c, column), first * simd_.vector_bytes);
        };
        const std::size_t fields = way.there ? (absorbs_apart_ ? 2 : 1) : 0;
        for (std::size_t k = 0; k < fields; ++k)
            exchange(column_of(component + k * space_.components), count, room.gathered[k], false, room);
        for (std::size_t t = 0; t < count; ++t) {
            const auto line = [&](std::size_t k) {
                return Line{room.gathered[k].at(t * line_places_), room.gathered[k].at((count + t) * line_places_)};
            };
            for (std::size_t k = 0; k < fields; ++k) along_y_.run(line(k), false, room.scratch.data());
            visitor({line(0), fields == 2 ? line(1) : Line{},
                     (task / batches * times_ + first + t) * height_ * simd_.lanes, height_, task});
            if (way.back) along_y_.run(line(0), true, room.scratch.data());
        }
        if (way.back) exchange(column_of(component), count, room.gathered[0], true, room);
    }

    /// Along x in the rows from `first` to `end`, with a pair of row and time in each lane.
    void transform_x(std::size_t component, std::size_t first, std::size_t end, bool inverse, const Room& room) const {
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
            for (const bool back : {false, true}) {
                if (back) along_x_.run(row, inverse, room.scratch.data());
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

    double respond_in(std::size_t strip, double g, const Room& room) const {
        const std::size_t components = space_.components, lanes = simd_.lanes;
        const bool absorbs = absorber_.at() != nullptr;
        const auto absorbed = [&](std::size_t p) {
            return absorbs_apart_ ? strip_of(components + p, strip) : room.absorbed.at(p * along_t_.places());
        };
        for (std::size_t p = 0; p < components; ++p) {
            if (absorbs) kernels_.scale(absorbed(p), strip_of(p, strip), absorber_.at(strip * lanes), 0, {}, times_);
            along_t_.run(strip_of(p, strip), true, room.scratch.data());
        }
        const double peak = response_->apply(strip_of(0, strip), components == 2 ? strip_of(1, strip) : Line{},
                                             strength_.at(strip * lanes), g, room.response);
        for (std::size_t p = 0; p < components; ++p) {
            const auto weigh = [&](Line part, std::size_t first, std::size_t count) {
                kernels_.scale(
                    part, part, gain_.at(first * lanes), 1,
                    absorbs && !absorbs_apart_ ? cpu::advanced(absorbed(p), first * simd_.vector_bytes) : Line{},
                    count);
            };
            along_t_.visit(strip_of(p, strip), {.back = false}, std::cref(weigh), room.scratch.data());
        }
        return peak;
    }

    const Space& space_;
    Precision precision_;
    const cpu::SimdKernels& simd_;
    const StepKernels& kernels_;
    std::size_t times_, blocks_;    ///< The vectors of a strip, and the strips across x or r.
    std::size_t columns_, height_;  ///< Of the outer pass.
    std::size_t pitch_, batch_;     ///< From strip to strip, and the times that are gathered at once.
    std::size_t line_places_ = 0;
    cpu::RowTransform along_t_, along_x_, along_y_;
    std::optional<cpu::SquareMatrix> hankel_;
    Arrangement modes_, spots_, samples_;
    cpu::ComplexVectors work_;
    std::vector<Room> rooms_ = std::vector<Room>(cpu::thread_count());

    std::optional<Response> response_;
    cpu::RealVectors gain_, strength_, absorber_;
    bool absorbs_apart_ = false;
};

}  // namespace

std::unique_ptr<Sweep> make_beam_sweep(const Space& space, Precision precision) {
    return std::make_unique<BeamSweep>(space, precision);
}

}  // namespace orrery::pulse
