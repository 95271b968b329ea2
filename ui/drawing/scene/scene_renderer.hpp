#pragma once

#include "ui/drawing/scene/solids.hpp"

namespace orrery::ui {

/// The solids as `projection` places them in `area`, on a clear ground. It needs no display, and any thread may call
/// it: VTK renders off screen through EGL, so a slow scene never holds up the window.
/// Throws InputError if the machine has no OpenGL.
QImage render_solids(std::span<const Solid> solids, const Projection& projection, const QRectF& area,
                     double pixel_ratio);

}  // namespace orrery::ui
