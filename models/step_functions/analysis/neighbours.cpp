#include "models/step_functions/analysis/neighbours.hpp"

#include "compute/cpu/threads.hpp"

namespace orrery::step_functions {

Neighbours::Neighbours(const Setup& setup)
    : count_(setup.neighbours), skips_own_(setup.is_symmetric()), heaps_(setup.functions.count * count_) {}

double Neighbours::offer(std::size_t row, std::size_t column, double distance) {
    const auto heap = std::span(heaps_).subspan(row * count_, count_);
    const Candidate candidate{distance, static_cast<std::int64_t>(column)};
    if (candidate < heap.front() && (!skips_own_ || column != row)) {
        std::pop_heap(heap.begin(), heap.end());
        heap.back() = candidate;
        std::push_heap(heap.begin(), heap.end());
    }
    return heap.front().distance;
}

void Neighbours::take(std::span<const NearEntry> entries) {
    for (const auto& [row, column, distance] : entries) offer(row, column, distance);
}

void Neighbours::take(std::span<const Entries> batch) {
    const auto take_row = [&](std::size_t row, std::size_t first_column, auto distances) {
        double farthest = heaps_[row * count_].distance;
        for (std::size_t k = 0; k < distances.size(); ++k) {
            if (distances[k] <= farthest) farthest = offer(row, first_column + k, distances[k]);
        }
    };
    // Each row is handled by one thread, across all tiles.
    std::map<Span, std::vector<const Entries*>> of_rows;
    std::size_t size = 0;
    for (const Entries& entries : batch) {
        of_rows[entries.rows].push_back(&entries);
        size += entries.rows.count * entries.columns.count;
    }
    std::vector<std::pair<Span, std::span<const Entries* const>>> bands;
    for (const auto& [rows, tiles] : of_rows) {
        for (const Span band : rows.cut(8)) bands.emplace_back(band, tiles);
    }
    cpu::parallel_for(bands.size(), size, [&](std::size_t begin, std::size_t end, std::size_t) {
        for (const auto& [band, tiles] : std::span(bands).subspan(begin, end - begin)) {
            for (const Entries* entries : tiles) {
                for (std::size_t row = band.first; row < band.end(); ++row)
                    entries->with_row(row, [&](auto distances) { take_row(row, entries->columns.first, distances); });
            }
        }
    });
}

void Neighbours::publish(Sink& sink, Precision precision) const {
    std::vector<double> distances;
    std::vector<std::int64_t> indices;
    for (std::size_t first = 0; first < heaps_.size(); first += count_) {
        std::vector<Candidate> nearest(&heaps_[first], &heaps_[first] + count_);
        std::sort_heap(nearest.begin(), nearest.end());
        for (const auto& [distance, index] : nearest) {
            distances.push_back(distance);
            indices.push_back(index);
        }
    }
    sink.publish("neighbor_distance", distances, count_, precision);
    sink.publish("neighbor_index", indices, count_);
}

}  // namespace orrery::step_functions
