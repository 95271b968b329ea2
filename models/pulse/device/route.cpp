#include "models/pulse/device/route.hpp"

#include <fmt/format.h>

namespace orrery::pulse {
namespace {

using Axis = DeviceLayout::Axis;

/// Sets of the work array's components.
enum Part : std::uint8_t { field = 1, absorbed = 2, signals = 4 };

/// Takes actions in the order of the mathematics. Those that follow each other on one axis share a visit, which loads
/// only what it reads and stores only what is read later.
class RouteMaker {
public:
    explicit RouteMaker(const DeviceLayout& layout, std::size_t signal_count = 0)
        : layout_(layout), signal_count_(signal_count) {}

    RouteMaker& act(uint code, unsigned reads, unsigned writes, std::size_t a = 0, std::size_t b = 0) {
        actions_.push_back({code, a, b, reads, writes});
        return *this;
    }

    RouteMaker& change(uint code, std::size_t a = 0) { return act(code, field, field, a); }

    RouteMaker& stage(Stage stage) {
        return act(do_stage, follows_evaluation(stage) ? field : 0, precedes_evaluation(stage) ? field : 0,
                   static_cast<std::size_t>(stage));
    }

    RouteMaker& cross_plane(uint direction, unsigned parts = field) {
        if (layout_.space.plane.geometry == Geometry::radial)
            actions_.push_back({hankel, 0, range_of(parts).second, parts, parts});
        for (std::size_t k = 0; k < layout_.plane_axes.size(); ++k)
            transform(layout_.plane_axes[direction == do_inverse ? k : 1 - k], direction, parts);
        return *this;
    }

    RouteMaker& cross_time(uint direction, unsigned parts = field) {
        const std::vector<Axis>& axes = layout_.time_axes;
        transform(direction == do_inverse ? axes.front() : axes.back(), direction, parts);
        if (axes.size() == 1) return *this;
        act(direction == do_inverse ? do_untwiddle : do_twiddle, parts, parts, range_of(parts).first,
            range_of(parts).second);
        transform(direction == do_inverse ? axes.back() : axes.front(), direction, parts);
        return *this;
    }

    /// `wanted` is what must be in the work array at the end.
    Route finish(unsigned wanted = 0) {
        std::vector<unsigned> live(actions_.size() + 1, wanted);
        for (std::size_t k = actions_.size(); k-- > 0;)
            live[k] = (live[k + 1] & ~actions_[k].writes) | actions_[k].reads;
        for (std::size_t first = 0; first < actions_.size();) {
            if (actions_[first].code == hankel) {
                route_.legs.push_back({nullptr, 0, actions_[first++].b});
            } else {
                first = add_visit(first, live);
            }
        }
        return route_;
    }

private:
    static constexpr uint hankel = do_stage + 1;

    struct Action {
        uint code;
        std::size_t a, b;
        unsigned reads, writes;
        const Axis* axis = nullptr;
    };

    /// The first component, and how many.
    [[nodiscard]] std::pair<std::size_t, std::size_t> range_of(unsigned parts) const {
        const std::size_t fields = layout_.space.components;
        if (parts == signals) return {layout_.first_signal, signal_count_};
        return {parts == absorbed ? fields : 0, parts == (field | absorbed) ? 2 * fields : fields};
    }

    void transform(const Axis& axis, uint direction, unsigned parts) {
        if (axis.plan.length > 1)
            actions_.push_back({direction, range_of(parts).first, range_of(parts).second, parts, parts, &axis});
    }

    void emit(uint code, std::size_t a, std::size_t b) {
        route_.words.insert(route_.words.end(), {code, static_cast<uint>(a), static_cast<uint>(b)});
    }

    void move(uint code, unsigned parts) {
        for (const Part part : {field, absorbed, signals}) {
            if ((parts & part) != 0) emit(code, range_of(part).first, range_of(part).second);
        }
    }

    /// Returns the first action that is left.
    std::size_t add_visit(std::size_t next, const std::vector<unsigned>& live) {
        const auto leader =
            std::find_if(actions_.begin() + static_cast<std::ptrdiff_t>(next), actions_.end(),
                         [](const Action& action) { return action.axis != nullptr || action.code == hankel; });
        const Axis* axis =
            leader != actions_.end() && leader->axis != nullptr ? leader->axis : &layout_.time_axes.front();
        const std::size_t first_word = route_.words.size();
        // Room for loads and stores, and for the many terms that an exponential may have.
        constexpr std::size_t reserve = 12;
        const std::size_t most = std::max(axis->tile.steps_a_launch, reserve + 1) - reserve;
        unsigned present = 0, changed = 0;
        for (std::size_t taken = 0; next < actions_.size(); ++next, ++taken) {
            const Action& action = actions_[next];
            if (action.code == hankel || (action.axis != nullptr && action.axis != axis) ||
                (taken >= most && action.code != do_report))
                break;
            move(do_load, action.reads & ~present);
            emit(action.code, action.a, action.b);
            present |= action.reads | action.writes;
            changed |= action.writes;
            if (action.code == do_report) route_.reporting_groups[action.a] = axis->groups;
        }
        move(do_store, changed & live[next]);
        route_.legs.push_back({axis, first_word, route_.words.size()});
        return next;
    }

    const DeviceLayout& layout_;
    std::size_t signal_count_;
    std::vector<Action> actions_;
    Route route_;
};

void add_evaluation(RouteMaker& route, const DeviceLayout& layout, const Equation& equation, Stage next) {
    const std::size_t count = equation.responses.size();
    const bool absorbs = !equation.absorber.empty(), apart = equation.has_separate_absorber();
    route.cross_plane(do_inverse);
    if (absorbs) route.act(do_absorb, field, absorbed);
    if (!equation.before.values.empty()) route.change(do_scale, 0);
    route.cross_time(do_inverse);
    if (count > 0)
        route.act(equation.carrier ? do_square_field : do_stokes, field, signals, count)
            .cross_time(do_forward, signals)
            .act(do_filter, signals, signals, count)
            .cross_time(do_inverse, signals);
    route.act(equation.carrier ? do_polarise_field : do_polarise, count > 0 ? field | signals : field, field, count,
              next == Stage::second || next == Stage::third ? 0 : (next == Stage::fourth ? 1 : is_last_evaluation));
    if (!precedes_evaluation(next)) route.act(do_report, 0, 0, slot_peak);
    route.cross_time(do_forward).change(do_scale, layout.gains());
    if (absorbs && !apart) route.act(do_add_absorbed, field | absorbed, field, 0);
    route.cross_plane(do_forward, apart ? field | absorbed : field);
    if (!equation.weight.values.empty()) route.change(do_weigh);
    if (apart) route.act(do_add_absorbed, field | absorbed, field, 1);
}

}  // namespace

// Pointwise actions that follow each other share a loop, in which the compiler keeps a sample in registers.
std::string Route::as_text(const Leg& leg) const {
    std::string text = "#define ACTIONS", pointwise;
    const auto close_loop = [&] {
        if (!pointwise.empty()) text += fmt::format(" FOR_SITES({})", std::exchange(pointwise, {}));
    };
    for (std::size_t word = leg.first_word; word < leg.end_word; word += 3) {
        const std::uint32_t code = words[word];
        const std::string arguments = fmt::format("({}u)", fmt::join(std::span(words).subspan(word, 3), "u, "));
        if (code <= do_inverse || code == do_report) {
            close_loop();
            text += " PERFORM" + arguments;
        } else {
            pointwise += " ACT" + arguments;
        }
    }
    close_loop();
    return text + "\n";
}

Route rotation_route(const DeviceLayout& layout) {
    return RouteMaker(layout).stage(Stage::load).change(do_rotate).act(do_keep, field, 0).finish();
}

Route drift_route(const DeviceLayout& layout, Domain domain) {
    RouteMaker route(layout);
    route.stage(Stage::load);
    if (domain == Domain::point_spectra) route.cross_plane(do_inverse);
    route.change(do_drift);
    if (domain == Domain::point_spectra) route.cross_plane(do_forward);
    return route.act(do_keep, field, 0).finish();
}

Route samples_route(const DeviceLayout& layout) {
    return RouteMaker(layout).stage(Stage::load).cross_plane(do_inverse).cross_time(do_inverse).finish(field);
}

Route stage_route(const DeviceLayout& layout, const Equation& equation, std::initializer_list<Stage> stages) {
    RouteMaker route(layout, equation.responses.size());
    for (const Stage stage : stages) {
        if (follows_evaluation(stage)) add_evaluation(route, layout, equation, stage);
        route.stage(stage);
        if (stage == Stage::fourth) route.act(do_report, 0, 0, slot_size).act(do_report, 0, 0, slot_quadrature);
        if (stage == Stage::close) route.act(do_report, 0, 0, slot_difference);
    }
    return route.finish();
}

}  // namespace orrery::pulse
