#include "models/pulse/device/device_plane.hpp"

#include "compute/device/device_grid.hpp"

namespace orrery::pulse {
namespace {

constexpr std::size_t workgroup = 128;

}  // namespace

DevicePlane::DevicePlane(const DeviceLayout& layout, const Target& target)
    : layout_(layout), stream_(*target.stream), uses_vendor_library_(target.uses_vendor_library) {
    const Plane& plane = layout.space.plane;
    Device& device = stream_.device();
    std::vector<double> shares;
    for (const std::size_t mode : layout.kappa_at) shares.push_back(plane.on_axis[mode]);
    on_axis_ = stream_.allocate_from(rounded_to(layout.precision, shares));
    marginals_ = device.kernel(layout.source(workgroup).include("models/pulse/device/marginals.kernel"));
    if (plane.geometry != Geometry::radial) return;

    KernelSource source = layout.source(workgroup);
    source.shared_complexes = 1280;
    hankel_ = device.kernel(source.include("models/pulse/device/hankel.kernel"));
    matrix_ = stream_.allocate_from(rounded_to(layout.precision, plane.hankel()));
}

void DevicePlane::hankel_transform(const Buffer& to, const Buffer& from, std::size_t components) const {
    if (uses_vendor_library_) {
        stream_.multiply_by_vendor(to, from, matrix_,
                                   {components, layout_.points, 2 * layout_.times, layout_.precision});
        return;
    }
    // Were a driver not to unroll the kernel's loops, each of 16 radii would count for some 20 iterations.
    constexpr std::size_t radii_a_block = 16, iterations_a_block = 20 * radii_a_block;
    stream_.launch_in_parts(
        hankel_, components * divide_up<std::size_t>(layout_.times, 64) * divide_up<std::size_t>(layout_.points, 32),
        {{"to", to}, {"from", from}, {"matrix", matrix_}},
        {divide_up(layout_.points, radii_a_block), iterations_a_block});
}

Marginals DevicePlane::marginals(const Buffer& field, Domain domain) const {
    // Three for each thread of `marginals.kernel`.
    const auto partial_sums = [&](bool over_plane) {
        constexpr std::size_t terms_a_thread = 128;
        const std::size_t parts = divide_up(over_plane ? layout_.points : layout_.times, terms_a_thread);
        const std::size_t threads = parts * (over_plane ? layout_.space.components * layout_.times : layout_.points);
        const Buffer sums = stream_.allocate(3 * threads * real_bytes(wide_precision(stream_)));
        stream_.launch(marginals_, divide_up(threads, workgroup),
                       {{"field", field},
                        {"on_axis", on_axis_},
                        {"sums", sums},
                        {"over_plane", std::size_t{over_plane}},
                        {"parts", parts}});
        return download_wide(stream_, sums, 3 * threads);
    };
    const std::size_t times = layout_.times, row = layout_.space.components * times;
    Marginals found{std::vector<double>(row), Numbers(row), std::vector<double>(layout_.points),
                    std::vector<double>(layout_.points)};
    const std::vector<double> over_plane = partial_sums(true), over_time = partial_sums(false);
    for (std::size_t k = 0; k < over_plane.size() / 3; ++k) {
        const std::size_t index =
            k % row - k % times + (domain == Domain::samples ? k % times : layout_.mode_at[k % times]);
        found.by_index[index] += over_plane[3 * k];
        found.on_axis[index] += Number(over_plane[3 * k + 1], over_plane[3 * k + 2]);
    }
    for (std::size_t k = 0, parts = over_time.size() / 3 / layout_.points; k < over_time.size() / 3; ++k) {
        const std::size_t point = domain == Domain::modes ? layout_.kappa_at[k / parts] : k / parts;
        found.by_point[point] += over_time[3 * k];
        found.peaks[point] = std::max(found.peaks[point], over_time[3 * k + 1]);
    }
    return found;
}

}  // namespace orrery::pulse
