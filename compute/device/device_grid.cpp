#include "compute/device/device_grid.hpp"

#include <fmt/format.h>

#include <utility>

#include "compute/device/device_program.hpp"
#include "compute/device/line_pass.hpp"

namespace orrery {
namespace {

/// Terms that one thread adds in a row. Sums are trees of this width, whatever the device and the workgroup.
constexpr std::size_t terms_a_thread = 32;

struct DeviceField : FieldStorage {
    DeviceField(std::size_t count, Stream& stream, std::size_t trajectories, std::size_t bytes_each)
        : FieldStorage(count),
          values(stream.allocate(trajectories * bytes_each)),
          whole{&stream, &values, 0, trajectories} {}
    [[nodiscard]] std::vector<FieldPart> parts() const override { return {whole}; }
    [[nodiscard]] const Buffer* buffer() const override { return &values; }

    Buffer values;
    FieldPart whole;
};

class DeviceGrid : public GridBackend {
public:
    DeviceGrid(const GridLayout& layout, const Target& target)
        : layout_(layout),
          stream_(*target.stream),
          workgroup_(std::min(target.workgroup > 0 ? target.workgroup : 128, stream_.device().limits().workgroup)),
          call_queue_(stream_, layout) {
        for (std::size_t axis = 0; axis < layout.axes && !layout.by_vendor; ++axis)
            passes_.emplace_back(layout, axis, stream_, target.workgroup);
    }

    Field allocate(std::size_t components) override {
        return std::make_shared<DeviceField>(components, stream_, layout_.trajectories, trajectory_bytes(components));
    }

    Pointwise compile(Hoisted graph) override {
        return std::make_shared<DeviceProgram>(std::move(graph), layout_, stream_);
    }

    void pass(const Field& field, std::size_t axis, std::span<const PassStep> steps) override {
        layout_.by_vendor ? pass_by_vendor(field, axis, steps) : passes_[axis].run(field, steps, call_queue_);
        call_queue_.send_if_long();
    }

    void assign(const Field& target, const Pointwise& f, std::span<const Field> inputs, const Call& call) override {
        launch("assign", f, inputs, call, layout_.trajectories * layout_.point_count(),
               {{"target", *target->buffer()}});
        call_queue_.send_if_long();
    }

    std::vector<double> reduce(const Pointwise& f, std::size_t sums, std::span<const Field> inputs,
                               const Call& call) override {
        return download_wide(stream_, totals_on_device(f, sums, inputs, call),
                             layout_.trajectories * f->graph.outputs.size());
    }

    void reduce_later(const Pointwise& f, std::size_t sums, std::span<const Field> inputs, const Call& call) override {
        uncollected_.push_back(totals_on_device(f, sums, inputs, call));
    }

    std::vector<std::vector<double>> collect() override {
        const auto buffers = std::exchange(uncollected_, {});
        std::vector<Bytes> fetched(buffers.size());
        std::vector<Download> parts;
        for (std::size_t k = 0; k < buffers.size(); ++k) {
            fetched[k].resize(buffers[k].size());
            parts.push_back({&buffers[k], 0, fetched[k]});
        }
        call_queue_.send();
        parts.empty() ? stream_.wait() : stream_.download(parts);
        std::vector<std::vector<double>> totals;
        for (const Bytes& bytes : fetched) totals.push_back(widened_from(wide_precision(stream_), bytes));
        return totals;
    }

    void add_trajectories(const Pointwise& f, std::span<const Field> inputs, std::size_t count, bool along_z,
                          std::vector<double>& totals) override {
        const std::size_t levels = along_z ? layout_.points[2] : 1, points = layout_.point_count() / levels;
        const std::size_t outputs = f->graph.outputs.size(), terms = count * levels;
        const std::size_t iterations_a_term = outputs + 2,
                          terms_a_launch = stream_.device().limits().items_per_launch(iterations_a_term);
        const Buffer sums = totals.empty() ? allocate_wide(outputs * points) : upload_wide(stream_, totals);
        for (std::size_t first = 0; first < terms; first += terms_a_launch) {
            const std::size_t end = std::min(terms, first + terms_a_launch);
            launch("add_trajectories", f, inputs, {}, points,
                   {{"totals", sums},
                    {"levels", levels},
                    {"from_zero", std::size_t{first == 0 && totals.empty()}},
                    {"first", first},
                    {"end", end}},
                   (end - first) * iterations_a_term);
        }
        call_queue_.send();
        totals = download_wide(stream_, sums, outputs * points);
    }

    void upload(const Field& field, std::size_t first_trajectory, std::span<const std::byte> values) override {
        call_queue_.send();
        stream_.upload(*field->buffer(), first_trajectory * trajectory_bytes(field->components), values);
    }

    void download(const Field& field, std::size_t first_trajectory, std::span<std::byte> values) override {
        call_queue_.send();
        stream_.download(*field->buffer(), first_trajectory * trajectory_bytes(field->components), values);
    }

    void submit() override { call_queue_.send(); }

    void wait() override {
        call_queue_.send();
        stream_.wait();
    }

private:
    [[nodiscard]] std::size_t trajectory_bytes(std::size_t components) const {
        return components * layout_.point_count() * 2 * real_bytes(layout_.precision);
    }

    Buffer totals_on_device(const Pointwise& f, std::size_t sums, std::span<const Field> inputs, const Call& call) {
        const std::size_t outputs = f->graph.outputs.size(), totals = layout_.trajectories * outputs;
        std::size_t parts = divide_up(layout_.point_count(), terms_a_thread);
        Buffer partial = allocate_wide(totals * parts);
        launch("reduce", f, inputs, call, layout_.trajectories * parts,
               {{"partial", partial}, {"parts", parts}, {"sums", sums}}, terms_a_thread * (outputs + 2));
        call_queue_.send();
        for (; parts > 1; parts = divide_up(parts, terms_a_thread)) {
            if (!fold_) {
                KernelSource source{.precision = layout_.precision, .workgroup = workgroup_};
                fold_ = stream_.device().kernel(source.include("compute/device/kernels/fold.kernel"));
            }
            const std::size_t fewer = divide_up(parts, terms_a_thread);
            const Buffer folded = allocate_wide(totals * fewer);
            stream_.launch(fold_, divide_up(totals * fewer, workgroup_),
                           {{"folded", folded},
                            {"partial", partial},
                            {"totals", totals},
                            {"parts", parts},
                            {"fewer", fewer},
                            {"outputs", outputs},
                            {"sums", sums}});
            partial = folded;
        }
        return partial;
    }

    void pass_by_vendor(const Field& field, std::size_t axis, std::span<const PassStep> steps) {
        const std::size_t length = layout_.points[axis], stride = layout_.point_stride(axis);
        const Lines lines{layout_.trajectories * field->components * layout_.point_count() / (length * stride), length,
                          stride, layout_.precision};
        for (const PassStep& step : steps) {
            if (step.program) {
                assign(field, step.program, {&field, 1}, step.call);
                continue;
            }
            call_queue_.send();
            stream_.transform_by_vendor(*field->buffer(), lines, step.kind == PassStep::Kind::inverse);
        }
    }

    Buffer allocate_wide(std::size_t count) { return stream_.allocate(count * real_bytes(wide_precision(stream_))); }

    /// The kernel in the file `frame` around a function `evaluate` that is the program.
    [[nodiscard]] KernelSource source_for(const std::string& frame, const DeviceProgram& program) const {
        KernelSource source = grid_source(layout_, workgroup_, uses_noise(program));
        const Statements body = program.print([](std::size_t field, std::size_t c) {
            return fmt::format("read_field(call, {}u, trajectory, {}u, point)", field, c);
        });
        source.define("OUTPUTS", body.results.size());
        source.text += "struct Outputs { real at[OUTPUTS]; };\n";
        source.text +=
            "FUNCTION Outputs evaluate(Call call, uint trajectory, uint point) {\n" + body.text + "Outputs outputs;\n";
        for (std::size_t k = 0; k < body.results.size(); ++k)
            source.text += fmt::format("outputs.at[{}] = {};\n", k, body.results[k]);
        source.text += "return outputs;\n}\n";
        return source.include("compute/device/kernels/" + frame + ".kernel");
    }

    void launch(const std::string& frame, const Pointwise& f, std::span<const Field> inputs, const Call& call,
                std::size_t threads, std::vector<KernelArgument> arguments, std::size_t iterations = 0) {
        DeviceProgram& program = device_program(f);
        auto& kernel = program.kernels[frame];
        if (!kernel) kernel = stream_.device().kernel(source_for(frame, program));
        arguments.push_back({"record", call_queue_.record(0, program.tables, call, inputs)});
        std::vector<std::shared_ptr<void>> used(inputs.begin(), inputs.end());
        used.push_back(f);
        call_queue_.launch(kernel, divide_up(threads, workgroup_), std::move(arguments), std::move(used), iterations);
    }

    const GridLayout& layout_;
    Stream& stream_;
    std::size_t workgroup_;
    CallQueue call_queue_;
    std::vector<LinePass> passes_;
    std::shared_ptr<const Kernel> fold_;
    std::vector<Buffer> uncollected_;
};

}  // namespace

std::unique_ptr<GridBackend> make_device_grid(const GridLayout& layout, const Target& target) {
    return std::make_unique<DeviceGrid>(layout, target);
}

Precision wide_precision(const Stream& stream) {
    return stream.device().info().float64 ? Precision::float64 : Precision::float32;
}

Buffer upload_wide(Stream& stream, std::span<const double> values) {
    return stream.allocate_from(rounded_to(wide_precision(stream), values));
}

std::vector<double> download_wide(Stream& stream, const Buffer& buffer, std::size_t count) {
    Bytes bytes(count * real_bytes(wide_precision(stream)));
    stream.download(buffer, 0, bytes);
    return widened_from(wide_precision(stream), bytes);
}

}  // namespace orrery
