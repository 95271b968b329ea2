#include "models/step_functions/matrix/packed_functions.hpp"

#include "compute/cpu/threads.hpp"

namespace orrery::step_functions {

PackedFunctions::PackedFunctions(const Setup& setup, const Scaling& scaling, Precision precision)
    : scaling_(scaling),
      step_bytes_(2 * real_bytes(precision)),
      first_column_(setup.is_symmetric() ? 0 : setup.functions.count) {
    const auto add = [&](const Collection& functions) {
        for (std::size_t k = 0; k < functions.size(); ++k)
            starts_.push_back(starts_.back() + functions[k].within(setup.domain).times.size() + 1);
    };
    add(setup.functions.collection());
    if (setup.against) add(setup.against->collection());
}

std::size_t PackedFunctions::bytes(Side side, Span functions) const {
    return (starts_[first_of(side) + functions.end()] - starts_[first_of(side) + functions.first]) * step_bytes_;
}

void PackedFunctions::upload(Side side, Span functions, Stream& stream, const Buffer& to, std::size_t offset) const {
    const auto fill = [&](std::size_t done, std::span<std::byte> piece) {
        const std::size_t first = starts_[first_of(side) + functions.first] + done / step_bytes_,
                          count = piece.size() / step_bytes_;
        cpu::parallel_for(count, 2 * count, [&](std::size_t begin, std::size_t end, std::size_t) {
            auto k = static_cast<std::size_t>(std::ranges::upper_bound(starts_, first + begin) - starts_.begin()) - 1;
            for (std::size_t at = first + begin; at < first + end; at = starts_[++k]) {
                const Span steps{at - starts_[k], std::min(starts_[k + 1], first + end) - at};
                scaling_.pack(side, k - first_of(side), steps, &piece[(at - first) * step_bytes_]);
            }
        });
    };
    stream.upload_in_pieces(to, offset, bytes(side, functions), fill, step_bytes_);
}

std::vector<PackedFunctions::Record> PackedFunctions::records(Side side, Span functions) const {
    const std::size_t* const starts = &starts_[first_of(side) + functions.first];
    std::vector<Record> records(functions.count);
    for (std::uint32_t k = 0; k < records.size(); ++k)
        records[k] = {word(starts[k] - starts[0]), word(starts[k + 1] - starts[k] - 1), k};
    std::ranges::stable_sort(records, std::greater(), &Record::breakpoints);
    return records;
}

}  // namespace orrery::step_functions
