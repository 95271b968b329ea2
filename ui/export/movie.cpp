#include "ui/export/movie.hpp"

#include <QProcess>
#include <QScopeGuard>
#include <QStandardPaths>

#include "compute/base/error.hpp"
#include "compute/system/files.hpp"
#include "ui/strings.hpp"

namespace orrery::ui {

void require_ffmpeg() {
    if (QStandardPaths::findExecutable("ffmpeg").isEmpty())
        throw InputError("a movie needs ffmpeg, which is not installed",
                         "Install it (apt install ffmpeg), or export all frames as PNG.");
}

void write_movie(const std::filesystem::path& path, QSize size, double frames_per_second, std::size_t frames,
                 const std::function<QImage(std::size_t)>& frame) {
    replace_file(path, [&](const std::filesystem::path& temporary) {
        QProcess ffmpeg;
        const auto stop = qScopeGuard([&] {
            ffmpeg.kill();
            ffmpeg.waitForFinished();
        });
        // Players need even dimensions, and assume BT.709 for large movies.
        ffmpeg.start(
            "ffmpeg",
            QString("-v error -y -f rawvideo -pix_fmt bgr0 -s %1x%2 -r %3 -i - "
                    "-vf pad=ceil(iw/2)*2:ceil(ih/2)*2:color=white,scale=out_color_matrix=bt709 "
                    "-c:v libx264 -preset fast -crf 16 -pix_fmt yuv420p -colorspace bt709 -movflags +faststart -f mp4")
                    .arg(size.width())
                    .arg(size.height())
                    .arg(frames_per_second)
                    .split(' ')
                << "file:" + qt(temporary.string()));
        ffmpeg.waitForStarted(-1);
        for (std::size_t k = 0; k < frames && ffmpeg.state() == QProcess::Running; ++k) {
            const QImage image = frame(k);
            ffmpeg.write(reinterpret_cast<const char*>(image.constBits()), image.sizeInBytes());
            while (ffmpeg.bytesToWrite() > 0 && ffmpeg.waitForBytesWritten(-1)) continue;
        }
        ffmpeg.closeWriteChannel();
        ffmpeg.waitForFinished(-1);
        if (ffmpeg.error() == QProcess::UnknownError && ffmpeg.exitCode() == 0) return;
        const QString said = QString::fromUtf8(ffmpeg.readAllStandardError()).simplified();
        throw RunError(path.string() + " cannot be written: ffmpeg failed: " +
                       (said.isEmpty() ? ffmpeg.errorString() : said).toStdString());
    });
}

}  // namespace orrery::ui
