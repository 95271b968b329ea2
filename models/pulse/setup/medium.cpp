#include <fmt/format.h>

#include "models/pulse/physics/profiles.hpp"
#include "models/pulse/setup/reading.hpp"
#include "models/pulse/setup/setup.hpp"
#include "models/settings/units.hpp"

namespace orrery::pulse {
namespace {

class MediumReader {
public:
    MediumReader(const Setting& keys, const Scope& parameters, Setup& setup, Element& element)
        : keys_(keys),
          parameters_(parameters),
          setup_(setup),
          kind_(keys["kind"].text()),
          resolves_carrier_(kind_ == "crystal" || (keys["propagation"].given && keys["propagation"].text() == "field")),
          element_(element),
          medium_(element.medium.emplace()) {}

    void read(const Setting& stepper) {
        element_.length = needed("length").number();
        element_.rows = keys_["saves"].given ? keys_["saves"].count() : (kind_ == "gap" ? 1 : 100);
        medium_.is_guided =
            kind_ == "fibre" || kind_ == "fiber" || (kind_ == "amplifier" && !setup_.transverse.exists());
        reject_inapplicable_keys();
        read_substance();
        read_dispersion();
        if (resolves_carrier_)
            medium_.band.emplace(required(keys_["band"], "An element that resolves the carrier"), *medium_.dispersion);
        if (keys_["loss"].is_data()) {
            medium_.loss_curve = wavelength_curve(keys_["loss"], setup_.notes);
        } else {
            medium_.loss = along_z(keys_["loss"]);
        }
        medium_.birefringence = along_z(keys_["birefringence"]);
        medium_.group_birefringence = along_z(keys_["group_birefringence"], medium_.birefringence);
        medium_.is_coherent = keys_["coherent_coupling"].flag();
        if (kind_ == "amplifier") medium_.gain.emplace(keys_, along_z(needed("gain")), element_.omega, setup_.notes);
        if (const Setting& key = keys_["ionisation"]; key.given && !key.is_text()) add_ionisation();

        read_nonlinearity();
        if (ionises_by_default()) add_ionisation();
        read_delayed_response();
        if (keys_["self_steepening"].flag()) {
            medium_.shock_time = number_or(keys_["shock_time"], 1 / element_.omega);
        } else {
            forbid(keys_, {"shock_time"}, "this has no effect without `self_steepening`",
                   "Remove it, or set self_steepening = true.");
        }
        element_.takes_steps = medium_.is_nonlinear() || setup_.transverse.absorber > 0;
        if (element_.takes_steps) read_stepper(stepper);
    }

private:
    void reject_inapplicable_keys() const {
        if (!resolves_carrier_) {
            forbid(keys_, {"band"}, "`band` applies only when the carrier is resolved",
                   R"(Set propagation = "field", or remove this.)");
            return;
        }
        if (keys_["propagation"].given && keys_["propagation"].text() != "field")
            keys_["propagation"].refuse("a crystal always resolves the carrier", "Remove this.");
        const char* hint = kind_ == "crystal" ? "Remove this." : R"(Remove this, or set propagation = "envelope".)";
        forbid(keys_, {"betas", "index", "dispersion", "gamma", "birefringence", "group_birefringence"},
               "a carrier-resolved element takes its index and n₂ from the material", hint);
        forbid(keys_, {"self_steepening", "shock_time", "coherent_coupling"},
               "a carrier-resolved element always includes the full cubic nonlinearity", hint);
    }

    [[nodiscard]] const Setting& needed(const char* name) const {
        return required(keys_[name], (kind_ == "amplifier" ? "An " : "A ") + kind_);
    }

    [[nodiscard]] Real along_z(const Setting& key, const Real& otherwise = 0) const {
        return key.given ? read_profile(key, parameters_, "z", element_.length, "m") : otherwise;
    }

    void read_substance() {
        if (kind_ == "crystal") {
            medium_.material = medium_.crystal.emplace(keys_, setup_.components).reference();
        } else if (kind_ == "gas" || kind_ == "capillary") {
            const Gas& gas = medium_.gas.emplace(keys_, kind_ == "capillary");
            medium_.material = gas.at(Profiles(gas.density)(0, 0));
            medium_.material->n2 = gas.n2;
        } else if (kind_ == "gap" && !keys_["material"].given) {
            medium_.material = material_named("air");
        } else if (!medium_.is_guided || keys_["material"].given) {
            medium_.material = read_material(needed("material"));
        }
    }

    /// `choose_automatic_settings` removes the plasma again where the intensity is too low for it.
    [[nodiscard]] bool ionises_by_default() const {
        return !keys_["ionisation"].given && !medium_.area.is(0) && !medium_.area_curve &&
               (medium_.gas || (medium_.is_air() && !medium_.is_guided && !medium_.gain && !medium_.n2.is(0)));
    }

    void add_ionisation() {
        medium_.ionisation.emplace(keys_["ionisation"], medium_.is_air() ? Gas::standard_air() : medium_.gas,
                                   element_.omega, medium_.field_index(element_.omega), resolves_carrier_);
    }

    void read_dispersion() {
        constexpr std::size_t max_betas = 30;
        require_one_of(keys_, "betas", "index", true);
        require_one_of(keys_, "betas", "dispersion", true);
        require_one_of(keys_, "index", "dispersion", true);
        if (keys_["betas"].items.size() > max_betas)
            keys_["betas"].refuse(fmt::format("there are more than {} orders", max_betas),
                                  "Give a curve as `dispersion` or `index`.");
        for (const Setting& beta : keys_["betas"].items) medium_.betas.push_back(along_z(beta));
        const char* source = medium_.gas ? "gas" : "material";
        if (keys_["index"].given) {
            medium_.dispersion = dispersion_of_index(keys_[source = "index"], setup_.notes);
        } else if (const Setting& d = keys_["dispersion"]; d.given && !d.is_data()) {
            medium_.betas.emplace_back(-wavelength_of(element_.omega) * d.number() / element_.omega);
        } else if (keys_["dispersion"].given) {
            medium_.dispersion = dispersion_of_d(keys_[source = "dispersion"], setup_.notes);
        } else if (!keys_["betas"].given && medium_.material) {
            medium_.dispersion = medium_.gas ? medium_.gas->empty : medium_.material->dispersion;
        }
        medium_.dispersion_key = source;
        if (medium_.dispersion) require_in_range(*medium_.dispersion, source);
        if (medium_.material && (setup_.transverse.exists() || keys_["focus"].given))
            require_in_range(medium_.material->dispersion, "material");
    }

    void require_in_range(const Dispersion& dispersion, const char* key) const {
        if (dispersion.covers(element_.omega)) return;
        keys_[key].refuse(fmt::format("the wavelength {} is outside the range of {}",
                                      format_quantity(wavelength_of(element_.omega), "m"), dispersion.with_range()),
                          "Set the element's `wavelength` inside that range, or use other dispersion data.");
    }

    void read_nonlinearity() {
        if (keys_["gamma"].given) {
            forbid(keys_, {"n2", "area", "waist", "focus"}, "`gamma` already includes n₂ and the area",
                   "Remove this, or `gamma`.");
            if (medium_.ionisation || (medium_.gain && medium_.gain->is_fluence))
                keys_["gamma"].refuse(fmt::format("{} needs the beam's size, which `gamma` does not give",
                                                  medium_.gain ? "`saturation_fluence`" : "ionisation"),
                                      "Give `n2` with `area` or `waist` instead.");
            medium_.gamma = along_z(keys_["gamma"]);
            return;
        }
        medium_.n2 = along_z(keys_["n2"], medium_.material ? medium_.material->n2 : 0);
        if (medium_.gas) medium_.n2 = medium_.n2 * medium_.gas->density;
        medium_.area = read_area();
        if (medium_.area.is(0)) {
            if (kind_ == "gap" && !keys_["n2"].given) medium_.n2 = 0;
            if (!medium_.n2.is(0))
                keys_["area"].refuse("the element has an n₂, but no beam size",
                                     "Give `area` or `waist`, or make it linear with n2 = 0.");
            if (medium_.gain ? medium_.gain->is_fluence : medium_.is_nonlinear())
                keys_["area"].refuse(fmt::format("{} needs the beam's size", medium_.crystal      ? "a crystal"
                                                                             : medium_.ionisation ? "ionisation"
                                                                             : medium_.gain       ? "saturated gain"
                                                                                                  : "rotational Raman"),
                                     "Give `area` or `waist`.");
        }
        if (!medium_.n2.is(0)) medium_.gamma = medium_.n2 * (element_.omega / light_speed) / medium_.area;
    }

    [[nodiscard]] Real read_area() {
        const Setting& key = keys_["area"];
        if (setup_.transverse.exists()) return 1;
        if (medium_.gas && medium_.gas->bore) return medium_.gas->bore->area();
        require_one_of(keys_, "area", "waist", true);
        if (!keys_["waist"].given)
            forbid(keys_, {"focus"}, "this has no effect without `waist`", "Give the beam's `waist`, or remove this.");
        if (resolves_carrier_ && (keys_["focus"].given || key.uses("z")))
            keys_[key.given ? "area" : "focus"].refuse("the beam's size cannot change along a carrier-resolved element",
                                                       "Give one size, or follow the beam with [setup.transverse].");
        if (keys_["waist"].given) {
            const double least = pi * std::pow(keys_["waist"].number(), 2);
            if (!keys_["focus"].given) return least;
            const Real spread = (element_.length * progress() - keys_["focus"].number()) /
                                (least * medium_.index(element_.omega) / wavelength_of(element_.omega));
            return least * (1 + spread * spread);
        }
        if (key.is_data() && (resolves_carrier_ || medium_.gas || medium_.gain || medium_.ionisation))
            key.refuse("the area cannot be a curve in this element", "Give its value at the reference wavelength.");
        if (key.is_data()) medium_.area_curve = wavelength_curve(key, setup_.notes);
        Real area = key.is_data() ? (*medium_.area_curve)(wavelength_of(element_.omega)) : along_z(key);
        const double least = key.is_data() ? std::ranges::min(medium_.area_curve->columns[0]) : Profiles(area).least(0);
        if (key.given && least <= 0) key.refuse(fmt::format("the area falls to {:.3g} m²", least), "Keep it above 0.");
        return area;
    }

    void read_delayed_response() {
        if (!medium_.gas)
            medium_.raman =
                read_raman(keys_, medium_.material ? medium_.material->raman : "none", parameters_, setup_.notes);
        if (medium_.gamma.is(0)) medium_.raman = {};
        if (setup_.components == 2 && (medium_.rotates() || (resolves_carrier_ && medium_.raman.fraction > 0)))
            keys_["raman"].refuse(fmt::format("{} supports one polarisation, and the light has two",
                                              medium_.gas ? "the rotational response"
                                                          : "the delayed response of a carrier-resolved element"),
                                  R"(Set raman = "none", or remove the pulses' `polarisation`.)");
    }

    void read_stepper(const Setting& common) {
        constexpr double max_steps = 1e9;
        const auto key = [&](const char* name) -> const Setting& {
            return keys_["stepper"][name].given ? keys_["stepper"][name] : common[name];
        };
        StepperSettings& stepper = medium_.stepper;
        stepper.is_adaptive = key("method").text() == "erk43";
        const Setting& limit = key(stepper.is_adaptive ? "max_step" : "step");
        if (!stepper.is_adaptive && !limit.given) limit.refuse("`rk4ip` needs a step", "Add it, in metres.");
        if (stepper.is_adaptive && key("step").given &&
            (!keys_["stepper"]["method"].given || keys_["stepper"]["step"].given))
            key("step").refuse("`erk43` chooses its own steps", R"(Set method = "rk4ip", or give `max_step`.)");
        stepper.tolerance = key("tolerance").number();
        stepper.key = (stepper.is_adaptive ? key("tolerance") : limit).place.key;
        stepper.step = limit.given ? limit.number() : element_.length / 50;
        if (element_.length / stepper.step > max_steps)
            limit.refuse(fmt::format("{} would take over a billion steps", element_.label), "Lengthen the step.");
        if (medium_.crystal && element_.length / medium_.crystal->poling_period.value_or(HUGE_VAL) > max_steps / 100)
            keys_["poling_period"].refuse("the crystal would have over ten million periods",
                                          "Check the units of this and of `length`.");
        if (stepper.is_adaptive && medium_.is_coherent && !medium_.birefringence.is(0))
            stepper.step =
                std::min(stepper.step, wavelength_of(element_.omega) / Profiles(medium_.birefringence).largest(0) / 16);
    }

    const Setting& keys_;
    const Scope& parameters_;
    Setup& setup_;
    std::string kind_;
    bool resolves_carrier_;
    Element& element_;
    Medium& medium_;
};

}  // namespace

void read_medium(const Setting& keys, const Setting& stepper, const Scope& parameters, Setup& setup, Element& element) {
    MediumReader(keys, parameters, setup, element).read(stepper);
}

}  // namespace orrery::pulse
