#include "models/series/device_windows.hpp"

#include <algorithm>
#include <bit>
#include <iterator>

#include "models/series/wide_windows.hpp"

namespace orrery::series {
namespace {

// As in products.kernel.
constexpr std::size_t product_threads = 32, product_side = 8, product_stretch = product_threads * product_side;

KernelSource products_source(const Target& target) {
    constexpr std::size_t chunk = 128;
    const std::size_t parts = target.precision == Precision::float64 ? 1 : 3;
    KernelSource source{.workgroup = product_threads,
                        .shared_complexes = (chunk + parts * (product_stretch + chunk + product_side)) / 2};
    return series_source(target, source.define("SIDE", product_side).define("CHUNK", chunk),
                         "models/series/products.kernel");
}

/// False for a GPU without float64, and for the further GPUs of a team.
bool has_wide_copy(const Target& target, const Windows& windows) {
    return windows.on_device && windows.on_device->is_on(target);
}

/// In float32 each sample is split into three floats of at most 18 bits, so that differences of samples are exact.
Buffer samples_on(const Target& target, const Windows& windows) {
    const std::span samples(&windows.samples[0], windows.count() + windows.length - 1);
    if (target.precision == Precision::float64) {
        return has_wide_copy(target, windows) ? windows.on_device->samples()
                                              : target.stream->allocate_from(std::as_bytes(samples));
    }
    return uploaded_items<std::array<float, 3>>(*target.stream, samples.size(), [&](std::size_t k) {
        // Only a flat stretch between gaps can be this large.
        const double sample = std::clamp(samples[k], -1e37, 1e37);
        const auto leading = [&](unsigned bits) {
            return std::bit_cast<double>(std::bit_cast<std::uint64_t>(sample) >> (53 - bits) << (53 - bits));
        };
        return std::array{static_cast<float>(leading(18)), static_cast<float>(leading(36) - leading(18)),
                          static_cast<float>(sample - leading(36))};
    });
}

Buffer terms_on(const Target& target, const Windows& windows) {
    if (has_wide_copy(target, windows)) return windows.on_device->terms(target.precision);
    return with_real_type(target.precision, [&]<class T>(T) {
        return uploaded_items<std::array<T, 4>>(*target.stream, windows.count(), [&](std::size_t i) {
            return std::array{static_cast<T>(windows.df(i)), static_cast<T>(windows.dg(i)),
                              static_cast<T>(windows.inverse_norm[i]), static_cast<T>(windows.mean[i])};
        });
    });
}

/// `list` takes the place of the restarts. Each offset applies to the next `runs_per_offset` entries, cyclically.
Buffer products_of_listed(const Target& target, const DeviceWindows& own, const DeviceWindows& other,
                          const Buffer& list, const ProductRuns& runs, std::size_t runs_per_offset) {
    constexpr std::size_t iterations_per_sample = 16;  // If the driver unrolls nothing.
    Stream& stream = *target.stream;
    const std::size_t count = runs.offsets.size() * runs_per_offset;
    Buffer products =
        stream.allocate(std::bit_ceil(std::max<std::size_t>(count * runs.run, 1)) * real_bytes(target.precision));
    stream.launch_in_parts(own.products, count * divide_up(runs.run, product_stretch),
                           {{"own_samples", own.samples},
                            {"own_terms", own.terms},
                            {"other_samples", other.samples},
                            {"other_terms", other.terms},
                            {"own_list", list},
                            {"offsets", uploaded(stream, runs.offsets)},
                            {"products", products},
                            {"other_count", other.count},
                            {"window", own.length},
                            {"first_listed", runs.first_restart},
                            {"listed", runs.restarts},
                            {"runs_per_offset", runs_per_offset},
                            {"run", runs.run},
                            {"from_own", std::size_t{runs.from_restart}},
                            {"descend", std::size_t{runs.descend}}},
                           {own.length, iterations_per_sample});
    return products;
}

}  // namespace

std::vector<double> downloaded_reals(const Target& target, const Buffer& buffer, std::size_t first, std::size_t count) {
    const std::size_t bytes = real_bytes(target.precision);
    return widened_from(target.precision, downloaded<std::byte>(*target.stream, buffer, first * bytes, count * bytes));
}

KernelSource series_source(const Target& target, KernelSource source, std::string_view path) {
    source.precision = target.precision;
    return source.include("models/series/windows.kernel").include(path);
}

void compile_kernels(const Target& target, std::vector<KernelSource> sources) {
    sources.push_back(products_source(target));
    if (WideWindows::can_be_on(target))
        std::ranges::move(WideWindows::sources(target.precision), std::back_inserter(sources));
    target.stream->device().kernels(sources);
}

KernelSource tile_source() {
    KernelSource source{.workgroup = tile_width / tile_side,
                        .shared_complexes = 2 * (2 * chunk_rows + tile_width + tile_side)};
    return source.define("SIDE", tile_side).define("CHUNK", chunk_rows).include("models/series/tile.kernel");
}

std::size_t tile_rows_for(const Target& target, std::size_t window, std::size_t most) {
    return rows_between_restarts(window,
                                 std::min(target.stream->device().limits().items_per_launch(iterations_per_row), most));
}

DeviceWindows::DeviceWindows(const Target& target, const Windows& windows, std::size_t tile_rows)
    : count(windows.count()),
      length(windows.length),
      samples(samples_on(target, windows)),
      terms(terms_on(target, windows)),
      products(target.stream->device().kernel(products_source(target))) {
    list_restarts(target, windows, tile_rows);
}

DeviceWindows DeviceWindows::without_tiles(const Target& target, const Windows& windows) const {
    DeviceWindows plain = *this;
    plain.list_restarts(target, windows, 0);
    return plain;
}

void DeviceWindows::list_restarts(const Target& target, const Windows& windows, std::size_t tile_rows) {
    std::vector<std::uint32_t> tops;
    for (std::size_t i = 0; tile_rows > 0 && i < count; i += tile_rows) tops.push_back(static_cast<std::uint32_t>(i));
    restarts.clear();
    std::ranges::set_union(windows.restarts, tops, std::back_inserter(restarts));
    std::vector<std::uint32_t> counts;
    counts.reserve(count + 1);
    for (std::uint32_t k = 0; k <= restarts.size(); ++k)
        counts.resize((k < restarts.size() ? restarts[k] : count) + 1, k);
    restart_list = uploaded(*target.stream, restarts);
    restart_counts = uploaded(*target.stream, counts);
}

std::size_t DeviceWindows::restarts_before(std::size_t window) const {
    return static_cast<std::size_t>(std::ranges::lower_bound(restarts, window) - restarts.begin());
}

Buffer direct_products(const Target& target, const DeviceWindows& own, const DeviceWindows& other,
                       const ProductRuns& runs) {
    return products_of_listed(target, own, other, own.restart_list, runs, runs.restarts);
}

Buffer direct_products(const Target& target, const DeviceWindows& own, const DeviceWindows& other,
                       const std::vector<std::uint32_t>& windows, const std::vector<std::uint32_t>& offsets,
                       std::size_t run) {
    return products_of_listed(target, own, other, uploaded(*target.stream, windows),
                              {0, windows.size(), run, offsets, true}, 1);
}

}  // namespace orrery::series
