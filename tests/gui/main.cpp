#include "tests/support/support.hpp"
#include "ui/application.hpp"

int main(int argc, char** argv) {
    testing::InitGoogleMock(&argc, argv);
    if (GTEST_FLAG_GET(list_tests)) return RUN_ALL_TESTS();
    const orrery::test::Sandbox sandbox;
    const orrery::ui::Application application(argv[0]);
    return RUN_ALL_TESTS();
}
