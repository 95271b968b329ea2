#pragma once

#include <QLineEdit>
#include <QTabWidget>

#include "ui/setup/checker.hpp"
#include "ui/setup/editors/source_panel.hpp"
#include "ui/setup/editors/text_panel.hpp"
#include "ui/setup/form_panel.hpp"

namespace orrery::ui {

/// The form, the text and any source code, and below them the resources that the run needs.
class SetupPanel : public QWidget {
public:
    explicit SetupPanel(Document& document);

    void show_check_result(const CheckResult& check_result);

    /// Goes to the error of the last check: in the form, or in the text if the form cannot show it.
    void reveal_error();

    void start_search();

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    /// One tab for each key of the model that takes source code.
    void make_source_tabs(Document& document);

    QTabWidget* tabs_;
    QLineEdit* search_;
    FormPanel* form_;
    TextPanel* text_;
    const Model* model_ = nullptr;
    std::vector<SourcePanel*> sources_;
    QLabel* summary_;
    int error_line_ = 0;
    QObject listener_;  ///< Destroyed before the children, whose destruction moves the focus.
};

}  // namespace orrery::ui
