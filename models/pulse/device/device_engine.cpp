#include <fmt/format.h>

#include "compute/device/device_grid.hpp"
#include "compute/system/machine.hpp"
#include "models/pulse/device/device_plane.hpp"
#include "models/pulse/device/route.hpp"

namespace orrery::pulse {
namespace {

static_assert(Equation::max_terms == record_terms && sizeof(StepperState) == record_parity * sizeof(double) &&
              sizeof(StepControl) == head_phases * sizeof(double));

/// Each shot's z, step and verdict stay on the device. The host sends many steps at once, in which shots that have
/// reached the row idle, and then reads the strides.
class DeviceEngine : public Engine {
public:
    DeviceEngine(const Space& space, const Load& load, const Target& target)
        : space_(space),
          stream_(*target.stream),
          precision_(target.precision),
          wide_(wide_precision(stream_)),
          layout_(space, load, target),
          control_words_(head_words + load.shots * record_words),
          uses_vendor_library_(target.uses_vendor_library) {
        const bool is_radial = space.plane.geometry == Geometry::radial;
        for (Buffer& state : states_) state = allocate_complexes(load.shots * space.samples());
        for (std::size_t k = 0; k < (is_radial ? 2 : 1); ++k)
            work_[k] = allocate_complexes(load.shots * layout_.work_components * layout_.points * layout_.times);
        control_ = stream_.allocate(control_words_.size() * real_bytes(wide_));
        partials_ = allocate_complexes(load.shots * slot_count * layout_.most_groups);
        control_words_[head_samples_norm] = as_real(layout_.times) * space.plane.norm;
        factors_ = upload_factors({});
        std::size_t scratch = 0;
        for (const auto* axes : {&layout_.time_axes, &layout_.plane_axes}) {
            for (const DeviceLayout::Axis& axis : *axes)
                scratch = std::max(scratch, axis.tile.is_shared ? 0 : load.shots * axis.groups * axis.tile.complexes);
        }
        scratch_ = allocate_complexes(scratch);
        if (space.plane.exists()) plane_.emplace(layout_, target);
    }

    void put(std::size_t shot, std::span<const Number> modes) override {
        const LazyMemory memory(shot_bytes());
        with_real_type(precision_, [&]<class T>(T) {
            auto* const placed = reinterpret_cast<std::complex<T>*>(memory.bytes().data());
            layout_.for_all(Domain::modes, space_.components,
                            [&](std::size_t place, std::size_t c, std::size_t point, std::size_t mode) {
                                placed[place] = std::complex<T>(modes[space_.index(c, point, mode)]);
                            });
        });
        stream_.upload(state_of(shot), shot * shot_bytes(), memory.bytes());
        is_primed_ = false;
    }

    Numbers values(std::size_t shot, Domain domain) override {
        const LazyMemory memory(shot_bytes());
        stream_.download(field_in(domain, shot), shot * shot_bytes(), memory.bytes());
        Numbers all(space_.samples());
        with_real_type(precision_, [&]<class T>(T) {
            const auto* const placed = reinterpret_cast<const std::complex<T>*>(memory.bytes().data());
            layout_.for_all(domain, space_.components,
                            [&](std::size_t place, std::size_t c, std::size_t point, std::size_t index) {
                                all[space_.index(c, point, index)] = placed[place];
                            });
        });
        return all;
    }

    Marginals marginals(Domain domain) override { return plane_->marginals(field_in(domain, 0), domain); }

    void rotate(double angle) override {
        control_words_[head_cosine] = std::cos(angle);
        control_words_[head_sine] = std::sin(angle);
        follow_once(rotation_route(layout_));
        is_primed_ = false;
    }

    void enter(std::shared_ptr<const Equation> equation) override {
        equation_ = std::move(equation);
        attempt_launches_.reset();
        is_primed_ = false;
        control_words_[head_phases] = as_real(equation_->phases.size());
        control_words_[head_losses] = as_real(equation_->losses.size());
        control_words_[head_varies] = equation_->varies ? 1 : 0;
        for (std::size_t shot = 0; shot < layout_.shots; ++shot) record_of(shot)[record_halves_made_for] = 0;
        std::vector<double> exponents;
        for (const auto* tables : {&equation_->phases, &equation_->losses}) {
            for (const Table& table : *tables) append(exponents, table, equation_->domain, space_.components);
        }
        exponents_ = upload_wide(stream_, exponents);
        if (equation_->takes_steps()) prepare_steps();
    }

    void drift(std::span<const double> coefficients) override {
        std::ranges::copy(coefficients, &control_words_[head_drift]);
        follow_once(drift_route(layout_, equation_->domain));
    }

    void advance(std::span<StepperState> steppers, const StepControl& rule, std::size_t attempts) override {
        if (rule.sign != control_words_[head_sign]) is_primed_ = false;
        std::memcpy(&control_words_[head_rule], &rule, sizeof rule);
        for (std::size_t shot = 0; shot < steppers.size(); ++shot)
            std::memcpy(record_of(shot), &steppers[shot], sizeof(StepperState));
        send_control();
        if (!std::exchange(is_primed_, true)) {
            control(to_wake, prime_.route);
            follow(prime_, false);
            control(to_prime, prime_.route);
        } else {
            control(to_plan, attempt_.route);
        }
        while (const std::size_t count = std::min(attempts, attempts_left(steppers, rule))) {
            for (std::size_t k = 0; k < count; ++k) attempt_step();
            attempts -= count;
            control_words_ = download_wide(stream_, control_, control_words_.size());
            for (std::size_t shot = 0; shot < steppers.size(); ++shot)
                std::memcpy(&steppers[shot], record_of(shot), sizeof(StepperState));
        }
    }

private:
    struct Trip {
        Route route;
        Buffer words;
        std::vector<std::shared_ptr<const Kernel>> kernels;  ///< If each leg has its own.
    };

    /// A kernel with the constants that it reads.
    struct Tool {
        std::shared_ptr<const Kernel> kernel;
        Buffer table;
    };

    /// A guess, for the slowest shot; 0 if none is under way.
    [[nodiscard]] std::size_t attempts_left(std::span<const StepperState> steppers, StepControl rule) const {
        if (wide_ == Precision::float32) rule.target = static_cast<float>(rule.target);
        double most = 0;
        for (const StepperState& stride : steppers) {
            const double h = next_step(stride, rule).h;
            if (is_under_way(stride, rule))
                most = std::max({most, 1.0, h > 0 ? (rule.target - stride.z) / h + (rule.steps > 0 ? 0.5 : 1) : 0});
        }
        return static_cast<std::size_t>(std::min(most, 256.0));
    }

    double* record_of(std::size_t shot) { return &control_words_[head_words + shot * record_words]; }
    const Buffer& state_of(std::size_t shot) { return states_[record_of(shot)[record_parity] != 0 ? 1 : 0]; }
    Buffer allocate_complexes(std::size_t count) { return stream_.allocate(count * 2 * real_bytes(precision_)); }
    [[nodiscard]] Bytes rounded(const Numbers& values) const {
        return rounded_to(precision_, {reinterpret_cast<const double*>(values.data()), 2 * values.size()});
    }
    void send_control() { stream_.upload(control_, 0, rounded_to(wide_, control_words_)); }

    [[nodiscard]] std::size_t shot_bytes() const { return space_.samples() * 2 * real_bytes(precision_); }

    void append(std::vector<double>& values, const Table& table, Domain domain, std::size_t components) const {
        const std::size_t first = values.size();
        values.resize(first + components * layout_.points * layout_.times);
        layout_.for_all(domain, components, [&](std::size_t place, std::size_t c, std::size_t point, std::size_t mode) {
            values[first + place] = table(c, point, mode);
        });
    }

    Buffer upload_factors(const std::vector<Numbers>& responses, bool with_carrier = false) {
        Numbers factors = layout_.twiddles;
        for (const Numbers& response : responses) {
            for (const std::size_t mode : layout_.mode_at) factors.push_back(response[mode]);
        }
        for (std::size_t sample = 0; sample < layout_.times && with_carrier; ++sample)
            factors.push_back(space_.grid.carrier(sample));
        return stream_.allocate_from(rounded(factors));
    }

    void prepare_steps() {
        const Equation& equation = *equation_;
        std::vector<double> tables(layout_.weights());
        for (std::size_t place = 0; place < layout_.gains(); ++place) {
            const std::size_t c = place / layout_.times, mode = layout_.mode_at[place % layout_.times];
            if (!equation.before.values.empty()) tables[place] = equation.before(c, 0, mode);
            tables[layout_.gains() + place] = equation.gain(c, 0, mode);
            tables[layout_.band_edge() + place % layout_.times] = equation.band_edge[mode] ? 1 : 0;
        }
        if (equation.carrier) {
            std::ranges::copy(equation.carrier->mixing, &tables[layout_.mixing()]);
            std::ranges::copy(equation.carrier->quadratic, &tables[layout_.quadratic()]);
        }
        std::ranges::copy(equation.strength, &tables[layout_.strengths()]);
        std::ranges::copy(equation.absorber, &tables[layout_.absorber()]);
        std::ranges::copy(equation.instant, &tables[layout_.instant()]);
        if (!equation.weight.values.empty()) append(tables, equation.weight, Domain::modes, space_.components);
        tables_ = stream_.allocate_from(rounded_to(precision_, tables));
        factors_ = upload_factors(equation.responses, equation.carrier.has_value());
        profiles_ = upload_wide(stream_, equation.profiles.table());
        slopes_ = {};
        halves_ = {};
        for (Buffer& slope : slopes_) slope = allocate_complexes(layout_.shots * space_.samples());
        halves_ = allocate_complexes((equation.varies ? 2 : 1) * layout_.shots * space_.samples());
        using enum Stage;
        prime_ = trip_for(stage_route(layout_, equation, {load, prime}));
        attempt_ = trip_for(stage_route(layout_, equation, {open, second, third, fourth, close}));
        // A small field is done before a kernel for each leg would have been compiled.
        constexpr std::size_t many_samples = 8192;
        if (space_.samples() >= many_samples) {
            compile_legs(attempt_);
            compile_legs(prime_);  // Its slope must be that which a step leaves, or a resumed run would differ.
        }

        KernelSource source{.precision = precision_, .workgroup = 64, .shared_complexes = 64};
        source.define("FOLD_START", 0).define("MOST_GROUPS", layout_.most_groups);
        for (const char* file : {"physics/profile", "engine/stride", "device/words", "device/fold", "device/control"})
            source.include(fmt::format("models/pulse/{}.kernel", file));
        control_kernel_ = stream_.device().kernel(source);
    }

    Trip trip_for(const Route& route) { return {route, stream_.allocate_from(std::as_bytes(std::span(route.words)))}; }

    void compile_legs(Trip& trip) {
        std::vector<KernelSource> sources;
        for (const Route::Leg& leg : trip.route.legs) {
            if (leg.axis == nullptr) continue;
            sources.push_back(layout_.visit_source(*leg.axis));
            sources.back().text.insert(0, trip.route.as_text(leg));
        }
        const auto kernels = stream_.device().kernels(sources);
        for (auto next = kernels.begin(); const Route::Leg& leg : trip.route.legs)
            trip.kernels.push_back(leg.axis == nullptr ? nullptr : *next++);
    }

    void attempt_step() {
        if (attempt_launches_) {
            stream_.replay(attempt_launches_);
            return;
        }
        const auto launch_all = [&] {
            follow(attempt_, false);
            control(to_judge, attempt_.route);
        };
        // The first attempt makes what the launches need. The vendor's library cannot be recorded.
        launch_all();
        if (!uses_vendor_library_) attempt_launches_ = stream_.record(launch_all);
    }

    void control(uint task, const Route& route) {
        stream_.launch(control_kernel_, layout_.shots,
                       {{"control", control_},
                        {"partials", partials_},
                        {"profiles", profiles_},
                        {"task", task},
                        {"norm_groups", route.reporting_groups[slot_size]},
                        {"peak_groups", route.reporting_groups[slot_peak]}});
    }

    /// Returns the work array that it ends in.
    const Buffer& follow(const Trip& trip, bool wakes_all) {
        std::size_t side = 0;
        for (std::size_t leg = 0; leg < trip.route.legs.size(); ++leg) {
            const auto& [axis, first_word, end_word] = trip.route.legs[leg];
            if (axis == nullptr) {
                plane_->hankel_transform(work_[1 - side], work_[side], end_word);
                side = 1 - side;
                continue;
            }
            Tool& visit = visits_[axis];
            if (!visit.kernel)
                visit = {stream_.device().kernel(layout_.visit_source(*axis)),
                         upload_plan(axis->plan, precision_, stream_)};
            stream_.launch(
                trip.kernels.empty() ? visit.kernel : trip.kernels[leg], layout_.shots * axis->groups,
                {{"program", trip.words},
                 {"plan", visit.table},
                 {"scratch", scratch_},
                 {"work", work_[side]},
                 {"even_state", states_[0]},
                 {"odd_state", states_[1]},
                 {"even_slope", slopes_[0]},
                 {"odd_slope", slopes_[1]},
                 {"halves", halves_},
                 {"factors", factors_},
                 {"tables", tables_},
                 {"exponents", exponents_},
                 {"control", control_},
                 {"partials", partials_},
                 {"first_word", first_word},
                 {"end_word", end_word},
                 {"wakes_all", std::size_t{wakes_all}}},
                std::min((end_word - first_word) / 3, axis->tile.steps_a_launch) * axis->tile.iterations_a_step);
        }
        return work_[side];
    }

    const Buffer& follow_once(const Route& route) {
        send_control();
        return follow(trip_for(route), true);
    }

    const Buffer& field_in(Domain domain, std::size_t shot) {
        return domain == Domain::modes ? state_of(shot) : follow_once(samples_route(layout_));
    }

    const Space& space_;
    Stream& stream_;
    Precision precision_, wide_;
    DeviceLayout layout_;
    std::vector<double> control_words_;  ///< As they are on the device, between calls.
    std::array<Buffer, 2> states_, slopes_, work_;
    Buffer control_, partials_, scratch_, halves_, factors_, tables_, exponents_, profiles_;
    std::map<const DeviceLayout::Axis*, Tool> visits_;
    std::optional<DevicePlane> plane_;
    std::shared_ptr<const Kernel> control_kernel_;

    std::shared_ptr<const Equation> equation_;
    Trip prime_, attempt_;
    std::shared_ptr<LaunchSequence> attempt_launches_;
    bool uses_vendor_library_, is_primed_ = false;
};

}  // namespace

std::unique_ptr<Engine> make_device_engine(const Space& space, const Load& load, const Target& target) {
    return std::make_unique<DeviceEngine>(space, load, target);
}

}  // namespace orrery::pulse
