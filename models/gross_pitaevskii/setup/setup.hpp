#pragma once

#include <algorithm>
#include <optional>
#include <set>

#include "models/gross_pitaevskii/setup/box.hpp"
#include "models/settings/setting.hpp"

/// dψ = z H ψ dt + F dt − i η dW,   H = D(k) + V + G(ψ) − Ω Lz,   z = −(i + damping)
///
/// Every term is a graph in which ψ is `input(0)`, t is `uniform(0)` and the time within the stage `uniform(1)`.
namespace orrery::gp {

struct Instant {
    double t = 0, in_stage = 0;

    [[nodiscard]] std::vector<double> uniforms() const { return {t, in_stage}; }
};

/// A term, and where the project gives it.
template <class T>
struct Term {
    T value;
    Place place;
};

enum class Kind : std::uint8_t { real, imaginary, ground };

struct Stage {
    Kind kind;
    std::size_t index;
    Place place;

    Term<Matrix> dispersion, potential, nonlinearity, noise, add_noise;
    Term<Vector> pump;
    Term<Vector> apply;  ///< Empty if the stage has none.
    Term<Real> rotation;
    double damping = 0;
    std::size_t order = 2;
    std::vector<double> norm;  ///< Empty, the total, or one for each component.

    double start_time = 0, duration = 0;
    std::size_t saves = 1, frame_every = 1;
    std::size_t min_steps_per_row = 1;  ///< As `dt` asks.
    double dt = 0;
    bool has_dt = false, controls_step = true;
    double tolerance = 0;               ///< The allowed global error, or the target residual of a ground stage.
    std::string dt_key, tolerance_key;  ///< The dotted paths where they are, or would be, given.
    double written_tolerance = 0;       ///< The value of that key.
    std::size_t max_iterations = 0;
    bool keeps_symmetry = false;

    std::vector<std::string> ignored_keys;  ///< Inherited keys that this kind of stage does not use.

    /// Step by step, each call does a part of a real stage as a stage of its own.
    struct Part {
        double time_before = 0;  ///< Since the whole stage began.
        double whole_duration = 0;
        std::uint64_t draws_before = 0;
    };
    std::optional<Part> part;

    [[nodiscard]] bool is_continued() const { return part && part->time_before > 0; }

    /// Sets the duration, and the steps that `dt` asks for. Throws InputError at `place` if they are too many.
    void set_duration(double length, const Place& place_of_fault);

    [[nodiscard]] std::size_t frames() const { return divide_up(saves, frame_every); }
    [[nodiscard]] bool rotates() const { return !rotation.value.is(0); }

    [[nodiscard]] bool is_noisy() const { return !noise.value.is_zero(); }
    [[nodiscard]] bool is_pumped() const { return !std::ranges::all_of(pump.value, &Complex::is_zero); }
    [[nodiscard]] bool couples_components() const;
    [[nodiscard]] double step(std::size_t steps_per_row) const {
        return duration / static_cast<double>(saves * steps_per_row);
    }

    /// Only real stages advance the time.
    [[nodiscard]] Instant at(double elapsed) const {
        return kind == Kind::real ? Instant{start_time + elapsed, elapsed} : Instant{start_time};
    }

    /// The stage's first random-number counter, used by `add_noise`. Each local step takes the next. Counter 0 is for
    /// `initial_noise`.
    [[nodiscard]] std::uint64_t first_draw() const { return ((index + 1) << 40U) + (part ? part->draws_before : 0); }
};

struct Observable {
    std::string name;
    Typed integrand;
    bool over_k;
    Place place;
};

struct Setup {
    Setup(const Setting& keys, const Parameters& parameters, const std::vector<std::size_t>& points);

    Box box;
    bool is_planned;  ///< `points` was omitted, and is chosen automatically.
    bool can_regrid;  ///< No data ties the project to this grid.
    bool has_origin;
    Checks accepted;
    std::vector<std::string> notes;

    std::size_t components, trajectories;
    bool real_noise, wigner;

    Term<Vector> initial;  ///< Of the first trajectory.
    bool initial_is_data;
    Setting::Data initial_states;                          ///< (M, C, grid), if a file gives each trajectory its own.
    std::shared_ptr<const DeviceArray> initial_on_device;  ///< In place of both. `initial` is then 1.
    std::vector<double> norm;
    Term<Matrix> initial_noise;
    std::vector<Stage> stages;

    std::set<std::string, std::less<>> store;
    std::vector<Observable> observables;
    double vortex_threshold;
    Term<Real> vortex_region;  ///< With x and y as `uniform(2)` and `uniform(3)`.

    Place points_place, store_place, wigner_place;

    [[nodiscard]] Vector psi() const { return input(0, components); }
    [[nodiscard]] std::size_t rows() const;
    [[nodiscard]] std::size_t frames() const;
    [[nodiscard]] bool has_ground_stage() const;
};

/// The points that the project gives, or that its data has. Empty if they are to be chosen automatically.
std::vector<std::size_t> fixed_points(const Setting& keys);

/// The term with `state` in place of ψ.
Matrix at_state(const Matrix& term, const Vector& state);
Vector at_state(const Vector& term, const Vector& state);

/// A state of about this modulus, without zeros or symmetries.
Vector generic_state(const Setup& setup, double modulus);

/// The same stage with terms that do not use the time within it, so that it can be cut into parts.
Stage with_absolute_time(Stage stage);

/// The term with the time filled in.
Vector at_instant(const Vector& term, const Instant& instant);

}  // namespace orrery::gp
