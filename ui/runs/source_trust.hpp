#pragma once

#include <QObject>
#include <set>

#include "ui/setup/document.hpp"

namespace orrery::ui {

/// Which source code may run: what the user has allowed, and what the user has typed, from nothing or from such code.
/// Changing a stranger's code does not make it the user's own.
class SourceTrust : public QObject {
public:
    explicit SourceTrust(const Document& document);

    /// Also for later starts.
    void allow(const std::string& source);

    /// For a run of the document as it is now, whose trusted source is then remembered. Any thread may ask the answer.
    [[nodiscard]] std::function<bool(const std::string&)> for_run();

private:
    void follow_edit(const Value& before, const std::string& edit_source);

    const Document& document_;
    std::set<std::string> hashes_;
};

}  // namespace orrery::ui
