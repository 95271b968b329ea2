#pragma once

#include <QStringList>

class QWidget;

/// Message boxes. Their text is never interpreted as HTML.
namespace orrery::ui {

/// Returns the index of the chosen answer, or −1 for Cancel.
int ask(QWidget* parent, const QString& question, const QString& details, const QStringList& answers);

/// For irreversible actions, so Return cancels. A long list of `items` can be scrolled.
bool confirm(QWidget* parent, const QString& question, const QString& details, const QString& answer,
             const QStringList& items = {});

void show_error_box(QWidget* parent, const QString& what, const QString& why);

}  // namespace orrery::ui
