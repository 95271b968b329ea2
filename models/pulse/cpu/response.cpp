#include "models/pulse/cpu/response.hpp"

namespace orrery::pulse {

Response::Response(const Medium& medium, const cpu::RowTransform& row, std::size_t spread, Precision precision)
    : kernels_(step_kernels(precision)),
      precision_(precision),
      length_(row.length()),
      places_(row.places()),
      instant_(medium.instant) {
    for (const Numbers& response : medium.responses)
        filters_.emplace_back(response, spread, precision,
                              filters_.empty() || filters_.size() + 1 < medium.responses.size());
}

Response::Room Response::make_room() const {
    const auto from = [&](std::size_t filters) {
        return filters_.size() >= filters ? cpu::RealVectors(places_, precision_) : cpu::RealVectors();
    };
    std::size_t scratch_bytes = 0;
    for (const cpu::RowFilter& filter : filters_) scratch_bytes = std::max(scratch_bytes, filter.scratch_bytes());
    return {from(1), from(2), from(2), from(3), from(1), AlignedMemory(scratch_bytes)};
}

double Response::apply(cpu::Line x, cpu::Line y, const std::byte* strength, double g, const Room& room) const {
    const ResponseLines lines{x, y, room.s0.at(), room.s1.at(), room.s2.at(), room.s3.at(), strength, instant_.data()};
    if (!filters_.empty()) {
        kernels_.stokes(lines, length_);
        const std::array<cpu::Line, 3> signals{{{lines.s0, room.spare.at()},
                                                {lines.s1, filters_.size() == 2 ? lines.s2 : room.spare.at()},
                                                {lines.s2, lines.s3}}};
        for (std::size_t k = 0; k < filters_.size(); ++k) filters_[k].run(signals[k], room.scratch.data());
    }
    return kernels_.polarise(lines, length_, g);
}

}  // namespace orrery::pulse
