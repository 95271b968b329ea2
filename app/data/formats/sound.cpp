#include <sndfile.h>

#include <utility>

#include "app/data/formats/formats.hpp"

namespace orrery {
namespace {

/// libsndfile takes what there is of a file that is cut off, and only logs that, as in "data : 800 (should be 300)".
/// A recorder that writes to a pipe leaves the length at its largest.
bool is_cut_off(SNDFILE* file) {
    std::string log(16384, '\0');
    sf_command(file, SFC_GET_LOG_INFO, log.data(), static_cast<int>(log.size()) - 1);
    const std::size_t at = log.find("\ndata : ");
    if (at == std::string::npos) return false;
    char* end = nullptr;
    const long long promised = std::strtoll(&log[at + 8], &end, 10);
    return std::string_view(end).starts_with(" (should be") && promised > 0 && promised < 0x7FFF0000;
}

}  // namespace

StoredTable read_sound(const std::filesystem::path& path, DataReport& report) {
    SF_INFO facts{};
    const std::unique_ptr<SNDFILE, int (*)(SNDFILE*)> file(sf_open(path.c_str(), SFM_READ, &facts), sf_close);
    if (!file || facts.samplerate <= 0 || facts.frames < 0)
        throw InputError("it cannot be read as a sound file", "Check that it is whole, and save it as WAV or FLAC.");
    // Block by block, since a damaged header may promise any length.
    const auto channels = static_cast<std::size_t>(facts.channels);
    StoredTable table{Array(ElementType::float64, {0, channels})};
    std::vector<double> block(divide_up<std::size_t>(1U << 16U, channels) * channels);
    for (sf_count_t count = 0; (count = sf_read_double(file.get(), block.data(), std::ssize(block))) > 0;) {
        const auto bytes = std::as_bytes(std::span(block).first(static_cast<std::size_t>(count)));
        require_room_for(1.5 * static_cast<double>(table.numbers.bytes.size() + bytes.size()));
        table.numbers.bytes.insert(table.numbers.bytes.end(), bytes.begin(), bytes.end());
    }
    table.numbers.shape[0] = table.numbers.size() / channels;
    if (is_cut_off(file.get()) ||
        (facts.frames != SF_COUNT_MAX && std::cmp_not_equal(table.numbers.shape[0], facts.frames)))
        throw InputError("its header promises more samples than it holds",
                         "The file is cut off or damaged: copy it again.");
    if (facts.channels == 1) table.numbers.shape.pop_back();
    report.info.sample_rate = facts.samplerate;
    return table;
}

}  // namespace orrery
