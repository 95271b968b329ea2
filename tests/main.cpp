#include "tests/support/support.hpp"

int main(int argc, char** argv) {
    testing::InitGoogleMock(&argc, argv);
    const orrery::test::Sandbox sandbox;
    return RUN_ALL_TESTS();
}
