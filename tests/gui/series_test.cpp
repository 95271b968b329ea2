#include <fmt/format.h>

#include <QDropEvent>
#include <QMimeData>
#include <QSpinBox>
#include <QTableView>
#include <QTest>

#include "models/data/dates.hpp"
#include "tests/gui/window_fixture.hpp"
#include "ui/views/view_board.hpp"

namespace orrery::test {
namespace {

using TimeSeries = Window;

std::vector<std::string> labels_of(const ui::Ticks& ticks) {
    std::vector<std::string> labels;
    for (const auto& tick : ticks.ticks) labels.push_back(tick.label.toStdString());
    return labels;
}

TEST_F(TimeSeries, ADroppedLogIsPreviewedAndBecomesAProjectThatFindsItsAnomalyAtItsDate) {
    constexpr double start = 1798192800;  // 2026-12-25 10:00
    std::string log = "Logger 7\nZeit;Druck (bar);Status\n";
    for (int k = 0; k < 2040; ++k) {
        const Date date = date_at(start + 120 * k).value();
        if (k >= 400 && k < 440) continue;
        log += fmt::format("{}.12.2026 {:02}:{:02};{};1\n", date.day, date.hour, date.minute,
                           replace_all(std::to_string(k == 1234 ? 3 : std::sin(k / 5.0)), ".", ","));
    }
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
    EXPECT_THAT(project_text(), HasSubstr(R"toml(series = { file = "log.csv", column = "Druck (bar)" })toml"));
    run();
    const double discord = stored(folder / "log.runs/1.h5", "discord_index")[0].real();
    EXPECT_NEAR(discord, 1184, 50);

    const ui::Canvas& series = view("Series");
    EXPECT_EQ(series.figure()->x_ticks.title, "t (from 25 Dec 2026, UTC)");
    EXPECT_EQ(series.figure()->y_ticks.title, "value (bar)");
    EXPECT_THAT(labels_of(series.figure()->x_ticks), AllOf(Contains("12:00"), Contains("27 Dec")));
    EXPECT_THAT(
        ui::read_out(*series.drawing(), series.figure().value(), series.figure()->place({start + 120 * 1234, 3}))
            ->text.toStdString(),
        HasSubstr("t = 2026-12-27 03:08:00"));
    const QAbstractItemModel* discords = nullptr;
    for (const QTableView* table : window->findChildren<QTableView*>()) {
        if (table->accessibleName() == "Discords") discords = table->model();
    }
    ASSERT_NE(discords, nullptr);
    wait_until([&] { return discords->index(0, 0).data().isValid(); });
    EXPECT_EQ(discords->index(0, 0).data().toString().toStdString(), format_date(start + 120 * discord));
}

TEST(DateTicks, LieOnRoundTimesFromMillisecondsToCenturies) {
    constexpr double start = 1798192801;  // 2026-12-25 10:00:01
    const auto ticks = [](double span, int count) {
        return ui::ticks_of({.symbol = "t", .units = date_units, .range = {start, start + span}}, count);
    };
    EXPECT_THAT(labels_of(ticks(0.011, 3)), ElementsAre("10:00:01.000", "10:00:01.005", "10:00:01.010"));
    EXPECT_THAT(labels_of(ticks(85, 3)), ElementsAre("10:00:30", "10:01:00"));
    EXPECT_THAT(labels_of(ticks(20 * 86400, 3)), ElementsAre("28 Dec", "4 Jan", "11 Jan"));
    EXPECT_EQ(ticks(20 * 86400, 3).title, "t (2026–2027)");
    EXPECT_THAT(labels_of(ticks(200 * 86400, 3)), ElementsAre("Jan 2027", "Apr 2027", "Jul 2027"));
    EXPECT_THAT(labels_of(ticks(4e9, 3)), ElementsAre("2050", "2100", "2150"));
    for (int k = 0; k < 300; ++k) {
        const auto found = ticks(2e-3 * std::pow(1.1, k), 6).ticks;
        EXPECT_GE(found.size(), 2U) << k;
        EXPECT_LE(found.size(), 7U) << k;
    }
}

TEST_F(TimeSeries, TheSelectorAndTheTimelineOfAFilterShowLabelsAndDates) {
    folder.write("fleet.csv", "id,x,y\n<b>tug,0,0\nferry,50,9\n<b>tug,1,1\nferry,52,9\n");
    folder.write("times.csv", "2026-03-02 08:00:00\n2026-03-02 08:00:01\n2026-03-02 08:00:02\n2026-03-02 08:00:03\n");
    const std::string filter = test::project_text("filter", R"(measurements = "fleet.csv"
motion = { type = "constant-velocity", noise_density = 0.1 }
sensor = { type = "position", std = 1 }
initial = { velocity_std = 30 }
times = "times.csv"
)");
    open(filter + "trajectory = 'fleet.csv'");
    run();
    EXPECT_EQ(named<QSpinBox>("trajectory").text(), "trajectory 0: <b>tug");
    named<QSpinBox>("trajectory").stepUp();
    settle();
    EXPECT_EQ(named<QSpinBox>("trajectory").text(), "trajectory 1: ferry");
    open(replace_all(filter, R"("fleet.csv")", "{ file = 'fleet.csv', columns = ['x', 'y'] }"), "one.orrery");
    run();
    EXPECT_THAT(named<QLabel>("time").text().toStdString(), HasSubstr("t = 2026-03-02 08:00:03"));
}

TEST_F(TimeSeries, AClickShowsAWindowWithItsNeighbourAndARowZoomsTheCharts) {
    window->files().open_example("odd-heartbeats");
    run();
    const auto result = workspace().view_state.first().result;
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

    auto& table = *window->findChild<ui::ViewBoard*>()->findChild<QTableView*>();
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
