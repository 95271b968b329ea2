#include <fmt/format.h>

#include <bit>
#include <cstring>

#include "compute/device/device_grid.hpp"
#include "compute/system/machine.hpp"
#include "models/pulse/device/device_plane.hpp"
#include "models/pulse/device/launch_plan.hpp"

namespace orrery::pulse {
namespace {

static_assert(Equation::max_terms == record_terms && sizeof(StepperState) == record_parity * sizeof(double) &&
              sizeof(StepControl) == head_phases * sizeof(double) && z_count <= record_z_values);

/// Step-size control runs on the device. The host sends many attempts at once, in which shots that have reached their
/// target idle, and then reads each shot's state.
class DeviceEngine : public Engine {
public:
    DeviceEngine(const Space& space, const Load& load, const Target& target)
        : space_(space),
          stream_(*target.stream),
          precision_(target.precision),
          wide_(wide_precision(stream_)),
          layout_(space, load, target),
          host_control_(head_size + load.shots * record_size),
          uses_vendor_library_(target.uses_vendor_library) {
        const bool is_radial = space.plane.geometry == Geometry::radial;
        for (Buffer& state : fields_) state = allocate_complexes(load.shots * space.samples());
        // The Hankel transform goes from one work array to the other. Only the second then holds times.
        const std::size_t row = load.shots * layout_.points * layout_.times;
        work_[0] = allocate_complexes(row * (is_radial ? layout_.plane_slots() : layout_.row_slots()));
        if (is_radial) work_[1] = allocate_complexes(row * layout_.row_slots());
        control_ = stream_.allocate(host_control_.size() * real_bytes(wide_));
        partials_ = allocate_complexes(load.shots * slot_count * layout_.most_groups);
        host_control_[head_samples_norm] = as_real(layout_.times) * space.plane.norm;
        factors_ = stream_.allocate_from(rounded(layout_.twiddles));
        scratch_ = allocate_complexes(layout_.scratch);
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
        has_slope_ = false;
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

    std::vector<double> ionised() override {
        Bytes pairs(layout_.points * 2 * real_bytes(precision_));
        stream_.download(partials_, slot_ionised * layout_.most_groups * 2 * real_bytes(precision_), pairs);
        const std::vector<double> both = widened_from(precision_, pairs);
        std::vector<double> shares;
        for (std::size_t k = 0; k < both.size(); k += 2) shares.push_back(both[k]);
        return shares;
    }

    void rotate(double angle) override {
        host_control_[head_cosine] = std::cos(angle);
        host_control_[head_sine] = std::sin(angle);
        run_once(rotation_, [&] { return rotation_plan(layout_); });
        has_slope_ = false;
    }

    void enter(std::shared_ptr<const Equation> equation) override {
        equation_ = std::move(equation);
        attempt_launches_.reset();
        drift_ = {};
        has_slope_ = false;
        host_control_[head_phases] = as_real(equation_->phases.size());
        host_control_[head_losses] = as_real(equation_->losses.size());
        host_control_[head_varies] = equation_->varies ? 1 : 0;
        for (std::size_t shot = 0; shot < layout_.shots; ++shot) record_of(shot)[record_propagators_step] = 0;
        std::vector<double> exponents;
        for (const auto* tables : {&equation_->phases, &equation_->losses}) {
            for (const Table& table : *tables) append(exponents, table, equation_->domain, space_.components);
        }
        exponents_ = upload_wide(stream_, exponents);
        if (equation_->takes_steps()) prepare_steps();
    }

    void drift(std::span<const double> coefficients) override {
        std::ranges::copy(coefficients, &host_control_[head_drift]);
        run_once(drift_, [&] { return drift_plan(layout_, equation_->domain); });
    }

    void advance(std::span<StepperState> states, const StepControl& control, std::size_t attempts) override {
        if (control.sign != host_control_[head_sign]) has_slope_ = false;
        std::memcpy(&host_control_[head_control], &control, sizeof control);
        for (std::size_t shot = 0; shot < states.size(); ++shot)
            std::memcpy(record_of(shot), &states[shot], sizeof(StepperState));
        send_control();
        if (!std::exchange(has_slope_, true)) {
            run_control(task_wake, first_slope_.plan);
            run(first_slope_);
            run_control(task_start, first_slope_.plan);
        } else {
            run_control(task_plan, attempt_.plan);
        }
        while (const std::size_t count = std::min(attempts, attempts_left(states, control))) {
            for (std::size_t k = 0; k < count; ++k) attempt_step();
            attempts -= count;
            host_control_ = download_wide(stream_, control_, host_control_.size());
            for (std::size_t shot = 0; shot < states.size(); ++shot)
                std::memcpy(&states[shot], record_of(shot), sizeof(StepperState));
        }
    }

private:
    struct CompiledPlan {
        LaunchPlan plan;
        std::vector<std::shared_ptr<const Kernel>> kernels;  ///< For each launch but the Hankel transforms.
    };

    /// An estimate, for the slowest shot; 0 if none is under way.
    [[nodiscard]] std::size_t attempts_left(std::span<const StepperState> states, StepControl control) const {
        if (wide_ == Precision::float32) control.target = static_cast<float>(control.target);
        double most = 0;
        for (const StepperState& state : states) {
            const double h = next_step(state, control).h;
            if (is_under_way(state, control))
                most =
                    std::max({most, 1.0, h > 0 ? (control.target - state.z) / h + (control.steps > 0 ? 0.5 : 1) : 0});
        }
        return static_cast<std::size_t>(std::min(most, 256.0));
    }

    double* record_of(std::size_t shot) { return &host_control_[head_size + shot * record_size]; }
    const Buffer& state_of(std::size_t shot) { return fields_[record_of(shot)[record_parity] != 0 ? 1 : 0]; }
    Buffer allocate_complexes(std::size_t count) { return stream_.allocate(count * 2 * real_bytes(precision_)); }
    [[nodiscard]] Bytes rounded(const Numbers& values) const {
        return rounded_to(precision_, {reinterpret_cast<const double*>(values.data()), 2 * values.size()});
    }
    void send_control() { stream_.upload(control_, 0, rounded_to(wide_, host_control_)); }

    [[nodiscard]] std::size_t shot_bytes() const { return space_.samples() * 2 * real_bytes(precision_); }

    void append(std::vector<double>& values, const Table& table, Domain domain, std::size_t components) const {
        const std::size_t first = values.size();
        values.resize(first + components * layout_.points * layout_.times);
        layout_.for_all(domain, components, [&](std::size_t place, std::size_t c, std::size_t point, std::size_t mode) {
            values[first + place] = table(c, point, mode);
        });
    }

    /// Each over the time axis: the twiddles, `Nonlinearity::at_time`, and `Nonlinearity::spectra`.
    Buffer upload_factors(const Nonlinearity& terms) {
        Numbers factors = layout_.twiddles;
        for (const Numbers& table : terms.at_time) factors.insert(factors.end(), table.begin(), table.end());
        for (const Numbers& spectrum : terms.spectra) {
            for (const std::size_t mode : layout_.mode_at) factors.push_back(spectrum[mode]);
        }
        return stream_.allocate_from(rounded(factors));
    }

    Buffer upload_tables(const Equation& equation, const Nonlinearity& terms) {
        std::vector<double> tables(layout_.constants());
        for (std::size_t place = 0; place < layout_.gains(); ++place) {
            const std::size_t c = place / layout_.times, mode = layout_.mode_at[place % layout_.times];
            if (!equation.before.values.empty()) tables[place] = equation.before(c, 0, mode);
            tables[layout_.gains() + place] = equation.gain(c, 0, mode);
            tables[layout_.band_edge() + place % layout_.times] = equation.band_edge[mode] ? 1 : 0;
        }
        tables.insert(tables.end(), terms.constants.begin(), terms.constants.end());
        for (const std::vector<double>& table : terms.at_point) tables.insert(tables.end(), table.begin(), table.end());
        if (!equation.weight.values.empty()) append(tables, equation.weight, Domain::modes, space_.components);
        return stream_.allocate_from(rounded_to(precision_, tables));
    }

    void prepare_steps() {
        const Equation& equation = *equation_;
        const Nonlinearity terms(equation, space_, space_.grid);
        tables_ = upload_tables(equation, terms);
        factors_ = upload_factors(terms);
        profiles_ = upload_wide(stream_, equation.profiles.table());
        along_z_ = upload_wide(stream_, terms.along_z.table());
        host_control_[head_z_values] = as_real(terms.along_z.size());
        slopes_ = propagators_ = {};
        const std::size_t samples = layout_.shots * space_.samples();
        for (Buffer& slope : slopes_) slope = allocate_complexes(samples);
        propagators_[0] = allocate_complexes(samples);
        propagators_[1] = equation.varies ? allocate_complexes(samples) : propagators_[0];

        first_slope_ = compile(stages_plan(layout_, equation, terms, first_slope));
        attempt_ = compile(stages_plan(layout_, equation, terms, erk43_step));

        KernelSource source = layout_.source(64);
        source.shared_complexes = source.workgroup;
        source.define("REDUCTION_START", 0)
            .define("IONISED_POINTS", (terms.rows & dose_rows) != 0 ? layout_.points : 0);
        for (const char* file : {"physics/profile", "engine/step_control", "terms/symbols", "device/control_layout",
                                 "device/group_reduce", "device/control"})
            source.include(fmt::format("models/pulse/{}.kernel", file));
        control_kernel_ = stream_.device().kernel(source);
    }

    CompiledPlan compile(const LaunchPlan& plan) {
        std::vector<KernelSource> sources;
        for (const LaunchPlan::Launch& launch : plan.launches) {
            if (launch.instructions[0].opcode == Opcode::hankel) continue;
            sources.push_back(launch.axis != nullptr ? launch.source(layout_) : scan_source());
        }
        return {plan, stream_.device().kernels(sources)};
    }

    [[nodiscard]] KernelSource scan_source() const {
        const std::size_t most = std::min<std::size_t>(stream_.device().limits().workgroup, 256);
        KernelSource source = layout_.source(std::clamp<std::size_t>(std::bit_ceil(layout_.times / 8), 32, most));
        source.shared_complexes = source.workgroup;
        return source.include("models/pulse/device/scan.kernel");
    }

    void attempt_step() {
        if (attempt_launches_) {
            stream_.replay(attempt_launches_);
            return;
        }
        const auto launch_all = [&] {
            run(attempt_);
            run_control(task_accept_or_reject, attempt_.plan);
        };
        launch_all();
        // Calls to the vendor's library cannot be recorded.
        if (!uses_vendor_library_) attempt_launches_ = stream_.record(launch_all);
    }

    void run_control(uint task, const LaunchPlan& plan) {
        stream_.launch(control_kernel_, layout_.shots,
                       {{"control", control_},
                        {"partials", partials_},
                        {"profiles", profiles_},
                        {"along_z", along_z_},
                        {"task", task},
                        {"norm_groups", plan.reducing_groups[slot_size]},
                        {"peak_groups", plan.reducing_groups[slot_peak]}});
    }

    /// Returns the work array that it ends in.
    const Buffer& run(const CompiledPlan& compiled) {
        std::size_t side = 0;
        for (auto next = compiled.kernels.begin(); const auto& [axis, instructions] : compiled.plan.launches) {
            const LaunchPlan::Instruction& instruction = instructions[0];
            if (instruction.opcode == Opcode::hankel) {
                plane_->hankel_transform(work_[1 - side], work_[side], instruction.a);
                side = 1 - side;
            } else if (instruction.opcode == Opcode::scan) {
                const std::size_t threads = (*next)->source.workgroup;
                stream_.launch(*next++, layout_.shots * layout_.points,
                               {{"work", work_[side]}, {"row", instruction.a}, {"is_sum", instruction.b}},
                               2 * divide_up(layout_.times, threads) + threads);
            } else {
                stream_.launch(*next++, layout_.shots * axis->groups,
                               {{"fft_table", axis->fft_table},
                                {"scratch", scratch_},
                                {"work", work_[side]},
                                {"even_state", fields_[0]},
                                {"odd_state", fields_[1]},
                                {"even_slope", slopes_[0]},
                                {"odd_slope", slopes_[1]},
                                {"first_half", propagators_[0]},
                                {"second_half", propagators_[1]},
                                {"factors", factors_},
                                {"tables", tables_},
                                {"exponents", exponents_},
                                {"control", control_},
                                {"partials", partials_}},
                               std::min(instructions.size(), axis->tile.steps_a_launch) * axis->tile.iterations_a_step);
            }
        }
        return work_[side];
    }

    /// On all shots. The plan is made and compiled when it is first needed.
    const Buffer& run_once(CompiledPlan& compiled, const std::function<LaunchPlan()>& make_plan) {
        if (compiled.kernels.empty()) compiled = compile(make_plan());
        for (std::size_t shot = 0; shot < layout_.shots; ++shot) record_of(shot)[record_is_active] = 1;
        send_control();
        return run(compiled);
    }

    const Buffer& field_in(Domain domain, std::size_t shot) {
        return domain == Domain::modes ? state_of(shot) : run_once(samples_, [&] { return samples_plan(layout_); });
    }

    const Space& space_;
    Stream& stream_;
    Precision precision_, wide_;
    DeviceLayout layout_;
    std::vector<double> host_control_;  ///< A copy of `control_`, which is current between calls.
    std::array<Buffer, 2> fields_, slopes_, propagators_, work_;
    Buffer control_, partials_, scratch_, factors_, tables_, exponents_, profiles_, along_z_;
    std::optional<DevicePlane> plane_;
    std::shared_ptr<const Kernel> control_kernel_;

    std::shared_ptr<const Equation> equation_;
    CompiledPlan rotation_, drift_, samples_, first_slope_, attempt_;
    std::shared_ptr<LaunchSequence> attempt_launches_;
    bool uses_vendor_library_, has_slope_ = false;
};

}  // namespace

std::unique_ptr<Engine> make_device_engine(const Space& space, const Load& load, const Target& target) {
    return std::make_unique<DeviceEngine>(space, load, target);
}

}  // namespace orrery::pulse
