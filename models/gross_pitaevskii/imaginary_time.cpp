#include <cmath>

#include "models/gross_pitaevskii/kinetic_step.hpp"
#include "models/gross_pitaevskii/local_step.hpp"
#include "models/gross_pitaevskii/meter.hpp"
#include "models/gross_pitaevskii/normaliser.hpp"
#include "models/gross_pitaevskii/stepper.hpp"

namespace orrery::gp {
namespace {

/// dψ/dτ = −(H − μ)ψ at constant norm. Following μ keeps the norm within the step too, which second order needs.
class ImaginaryTime : public Stepper {
public:
    ImaginaryTime(const Setup& setup, const Stage& stage, Ensemble& ensemble)
        : setup_(setup),
          stage_(stage),
          ensemble_(ensemble),
          normaliser_(setup, stage.norm, ensemble),
          half_local_(ensemble.grid().compile(local_step(setup, stage, stage.step / 2))),
          kinetic_(ensemble.grid(), setup, stage, stage.step) {}

    void begin() override {
        normaliser_.begin();
        Meter meter(setup_, stage_, ensemble_.grid());
        ensemble_.inspect([&](const Batch& batch) {
            for (const Reading& reading : meter.read(ensemble_.psi(), batch.count, {stage_.start_time})) {
                PerComponent mu = normaliser_.pooled(reading.hamiltonian);
                const PerComponent norm = normaliser_.pooled(reading.norm);
                for (std::size_t c = 0; c < setup_.components; ++c) mu[c] /= norm[c];
                mu_.push_back(mu);
            }
        });
    }

    Advance advance(std::size_t done, std::size_t most) override {
        Advance advance = steps_towards_row(stage_, done, most);
        ensemble_.change([&](const Batch& batch) {
            for (std::size_t j = 0; j < advance.steps; ++j) step(batch);
        });
        return advance;
    }

    void save(Checkpoint& checkpoint) const override {
        normaliser_.save(checkpoint);
        checkpoint.put("chemical potentials", mu_);
    }

    void restore(const Checkpoint& checkpoint) override {
        normaliser_.restore(checkpoint);
        mu_ = checkpoint.get<PerComponent>("chemical potentials");
    }

private:
    void step(const Batch& batch) {
        const Instant instant{stage_.start_time};
        const Call call{instant.uniforms(),
                        ensemble_.each_of(batch, [&](std::size_t m) { return normaliser_.listed(mu_[m]); })};
        ensemble_.grid().update(ensemble_.psi(), half_local_, call);
        kinetic_(ensemble_.psi(), instant, false);
        ensemble_.grid().update(ensemble_.psi(), half_local_, call);
        const auto growth = normaliser_.rescale(batch);
        for (std::size_t m = 0; m < batch.count; ++m) {
            for (std::size_t c = 0; c < setup_.components; ++c)
                mu_[batch.first + m][c] -= std::log(growth[m][c]) / (2 * stage_.step);
        }
    }

    const Setup& setup_;
    const Stage& stage_;
    Ensemble& ensemble_;
    Normaliser normaliser_;
    Pointwise half_local_;
    KineticStep kinetic_;
    std::vector<PerComponent> mu_;
};

}  // namespace

std::unique_ptr<Stepper> make_imaginary_time_stepper(const Setup& setup, const Stage& stage, Ensemble& ensemble) {
    return std::make_unique<ImaginaryTime>(setup, stage, ensemble);
}

}  // namespace orrery::gp
