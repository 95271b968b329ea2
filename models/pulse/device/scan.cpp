#include "models/pulse/device/scan.hpp"

#include <algorithm>
#include <bit>

namespace orrery::pulse {

DeviceScan::DeviceScan(const DeviceLayout& layout, Stream& stream, KernelBatch& kernels)
    : layout_(layout), stream_(stream) {
    const DeviceLimits& limits = stream.device().limits();
    const auto workgroup =
        std::clamp<std::size_t>(std::bit_ceil(layout.times), 32, std::min<std::size_t>(limits.workgroup, 256));
    // A shorter chunk would not repay the second launch, and a longer one would loop for too long. The number of shots
    // plays no part, so that the size of a batch changes no bit.
    constexpr std::size_t fewest_rounds = 4, most_rounds = 256;
    const std::size_t filling = layout.times * layout.points / (2 * limits.multiprocessors * workgroup);
    chunk_ = std::min(std::clamp(filling, fewest_rounds, most_rounds) * workgroup, layout.times);
    groups_ = layout.shots * layout.points * divide_up(layout.times, chunk_);
    totals_ = stream.allocate(groups_ * real_bytes(layout.precision));

    KernelSource source = layout.source(workgroup);
    source.shared_complexes = workgroup / layout.lanes;
    source.define("CHUNK", chunk_).include_lanes(layout.lanes).include("models/pulse/device/scan.kernel");
    kernels.add(std::move(source), kernel_);
}

void DeviceScan::run(const Buffer& work, uint row, bool is_sum) const {
    const std::size_t threads = kernel_->source.workgroup;
    const auto launch = [&](bool finds_totals) {
        stream_.launch(kernel_, groups_,
                       {{"work", work},
                        {"totals", totals_},
                        {"row", row},
                        {"is_sum", std::size_t{is_sum}},
                        {"finds_totals", std::size_t{finds_totals}}},
                       (divide_up(chunk_, threads) + 1) * (threads / layout_.lanes + 8));
    };
    if (chunk_ < layout_.times) launch(true);
    launch(false);
}

}  // namespace orrery::pulse
