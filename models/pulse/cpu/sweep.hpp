#pragma once

#include "models/pulse/cpu/strips.hpp"

namespace orrery::pulse {

/// A part of the work array's spectrum, while it is in the cache.
struct SpectrumPart {
    cpu::Line work, absorbed;    ///< The second is null unless the medium absorbs apart.
    std::size_t place, vectors;  ///< In the arrangement of the modes.
    std::size_t task;            ///< Parts of one task come in order, from one thread.
};

/// Carries a work array between modes and samples, in as few passes over memory as the grid allows.
class Sweep {
public:
    using Visitor = std::function<void(const SpectrumPart&)>;

    Sweep() = default;
    virtual ~Sweep() = default;
    Sweep(const Sweep&) = delete;
    Sweep& operator=(const Sweep&) = delete;

    /// Of the modes in a stepper's arrays, or of the other domains in `work`.
    [[nodiscard]] virtual const Arrangement& arrangement(Domain domain) const = 0;
    [[nodiscard]] virtual const cpu::ComplexVectors& work() const = 0;
    [[nodiscard]] virtual std::size_t tasks() const = 0;
    [[nodiscard]] virtual bool uses_threads() const = 0;

    /// What is left for the stepper to multiply N and its argument by; nothing where that is 1.
    struct Factors {
        cpu::RealVectors weight, before;
    };
    virtual Factors enter(const Equation& equation) = 0;

    /// The last forward transform, the visit, and the first inverse transform.
    virtual void in_spectrum(cpu::Way way, const Visitor& visitor) = 0;

    /// All that an evaluation of N does between two such visits.
    virtual Sighting respond(const Moment& moment) = 0;

    /// As `PlasmaTerm::ionised`, of the last evaluation.
    [[nodiscard]] virtual std::vector<double> ionised() const = 0;

    /// The rest of the inverse transform, and the start of the forward one from the spots.
    virtual void arrive_at(Domain /*domain*/) {}
    virtual void leave_spots() {}
};

/// A row that `is_alone` has all threads. Otherwise they have shots of their own.
std::unique_ptr<Sweep> make_row_sweep(const Space& space, const TimeAxis& axis, Precision precision, bool is_alone);
std::unique_ptr<Sweep> make_beam_sweep(const Space& space, const TimeAxis& axis, Precision precision);

}  // namespace orrery::pulse
