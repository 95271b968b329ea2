#pragma once

#include "models/pulse/device/layout.hpp"

namespace orrery::pulse {

/// What a device does across the whole plane of a beam, outside the visits along its axes.
class DevicePlane {
public:
    DevicePlane(const DeviceLayout& layout, const Target& target);

    /// Only on a radial grid.
    void hankel_transform(const Buffer& to, const Buffer& from, std::size_t components) const;

    [[nodiscard]] Marginals marginals(const Buffer& field, Domain domain) const;

private:
    const DeviceLayout& layout_;
    Stream& stream_;
    bool uses_vendor_library_;
    std::shared_ptr<const Kernel> hankel_, marginals_;
    Buffer matrix_, on_axis_;
};

}  // namespace orrery::pulse
