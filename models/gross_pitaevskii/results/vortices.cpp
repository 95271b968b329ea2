#include "models/gross_pitaevskii/results/vortices.hpp"

#include <algorithm>
#include <bit>
#include <complex>

#include "compute/device/stream.hpp"

namespace orrery::gp {
namespace {

using Number = std::complex<double>;

struct Cell {
    std::size_t index;  ///< [component][y][x]
    int charge;
    std::array<Number, 4> corners;  ///< [dy][dx]
};

/// The turns added when the phase difference along an edge is wrapped into (−π, π]. The differences themselves cancel
/// around a cell. Each edge is always taken along +x or +y, so a vortex on it counts in exactly one of its two cells.
int turns_added(double from, double to) {
    return (to - from <= -std::numbers::pi ? 1 : 0) - (to - from > std::numbers::pi ? 1 : 0);
}

std::vector<Cell> cells_on_cpu(const Box& box, Grid& grid, const Field& psi, std::span<const double> least_density) {
    const auto parts = widened_from(grid.precision(), grid.download(psi, 0, 1));
    const std::span values(reinterpret_cast<const Number*>(parts.data()), parts.size() / 2);
    const std::size_t nx = box.points[0], ny = box.points[1];
    std::vector<Cell> cells;
    for (std::size_t index = 0; index < values.size(); ++index) {
        const std::size_t x = index % nx, y = index / nx % ny, component = index / nx / ny;
        Cell cell{index, 0, {}};
        for (std::size_t k = 0; k < 4; ++k)
            cell.corners[k] = values[(component * ny + (y + k / 2) % ny) * nx + (x + k % 2) % nx];
        const auto all = [&](auto test) { return std::ranges::all_of(cell.corners, test); };
        // Most cells lie in one open half plane, and need no arctangent.
        if (all([](Number v) { return v.real() > 0; }) || all([](Number v) { return v.imag() > 0; }) ||
            all([](Number v) { return v.imag() < 0; }) ||
            all([&](Number v) { return std::norm(v) <= least_density[component]; })) {
            continue;
        }
        std::array<double, 4> phase{};
        std::ranges::transform(cell.corners, phase.begin(), [](Number v) { return std::arg(v + Number()); });
        cell.charge = turns_added(phase[0], phase[1]) + turns_added(phase[1], phase[3]) -
                      turns_added(phase[2], phase[3]) - turns_added(phase[0], phase[2]);
        if (cell.charge != 0) cells.push_back(cell);
    }
    return cells;
}

std::vector<Cell> cells_on_device(const Box& box, Stream& stream, Grid& grid, const Field& psi,
                                  std::span<const double> least_density) {
    KernelSource source{.precision = grid.precision()};
    const auto kernel = stream.device().kernel(source.include("models/gross_pitaevskii/results/vortices.kernel"));
    const std::size_t corner_bytes = 8 * real_bytes(grid.precision());
    grid.submit();
    for (std::size_t room = 1024;;) {
        std::vector<std::uint32_t> words(1 + 2 * room);
        const Buffer found = stream.allocate_from(std::as_bytes(std::span(words))),
                     corners = stream.allocate(room * corner_bytes);
        stream.launch(kernel, divide_up(psi->components * box.point_count(), source.workgroup),
                      {{"psi", *psi->buffer()},
                       {"least_density", stream.allocate_from(rounded_to(grid.precision(), least_density))},
                       {"found", found},
                       {"corners", corners},
                       {"nx", box.points[0]},
                       {"ny", box.points[1]},
                       {"components", psi->components},
                       {"room", room}});
        stream.download(found, 0, std::as_writable_bytes(std::span(words)));
        if (words[0] > room) {
            room = std::bit_ceil(words[0]);
            continue;
        }
        Bytes bytes(words[0] * corner_bytes);
        stream.download(corners, 0, bytes);
        const auto parts = widened_from(grid.precision(), bytes);
        std::vector<Cell> cells(words[0]);
        for (std::size_t j = 0; j < cells.size(); ++j) {
            cells[j] = {words[1 + 2 * j], words[2 + 2 * j] != 0 ? 1 : -1, {}};
            for (std::size_t k = 0; k < 4; ++k) cells[j].corners[k] = {parts[8 * j + 2 * k], parts[8 * j + 2 * k + 1]};
        }
        std::ranges::sort(cells, {}, &Cell::index);
        return cells;
    }
}

/// The zero of the bilinear interpolant, in fractions of the cell, by Newton's steps from its centre.
std::pair<double, double> zero_within(const Cell& cell) {
    const auto& [a, b, c, d] = cell.corners;
    const Number twist = a - b - c + d;
    double u = 0.5, v = 0.5;
    for (int step = 0; step < 8; ++step) {
        const Number by_u = b - a + v * twist, by_v = c - a + u * twist, value = a + u * (b - a) + v * by_v;
        const double determinant = (std::conj(by_u) * by_v).imag();
        if (!std::isnormal(determinant)) break;
        u = std::clamp(u - (std::conj(value) * by_v).imag() / determinant, 0.0, 1.0);
        v = std::clamp(v - (std::conj(by_u) * value).imag() / determinant, 0.0, 1.0);
    }
    return {u, v};
}

}  // namespace

std::vector<Vortex> find_vortices(const Setup& setup, const Target& target, Grid& grid, const Field& psi,
                                  std::span<const double> peak_densities, const Instant& instant) {
    const Box& box = setup.box;
    std::vector<double> least_density;
    for (const double peak : peak_densities) least_density.push_back(setup.vortex_threshold * peak);
    const auto cells = target.is_cpu() ? cells_on_cpu(box, grid, psi, least_density)
                                       : cells_on_device(box, *target.stream, grid, psi, least_density);
    const HostFunction region(setup.vortex_region.value);
    std::vector<Vortex> vortices;
    for (const Cell& cell : cells) {
        const std::size_t row = cell.index / box.points[0];
        const auto x = static_cast<double>(cell.index % box.points[0]), y = static_cast<double>(row % box.points[1]);
        const std::array centre{instant.t, instant.in_stage, box.position_at(0, x + 0.5), box.position_at(1, y + 0.5)};
        if (region(centre) == 0) continue;
        const auto [u, v] = zero_within(cell);
        vortices.push_back({row / box.points[1], box.position_at(0, x + u), box.position_at(1, y + v), cell.charge});
    }
    return vortices;
}

std::vector<double> table_of(const std::vector<Vortex>& vortices, std::size_t row) {
    std::vector<double> table;
    for (const auto& [component, x, y, charge] : vortices)
        table.insert(table.end(),
                     {static_cast<double>(row), static_cast<double>(component), x, y, static_cast<double>(charge)});
    return table;
}

}  // namespace orrery::gp
