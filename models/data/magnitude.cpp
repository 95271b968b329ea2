#include "models/data/magnitude.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

namespace orrery {

double largest_magnitude(std::span<const double> values) {
    constexpr std::size_t block = 8;
    using Block = Eigen::Array<double, block, 1>;
    // 0 times a value is 0 unless the value is NaN or infinite.
    Block largest = Block::Zero(), zeros = Block::Zero();
    std::size_t done = 0;
    for (; done + block <= values.size(); done += block) {
        const Eigen::Map<const Block> next(&values[done]);
        largest = largest.max(next.abs());
        zeros += 0.0 * next;
    }
    double found = largest.maxCoeff(), zero = zeros.sum();
    for (const double value : values.subspan(done)) {
        found = std::max(found, std::abs(value));
        zero += 0.0 * value;
    }
    return zero == 0 ? found : NAN;
}

}  // namespace orrery
