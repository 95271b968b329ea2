#include <bit>
#include <cstring>
#include <map>

#include "compute/device/device_grid.hpp"
#include "models/pulse/device/hankel.hpp"
#include "models/pulse/device/launch_plan.hpp"
#include "models/pulse/device/scan.hpp"
#include "models/pulse/device/transfers.hpp"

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
          host_control_(head_size + load.shots * record_size) {
        const bool is_radial = space.plane.geometry == Geometry::radial;
        for (Buffer& state : fields_) state = allocate_complexes(load.shots * space.samples());
        // The Hankel transform goes from one work array to the other. Only the second then holds times.
        const std::size_t row = load.shots * layout_.points * layout_.times;
        work_[0] = allocate_complexes(row * (is_radial ? layout_.plane_slots() : layout_.row_slots()));
        if (is_radial) work_[1] = allocate_complexes(row * layout_.row_slots());
        control_ = stream_.allocate(host_control_.size() * real_bytes(wide_));
        partials_ = allocate_complexes(load.shots * slot_count * layout_.most_groups);
        host_control_[head_samples_norm] = as_real(layout_.times) * space.plane.norm;
        factors_ = upload_complexes(stream_, layout_.twiddles, precision_);
        scratch_ = allocate_complexes(layout_.scratch);
        send_control();

        KernelBatch kernels;
        transfers_.emplace(layout_, stream_, kernels);
        if (is_radial) hankel_.emplace(layout_, target, kernels);
        if ((layout_.rows & (dose_rows | energy_rows)) != 0) scan_.emplace(layout_, stream_, kernels);
        prepare(samples_, samples_plan(layout_), kernels);
        kernels.compile(stream_.device());
    }

    void put(std::size_t shot, const ModalField& field) override {
        transfers_->put(field, state_of(shot), work_[0]);
        has_slope_ = false;
    }

    Numbers modes(std::size_t shot) override { return transfers_->get(state_of(shot), work_[0]); }

    void find_marginals(std::size_t shot, const Marginals& found) override {
        const Buffer& samples = run(samples_, shot, 1);
        transfers_->find_marginals(state_of(shot),
                                   {samples, shot * layout_.row_slots() * layout_.points * layout_.times}, found);
    }

    void read_beam(const TakeSamples& take) override { transfers_->read_beam(run(samples_, 0, 1), take); }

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
        if (rotation_.kernels.empty()) compile(rotation_, rotation_plan(layout_));
        send_control();
        run_on_all(rotation_);
        has_slope_ = false;
    }

    void enter(std::shared_ptr<const Equation> equation) override {
        equation_ = std::move(equation);
        recorded_attempts_.clear();
        drift_ = {};
        has_slope_ = false;
        host_control_[head_phases] = as_real(equation_->phases.size());
        host_control_[head_losses] = as_real(equation_->losses.size());
        host_control_[head_varies] = equation_->varies ? 1 : 0;
        for (std::size_t shot = 0; shot < layout_.shots; ++shot) record_of(shot)[record_propagators_step] = 0;
        exponents_ = {};
        exponents_ = stream_.allocate(equation_->terms() * space_.samples() * real_bytes(wide_));
        for (std::size_t term = 0; const auto* tables : {&equation_->phases, &equation_->losses}) {
            for (const Table& table : *tables)
                transfers_->tabulate(table, equation_->domain, {exponents_, term++ * space_.samples()}, wide_);
        }
        if (equation_->takes_steps()) prepare_steps();
    }

    void drift(std::span<const double> coefficients) override {
        std::ranges::copy(coefficients, &host_control_[head_drift]);
        if (drift_.kernels.empty()) compile(drift_, drift_plan(layout_, equation_->domain));
        send_control();
        run_on_all(drift_);
    }

    void advance(std::span<StepperState> states, const StepControl& control, std::size_t attempts) override {
        if (control.sign != host_control_[head_sign]) has_slope_ = false;
        std::memcpy(&host_control_[head_control], &control, sizeof control);
        for (std::size_t shot = 0; shot < states.size(); ++shot)
            std::memcpy(record_of(shot), &states[shot], sizeof(StepperState));
        send_control();
        if (!std::exchange(has_slope_, true)) {
            run_control(task_wake, first_slope_.plan);
            run_on_all(first_slope_);
            run_control(task_start, first_slope_.plan);
        } else {
            run_control(task_plan, attempt_.plan);
        }
        while (const std::size_t count = std::min(attempts, attempts_left(states, control))) {
            attempt_steps(count);
            attempts -= count;
            host_control_ = download_wide(stream_, control_, host_control_.size());
            for (std::size_t shot = 0; shot < states.size(); ++shot)
                std::memcpy(&states[shot], record_of(shot), sizeof(StepperState));
        }
    }

private:
    struct CompiledPlan {
        LaunchPlan plan;
        std::vector<std::shared_ptr<const Kernel>> kernels;  ///< For each launch. Null unless it is a visit.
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
    DeviceTransfers::Field state_of(std::size_t shot) {
        return {fields_[record_of(shot)[record_parity] != 0 ? 1 : 0], shot * space_.samples()};
    }
    Buffer allocate_complexes(std::size_t count) { return stream_.allocate(count * 2 * real_bytes(precision_)); }
    void send_control() { stream_.upload(control_, 0, rounded_to(wide_, host_control_)); }

    /// Each over the time axis: the twiddles, `Nonlinearity::at_time`, and `Nonlinearity::spectra`.
    Buffer upload_factors(const Nonlinearity& terms) {
        Numbers factors;
        factors.reserve((1 + terms.at_time.size() + terms.spectra.size()) * layout_.times);
        factors = layout_.twiddles;
        for (const Numbers& table : terms.at_time) factors.insert(factors.end(), table.begin(), table.end());
        for (const Numbers& spectrum : terms.spectra) {
            for (const std::size_t mode : layout_.mode_at) factors.push_back(spectrum[mode]);
        }
        return upload_complexes(stream_, factors, precision_);
    }

    Buffer upload_tables(const Equation& equation, const Nonlinearity& terms) {
        std::vector<double> tables(layout_.constants());
        for (std::size_t place = 0; place < layout_.times; ++place) {
            const std::size_t mode = layout_.mode_at[place];
            for (std::size_t c = 0; c < space_.components; ++c) {
                if (!equation.before.values.empty()) tables[c * layout_.times + place] = equation.before(c, 0, mode);
                tables[layout_.gains() + c * layout_.times + place] = equation.gain(c, 0, mode);
            }
            tables[layout_.band_edge() + place] = equation.band_edge[mode] ? 1 : 0;
        }
        tables.insert(tables.end(), terms.constants.begin(), terms.constants.end());
        for (const std::vector<double>& table : terms.at_point) tables.insert(tables.end(), table.begin(), table.end());
        if (equation.weight.values.empty()) return upload_reals(stream_, tables, precision_);
        Buffer with_weights = stream_.allocate((tables.size() + space_.samples()) * real_bytes(precision_));
        stream_.upload(with_weights, 0, rounded_to(precision_, tables));
        transfers_->tabulate(equation.weight, Domain::modes, {with_weights, layout_.weights()}, precision_);
        return with_weights;
    }

    Buffer upload_directory() {
        std::vector<std::uint32_t> words(directory_counters + layout_.shots);
        for (const auto& [at, table] : {std::pair{directory_profiles, &profiles_}, {directory_along_z, &along_z_}}) {
            words[at] = static_cast<std::uint32_t>(table->address());
            words[at + 1] = static_cast<std::uint32_t>(table->address() >> 32U);
        }
        return stream_.allocate_from(std::as_bytes(std::span(words)));
    }

    void prepare_steps() {
        const Equation& equation = *equation_;
        const Nonlinearity terms(equation, space_, space_.grid);
        tables_ = upload_tables(equation, terms);
        factors_ = upload_factors(terms);
        profiles_ = upload_wide(stream_, equation.profiles.table());
        along_z_ = upload_wide(stream_, terms.along_z.table());
        directory_ = upload_directory();
        host_control_[head_z_values] = as_real(terms.along_z.size());
        slopes_ = propagators_ = {};
        const std::size_t samples = layout_.shots * space_.samples();
        for (Buffer& slope : slopes_) slope = allocate_complexes(samples);
        propagators_[0] = allocate_complexes(samples);
        propagators_[1] = equation.varies ? allocate_complexes(samples) : propagators_[0];

        KernelBatch kernels;
        prepare(first_slope_, stages_plan(layout_, equation, terms, first_slope), kernels);
        prepare(attempt_, stages_plan(layout_, equation, terms, erk43_step), kernels);
        kernels.add(control_source(), control_kernel_);
        kernels.compile(stream_.device());
    }

    [[nodiscard]] KernelSource control_source() const {
        const std::size_t most_threads = std::min<std::size_t>(stream_.device().limits().workgroup, 256);
        KernelSource source =
            layout_.source(std::clamp<std::size_t>(std::bit_ceil(layout_.most_groups), 32, most_threads));
        source.include("models/pulse/terms/symbols.kernel").include("models/pulse/device/control_layout.kernel");
        layout_.add_reductions(source);
        layout_.add_step_control(source, attempt_.plan.ionises);
        return source.include("models/pulse/device/control.kernel");
    }

    void prepare(CompiledPlan& compiled, LaunchPlan plan, KernelBatch& kernels) const {
        compiled = {std::move(plan)};
        compiled.kernels.resize(compiled.plan.launches.size());
        for (auto kernel = compiled.kernels.begin(); const LaunchPlan::Launch& launch : compiled.plan.launches) {
            if (launch.axis != nullptr) kernels.add(compiled.plan.source_of(launch, layout_), *kernel);
            ++kernel;
        }
    }

    void compile(CompiledPlan& compiled, LaunchPlan plan) const {
        KernelBatch kernels;
        prepare(compiled, std::move(plan), kernels);
        kernels.compile(stream_.device());
    }

    /// Attempts are recorded in powers of two, so that any number of them takes few calls of the driver.
    void attempt_steps(std::size_t count) {
        constexpr std::size_t most_recorded = 16;
        const auto launch = [&](std::size_t attempts) {
            for (; attempts > 0; --attempts) {
                run_on_all(attempt_);
                if (!attempt_.plan.controls_steps) run_control(task_accept_or_reject, attempt_.plan);
            }
        };
        if (hankel_ && !hankel_->can_be_recorded()) {
            launch(count);
            return;
        }
        while (count > 0) {
            const std::size_t attempts = std::min(std::bit_floor(count), most_recorded);
            std::shared_ptr<LaunchSequence>& recorded = recorded_attempts_[attempts];
            if (!recorded) recorded = stream_.record([&] { launch(attempts); });
            stream_.replay(recorded);
            count -= attempts;
        }
    }

    void run_control(uint task, const LaunchPlan& plan) {
        stream_.launch(control_kernel_, layout_.shots,
                       {{"control", control_},
                        {"partials", partials_},
                        {"directory", directory_},
                        {"task", task},
                        {"size_groups", plan.reducing_groups[slot_size]},
                        {"difference_groups", plan.reducing_groups[slot_difference]},
                        {"peak_groups", plan.reducing_groups[slot_peak]}});
    }

    void run_on_all(const CompiledPlan& compiled) { run(compiled, 0, layout_.shots); }

    /// Returns the work array that it ends in.
    const Buffer& run(const CompiledPlan& compiled, std::size_t first_shot, std::size_t shots) {
        std::size_t side = 0;
        for (auto next = compiled.kernels.begin();
             const auto& [axis, instructions, abscissa] : compiled.plan.launches) {
            const std::shared_ptr<const Kernel>& kernel = *next++;
            const LaunchPlan::Instruction& instruction = instructions[0];
            if (instruction.opcode == Opcode::hankel) {
                hankel_->transform(work_[1 - side], work_[side], instruction.a);
                side = 1 - side;
            } else if (instruction.opcode == Opcode::scan) {
                scan_->run(work_[side], instruction.a, instruction.b == 1);
            } else {
                stream_.launch(kernel, shots * axis->groups,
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
                                {"partials", partials_},
                                {"directory", directory_},
                                {"first_shot", first_shot},
                                {"abscissa", abscissa}},
                               std::min(instructions.size(), axis->tile.steps_a_launch) * axis->tile.iterations_a_step);
            }
        }
        return work_[side];
    }

    const Space& space_;
    Stream& stream_;
    Precision precision_, wide_;
    DeviceLayout layout_;
    std::vector<double> host_control_;  ///< A copy of `control_`, which is current between calls.
    std::array<Buffer, 2> fields_, slopes_, propagators_, work_;
    Buffer control_, partials_, scratch_, factors_, tables_, exponents_, profiles_, along_z_, directory_;
    std::optional<DeviceTransfers> transfers_;
    std::optional<DeviceHankel> hankel_;
    std::optional<DeviceScan> scan_;
    std::shared_ptr<const Kernel> control_kernel_;

    std::shared_ptr<const Equation> equation_;
    CompiledPlan rotation_, drift_, samples_, first_slope_, attempt_;
    std::map<std::size_t, std::shared_ptr<LaunchSequence>> recorded_attempts_;  ///< By their number.
    bool has_slope_ = false;
};

}  // namespace

std::unique_ptr<Engine> make_device_engine(const Space& space, const Load& load, const Target& target) {
    return std::make_unique<DeviceEngine>(space, load, target);
}

}  // namespace orrery::pulse
