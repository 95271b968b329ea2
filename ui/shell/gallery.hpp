#pragma once

#include <QScrollArea>
#include <utility>
#include <vector>
#include "models/model.hpp"

class QGridLayout;
class QMenu;
class QVBoxLayout;

namespace orrery::ui {

/// The start page, shown when no project is open: New, Open, the recent files, and the examples of each field.
class Gallery : public QScrollArea {
    Q_OBJECT

public:
    Gallery();

    /// A blank project of each model.
    [[nodiscard]] QMenu* new_menu() const { return new_menu_; }

Q_SIGNALS:
    void model_chosen(const Model* model);
    void example_chosen(const std::string& name);
    void file_chosen(const QString& file);
    void open_asked();

protected:
    void showEvent(QShowEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;

private:
    void add_examples(QVBoxLayout& column);

    std::vector<std::pair<QGridLayout*, QList<QWidget*>>> groups_;
    QMenu* new_menu_;
    QVBoxLayout* recent_;
};

}  // namespace orrery::ui
