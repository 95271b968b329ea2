#pragma once

#include "models/gross_pitaevskii/results/correlations.hpp"
#include "models/gross_pitaevskii/stepping/ensemble.hpp"

namespace orrery::gp {

/// Gathers and writes what `store` names, one frame after another: `begin`, each batch's ψ and spectrum, `finish`.
class FrameWriter {
public:
    FrameWriter(const Setup& setup, const Target& target, Ensemble& ensemble, Sink& sink);

    void begin(std::size_t frame);
    void add_psi(const Batch& batch);
    void add_spectrum(const Batch& batch, const Field& spectrum);
    void finish();

private:
    [[nodiscard]] bool stores(std::string_view name) const { return setup_.store.contains(name); }
    void add_to(const std::string& name, const Pointwise& f, const Field& field, const Batch& batch);
    void write_field(const Batch& batch);
    void write(const std::string& name, const std::vector<double>& values);

    /// The sum over trajectories as `scale` times their mean, less `vacuum`.
    std::vector<double> mean_of(const std::string& name, double scale, double vacuum);

    const Setup& setup_;
    const Target& target_;
    Ensemble& ensemble_;
    Sink& sink_;
    Pointwise parts_, densities_;
    std::size_t frame_ = 0;
    std::map<std::string, std::vector<double>> sums_;
    std::optional<Correlations> in_space_, in_k_;
};

}  // namespace orrery::gp
