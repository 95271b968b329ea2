#pragma once

#include <QIcon>
#include <QToolButton>

#include "ui/strings.hpp"

namespace orrery::ui {

enum class Icon : std::uint8_t {
    run,
    play,
    pause,
    stop,
    first,
    last,
    live,
    menu,
    maximise,
    restore,
    close,
    up,
    down,
    duplicate,
    reset,
    grid,
    folder,
    search,
    slider
};

/// Drawn in the text colour, at any size.
QIcon icon(Icon which);

/// A button with only an icon. `meaning` is its tooltip and its accessible name.
template <class Action>
QToolButton* icon_button(Icon which, const QString& meaning, const Action& action) {
    auto* button = new QToolButton;
    button->setIcon(icon(which));
    button->setIconSize({14, 14});
    button->setAutoRaise(true);
    button->setToolTip(as_rich_text(meaning));
    button->setAccessibleName(meaning);
    QObject::connect(button, &QToolButton::clicked, button, action);
    return button;
}

}  // namespace orrery::ui
