#include <cmath>

#include "models/gross_pitaevskii/results/integrals.hpp"
#include "models/gross_pitaevskii/stepping/kinetic_step.hpp"
#include "models/gross_pitaevskii/stepping/local_step.hpp"
#include "models/gross_pitaevskii/stepping/normaliser.hpp"
#include "models/gross_pitaevskii/stepping/scheme.hpp"

namespace orrery::gp {
namespace {

/// dψ/dτ = −(H − μ)ψ at constant norm. Subtracting μ keeps the norm constant within a step too, which second-order
/// accuracy needs.
class ImaginaryTime : public Scheme {
public:
    ImaginaryTime(const Setup& setup, const Stage& stage, const Stepping& stepping, Ensemble& ensemble)
        : setup_(setup),
          stage_(stage),
          h_(stage.step(stepping.steps_per_row)),
          ensemble_(ensemble),
          normaliser_(setup, stage.norm, ensemble),
          identity_(ensemble.grid().compile(setup.psi())),
          mu_(normaliser_.variables.add(setup.components)) {
        for (std::size_t c = 0; c < mu_.size(); ++c)
            normaliser_.update.set(mu_[c], mu_[c] - log(normaliser_.growth[c]) / (2 * h_));
    }

    void begin() override {
        normaliser_.begin();
        IntegralReducer reducer(setup_, stage_, ensemble_.grid());
        ensemble_.inspect([&](const Batch& batch) {
            for (std::size_t m = batch.first;
                 const Integrals& integrals : reducer.read(ensemble_.psi(), batch.count, {stage_.start_time})) {
                const auto energy = normaliser_.pooled(integrals.hamiltonian),
                           norm = normaliser_.pooled(integrals.norm);
                for (std::size_t c = 0; c < mu_.size(); ++c) normaliser_.variables.at(m, mu_[c]) = energy[c] / norm[c];
                ++m;
            }
        });
    }

    void begin_batch(const Batch& batch) override { normaliser_.variables.send(batch); }
    void end_batch(const Batch& batch) override { normaliser_.fetch(batch); }

    void step(std::size_t /*j*/, const Batch& /*batch*/) override {
        take(ensemble_.psi(), h_);
        normaliser_.rescale();
    }

    void try_both(std::size_t /*j*/, std::size_t count, const Batch& /*batch*/, const Field& fine,
                  const Field& coarse) override {
        for (const Field& copy : {fine, coarse}) ensemble_.grid().assign(copy, identity_, {ensemble_.psi()});
        for (std::size_t k = 0; k < count; ++k) take(fine, h_);
        for (std::size_t k = 0; k < count; k += 2) take(coarse, 2 * h_);
    }

    void visit(Archive& state) override { state(normaliser_); }

private:
    void take(const Field& field, double h) {
        Grid& grid = ensemble_.grid();
        const Call call{stage_.at(0).uniforms(), normaliser_.variables.on_grid()};
        Pointwise& half_local = half_locals_[h];
        if (!half_local) half_local = grid.compile(local_step(setup_, stage_, h / 2, h / 2, mu_));
        grid.update(field, half_local, call);
        kinetic_steps_.try_emplace(h, grid, setup_, stage_, h, h).first->second(field, {call.uniforms}, false);
        grid.update(field, half_local, call);
    }

    const Setup& setup_;
    const Stage& stage_;
    double h_;
    Ensemble& ensemble_;
    Normaliser normaliser_;
    Pointwise identity_;
    std::vector<Real> mu_;
    std::map<double, Pointwise> half_locals_;
    std::map<double, KineticStep> kinetic_steps_;
};

}  // namespace

std::unique_ptr<Scheme> make_imaginary_time_scheme(const Setup& setup, const Stage& stage, const Stepping& stepping,
                                                   Ensemble& ensemble) {
    return std::make_unique<ImaginaryTime>(setup, stage, stepping, ensemble);
}

}  // namespace orrery::gp
