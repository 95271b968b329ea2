#pragma once

#include <QDialog>

#include "ui/drawing/drawing.hpp"
#include "ui/views/view_set.hpp"

namespace orrery::ui {

/// A form with all keys of one view. Each valid edit applies at once, and Cancel reverts them.
class ViewDialog : public QDialog {
public:
    /// `names` are offered as completions in formulas. Limits are shown in the units of the `drawing`, if there is one.
    ViewDialog(ViewSet& views, std::size_t index, const QStringList& names, const Drawing* drawing, QWidget* parent);
    ~ViewDialog() override;

private:
    Document keys_;
    QWidget* form_;
};

}  // namespace orrery::ui
