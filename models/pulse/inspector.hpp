#pragma once

#include "models/pulse/snapshot.hpp"

namespace orrery::pulse {

/// The shares of the energy in the outer 5 % of both windows.
struct Edges {
    double time = 0, frequency = 0;
};

/// Looks for light that the grid or the model does not do justice to, and warns of it.
class Inspector {
public:
    Inspector(const Setup& setup, const Space& space, Sink& sink);

    [[nodiscard]] Edges edges(const Snapshot& light) const;

    /// The share that an element without steps will delay by more than half the window.
    [[nodiscard]] double wrapping(const Optic& optic, const Snapshot& light) const;

    /// Warns where either is over `limit`. No optic stands for the input.
    void check_edges(const Optic* optic, double z, Edges found, Edges limit);

    void check_entrance(const Optic& optic, const Snapshot& light);

    enum class Cut : std::uint8_t { band, angles };
    void check_cut(const Optic& optic, Cut cut, double energy_before, const Snapshot& light);

    /// The light is in the crystal's axes.
    void check_crystal(const Optic& optic, const Snapshot& light);
    void check_plasma(const Optic& optic, double z, double share_ionised, double neutrals);

    void check_row(const Optic& optic, double z, const Snapshot& light);
    void check_exit(const Optic& optic, const Snapshot& light);

    /// Why steps may have failed there, and what to do.
    [[nodiscard]] std::string failure(const Optic& optic, const Stride& stride) const;

    void save(Checkpoint& checkpoint) const;
    void restore(const Checkpoint& checkpoint);

private:
    enum class Topic : std::uint8_t {
        time_edge,
        frequency_edge,
        wrap,
        cut,
        critical,
        wall,
        angles,
        paraxial,
        range,
        drift,
        band,
        walk_off,
        undriven,
        depleted,
        overdense,
        keldysh
    };

    /// The part of `energy` that is not noise, of which it holds `share`, as a share of all the light.
    [[nodiscard]] double beyond_noise(double energy, double share, const Snapshot& light) const;

    template <class Picks>
    [[nodiscard]] double share_of_modes(const Snapshot& light, Picks picks) const;

    [[nodiscard]] double conserved(const Optic& optic, const Snapshot& light) const;
    void check_power(const Optic& optic, double z, const Snapshot& light);
    void check_beam(const Optic& optic, double z, const Snapshot& light);

    /// Once for each element; of the windows' edges, once in all.
    void warn(Topic topic, const Optic* optic, double z, const std::string& text);
    [[nodiscard]] std::size_t said_index(Topic topic, const Optic* optic) const;

    const Setup& setup_;
    const Space& space_;
    Sink& sink_;
    double noise_energy_ = 0, live_omega_sum_ = 0;
    std::vector<std::uint32_t> said_;
    double at_entrance_ = 0;
    double brightest_ = 0, brightest_at_ = 0;  ///< The highest intensity so far in an element that ionises, and its z.
};

}  // namespace orrery::pulse
