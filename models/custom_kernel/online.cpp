#include <bit>

#include "compute/device/stream.hpp"
#include "models/custom_kernel/checks.hpp"

namespace orrery::custom_kernel {
namespace {

/// The engines exchange their buffers, so an array that the user holds is a copy, made before and after each step. On
/// CUDA it is on the device, and nothing passes through the host.
class OnlineKernel : public OnlineSolver {
public:
    OnlineKernel(const Setup& setup, const OnlineContext& context)
        : setup_(setup),
          target_(context.target),
          sink_(context.sink),
          is_on_cuda_(has_device_arrays(target_.stream)),
          monitor_(setup, target_.precision),
          live_(setup.arrays.size()) {
        context.previous != nullptr ? take_over(static_cast<OnlineKernel&>(*context.previous)) : begin();
        std::vector<Dataset> datasets{{.name = "step", .element = ElementType::int64, .shape = {1}, .scalar = true}};
        for (const NamedArray& array : setup.arrays) {
            datasets.push_back(
                {.name = array.name, .element = real_element(target_.precision), .shape = array.shape, .scalar = true});
            datasets.back().shape.insert(datasets.back().shape.begin(), 1);
        }
        sink_.lay_out(std::move(datasets));
    }

    void step(const StepArguments& arguments, Budget& budget) override {
        const StepArgument* given = arguments.find("steps");
        const std::size_t first = steps_, end = first + (given != nullptr ? given->count() : 1);
        if (end > UINT32_MAX) throw InputError("`step_number` counts to 4 billion", "Start again.", {.key = "steps"});
        read_live_arrays();
        try {
            while (steps_ < end) {
                if (steps_ > first) budget.poll();
                steps_ += budget.spend(end - steps_, [&](std::size_t count) { engine_->advance(steps_, count); });
            }
        } catch (const Interrupted&) {
            write_live_arrays();
            throw;
        }
        write_live_arrays();
        // The checks of float32 need the values on the host, so on CUDA they run ever more rarely.
        const bool checks_rounding =
            target_.precision == Precision::float32 && end >= 1024 && std::bit_floor(end) > first;
        if (is_on_cuda_ && !checks_rounding && !has_new_gaps()) return;
        State copies;
        for (const Violation& violation : monitor_.check(engine_->view(live_.size(), copies), steps_))
            sink_.stop_unless_accepted(violation);
    }

    void publish(std::string_view dataset) override {
        sink_.append("step", 0, std::vector{static_cast<std::int64_t>(steps_)});
        for (std::size_t k = 0; k < live_.size(); ++k) {
            const std::string& name = setup_.arrays[k].name;
            if (name == dataset) {
                read_live_arrays();
                sink_.write(name, 0, engine_->values(k));
            }
            sink_.commit(name, 1);
        }
    }

    [[nodiscard]] std::vector<std::string> live_names() const override {
        std::vector<std::string> names;
        for (const NamedArray& array : setup_.arrays) names.push_back(array.name);
        return names;
    }

    LiveArray live_array(std::size_t index) override {
        Live& live = live_[index];
        if (!live.is_held) {
            live.is_held = true;
            const std::size_t bytes = setup_.arrays[index].size() * real_bytes(target_.precision);
            is_on_cuda_ ? void(live.on_device = target_.stream->allocate(bytes)) : live.on_host.resize(bytes);
            write_live_array(index);
            if (is_on_cuda_) target_.stream->wait();
        }
        return {real_element(target_.precision), setup_.arrays[index].shape, live.on_host.data(),
                is_on_cuda_ ? std::optional(array_at({&live.on_device, 0}, index)) : std::nullopt};
    }

private:
    using Location = std::pair<const Buffer*, std::size_t>;

    struct Live {
        bool is_held = false;
        Bytes on_host;
        Buffer on_device;
    };

    void make_engine(const State& state) {
        if (target_.is_cpu()) {
            engine_ = make_cpu_engine(setup_, target_.precision, state);
        } else {
            const bool has_source = setup_.source_for(target_.stream->device().info().backend) != nullptr;
            engine_ = (has_source ? make_source_engine : make_formula_engine)(setup_, target_, state);
        }
    }

    void begin() {
        const State state = initial_state(setup_, target_.precision);
        make_engine(state);
        if (std::ranges::none_of(state, &Bytes::empty)) {
            monitor_.begin({state.begin(), state.end()});
            return;
        }
        target_.stream->device().wait_for_all_streams();
        for (std::size_t k = 0; k < state.size(); ++k) {
            for (const Location& to : {engine_->place_of(k), engine_->next_place_of(k)}) {
                if (state[k].empty() && to.first != nullptr)
                    copy_on_device(*target_.stream, *setup_.arrays[k].on_device, array_at(to, k));
            }
        }
        const auto [nan, infinity] = find_gaps();
        monitor_.history.gaps = {nan || infinity, infinity};
    }

    void take_over(OnlineKernel& previous) {
        const auto is_alike = [](const NamedArray& a, const NamedArray& b) {
            return a.name == b.name && a.shape == b.shape;
        };
        if (!std::ranges::equal(setup_.arrays, previous.setup_.arrays, is_alike))
            refuse_change_of("the names or the shapes of the arrays");
        Engine& before = *previous.engine_;
        State state(is_on_cuda_ ? live_.size() : before.buffers());
        for (std::size_t k = 0; k < state.size() && !is_on_cuda_; ++k) state[k] = before.values(k);
        make_engine(state);
        for (std::size_t k = 0; k < live_.size() && is_on_cuda_; ++k) {
            const bool has_next =
                before.keeps_next_values() && engine_->keeps_next_values() && before.next_place_of(k).first != nullptr;
            copy(before.place_of(k), engine_->place_of(k), k);
            copy(has_next ? before.next_place_of(k) : before.place_of(k), engine_->next_place_of(k), k);
        }
        steps_ = previous.steps_;
        monitor_.history = previous.monitor_.history;
        live_ = std::move(previous.live_);
    }

    [[nodiscard]] DeviceArray array_at(Location location, std::size_t array) const {
        return {target_.stream->device().info().index,
                location.first->address() + location.second * real_bytes(target_.precision), target_.precision, false,
                setup_.arrays[array].shape};
    }

    void copy(Location from, Location to, std::size_t array) const {
        if (to.first != nullptr) copy_on_device(*target_.stream, array_at(from, array), array_at(to, array));
    }

    void read_live_arrays() {
        if (is_on_cuda_ && std::ranges::any_of(live_, &Live::is_held)) target_.stream->device().wait_for_all_streams();
        for (std::size_t k = 0; k < live_.size(); ++k) {
            if (!live_[k].is_held) continue;
            engine_->set_values(k, live_[k].on_host);
            const bool mirrors =
                !engine_->keeps_next_values() && std::ranges::count(setup_.rules, k, &UpdateRule::array) == 0;
            for (const Location& to : {engine_->place_of(k), mirrors ? engine_->next_place_of(k) : Location()}) {
                if (is_on_cuda_) {
                    copy({&live_[k].on_device, 0}, to, k);
                } else if (to.first != nullptr) {
                    target_.stream->upload(*to.first, to.second * real_bytes(target_.precision), live_[k].on_host);
                }
            }
        }
    }

    void write_live_array(std::size_t k) {
        if (is_on_cuda_) {
            copy(engine_->place_of(k), {&live_[k].on_device, 0}, k);
        } else {
            std::ranges::copy(engine_->values(k), live_[k].on_host.begin());
        }
    }

    void write_live_arrays() {
        for (std::size_t k = 0; k < live_.size(); ++k) {
            if (live_[k].is_held) write_live_array(k);
        }
        if (is_on_cuda_) target_.stream->wait();
    }

    /// On the device.
    Monitor::Gaps find_gaps() {
        Stream& stream = *target_.stream;
        KernelSource source{.precision = target_.precision, .workgroup = 256};
        source.include("models/custom_kernel/non_finite.kernel");
        std::array<std::uint32_t, 2> found{};
        const Buffer flags = stream.allocate_from(std::as_bytes(std::span(found)));
        for (std::size_t k = 0; k < live_.size(); ++k) {
            const auto [buffer, first] = engine_->place_of(k);
            const std::size_t count = setup_.arrays[k].size();
            stream.launch(stream.device().kernel(source), divide_up(count, source.workgroup),
                          {{"values", *buffer}, {"found", flags}, {"first", first}, {"count", count}});
        }
        stream.download(flags, 0, std::as_writable_bytes(std::span(found)));
        return {found[0] != 0, found[1] != 0};
    }

    bool has_new_gaps() {
        const Monitor::Gaps found = find_gaps(), known = monitor_.history.gaps;
        return (found.nan && !known.nan) || (found.infinity && !known.infinity);
    }

    const Setup& setup_;
    const Target& target_;
    OnlineSink& sink_;
    bool is_on_cuda_;
    Monitor monitor_;
    std::unique_ptr<Engine> engine_;
    std::vector<Live> live_;
    std::size_t steps_ = 0;
};

}  // namespace

std::unique_ptr<OnlineSolver> make_online_solver(const Setup& setup, const OnlineContext& context) {
    return std::make_unique<OnlineKernel>(setup, context);
}

}  // namespace orrery::custom_kernel
