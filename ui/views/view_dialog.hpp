#pragma once

#include <QDialog>

#include "ui/views/view_set.hpp"

namespace orrery::ui {

/// A form with all keys of one view. Each valid edit applies at once, and Cancel reverts them.
class ViewDialog : public QDialog {
public:
    /// `names` are offered as completions in formulas.
    ViewDialog(ViewSet& views, std::size_t index, const QStringList& names, QWidget* parent);
    ~ViewDialog() override;

private:
    Document keys_;
    QWidget* form_;
};

}  // namespace orrery::ui
