#include <numbers>
#include <random>

#include "compute/cpu/packed_matrix.hpp"
#include "compute/cpu/row_filter.hpp"
#include "tests/support/support.hpp"

namespace orrery::test {
namespace {

using Numbers = std::vector<std::complex<double>>;

Numbers by_definition(const Numbers& values, double sign) {
    const auto count = static_cast<double>(values.size());
    Numbers sums(values.size());
    for (std::size_t m = 0; m < values.size(); ++m) {
        for (std::size_t j = 0; j < values.size(); ++j)
            sums[m] += values[j] * std::polar(1.0, sign * 2 * std::numbers::pi *
                                                       static_cast<double>(j * m % values.size()) / count);
    }
    return sums;
}

class Rows : public OnEveryBackend {
protected:
    static constexpr std::array<std::size_t, 9> lengths{2, 16, 18, 34, 96, 136, 250, 512, 1088};

    Numbers noise(std::size_t count, bool is_real) {
        Numbers values(count);
        for (auto& value : values) value = {normal_(random_), is_real ? 0 : normal_(random_)};
        return values;
    }

    /// Of the first row.
    static cpu::ComplexVectors laid_out(const Numbers& values, const cpu::RowTransform& row) {
        cpu::ComplexVectors line(row.places(), precision());
        for (std::size_t place = 0; const std::size_t sample : row.samples()) {
            if (sample != cpu::RowTransform::unused) line.set(place, values[sample]);
            ++place;
        }
        return line;
    }

private:
    std::mt19937 random_{5};
    std::normal_distribution<double> normal_;
};

TEST_P(Rows, TheTransformIsTheSumOfItsDefinitionAtEverySpread) {
    for (const std::size_t points : lengths) {
        for (const std::size_t spread : {std::size_t{1}, cpu::RowTransform::widest_spread(points, precision())}) {
            const cpu::RowTransform row(points, spread, precision());
            const Numbers values = noise(points, false), wanted = by_definition(values, -1);
            const cpu::ComplexVectors line = laid_out(values, row);
            const AlignedMemory scratch(row.scratch_bytes());
            row.run(line.at(), false, scratch.data());
            for (std::size_t place = 0; const std::size_t mode : row.modes()) {
                const auto got = line[place++];
                if (mode == cpu::RowTransform::unused) continue;
                ASSERT_LT(std::abs(got - wanted[mode]), by_precision(1e-11, 2e-4)) << points << " " << spread;
            }
        }
    }
}

TEST_P(Rows, AFilterIsACircularConvolution) {
    for (const std::size_t points : lengths) {
        for (const bool is_real : {false, true}) {
            const std::size_t spread = cpu::RowTransform::widest_spread(points, precision());
            const cpu::RowTransform row(points, spread, precision());
            const Numbers values = noise(points, is_real), response = noise(points, is_real);
            const cpu::RowFilter filter(by_definition(response, -1), spread, precision(), is_real);
            const cpu::ComplexVectors line = laid_out(values, row);
            filter.run(line.at(), AlignedMemory(filter.scratch_bytes()).data());
            for (std::size_t place = 0; const std::size_t sample : row.samples()) {
                const auto got = line[place++] / static_cast<double>(points);
                if (sample == cpu::RowTransform::unused) continue;
                std::complex<double> wanted;
                for (std::size_t j = 0; j < points; ++j) wanted += response[j] * values[(sample + points - j) % points];
                ASSERT_LT(std::abs((is_real ? got.real() : got) - wanted), by_precision(1e-11, 3e-4))
                    << points << " " << is_real;
            }
        }
    }
}

ORRERY_INSTANTIATE(Rows, "baseline", "avx2", "avx512");

TEST(PackedMatrix, MultipliesAsThreeLoopsDo) {
    std::mt19937 random(7);
    for (const auto& [depth, columns, band] : {std::array<std::size_t, 3>{1, 1, 1},
                                               {9, 9, 9},
                                               {37, 130, 130},
                                               {130, 37, 130},
                                               {130, 130, 5},
                                               {20, 130, 5}}) {
        constexpr std::size_t rows = 29;
        std::vector<double> left(rows * depth), right(depth * columns), wanted(rows * columns);
        for (double& entry : left) entry = static_cast<double>(random() % 19) - 9;
        for (std::size_t k = 0; k < right.size(); ++k) {
            const bool is_in_band = k / columns <= k % columns + band && k % columns <= k / columns + band;
            right[k] = is_in_band ? static_cast<double>(random() % 19) - 9 : 0;
        }
        for (std::size_t entry = 0; entry < wanted.size(); ++entry) {
            for (std::size_t k = 0; k < depth; ++k)
                wanted[entry] += left[entry / columns * depth + k] * right[k * columns + entry % columns];
        }
        EXPECT_EQ(cpu::PackedMatrix(right, columns, Precision::float64).multiply(left), wanted) << depth << " " << band;
    }
}

}  // namespace
}  // namespace orrery::test
