// Every row of the table of operations, through every executor.

#include "compute/formula/operations.hpp"

#include <sys/prctl.h>

#include <cmath>
#include <random>

#include "compute/batch/call.hpp"
#include "compute/batch/program.hpp"
#include "compute/cpu/executor/executable.hpp"
#include "compute/formula/derivative.hpp"
#include "compute/formula/formula.hpp"
#include "compute/ir/linear_ir.hpp"
#include "tests/support/support.hpp"

namespace orrery::test {
namespace {

using Arguments = std::array<double, 4>;

/// All that compute a number from numbers.
std::vector<Op> computing_ops() {
    std::vector<Op> ops;
    for (std::size_t index = 0; index < operation_table().size(); ++index) {
        const Operation::Kind kind = operation_table()[index].kind;
        if (kind != Operation::Kind::leaf && kind != Operation::Kind::memory) ops.push_back(static_cast<Op>(index));
    }
    return ops;
}

/// Of the first columns of port 0, whose slots are 0 to 3.
Real applied(Op op) {
    return operation(op, batch::cells(0, {0, table_row(op).arity}));
}

std::vector<Real> every_operation() {
    std::vector<Real> values;
    for (const Op op : computing_ops()) values.push_back(applied(op));
    return values;
}

double rounded(double value, Precision precision) {
    return precision == Precision::float32 ? static_cast<float>(value) : value;
}

/// Every pair of special values in the first two places, and then random numbers of many sizes.
std::vector<Arguments> test_arguments(Precision precision) {
    const std::array special{0.0, -0.0, 1.0, -1.0, 0.5, -2.5, 3.0, 8000.0, -8000.0, HUGE_VAL, -HUGE_VAL, double{NAN}};
    std::mt19937 random(5);
    const auto any_special = [&] { return special[random() % special.size()]; };
    std::vector<Arguments> all;
    for (const double a : special) {
        for (const double b : special) {
            for (int repeat = 0; repeat < 6; ++repeat) all.push_back({a, b, any_special(), any_special()});
        }
    }
    for (int k = 0; k < 1500; ++k) {
        for (double& argument : all.emplace_back())
            argument = rounded(std::ldexp(std::normal_distribution()(random), k / 100 - 10), precision);
    }
    return all;
}

/// In units of the precision's epsilon.
double allowed_error(Op op, const Arguments& x, double wanted) {
    const double a = std::abs(x[0]), b = std::abs(x[1]), c = std::abs(x[2]), d = std::abs(x[3]),
                 size = std::abs(wanted);
    if (is_fused(op)) return a * b + c;
    if (op == Op::product_re) return a * c + b * d;
    if (op == Op::product_im) return a * d + b * c;
    if (op == Op::sin) return 2 * std::min(a, 1.0);
    if (op == Op::cos) return 2;
    if (op == Op::power) return 5 * size * (1 + std::abs(std::log(size)));  // Vulkan takes exp(b log a).
    const bool is_approximate = table_row(op).kind == Operation::Kind::library || op == Op::abs2 || !table_row(op).op;
    return is_approximate ? 5 * size : 0;
}

/// `results` has a row for each set of arguments, and a column for each operation. Each number is checked on its own.
void expect_table_values(const std::vector<double>& results, Precision precision, const char* executor) {
    const std::vector<Op> ops = computing_ops();
    const std::vector<Arguments> arguments = test_arguments(precision);
    const double least_normal = precision == Precision::float32 ? 0x1p-126 : 0x1p-1022;
    for (std::size_t column = 0; column < ops.size(); ++column) {
        for (std::size_t row = 0; row < arguments.size(); ++row) {
            const Arguments& x = arguments[row];
            const double got = results[row * ops.size() + column], wanted = rounded(compute(ops[column], x), precision);
            bool is_right = std::isnan(wanted) ? std::isnan(got) : got == wanted;
            // The polynomial for the sine gives +0 at -0.
            if (wanted == 0 && got == 0 && ops[column] != Op::sin) is_right = std::signbit(got) == std::signbit(wanted);
            if (std::isfinite(wanted) && got != wanted) {
                is_right = std::abs(got - wanted) <= epsilon(precision) * allowed_error(ops[column], x, wanted) ||
                           std::abs(got - wanted) < least_normal;
            }
            if (is_right) continue;
            ADD_FAILURE() << executor << ": " << table_row(ops[column]).name << " of " << testing::PrintToString(x)
                          << " is " << testing::PrintToString(got) << ", not " << testing::PrintToString(wanted);
            break;
        }
    }
}

class Operations : public OnEveryBackend {
protected:
    /// With `padding` more operations, which make a device use bytecode.
    std::vector<double> results(std::size_t padding = 0) {
        const std::vector<Arguments> arguments = test_arguments(precision());
        const std::vector<Real> values = every_operation();
        const std::size_t rows = arguments.size();
        batch::Routine routine;
        routine.set(1, {0, values.size()}, values);
        for (std::size_t chain = 0; chain < padding / 300; ++chain) {
            Real value = batch::cell(0, 0);
            for (int link = 0; link < 150; ++link) value = value * batch::cell(0, 1) + static_cast<double>(chain + 3);
            routine.set(1, {values.size() + chain, 1}, {value});
        }
        const batch::ColumnBuffer in(target, {rows}, 4), out(target, {rows}, routine.outputs.size());
        for (std::size_t row = 0; row < rows; ++row) in.put({0, 4}, row, 1, arguments[row].data(), 4);
        in.send();
        const batch::Compiled program = batch::compile(routine, target);
        if (target.is_gpu()) {
            EXPECT_EQ(program->work > batch::most_compiled_operations(target.stream->device().info()), padding > 0);
        }
        program->run({rows}, {{&in}, {&out}});
        out.fetch();
        std::vector<double> all(rows * values.size());
        out.get({0, values.size()}, 0, rows, all.data(), values.size());
        return all;
    }
};

TEST_P(Operations, HaveTheTablesValuesInEveryExecutor) {
    if (backend() != "cpu") {
        expect_table_values(results(), precision(), "kernel text");
        expect_table_values(results(backend() == "cuda" || on_real_gpu() ? 21'000 : 3'000), precision(), "bytecode");
        return;
    }
    for (const auto& [setting, executor] : {std::pair{"1", "JIT"}, {"0", "interpreter"}}) {
        const Variable jit("ORRERY_JIT", setting);
        expect_table_values(results(), precision(), executor);
    }
}

TEST_P(Operations, ErfcxAndItsDerivativeAreAccurateForAllArguments) {
    // x, erfcx(x) and its derivative, from mpmath with 150 digits.
    const std::vector<std::array<double, 3>> truth{{-26.5, 1.924553162418569e+305, -1.0200131760818414e+307},
                                                   {-9.25, 2.886367351808538e+37, -5.339779600845796e+38},
                                                   {-5, 144009798674.66104, -1440097986747.7388},
                                                   {-1, 5.008980080762283, -11.14633932862008},
                                                   {-0x1p-20, 1.0000010761071403, -1.128381074446198},
                                                   {0, 1, -1.1283791670955126},
                                                   {0.5, 0.6156903441929259, -0.5126888229025867},
                                                   {3, 0.17900115118138996, -0.05437226000717287},
                                                   {27, 0.02088160799042094, -0.0007723356127817775},
                                                   {1000, 0.0005641893014533876, -5.641887372654967e-07},
                                                   {0x1p40, 5.131274370321592e-13, -4.666866853150706e-25},
                                                   {0x1p100, 4.450671055937487e-31, -3.5109603980278024e-61}};
    const Formula formula("erfcx(x)");
    const Real x = batch::cell(0, 0), y = formula.lower({{"x", x}}).value.re;
    batch::Routine routine;
    routine.set(0, {1, 2}, {y, derivatives({&y, 1}, x)[0]});
    const batch::ColumnBuffer buffer(target, {truth.size()}, 3);
    for (std::size_t row = 0; row < truth.size(); ++row) buffer.put({0, 1}, row, 1, truth[row].data(), 1);
    buffer.send();
    batch::compile(routine, target)->run({truth.size()}, {{&buffer}});
    buffer.fetch();
    for (std::size_t row = 0; row < truth.size(); ++row) {
        EXPECT_DOUBLE_EQ(formula.lower({{"x", Real(truth[row][0])}}).value.re->value, truth[row][1]);
        for (const std::size_t column : {1U, 2U}) {
            const double got = buffer.at(row, column), wanted = rounded(truth[row][column], precision());
            EXPECT_TRUE(got == wanted || std::abs(got / wanted - 1) < 5 * epsilon(precision()))
                << got << " for " << wanted << " at " << truth[row][0];
        }
    }
}

ORRERY_INSTANTIATE(Operations, "baseline", "avx2", "avx512", "cuda", "vulkan");

TEST(OperationTable, ScalarExecutorHasItsValues) {
    const LinearIr ir(every_operation());
    std::vector<double> results;
    for (const Arguments& x : test_arguments(Precision::float64))
        std::ranges::copy(ir.evaluate(x), std::back_inserter(results));
    expect_table_values(results, Precision::float64, "scalar");
}

TEST(OperationTable, DerivativesAgreeWithDifferences) {
    for (const Op op : computing_ops()) {
        if (op >= Op::multiply_add && op < Op::store) continue;  // Only the IR has these.
        const Real value = applied(op);
        for (std::size_t k = 0; k < table_row(op).arity; ++k) {
            const LinearIr derivative(derivatives({&value, 1}, batch::cell(0, k)));
            for (const Arguments& x : {Arguments{0.7, 1.3, -0.4, 2.1}, Arguments{2.6, -0.6, 1.5, 0.3}}) {
                constexpr double step = 1e-6;
                Arguments above = x, below = x;
                above[k] += step;
                below[k] -= step;
                EXPECT_NEAR(derivative.evaluate(x)[0], (compute(op, above) - compute(op, below)) / (2 * step), 1e-7)
                    << table_row(op).name << ", argument " << k;
            }
        }
    }
}

TEST(Fusion, FoldsLoneProductsAndComparisons) {
    const auto opcodes = [](const std::vector<Real>& outputs) {
        std::vector<Op> ops;
        for (const IrInstruction& instruction : LinearIr(outputs)) {
            if (!instruction.is_leaf() && instruction.op != Op::store) ops.push_back(instruction.op);
        }
        return ops;
    };
    const Real a = batch::cell(0, 0), b = batch::cell(0, 1), c = batch::cell(0, 2);
    EXPECT_THAT(opcodes({a * b + c, a * c - b, a - b * c}),
                ElementsAre(Op::multiply_add, Op::multiply_subtract, Op::negate_multiply_add));
    EXPECT_THAT(opcodes({a * b + c, a * b}), ElementsAre(Op::multiply, Op::add));
    EXPECT_THAT(opcodes({select(less(a, b), c, a)}), ElementsAre(Op::if_less));
    EXPECT_THAT(opcodes({sin(a), exp(b), cos(a)}), ElementsAre(Op::sin, Op::cos, Op::exp));
}

/// Whether 3 x + 1 was compiled; or nothing, if its value is wrong.
std::optional<bool> runs_compiled() {
    constexpr std::uint32_t data = cpu::MemoryOperand::first_free_base;
    const cpu::Executable executable(std::array{3 * batch::cell(0, 0) + 1},
                                     {1, [](const Real&) { return cpu::MemoryOperand{data}; }, {{data}}},
                                     Precision::float64);
    const cpu::RealVectors x(8, Precision::float64);
    const AlignedMemory scratch(executable.scratch_bytes());
    x.set(0, 2);
    std::array<cpu::BasePointer, data + 1> bases;
    bases[data] = {x.at()};
    executable.bind(bases, scratch.data());
    executable.run(bases, 1);
    return x[0] == 7 ? std::optional(executable.is_jit_compiled()) : std::nullopt;
}

TEST(Jit, CanBeSwitchedOff) {
    for (const char* setting : {"", "1", "0"}) {
        const Variable jit("ORRERY_JIT", setting);
        EXPECT_EQ(runs_compiled(), setting != std::string("0")) << setting;
    }
    const Variable jit("ORRERY_JIT", "off");
    EXPECT_THAT(refusal([] { runs_compiled(); }), HasSubstr("neither 0 nor 1"));
}

TEST(JitDeathTest, GivesWayToTheInterpreterWhereExecutableMemoryIsRefused) {
    constexpr int set_mdwe = 65, get_mdwe = 66;  // Linux's "memory deny write execute", since 6.3.
    if (prctl(get_mdwe, 0L, 0L, 0L, 0L) != 0) GTEST_SKIP() << "this kernel cannot refuse executable memory";
    const Variable jit("ORRERY_JIT", "1");
    EXPECT_EXIT(std::_Exit(prctl(set_mdwe, 1L, 0L, 0L, 0L) == 0 && runs_compiled() == false ? 0 : 1),
                testing::ExitedWithCode(0), "");
}

TEST(Reproducibility, TwentyProcessesGiveTheSameBitsWithDataArrays) {
    std::mt19937 random(3);
    const auto samples = [&] {
        std::vector<double> values(64);
        for (double& value : values) value = std::uniform_real_distribution()(random);
        return listed(values);
    };
    const std::string a = samples(), b = samples();
    const Folder folder;
    const fs::path project =
        folder.write("p.orrery", gp_text("points = [64]\nlengths = [16]\narrays.A = " + a + "\narrays.B = " + b +
                                         "\npotential = '0.3*A + 0.7*B'\ninitial = 'exp(-x^2/4)'\nduration = 1\ndt = "
                                         "0.05\n"));
    Bytes first;
    for (int run = 0; run < 20; ++run) {
        const fs::path result = folder / (std::to_string(run) + ".h5");
        said({"run", project, "-o", result}, 0);
        const Bytes field = stored(result, "field").bytes;
        if (run == 0) first = field;
        ASSERT_TRUE(field == first) << "run " << run;
    }
}

}  // namespace
}  // namespace orrery::test
