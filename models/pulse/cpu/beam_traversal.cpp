#include <numeric>

#include "compute/cpu/prefetch_list.hpp"
#include "models/pulse/cpu/hankel.hpp"
#include "models/pulse/cpu/traversal.hpp"

namespace orrery::pulse {
namespace {

using cpu::Line;

/// For each vector of a row's spectrum its place among those that hold a mode, or −1. Empty if all do.
std::vector<std::int32_t> slots_of(const Strips& strips) {
    std::vector<std::int32_t> slots;
    std::int32_t held = 0;
    for (std::size_t place = 0; place < strips.modes.size(); place += strips.lanes)
        slots.push_back(strips.modes[place] == VectorLayout::unused ? -1 : held++);
    return held == std::ssize(slots) ? std::vector<std::int32_t>() : slots;
}

/// The lanes of a strip are neighbours in x or r, and an evaluation takes two passes. The outer one gathers a few
/// times of all strips of a column, and transforms along y or r. The inner one takes a slab of constant y, or a single
/// strip of a radial grid, through x and the time axis and back. Strips hold only the modes of the `TimeAxis`, so
/// what lies outside a band never crosses the plane.
class BeamTraversal : public Traversal {
public:
    BeamTraversal(const Space& space, const TimeAxis& axis, Precision precision)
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
        make_layouts();
        work_ = {point_spectra_.all_places(), precision};
        for (Scratch& scratch : scratch_) {
            for (cpu::RealVectors& lines : scratch.gathered) lines = {gathered_rows(batch_) * line_places_, precision};
            scratch.row = {blocks_ * simd_.lanes * simd_.lanes, precision};
            scratch.fft = AlignedMemory(
                std::max({strips_.row.scratch_bytes(), along_x_.scratch_bytes(), along_y_.scratch_bytes()}));
        }
    }

    [[nodiscard]] const VectorLayout& layout(Domain domain) const override {
        return domain == Domain::modes ? modes_ : (domain == Domain::point_spectra ? point_spectra_ : samples_);
    }
    [[nodiscard]] std::size_t tasks() const override {
        return space_.components * columns_ * divide_up(times_, batch_);
    }
    [[nodiscard]] bool uses_threads() const override { return true; }

    SpectralFactors enter(const Equation& equation) override {
        evaluation_.emplace(equation, strips_, slots_, scratch_.size());
        has_unweighted_terms_ = equation.has_unweighted_terms();
        if (has_unweighted_terms_ && unweighted_.re.at() == nullptr)
            unweighted_ = {point_spectra_.all_places(), precision_};
        return {equation.weight.values.empty() ? cpu::RealVectors()
                                               : modes_.tabulate(precision_, std::cref(equation.weight))};
    }

    void in_spectrum(cpu::Way way, const Visitor& visitor) override {
        in_parallel(tasks(), [&](std::size_t task, Scratch& scratch) { visit_column(task, way, visitor, scratch); });
    }

    StepMeasures evaluate(const EvaluationPoint& at) override {
        std::vector<StepMeasures> seen(point_spectra_.starts.size());
        evaluation_->move_to(at);
        visit_slabs({}, has_unweighted_terms_, [&](std::size_t strip, Scratch& scratch) {
            const auto from = [&](std::size_t first) {
                return Lines{strip_of(first, strip), space_.components == 2 ? strip_of(first + 1, strip) : Line{}};
            };
            seen[strip] = evaluation_->run(from(0), has_unweighted_terms_ ? from(space_.components) : Lines{}, strip,
                                           static_cast<std::size_t>(&scratch - scratch_.data()));
        });
        StepMeasures all{};
        for (const StepMeasures& some : seen) accumulate(all, some);
        return all;
    }

    void finish_inverse(Domain domain) override {
        visit_slabs({.back = false}, false, [&](std::size_t strip, Scratch& scratch) {
            for (std::size_t p = 0; p < space_.components && domain == Domain::samples; ++p)
                strips_.row.run(strip_of(p, strip), true, scratch.fft.data());
        });
    }

    void start_forward() override {
        visit_slabs({.there = false}, false, [](std::size_t, Scratch&) {});
    }

private:
    struct Scratch {
        std::array<cpu::RealVectors, 3> gathered;  ///< Of the field, of the unweighted terms, and a spare.
        cpu::ComplexVectors row;
        AlignedMemory fft;
        cpu::PrefetchList prefetches;
    };

    [[nodiscard]] bool is_radial() const { return space_.plane.geometry == Geometry::radial; }
    [[nodiscard]] static std::size_t gathered_rows(std::size_t times) {
        return round_up(2 * times, cpu::SimdKernels::product_rows);
    }
    /// The field's components are followed by those of the unweighted terms.
    [[nodiscard]] Line strip_of(std::size_t component, std::size_t strip) const {
        const bool is_unweighted = component >= space_.components;
        return (is_unweighted ? unweighted_ : work_)
            .at((component - (is_unweighted ? space_.components : 0)) * point_spectra_.places +
                strip * pitch_ * simd_.lanes);
    }

    void make_layouts() {
        const std::size_t lanes = simd_.lanes, strips = columns_ * height_, width = space_.plane.columns;
        point_spectra_ = {.components = space_.components,
                          .places = strips * pitch_ * lanes,
                          .lanes = lanes,
                          .indices = strips_.modes};
        std::erase(point_spectra_.indices, VectorLayout::unused);
        modes_ = {.components = space_.components,
                  .places = strips * times_ * lanes,
                  .lanes = lanes,
                  .stride = height_,
                  .indices = point_spectra_.indices};
        const std::vector<std::size_t> x_modes = along_x_.modes(), y_modes = along_y_.modes();
        modes_.starts.resize(strips);
        modes_.points.resize(strips * lanes);
        for (std::size_t strip = 0; strip < strips; ++strip) {
            const std::size_t column = strip % columns_, row = strip / columns_, in_modes = column * height_ + row;
            point_spectra_.starts.push_back(strip * pitch_);
            modes_.starts[in_modes] = column * times_ * height_ + row;
            for (std::size_t lane = 0, y = strip / blocks_; lane < lanes; ++lane) {
                const std::size_t x = strip % blocks_ * lanes + lane;
                point_spectra_.points.push_back(x < width ? y * width + x : VectorLayout::unused);
                modes_.points[in_modes * lanes + lane] = x >= width || is_radial()
                                                             ? point_spectra_.points.back()
                                                             : y_modes[y * lanes] * width + x_modes[x * lanes];
            }
        }
        samples_ = point_spectra_;
        samples_.indices = strips_.row.samples();
        strips_.points = point_spectra_.points;
    }

    template <class Work>
    void in_parallel(std::size_t count, Work work) {
        cpu::parallel_for(count, 8 * point_spectra_.all_places() / times_ * strips_.vectors(),
                          [&](std::size_t first, std::size_t end, std::size_t thread) {
                              for (; first < end; ++first) work(first, scratch_[thread]);
                          });
    }

    /// Copies `count` times of a column into lines, real parts first, or back. A radial grid is transformed meanwhile.
    void exchange(Line column, std::size_t count, cpu::RealVectors& lines, bool back, Scratch& scratch) const {
        const std::size_t vector = simd_.vector_bytes, line_bytes = line_places_ * real_bytes(precision_);
        if (hankel_ && back) hankel_->apply(lines, scratch.gathered[2], gathered_rows(count));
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
        if (hankel_ && !back) hankel_->apply(lines, scratch.gathered[2], gathered_rows(count));
    }

    /// What a task of the outer pass takes.
    struct Tile {
        std::size_t component, column, first, count;
    };

    [[nodiscard]] Tile tile_of(std::size_t task) const {
        const std::size_t batches = divide_up(times_, batch_), first = task % batches * batch_;
        return {task / batches / columns_, task / batches % columns_, first, std::min(batch_, times_ - first)};
    }

    [[nodiscard]] Line start_of(const Tile& tile, std::size_t field = 0) const {
        return cpu::advanced(strip_of(tile.component + field * space_.components, tile.column),
                             tile.first * simd_.vector_bytes);
    }

    /// Its parts lie too far apart for the processor to foresee them.
    cpu::Lookahead lookahead_for(const Tile& tile, Scratch& scratch) const {
        for (std::size_t row = 0; row < height_; ++row) {
            const Line start = cpu::advanced(start_of(tile), row * columns_ * pitch_ * simd_.vector_bytes);
            for (const std::byte* part : {start.re, start.im})
                scratch.prefetches.add(part, tile.count * simd_.vector_bytes);
        }
        return scratch.prefetches.take();
    }

    void visit_column(std::size_t task, cpu::Way way, const Visitor& visitor, Scratch& scratch) const {
        const Tile tile = tile_of(task);
        const std::size_t fields = way.there ? (has_unweighted_terms_ ? 2 : 1) : 0,
                          first_line = (tile.component * columns_ + tile.column) * times_ + tile.first;
        cpu::Lookahead ahead;
        if (!is_radial() && task + 1 < tasks()) ahead = lookahead_for(tile_of(task + 1), scratch);
        for (std::size_t k = 0; k < fields; ++k)
            exchange(start_of(tile, k), tile.count, scratch.gathered[k], false, scratch);
        for (std::size_t t = 0; t < tile.count; ++t) {
            const auto line = [&](std::size_t k) {
                return Line{scratch.gathered[k].at(t * line_places_),
                            scratch.gathered[k].at((tile.count + t) * line_places_)};
            };
            for (std::size_t k = 0; k < fields; ++k) along_y_.run(line(k), false, scratch.fft.data(), ahead);
            visitor({line(0), fields == 2 ? line(1) : Line{}, (first_line + t) * height_ * simd_.lanes, height_, task});
            if (way.back) along_y_.run(line(0), true, scratch.fft.data(), ahead);
        }
        if (way.back) exchange(start_of(tile), tile.count, scratch.gathered[0], true, scratch);
    }

    /// Along x in the rows from `first` to `end`, with a pair of row and time in each lane.
    void transform_x(std::size_t component, std::size_t first, std::size_t end, bool inverse, Scratch& scratch) const {
        constexpr std::size_t most_lanes = 16;
        const Line row = scratch.row.at();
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
                    scratch.prefetches.add(part + next, simd_.lanes * simd_.vector_bytes);
            }
            cpu::Lookahead ahead = scratch.prefetches.take();
            for (const bool back : {false, true}) {
                if (back) along_x_.run(row, inverse, scratch.fft.data(), ahead);
                simd_.transpose_rows(row.re, re.data(), pitch_ * simd_.vector_bytes, blocks_, back);
                simd_.transpose_rows(row.im, im.data(), pitch_ * simd_.vector_bytes, blocks_, back);
            }
        }
    }

    /// Here `way.there` is the inverse transform, from κ_x to x, and `way.back` the forward one.
    template <class Visit>
    void visit_slabs(cpu::Way way, bool with_unweighted, Visit visit) {
        const std::size_t rows = is_radial() ? 1 : divide_up(simd_.lanes, times_),
                          components = is_radial() ? 0 : space_.components;
        in_parallel(divide_up(height_, rows), [&](std::size_t slab, Scratch& scratch) {
            const std::size_t first = slab * rows, end = std::min(first + rows, height_);
            for (std::size_t p = 0; p < components && way.there; ++p) transform_x(p, first, end, true, scratch);
            for (std::size_t strip = first * columns_; strip < end * columns_; ++strip) visit(strip, scratch);
            for (std::size_t p = 0; p < (with_unweighted ? 2 : 1) * components && way.back; ++p)
                transform_x(p, first, end, false, scratch);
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
    VectorLayout modes_, point_spectra_, samples_;
    cpu::ComplexVectors unweighted_;
    std::vector<Scratch> scratch_ = std::vector<Scratch>(cpu::thread_count());
    bool has_unweighted_terms_ = false;
};

}  // namespace

std::unique_ptr<Traversal> make_beam_traversal(const Space& space, const TimeAxis& axis, Precision precision) {
    return std::make_unique<BeamTraversal>(space, axis, precision);
}

}  // namespace orrery::pulse
