#include <QSpinBox>

#include "tests/gui/window_fixture.hpp"

namespace orrery::test {
namespace {

using StepFunctionViews = Window;

TEST_F(StepFunctionViews, APickInTheMatrixOrTheEmbeddingSelectsItsFunctionEverywhere) {
    open(orrery::test::project_text("step-functions", R"toml(embedding = 2
functions = [{ times = [0, 1, 2], values = [[0, 1, 0], [1, 0, 0], [4, 1, 0], [2, 7, 0], [9, 9, 0]] }])toml"));
    run();
    EXPECT_EQ(value_in("Matrix", 3, 2), 8);
    const auto pick = [&](const QString& title, QPointF point) {
        ui::Canvas& canvas = view(title);
        drag(canvas, canvas.figure()->place(point), canvas.figure()->place(point));
        settle();
    };
    pick("Matrix", {3, 2});
    EXPECT_EQ(named<QSpinBox>("function").value(), 2);
    EXPECT_EQ(named<QSpinBox>("other").value(), 3);

    turn_to("Embedding");
    const auto points = to_doubles(workspace().view_state.first().result->read_all("embedding"));
    pick("Embedding", {points[8], points[9]});
    EXPECT_EQ(named<QSpinBox>("function").value(), 4);
    EXPECT_TRUE(std::ranges::any_of(view("Picked function").drawing()->curves.at(0).pieces.at(0),
                                    [](QPointF point) { return point.y() == 9; }));
}

}  // namespace
}  // namespace orrery::test
