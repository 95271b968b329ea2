#pragma once

#include <QLabel>

#include "ui/setup/checker.hpp"
#include "ui/setup/document.hpp"

namespace orrery::ui {

class CodeEditor;

/// Edits the source code in a key of `[setup]`, and shows compiler errors. Source in a separate file is read-only.
class SourcePanel : public QWidget {
public:
    SourcePanel(Document& document, const Key& key);

    void show_check_result(const CheckResult& check_result);

    /// Whether the last check found an error in this source.
    [[nodiscard]] bool has_error() const { return error_line_.has_value(); }
    void go_to_error();

private:
    const Key& key_;
    CodeEditor* editor_;
    QLabel* remark_;
    std::optional<int> error_line_;
};

}  // namespace orrery::ui
