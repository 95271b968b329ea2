#pragma once

#include <QImage>
#include <filesystem>
#include <functional>

namespace orrery::ui {

/// Throws InputError if ffmpeg is not installed.
void require_ffmpeg();

/// Writes H.264 in MP4, which browsers and slide programs play. Each frame is an RGB32 image of `size`. Throws
/// RunError.
void write_movie(const std::filesystem::path& path, QSize size, double frames_per_second, std::size_t frames,
                 const std::function<QImage(std::size_t)>& frame);

}  // namespace orrery::ui
