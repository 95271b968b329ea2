#include "models/pulse/cpu/response.hpp"

#include <mutex>

#include "models/pulse/engine/engine.hpp"

namespace orrery::pulse {

Response::Response(const Equation& equation, const Strips& strips)
    : strips_(strips),
      kernels_(step_kernels(strips.precision)),
      instant_(equation.instant),
      strength_(strips.lay(strips.points, [&](std::size_t point) { return equation.strength[point]; })) {
    if (equation.carrier) {
        mixing_ = equation.carrier->mixing;
        quadratic_ = strips.lay(strips.points, [&](std::size_t point) { return equation.carrier->quadratic[point]; });
    }
    for (const Numbers& response : equation.responses)
        filters_.emplace_back(response, strips.spread, strips.precision,
                              filters_.empty() || filters_.size() + 1 < equation.responses.size());
    std::vector<bool> is_edge;
    for (const std::size_t sample : strips.row.samples())
        is_edge.push_back(sample != Arrangement::nothing && is_at_edge(sample, strips.grid.points));
    time_edge_ = {is_edge, strips.precision};
}

Response::Room Response::make_room() const {
    const auto from = [&](std::size_t filters) {
        return filters_.size() >= filters ? cpu::RealVectors(strips_.row.places(), strips_.precision)
                                          : cpu::RealVectors();
    };
    std::size_t scratch_bytes = 0;
    for (const cpu::RowFilter& filter : filters_) scratch_bytes = std::max(scratch_bytes, filter.scratch_bytes());
    return {from(1), from(2), from(2), from(3), from(1), AlignedMemory(scratch_bytes)};
}

template <class Work>
void Response::for_parts(const ResponseLines& lines, Work work) const {
    const std::size_t length = strips_.row.length(), vector = strips_.lanes * real_bytes(strips_.precision),
                      operations = strips_.is_shared ? cpu::operations_if_shared(length, vector) : 0;
    if (operations == 0) {
        work(lines, length);
        return;
    }
    cpu::parallel_for(length, operations, [&](std::size_t first, std::size_t end, std::size_t) {
        ResponseLines part = lines;
        for (std::byte** start : {&part.x.re, &part.x.im, &part.y.re, &part.y.im, &part.s0, &part.s1, &part.s2,
                                  &part.s3, &part.carrier.re, &part.carrier.im}) {
            if (*start != nullptr) *start += first * vector;
        }
        work(part, end - first);
    });
}

Sighting Response::apply(const Lines& field, std::size_t strip, const Moment& moment, const Room& room) const {
    const std::size_t lanes = strip * strips_.lanes;
    const ResponseLines lines{field[0],
                              field[1],
                              room.s0.at(),
                              room.s1.at(),
                              room.s2.at(),
                              room.s3.at(),
                              strength_.at(lanes),
                              instant_.data(),
                              strips_.carrier.at(),
                              quadratic_.at(lanes),
                              mixing_.data()};
    const bool is_field = lines.carrier.re != nullptr;
    if (!filters_.empty()) {
        for_parts(lines, is_field ? kernels_.square_field : kernels_.stokes);
        const std::array<cpu::Line, 3> signals{{{lines.s0, room.spare.at()},
                                                {lines.s1, filters_.size() == 2 ? lines.s2 : room.spare.at()},
                                                {lines.s2, lines.s3}}};
        for (std::size_t k = 0; k < filters_.size(); ++k)
            filters_[k].run(signals[k], room.scratch.data(), strips_.is_shared);
    }
    double time_edge = 0;
    for (std::size_t p = 0; p < strips_.space.components && moment.is_last; ++p)
        time_edge += time_edge_.squared_norm(field[p], 0, strips_.vectors());
    std::mutex mutex;
    double peak = -HUGE_VAL;
    for_parts(lines, [&](const ResponseLines& part, std::size_t vectors) {
        const double found = is_field ? kernels_.polarise_field(part, vectors, moment.g, moment.sign)
                                      : kernels_.polarise(part, vectors, moment.g);
        const std::scoped_lock lock(mutex);
        peak = std::max(peak, found);
    });
    return {peak, time_edge / (as_real(strips_.grid.points) * strips_.space.plane.norm)};
}

}  // namespace orrery::pulse
