#include "ui/shell/recovery.hpp"

#include <QDir>

#include <QUuid>

#include "compute/system/files.hpp"
#include "ui/strings.hpp"

namespace orrery::ui {
namespace {

namespace fs = std::filesystem;

// A copy is the project preceded by one comment line with its path, so it can also be opened by hand.
constexpr std::string_view of_file = "# unsaved: ", of_untitled = "# untitled: ";

fs::path recovery_folder() {
    return data_folder() / "recovery";
}

QString lock_for(const fs::path& copy) {
    return qt(copy.string()) + ".lock";
}

}  // namespace

void Recovery::Slot::store(const std::optional<Work>& work) {
    const std::scoped_lock lock(mutex);
    try {
        if (work && !is_closed) {
            const QByteArray place = QByteArray::fromStdString(work->project).toPercentEncoding("/ ");
            write_file_atomically(copy,
                                  {work->untitled ? of_untitled : of_file, place.toStdString(), "\n", work->text});
        } else {
            fs::remove(copy);
        }
    } catch (const std::system_error& error) {
        qWarning("unsaved work cannot be kept for recovery: %s", error.what());
    }
}

Recovery::Recovery(Document& document)
    : document_(document),
      slot_(std::make_shared<Slot>(recovery_folder() /
                                   (QUuid::createUuid().toString(QUuid::WithoutBraces).toStdString() + ".orrery"))),
      lock_(lock_for(slot_->copy)) {
    QDir().mkpath(qt(recovery_folder().string()));
    lock_.tryLock();
    delay_.setSingleShot(true);
    delay_.setInterval(500);
    const auto soon = [this] {
        if (!delay_.isActive()) delay_.start();
    };
    connect(&document, &Document::changed, this, soon);
    connect(&document.history(), &QUndoStack::cleanChanged, this, soon);
    connect(&delay_, &QTimer::timeout, this, [this] {
        background_.run([slot = slot_, work = unsaved_work()] {
            slot->store(work);
            return nullptr;
        });
    });
}

Recovery::~Recovery() {
    {
        const std::scoped_lock lock(slot_->mutex);
        slot_->is_closed = true;
    }
    slot_->store({});
}

std::optional<Recovery::Work> Recovery::unsaved_work() const {
    if (document_.history().isClean()) return std::nullopt;
    return Work{{}, document_.path(), document_.is_untitled(), document_.text()};
}

void Recovery::keep_now() {
    slot_->store(unsaved_work());
}

std::vector<Recovery::Work> Recovery::abandoned_copies() {
    std::vector<Work> found;
    for (const QFileInfo& file : QDir(recovery_folder()).entryInfoList({"*.orrery"}, QDir::Files, QDir::Time)) {
        QLockFile lock(lock_for(file.filesystemFilePath()));
        lock.setStaleLockTime(0);  // The lock is stale only if its process has died.
        QFile copy(file.filePath());
        if (!lock.tryLock() || !copy.open(QIODevice::ReadOnly)) continue;
        const QByteArray head = copy.readLine(), place = head.mid(head.indexOf(':') + 2);
        if (!head.endsWith('\n')) continue;
        found.push_back({file.filesystemFilePath(), QByteArray::fromPercentEncoding(place.chopped(1)).toStdString(),
                         head.toStdString().starts_with(of_untitled), copy.readAll().toStdString()});
    }
    return found;
}

void Recovery::discard(const Work& work) {
    QFile::remove(work.copy);
}

}  // namespace orrery::ui
