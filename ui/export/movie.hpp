#pragma once

#include <QImage>
#include <filesystem>
#include <functional>

namespace orrery::ui {

/// Throws InputError if it is not installed.
void require_ffmpeg();

/// H.264 in MP4, which browsers and slides play. Each frame is an RGB32 image of that size. Throws RunError.
void write_movie(const std::filesystem::path& path, QSize size, double frames_per_second, std::size_t frames,
                 const std::function<QImage(std::size_t)>& frame);

}  // namespace orrery::ui
