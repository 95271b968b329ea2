#pragma once

#include <QImage>

#include "app/export/export_request.hpp"
#include "ui/drawing/drawing.hpp"

/// Exporting figures and movies. Any thread may call these while the GUI thread processes events. All throw InputError,
/// and RunError or system_error if writing or ffmpeg fails.
namespace orrery::ui {

/// `comparison` supplies only the second run; its other fields are ignored.
void export_figure(const ExportRequest& request, const PlotRequest& comparison = {});

QImage figure_image(const ExportRequest& request, const PlotRequest& comparison = {});

}  // namespace orrery::ui
