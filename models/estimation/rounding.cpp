#include "models/estimation/rounding.hpp"

#include <fmt/format.h>

namespace orrery::estimation {

double largest_resolved(Precision precision, double magnification) {
    return 0.05 / (epsilon(precision) * magnification);
}

Violation precision_violation(const std::string& cause, Precision precision, double magnification) {
    const std::string advice =
        "the origin closer to the data, narrow the prior, or give exact quantities a standard deviation of 0.";
    Violation violation{Check::precision, "setup.initial", cause, "Move " + advice};
    if (precision == Precision::float32) {
        violation.key = "compute.precision";
        violation.advice = "Use float64. Or move " + advice;
        violation.fix = use_float64();
    }
    if (magnification > 10) {
        violation.key = "setup.alpha";
        violation.advice = fmt::format(
            "Sigma points this close together amplify rounding errors {:.2g} times. Set alpha = 1.", magnification);
        violation.fix.insert(violation.fix.begin(), number_edit("setup.alpha", 1));
    }
    return violation;
}

}  // namespace orrery::estimation
