#pragma once

#include "ui/drawing/scene/solids.hpp"

namespace orrery::ui {

/// Renders the solids into `area` on a transparent background. It is thread-safe and needs no display: VTK renders off
/// screen through EGL, so a slow scene never blocks the window. Throws InputError if the machine has no OpenGL.
QImage render_solids(std::span<const Solid> solids, const Projection& projection, const QRectF& area,
                     double pixel_ratio);

}  // namespace orrery::ui
