#include <QApplication>
#include <QLineEdit>
#include <QMessageBox>
#include <QTest>
#include <QToolButton>

#include "app/project/examples.hpp"
#include "app/results/result_file.hpp"
#include "compute/base/text.hpp"
#include "compute/system/files.hpp"
#include "tests/support/support.hpp"
#include "ui/main_window.hpp"
#include "ui/setup/typed_value.hpp"

namespace orrery::test {
namespace {

bool eventually(const std::function<bool()>& condition) {
    return QTest::qWaitFor(condition, 300'000);
}

class Window : public testing::Test {
protected:
    void SetUp() override {
        window->show();
        window->activateWindow();
        ASSERT_TRUE(QTest::qWaitForWindowActive(window.get()));
        ASSERT_TRUE(window->open(file));
    }

    template <class Widget>
    Widget& named(const QString& name) {
        QApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
        const auto found = window->findChildren<Widget*>(name);
        if (found.isEmpty()) throw std::runtime_error("no widget is named " + name.toStdString());
        return *found.front();
    }

    void type_into(const QString& key, const QString& typed) {
        auto& line = named<QLineEdit>(key);
        line.setFocus();
        line.selectAll();
        QTest::keyClicks(&line, typed);
    }

    void press(Qt::Key key, Qt::KeyboardModifiers modifiers = {}) {
        QTest::keyClick(QApplication::focusWidget() != nullptr ? QApplication::focusWidget() : window.get(), key,
                        modifiers);
    }

    void click(const QString& name) {
        QApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
        for (auto* button : window->findChildren<QToolButton*>()) {
            if (button->text() != name && button->accessibleName() != name) continue;
            button->click();
            return;
        }
        FAIL() << "no button is named " << name.toStdString();
    }

    bool status_becomes(const QString& start) {
        return eventually([&] { return named<QLabel>("status").text().startsWith(start); });
    }

    /// Clicks a button of the next message box.
    static void answer_with(QMessageBox::StandardButton button) {
        QTimer::singleShot(
            0, [button] { qobject_cast<QMessageBox*>(QApplication::activeModalWidget())->button(button)->click(); });
    }

    Folder folder;
    std::string text{find_example("soliton-collision").text};
    fs::path file = folder.write("p.orrery", text);
    std::unique_ptr<ui::MainWindow> window = std::make_unique<ui::MainWindow>();
};

TEST_F(Window, EveryExampleRunsAndFillsItsViews) {
    for (const EmbeddedProject& example : examples()) {
        SCOPED_TRACE(example.name);
        ASSERT_TRUE(window->open(folder.write(example.name + ".orrery", example.text)));
        named<QComboBox>("device").setCurrentText("CPU");
        press(Qt::Key_F5);
        ASSERT_TRUE(status_becomes("Complete"));
        ASSERT_EQ(window->views().plots().size(), 4);
        for (ui::Plot* plot : window->views().plots()) {
            ASSERT_NE(plot, nullptr);
            const auto is_drawn = [&] {
                const QImage image = plot->grab().toImage();
                int coloured = 0;
                for (int k = 0; k < image.width() * image.height(); ++k)
                    coloured += image.pixelColor(k % image.width(), k / image.width()).saturation() > 60 ? 1 : 0;
                return plot->has_data() && coloured > 200;
            };
            EXPECT_TRUE(QTest::qWaitFor(is_drawn, 20'000)) << plot->accessibleName().toStdString();
        }
        EXPECT_EQ(read_result_header(folder / (example.name + ".runs/1.h5")).attributes.status, "complete");
    }
}

TEST_F(Window, AnEditIsSavedInPlaceAndCanBeUndone) {
    type_into("parameters.v", "2*pi");
    EXPECT_TRUE(window->isWindowModified());
    press(Qt::Key_S, Qt::ControlModifier);
    EXPECT_EQ(read_file(file), replace_all(text, "v = 1.2", "v = \"2*pi\""));
    EXPECT_FALSE(window->isWindowModified());
    press(Qt::Key_Z, Qt::ControlModifier);
    EXPECT_EQ(window->document().text(), text);
    EXPECT_EQ(named<QLineEdit>("parameters.v").text(), "1.2");
}

TEST_F(Window, AClearedFieldTakesItsDefaultAtOnceAndKeepsItsPlaceIfRetyped) {
    type_into("setup.nonlinearity", "1");
    press(Qt::Key_Backspace);
    EXPECT_THAT(window->document().text(), Not(HasSubstr("nonlinearity")));
    press(Qt::Key_2);
    EXPECT_EQ(window->document().text(), replace_all(text, "\"-abs2(psi)\"", "2"));
}

TEST_F(Window, TheTextAndTheFormStayInStepAndKeepLineEnds) {
    const std::string windows = "\xEF\xBB\xBF" + replace_all(text, "\n", "\r\n");
    ASSERT_TRUE(window->open(folder.write("w.orrery", windows)));
    auto* editor = &named<QPlainTextEdit>("text");
    editor->moveCursor(QTextCursor::End);
    QTest::keyClicks(editor, "damping = 0.25");
    EXPECT_EQ(window->document().text(), windows + "damping = 0.25");
    EXPECT_EQ(named<QLineEdit>("setup.damping").text(), "0.25");
    type_into("setup.points", "256");
    EXPECT_TRUE(editor->toPlainText().contains("points = [256]"));
}

TEST_F(Window, StagesAreAddedAndRemovedAndShowTheKeysOfTheirKind) {
    click("Add a stage");
    auto& kind = named<QComboBox>("setup.stage.0.kind");
    QTest::keyClick(&kind, Qt::Key_End);
    type_into("setup.stage.0.tolerance", "1e-3");
    EXPECT_EQ(window->document().text(), text + "\n[[setup.stage]]\nkind = \"ground\"\ntolerance = 1e-3\n");
    EXPECT_THROW(named<QLineEdit>("setup.stage.0.dt"), std::runtime_error);
    click("Remove stage 0");
    EXPECT_EQ(window->document().text(), text);
}

TEST_F(Window, AWrongValueIsMarkedAndNothingRunsUntilItIsMended) {
    type_into("setup.nonlinearity", "gg*abs2(psi)");
    auto& problems = named<QListWidget>("problems");
    ASSERT_TRUE(eventually([&] { return problems.count() == 1; }));
    EXPECT_THAT(problems.item(0)->text().toStdString(), HasSubstr("p.orrery:12: setup.nonlinearity: `gg`"));
    EXPECT_TRUE(
        static_cast<ui::Field*>(named<QLineEdit>("setup.nonlinearity").parentWidget())->error_label()->isVisible());
    press(Qt::Key_F5);
    ASSERT_TRUE(status_becomes("Not run"));
    EXPECT_FALSE(fs::exists(folder / "p.runs"));
    type_into("setup.nonlinearity", "abs2(psi)");
    EXPECT_TRUE(eventually([&] { return problems.count() == 0; }));
}

TEST_F(Window, StopAndClosingInMidRunKeepWhatWasComputed) {
    type_into("setup.duration", "1e7");
    press(Qt::Key_F5);
    ASSERT_TRUE(eventually([&] { return named<QLabel>("status").text().contains("t = "); }));
    press(Qt::Key_F5, Qt::ShiftModifier);
    ASSERT_TRUE(status_becomes("Stopped"));
    press(Qt::Key_F5);
    ASSERT_TRUE(eventually([&] { return fs::exists(folder / "p.runs/2.h5"); }));
    window.reset();
    for (const char* name : {"p.runs/1.h5", "p.runs/2.h5"}) {
        EXPECT_EQ(read_result_header(folder / name).attributes.status, "interrupted");
        EXPECT_EQ(read_result_header(folder / name).counts.at("field"), 1);
    }
}

TEST_F(Window, ThePickedDeviceRunsTheProjectAndIsNotSavedInIt) {
    auto& picker = named<QComboBox>("device");
    ASSERT_TRUE(eventually([&] { return picker.findText("CUDA", Qt::MatchStartsWith) >= 0; }));
    picker.setCurrentIndex(picker.findText("CUDA", Qt::MatchStartsWith));
    type_into("setup.duration", "0.1");
    type_into("setup.saves", "1");
    press(Qt::Key_F5);
    ASSERT_TRUE(status_becomes("Complete"));
    EXPECT_EQ(read_result_header(folder / "p.runs/1.h5").attributes.backend, "cuda");
    EXPECT_THAT(window->document().text(), Not(HasSubstr("cuda")));
}

TEST_F(Window, UnsavedWorkSurvivesAFailedOpenAndACancelledClose) {
    type_into("setup.dt", "0.25");
    answer_with(QMessageBox::Ok);
    EXPECT_FALSE(window->open(folder.write("bad.h5", "not a result")));
    answer_with(QMessageBox::Cancel);
    EXPECT_FALSE(window->close());
    answer_with(QMessageBox::Save);
    EXPECT_TRUE(window->close());
    EXPECT_THAT(read_file(file), HasSubstr("dt = 0.25"));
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
}

}  // namespace
}  // namespace orrery::test
