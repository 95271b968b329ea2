#include <QClipboard>
#include <QComboBox>
#include <QPlainTextEdit>
#include <QSpinBox>
#include <QTabWidget>
#include <QTableWidget>
#include <QTest>
#include <QTextBlock>

#include "app/run/measurements.hpp"
#include "tests/gui/window_fixture.hpp"

namespace orrery::test {
namespace {

class DeviceWindow : public Window {
protected:
    void choose_vulkan() {
        auto& picker = named<QComboBox>("device");
        wait_until([&] { return picker.findText("Vulkan", Qt::MatchStartsWith) >= 0; });
        picker.setCurrentIndex(picker.findText("Vulkan", Qt::MatchStartsWith));
        settle();
    }

    void wait_for_label(const QString& name, const QString& words) {
        wait_until([&] { return named<QLabel>(name).text().contains(words); }, words.toStdString());
    }

    void expect_a_question_before_the_run() {
        press(Qt::Key_F5);
        wait_for_status("Not run: its source code needs your consent");
        EXPECT_TRUE(workspace().queue.is_idle());
    }
};

TEST_F(DeviceWindow, EveryButtonOfThePanelWorks) {
    choose_vulkan();
    named<QTabWidget>("side").setCurrentIndex(1);
    settle();
    QStringList texts;
    for (const auto* label : named<QWidget>("devices").findChildren<QLabel*>()) texts.append(label->text());
    EXPECT_THAT(texts.join('\n').toStdString(), AllOf(HasSubstr("CPU"), HasSubstr("Vulkan #0"), HasSubstr("float64")));

    for (const char* key : {"threads", "max_gpus", "device_slots"})
        named<QSpinBox>(QString("limit ") + key).setValue(1);
    run();
    EXPECT_THAT(workspace().history.runs().at(0).project,
                AllOf(HasSubstr("threads = 1"), HasSubstr("max_gpus = 1"), HasSubstr("device_slots = 1")));
    EXPECT_THAT(project_text(), Not(HasSubstr("threads")));
    wait_for_label("memory of vulkan", "kB pooled");
    click("Free pool");
    wait_for_label("memory of vulkan", "0 bytes in use, 0 bytes pooled");

    click("Self-test");
    wait_until([&] { return named<QTableWidget>("self-test").rowCount() > 1; });
    EXPECT_EQ(named<QTableWidget>("self-test").item(0, 1)->text(), "fft/1024");
    EXPECT_EQ(named<QTableWidget>("self-test").item(0, 5)->text(), "✓ agrees");
    click("Stop");
    wait_for_label("trial status", "Stopped");
    click("Close");

    click("Copy report");
    click("Close");
    EXPECT_THAT(QApplication::clipboard()->text().toStdString(),
                AllOf(HasSubstr("libraries tried"), HasSubstr("vulkan #0")));

    click("Benchmark");
    auto& devices = named<QComboBox>("Device");
    devices.setCurrentIndex(devices.findText("vulkan", Qt::MatchStartsWith));
    click("Start");
    click("Stop");
    wait_for_label("trial status", "Stopped");
    named<QComboBox>("Problem").setCurrentText("custom-kernel");
    named<QComboBox>("Precision").setCurrentText("float32");
    const QImage empty = named<QWidget>("benchmark chart").grab().toImage();
    click("Start");
    wait_for_label("trial status", "Measured");
    EXPECT_THAT(named<QListWidget>("measured").item(0)->text().toStdString(), HasSubstr("faster than the CPU"));
    EXPECT_NE(named<QWidget>("benchmark chart").grab().toImage(), empty);
    EXPECT_TRUE(saved_measurements().empty());
    click("Save for Auto");
    EXPECT_EQ(saved_measurements().at(0).problem, "custom-kernel");
    click("Close");
}

TEST_F(DeviceWindow, SourceFromAFileWaitsForConsentAndItsErrorsShowAtTheirLines) {
    open(orrery::test::project_text("custom-kernel",
                                    "array = [{ name = 'x', shape = [4] }]\nglsl = '''\nvoid main() {\n    if (THREAD "
                                    "< 4) x[THREAD] = 1;\n}\n'''"));
    choose_vulkan();
    expect_a_question_before_the_run();
    click("Do not run");
    EXPECT_FALSE(fs::exists(folder / "p.runs"));

    auto& editor = named<QPlainTextEdit>("setup.glsl");
    editor.setTextCursor(QTextCursor(editor.document()->findBlockByNumber(2)));
    QTest::keyClicks(&editor, "slip;");
    settle();
    EXPECT_THAT(named<QLabel>("remark on glsl").text().toStdString(), AllOf(HasSubstr("line 3"), HasSubstr("slip")));
    EXPECT_EQ(editor.extraSelections().value(0).cursor.blockNumber(), 2);
    QTest::keyClick(&editor, Qt::Key_Left);
    for (int k = 0; k < 4; ++k) QTest::keyClick(&editor, Qt::Key_Backspace);
    settle();
    EXPECT_THAT(project_text(), HasSubstr("= 1;\n;}\n'''"));
    EXPECT_EQ(named<QLabel>("remark on glsl").text(), "It compiles.");

    expect_a_question_before_the_run();  // Editing it does not make it trusted.
    click("Trust it and run");
    wait_for_status("Complete");
    QTest::keyClicks(&editor, "x[0] = 5;");
    run();
    EXPECT_EQ(workspace().view_state.first().result->read_all("x")[0].real(), 5);
}

TEST_F(DeviceWindow, SourceThatWasTypedHereRunsUnaskedAlsoAfterARestart) {
    will_answer("Open and fix it");
    open(orrery::test::project_text("custom-kernel", "array = [{ name = 'x', shape = [4] }]"));
    choose_vulkan();
    QTest::keyClicks(&named<QPlainTextEdit>("setup.glsl"), "void main() { x[1] = 3; }");
    run();
    const std::string typed = project_text();
    start_window();
    open(typed);
    choose_vulkan();
    run();
    open(replace_all(typed, "= 3", "= 4"), "other.orrery");
    expect_a_question_before_the_run();
}

}  // namespace
}  // namespace orrery::test
