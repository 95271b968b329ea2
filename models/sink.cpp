#include "models/sink.hpp"

#include <algorithm>

namespace orrery {

void Sink::write_rounded(const std::string& dataset, std::size_t first, std::span<const double> values,
                         Precision precision) {
    if (precision == Precision::float64) {
        write(dataset, first, std::as_bytes(values));
        return;
    }
    write_in_place(dataset, first, values.size() * sizeof(float), [&](std::span<std::byte> rounded) {
        std::ranges::transform(values, reinterpret_cast<float*>(rounded.data()),
                               [](double value) { return static_cast<float>(value); });
    });
}

}  // namespace orrery
