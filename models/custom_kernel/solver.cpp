#include <fmt/format.h>

#include <bit>
#include <cmath>

#include "compute/device/stream.hpp"
#include "models/custom_kernel/checks.hpp"
#include "models/views/reduced_picture.hpp"

namespace orrery::custom_kernel {
namespace {

class KernelSolver : public Solver {
public:
    KernelSolver(const Setup& setup, const Target& target, Sink& sink)
        : setup_(setup),
          target_(target),
          sink_(sink),
          source_(target.is_gpu() ? setup.source_for(target.stream->device().info().backend) : nullptr),
          monitor_(setup, target.precision) {}

    void start() override {
        const State arrays = target_.is_gpu() ? initial_state(setup_, target_.precision) : State();
        if (target_.is_gpu()) monitor_.begin({arrays.begin(), arrays.end()});
        make_engine(arrays);
        if (State none; target_.is_cpu()) monitor_.begin(engine_->view(setup_.arrays.size(), none));
    }

    void visit(Archive& state) override {
        state(at_, monitor_.history.largest, monitor_.history.gaps);
        state.through([&] { return download(engine_->buffers()); }, [&](const State& saved) { make_engine(saved); });
    }

    [[nodiscard]] bool is_finished() const override { return at_.frames == setup_.saves; }

    void advance(Budget& budget) override {
        const bool compares = at_.steps == 0 && source_ != nullptr && !setup_.rules.empty();
        const std::size_t frame_step = setup_.step_of_frame(at_.frames), goal = std::min(frame_step, next_check());
        at_.steps += budget.spend(compares ? 1 : goal - at_.steps,
                                  [&](std::size_t count) { at_.seconds += engine_->advance(at_.steps, count); });
        if (compares) compare_with_formulas();
        if (at_.steps == goal) check(goal == frame_step);
    }

    [[nodiscard]] Progress progress() const override {
        return {static_cast<double>(at_.steps) / static_cast<double>(setup_.steps),
                fmt::format("step {} of {}", at_.steps, setup_.steps)};
    }

    void show() override {
        for (std::size_t k = 0; k < setup_.arrays.size(); ++k) sink_.picture(setup_.arrays[k].name, picture_of(k));
    }

    void finish(bool is_complete) override {
        if (is_complete) sink_.publish("step_seconds", std::vector{at_.seconds / static_cast<double>(setup_.steps)});
    }

private:
    struct Position {
        std::size_t steps = 0, frames = 0;
        double seconds = 0;
    };

    /// Checks also run at powers of two, so a run that fails at step n stops by step 2n even if frames are rare.
    [[nodiscard]] std::size_t next_check() const { return std::bit_ceil(std::max<std::size_t>(at_.steps + 1, 1024)); }

    Array picture_of(std::size_t array) {
        const ElementType element = real_element(target_.precision);
        const Shape &shape = setup_.arrays[array].shape,
                    nodes = reduced_shape(shape, live_picture_bytes / bytes_of(element) / setup_.arrays.size());
        if (target_.is_gpu() && nodes != shape) {
            std::vector<PictureReducer::Axis> axes;
            for (std::size_t axis = 0; axis < shape.size(); ++axis) axes.push_back({shape[axis], nodes[axis], {}});
            const auto [buffer, start] = engine_->place_of(array);
            return PictureReducer(*target_.stream, element, element, axes).reduce(*buffer, start);
        }
        Array picture;
        picture.element = element;
        picture.shape = shape;
        picture.bytes = engine_->values(array);
        return picture;
    }

    void make_engine(const State& state) {
        if (target_.is_cpu()) {
            engine_ = make_cpu_engine(setup_, target_.precision, state);
        } else {
            engine_ = (source_ != nullptr ? make_source_engine : make_formula_engine)(setup_, target_, state);
        }
        sink_.note(source_ != nullptr ? fmt::format("each step runs the source in `{}`", source_->name)
                                      : "each step runs the formulas");
    }

    [[nodiscard]] State download(std::size_t buffers) const {
        State first;
        for (std::size_t k = 0; k < buffers; ++k) first.push_back(engine_->values(k));
        return first;
    }

    void check(bool is_frame) {
        State copies;
        const StateView arrays = engine_->view(setup_.arrays.size(), copies);
        if (is_frame) write_frame(arrays);
        for (const Violation& violation : monitor_.check(arrays, at_.steps)) sink_.stop_unless_accepted(violation);
    }

    void write_frame(const StateView& arrays) {
        for (std::size_t k = 0; k < setup_.arrays.size(); ++k) {
            sink_.write(setup_.arrays[k].name, at_.frames * setup_.arrays[k].size(), arrays[k]);
            sink_.commit(setup_.arrays[k].name, at_.frames + 1);
        }
        sink_.append("step", at_.frames++, std::vector{static_cast<std::int64_t>(at_.steps)});
    }

    void compare_with_formulas() {
        const auto formulas = make_cpu_engine(setup_, target_.precision, {});
        formulas->advance(0, 1);
        for (std::size_t k = 0; k < setup_.arrays.size(); ++k) {
            const auto got = widened_from(target_.precision, engine_->values(k)),
                       wanted = widened_from(target_.precision, formulas->values(k));
            double difference = 0, size = 0;
            for (std::size_t j = 0; j < got.size(); ++j) {
                const bool is_same = got[j] == wanted[j] || (std::isnan(got[j]) && std::isnan(wanted[j]));
                if (!is_same) difference = std::max(difference, std::fmin(std::abs(got[j] - wanted[j]), HUGE_VAL));
                if (std::isfinite(wanted[j])) size = std::max(size, std::abs(wanted[j]));
            }
            const std::string text = fmt::format(
                "after the first step, source and formulas differ in `{}` by at most {:.2g}, on values up to {:.3g}",
                setup_.arrays[k].name, difference, size);
            difference > 1000 * epsilon(target_.precision) * size ? sink_.warn(text) : sink_.note(text);
        }
    }

    const Setup& setup_;
    const Target& target_;
    Sink& sink_;
    const Setting* source_;
    Monitor monitor_;
    Position at_;
    std::unique_ptr<Engine> engine_;
};

}  // namespace

std::unique_ptr<Solver> make_solver(const Setup& setup, const Target& target, Sink& sink) {
    return std::make_unique<KernelSolver>(setup, target, sink);
}

}  // namespace orrery::custom_kernel
