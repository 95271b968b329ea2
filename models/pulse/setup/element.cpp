#include <fmt/format.h>

#include "compute/base/text.hpp"
#include "models/pulse/physics/profiles.hpp"
#include "models/pulse/setup/reading.hpp"
#include "models/pulse/setup/setup.hpp"
#include "models/settings/units.hpp"

namespace orrery::pulse {
namespace {

class ElementReader {
public:
    ElementReader(const Setting& keys, const Scope& parameters, Setup& setup)
        : keys_(keys),
          parameters_(parameters),
          setup_(setup),
          kind_(replace_all(keys["kind"].text(), "fiber", "fibre")) {}

    Element read(const Setting& stepper) {
        reject_inapplicable_keys();
        const std::string name = keys_["name"].given ? ", " + keys_["name"].text() : "";
        element_.label = fmt::format("element {} ({}{})", setup_.chain.size(), kind_, name);
        element_.place = keys_.place;
        element_.start = setup_.chain.empty() ? 0 : setup_.chain.back().z(1);
        element_.first_row = setup_.chain.empty() ? 1 : setup_.rows();
        element_.omega = keys_["wavelength"].given ? read_omega(keys_["wavelength"]) : setup_.sources[0].omega;
        element_.angle = keys_["angle"].number();
        if (kind_ == "filter") {
            read_filter();
        } else if (kind_ == "lens") {
            read_lens();
        } else {
            read_medium(keys_, stepper, parameters_, setup_, element_);
        }
        return element_;
    }

private:
    void reject_inapplicable_keys() const {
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
        if (kind_ == "fibre" || kind_ == "capillary")
            keys_["kind"].refuse(
                fmt::format("a {} cannot be used with a transverse grid", kind_),
                fmt::format(R"(Use kind = "{}", or remove [setup.transverse].)", kind_ == "fibre" ? "bulk" : "gas"));
        forbid(keys_, {"saturation_energy"}, "on a transverse grid the gain saturates separately at each point",
               "Give `saturation_fluence`.");
        forbid(keys_, {"gamma", "area", "waist", "focus"}, "on a transverse grid the beam's size is computed",
               "Remove this. Give the element `n2`, and the pulse `waist`.");
    }

    [[nodiscard]] Mask read_mask(const Setting& key, double otherwise) const {
        Mask mask{.formula = otherwise, .place = key.place};
        if (key.is_data()) mask.curve = wavelength_curve(key, setup_.notes);
        if (!key.given || key.is_data()) return mask;
        Scope variables = plane_variables(key, setup_.transverse, 1);
        mask.varies_in_plane = std::ranges::any_of(variables, [&](const auto& entry) { return key.uses(entry.first); });
        variables.insert({{"wavelength", leaf(Op::input, 0)}, {"frequency", light_speed / leaf(Op::input, 0)}});
        const Complex value = lower_with(key, parameters_, variables).value;
        if (!value.is_real())
            key.refuse("the value is complex", "Give `transmission` and `phase` as separate real values.");
        mask.formula = value.re;
        return mask;
    }

    void read_filter() {
        element_.thin = {read_mask(keys_["transmission"], 1),
                         read_mask(keys_["phase"], 0),
                         {keys_, 0},
                         keys_["retardance"].number(),
                         keys_["polariser"].flag()};
        if (auto& curve = element_.thin.phase.curve) curve->unwrap(0, keys_["phase"], setup_.notes);
        if (const auto& curve = element_.thin.transmission.curve; curve && std::ranges::min(curve->columns[0]) < 0)
            keys_["transmission"].refuse("the transmission is negative in some row", "Keep it at 0 or above.");
    }

    void read_lens() {
        const Setting& key = required(keys_["focal_length"], "A lens");
        const auto [across, up] = read_pair(key, setup_.transverse);
        if (across == 0 || up == 0)
            key.refuse("a focal length cannot be 0", "Use inf for a direction that is not focused.");
        const Real wavelength = leaf(Op::input, 0), x = leaf(Op::input, 1), y = leaf(Op::input, 2);
        element_.thin.phase = {.formula = -pi / wavelength * (x * x * (1 / across) + y * y * (1 / up)),
                               .place = key.place,
                               .varies_in_plane = true};
    }

    const Setting& keys_;
    const Scope& parameters_;
    Setup& setup_;
    std::string kind_;
    Element element_;
};

}  // namespace

std::string Element::label_at(double position) const {
    return fmt::format("{}, z = {}", label, format_quantity(position, "m"));
}

Element read_element(const Setting& keys, const Setting& stepper, const Scope& parameters, Setup& setup) {
    return ElementReader(keys, parameters, setup).read(stepper);
}

}  // namespace orrery::pulse
