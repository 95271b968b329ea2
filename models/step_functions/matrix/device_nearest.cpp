#include "models/step_functions/matrix/device_nearest.hpp"

#include <algorithm>
#include <bit>

namespace orrery::step_functions {
namespace {

constexpr std::size_t selecting_lanes = 32;

/// A strip ends once a thread has this many entries to scan.
constexpr std::size_t turns_per_strip = 256;

/// Per entry and per rank in `nearest.kernel`, if the driver unrolls nothing.
constexpr std::size_t iterations_per_turn = 8, iterations_per_rank = 64;

}  // namespace

KernelSource DeviceNearest::source(const Setup& setup, Precision precision) {
    KernelSource source{.precision = Precision::float32, .workgroup = selecting_lanes};
    return source.define("WORDS", real_bytes(precision) / 4)
        .define("SYMMETRIC", setup.is_symmetric() ? 1 : 0)
        .include_lanes(selecting_lanes)
        .include("models/step_functions/matrix/pieces.kernel")
        .include("models/step_functions/matrix/nearest.kernel");
}

void DeviceNearest::add_block(Span rows, Span columns, std::size_t first_entry) {
    const std::uint32_t first = word(first_entry), width = word(columns.count);
    segments_[rows].push_back({first, width, 1, word(columns.first), width, 0});
    if (setup_.is_symmetric()) segments_[columns].push_back({first, 1, width, word(rows.first), word(rows.count), 1});
}

DeviceNearest::Strips DeviceNearest::cut_strips() const {
    Strips strips;
    for (const auto& [own, segments] : segments_) {
        for (auto next = segments.begin(); next != segments.end();) {
            const std::size_t first = strips.segments.size();
            std::size_t turns = 0, others = 0;
            for (; next != segments.end() && turns < turns_per_strip; ++next) {
                strips.segments.push_back(*next);
                turns += divide_up<std::size_t>(next->others, selecting_lanes);
                others += next->others;
            }
            const std::size_t ranks = std::min(setup_.neighbours, others);
            strips.records.push_back({word(strips.groups), word(strips.results), word(ranks), word(own.first),
                                      word(first), word(strips.segments.size())});
            strips.groups += own.count;
            strips.results += own.count * ranks;
            strips.max_turns = std::max(strips.max_turns, turns);
        }
    }
    return strips;
}

void DeviceNearest::select(Stream& stream, const std::shared_ptr<const Kernel>& kernel, const Buffer& entries,
                           const Allocate& allocate, std::vector<NearEntry>& found) const {
    const Strips strips = cut_strips();
    const auto uploaded = [&](const auto& table) {
        Buffer buffer = allocate(std::span(table).size_bytes());
        stream.upload(buffer, 0, std::as_bytes(std::span(table)));
        return buffer;
    };
    std::vector<std::uint32_t> words(strips.results * (words_ + 1));
    const Buffer results = allocate(std::span(words).size_bytes());
    stream.launch_in_parts(kernel, strips.groups,
                           {{"entries", entries},
                            {"strips", uploaded(strips.records)},
                            {"segments", uploaded(strips.segments)},
                            {"results", results},
                            {"strip_count", strips.records.size()}},
                           {setup_.neighbours, strips.max_turns * iterations_per_turn + iterations_per_rank});
    stream.download(results, 0, std::as_writable_bytes(std::span(words)));

    found.reserve(found.size() + strips.results);
    auto strip = strips.records.begin();
    for (std::size_t k = 0; k < strips.results; ++k) {
        if (strip + 1 != strips.records.end() && strip[1].first_result == k) ++strip;
        const std::uint32_t* const result = &words[k * (words_ + 1)];
        if (result[words_] == UINT32_MAX) continue;
        const double distance = words_ == 1 ? std::bit_cast<float>(result[0])
                                            : std::bit_cast<double>(std::uint64_t{result[1]} << 32U | result[0]);
        found.push_back({strip->first_own + word(k - strip->first_result) / strip->ranks, result[words_], distance});
    }
}

}  // namespace orrery::step_functions
