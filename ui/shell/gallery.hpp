#pragma once

#include <QScrollArea>

class QGridLayout;
class QVBoxLayout;

namespace orrery::ui {

/// The start page, shown when no project is open: the examples and recent files.
class Gallery : public QScrollArea {
    Q_OBJECT

public:
    Gallery();

Q_SIGNALS:
    void example_chosen(const std::string& name);
    void file_chosen(const QString& file);
    void open_asked();

protected:
    void showEvent(QShowEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;

private:
    QList<QWidget*> cards_;
    QGridLayout* grid_;
    QVBoxLayout* recent_;
};

}  // namespace orrery::ui
