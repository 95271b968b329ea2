#include "tests/gui/driver/jobs.hpp"

#include <fmt/format.h>
#include <QAbstractButton>
#include <QLabel>
#include <QScrollArea>
#include <QTest>
#include <cmath>
#include <numbers>
#include <random>
#include "compute/base/text.hpp"
#include "models/data/dates.hpp"

namespace orrery::test {

void Jobs::step(const QString& name) {
    settle();
    on_step(name);
}

// Opens its section, and scrolls to it.
void Jobs::reveal(const QString& key) {
    auto& widget = named<QWidget>(key);
    for (QWidget* around = widget.parentWidget(); around != nullptr; around = around->parentWidget()) {
        if (auto* form = qobject_cast<QScrollArea*>(around)) {
            settle();
            form->ensureWidgetVisible(&widget, 0, 120);
            return;
        }
        around->show();
    }
}

void Jobs::add_entry(const QString& table, const QString& name, const QString& typed) {
    reveal("more " + table);
    will_type(name);
    named<QAbstractButton>("more " + table).click();
    type_into(table + "." + name, typed);
    reveal(table + "." + name);
}

void Jobs::close_view(const QString& title) {
    click("Close view", view(title).parentWidget());
    settle();
}

void Jobs::set_up_view(const QString& title, const QList<std::pair<QString, QString>>& typed) {
    choose_in(view(title), {"Settings"});
    for (const auto& [key, text] : typed) {
        const QString name = "view.0." + key;
        if (named<QWidget>(name).inherits("QComboBox")) {
            pick(name, text);
        } else {
            type_into(name, text);
        }
    }
}

void Jobs::export_page(const QString& name, const std::filesystem::path& figure) {
    step(name + "-page");
    choose({"File", "Export page"});
    step(name + "-export");
    will_choose_file(figure);
    click("Export…");
    wait_until([&] { return &front() == window.get(); }, "the export");
}

void Jobs::breathing(const std::filesystem::path& figure) {
    choose({"File", "New", "gross-pitaevskii"});
    step("breathing-new");
    click("Stages");
    click("Add stage");
    pick("setup.stage.0.kind", "ground");
    run();
    step("breathing-ground-state");

    click("Add stage");
    type_into("setup.stage.1.duration", "100");
    type_into("setup.stage.1.saves", "400");
    named<QAbstractButton>("more setup.stage.1").click();
    type_into("setup.stage.1.apply", "psi*exp(0.01*i*x^2)");
    add_entry("setup.observables", "x2", "x^2*abs2(psi)");
    choose_at("parameters.g", "Sweep");
    type_into("study.axis.0.from", "0.1");
    type_into("study.axis.0.to", "100");
    type_into("study.axis.0.count", "10");
    named<QAbstractButton>("study.axis.0.log").click();
    step("breathing-sweep");
    run();

    // The analysis needs no new run.
    add_entry("analysis", "ringing", "abs(fft((x2 - mean_over(x2))*sin(pi*time/100)^2, t))");
    step("breathing-wrong-axis");
    type_into("analysis.ringing", "abs(fft((x2 - mean_over(x2))*sin(pi*time/100)^2, time))");
    add_entry("analysis", "parts", "at(energy_parts, time, 0)");
    add_entry("analysis", "theory", "sqrt(3 + at(parts, 0, 0)/at(parts, 0, 1))");
    add_entry("analysis", "omega", "abs(argmax(ringing, time_conjugate))");
    step("breathing-analysis");

    close_view("theory");
    close_view("parts");
    choose_data(view("Points (done = 1, failed = −1)"), "x2", "line");
    choose_data(view("omega"), "all_theory", "line", "Add to this view");
    choose_in(view("omega"), {"Data"});
    step("breathing-data");
    type_into("data search", "sqrt(3)");
    click("Add to this view");

    set_up_view("omega", {{"title", "Breathing frequency"},
                          {"labels", "$g$, $\\omega/\\omega_0$"},
                          {"layer.0.type", "points"},
                          {"layer.0.label", "simulation"},
                          {"layer.1.label", "sum rule"},
                          {"layer.2.label", "Thomas-Fermi, $\\sqrt3$"},
                          {"layer.2.line", "dashed"},
                          {"layer.2.color", "grey"}});
    step("breathing-settings");
    click("OK");
    set_up_view("x2", {{"title", "After the kick, at $g = 0.1$"},
                       {"labels", "$\\omega_0 t$, $\\langle x^2\\rangle$"},
                       {"x_range", "0, 30"}});
    click("OK");
    export_page("breathing", figure);
}

QString Jobs::ultraviolet(const std::filesystem::path& figure) {
    choose({"File", "New", "pulse"});
    type_into("setup.pulse.0.fwhm", "10 fs");
    type_into("setup.pulse.0.energy", "24 uJ");
    pick("setup.element.0.kind", "capillary");
    step("ultraviolet-new");
    pick("setup.element.0.gas", "argon");
    pick("setup.element.0.propagation", "field");
    type_into("setup.element.0.length", "30 cm");
    type_into("setup.element.0.radius", "60 um");
    type_into("setup.element.0.pressure", "0.6 bar");
    type_into("setup.element.0.band", "150 nm, 5 um");
    add_entry("analysis", "uv",
              "last(integral(spectrum*(wavelength < 350e-9), frequency)/integral(spectrum, frequency), z)");
    run();
    step("ultraviolet-run");

    choose_at("setup.element.0.pressure", "Optimise");
    type_into("study.maximise", "uv");
    run();
    step("ultraviolet-optimum");
    click("Apply optimum");
    turn_to("Summary");
    step("ultraviolet-summary");
    const QString best = named<ui::TextBox>("setup.element.0.pressure").text();

    choose_at("setup.element.0.pressure", "Sweep");
    type_into("study.axis.0.from", "0.2 bar");
    type_into("study.axis.0.to", "1.2 bar");
    type_into("study.axis.0.count", "21");
    run();
    step("ultraviolet-sweep");
    close_view("Points (done = 1, failed = −1)");
    close_view("energy at the end");
    choose_data(view("peak_power at the end"), "all_exit_spectrum", "image");
    set_up_view("all_exit_spectrum", {{"title", "Spectrum at the exit"},
                                      {"labels", "$\\lambda$, pressure, spectrum"},
                                      {"layer.0.x", "all_wavelength"},
                                      {"layer.0.scale", "db"},
                                      {"x_range", "150 nm, 1200 nm"}});
    click("OK");
    set_up_view("uv", {{"title", "Highest at " + QString::number(best.section(' ', 0, 0).toDouble(), 'f', 2) + " bar"},
                       {"labels", ", share below 350 nm"}});
    click("OK");
    export_page("ultraviolet", figure);
    return best;
}

void Jobs::anomalies(const std::filesystem::path& log, const std::filesystem::path& figure) {
    window->files().open(log);
    step("anomalies-file");
    pick("column for values", "Temperature");
    click("Use these data");
    settle();
    type_into("setup.window", "36");
    reveal("setup.motifs");
    type_into("setup.motifs", "0");
    type_into("setup.discords", "2");
    run();
    step("anomalies-run");
    set_up_view("Series", {{"title", "Cold room"}, {"labels", ", temperature"}});
    click("OK");
    export_page("anomalies", figure);
}

std::string Jobs::cold_room_log() {
    constexpr double first_of_march = 1772323200, step_seconds = 600;
    constexpr int door_opened = (16 * 24 + 14) * 6;
    std::mt19937 random(1);
    std::string text = "Logger CR-200 (synthetic)\n\nTime;Temperature (°C);Battery (V)\n";
    for (int k = 0; k < 28 * 144; ++k) {
        const double cycle = std::sin(2 * std::numbers::pi * k / 36), since = k - door_opened;
        const double temperature = 4 + 1.2 * cycle + 0.4 * cycle * cycle +
                                   (since >= 0 ? 1.6 * since * std::exp(-since / 7) : 0) +
                                   0.1 * static_cast<double>(random() % 1000) / 1000;
        text += replace_all(fmt::format("{};{:.2f};{:.3f}\n", format_date(first_of_march + k * step_seconds),
                                        temperature, 3.6 - 2e-5 * k),
                            ".", ",");
    }
    return text;
}

}  // namespace orrery::test
