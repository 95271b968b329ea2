#include "models/gross_pitaevskii/results/frame.hpp"

#include <algorithm>
#include <numeric>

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
      parts_(ensemble.grid().compile(setup.psi())),
      densities_(ensemble.grid().compile(dots(setup.psi(), setup.psi()))) {}

void FrameWriter::begin(std::size_t frame) {
    frame_ = frame;
    std::vector<std::uint32_t> line(setup_.box.points[0]);
    std::iota(line.begin(), line.end(), static_cast<std::uint32_t>(middle_line(setup_.box)));
    if (stores("g1") || stores("g2")) in_space_.emplace(setup_.components, line);
    if (stores("g2_momentum")) {
        const auto places = spectrum_places(setup_.box, ensemble_.grid());
        for (std::uint32_t& point : line) point = places[point];
        in_k_.emplace(setup_.components, line);
    }
}

void FrameWriter::add_to(const std::string& name, const Pointwise& f, const Field& field, const Batch& batch) {
    if (!stores(name)) return;
    if (batch.first == 0) sums_[name].clear();
    ensemble_.grid().add_trajectories(f, {field}, batch.count, name == "column_density", sums_[name]);
}

void FrameWriter::write_field(const Batch& batch) {
    Grid& grid = ensemble_.grid();
    const std::size_t values = setup_.components * grid.point_count(), copies = setup_.trajectories / ensemble_.count();
    grid.download_in_pieces(ensemble_.psi(), batch.count, [&](std::size_t offset, std::span<const std::byte> piece) {
        const std::size_t first = offset / (2 * real_bytes(target_.precision));
        for (std::size_t copy = 0; copy < copies; ++copy)
            sink_.write("field", (frame_ * setup_.trajectories + batch.first + copy) * values + first, piece);
    });
}

void FrameWriter::add_psi(const Batch& batch) {
    if (stores("field")) write_field(batch);
    add_to("mean_field", parts_, ensemble_.psi(), batch);
    add_to("density", densities_, ensemble_.psi(), batch);
    add_to("column_density", densities_, ensemble_.psi(), batch);
    if (in_space_) in_space_->add(target_, ensemble_.grid(), ensemble_.psi(), batch.count);
}

void FrameWriter::add_spectrum(const Batch& batch, const Field& spectrum) {
    add_to("momentum_density", densities_, spectrum, batch);
    if (in_k_) in_k_->add(target_, ensemble_.grid(), spectrum, batch.count);
}

std::vector<double> FrameWriter::mean_of(const std::string& name, double scale, double vacuum) {
    auto values = std::move(sums_[name]);
    for (double& value : values) value = scale * (value / static_cast<double>(ensemble_.count())) - vacuum;
    return values;
}

void FrameWriter::write(const std::string& name, const std::vector<double>& values) {
    const bool complex = name == "mean_field" || name == "g1";
    sink_.write(name, frame_ * values.size() / (complex ? 2 : 1), rounded_to(target_.precision, values));
}

void FrameWriter::finish() {
    const Box& box = setup_.box;
    const std::size_t points = box.point_count();
    const double half_quantum = setup_.wigner ? 0.5 : 0, k_scale = momentum_density_scale(box);
    const double vacuum = half_quantum / box.volume_element(), k_vacuum = half_quantum / box.k_element();

    if (stores("mean_field")) {
        const auto planes = mean_of("mean_field", 1, 0);
        std::vector<double> interleaved(planes.size());
        for (std::size_t j = 0; j < planes.size(); ++j)
            interleaved[2 * (j / points / 2 * points + j % points) + j / points % 2] = planes[j];
        write("mean_field", interleaved);
    }
    if (stores("density")) write("density", mean_of("density", 1, vacuum));
    if (stores("column_density"))
        write("column_density", mean_of("column_density", box.spacing(2), vacuum * box.lengths[2]));
    if (stores("momentum_density")) {
        const auto by_place = mean_of("momentum_density", k_scale, k_vacuum);
        const auto places = spectrum_places(setup_.box, ensemble_.grid());
        std::vector<double> ascending(by_place.size());
        for (std::size_t j = 0; j < ascending.size(); ++j) ascending[j] = by_place[j - j % points + places[j % points]];
        write("momentum_density", ascending);
    }
    if (in_space_ && stores("g1")) write("g1", in_space_->g1(vacuum));
    if (in_space_ && stores("g2")) write("g2", in_space_->g2(vacuum));
    if (in_k_) write("g2_momentum", in_k_->g2(k_vacuum / k_scale));
    for (const std::string& name : setup_.store) {
        if (name != "vortices") sink_.commit(name, frame_ + 1);
    }
}

}  // namespace orrery::gp
