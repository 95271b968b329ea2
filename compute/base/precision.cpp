#include "compute/base/precision.hpp"

#include <algorithm>

namespace orrery {

Bytes rounded_to(Precision precision, std::span<const double> values) {
    Bytes bytes(values.size() * real_bytes(precision));
    with_real_type(precision, [&]<class T>(T) {
        std::ranges::transform(values, reinterpret_cast<T*>(bytes.data()), [](double v) { return static_cast<T>(v); });
    });
    return bytes;
}

std::vector<double> widened_from(Precision precision, std::span<const std::byte> values) {
    return with_real_type(precision, [&]<class T>(T) {
        const std::span reals(reinterpret_cast<const T*>(values.data()), values.size() / sizeof(T));
        return std::vector<double>(reals.begin(), reals.end());
    });
}

}  // namespace orrery
