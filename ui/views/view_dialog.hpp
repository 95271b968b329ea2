#pragma once

#include <QDialog>

#include "ui/views/view_set.hpp"

namespace orrery::ui {

/// All keys of one view, in a form. The view follows each valid edit, and Cancel takes them back.
class ViewDialog : public QDialog {
public:
    /// `names` are offered in formulas.
    ViewDialog(ViewSet& views, std::size_t index, const QStringList& names, QWidget* parent);
    ~ViewDialog() override;

private:
    Document keys_;
    QWidget* form_;
};

}  // namespace orrery::ui
