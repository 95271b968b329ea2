#pragma once

#include <QImage>

#include "app/export/export_request.hpp"
#include "ui/drawing/drawing.hpp"

/// Figures and movies as files. Any thread may call these while the window's thread serves events.
/// All throw InputError; RunError or std::system_error if the disk or ffmpeg fails them.
namespace orrery::ui {

/// `comparison` names a second run, as DraftRequest has it; all else of it is ignored.
void export_figure(const ExportRequest& request, const DraftRequest& comparison = {});

QImage figure_image(const ExportRequest& request, const DraftRequest& comparison = {});

}  // namespace orrery::ui
