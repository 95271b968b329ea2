#pragma once

#include <complex>

#include "compute/cpu/simd.hpp"
#include "compute/system/machine.hpp"

namespace orrery::cpu {

/// Zeroed SIMD vectors of reals. A "place" counts their lanes.
class RealVectors {
public:
    RealVectors() = default;
    RealVectors(std::size_t places, Precision precision);

    /// Null if there are none.
    [[nodiscard]] std::byte* at(std::size_t place = 0) const {
        return start_ == nullptr ? nullptr : start_ + place * real_bytes(precision_);
    }

    [[nodiscard]] double operator[](std::size_t place) const {
        return precision_ == Precision::float32 ? reinterpret_cast<float*>(start_)[place]
                                                : reinterpret_cast<double*>(start_)[place];
    }

    void set(std::size_t place, double value) const {
        with_real_type(precision_, [&]<class T>(T) { reinterpret_cast<T*>(start_)[place] = static_cast<T>(value); });
    }

private:
    AlignedMemory memory_;
    std::byte* start_ = nullptr;
    Precision precision_ = Precision::float64;
};

struct ComplexVectors {
    ComplexVectors() = default;
    ComplexVectors(std::size_t places, Precision precision) : re(places, precision), im(places, precision) {}

    [[nodiscard]] Line at(std::size_t place = 0) const { return {re.at(place), im.at(place)}; }
    [[nodiscard]] std::complex<double> operator[](std::size_t place) const { return {re[place], im[place]}; }

    void set(std::size_t place, std::complex<double> value) const {
        re.set(place, value.real());
        im.set(place, value.imag());
    }

    RealVectors re, im;
};

}  // namespace orrery::cpu
