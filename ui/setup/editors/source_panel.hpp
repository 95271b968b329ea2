#pragma once

#include <QLabel>

#include "ui/setup/checker.hpp"
#include "ui/setup/document.hpp"

namespace orrery::ui {

class CodeEditor;

/// The source code in a key of `[setup]`, with what its compiler says. Source in a file is shown, and edited there.
class SourcePanel : public QWidget {
public:
    SourcePanel(Document& document, const Key& key);

    void show_verdict(const Verdict& verdict);

    /// Of the last verdict.
    [[nodiscard]] bool has_error() const { return error_line_.has_value(); }
    void go_to_error();

private:
    const Key& key_;
    CodeEditor* editor_;
    QLabel* remark_;
    std::optional<int> error_line_;
};

}  // namespace orrery::ui
