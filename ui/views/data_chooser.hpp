#pragma once

#include <QDialog>
#include <memory>
#include "app/views/result.hpp"

class QComboBox;
class QLineEdit;
class QTreeWidget;

namespace orrery::ui {

/// A searchable list of a result's datasets, in groups and with descriptions. It also takes a formula.
class DataChooser : public QDialog {
    Q_OBJECT

public:
    DataChooser(std::shared_ptr<const Result> result, View::Kind kind, QWidget* parent);

Q_SIGNALS:
    /// With `adds`, its layers join those of the present view.
    void chosen(const View& view, bool adds);

private:
    void list_datasets();
    void filter();
    void offer_types();
    [[nodiscard]] std::string chosen_data() const;
    [[nodiscard]] View chosen_view() const;

    std::shared_ptr<const Result> result_;
    QLineEdit* search_;
    QTreeWidget* list_;
    QComboBox* type_;
};

}  // namespace orrery::ui
