#include "models/series/wide_windows.hpp"

#include <algorithm>
#include <bit>

#include "models/series/device_windows.hpp"

namespace orrery::series {
namespace {

/// Sums are taken in stages of this many samples, which keeps long ones accurate. A launch takes whole stages.
constexpr std::size_t samples_per_stage = 64, wide_threads = 128;

/// As in distances.kernel.
constexpr std::size_t each_window = UINT32_MAX;

KernelSource wide_source(const std::string& name, Precision precision = Precision::float64) {
    KernelSource source{.precision = precision, .workgroup = wide_threads};
    return source.define("STAGE", samples_per_stage)
        .include("models/series/states.kernel")
        .include("models/series/" + name + ".kernel");
}

}  // namespace

std::vector<KernelSource> WideWindows::sources(Precision precision) {
    return {wide_source("moments"), wide_source("terms", precision), wide_source("distances")};
}

WideWindows::WideWindows(Stream& stream, const Windows& windows, std::span<double> means, std::span<double> norms)
    : stream_(stream),
      count_(windows.count()),
      length_(windows.length),
      samples_(stream.allocate_from(std::as_bytes(std::span(&windows.samples[0], count_ + length_ - 1)))),
      states_(stream.allocate(round_up(count_, sizeof(std::uint32_t)))),
      means_(stream.allocate(means.size_bytes())),
      inverse_norms_(stream.allocate(norms.size_bytes())) {
    stream.upload(states_, 0, std::as_bytes(std::span(windows.states)));
    const Buffer own_norms = stream.allocate(norms.size_bytes());
    stream.launch_in_parts(stream.device().kernel(wide_source("moments")), divide_up(count_, wide_threads),
                           {{"samples", samples_},
                            {"states", states_},
                            {"means", means_},
                            {"norms", own_norms},
                            {"inverse_norms", inverse_norms_},
                            {"count", count_},
                            {"window", length_}},
                           {2 * divide_up(length_, samples_per_stage), samples_per_stage + 2});
    stream.download({{&means_, 0, std::as_writable_bytes(means)}, {&own_norms, 0, std::as_writable_bytes(norms)}});
}

Buffer WideWindows::terms(Precision precision) const {
    Buffer terms = stream_.allocate(4 * count_ * real_bytes(precision));
    stream_.launch(stream_.device().kernel(wide_source("terms", precision)), divide_up(count_, wide_threads),
                   {{"samples", samples_},
                    {"states", states_},
                    {"means", means_},
                    {"inverse_norms", inverse_norms_},
                    {"terms", terms},
                    {"count", count_},
                    {"window", length_}});
    return terms;
}

void WideWindows::distances_to(const WideWindows& other, std::span<const std::int64_t> neighbours,
                               std::span<double> found) const {
    const Buffer list = uploaded_items<std::uint32_t>(
        stream_, count_, [&](std::size_t i) { return static_cast<std::uint32_t>(neighbours[i]); });
    stream_.download(distances(other, list, each_window, HUGE_VAL), 0, std::as_writable_bytes(found));
}

std::vector<Match> WideWindows::matches(std::size_t start, const WideWindows& other, double radius) const {
    std::vector<Match> near;
    const auto take = [&](std::size_t offset, std::span<const std::byte> piece) {
        const std::span found(reinterpret_cast<const double*>(piece.data()), piece.size() / sizeof(double));
        for (std::size_t k = 0; k < found.size(); ++k) {
            if (found[k] <= radius) near.emplace_back(found[k], offset / sizeof(double) + k);
        }
    };
    const Buffer all = distances(other, {}, start, radius);
    stream_.download_in_pieces(all, all.size(), take, sizeof(double));
    return near;
}

// A distance beyond `radius` may come out too small, but is still beyond it.
Buffer WideWindows::distances(const WideWindows& other, const Buffer& neighbours, std::size_t start,
                              double radius) const {
    const std::size_t count = start == each_window ? count_ : other.count_;
    const auto most = static_cast<float>(std::min(1.001 * radius * radius / static_cast<double>(length_), 8.0));
    Buffer found = stream_.allocate(count * sizeof(double));
    stream_.launch_in_parts(stream_.device().kernel(wide_source("distances")), divide_up(count, wide_threads),
                            {{"own_samples", samples_},
                             {"own_means", means_},
                             {"own_scales", inverse_norms_},
                             {"other_samples", other.samples_},
                             {"other_means", other.means_},
                             {"other_scales", other.inverse_norms_},
                             {"neighbours", neighbours},
                             {"distances", found},
                             {"count", count},
                             {"other_count", other.count_},
                             {"window", length_},
                             {"start", start},
                             {"most_bits", std::size_t{std::bit_cast<std::uint32_t>(most)}}},
                            {divide_up(length_, samples_per_stage), samples_per_stage + 2});
    return found;
}

}  // namespace orrery::series
