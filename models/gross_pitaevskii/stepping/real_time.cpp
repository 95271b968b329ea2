#include <cmath>

#include "models/gross_pitaevskii/stepping/kinetic_step.hpp"
#include "models/gross_pitaevskii/stepping/local_step.hpp"
#include "models/gross_pitaevskii/stepping/normaliser.hpp"
#include "models/gross_pitaevskii/stepping/scheme.hpp"

namespace orrery::gp {
namespace {

/// The lengths, in steps, of the Strang steps that make up one step: Suzuki's five for order 4.
std::vector<double> strang_lengths(std::size_t order) {
    if (order == 2) return {1};
    const double w = 1 / (4 - std::cbrt(4.0));
    return {w, w, 1 - 4 * w, w, w};
}

Stage without_noise(Stage stage) {
    stage.noise.value = Matrix(stage.noise.value.size());
    return stage;
}

/// Strang's N(h/2) · K(h) · N(h/2), with adjacent N merged except at a row and around a divided step.
class RealTime : public Scheme {
public:
    RealTime(const Setup& setup, const Stage& stage, const Stepping& stepping, const TimeScan& scan, Ensemble& ensemble)
        : setup_(setup),
          stage_(stage),
          noiseless_(without_noise(stage)),
          stepping_(stepping),
          h_(stage.step(stepping.steps_per_row)),
          ensemble_(ensemble),
          grid_(ensemble.grid()),
          identity_(grid_.compile(setup.psi())),
          lengths_(strang_lengths(stage.order)),
          divisions_(scan.divisions(h_)) {
        for (const double time : divisions_) {
            // Uses the same products as the steps' times, since a jump may lie within rounding error of one.
            auto j = static_cast<std::size_t>(time / h_) + 1;
            while (static_cast<double>(j) * h_ > time) --j;
            divided_.push_back(j);
        }
        if (stepping.kept != ConservedNorm::none)
            normaliser_.emplace(setup, std::vector<double>(stepping.kept == ConservedNorm::each ? setup.components : 0),
                                ensemble);
    }

    void begin() override {
        if (normaliser_) normaliser_->begin();
    }

    void step(std::size_t j, const Batch& batch) override {
        const Path path{ensemble_.psi(), batch, stage_.is_noisy()};
        const std::size_t row = stepping_.steps_per_row;
        if (is_divided(j)) {
            take_pieces(path, j, stepping_.pieces);
        } else {
            take(path, j, 1, is_whole_before(j), is_whole_before(j + 1), stage_.first_draw() + 1 + j + j / row);
        }
        // Rounding moves the norm by about 1e-7 per step.
        const bool ends_long_row = (j + 1) % row == 0 && (j + 1) / 1024 != (j + 1 - row) / 1024;
        if (!normaliser_ || (!ends_long_row && (j + 1) % 16384 != 0)) return;
        // Nothing need be fetched: the targets stay, and the checks find a field that is not finite.
        normaliser_->variables.send(batch);
        normaliser_->rescale();
    }

    void try_both(std::size_t j, std::size_t count, const Batch& batch, const Field& fine,
                  const Field& coarse) override {
        grid_.assign(fine, identity_, {ensemble_.psi()});
        if (!is_whole_before(j)) local({fine, batch}, lengths_.back() / 2, static_cast<double>(j) * h_, 0);
        grid_.assign(coarse, identity_, {fine});
        for (const std::size_t stride : {1, 2}) {
            const Path path{stride == 1 ? fine : coarse, batch};
            if (is_divided(j)) take_pieces(path, j, 2 * stepping_.pieces / stride);
            for (std::size_t k = 0; k < count && !is_divided(j); k += stride)
                take(path, j + k, stride, k == 0, k + stride == count, 0);
        }
    }

    [[nodiscard]] std::size_t next_divided(std::size_t j) const override {
        const auto found = std::ranges::lower_bound(divided_, j);
        return found == divided_.end() ? SIZE_MAX : *found;
    }

    void visit(Archive& state) override {
        if (normaliser_) state(*normaliser_);
    }

private:
    /// A field that takes steps: ψ, or a copy of it.
    struct Path {
        const Field& field;
        const Batch& batch;
        bool is_noisy = false;
    };

    [[nodiscard]] bool is_divided(std::size_t j) const { return next_divided(j) == j; }

    /// Whether the N before step j is split in two, so that the field between them is ψ at that time.
    [[nodiscard]] bool is_whole_before(std::size_t j) const {
        return j % stepping_.steps_per_row == 0 || next_divided(j - 1) <= j;
    }

    /// One step of `stride` times h, from where step j begins.
    void take(const Path& path, std::size_t j, std::size_t stride, bool opens, bool closes, std::uint64_t draw) {
        const auto scale = static_cast<double>(stride);
        const auto at = [&](double fraction) { return (static_cast<double>(j) + scale * fraction) * h_; };
        double reached = 0, previous = opens ? 0 : lengths_.back();
        for (std::size_t k = 0; k < lengths_.size(); ++k) {
            local(path, scale * (previous + lengths_[k]) / 2, at(reached), draw);
            const double length = scale * lengths_[k] * h_;
            kinetic_steps_.try_emplace(length, grid_, setup_, stage_, length, std::abs(length))
                .first->second(path.field, {stage_.at(at(reached + lengths_[k] / 2)).uniforms()},
                               (j / stride + k) % 2 == 1);
            previous = lengths_[k];
            reached += previous;
        }
        if (closes) local(path, scale * previous / 2, at(1), draw + 1);
    }

    void local(const Path& path, double length, double elapsed, std::uint64_t draw) {
        Pointwise& n = local_steps_[{length, path.is_noisy}];
        if (!n)
            n = grid_.compile(
                local_step(setup_, path.is_noisy ? stage_ : noiseless_, length * h_, std::abs(length * h_)));
        grid_.update(path.field, n,
                     {.uniforms = stage_.at(elapsed).uniforms(), .draw = draw, .first_trajectory = path.batch.first});
    }

    void take_pieces(const Path& path, std::size_t j, std::size_t pieces) {
        const auto [first, last] = std::ranges::equal_range(divided_, j);
        const auto begin = static_cast<std::size_t>(first - divided_.begin()),
                   end = static_cast<std::size_t>(last - divided_.begin());
        // From the upper half of the stage's random-number counters.
        std::uint64_t draw = stage_.first_draw() + (std::uint64_t{1} << 39U) + 4 * pieces * begin;
        double from = static_cast<double>(j) * h_;
        for (std::size_t k = begin; k <= end; ++k) {
            const double to = k < end ? divisions_[k] : static_cast<double>(j + 1) * h_;
            const std::size_t count = to - from < 1e-11 * stage_.duration ? 1 : pieces;
            const auto at = [&](std::size_t p) {
                return std::lerp(from, to, static_cast<double>(p) / static_cast<double>(count));
            };
            for (std::size_t p = 0; p < count && to > from; ++p, draw += 2) take_piece(path, at(p), at(p + 1), draw);
            from = to;
        }
    }

    /// A Strang step whose length is a uniform, so that all pieces share their programs. It is of order 2 in any stage:
    /// Suzuki's chain could step back across a jump.
    void take_piece(const Path& path, double from, double to, std::uint64_t draw) {
        const Real length = uniform(2);
        Pointwise& n = local_pieces_[path.is_noisy ? 1 : 0];
        if (!n) n = grid_.compile(local_step(setup_, path.is_noisy ? stage_ : noiseless_, length / 2, h_ / 2));
        if (!kinetic_piece_) kinetic_piece_.emplace(grid_, setup_, stage_, length, h_);
        const auto call = [&](double elapsed, std::uint64_t number) {
            return Call{{stage_.start_time + elapsed, elapsed, to - from}, {}, number, path.batch.first};
        };
        grid_.update(path.field, n, call(from, draw));
        (*kinetic_piece_)(path.field, call((from + to) / 2, 0), false);
        grid_.update(path.field, n, call(to, draw + 1));
    }

    const Setup& setup_;
    const Stage& stage_;
    Stage noiseless_;
    Stepping stepping_;
    double h_;
    Ensemble& ensemble_;
    Grid& grid_;
    Pointwise identity_;
    std::vector<double> lengths_, divisions_;
    std::vector<std::size_t> divided_;  ///< The step in which each of the divisions lies.
    std::optional<Normaliser> normaliser_;
    std::map<std::pair<double, bool>, Pointwise> local_steps_;
    std::map<double, KineticStep> kinetic_steps_;
    std::array<Pointwise, 2> local_pieces_;
    std::optional<KineticStep> kinetic_piece_;
};

}  // namespace

std::unique_ptr<Scheme> make_real_time_scheme(const Setup& setup, const Stage& stage, const Stepping& stepping,
                                              const TimeScan& scan, Ensemble& ensemble) {
    return std::make_unique<RealTime>(setup, stage, stepping, scan, ensemble);
}

}  // namespace orrery::gp
