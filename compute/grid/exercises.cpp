#include "compute/grid/exercises.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "compute/formula/formula.hpp"
#include "compute/grid/grid.hpp"

namespace orrery {
namespace {

std::vector<double> values_of(Grid& grid, const Field& field) {
    return widened_from(grid.precision(), grid.download(field, 0, grid.trajectories()));
}

Field random_field(Grid& grid, const Call& call = {}) {
    Field field = grid.field(1);
    grid.assign(field, grid.compile(Vector{noise(0)}), {}, call);
    return field;
}

/// There and back, with a filter between that tells every mode from the others.
Exercise transform(const std::vector<std::size_t>& points) {
    return {fmt::format("fft/{}", fmt::join(points, "x")),
            [points](const Target& target) {
                Grid grid(target, points, 3);
                const Field field = random_field(grid);
                Vector filtered = input(0, 1);
                for (std::size_t axis = 0; axis < points.size(); ++axis)
                    filtered = cis(sqrt(mode_index(axis))) * filtered;
                grid.forward(field);
                grid.update(field, grid.compile(filtered));
                grid.inverse(field);
                return values_of(grid, field);
            },
            "cuFFT"};
}

std::vector<double> reductions(const Target& target) {
    Grid grid(target, {211, 190}, 2);
    const Complex value = input(0, 1)[0];
    return grid.reduce(grid.compile(std::array{abs2(value) / 4e4, value.re / 200, value.im, -1 - abs2(value)}), 2,
                       {random_field(grid)});
}

/// Large enough for a GPU to compute its tables itself.
std::vector<double> tables(const Target& target) {
    Grid grid(target, {320, 210}, 1);
    const Real x = position_index(0) / 100 - 1, y = position_index(1) / 70 - 2;
    const Field field = grid.field(1);
    grid.assign(field, grid.compile(Vector{exp(-(x * x + y * y)) * cis(1000 * x * y)}), {});
    return values_of(grid, field);
}

std::vector<double> random_streams(const Target& target) {
    Grid grid(target, {37, 5}, 3);
    return values_of(grid, random_field(grid, {.draw = 0x123'4567'89AB, .first_trajectory = 1000}));
}

std::vector<double> elementary_functions(const Target& target) {
    Grid grid(target, {2000}, 1);
    const Complex value = input(0, 1)[0];
    const Scope scope{{"a", value.re}, {"b", value.im}};
    Vector results;
    for (const char* text :
         {"exp(64*i*a)", "exp(a) + i*log(abs(b))", "sinh(a) + i*tanh(4*b)", "atan2(a, b) + i*erf(2*a)",
          "abs(a)^(b^2/4) + i*hypot(a, b)", "asin(a/8) + i*min(a, floor(b))", "sqrt(a + i*b)"}) {
        results.push_back(Formula(text).lower(scope).value);
    }
    const Field field = grid.field(results.size());
    grid.assign(field, grid.compile(results), {random_field(grid)});
    return values_of(grid, field);
}

/// The formulas of `a` and `b` at these pairs of values, which are exact in float32.
std::vector<double> at_pairs(const Target& target, const std::vector<double>& pairs,
                             std::initializer_list<const char*> formulas) {
    Grid grid(target, {pairs.size() / 2}, 1);
    const Field arguments = grid.field(1), field = grid.field(formulas.size());
    grid.upload(arguments, 0, rounded_to(grid.precision(), pairs));
    const Complex value = input(0, 1)[0];
    Vector results;
    for (const char* text : formulas) results.push_back(Formula(text).lower({{"a", value.re}, {"b", value.im}}).value);
    grid.assign(field, grid.compile(results), {arguments});
    return values_of(grid, field);
}

/// A quotient or a root that is one unit in the last place too small is a whole 1 too small after `floor`.
std::vector<double> exact_quotients(const Target& target) {
    std::vector<double> pairs;
    for (int divisor = 1; divisor <= 1000; ++divisor) {
        for (const int multiple : {1, 3, 7, divisor})
            pairs.insert(pairs.end(), {1.0 * multiple * divisor, 1.0 * divisor});
    }
    return at_pairs(target, pairs, {"1 + mod(a, b) + i*mod(-a, b)", "floor(sqrt(abs(a*b))) * (a == b) - b * (a == b)"});
}

std::vector<double> large_angles(const Target& target) {
    std::vector<double> pairs;
    // The reference must have the same angles, so those beyond float32 are the unit tests' task.
    for (int exponent = 0; exponent < 105; ++exponent) {
        for (const double digits : {1.0, 4099.0, 7777777.0})
            pairs.insert(pairs.end(), {std::ldexp(digits, exponent), -std::ldexp(digits + 2, exponent - 3)});
    }
    return at_pairs(target, pairs, {"sin(a) + i*cos(a)", "sin(b) + i*cos(b)"});
}

/// NaN and infinities arise and spread as on the CPU.
std::vector<double> special_values(const Target& target) {
    std::vector<double> pairs;
    const std::array<double, 6> values{0, 1, -2, HUGE_VAL, -HUGE_VAL, NAN};
    for (const double a : values) {
        for (const double b : values) pairs.insert(pairs.end(), {a, b});
    }
    return at_pairs(target, pairs,
                    {"a / b", "a * b", "a + b", "min(a, b)", "max(a, b)", "a < b", "a == b", "sin(a)", "exp(a)"});
}

}  // namespace

std::vector<Exercise> grid_exercises() {
    return {transform({1024}),
            transform({60, 77}),
            transform({127}),
            transform({13, 17, 8}),
            transform({10000}),
            transform({2053}),
            transform({256, 160}),
            transform({36, 1024}),
            {"tables", tables},
            {"reductions", reductions},
            {"random", random_streams},
            {"elementary", elementary_functions},
            {"division", exact_quotients},
            {"large-angles", large_angles},
            {"special-values", special_values}};
}

}  // namespace orrery
