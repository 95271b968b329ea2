#include <sndfile.h>

#include <utility>

#include "app/data/formats/formats.hpp"

namespace orrery {
namespace {

/// libsndfile reads what remains of a truncated file and only logs the mismatch, as in "data : 800 (should be 300)". A
/// recorder that writes to a pipe leaves the length at its maximum, which is not a truncation.
bool is_cut_off(SNDFILE* file) {
    std::string log(16384, '\0');
    sf_command(file, SFC_GET_LOG_INFO, log.data(), static_cast<int>(log.size()) - 1);
    const std::size_t at = log.find("\ndata : ");
    if (at == std::string::npos) return false;
    char* end = nullptr;
    const long long declared = std::strtoll(&log[at + 8], &end, 10);
    return std::string_view(end).starts_with(" (should be") && declared > 0 && declared < 0x7FFF0000;
}

}  // namespace

StoredTable read_sound(const std::filesystem::path& path, DataReport& report) {
    SF_INFO file_info{};
    const std::unique_ptr<SNDFILE, int (*)(SNDFILE*)> file(sf_open(path.c_str(), SFM_READ, &file_info), sf_close);
    if (!file || file_info.samplerate <= 0 || file_info.frames < 0)
        throw InputError("it cannot be read as a sound file", "Check that it is complete, and save it as WAV or FLAC.");
    // Read in blocks, since a damaged header may declare any length.
    const auto channels = static_cast<std::size_t>(file_info.channels);
    StoredTable table{Array(ElementType::float64, {0, channels})};
    std::vector<double> block(divide_up<std::size_t>(1U << 16U, channels) * channels);
    for (sf_count_t count = 0; (count = sf_read_double(file.get(), block.data(), std::ssize(block))) > 0;) {
        const auto bytes = std::as_bytes(std::span(block).first(static_cast<std::size_t>(count)));
        require_data_memory(1.5 * static_cast<double>(table.numbers.bytes.size() + bytes.size()));
        table.numbers.bytes.insert(table.numbers.bytes.end(), bytes.begin(), bytes.end());
    }
    table.numbers.shape[0] = table.numbers.size() / channels;
    if (is_cut_off(file.get()) ||
        (file_info.frames != SF_COUNT_MAX && std::cmp_not_equal(table.numbers.shape[0], file_info.frames)))
        throw InputError("its header declares more samples than it holds",
                         "The file is cut off or damaged: copy it again.");
    if (file_info.channels == 1) table.numbers.shape.pop_back();
    report.info.sample_rate = file_info.samplerate;
    return table;
}

}  // namespace orrery
