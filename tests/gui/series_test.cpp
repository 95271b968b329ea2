#include <QDropEvent>
#include <QMimeData>
#include <QSpinBox>
#include <QTableView>
#include <QTest>

#include "tests/gui/window_fixture.hpp"

namespace orrery::test {
namespace {

using TimeSeries = Window;

TEST_F(TimeSeries, ADroppedExportIsPreviewedAndBecomesAProjectThatFindsItsAnomaly) {
    std::string log = "Logger 7\nZeit;Druck;Status\n";
    for (int k = 0; k < 2000; ++k)
        log += "25.12.2026 10:00;" + replace_all(std::to_string(k == 1234 ? 3 : std::sin(k / 5.0)), ".", ",") + ";1\n";
    QMimeData dragged;
    dragged.setUrls({QUrl::fromLocalFile(folder.write("log.csv", log).c_str())});
    QDragEnterEvent enter({5, 5}, Qt::CopyAction, &dragged, {}, {});
    QDropEvent drop({5, 5}, Qt::CopyAction, &dragged, {}, {});
    for (QEvent* event : std::initializer_list<QEvent*>{&enter, &drop}) QApplication::sendEvent(window.get(), event);
    wait_until([&] { return QApplication::activeModalWidget() != nullptr; });
    settle();
    named<QTableView>("rows").selectColumn(1);
    settle();
    EXPECT_THAT(named<QLabel>("reading").text().toStdString(),
                AllOf(HasSubstr("2000 numbers"), HasSubstr("to 3"), HasSubstr("`Logger 7`")));
    click("Use these data");
    wait_until([&] { return project_text() != text; });
    EXPECT_THAT(project_text(), HasSubstr(R"(series = { file = "log.csv", column = "Druck" })"));
    run();
    EXPECT_NEAR(stored(folder / "log.runs/1.h5", "discord_index")[0].real(), 1184, 50);
}

TEST_F(TimeSeries, AClickShowsAWindowWithItsNeighbourAndARowZoomsTheCharts) {
    window->files().open_example("odd-heartbeats");
    run();
    const auto result = workspace().showing.first().result;
    ui::Canvas& profile = view("Matrix profile");
    const QPointF place = profile.figure()->place({10, profile.figure()->y.low + 0.1});
    drag(profile, place, place);
    settle();
    const auto start = static_cast<std::size_t>(named<QSpinBox>("window").value());
    EXPECT_NEAR(static_cast<double>(start), 1250, 150);
    const auto& curves = view("Window and neighbour").drawing()->curves;
    double squares = 0;
    for (int k = 0; k < 100; ++k)
        squares += std::pow(curves.at(0).pieces.at(0)[k].y() - curves.at(1).pieces.at(0)[k].y(), 2);
    EXPECT_NEAR(std::sqrt(squares), result->read("profile", {{start}})[0].real(), 1e-9);

    auto& table = *window->findChild<QTableView*>();
    wait_until([&] { return table.model()->index(1, 0).data().isValid(); });
    table.selectRow(1);
    settle();
    const double discord = result->read("discord_index", {{1}})[0].real();
    EXPECT_NEAR(view("Series").figure()->x.low, (discord - 300) / 125, 1e-9);
    EXPECT_EQ(named<QSpinBox>("window").value(), discord);

    will_choose_file(folder / "beats.orrery");
    press(Qt::Key_S, Qt::ControlModifier);
    EXPECT_EQ(Project(read_file(folder / "beats.orrery"), folder / "beats.orrery").inputs.at(0).path,
              folder / "synthetic-heartbeats.csv");
}

}  // namespace
}  // namespace orrery::test
