#include "ui/drawing/scene/solids.hpp"

#include <vtkCellArray.h>
#include <vtkFloatArray.h>
#include <vtkFlyingEdges3D.h>
#include <vtkImageData.h>
#include <vtkPointData.h>
#include <vtkPolyData.h>
#include <vtkPolyDataNormals.h>
#include <vtkUnsignedCharArray.h>

#include <algorithm>
#include <numeric>

namespace orrery::ui {
namespace {

vtkSmartPointer<vtkImageData> grid_for(const LayerData& data, const SceneBox& box) {
    std::array<int, 3> counts{};
    Point origin{}, spacing{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
        const auto& points = data.axes[axis].values;
        if (points.size() < 2) throw InputError("a volume needs two points along each axis", "Show it as an image.");
        counts[axis] = static_cast<int>(points.size());
        origin[axis] = box.place(axis, points.front());
        spacing[axis] = (box.place(axis, points.back()) - origin[axis]) / (counts[axis] - 1);
    }
    auto grid = vtkSmartPointer<vtkImageData>::New();
    grid->SetDimensions(counts.data());
    grid->SetOrigin(origin.data());
    grid->SetSpacing(spacing.data());
    return grid;
}

template <class Colour>
void colour_points(vtkDataSet& data, Colour colour_of) {
    vtkNew<vtkUnsignedCharArray> colours;
    colours->SetNumberOfComponents(3);
    colours->SetNumberOfTuples(data.GetNumberOfPoints());
    unsigned char* to = colours->GetPointer(0);
    for (vtkIdType point = 0; point < data.GetNumberOfPoints(); ++point) {
        const QRgb colour = colour_of(static_cast<std::size_t>(point));
        for (const int part : {qRed(colour), qGreen(colour), qBlue(colour)}) *to++ = static_cast<unsigned char>(part);
    }
    data.GetPointData()->SetScalars(colours);
}

/// Interpolates between grid points. A phase is interpolated through its complex value.
double value_at(const Series& series, vtkImageData& grid, const double* place) {
    std::array<std::size_t, 3> below{}, stride{1};
    Point beyond{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
        const int count = grid.GetDimensions()[axis];
        const double index = (place[axis] - grid.GetOrigin()[axis]) / grid.GetSpacing()[axis];
        below[axis] = static_cast<std::size_t>(std::clamp(index, 0.0, count - 2.0));
        beyond[axis] = index - static_cast<double>(below[axis]);
        if (axis < 2) stride[axis + 1] = stride[axis] * static_cast<std::size_t>(count);
    }
    std::complex<double> sum;
    for (std::size_t corner = 0; corner < 8; ++corner) {
        std::size_t at = 0;
        double weight = 1;
        for (std::size_t axis = 0; axis < 3; ++axis) {
            const std::size_t side = (corner >> axis) & 1U;
            at += (below[axis] + side) * stride[axis];
            weight *= side == 1 ? beyond[axis] : 1 - beyond[axis];
        }
        if (weight < 1e-4) continue;
        const double value = series.values[at];
        sum += series.is_phase ? weight * std::sqrt(series.weights[at]) * std::complex(std::cos(value), std::sin(value))
                               : weight * value;
    }
    return series.is_phase ? std::arg(sum) : sum.real();
}

}  // namespace

Solid isosurface_of(const LayerData& data, const SceneBox& box, double level, const Colouring* colours) {
    const auto grid = grid_for(data, box);
    grid->AllocateScalars(VTK_DOUBLE, 1);
    // VTK squares the gradient in float32 for the normals, so the values are scaled to about 1.
    const Range range = range_of(data.value.values);
    const double unit = std::max({std::abs(level), 1e-14 * std::max(-range.low, range.high), 1e-300});
    std::ranges::transform(data.value.values, static_cast<double*>(grid->GetScalarPointer()),
                           [&](double value) { return ((std::isfinite(value) ? value : 0) - level) / unit; });
    vtkNew<vtkFlyingEdges3D> edges;
    edges->SetInputData(grid);
    edges->ComputeScalarsOff();
    edges->SetValue(0, 0);
    edges->Update();
    const auto mesh = vtkSmartPointer<vtkPolyData>::New();
    mesh->ShallowCopy(edges->GetOutput());
    if (colours != nullptr) {
        colour_points(*mesh, [&](std::size_t point) {
            return (*colours)(value_at(*data.colour, *grid, mesh->GetPoint(static_cast<vtkIdType>(point))));
        });
    }
    return {Solid::Kind::mesh, mesh};
}

std::vector<Solid> slices_of(const LayerData& data, const SceneBox& box, const std::vector<double>& planes,
                             const Colouring& colours) {
    std::vector<Solid> slices;
    const std::array counts{data.axes[0].values.size(), data.axes[1].values.size(), data.axes[2].values.size()};
    for (std::size_t axis = 0; axis < 3; ++axis) {
        const auto slice = grid_for(data, box);
        const auto last = static_cast<double>(counts[axis] - 1);
        const auto index = static_cast<std::size_t>(std::round(last * (planes.empty() ? 0.5 : planes[axis])));
        std::array<int, 6> extent{};
        slice->GetExtent(extent.data());
        extent[2 * axis] = extent[2 * axis + 1] = static_cast<int>(index);
        slice->SetExtent(extent.data());
        colour_points(*slice, [&](std::size_t point) {
            std::size_t at = 0;
            for (std::size_t k = 0, stride = 1; k < 3; stride *= counts[k++]) {
                at += stride * (k == axis ? index : point % counts[k]);
                if (k != axis) point /= counts[k];
            }
            return colours(data.value, at);
        });
        slices.push_back({Solid::Kind::slice, slice});
    }
    return slices;
}

Solid volume_of(const LayerData& data, const SceneBox& box, const Colouring& colours) {
    const auto grid = grid_for(data, box);
    grid->AllocateScalars(VTK_UNSIGNED_CHAR, 1);
    auto* shades = static_cast<unsigned char*>(grid->GetScalarPointer());
    std::array<std::size_t, 256> counts{};
    for (const double value : data.value.values) ++counts[*shades++ = static_cast<unsigned char>(colours.shade(value))];
    // The median is the background: the empty space around a cloud, or the fluid around a vortex.
    std::partial_sum(counts.begin(), counts.end(), counts.begin());
    const auto median = std::ranges::lower_bound(counts, counts.back() / 2) - counts.begin();
    return {.kind = Solid::Kind::volume, .data = grid, .table = colours.table, .clear_shade = static_cast<int>(median)};
}

Solid surface_of(const LayerData& data, const SceneBox& box, Scale scale, const Colouring& colours) {
    const auto &x = data.axes[0].values, &y = data.axes[1].values, &z = data.value.values;
    vtkNew<vtkPoints> points;
    vtkNew<vtkCellArray> quads;
    for (std::size_t j = 0; j < z.size(); ++j) {
        const double height = std::isnan(z[j]) ? 0 : std::clamp(box.place(2, scaled(scale, z[j])), 0.0, box.size[2]);
        points->InsertNextPoint(box.place(0, x[j % x.size()]), box.place(1, y[j / x.size()]), height);
        if (j % x.size() == 0 || j < x.size() || std::isnan(z[j] + z[j - 1] + z[j - x.size()] + z[j - x.size() - 1]))
            continue;
        const auto last = static_cast<vtkIdType>(j), row = static_cast<vtkIdType>(x.size());
        quads->InsertNextCell({last - row - 1, last - row, last, last - 1});
    }
    vtkNew<vtkPolyData> sheet;
    sheet->SetPoints(points);
    sheet->SetPolys(quads);
    colour_points(*sheet,
                  [&](std::size_t point) { return colours((data.colour ? *data.colour : data.value).values[point]); });
    vtkNew<vtkPolyDataNormals> normals;
    normals->SetInputData(sheet);
    normals->SplittingOff();
    normals->ConsistencyOff();
    normals->Update();
    const auto mesh = vtkSmartPointer<vtkPolyData>::New();
    mesh->ShallowCopy(normals->GetOutput());
    return {Solid::Kind::mesh, mesh};
}

Solid points_of(const LayerData& data, const SceneBox& box, bool joined, const Colouring* colours) {
    vtkNew<vtkPoints> points;
    vtkNew<vtkCellArray> cells;
    bool last_was_finite = false;
    for (std::size_t j = 0; j < data.value.values.size(); ++j) {
        const Point place{box.place(0, data.axes[0].values[j]), box.place(1, data.axes[1].values[j]),
                          box.place(2, data.value.values[j])};
        const bool is_finite = std::isfinite(place[0] + place[1] + place[2]);
        const vtkIdType point = points->InsertNextPoint((is_finite ? place : Point{}).data());
        if (is_finite && !joined) cells->InsertNextCell({point});
        if (is_finite && joined && last_was_finite) cells->InsertNextCell({point - 1, point});
        last_was_finite = is_finite;
    }
    const auto cloud = vtkSmartPointer<vtkPolyData>::New();
    cloud->SetPoints(points);
    if (joined) cloud->SetLines(cells);
    if (!joined) cloud->SetVerts(cells);
    if (colours != nullptr)
        colour_points(*cloud, [&](std::size_t point) { return (*colours)(data.colour->values[point]); });
    return {joined ? Solid::Kind::path : Solid::Kind::points, cloud};
}

}  // namespace orrery::ui
