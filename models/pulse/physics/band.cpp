#include "models/pulse/physics/band.hpp"

#include <fmt/format.h>

#include "models/pulse/setup/reading.hpp"
#include "models/settings/units.hpp"

namespace orrery::pulse {

Band::Band(const Setting& key, const Dispersion& dispersion) : place(key.place) {
    if (key.items.size() != 2 || key.items[0].number() >= key.items[1].number())
        key.refuse("this is not a valid band",
                   R"(Give the shortest and the longest wavelength: ["350 nm", "1.1 um"].)");
    low = read_omega(key.items[1]);
    high = read_omega(key.items[0]);
    if (!dispersion.covers(low * (1 + slack)) || !dispersion.covers(high * (1 - slack)))
        key.refuse("the band exceeds the range of " + dispersion.with_range(), "Narrow it to that range.");
}

void Band::refuse_as_coarse(const TimeGrid& grid) const {
    const double needed = std::max(2 * std::ceil(grid.window / longest_time_step() / (2 + 2 * slack)), 16.0);
    throw InputError(
        fmt::format("a band down to {} needs a time step of {} at most, and the grid has {} points over {}",
                    format_quantity(wavelength_of(high), "m"), format_quantity(longest_time_step(), "s"), grid.points,
                    format_quantity(grid.window, "s")),
        fmt::format("Raise `grid.points` to {:.0f} or more ({:.0f} is fastest), shorten `grid.window`, or start the "
                    "`band` at a longer wavelength.",
                    needed, power_of_two_from(needed)),
        place);
}

}  // namespace orrery::pulse
