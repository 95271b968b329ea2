#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdlib>
#include <numbers>
#include <random>

#include "tests/support/support.hpp"

namespace orrery::test {
namespace {

/// An equation, with the discretisation of a user who has not thought about it.
struct Careless {
    std::string equation;
    double length, duration, step;
    std::size_t axes = 1, points = 0;
    bool is_periodic = false;  ///< The box is part of the problem.

    [[nodiscard]] std::string setup(std::size_t finer = 1, std::size_t longer = 1) const {
        const auto each = [&](auto value) { return fmt::format("[{}]", fmt::join(std::vector(axes, value), ", ")); };
        return fmt::format("{}\npoints = {}\nlengths = {}\nduration = {}\ndt = {}\nsaves = 2\n", equation,
                           each(points * finer * longer), each(length * static_cast<double>(longer)), duration, step);
    }
};

class Draw {
public:
    explicit Draw(std::uint64_t seed) : random_(seed) {}

    Careless project() {
        Careless drawn = equation(random_() % 10);
        drawn.step = between(0.002, 0.5);
        drawn.points = 2 * static_cast<std::size_t>(drawn.axes == 1 ? between(20, 160) : between(10, 24));
        return drawn;
    }

private:
    /// Evenly on a logarithmic scale, and by the generator's bits alone, so that every library draws the same.
    double between(double least, double most) {
        return least * std::pow(most / least, std::ldexp(static_cast<double>(random_() >> 11U), -53));
    }

    std::string filled(const std::string& text, const std::vector<std::pair<double, double>>& ranges) {
        std::string all = text;
        for (char name = 'A'; const auto& [least, most] : ranges) {
            const std::string value = fmt::format("{:.4f}", between(least, most)), mark{'$', name++};
            for (auto at = all.find(mark); at != std::string::npos; at = all.find(mark)) all.replace(at, 2, value);
        }
        return all;
    }

    Careless equation(std::uint64_t kind) {
        switch (kind) {
        case 0:  // A cloud that sloshes and breathes.
            return {filled("potential = '$A^2*x^2/2'\nnonlinearity = '$B*abs2(psi)'\ninitial = 'exp(-(x - "
                           "$C)^2/$D)'\nnorm = 1",
                           {{0.7, 3}, {0.1, 30}, {0.2, 3}, {0.7, 3}}),
                    between(10, 30), between(1, 6)};
        case 1:  // A soliton of order up to 2.5.
            return {filled("nonlinearity = '-abs2(psi)'\ninitial = '$A*sech(x)*exp($B*i*x)'", {{0.9, 2.5}, {0.05, 2}}),
                    between(16, 60), between(0.7, 4)};
        case 2:  // A packet at a barrier.
            return {filled("potential = '$A*exp(-(x/$B)^2)'\ninitial = 'exp(-(x + 5)^2/4 + $C*i*x)'",
                           {{0.5, 20}, {0.1, 1.5}, {1, 4}}),
                    between(24, 70), between(1.5, 4)};
        case 3:  // A trap that is shaken and kicked.
            return {
                filled("potential = 'x^2/2 + $A*x*sin($B*t) + $C*x*exp(-((t - $E)/$D)^2)/$D'\ninitial = 'exp(-x^2/2)'",
                       {{0.1, 3}, {0.5, 60}, {0.05, 1.5}, {1e-4, 0.1}, {0.3, 0.9}}),
                between(10, 30), between(1, 4)};
        case 4:  // A lossy cavity that a spot fills.
            return {filled("dispersion = 'k2/2 - $A - $B*i'\nnonlinearity = 'abs2(psi)'\npump = '$C*exp(-(x/$D)^2)'",
                           {{0.1, 4}, {0.3, 2}, {0.3, 4}, {0.7, 3}}),
                    between(16, 60), between(2, 8)};
        case 5:  // Diffraction by a lattice that is switched off.
            return {filled("potential = '$A*sin(x)^2*(t < $C)'\nnonlinearity = '$B*abs2(psi)'\ninitial = 1",
                           {{1, 60}, {0.01, 3}, {0.2, 2}}),
                    4 * std::numbers::pi,
                    between(0.5, 2),
                    0,
                    1,
                    0,
                    true};
        case 6:  // A weak seed that an instability amplifies.
            return {filled("nonlinearity = '-$A*abs2(psi)'\ninitial = '1 + $B*1e-3*cos(x)'", {{0.5, 1}, {0.01, 10}}),
                    2 * std::numbers::pi,
                    between(6, 14),
                    0,
                    1,
                    0,
                    true};
        case 7:  // Two coupled components in traps that lie apart.
            return {filled("components = 2\npotential = [['x^2/2', $A], [$A, '(x - $B)^2/2 + $C']]\n"
                           "nonlinearity = '$D*(abs2(psi1) + abs2(psi2))'\ninitial = ['exp(-x^2/2)', 0]",
                           {{0.3, 10}, {0.3, 3}, {0.1, 20}, {0.1, 5}}),
                    between(10, 30), between(1, 4)};
        case 8:  // Imaginary time in a double well.
            return {filled("potential = '$A*(x^2 - 2)^2/4'\nnonlinearity = '$B*abs2(psi)'\ninitial = 'exp(-(x - "
                           "$C)^2)'\nnorm = 1\n"
                           "stage = [{ kind = 'imaginary' }]",
                           {{0.3, 6}, {0.3, 50}, {0.1, 1.5}}),
                    between(6, 20), between(0.3, 3)};
        default:  // A cloud in a rotating trap.
            return {filled("potential = '(x^2 + $A*y^2)/2'\nrotation = $B\nnonlinearity = '$C*abs2(psi)'\n"
                           "initial = 'exp(-((x - $D)^2 + y^2)/2)'",
                           {{1, 2}, {0.1, 0.8}, {0.1, 5}, {0.2, 1.5}}),
                    between(8, 18), between(0.3, 1), 0, 2};
        }
    }

    std::mt19937_64 random_;
};

struct Outcome {
    std::string error;
    Array field;  ///< (F, 1, C, grid)
    double step = 0;
};

Outcome outcome_of(const std::string& setup, const std::vector<std::string>& assignments) {
    MemoryResult result;
    try {
        const std::string error = run_project(gp_project(setup, assignments), {}, {&result}).error;
        return error.empty() ? Outcome{"", result["field"], result["step_size"][0].real()} : Outcome{error};
    } catch (const InputError& refusal) {
        return {refusal.what()};
    }
}

/// The largest relative distance of any frame from that of a run with twice the points in a box so many times as long,
/// whatever their common phase. What has left the shorter box counts as missing.
double distance(const Array& got, const Array& fine, const Careless& project, std::size_t longer) {
    const std::size_t n = project.points, wide = 2 * n * longer, offset = n * (longer - 1), frames = got.shape[0];
    const std::size_t values = got.size() / frames, fine_values = fine.size() / frames;
    double worst = 0;
    for (std::size_t frame = 1; frame < frames; ++frame) {
        std::complex<double> overlap;
        double own = 0, wanted = 0, whole = 0;
        for (std::size_t j = 0; j < values; ++j) {
            const std::size_t line = project.axes == 1 ? j / n : j / n / n * wide + offset + 2 * (j / n % n);
            const auto a = got[frame * values + j], b = fine[frame * fine_values + line * wide + offset + 2 * (j % n)];
            overlap += std::conj(a) * b;
            own += std::norm(a);
            wanted += std::norm(b);
        }
        for (std::size_t j = 0; j < fine_values; ++j) {
            const std::size_t x = j % wide, y = project.axes == 1 ? offset : j / wide % wide;
            const bool is_outside = std::min(x, y) < offset || std::max(x, y) >= offset + 2 * n;
            whole += is_outside ? std::norm(fine[frame * fine_values + j]) / (project.axes == 1 ? 2 : 4) : 0;
        }
        const double error =
            std::sqrt(std::max(own + wanted - 2 * std::abs(overlap), 0.0) + whole) / std::sqrt(wanted + whole);
        worst = std::isfinite(error) ? std::max(worst, error) : HUGE_VAL;
    }
    return worst;
}

/// ORRERY_TEST_SEED draws other projects.
TEST(GrossPitaevskiiProperty, ACarelessProjectStopsOrIsRightAndASoundOneCompletes) {
    const char* seed = std::getenv("ORRERY_TEST_SEED");
    Draw draw(seed == nullptr ? 1 : std::strtoull(seed, nullptr, 10));
    const std::string unchecked = "compute.accept=['step', 'resolution', 'edge']";
    int sound = 0, sound_but_stopped = 0, stopped = 0, mended = 0;
    double worst = 0;
    for (int k = 0; k < 250; ++k) {
        const Careless project = draw.project();
        const Outcome checked = outcome_of(project.setup(), {}), as_given = outcome_of(project.setup(), {unchecked});
        // With fixed steps of order 4, so that it owes nothing to the control that is tested. Only kicks need that.
        Careless reference = project;
        reference.step = std::min({project.step / 2, checked.error.empty() ? checked.step : 1.0, 0.005});
        const std::size_t longer = project.is_periodic ? 1 : 2;
        const bool is_imaginary = project.equation.find("imaginary") != std::string::npos;
        const bool has_events = project.equation.find("(t ") != std::string::npos;
        reference.step /= is_imaginary ? 4 : 1;
        const Outcome fine =
            outcome_of(reference.setup(2, longer) + (is_imaginary ? "" : "order = 4\n"),
                       {has_events ? "compute.accept=['resolution', 'edge']" : unchecked, "setup.tolerance=1e-4"});
        ASSERT_EQ(fine.error, "") << reference.setup(2, longer);
        const double error_as_given =
            as_given.error.empty() ? distance(as_given.field, fine.field, project, longer) : HUGE_VAL;
        sound += error_as_given < 1e-3 ? 1 : 0;
        if (!checked.error.empty()) {
            ++stopped;
            sound_but_stopped += error_as_given < 1e-3 ? 1 : 0;
            if (error_as_given < 1e-3) fmt::print("sound, but stopped: {}\n{}\n", checked.error, project.setup());
            continue;
        }
        const double error = distance(checked.field, fine.field, project, longer);
        EXPECT_LT(error, 0.02) << project.setup();
        worst = std::max(worst, error);
        mended += error_as_given > 0.02 ? 1 : 0;
    }
    fmt::print("{} stopped, {} mended by shorter steps, {} sound, of which {} stopped; the worst error is {:.2g}\n",
               stopped, mended, sound, sound_but_stopped, worst);
    EXPECT_LE(sound_but_stopped, sound / 20);
    EXPECT_GT(sound, 25);
    EXPECT_GT(stopped, 25);
    EXPECT_GT(mended, 25);
}

}  // namespace
}  // namespace orrery::test
