#pragma once

#include "compute/device/stream.hpp"
#include "models/gross_pitaevskii/results/correlations.hpp"
#include "models/gross_pitaevskii/stepping/ensemble.hpp"

namespace orrery::gp {

/// Gathers and writes what `store` names, one frame after another: `begin`, each batch's ψ and spectrum, `finish`. On
/// a GPU the field and the means take their stored form there, and the host does not wait for them.
class FrameWriter {
public:
    FrameWriter(const Setup& setup, const Target& target, Ensemble& ensemble, Sink& sink);

    void begin(std::size_t frame);
    void add_psi(const Batch& batch);
    void add_spectrum(const Batch& batch, const Field& spectrum);
    void finish();

private:
    /// A dataset that is `scale` times the mean of `term` over the trajectories, less `vacuum`.
    struct Mean {
        std::string name;
        Pointwise term;
        double scale = 1, vacuum = 0;
        std::size_t parts = 1;  ///< 2 for complex numbers.
        bool along_z = false, over_k = false;
        TrajectorySums sums;
    };

    [[nodiscard]] bool stores(std::string_view name) const { return setup_.store.contains(name); }
    void write_field(const Batch& batch);
    void add_to(Mean& mean, const Field& field, const Batch& batch);
    void write_on_cpu(const Mean& mean, std::size_t points);
    void write_on_device(const Mean& mean, std::size_t points);
    void write_correlations(const std::string& name, const std::vector<double>& values);

    const Setup& setup_;
    const Target& target_;
    Ensemble& ensemble_;
    Sink& sink_;
    double vacuum_, k_vacuum_;  ///< The densities of a Wigner run's half quantum.
    std::vector<Mean> means_;
    std::vector<std::uint32_t> places_;  ///< `spectrum_places`, if anything over k is stored.
    std::shared_ptr<const Kernel> convert_;
    Buffer places_on_device_;
    std::size_t frame_ = 0;
    std::optional<Correlations> in_space_, in_k_;
};

}  // namespace orrery::gp
