#include "models/gross_pitaevskii/results/correlations.hpp"

#include <algorithm>
#include <cmath>
#include <complex>

#include "compute/cpu/threads.hpp"
#include "compute/device/device_grid.hpp"
#include "compute/device/stream.hpp"

namespace orrery::gp {

Correlations::Correlations(std::size_t components, std::vector<std::uint32_t> places)
    : components_(components),
      places_(std::move(places)),
      sums_(components * places_.size() * places_.size() * moments) {}

void Correlations::add(const Target& target, Grid& grid, const Field& field, std::size_t trajectories) {
    if (target.is_cpu()) add_on_cpu(grid, field, trajectories);
    grid.submit();
    for (const FieldPart& part : field->parts()) {
        if (part.first < trajectories) add_on_device(grid, part, std::min(part.count, trajectories - part.first));
    }
    count_ += trajectories;
}

void Correlations::add_on_cpu(Grid& grid, const Field& field, std::size_t trajectories) {
    const std::size_t n = places_.size(), rows = components_ * n;
    std::vector<double> re(trajectories * rows), im(re.size());
    for (std::size_t m = 0; m < trajectories; ++m) {
        const auto parts = widened_from(grid.precision(), grid.download(field, m, 1));
        for (std::size_t row = 0; row < rows; ++row) {
            const std::size_t place = row / n * grid.point_count() + places_[row % n];
            re[m * rows + row] = parts[2 * place];
            im[m * rows + row] = parts[2 * place + 1];
        }
    }
    cpu::parallel_for(rows, trajectories * rows * n, [&](std::size_t begin, std::size_t end, std::size_t) {
        for (std::size_t row = begin; row < end; ++row) {
            double* sums = &sums_[row * n * moments];
            for (std::size_t m = 0; m < trajectories; ++m) {
                const std::size_t a = m * rows + row, first = a - row % n;
                for (std::size_t b = 0; b < n; ++b) {
                    const double x = re[a] * re[first + b] + im[a] * im[first + b],
                                 y = re[a] * im[first + b] - im[a] * re[first + b];
                    sums[b * moments + product_re] += x;
                    sums[b * moments + product_im] += y;
                    sums[b * moments + intensities] += x * x + y * y;
                }
            }
        }
    });
}

void Correlations::add_on_device(const Grid& grid, const FieldPart& part, std::size_t trajectories) {
    Stream& stream = *part.stream;
    KernelSource source{.precision = grid.precision()};
    const auto kernel = stream.device().kernel(source.include("models/gross_pitaevskii/results/correlations.kernel"));
    const Buffer places = stream.allocate_from(std::as_bytes(std::span(places_)));
    // The sums continue from their current values, so that results do not depend on the batch size.
    const Buffer sums = upload_wide(stream, sums_);
    stream.launch_in_parts(kernel, divide_up(sums_.size() / moments, source.workgroup),
                           {{"field", *part.buffer},
                            {"places", places},
                            {"sums", sums},
                            {"line", places_.size()},
                            {"points", grid.point_count()},
                            {"components", components_}},
                           {trajectories});
    sums_ = download_wide(stream, sums, sums_.size());
}

double Correlations::mean(std::size_t component, std::size_t a, std::size_t b, Moment moment) const {
    return sums_[((component * places_.size() + a) * places_.size() + b) * moments + moment] /
           static_cast<double>(count_);
}

template <class Take>
void Correlations::for_each_pair(double vacuum, Take take) const {
    for (std::size_t c = 0; c < components_; ++c) {
        for (std::size_t a = 0; a < places_.size(); ++a) {
            for (std::size_t b = 0; b < places_.size(); ++b) {
                const double n_a = mean(c, a, a, product_re) - vacuum, n_b = mean(c, b, b, product_re) - vacuum;
                take(c, a, b, n_a > 0 && n_b > 0 ? std::sqrt(n_a) * std::sqrt(n_b) : std::nan(""));
            }
        }
    }
}

std::vector<double> Correlations::g1(double vacuum) const {
    std::vector<double> values;
    for_each_pair(vacuum, [&](std::size_t c, std::size_t a, std::size_t b, double root) {
        values.push_back((mean(c, a, b, product_re) - (a == b ? vacuum : 0)) / root);
        values.push_back(mean(c, a, b, product_im) / root);
    });
    return values;
}

std::vector<double> Correlations::g2(double vacuum) const {
    std::vector<double> values;
    for_each_pair(vacuum, [&](std::size_t c, std::size_t a, std::size_t b, double root) {
        const double ordering =
            (a == b ? 2 : 1) * vacuum * (mean(c, a, a, product_re) + mean(c, b, b, product_re) - vacuum);
        values.push_back((mean(c, a, b, intensities) - ordering) / (root * root));
    });
    return values;
}

}  // namespace orrery::gp
