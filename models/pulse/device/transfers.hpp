#pragma once

#include "models/pulse/device/kernel_batch.hpp"
#include "models/pulse/device/layout.hpp"

namespace orrery::pulse {

Buffer upload_reals(Stream& stream, std::span<const double> values, Precision precision);
Buffer upload_complexes(Stream& stream, std::span<const Number> values, Precision precision);

/// Takes fields and tables to a device and back. All that is in proportion to a field happens on the device: building
/// it, reordering, scaling and summing. The host only copies.
class DeviceTransfers {
public:
    /// One shot's field in a buffer, from its element `start` on.
    struct Field {
        const Buffer& buffer;
        std::size_t start;
    };

    DeviceTransfers(const DeviceLayout& layout, Stream& stream, KernelBatch& kernels);

    /// These overwrite the start of `scratch`, which has room for a field.
    void put(const ModalField& from, Field modes, const Buffer& scratch) const;
    [[nodiscard]] Numbers get(Field modes, const Buffer& scratch) const;

    /// Scales `samples` in place.
    void read_beam(const Buffer& samples, const TakeSamples& take) const;

    void find_marginals(Field modes, Field samples, const Marginals& found) const;

    /// `to` holds numbers of that precision, which is the field's or the device's widest.
    void tabulate(const Table& table, Domain domain, Field to, Precision precision) const;

private:
    struct Operands {
        Buffer factors, optics;
        bool has_values = false;
        std::size_t products = 0;
    };

    void exchange(uint task, Field field, const Buffer& plain, const Operands& operands) const;

    const DeviceLayout& layout_;
    const Space& space_;
    Stream& stream_;
    Precision wide_;
    std::size_t plane_parts_, time_parts_;  ///< As in `marginals.kernel`.
    std::shared_ptr<const Kernel> exchange_, tabulate_, marginals_;
    Buffer order_, axis_weights_, parts_, found_;
};

}  // namespace orrery::pulse
