#pragma once

#include <QListWidget>

#include "app/run/run.hpp"

namespace orrery::ui {

/// The runs since the window opened, newest first.
class RunList : public QListWidget {
public:
    RunList();

    void add(const QString& result_path);
    void conclude(const Attributes& attributes);

protected:
    void paintEvent(QPaintEvent* event) override;
};

}  // namespace orrery::ui
