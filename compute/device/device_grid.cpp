#include "compute/device/device_grid.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "compute/device/device_program.hpp"
#include "compute/device/line_pass.hpp"
#include "compute/workers.hpp"

namespace orrery {
namespace {

/// Terms that one thread adds in a row. Sums are trees of this width, whatever the device and the workgroup.
constexpr std::size_t terms_a_thread = 32;

struct DeviceField : FieldStorage {
    using FieldStorage::FieldStorage;
    [[nodiscard]] std::vector<FieldPart> parts() const override { return shares; }
    [[nodiscard]] const Buffer* buffer() const override { return buffers.data(); }

    std::vector<Buffer> buffers;
    std::vector<FieldPart> shares;
};

/// What one device does with its share of the trajectories.
struct GridShare {
    GridShare(const GridLayout& whole, const Team& team, std::size_t member)
        : queue(whole, team, member),
          layout(queue.layout()),
          stream(queue.stream()),
          workgroup(
              std::min(team[member].workgroup > 0 ? team[member].workgroup : 128, stream.device().limits().workgroup)) {
        for (std::size_t axis = 0; axis < layout.axes && !layout.by_vendor; ++axis)
            passes.emplace_back(queue, axis, team[member].workgroup);
    }

    void assign(const Field& target, const Pointwise& f, std::span<const Field> inputs, const Call& call) {
        launch("assign", f, inputs, call, layout.trajectories * layout.point_count(),
               {{"target", queue.buffer_of(target)}});
        queue.send_if_long();
    }

    void pass(const Field& field, std::size_t axis, std::span<const PassStep> steps) {
        layout.by_vendor ? pass_by_vendor(field, axis, steps) : passes[axis].run(field, steps);
        queue.send_if_long();
    }

    void pass_by_vendor(const Field& field, std::size_t axis, std::span<const PassStep> steps) {
        const std::size_t length = layout.points[axis], stride = layout.point_stride(axis);
        const Lines lines{layout.trajectories * field->components * layout.point_count() / (length * stride), length,
                          stride, layout.precision};
        for (const PassStep& step : steps) {
            if (step.program) {
                assign(field, step.program, {&field, 1}, step.call);
                continue;
            }
            queue.send();
            stream.transform_by_vendor(queue.buffer_of(field), lines, step.kind == PassStep::Kind::inverse);
        }
    }

    void reduce_later(const Pointwise& f, std::size_t sums, std::span<const Field> inputs, const Call& call) {
        const std::size_t outputs = f->graph.outputs.size(), totals = layout.trajectories * outputs;
        std::size_t parts = divide_up(layout.point_count(), terms_a_thread);
        Buffer partial = allocate_wide(totals * parts);
        launch("reduce", f, inputs, call, layout.trajectories * parts,
               {{"partial", partial}, {"parts", parts}, {"sums", sums}}, terms_a_thread * (outputs + 2));
        queue.send();
        for (; parts > 1; parts = divide_up(parts, terms_a_thread)) {
            if (!fold) {
                KernelSource source{.precision = layout.precision, .workgroup = workgroup};
                fold = stream.device().kernel(source.include("compute/device/kernels/fold.kernel"));
            }
            const std::size_t fewer = divide_up(parts, terms_a_thread);
            const Buffer folded = allocate_wide(totals * fewer);
            stream.launch(fold, divide_up(totals * fewer, workgroup),
                          {{"folded", folded},
                           {"partial", partial},
                           {"totals", totals},
                           {"parts", parts},
                           {"fewer", fewer},
                           {"outputs", outputs},
                           {"sums", sums}});
            partial = folded;
        }
        uncollected.push_back(partial);
    }

    /// Waits, and moves the totals to `fetched`.
    void fetch() {
        const auto buffers = std::exchange(uncollected, {});
        fetched.resize(buffers.size());
        std::vector<Download> parts;
        for (std::size_t k = 0; k < buffers.size(); ++k) {
            fetched[k].resize(buffers[k].size());
            parts.push_back({&buffers[k], 0, fetched[k]});
        }
        queue.send();
        parts.empty() ? stream.wait() : stream.download(parts);
    }

    void add_trajectories(const Pointwise& f, std::span<const Field> inputs, std::size_t count, bool along_z,
                          std::vector<double>& totals) {
        const std::size_t levels = along_z ? layout.points[2] : 1, points = layout.point_count() / levels;
        const std::size_t outputs = f->graph.outputs.size(), terms = count * levels;
        const std::size_t iterations_a_term = outputs + 2,
                          terms_a_launch = stream.device().limits().items_per_launch(iterations_a_term);
        const Buffer sums = totals.empty() ? allocate_wide(outputs * points) : upload_wide(stream, totals);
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
        queue.send();
        totals = download_wide(stream, sums, outputs * points);
    }

    Buffer allocate_wide(std::size_t count) { return stream.allocate(count * real_bytes(wide_precision(stream))); }

    /// The kernel in the file `frame` around a function `evaluate` that is the program.
    [[nodiscard]] KernelSource source_for(const std::string& frame, const DeviceProgram& program) const {
        KernelSource source = grid_source(layout, workgroup, uses_noise(program));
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
        auto& kernel = program.kernels[{frame, &stream}];
        if (!kernel) kernel = stream.device().kernel(source_for(frame, program));
        arguments.push_back({"record", queue.record(0, f, call, inputs)});
        std::vector<std::shared_ptr<void>> used(inputs.begin(), inputs.end());
        used.push_back(f);
        queue.launch(kernel, divide_up(threads, workgroup), std::move(arguments), std::move(used), iterations);
    }

    CallQueue queue;
    const GridLayout& layout;
    Stream& stream;
    std::size_t workgroup;
    std::vector<LinePass> passes;
    std::shared_ptr<const Kernel> fold;
    std::vector<Buffer> uncollected;
    std::vector<Bytes> fetched;
};

/// Giving a device work does not wait, so the shares take turns at that, and have threads only for what does.
class DeviceGrid : public GridBackend {
public:
    DeviceGrid(const GridLayout& layout, const Target& target)
        : layout_(layout), team_(target, layout.trajectories), shares_(team_, [&](const Target&, std::size_t member) {
              return std::make_unique<GridShare>(layout, team_, member);
          }) {}

    Field allocate(std::size_t components) override {
        auto field = std::make_shared<DeviceField>(components);
        field->buffers.reserve(shares_.size());
        for (const auto& share : shares_) {
            const auto [first, count] = share->queue.part();
            field->buffers.push_back(share->stream.allocate(count * trajectory_bytes(components)));
            field->shares.push_back({&share->stream, &field->buffers.back(), first, count});
        }
        return field;
    }

    Pointwise compile(Hoisted graph) override {
        return std::make_shared<DeviceProgram>(std::move(graph), layout_, team_);
    }

    void pass(const Field& field, std::size_t axis, std::span<const PassStep> steps) override {
        for (const auto& share : shares_) share->pass(field, axis, steps);
    }

    void assign(const Field& target, const Pointwise& f, std::span<const Field> inputs, const Call& call) override {
        for (const auto& share : shares_) share->assign(target, f, inputs, call);
    }

    std::vector<double> reduce(const Pointwise& f, std::size_t sums, std::span<const Field> inputs,
                               const Call& call) override {
        reduce_later(f, sums, inputs, call);
        wait();
        auto totals = std::move(collected_.back());
        collected_.pop_back();
        return totals;
    }

    void reduce_later(const Pointwise& f, std::size_t sums, std::span<const Field> inputs, const Call& call) override {
        for (const auto& share : shares_) share->reduce_later(f, sums, inputs, call);
    }

    std::vector<std::vector<double>> collect() override {
        wait();
        return std::exchange(collected_, {});
    }

    // In turn, so that the order of the sum is that of one device.
    void add_trajectories(const Pointwise& f, std::span<const Field> inputs, std::size_t count, bool along_z,
                          std::vector<double>& totals) override {
        for (const auto& share : shares_) {
            const Team::Part part = share->queue.part();
            if (part.first < count)
                share->add_trajectories(f, inputs, std::min(count - part.first, part.count), along_z, totals);
        }
    }

    void upload(const Field& field, std::size_t first_trajectory, std::span<const std::byte> values) override {
        copy(field, first_trajectory, values, [](Stream& stream, const auto&... range) { stream.upload(range...); });
    }

    void download(const Field& field, std::size_t first_trajectory, std::span<std::byte> values) override {
        copy(field, first_trajectory, values, [](Stream& stream, const auto&... range) { stream.download(range...); });
    }

    void submit() override {
        for (const auto& share : shares_) share->queue.send();
    }

    void wait() override {
        shares_.each([](GridShare& share) { share.fetch(); });
        for (std::size_t k = 0; k < shares_[0].fetched.size(); ++k) {
            auto totals = std::back_inserter(collected_.emplace_back());
            for (const auto& share : shares_)
                std::ranges::copy(widened_from(wide_precision(share->stream), share->fetched[k]), totals);
        }
    }

private:
    [[nodiscard]] std::size_t trajectory_bytes(std::size_t components) const {
        return components * layout_.point_count() * 2 * real_bytes(layout_.precision);
    }

    /// Calls `transfer(stream, buffer, offset, values)` for the trajectories that each share holds.
    template <class Byte, class Transfer>
    void copy(const Field& field, std::size_t first, std::span<Byte> values, Transfer transfer) {
        const std::size_t bytes = trajectory_bytes(field->components);
        shares_.each([&](GridShare& share) {
            const Team::Part part = share.queue.part();
            const std::size_t begin = std::max(first, part.first),
                              end = std::min(first + values.size() / bytes, part.end());
            if (begin >= end) return;
            share.queue.send();
            transfer(share.stream, share.queue.buffer_of(field), (begin - part.first) * bytes,
                     values.subspan((begin - first) * bytes, (end - begin) * bytes));
        });
    }

    const GridLayout& layout_;
    Team team_;
    Workers<GridShare> shares_;
    std::vector<std::vector<double>> collected_;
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
