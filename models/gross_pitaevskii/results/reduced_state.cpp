#include "models/gross_pitaevskii/results/reduced_state.hpp"

namespace orrery::gp {
namespace {

/// The axes of a field, for a picture of at most this many points in each component.
std::vector<PictureReducer::Axis> picture_axes(const Setup& setup, const Grid& grid, bool over_k, bool is_middle_plane,
                                               std::size_t most_points) {
    const Box& box = setup.box;
    Shape shape = box.shape();
    if (is_middle_plane) shape[0] = 1;
    std::vector<PictureReducer::Axis> axes{{setup.components, setup.components, {}}};
    for (const std::size_t nodes : reduced_shape(shape, most_points)) {
        const std::size_t axis = box.axes() - axes.size(), extent = box.points[axis];
        std::vector<std::uint32_t> places;
        if (over_k) {
            const auto place_of_mode = grid.place_of_mode(axis);
            for (std::size_t index = 0; index < extent; ++index)
                places.push_back(static_cast<std::uint32_t>(place_of_mode[box.mode_of(axis, index)]));
        }
        if (is_middle_plane && axis == 2)
            places = {over_k ? places[extent / 2] : static_cast<std::uint32_t>(extent / 2)};
        axes.push_back({extent, nodes, std::move(places)});
    }
    return axes;
}

}  // namespace

ReducedState::ReducedState(const Setup& setup, Stream& stream, Grid& grid, Sink& sink) : grid_(grid), sink_(sink) {
    constexpr ElementType of_psi = ElementType::complex64, of_spectrum = ElementType::float32;
    const ElementType from = complex_element(grid.precision());
    const auto add = [&](bool is_middle_plane, std::size_t most_points) {
        const std::string suffix = is_middle_plane ? of_middle_plane : "";
        over_space_.emplace_back(
            reduced_field + suffix,
            PictureReducer(stream, from, of_psi, picture_axes(setup, grid, false, is_middle_plane, most_points)));
        over_k_.emplace_back(
            reduced_spectrum + suffix,
            PictureReducer(stream, from, of_spectrum, picture_axes(setup, grid, true, is_middle_plane, most_points)));
    };
    const std::size_t points = live_picture_bytes / (bytes_of(of_psi) + bytes_of(of_spectrum)) / setup.components;
    const std::size_t for_the_plane = setup.box.axes() == 3 ? points / 5 : 0;  // That leaves 256² and 64³.
    if (for_the_plane > 0) add(true, for_the_plane);
    add(false, points - for_the_plane);
}

void ReducedState::show(const Pictures& pictures, const Field& field) {
    grid_.submit();
    for (const auto& [name, reducer] : pictures) sink_.picture(name, reducer.reduce(*field->parts()[0].buffer));
}

}  // namespace orrery::gp
