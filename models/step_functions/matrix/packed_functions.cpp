#include "models/step_functions/matrix/packed_functions.hpp"

#include "compute/cpu/threads.hpp"

namespace orrery::step_functions {

PackedFunctions::PackedFunctions(const Setup& setup, const Scaling& scaling, Precision precision)
    : step_bytes_(2 * real_bytes(precision)), first_column_(setup.is_symmetric() ? 0 : setup.functions.count) {
    const auto reserve = [&](const Collection& functions) {
        for (std::size_t k = 0; k < functions.size(); ++k)
            starts_.push_back(starts_.back() + functions[k].times.size() + 1);
    };
    reserve(setup.functions.collection());
    if (setup.against) reserve(setup.against->collection());
    breakpoints_.resize(starts_.size() - 1);
    steps_ = LazyMemory(starts_.back() * step_bytes_);

    cpu::parallel_for(breakpoints_.size(), 4 * starts_.back(), [&](std::size_t begin, std::size_t end, std::size_t) {
        with_real_type(precision, [&]<class T>(T) {
            std::vector<Step> steps;
            for (std::size_t k = begin; k < end; ++k) {
                const Side side = k < setup.functions.count ? Side::rows : Side::columns;
                scaling.steps_of(side, k - first_of(side), steps);
                breakpoints_[k] = static_cast<std::uint32_t>(steps.size());
                T* to = reinterpret_cast<T*>(steps_.bytes().data()) + 2 * starts_[k];
                double before = 0;
                steps.push_back({scaling.never(), 0});
                for (const auto& [time, value] : steps) {
                    *to++ = static_cast<T>(time);
                    *to++ = static_cast<T>(std::exchange(before, value));
                }
            }
        });
    });
}

std::span<const std::byte> PackedFunctions::steps(Side side, Span functions) const {
    const std::size_t first = first_of(side) + functions.first;
    return {steps_.bytes().data() + starts_[first] * step_bytes_,
            (starts_[first + functions.count] - starts_[first]) * step_bytes_};
}

std::vector<PackedFunctions::Record> PackedFunctions::records(Side side, Span functions) const {
    const std::size_t first = first_of(side) + functions.first;
    std::vector<Record> records(functions.count);
    for (std::uint32_t k = 0; k < records.size(); ++k)
        records[k] = {static_cast<std::uint32_t>(starts_[first + k] - starts_[first]), breakpoints_[first + k], k};
    std::ranges::stable_sort(records, std::greater(), &Record::breakpoints);
    return records;
}

}  // namespace orrery::step_functions
