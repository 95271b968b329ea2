#include "app/devices/output_exercises.hpp"

#include <algorithm>
#include <cmath>
#include <complex>

#include "app/views/resampler.hpp"
#include "compute/device/snapshots.hpp"
#include "models/views/reduced_picture.hpp"

namespace orrery {
namespace {

/// The numbers from 1 to `count`, shuffled.
std::vector<double> scrambled(std::size_t count) {
    std::vector<double> numbers(count);
    for (std::size_t j = 0; j < count; ++j) {
        numbers[j] = static_cast<double>(j + 1);
        std::swap(numbers[j], numbers[j * j * 2654435761 / 1024 % (j + 1)]);
    }
    return numbers;
}

/// Each range is overwritten as soon as its download has started.
std::vector<double> snapshots_of_a_changing_buffer(const Target& target) {
    constexpr std::size_t count = 30011, skipped = 3, rounds = 4;
    const std::vector<double> all = scrambled(rounds * count);
    std::vector<double> got;
    const auto round_of = [&](std::size_t round) { return std::span(all).subspan(round * count, count); };
    if (target.is_cpu()) {
        for (std::size_t k = 0; k < rounds; ++k)
            std::ranges::copy(round_of(k).subspan(skipped), std::back_inserter(got));
        return got;
    }
    const std::size_t real = real_bytes(target.precision);
    const Buffer buffer = target.stream->allocate(count * real);
    Snapshots snapshots(*target.stream);
    std::vector<std::shared_ptr<const Readback>> started;
    for (std::size_t k = 0; k < rounds; ++k) {
        target.stream->upload(buffer, 0, rounded_to(target.precision, round_of(k)));
        started.push_back(snapshots.start(buffer, skipped * real, (count - skipped) * real));
    }
    for (const auto& readback : started)
        std::ranges::copy(widened_from(target.precision, readback->wait()), std::back_inserter(got));
    return got;
}

/// What a view makes of an array with that many points along each axis.
std::vector<double> resampled(Series series, const Shape& shape, const Shape& nodes) {
    const auto multiples = [](std::size_t count, std::size_t step) {
        std::vector<double> points(count);
        for (std::size_t j = 0; j < count; ++j) points[j] = static_cast<double>(j * step);
        return points;
    };
    const Shape spacing = spacing_of_nodes(nodes, shape);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        series = Resampler(multiples(shape[axis], 1), multiples(nodes[axis], spacing[axis]))
                     .of(series, count_of(std::span(shape).subspan(axis + 1)));
    }
    return series.values;
}

/// Against the views' own downsampling of the squared moduli and the phases.
std::vector<double> reduced_pictures(const Target& target, bool of_complex_values) {
    const Shape shape{2, 11, 23, 14}, nodes = reduced_shape(shape, 200);
    std::vector<double> levels = scrambled(count_of(shape)), phases(levels.size()), parts;
    for (std::size_t j = 0; j < levels.size(); ++j) phases[j] = static_cast<double>(j);
    // Where a cell has both a peak and a dip, whole numbers could tie, and rounding would decide.
    for (double& level : levels) level = std::pow(level, 1.5);
    if (target.is_cpu()) {
        levels = resampled({.values = levels}, shape, nodes);
        phases = resampled({.values = phases, .is_phase = true}, shape, nodes);
    }
    for (std::size_t j = 0; j < levels.size() && of_complex_values; ++j) {
        const std::complex<double> value = std::polar(std::sqrt(levels[j]), phases[j]);
        parts.insert(parts.end(), {value.real(), value.imag()});
    }
    if (!of_complex_values) parts = levels;
    if (target.is_cpu()) return parts;
    std::vector<PictureReducer::Axis> axes;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) axes.push_back({shape[axis], nodes[axis], {}});
    const ElementType element = (of_complex_values ? complex_element : real_element)(target.precision);
    const Buffer values = target.stream->allocate_from(rounded_to(target.precision, parts));
    return widened_from(target.precision, PictureReducer(*target.stream, element, element, axes).reduce(values).bytes);
}

}  // namespace

std::vector<Exercise> output_exercises() {
    return {{"snapshots", snapshots_of_a_changing_buffer},
            {"pictures/real", [](const Target& target) { return reduced_pictures(target, false); }},
            {"pictures/complex", [](const Target& target) { return reduced_pictures(target, true); }}};
}

}  // namespace orrery
