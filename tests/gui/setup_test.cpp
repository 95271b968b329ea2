#include <QAbstractItemView>
#include <QClipboard>
#include <QComboBox>
#include <QDropEvent>
#include <QMimeData>
#include <QPlainTextEdit>
#include <QSlider>
#include <QTest>

#include "tests/gui/window_fixture.hpp"
#include "ui/setup/typed_value.hpp"

namespace orrery::test {
namespace {

using Form = Window;

TEST_F(Form, AnEditIsSavedInPlaceAndCanBeUndone) {
    type_into("parameters.v", "2*pi");
    EXPECT_TRUE(window->isWindowModified());
    press(Qt::Key_S, Qt::ControlModifier);
    EXPECT_EQ(read_file(file), replace_all(text, "v = 1.5", "v = \"2*pi\""));
    EXPECT_FALSE(window->isWindowModified());
    press(Qt::Key_Z, Qt::ControlModifier);
    EXPECT_EQ(project_text(), text);
    EXPECT_EQ(named<ui::TextBox>("parameters.v").text(), "1.5");
}

TEST_F(Form, AClearedFieldTakesItsDefaultAtOnceAndKeepsItsPlaceIfRetyped) {
    type_into("setup.dt", "1");
    press(Qt::Key_Backspace);
    EXPECT_THAT(project_text(), Not(HasSubstr("dt")));
    press(Qt::Key_2);
    EXPECT_EQ(project_text(), replace_all(text, "0.25", "2"));
    named<ui::TextBox>("setup.saves").setFocus();
    named<ui::TextBox>("setup.saves").actions().back()->trigger();
    EXPECT_THAT(project_text(), Not(HasSubstr("saves")));
}

TEST_F(Form, TheTextAndTheFormStayInStepAndKeepLineEnds) {
    const std::string windows = "\xEF\xBB\xBF" + replace_all(text, "\n", "\r\n");
    open(windows, "w.orrery");
    EXPECT_FALSE(window->isWindowModified());
    auto* editor = &named<QPlainTextEdit>("text");
    editor->moveCursor(QTextCursor::End);
    QTest::keyClicks(editor, "damping = 0.25");
    EXPECT_EQ(project_text(), windows + "damping = 0.25");
    EXPECT_EQ(named<ui::TextBox>("setup.damping").text(), "0.25");
    type_into("setup.points", "256");
    EXPECT_TRUE(editor->toPlainText().contains("points = [256]"));
}

TEST_F(Form, StagesAreAddedDuplicatedMovedAndRemovedAndShowTheKeysOfTheirKind) {
    click("Stages");
    click("Add stage");
    QTest::keyClick(&named<QComboBox>("setup.stage.0.kind"), Qt::Key_End);
    type_into("setup.stage.0.tolerance", "1e-3");
    const std::string ground = "\n[[setup.stage]]\nkind = \"ground\"\ntolerance = 1e-3\n";
    EXPECT_EQ(project_text(), text + ground);
    EXPECT_THROW(named<ui::TextBox>("setup.stage.0.dt"), std::runtime_error);
    click("Duplicate stage 0");
    type_into("setup.stage.1.tolerance", "1e-4");
    click("Move stage 1 up");
    EXPECT_EQ(project_text(), text + replace_all(ground, "1e-3", "1e-4") + ground);
    click("Remove stage 0");
    click("Remove stage 0");
    EXPECT_EQ(project_text(), text);
}

TEST_F(Form, SearchFindsKeysByTheirHelpAndShowsTheirUnits) {
    press(Qt::Key_F, Qt::ControlModifier);
    QTest::keyClicks(QApplication::focusWidget(), "RESUME");
    settle();
    EXPECT_TRUE(named<ui::TextBox>("compute.checkpoint_every").isVisible());
    EXPECT_EQ(named<ui::TextBox>("compute.checkpoint_every").parentWidget()->findChild<QLabel*>()->text(), "s");
    EXPECT_THROW(named<ui::TextBox>("setup.dt"), std::runtime_error);
    type_into("compute.checkpoint_every", "2 min");
    EXPECT_EQ(Project(project_text(), file).compute.checkpoint_seconds, 120);
}

TEST_F(Form, FormulasCompleteTheNamesThatTheirKeyAllows) {
    click("Equation");
    type_into("setup.nonlinearity", "2*ps");
    press(Qt::Key_Tab);
    EXPECT_THAT(project_text(), HasSubstr("nonlinearity = \"2*psi\""));
    type_into("setup.potential", "2*ps");
    EXPECT_EQ(QApplication::activePopupWidget(), nullptr);
}

TEST_F(Form, AMatrixTakesAPasteFromASpreadsheet) {
    click("Equation");
    named<ui::TextBox>("setup.dispersion").setFocus();
    press(Qt::Key_Down, Qt::AltModifier);
    QApplication::clipboard()->setText("k2/2\t4\r\n4\t\r\n");
    click("Paste cells");
    click("OK");
    EXPECT_THAT(project_text(), HasSubstr(R"(dispersion = [["k2/2", 4], [4, 0]])"));
}

TEST_F(Form, AFileThatIsDroppedOnADataFieldIsTaken) {
    QMimeData dragged;
    dragged.setUrls({QUrl::fromLocalFile(folder.write("start.csv", "1,2\n3,4\n").c_str())});
    QDragEnterEvent enter({5, 5}, Qt::CopyAction, &dragged, {}, {});
    QDropEvent drop({5, 5}, Qt::CopyAction, &dragged, {}, {});
    for (QEvent* event : std::initializer_list<QEvent*>{&enter, &drop})
        QApplication::sendEvent(&named<ui::TextBox>("setup.initial"), event);
    settle();
    click("Use these data");
    EXPECT_THAT(project_text(), HasSubstr(R"(initial = { file = "start.csv" })"));
}

TEST_F(Form, TheWheelChangesOnlyTheFieldThatHasTheFocus) {
    click("Slider for v");
    auto& slider = named<QSlider>("slider v");
    turn_wheel(slider, {5, 5}, 1);
    turn_wheel(named<QComboBox>("setup.noise_type"), {5, 5}, -1);
    EXPECT_EQ(project_text(), text);
    slider.setFocus();
    turn_wheel(slider, {5, 5}, 1);
    EXPECT_THAT(project_text(), HasSubstr("v = 1.53  # the speed"));
}

TEST_F(Form, AllControlsHaveAccessibleNamesAndUsersTextStaysPlain) {
    open(replace_all(text, "[parameters]", "title = '<b>x'\n[parameters]") +
             "[[view]]\ntitle = '<img src=a>&'\npage = 'a&b'\nlayer = [{ data = 'energy' }]",
         "<h1>.orrery");
    for (const QLabel* label : window->findChildren<QLabel*>())
        EXPECT_EQ(label->textFormat(), Qt::PlainText) << label->text().toStdString();
    for (const QWidget* widget : window->findChildren<QWidget*>()) {
        const bool speaks = !widget->accessibleName().isEmpty() ||
                            (widget->inherits("QAbstractButton") && !widget->property("text").toString().isEmpty()) ||
                            widget->inherits("QTabBar");
        EXPECT_TRUE(speaks || !widget->isVisible() || (widget->focusPolicy() & Qt::TabFocus) == 0 ||
                    widget->focusProxy() != nullptr)
            << widget->metaObject()->className();
    }
}

TEST(TypedValues, ComeBackAsTheyWereShown) {
    const Key matrix{.type = Key::Type::formula, .form = Key::Form::matrix}, list{.form = Key::Form::list};
    for (const char* toml : {"\"atan2(y, x)\"", "[\"min(x, 1)\", 0]", "[[\"k2\", 4], [4, \"-i\"]]", "[[1]]",
                             "{ file = \"a, b.csv\" }", "1e-06"}) {
        EXPECT_EQ(ui::from_typed(matrix, ui::to_typed(*parse_toml(std::string("v = ") + toml, "").find("v"))), toml);
    }
    EXPECT_EQ(ui::from_typed(list, "64"), "[64]");
    EXPECT_EQ(ui::from_typed(list, "[]"), "[]");
    EXPECT_EQ(ui::from_typed({.type = Key::Type::text}, "1 \"<b>\""), R"("1 \"<b>\"")");
    EXPECT_EQ(ui::from_typed({.type = Key::Type::text, .form = Key::Form::list}, ", 1"), R"(["", "1"])");
    EXPECT_EQ(ui::matrix_from(ui::cells_of(*parse_toml("v = ['x', 2]", "").find("v"))), R"([["x", 0], [0, 2]])");
}

}  // namespace
}  // namespace orrery::test
