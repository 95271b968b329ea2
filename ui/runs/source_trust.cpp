#include "ui/runs/source_trust.hpp"

#include <QSettings>

#include "app/project/project.hpp"
#include "compute/base/text.hpp"
#include "ui/strings.hpp"

namespace orrery::ui {
namespace {

constexpr const char* setting = "allowed source";

/// The source code written in the project itself, by key.
std::map<std::string, std::string> sources_in(const Value& tree) {
    std::map<std::string, std::string> sources;
    const Model* model = model_named_in(tree);
    if (model == nullptr) return sources;
    for (const Key& key : model->setup.members) {
        const Value* value = key.language.empty() ? nullptr : tree.find(KeyPath{"setup", key.name});
        if (value != nullptr && value->as<std::string>() != nullptr)
            sources["setup." + key.name] = *value->as<std::string>();
    }
    return sources;
}

}  // namespace

SourceTrust::SourceTrust(const Document& document) : document_(document) {
    for (const QString& hash : QSettings().value(setting).toStringList()) hashes_.insert(hash.toStdString());
    connect(&document, &Document::typed, this, &SourceTrust::follow_edit);
}

// Only the source editor can start trusted source: an edit of the project text could uncomment someone else's.
void SourceTrust::follow_edit(const Value& before, const std::string& edit_source) {
    auto earlier = sources_in(before);
    for (const auto& [key, source] : sources_in(document_.tree())) {
        if (earlier[key].empty() ? edit_source == key : hashes_.contains(sha256(earlier[key])))
            hashes_.insert(sha256(source));
    }
}

void SourceTrust::allow(const std::string& source) {
    constexpr qsizetype max_kept = 1000;
    const std::string hash = sha256(source);
    hashes_.insert(hash);
    QStringList kept = QSettings().value(setting).toStringList();
    kept.prepend(qt(hash));
    kept.removeDuplicates();
    QSettings().setValue(setting, kept.mid(0, max_kept));
}

std::function<bool(const std::string&)> SourceTrust::for_run() {
    for (const auto& [key, source] : sources_in(document_.tree())) {
        if (hashes_.contains(sha256(source))) allow(source);
    }
    return [hashes = hashes_](const std::string& source) { return hashes.contains(sha256(source)); };
}

}  // namespace orrery::ui
