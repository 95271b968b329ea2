#pragma once

#include <vtkDataSet.h>
#include <vtkSmartPointer.h>

#include "ui/drawing/drawing.hpp"

/// An object in a 3-D view, as VTK data placed in a box with one corner at the origin.
namespace orrery::ui {

struct Solid {
    enum class Kind : std::uint8_t { mesh, points, path, slice, volume };

    Kind kind;
    vtkSmartPointer<vtkDataSet> data;  ///< Its scalars are colours, or for a volume indices into `table`.
    QColor colour;                     ///< Used if the data have no scalars.
    const ColourTable* table = nullptr;
    int clear_shade = 0;  ///< The transparent background shade of a volume.
};

struct SceneBox {
    std::array<Range, 3> ranges;
    Point size;

    [[nodiscard]] double place(std::size_t axis, double value) const {
        return size[axis] * ranges[axis].fraction_at(value);
    }
};

/// `colours` is for the data's second quantity, or null.
Solid isosurface_of(const LayerData& data, const SceneBox& box, double level, const Colouring* colours);
std::vector<Solid> slices_of(const LayerData& data, const SceneBox& box, const std::vector<double>& planes,
                             const Colouring& colours);
Solid volume_of(const LayerData& data, const SceneBox& box, const Colouring& colours);

/// `colours` is for the second quantity if there is one, and otherwise for the height.
Solid surface_of(const LayerData& data, const SceneBox& box, Scale scale, const Colouring& colours);
Solid points_of(const LayerData& data, const SceneBox& box, bool joined, const Colouring* colours);

}  // namespace orrery::ui
