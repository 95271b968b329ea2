#include <QScrollBar>
#include <QTextBrowser>

#include <QLineEdit>
#include "tests/gui/window_fixture.hpp"
#include "ui/shell/manual.hpp"

namespace orrery::test {
namespace {

TEST_F(Window, F1OpensTheManualAtTheModelAndItCanBeSearched) {
    start_window();
    click("Polariton flow");
    settle();
    press(Qt::Key_F1);
    auto* manual = window->findChild<ui::Manual*>();
    ASSERT_TRUE(manual != nullptr && manual->isVisible());
    auto* page = manual->findChild<QTextBrowser*>();
    EXPECT_THAT(page->toPlainText().toStdString(),
                AllOf(testing::StartsWith("gross-pitaevskii"), HasSubstr("vortex_threshold"), Not(HasSubstr("[//]"))));

    manual->show_page("studies.md#shards");
    settle();
    EXPECT_GT(page->verticalScrollBar()->value(), page->verticalScrollBar()->maximum() / 2);

    manual->findChild<QLineEdit*>()->setText("keldysh");
    const auto* pages = manual->findChild<QListWidget*>();
    QStringList found;
    for (int row = 0; row < pages->count(); ++row) {
        if (!pages->item(row)->isHidden()) found << pages->item(row)->text();
    }
    EXPECT_EQ(found, QStringList{"Pulse physics"});
}

}  // namespace
}  // namespace orrery::test
