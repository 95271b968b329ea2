#include <fmt/format.h>

#include <bit>
#include <cmath>

#include "compute/device/stream.hpp"
#include "models/custom_kernel/checks.hpp"
#include "models/pace.hpp"

namespace orrery::custom_kernel {
namespace {

class Driver {
public:
    Driver(const Setup& setup, const Target& target, Sink& sink)
        : setup_(setup),
          target_(target),
          sink_(sink),
          source_(target.stream != nullptr ? setup.source_for(target.stream->device().info().backend) : nullptr),
          monitor_(setup, target.precision) {}

    bool run(const Checkpoint* resume) {
        start(resume);
        show();
        for (Pace pace(sink_.is_watched() ? 0.05 : 0.2); at_.frames < setup_.saves;) {
            if (!sink_.may_go_on([&] { return checkpoint(); })) return false;
            const bool compares = at_.steps == 0 && source_ != nullptr && !setup_.rules.empty();
            const std::size_t frame_step = setup_.step_of_frame(at_.frames), goal = std::min(frame_step, next_check());
            at_.steps += pace.turn(compares ? 1 : goal - at_.steps,
                                   [&](std::size_t count) { at_.seconds += engine_->advance(at_.steps, count); });
            if (compares) compare_with_formulas();
            if (at_.steps == goal) check(goal == frame_step);
            sink_.progress(static_cast<double>(at_.steps) / static_cast<double>(setup_.steps),
                           fmt::format("step {} of {}", at_.steps, setup_.steps));
            if (at_.steps == setup_.steps || sink_.wants_picture()) show();
        }
        sink_.publish("step_seconds", std::vector{at_.seconds / static_cast<double>(setup_.steps)});
        return true;
    }

private:
    struct Position {
        std::size_t steps = 0, frames = 0;
        double seconds = 0;
    };

    /// Between frames that are far apart, a run that has gone wrong ends within twice the steps that it took to.
    [[nodiscard]] std::size_t next_check() const { return std::bit_ceil(std::max<std::size_t>(at_.steps + 1, 1024)); }

    void start(const Checkpoint* resume) {
        State state = resume == nullptr ? initial_state(setup_, target_.precision) : State();
        if (resume == nullptr) {
            monitor_.begin(state);
        } else {
            at_ = resume->get<Position>("position").at(0);
            monitor_.history = {resume->get<double>("largest"), resume->get<Monitor::Gaps>("gaps").at(0)};
        }
        while (resume != nullptr && resume->parts.contains(std::to_string(state.size())))
            state.push_back(resume->part(std::to_string(state.size())));
        if (target_.stream == nullptr) {
            engine_ = make_cpu_engine(setup_, target_.precision, std::move(state));
        } else {
            engine_ = (source_ != nullptr ? make_source_engine : make_formula_engine)(setup_, target_, state);
        }
        sink_.note(source_ != nullptr ? fmt::format("the steps are the source in `{}`", source_->name)
                                      : "the steps are the formulas");
    }

    [[nodiscard]] Checkpoint checkpoint() const {
        Checkpoint saved;
        for (Bytes& values : engine_->state()) {
            const std::string name = std::to_string(saved.parts.size());
            saved.parts[name] = std::move(values);
        }
        saved.put("position", std::vector{at_});
        saved.put("largest", monitor_.history.largest);
        saved.put("gaps", std::vector{monitor_.history.gaps});
        return saved;
    }

    void check(bool is_frame) {
        State arrays;
        for (std::size_t k = 0; k < setup_.arrays.size(); ++k) arrays.push_back(engine_->values(k));
        if (is_frame) write_frame(arrays);
        for (const Violation& violation : monitor_.check(arrays, at_.steps)) sink_.stop_unless_accepted(violation);
    }

    void write_frame(const State& arrays) {
        for (std::size_t k = 0; k < setup_.arrays.size(); ++k) {
            sink_.write(setup_.arrays[k].name, at_.frames * setup_.arrays[k].size(), arrays[k]);
            sink_.commit(setup_.arrays[k].name, at_.frames + 1);
        }
        sink_.append("step", at_.frames++, std::vector{static_cast<std::int64_t>(at_.steps)});
    }

    void show() {
        for (std::size_t k = 0; k < setup_.arrays.size() && sink_.is_watched(); ++k) {
            Array picture;
            picture.element = real_element(target_.precision);
            picture.shape = setup_.arrays[k].shape;
            picture.bytes = engine_->values(k);
            sink_.picture(setup_.arrays[k].name, std::move(picture));
        }
    }

    void compare_with_formulas() {
        const auto formulas = make_cpu_engine(setup_, target_.precision, initial_state(setup_, target_.precision));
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

bool drive(const Setup& setup, const Target& target, Sink& sink, const Checkpoint* resume) {
    return Driver(setup, target, sink).run(resume);
}

}  // namespace orrery::custom_kernel
