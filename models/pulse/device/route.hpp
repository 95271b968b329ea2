#pragma once

#include "models/pulse/device/layout.hpp"
#include "models/pulse/engine/stage.hpp"

namespace orrery::pulse {

/// The launches that do one job on a device.
struct Route {
    /// A visit along an axis, or without one the Hankel transform into the other work array.
    struct Leg {
        const DeviceLayout::Axis* axis;
        std::size_t first_word, end_word;  ///< For the Hankel transform the second counts the components.
    };

    /// The macro ACTIONS, with which `visit.kernel` does that leg and no other.
    [[nodiscard]] std::string as_text(const Leg& leg) const;

    std::vector<Leg> legs;
    std::vector<std::uint32_t> words;
    std::array<std::size_t, slot_count> reporting_groups{};
};

Route rotation_route(const DeviceLayout& layout);
Route drift_route(const DeviceLayout& layout, Domain domain);

/// Leaves the field in the work array.
Route samples_route(const DeviceLayout& layout);

/// The stages, with an evaluation of N between each two.
Route stage_route(const DeviceLayout& layout, const Equation& equation, std::initializer_list<Stage> stages);

}  // namespace orrery::pulse
