#include "models/pulse/physics/raman.hpp"

#include <array>

#include "compute/cpu/row_transform.hpp"
#include "models/pulse/materials/curve.hpp"
#include "models/pulse/physics/profiles.hpp"
#include "models/pulse/setup/reading.hpp"
#include "models/settings/units.hpp"

namespace orrery::pulse {
namespace {

using namespace std::complex_literals;

Number damped_oscillator(double offset) {
    constexpr double period = 12.2e-15, decay = 32e-15;
    const Number rate = 1 / decay - 1i * offset;
    return (1 / (period * period) + 1 / (decay * decay)) / (rate * rate + 1 / (period * period));
}

Number boson_peak(double offset) {
    const Number lag = 1i * offset * 96e-15;
    return (1.0 - 2.0 * lag) / ((1.0 - lag) * (1.0 - lag));
}

Numbers sampled(const TimeGrid& grid, Number (*transform)(double)) {
    Numbers values(grid.points);
    for (std::size_t mode = 0; mode < grid.points; ++mode) values[mode] = transform(grid.offset(mode));
    return values;
}

Real hollenbeck_cantrell(const Real& t) {
    // For each line: position, amplitude, Gaussian width and Lorentzian width, in 1/cm.
    // clang-format off
    constexpr std::array<std::array<double, 4>, 13> lines{{
        {56.25, 1, 52.1, 17.37}, {100, 11.4, 110.42, 38.81}, {231.25, 36.67, 175, 58.33}, {362.5, 67.67, 162.5, 54.17},
        {463, 74, 135.33, 45.11}, {497, 4.5, 24.5, 8.17}, {611.5, 6.8, 41.5, 13.83}, {691.67, 4.6, 155, 51.67},
        {793.67, 4.2, 59.5, 19.83}, {835.5, 4.5, 64.3, 21.43}, {930, 2.7, 150, 50}, {1080, 3.1, 91, 30.33}, {1215, 3, 160, 53.33}}};
    // clang-format on
    const Real u = 100 * pi * light_speed * t;
    Real sum;
    for (const auto& [place, height, gaussian, lorentzian] : lines)
        sum = sum + height * exp(-lorentzian * u - gaussian * gaussian / 4 * u * u) * sin(2 * place * u);
    return sum;
}

/// A response that is a polynomial between consecutive `breaks`, and zero outside them.
struct Piecewise {
    std::vector<double> breaks;
    std::function<double(double)> at;
    Place place;

    /// ∫h and ∫|h|.
    [[nodiscard]] std::pair<double, double> integrals() const {
        std::pair<double, double> sums;
        for (std::size_t k = 1; k < breaks.size(); ++k) {
            for_gauss_points(breaks[k - 1], breaks[k], [&](double t, double weight) {
                sums.first += weight * at(t);
                sums.second += weight * std::abs(at(t));
            });
        }
        return sums;
    }

    /// The continuous transform. Within the cell of each sample exp(iΩt) is a Taylor series, so each order is the
    /// discrete transform of the cells' moments.
    Numbers operator()(const TimeGrid& grid) const {
        constexpr std::size_t orders = 20;
        constexpr double max_cells = 5e6;
        const double dt = grid.step(), area = integrals().first;
        if (breaks.back() / dt > max_cells)
            throw InputError(
                "the response lasts " + format_quantity(breaks.back(), "s") + ", which is millions of time steps",
                "Check the unit of its times.", place);
        const std::size_t cells = std::min(static_cast<std::size_t>(breaks.back() / dt) + 2, grid.points);
        std::vector<std::array<double, orders>> moments(cells);
        for (std::size_t k = 1; k < breaks.size(); ++k) {
            const double from = breaks[k - 1] / dt, to = breaks[k] / dt;
            for (auto cell = static_cast<std::size_t>(std::round(from)); as_real(cell) - 0.5 < to; ++cell) {
                const double middle = as_real(cell);
                for_gauss_points(std::max(from, middle - 0.5), std::min(to, middle + 0.5),
                                 [&](double u, double weight) {
                                     double term = weight * dt * at(u * dt) / area;
                                     for (double& moment : moments[cell % grid.points])
                                         moment += std::exchange(term, term * (u - middle));
                                 });
            }
        }
        const cpu::Fourier fourier(grid.points);
        Numbers sums(grid.points), term;
        for (std::size_t order = orders; order-- > 0;) {
            term.assign(grid.points, 0);
            for (std::size_t cell = 0; cell < cells; ++cell) term[cell] = moments[cell][order];
            fourier.forward(term);
            for (std::size_t mode = 0; mode < grid.points; ++mode)
                sums[mode] = term[mode] + sums[mode] * Number(0, grid.offset(mode) * dt / as_real(order + 1));
        }
        return sums;
    }
};

Piecewise from_graph(const Real& response, double duration, const Place& place) {
    const Profiles profile(response);
    Piecewise pieces{{}, [profile, duration](double t) { return profile(0, t / duration); }, place};
    for (const double end : profile.breaks()) pieces.breaks.push_back(end * duration);
    return pieces;
}

Piecewise read_custom_response(const Setting& key, const Scope& parameters, std::vector<std::string>& notes) {
    const Setting &formula = key["formula"], &data = key["data"], &duration = key["duration"];
    if (formula.given == data.given) key.refuse("this takes one of `formula` and `data`", "Give exactly one.");
    if (duration.given != formula.given)
        duration.refuse(formula.given ? "this key is missing" : "this has no effect with `data`",
                        "Give `duration`, the time after which the response is zero, with `formula` only.");
    if (formula.given)
        return from_graph(read_profile(formula, parameters, "t", duration.number(), "s"), duration.number(), key.place);
    const Curve curve(data, 2, 2, 2, notes);
    if (curve.x.front() < 0)
        data.refuse("a response cannot begin before t = 0", "Remove the rows with negative times.");
    return {curve.x, [curve](double t) { return curve(t); }, key.place};
}

Numbers mixed(double a, const Numbers& first, double b, const Numbers& second) {
    Numbers sum(first.size());
    for (std::size_t mode = 0; mode < sum.size(); ++mode) sum[mode] = a * first[mode] + b * second[mode];
    // The Nyquist mode is its own conjugate, so it must be real.
    sum[sum.size() / 2].imag(0);
    return sum;
}

}  // namespace

Raman read_raman(const Setting& element, const std::string& fallback, const Scope& parameters,
                 std::vector<std::string>& notes) {
    const Setting &key = element["raman"], &fraction = element["raman_fraction"],
                  &anisotropy = element["raman_anisotropy"];
    const std::string name = !key.given ? fallback : (key.is_text() ? key.text() : "");
    if (name == "rotational")
        key.refuse("only a molecular gas has a rotational response",
                   R"(Set kind = "gas" or "capillary", or choose another `raman`.)");
    if (name == "none") {
        for (const Setting* unused : {&fraction, &anisotropy}) {
            if (unused->given)
                unused->refuse("this has no effect without a delayed response", "Remove it, or set `raman`.");
        }
        return {};
    }
    if (name == "lin-agrawal") {
        if (anisotropy.given)
            anisotropy.refuse("the Lin-Agrawal response has its own anisotropic part",
                              "Remove this, or choose another `raman`.");
        return {number_or(fraction, 0.245), 1e-12, [](const TimeGrid& grid) {
                    const Numbers first = sampled(grid, damped_oscillator), second = sampled(grid, boson_peak);
                    return std::pair{mixed(0.75, first, 0, second), mixed(0.04, first, 0.21, second)};
                }};
    }

    Raman raman{number_or(fraction, 0.18), 0.3e-12};
    std::function<Numbers(const TimeGrid&)> whole = [](const TimeGrid& grid) {
        return sampled(grid, damped_oscillator);
    };
    if (name == "hollenbeck-cantrell") {
        raman.duration = 5e-12;
        whole = from_graph(hollenbeck_cantrell(raman.duration * progress()), raman.duration, key.place);
    } else if (name.empty()) {
        if (!fraction.given)
            fraction.refuse("this key is missing", "Give the delayed fraction of the nonlinearity, from 0 to 1.");
        const Piecewise own = read_custom_response(key, parameters, notes);
        if (const auto [area, size] = own.integrals(); !(std::abs(area) > 1e-9 * size))
            key.refuse("the integral of the response is zero",
                       "Give a response with a nonzero integral; it is normalised to 1.");
        raman.duration = own.breaks.back();
        whole = own;
    }
    raman.parts = [whole, b = number_or(anisotropy, name.empty() ? 0 : 0.25)](const TimeGrid& grid) {
        const Numbers h = whole(grid);
        return std::pair{mixed(1 - b, h, 0, h), mixed(b, h, 0, h)};
    };
    return raman;
}

}  // namespace orrery::pulse
