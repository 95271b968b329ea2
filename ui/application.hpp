#pragma once

#include <QApplication>
#include <array>

namespace orrery::ui {

/// Initialises Qt. Qt does not see the command line, which Orrery parses itself.
class Application {
public:
    /// Without a `display`, it can still draw figures.
    explicit Application(char* program, bool display = true);

private:
    std::array<char, 10> flag_{"-platform"}, platform_{"offscreen"};
    std::array<char*, 4> arguments_;
    int count_;
    QApplication qt_;
};

}  // namespace orrery::ui
