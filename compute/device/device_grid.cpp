#include "compute/device/device_grid.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "compute/device/device_program.hpp"
#include "compute/device/grid_share.hpp"
#include "compute/workers.hpp"

namespace orrery {
namespace {

struct DeviceField : FieldStorage {
    using FieldStorage::FieldStorage;
    [[nodiscard]] std::vector<FieldPart> parts() const override { return shares; }
    [[nodiscard]] const Buffer* buffer() const override { return buffers.data(); }

    std::vector<Buffer> buffers;
    std::vector<FieldPart> shares;
};

/// Giving a device work does not wait, so the shares take turns at that, and have threads only for what does.
class DeviceGrid : public GridBackend {
public:
    DeviceGrid(const GridLayout& layout, const Target& target)
        : layout_(layout), team_(target, layout.trajectories), shares_(team_, [&](const Target&, std::size_t member) {
              return std::make_unique<GridShare>(layout, team_, member);
          }) {
        for (const auto& share : shares_) queues_.push_back(&share->queue());
    }

    Field allocate(std::size_t components) override {
        auto field = std::make_shared<DeviceField>(components);
        field->buffers.reserve(shares_.size());
        for (const CallQueue* queue : queues_) {
            const auto [first, count] = queue->part();
            field->buffers.push_back(queue->stream().allocate(count * trajectory_bytes(components)));
            field->shares.push_back({&queue->stream(), &field->buffers.back(), first, count});
        }
        return field;
    }

    Variables variables(std::size_t count, std::vector<double> values) override {
        auto made = std::make_shared<DeviceVariables>(count, std::move(values));
        for (const CallQueue* queue : queues_) {
            const auto own = std::span(made->values).subspan(queue->part().first * count, queue->part().count * count);
            made->buffers.push_back(upload_wide(queue->stream(), own));
        }
        return made;
    }

    Pointwise compile(Hoisted graph) override {
        return std::make_shared<DeviceProgram>(std::move(graph), queues_, false);
    }
    Pointwise compile_update(Hoisted graph) override {
        return std::make_shared<DeviceProgram>(std::move(graph), queues_, true);
    }

    void pass(const Field& field, std::size_t axis, std::span<const PassStep> steps) override {
        for (const auto& share : shares_) share->pass(field, axis, steps);
    }

    void assign(const Field& target, const Pointwise& f, std::span<const Field> inputs, const Call& call) override {
        for (const auto& share : shares_) share->assign(target, f, inputs, call);
    }

    void update(const Variables& variables, const Pointwise& f, std::span<const std::size_t> targets) override {
        for (const auto& share : shares_) share->update(variables, f, targets);
    }

    void reduce(const Pointwise& f, std::size_t sums, std::span<const Field> inputs, const Call& call,
                std::optional<std::size_t> first_variable) override {
        for (const auto& share : shares_) share->reduce(f, sums, inputs, call, first_variable);
    }

    std::vector<std::vector<double>> collect(const Variables& fetched) override {
        shares_.each([&](GridShare& share) { share.collect(fetched); });
        std::vector<std::vector<double>> results(shares_[0].collected().size());
        for (const auto& share : shares_) {
            for (std::size_t k = 0; k < results.size(); ++k)
                std::ranges::copy(share->collected()[k], std::back_inserter(results[k]));
        }
        return results;
    }

    // In turn, so that the order of the sum is that of one device.
    void add_trajectories(const Pointwise& f, std::span<const Field> inputs, std::size_t count, bool along_z,
                          TrajectorySums& totals) override {
        for (const auto& share : shares_) {
            const Team::Part part = share->queue().part();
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
        for (const auto& share : shares_) share->queue().send();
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
            const Team::Part part = share.queue().part();
            const std::size_t begin = std::max(first, part.first),
                              end = std::min(first + values.size() / bytes, part.end());
            if (begin >= end) return;
            share.queue().send();
            transfer(share.queue().stream(), share.queue().buffer_of(field), (begin - part.first) * bytes,
                     values.subspan((begin - first) * bytes, (end - begin) * bytes));
        });
    }

    const GridLayout& layout_;
    Team team_;
    Workers<GridShare> shares_;
    std::vector<CallQueue*> queues_;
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
