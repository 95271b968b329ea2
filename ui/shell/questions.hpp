#pragma once

#include <QStringList>

class QWidget;

/// Message boxes, whose text is always plain.
namespace orrery::ui {

/// The index of the answer that was chosen, or −1 for Cancel.
int ask(QWidget* parent, const QString& question, const QString& details, const QStringList& answers);

void complain(QWidget* parent, const QString& what, const QString& why);

}  // namespace orrery::ui
