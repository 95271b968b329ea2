#pragma once

#include <filesystem>
#include <functional>
#include <utility>
#include "tests/gui/driver/driver.hpp"

namespace orrery::test {

/// Three whole jobs, each from a blank project or a data file to a figure of two columns. They use only the forms, the
/// menus and the dialogs.
class Jobs : public Driver {
public:
    /// The breathing frequency of a trapped cloud against its interaction strength, over the sum rule.
    void breathing(const std::filesystem::path& figure);

    /// The pressure that maximises the ultraviolet share of a capillary's output, and then that share against the
    /// pressure. Returns the pressure, as the form shows it.
    QString ultraviolet(const std::filesystem::path& figure);

    /// The anomalies in a logger's file, with their dates.
    void anomalies(const std::filesystem::path& log, const std::filesystem::path& figure);

    /// A synthetic log of a cold room, every ten minutes. Its door is left open from 14:00 on 17 March.
    static std::string cold_room_log();

    /// Called with a name for each step, once it is on the screen.
    std::function<void(const QString&)> on_step = [](const QString&) {};

private:
    void step(const QString& name);
    void add_entry(const QString& table, const QString& name, const QString& typed);
    void reveal(const QString& key);
    void close_view(const QString& title);
    void set_up_view(const QString& title, const QList<std::pair<QString, QString>>& typed);
    void export_page(const QString& name, const std::filesystem::path& figure);
};

}  // namespace orrery::test
