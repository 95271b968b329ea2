#include "models/pulse/device/hankel.hpp"

#include "models/pulse/device/transfers.hpp"

namespace orrery::pulse {
namespace {

constexpr std::size_t radii_a_tile = 32, radii_a_block = 16, rows_of_threads = 8;

}  // namespace

DeviceHankel::DeviceHankel(const DeviceLayout& layout, const Target& target, KernelBatch& kernels)
    : layout_(layout),
      stream_(*target.stream),
      matrix_(upload_reals(stream_, layout.space.plane.hankel(), layout.precision)) {
    if (target.uses_vendor_library) return;
    // The large tile moves less memory for each product, but a small beam has too few of them to fill a card. Both add
    // their terms in the same order.
    if (groups(layout.space.components) < 2 * stream_.device().limits().multiprocessors) {
        columns_ = 8;
        own_times_ = 2;
    }
    KernelSource source = layout.source(rows_of_threads * columns_);
    source.shared_complexes = radii_a_block * (columns_ * own_times_ + radii_a_tile / 2);
    kernels.add(source.define("OWN_TIMES", own_times_).include("models/pulse/device/hankel.kernel"), kernel_);
}

std::size_t DeviceHankel::groups(std::size_t components) const {
    return components * divide_up(layout_.times, columns_ * own_times_) * divide_up(layout_.points, radii_a_tile);
}

void DeviceHankel::transform(const Buffer& to, const Buffer& from, std::size_t components) const {
    if (!kernel_) {
        stream_.multiply_by_vendor(to, from, matrix_,
                                   {components, layout_.points, 2 * layout_.times, layout_.precision});
        return;
    }
    // Were a driver not to unroll the kernel's loops, each radius would count for some 20 iterations.
    constexpr std::size_t iterations_a_block = 20 * radii_a_block;
    stream_.launch_in_parts(kernel_, groups(components), {{"to", to}, {"from", from}, {"matrix", matrix_}},
                            {divide_up(layout_.points, radii_a_block), iterations_a_block});
}

}  // namespace orrery::pulse
