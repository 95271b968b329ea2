#include <fmt/format.h>

#include "compute/base/text.hpp"
#include "models/pulse/physics/profiles.hpp"
#include "models/pulse/setup.hpp"
#include "models/units.hpp"

namespace orrery::pulse {
namespace {

class OpticReader {
public:
    OpticReader(const Setting& keys, const Scope& parameters, Setup& setup)
        : keys_(keys),
          parameters_(parameters),
          setup_(setup),
          kind_(replace_all(keys["kind"].text(), "fiber", "fibre")) {}

    Optic read(const Setting& stepper) {
        refuse_misfits();
        const std::string name = keys_["name"].given ? ", " + keys_["name"].text() : "";
        optic_.label = fmt::format("element {} ({}{})", setup_.chain.size(), kind_, name);
        optic_.place = keys_.place;
        optic_.start = setup_.chain.empty() ? 0 : setup_.chain.back().z(1);
        optic_.first_row = setup_.chain.empty() ? 1 : setup_.rows();
        optic_.omega = keys_["wavelength"].given ? read_omega(keys_["wavelength"]) : setup_.sources[0].omega;
        optic_.angle = keys_["angle"].number();
        if (kind_ == "filter") {
            read_filter();
        } else if (kind_ == "lens") {
            read_lens();
        } else {
            read_passage(stepper);
        }
        return optic_;
    }

private:
    void refuse_misfits() const {
        if (setup_.components == 1) {
            forbid(keys_,
                   {"birefringence", "group_birefringence", "angle", "coherent_coupling", "retardance", "polariser"},
                   "this needs two polarisations, and the light has one",
                   R"(Give a pulse a `polarisation`, such as "x", or remove this.)");
        }
        if (!setup_.transverse.exists()) {
            if (kind_ == "lens")
                keys_["kind"].refuse("a lens needs a transverse grid",
                                     "Add [setup.transverse], or give the next element `waist` and `focus`.");
            return;
        }
        if (kind_ == "fibre")
            keys_["kind"].refuse("a fibre has no place on a transverse grid",
                                 R"(Use kind = "bulk", or remove [setup.transverse].)");
        forbid(keys_, {"gamma", "area", "waist", "focus"}, "on a transverse grid the beam has its own size",
               "Remove this. Give the element `n2`, and the pulse `waist`.");
    }

    [[nodiscard]] const Setting& required(const char* name) const {
        if (!keys_[name].given) keys_[name].refuse("this key is missing", fmt::format("A {} needs it.", kind_));
        return keys_[name];
    }

    [[nodiscard]] Real along_z(const Setting& key, const Real& otherwise = 0) const {
        return key.given ? read_profile(key, parameters_, "z", optic_.length, "m") : otherwise;
    }

    void read_passage(const Setting& stepper) {
        optic_.length = required("length").number();
        optic_.rows = keys_["saves"].given ? keys_["saves"].count() : (kind_ == "gap" ? 1 : 100);
        Passage& passage = optic_.passage.emplace();
        passage.is_guided = kind_ == "fibre";
        read_dispersion(passage);
        if (keys_["loss"].is_data()) {
            passage.loss_curve = wavelength_curve(keys_["loss"], setup_.notes);
        } else {
            passage.loss = along_z(keys_["loss"]);
        }
        passage.birefringence = along_z(keys_["birefringence"]);
        passage.group_birefringence = along_z(keys_["group_birefringence"], passage.birefringence);
        passage.is_coherent = keys_["coherent_coupling"].flag();

        read_nonlinearity(passage);
        passage.raman =
            read_raman(keys_, passage.material ? passage.material->raman : "none", parameters_, setup_.notes);
        if (passage.gamma.is(0)) passage.raman = {};
        if (keys_["self_steepening"].flag()) {
            passage.shock_time = keys_["shock_time"].given ? keys_["shock_time"].number() : 1 / optic_.omega;
        } else {
            forbid(keys_, {"shock_time"}, "this has no use without `self_steepening`", "Remove one of them.");
        }
        optic_.takes_steps = !passage.gamma.is(0) || setup_.transverse.absorber > 0;
        if (optic_.takes_steps) read_stepper(stepper, passage);
    }

    void read_dispersion(Passage& passage) const {
        constexpr std::size_t most_betas = 30;
        if (kind_ == "bulk" || keys_["material"].given) {
            passage.material = read_material(required("material"));
        } else if (kind_ == "gap") {
            passage.material = material_named("air");
        }
        require_one_of(keys_, "betas", "index", true);
        require_one_of(keys_, "betas", "dispersion", true);
        require_one_of(keys_, "index", "dispersion", true);
        if (keys_["betas"].items.size() > most_betas)
            keys_["betas"].refuse(fmt::format("there are more than {} orders", most_betas),
                                  "Give a curve as `dispersion` or `index`.");
        for (const Setting& beta : keys_["betas"].items) passage.betas.push_back(along_z(beta));
        const char* source = "material";
        if (keys_["index"].given) {
            passage.dispersion = dispersion_of_index(keys_[source = "index"], setup_.notes);
        } else if (keys_["dispersion"].given) {
            passage.dispersion = dispersion_of_d(keys_[source = "dispersion"], setup_.notes);
        } else if (!keys_["betas"].given && passage.material) {
            passage.dispersion = passage.material->dispersion;
        }
        if (passage.dispersion) require_in_range(*passage.dispersion, source);
        if (passage.material && (setup_.transverse.exists() || keys_["focus"].given))
            require_in_range(passage.material->dispersion, "material");
    }

    void require_in_range(const Dispersion& dispersion, const char* key) const {
        if (dispersion.covers(optic_.omega)) return;
        keys_[key].refuse(fmt::format("the wavelength {} is outside the range of {}",
                                      format_quantity(wavelength_of(optic_.omega), "m"), dispersion.with_range()),
                          "Set the element's `wavelength` inside it, or take other data for the dispersion.");
    }

    void read_nonlinearity(Passage& passage) const {
        if (keys_["gamma"].given) {
            forbid(keys_, {"n2", "area", "waist", "focus"}, "`gamma` already holds n₂ and the area",
                   "Remove this, or `gamma`.");
            passage.gamma = along_z(keys_["gamma"]);
            return;
        }
        require_one_of(keys_, "area", "waist", true);
        if (!keys_["waist"].given)
            forbid(keys_, {"focus"}, "this has no use without `waist`", "Give the beam's `waist`, or remove this.");
        passage.n2 = along_z(keys_["n2"], passage.material ? passage.material->n2 : 0);
        const Real area = read_area(passage);
        if (passage.n2.is(0)) return;
        if (area.is(0)) {
            keys_["area"].refuse("the element has an n₂, but no beam size",
                                 "Give `area` or `waist`, or make it linear with n2 = 0.");
        }
        passage.gamma = passage.n2 * (optic_.omega / light_speed) / area;
    }

    /// 0 if there is none.
    [[nodiscard]] Real read_area(Passage& passage) const {
        const Setting& key = keys_["area"];
        if (setup_.transverse.exists()) return 1;
        if (keys_["waist"].given) {
            const double least = pi * std::pow(keys_["waist"].number(), 2);
            if (!keys_["focus"].given) return least;
            const Real spread = (optic_.length * progress() - keys_["focus"].number()) /
                                (least * passage.index(optic_.omega) / wavelength_of(optic_.omega));
            return least * (1 + spread * spread);
        }
        if (key.is_data()) passage.area_curve = wavelength_curve(key, setup_.notes);
        Real area = key.is_data() ? (*passage.area_curve)(wavelength_of(optic_.omega)) : along_z(key);
        const double least = key.is_data() ? std::ranges::min(passage.area_curve->columns[0]) : Profiles(area).least(0);
        if (key.given && least <= 0) key.refuse(fmt::format("the area falls to {:.3g} m²", least), "Keep it above 0.");
        return area;
    }

    void read_stepper(const Setting& common, Passage& passage) const {
        constexpr double most_steps = 1e9;
        const auto key = [&](const char* name) -> const Setting& {
            return keys_["stepper"][name].given ? keys_["stepper"][name] : common[name];
        };
        Stepper& stepper = passage.stepper;
        stepper.is_adaptive = key("method").text() == "erk43";
        const Setting& limit = key(stepper.is_adaptive ? "max_step" : "step");
        if (!stepper.is_adaptive && !limit.given) limit.refuse("`rk4ip` needs a step", "Add it, in metres.");
        if (stepper.is_adaptive && key("step").given &&
            (!keys_["stepper"]["method"].given || keys_["stepper"]["step"].given))
            key("step").refuse("`erk43` chooses its own steps", R"(Set method = "rk4ip", or give `max_step`.)");
        stepper.tolerance = key("tolerance").number();
        stepper.step = limit.given ? limit.number() : optic_.length / 50;
        if (optic_.length / stepper.step > most_steps)
            limit.refuse(fmt::format("{} would take over a billion steps", optic_.label), "Lengthen the step.");
        if (stepper.is_adaptive && passage.is_coherent && !passage.birefringence.is(0))
            stepper.step =
                std::min(stepper.step, wavelength_of(optic_.omega) / Profiles(passage.birefringence).largest(0) / 16);
    }

    [[nodiscard]] Mask read_mask(const Setting& key, double otherwise) const {
        Mask mask{.formula = otherwise, .place = key.place};
        if (key.is_data()) mask.curve = wavelength_curve(key, setup_.notes);
        if (!key.given || key.is_data()) return mask;
        Scope variables = plane_variables(key, setup_.transverse, 1);
        mask.varies_in_plane = std::ranges::any_of(variables, [&](const auto& entry) { return key.uses(entry.first); });
        variables.insert({{"wavelength", leaf(Op::input, 0)}, {"frequency", light_speed / leaf(Op::input, 0)}});
        const Complex value = lower_with(key, parameters_, variables).value;
        if (!value.is_real()) key.refuse("the value is complex", "Give `transmission` and `phase` apart, each real.");
        mask.formula = value.re;
        return mask;
    }

    void read_filter() {
        optic_.sheet = {read_mask(keys_["transmission"], 1),
                        read_mask(keys_["phase"], 0),
                        {keys_, 0},
                        keys_["retardance"].number(),
                        keys_["polariser"].flag()};
        if (const auto& curve = optic_.sheet.transmission.curve; curve && std::ranges::min(curve->columns[0]) < 0)
            keys_["transmission"].refuse("the transmission is negative in some row", "Keep it at 0 or above.");
    }

    void read_lens() {
        const Setting& key = required("focal_length");
        const auto [across, up] = read_pair(key, setup_.transverse);
        if (across == 0 || up == 0) key.refuse("a focal length cannot be 0", "A flat direction has inf.");
        const Real wavelength = leaf(Op::input, 0), x = leaf(Op::input, 1), y = leaf(Op::input, 2);
        optic_.sheet.phase = {.formula = -pi / wavelength * (x * x * (1 / across) + y * y * (1 / up)),
                              .place = key.place,
                              .varies_in_plane = true};
    }

    const Setting& keys_;
    const Scope& parameters_;
    Setup& setup_;
    std::string kind_;
    Optic optic_;
};

}  // namespace

Optic read_optic(const Setting& keys, const Setting& stepper, const Scope& parameters, Setup& setup) {
    return OpticReader(keys, parameters, setup).read(stepper);
}

}  // namespace orrery::pulse
