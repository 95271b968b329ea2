#include "ui/drawing/contours.hpp"

#include <vtkCellArray.h>
#include <vtkFlyingEdges2D.h>
#include <vtkIdList.h>
#include <vtkImageData.h>
#include <vtkPolyData.h>
#include <vtkStripper.h>

#include <utility>

namespace orrery::ui {
namespace {

double between(const std::vector<double>& points, double index) {
    const auto below = std::min(static_cast<std::size_t>(std::max(index, 0.0)), points.size() - 2);
    return std::lerp(points[below], points[below + 1], index - static_cast<double>(below));
}

/// Whether the grid points on both sides of a fractional index have values.
bool has_values_at(const LayerData& grid, const double* place) {
    const auto value_at = [&](double column, double row) {
        return grid.value
            .values[static_cast<std::size_t>(row) * grid.axes[0].values.size() + static_cast<std::size_t>(column)];
    };
    return !std::isnan(value_at(std::floor(place[0]), std::floor(place[1]))) &&
           !std::isnan(value_at(std::ceil(place[0]), std::ceil(place[1])));
}

}  // namespace

std::vector<Curve> contours_of(const LayerData& grid, std::vector<double> levels, const Colouring& colouring,
                               Curve style, bool coloured_by_level) {
    const auto &x = grid.axes[0].values, &y = grid.axes[1].values;
    if (x.size() < 2 || y.size() < 2) return {};
    const PlotAxis& plot_axis = colouring.plot_axis;
    if (levels.empty()) {
        for (const double level : round_values(plot_axis.range.padded(-0.02), 8))
            levels.push_back(unscaled(plot_axis.scale, level));
    }
    vtkNew<vtkImageData> image;
    image->SetDimensions(static_cast<int>(x.size()), static_cast<int>(y.size()), 1);
    image->AllocateScalars(VTK_DOUBLE, 1);
    const double least = range_of(grid.value.values).padded(0).low;
    std::ranges::transform(grid.value.values, static_cast<double*>(image->GetScalarPointer()),
                           [&](double value) { return std::isfinite(value) ? value : least; });
    vtkNew<vtkFlyingEdges2D> edges;
    edges->SetInputData(image);
    vtkNew<vtkStripper> lines;
    lines->SetInputConnection(edges->GetOutputPort());
    lines->JoinContiguousSegmentsOff();

    std::vector<Curve> curves;
    style.dense = !coloured_by_level;
    for (const double level : levels) {
        edges->SetValue(0, level);
        lines->Update();
        Curve& curve = curves.emplace_back(style);
        style.label.clear();
        if (coloured_by_level) curve.colour = colouring(level);
        vtkPolyData* found = lines->GetOutput();
        vtkNew<vtkIdList> line;
        for (found->GetLines()->InitTraversal(); found->GetLines()->GetNextCell(line) != 0;) {
            bool is_open = false;
            for (const vtkIdType point : *line) {
                const double* place = found->GetPoint(point);
                const bool was_open = std::exchange(is_open, has_values_at(grid, place));
                if (is_open && !was_open) curve.pieces.emplace_back();
                if (is_open) curve.pieces.back().append({between(x, place[0]), between(y, place[1])});
            }
        }
    }
    return curves;
}

}  // namespace orrery::ui
