#include "models/gross_pitaevskii/results/frame.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "compute/cpu/threads.hpp"
#include "compute/device/device_grid.hpp"
#include "models/gross_pitaevskii/results/integrals.hpp"

namespace orrery::gp {
namespace {

/// The index of the first point of the x line through the middle of the other axes. On ascending k axes that is k = 0.
std::size_t middle_line(const Box& box) {
    std::size_t index = 0;
    for (std::size_t axis = box.axes(); axis-- > 1;) index = index * box.points[axis] + box.points[axis] / 2;
    return index * box.points[0];
}

}  // namespace

FrameWriter::FrameWriter(const Setup& setup, const Target& target, Ensemble& ensemble, Sink& sink)
    : setup_(setup),
      target_(target),
      ensemble_(ensemble),
      sink_(sink),
      vacuum_((setup.wigner ? 0.5 : 0) / setup.box.volume_element()),
      k_vacuum_((setup.wigner ? 0.5 : 0) / setup.box.k_element()) {
    const Box& box = setup.box;
    const Pointwise parts = ensemble.grid().compile(setup.psi()),
                    densities = ensemble.grid().compile(dots(setup.psi(), setup.psi()));
    if (stores("mean_field")) means_.push_back({.name = "mean_field", .term = parts, .parts = 2});
    if (stores("density")) means_.push_back({"density", densities, 1, vacuum_});
    if (stores("column_density")) {
        means_.push_back({.name = "column_density",
                          .term = densities,
                          .scale = box.spacing(2),
                          .vacuum = vacuum_ * box.lengths[2],
                          .along_z = true});
    }
    if (stores("momentum_density")) {
        means_.push_back({.name = "momentum_density",
                          .term = densities,
                          .scale = momentum_density_scale(box),
                          .vacuum = k_vacuum_,
                          .over_k = true});
    }
    if (stores("momentum_density") || stores("g2_momentum")) places_ = spectrum_places(box, ensemble.grid());
}

void FrameWriter::begin(std::size_t frame) {
    frame_ = frame;
    std::vector<std::uint32_t> line(setup_.box.points[0]);
    std::iota(line.begin(), line.end(), static_cast<std::uint32_t>(middle_line(setup_.box)));
    if (stores("g1") || stores("g2")) in_space_.emplace(setup_.components, line);
    if (stores("g2_momentum")) {
        for (std::uint32_t& point : line) point = places_[point];
        in_k_.emplace(setup_.components, line);
    }
}

void FrameWriter::write_field(const Batch& batch) {
    Grid& grid = ensemble_.grid();
    const Field& psi = ensemble_.psi();
    const std::size_t bytes = grid.trajectory_bytes(psi);
    const auto start_of = [&](std::size_t m) {
        return (frame_ * setup_.trajectories + batch.first + m) * setup_.components * grid.point_count();
    };
    if (ensemble_.count() < setup_.trajectories) {  // One stands for all.
        const Bytes values = grid.download(psi, 0, 1);
        for (std::size_t m = 0; m < setup_.trajectories; ++m) sink_.write("field", start_of(m), values);
    } else if (target_.is_cpu()) {
        constexpr std::size_t bytes_at_once = std::size_t{8} << 20U;
        const std::size_t at_once = std::max<std::size_t>(bytes_at_once / bytes, 1);
        for (std::size_t m = 0; m < batch.count; m += at_once) {
            sink_.write_in_place("field", start_of(m), std::min(at_once, batch.count - m) * bytes,
                                 [&](std::span<std::byte> values) { grid.download(psi, m, values); });
        }
    } else {
        grid.submit();
        for (const FieldPart& part : psi->parts()) {
            if (part.first >= batch.count) break;
            sink_.write_from_device("field", start_of(part.first), *part.stream, *part.buffer,
                                    std::min(part.count, batch.count - part.first) * bytes);
        }
    }
}

// Each mean is written as soon as it is whole, so that a GPU holds the sums of only one.
void FrameWriter::add_to(Mean& mean, const Field& field, const Batch& batch) {
    if (batch.first == 0) {
        mean.sums.on_host.clear();  // Its memory is kept.
        mean.sums.stream = nullptr;
    }
    ensemble_.grid().add_trajectories(mean.term, {field}, batch.count, mean.along_z, mean.sums);
    if (batch.first + batch.count < ensemble_.count()) return;
    const std::size_t points = setup_.box.point_count() / (mean.along_z ? setup_.box.points[2] : 1);
    if (target_.is_cpu()) {
        write_on_cpu(mean, points);
    } else {
        write_on_device(mean, points);
        mean.sums = {};
    }
}

void FrameWriter::write_on_cpu(const Mean& mean, std::size_t points) {
    const auto trajectories = static_cast<double>(ensemble_.count());
    const auto convert = [&]<class T>(T* frame) {
        cpu::parallel_for(points, mean.sums.on_host.size(), [&](std::size_t begin, std::size_t end, std::size_t) {
            for (std::size_t plane = 0; plane < setup_.components * mean.parts; ++plane) {
                const double* sums = &mean.sums.on_host[plane * points];
                T* to = frame + plane / mean.parts * points * mean.parts + plane % mean.parts;
                for (std::size_t j = begin; j < end; ++j) {
                    const double sum = sums[mean.over_k ? places_[j] : j];
                    to[j * mean.parts] = static_cast<T>(mean.scale * (sum / trajectories) - mean.vacuum);
                }
            }
        });
    };
    sink_.write_in_place(mean.name, frame_ * setup_.components * points,
                         mean.sums.on_host.size() * real_bytes(target_.precision), [&](std::span<std::byte> values) {
                             with_real_type(target_.precision,
                                            [&]<class T>(T) { convert(reinterpret_cast<T*>(values.data())); });
                         });
}

void FrameWriter::write_on_device(const Mean& mean, std::size_t points) {
    Stream& stream = *mean.sums.stream;
    KernelSource source{.precision = target_.precision};
    if (!convert_) convert_ = stream.device().kernel(source.include("models/gross_pitaevskii/results/means.kernel"));
    if (mean.over_k && places_on_device_.size() == 0)
        places_on_device_ = stream.allocate_from(std::as_bytes(std::span(places_)));
    const double factor = mean.scale / static_cast<double>(ensemble_.count()),
                 power = std::ldexp(1, std::ilogb(factor) / 2);
    const std::size_t count = setup_.components * points * mean.parts;
    const Buffer frame = stream.allocate(count * real_bytes(target_.precision));
    ensemble_.grid().submit();
    stream.launch(convert_, divide_up(count, source.workgroup),
                  {{"frame", frame},
                   {"sums", *mean.sums.on_device},
                   {"terms", upload_wide(stream, std::array{power, factor / power, mean.vacuum})},
                   {"places", places_on_device_},
                   {"count", count},
                   {"points", points},
                   {"parts", mean.parts},
                   {"is_reordered", std::size_t{mean.over_k}}});
    sink_.write_from_device(mean.name, frame_ * setup_.components * points, stream, frame, frame.size());
}

void FrameWriter::add_psi(const Batch& batch) {
    if (stores("field")) write_field(batch);
    for (Mean& mean : means_) {
        if (!mean.over_k) add_to(mean, ensemble_.psi(), batch);
    }
    if (in_space_) in_space_->add(target_, ensemble_.grid(), ensemble_.psi(), batch.count);
}

void FrameWriter::add_spectrum(const Batch& batch, const Field& spectrum) {
    for (Mean& mean : means_) {
        if (mean.over_k) add_to(mean, spectrum, batch);
    }
    if (in_k_) in_k_->add(target_, ensemble_.grid(), spectrum, batch.count);
}

void FrameWriter::write_correlations(const std::string& name, const std::vector<double>& values) {
    sink_.write_rounded(name, frame_ * values.size() / (name == "g1" ? 2 : 1), values, target_.precision);
}

void FrameWriter::finish() {
    if (in_space_ && stores("g1")) write_correlations("g1", in_space_->g1(vacuum_));
    if (in_space_ && stores("g2")) write_correlations("g2", in_space_->g2(vacuum_));
    if (in_k_) write_correlations("g2_momentum", in_k_->g2(k_vacuum_ / momentum_density_scale(setup_.box)));
    for (const std::string& name : setup_.store) {
        if (name != "vortices") sink_.commit(name, frame_ + 1);
    }
}

}  // namespace orrery::gp
