#include "tests/gui/driver/jobs.hpp"

#include <gmock/gmock.h>

#include <QTableWidget>
#include <cmath>

#include "compute/system/files.hpp"
#include "models/data/dates.hpp"
#include "tests/gui/window_fixture.hpp"

namespace orrery::test {
namespace {

class WholeJob : public testing::Test, protected SandboxedFolder, protected Jobs {
protected:
    void SetUp() override { start_window(); }

    /// 178 mm are 505 points.
    void expect_two_columns() { EXPECT_NE(read_file(figure).find("/MediaBox [0 0 505"), std::string::npos); }

    fs::path figure = folder / "figure.pdf";
};

TEST_F(WholeJob, TheBreathingFrequencyFollowsTheSumRuleFromTwoToTheRootOfThree) {
    breathing(figure);
    expect_two_columns();
    EXPECT_EQ(window->workspace().history.runs().size(), 2);
    const auto& curves = view("Breathing frequency").drawing()->curves;
    ASSERT_EQ(curves.size(), 3);
    const QPolygonF &simulated = curves[0].pieces[0], &sum_rule = curves[1].pieces[0];
    ASSERT_EQ(simulated.size(), 10);
    for (qsizetype k = 0; k < simulated.size(); ++k) EXPECT_NEAR(simulated[k].y(), sum_rule[k].y(), 0.008);
    EXPECT_NEAR(simulated.front().y(), 2 - 0.1 / (4 * std::sqrt(2 * M_PI)), 0.004);
    EXPECT_NEAR(simulated.back().y(), std::sqrt(3), 0.008);
    EXPECT_DOUBLE_EQ(curves[2].pieces[0][100].y(), std::sqrt(3));
}

TEST_F(WholeJob, TheOptimumPressureLiesAtThePeakOfTheSweep) {
    const QString best = ultraviolet(figure);
    expect_two_columns();
    const QPolygonF share = canvases()[0]->drawing()->curves[0].pieces[0];
    ASSERT_EQ(share.size(), 21);
    EXPECT_THAT(best.toStdString(), testing::EndsWith(" bar"));
    EXPECT_NEAR(1e5 * best.section(' ', 0, 0).toDouble(), std::ranges::max(share, {}, &QPointF::y).x(), 0.05e5);
}

TEST_F(WholeJob, AnOpenDoorIsFoundInALogWithItsDate) {
    anomalies(folder.write("cold-room.csv", cold_room_log()), figure);
    expect_two_columns();
    turn_to("Summary");
    const auto& table = named<QTableWidget>("summary table");
    ASSERT_EQ(table.verticalHeaderItem(table.rowCount() - 1)->text(), "Top discord: start");
    EXPECT_THAT(table.item(table.rowCount() - 1, 0)->text().toStdString(), testing::StartsWith("2026-03-17 1"));
}

}  // namespace
}  // namespace orrery::test
