#pragma once

#include <functional>

#include "compute/base/polymorphic.hpp"
#include "models/pulse/equation.hpp"
#include "models/pulse/on_host.hpp"
#include "models/pulse/terms/symbols.hpp"

namespace orrery::pulse {

/// Where an engine puts the sums over a field's modes S and over its samples v. A fibre has only the first two.
struct Marginals {
    std::span<Number> on_axis;             ///< Σ `Plane::axis_weights` v, for each component and time.
    std::span<double> by_mode, by_time;    ///< Σ|S|² and Σ|v|² over the plane, for each component and mode or time.
    std::span<double> by_kappa, by_point;  ///< The same over the components and the time axis.
    std::span<double> peaks;               ///< For each point, the largest |v|² of both components together.
};

/// Is given consecutive parts of a field: the index of the first sample, and complex values in the engine's precision.
using TakeSamples = std::function<void(std::size_t first, std::span<const std::byte> values)>;

/// How many samples or bins at each end of the time axis and of the spectrum are its edge.
constexpr std::size_t edge_points(std::size_t points) {
    return (points + 10) / 20;
}

constexpr bool is_at_edge(std::size_t index, std::size_t points) {
    return index < edge_points(points) || index >= points - edge_points(points);
}

/// Holds the fields of some shots, and does all that takes time in proportion to them.
/// Fields cross this interface in the order of `Space::index`.
class Engine : public Polymorphic {
public:
    virtual void put(std::size_t shot, const ModalField& field) = 0;
    virtual Numbers modes(std::size_t shot) = 0;
    virtual void find_marginals(std::size_t shot, const Marginals& found) = 0;

    /// A beam's A(x, T), in √W/m.
    virtual void read_beam(const TakeSamples& take) = 0;

    /// For each point, the share of the neutrals that shot 0 ionises at the end of its last step. Only in a medium that
    /// has ionisation.
    virtual std::vector<double> ionised() = 0;

    /// Into axes that are turned by `angle`.
    virtual void rotate(double angle) = 0;

    virtual void enter(std::shared_ptr<const Equation> equation) = 0;

    /// The linear part alone, with `Equation::coefficients`.
    virtual void drift(std::span<const double> coefficients) = 0;

    /// Tries up to so many steps in each shot that is under way. No bit depends on how they are divided among calls.
    virtual void advance(std::span<StepperState> states, const StepControl& control, std::size_t attempts) = 0;
};

/// What an engine must have room for.
struct Load {
    std::size_t shots = 1;
    RowSet rows = 0;  ///< The `work_rows` of all media.
};

std::unique_ptr<Engine> make_cpu_engine(const Space& space, const Load& load, Precision precision);
std::unique_ptr<Engine> make_device_engine(const Space& space, const Load& load, const Target& target);

}  // namespace orrery::pulse
