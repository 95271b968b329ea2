#pragma once

#include <QObject>
#include <set>

#include "ui/setup/document.hpp"

namespace orrery::ui {

/// Decides which source code may run: code that the user has allowed, and code that the user typed, from scratch or by
/// editing trusted code. Editing someone else's code does not make it trusted.
class SourceTrust : public QObject {
public:
    explicit SourceTrust(const Document& document);

    /// Remembered across restarts.
    void allow(const std::string& source);

    /// A thread-safe predicate for a run of the current document. It also stores the document's trusted source as
    /// allowed.
    [[nodiscard]] std::function<bool(const std::string&)> for_run();

private:
    void follow_edit(const Value& before, const std::string& edit_source);

    const Document& document_;
    std::set<std::string> hashes_;
};

}  // namespace orrery::ui
