#include "models/settings/units.hpp"

#include <numbers>

#include "tests/support/support.hpp"

namespace orrery::test {
namespace {

double read(const std::string& text, const std::string& unit) {
    return in_unit(parse_quantity(text, {{"n", Real(3)}}), unit);
}

TEST(Units, QuantitiesConvertToSI) {
    const std::vector<std::tuple<std::string, std::string, double>> quantities{
        {"835 nm", "m", 835e-9},
        {"835nm", "m", 835e-9},
        {"2 µm", "m", 2e-6},
        {"2um", "m", 2e-6},
        {"10 kW", "W", 1e4},
        {"-11.83 ps^2/km", "s^2/m", -11.83e-27},
        {"2 1/W/km", "1/(W m)", 2e-3},
        {"21 /W/km", "1/(W m)", 21e-3},
        {"30 deg", "rad", std::numbers::pi / 6},
        {"2*n + 1 min", "s", 420},
        {"1e3 ms", "s", 1},
        {"0.2 dB/km", "1/m", 0.2e-4 * std::numbers::ln10},
        {"5 THz", "1/s", 5e12},
        {"2*n", "m", 6},
        {"1 mJ/cm^2", "J m^-2", 10}};
    for (const auto& [text, unit, value] : quantities) EXPECT_NEAR(read(text, unit) / value, 1, 1e-14) << text;
}

TEST(Units, WrongOnesAreRefused) {
    EXPECT_THAT(refusal([] { read("3 kg", "m"); }), HasSubstr("wrong dimension"));
    EXPECT_THAT(refusal([] { read("3 m", ""); }), HasSubstr("takes no unit"));
    EXPECT_THAT(refusal([] { read("2*m", "m"); }), HasSubstr("`m`"));
    EXPECT_THAT(refusal([] { read("2*i", ""); }), HasSubstr("complex"));
    EXPECT_THAT(refusal([] { read("1 000", ""); }), HasSubstr("operator is missing"));
}

}  // namespace
}  // namespace orrery::test
