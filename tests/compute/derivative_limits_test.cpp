#include <cmath>

#include "compute/batch/program.hpp"
#include "compute/formula/derivative.hpp"
#include "compute/formula/formula.hpp"
#include "tests/support/support.hpp"

namespace orrery::test {
namespace {

using DerivativeLimits = OnEveryBackend;

struct Case {
    const char* formula;
    double x, slope;
};

// In all of them y is 0 and z is 2.
constexpr std::array cases{
    Case{"x + x*sqrt(x^2 + y^2)", 0, 1},
    Case{"x + x*sqrt(x^2 + y^2)", 1e-25, 1},
    Case{"x + x*hypot(x, y)", 0, 1},
    Case{"x + x*sqrt(x)", 0, 1},
    Case{"sqrt(x)^2", 0, 1},
    Case{"x + (x^2 + y^2)^1.5 + x*(x^2)^0.25", 0, 1},
    Case{"x + sqrt(max(x, 0)) + max(x, 0)^0.7", -1, 1},
    Case{"x + asin(min(x, 1))", 2, 1},
    Case{"x + y^x", 2, 1},
    Case{"x + (-z)^floor(x)", 2.5, 1},
    Case{"x + exp(log(max(x, 0)))", -1, 1},
    Case{"x + 1/(1 + exp(-x))", -1000, 1},
    Case{"x + 1/(1 + exp(-50*x))", -1.74, 1},
    Case{"x + 1/(1 + exp(-50*x))", -14.19, 1},
    Case{"x + exp(-exp(x)) + tanh(exp(x)) + erf(sinh(x))", 1000, 1},
    Case{"x + sech(x) + atan(exp(x)) + 1/sqrt(1 + exp(x))", 1000, 1},
    Case{"x + exp(-1/x^2) + 1/(1 + (z/x)^2)", 0, 1},
    Case{"x + (x^2 + y^2)*cos(atan2(y, x))", 0, 1},
    Case{"if(x == 0, 0, (1 - cos(z*x))/x)", 0, 2},
    Case{"if(x != 0, 3/x*(sin(z + x) - sin(z)), 3*cos(z))", 0, -1.3639461402385225},
    Case{"if(x == 1, 1, log(x)/(x - 1))", 1, -0.5},
    Case{"if(x == 0, 5, x)", 0, 0},
};

TEST_P(DerivativeLimits, AreTakenAtRemovableSingularities) {
    batch::Reals slopes;
    std::vector<double> given{0, 2};
    for (const Case& each : cases) {
        const Real x = batch::cell(0, given.size());
        const Real value =
            Formula(each.formula).lower({{"x", x}, {"y", batch::cell(0, 0)}, {"z", batch::cell(0, 1)}}).value.re;
        slopes.push_back(derivatives({&value, 1}, x)[0]);
        given.push_back(each.x);
    }
    batch::Routine routine;
    routine.set(1, {0, slopes.size()}, slopes);
    const batch::ColumnBuffer in(target, {}, given.size()), out(target, {}, slopes.size());
    in.put({0, given.size()}, 0, 1, given.data(), 0);
    in.send();
    batch::compile(routine, target)->run({}, {{&in}, {&out}});
    out.fetch();
    for (std::size_t k = 0; k < cases.size(); ++k)
        EXPECT_NEAR(out.at(0, k), cases.at(k).slope, 1e-5) << cases.at(k).formula << " at " << cases.at(k).x;
}

ORRERY_INSTANTIATE(DerivativeLimits, "baseline", "avx2", "cuda", "vulkan");

}  // namespace
}  // namespace orrery::test
