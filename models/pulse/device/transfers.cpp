#include "models/pulse/device/transfers.hpp"

#include <algorithm>
#include <bit>

#include "compute/device/device_grid.hpp"

namespace orrery::pulse {
namespace {

constexpr std::size_t transfer_workgroup = 128;

std::span<const double> as_reals(std::span<const Number> values) {
    return {reinterpret_cast<const double*>(values.data()), 2 * values.size()};
}

std::span<double> as_writable_reals(std::span<Number> values) {
    return {reinterpret_cast<double*>(values.data()), 2 * values.size()};
}

void copy_reals_to(Stream& stream, const Buffer& to, std::span<const double> values, Precision precision) {
    if (precision == Precision::float64) {
        stream.upload(to, 0, std::as_bytes(values));
        return;
    }
    const auto round = [&](std::size_t offset, std::span<std::byte> piece) {
        std::ranges::transform(values.subspan(offset / sizeof(float), piece.size() / sizeof(float)),
                               reinterpret_cast<float*>(piece.data()),
                               [](double value) { return static_cast<float>(value); });
    };
    stream.upload_in_pieces(to, 0, values.size() * sizeof(float), round, sizeof(float));
}

/// Fills the parts one after another from the start of a buffer, with one copy.
void download_reals(Stream& stream, const Buffer& from, Precision precision, std::vector<std::span<double>> parts) {
    std::size_t count = 0;
    for (const std::span<double> part : parts) count += part.size();
    with_real_type(precision, [&]<class T>(T) {
        const auto take = [&](std::size_t /*offset*/, std::span<const std::byte> piece) {
            std::span values(reinterpret_cast<const T*>(piece.data()), piece.size() / sizeof(T));
            for (std::span<double>& part : parts) {
                const std::size_t taken = std::min(part.size(), values.size());
                std::copy_n(values.begin(), taken, part.begin());
                values = values.subspan(taken);
                part = part.subspan(taken);
            }
        };
        stream.download_in_pieces(from, count * sizeof(T), take, sizeof(T));
    });
}

/// So that the two launches of a sum have loops of about the same length.
std::size_t parts_of(std::size_t terms) {
    return std::bit_ceil(static_cast<std::size_t>(std::sqrt(as_real(terms))));
}

template <class Values, class More>
void append_to(Values& values, const More& more) {
    values.insert(values.end(), more.begin(), more.end());
}

}  // namespace

Buffer upload_reals(Stream& stream, std::span<const double> values, Precision precision) {
    Buffer buffer = stream.allocate(values.size() * real_bytes(precision));
    copy_reals_to(stream, buffer, values, precision);
    return buffer;
}

Buffer upload_complexes(Stream& stream, std::span<const Number> values, Precision precision) {
    return upload_reals(stream, as_reals(values), precision);
}

DeviceTransfers::DeviceTransfers(const DeviceLayout& layout, Stream& stream, KernelBatch& kernels)
    : layout_(layout),
      space_(layout.space),
      stream_(stream),
      wide_(wide_precision(stream)),
      plane_parts_(parts_of(layout.points)),
      time_parts_(space_.plane.exists() ? parts_of(layout.times) : 0),
      axis_weights_(upload_reals(stream, space_.plane.axis_weights(), wide_)) {
    std::vector<std::uint32_t> order;
    const std::vector<std::size_t> sizes{space_.components, layout.points, layout.times};
    for (const auto* indices : {&sizes, &layout.mode_at, &layout.kappa_at}) {
        for (const std::size_t index : *indices) order.push_back(static_cast<std::uint32_t>(index));
    }
    order_ = stream.allocate_from(std::as_bytes(std::span(order)));
    const std::size_t row = space_.components * layout.times;
    found_ = stream.allocate((4 * row + 3 * layout.points) * real_bytes(wide_));
    if (time_parts_ > 0)
        parts_ = stream.allocate(4 * (row * plane_parts_ + layout.points * time_parts_) * real_bytes(wide_));

    const auto add = [&](std::initializer_list<const char*> files, std::shared_ptr<const Kernel>& kernel) {
        KernelSource source{.precision = layout.precision, .workgroup = transfer_workgroup};
        source.include("models/pulse/device/order.kernel");
        for (const char* file : files) source.include(std::string("models/pulse/") + file + ".kernel");
        kernels.add(std::move(source), kernel);
    };
    add({"device/control_layout", "engine/complex", "device/exchange"}, exchange_);
    add({"physics/diffraction", "device/tabulate"}, tabulate_);
    add({"device/marginals"}, marginals_);
}

void DeviceTransfers::exchange(uint task, Field field, const Buffer& plain, const Operands& operands) const {
    stream_.launch(exchange_, divide_up(space_.samples(), transfer_workgroup),
                   {{"order", order_},
                    {"field", field.buffer},
                    {"plain", plain},
                    {"factors", operands.factors},
                    {"optics", operands.optics},
                    {"task", task},
                    {"start", field.start},
                    {"has_values", std::size_t{operands.has_values}},
                    {"products", operands.products}},
                   operands.products);
}

void DeviceTransfers::put(const ModalField& from, Field modes, const Buffer& scratch) const {
    Numbers factors;
    std::vector<double> optics = space_.plane.kappa2;
    for (std::size_t mode = 0; mode < layout_.times; ++mode)
        optics.push_back(space_.grid.is_live(mode) ? 1 / space_.grid.omega(mode) : 0);
    for (const auto& [profile, spectrum, focus] : from.products) {
        append_to(factors, profile);
        append_to(factors, spectrum);
        optics.push_back(focus * light_speed / (4 * pi));
    }
    copy_reals_to(stream_, scratch, as_reals(from.values), layout_.precision);
    exchange(exchange_put, modes, scratch,
             {upload_complexes(stream_, factors, layout_.precision), upload_reals(stream_, optics, wide_),
              !from.values.empty(), from.products.size()});
}

Numbers DeviceTransfers::get(Field modes, const Buffer& scratch) const {
    exchange(exchange_get_modes, modes, scratch, {});
    Numbers values(space_.samples());
    download_reals(stream_, scratch, layout_.precision, {as_writable_reals(values)});
    return values;
}

void DeviceTransfers::read_beam(const Buffer& samples, const TakeSamples& take) const {
    exchange(exchange_scale_samples, {samples, 0}, samples,
             {.optics = upload_reals(stream_, space_.sample_units(), wide_)});
    const std::size_t bytes = 2 * real_bytes(layout_.precision);
    stream_.download_in_pieces(
        samples, space_.samples() * bytes,
        [&](std::size_t offset, std::span<const std::byte> piece) { take(offset / bytes, piece); }, bytes);
}

void DeviceTransfers::find_marginals(Field modes, Field samples, const Marginals& found) const {
    const auto launch = [&](std::size_t threads, bool adds_parts) {
        stream_.launch(marginals_, divide_up(threads, transfer_workgroup),
                       {{"order", order_},
                        {"modes", modes.buffer},
                        {"samples", samples.buffer},
                        {"axis_weights", axis_weights_},
                        {"parts", parts_},
                        {"found", found_},
                        {"modes_start", modes.start},
                        {"samples_start", samples.start},
                        {"plane_parts", plane_parts_},
                        {"time_parts", time_parts_},
                        {"adds_parts", std::size_t{adds_parts}}},
                       4 * std::max(plane_parts_, time_parts_));
    };
    const std::size_t row = space_.components * layout_.times;
    launch(row * plane_parts_ + layout_.points * time_parts_, false);
    if (time_parts_ > 0) launch(row + layout_.points, true);
    download_reals(
        stream_, found_, wide_,
        {as_writable_reals(found.on_axis), found.by_mode, found.by_time, found.by_kappa, found.by_point, found.peaks});
}

void DeviceTransfers::tabulate(const Table& table, Domain domain, Field to, Precision precision) const {
    const std::optional<TransversePart>& part = table.transverse;
    std::vector<double> transverse;
    if (part) {
        transverse = {part->scale};
        for (const auto* values : {&part->k, &space_.plane.kappa2, &part->shift, &part->kappa_along})
            append_to(transverse, *values);
    }
    stream_.launch(tabulate_, divide_up(space_.samples(), transfer_workgroup),
                   {{"order", order_},
                    {"values", upload_reals(stream_, table.values, wide_)},
                    {"transverse", upload_reals(stream_, transverse, wide_)},
                    {"wides", to.buffer},
                    {"reals", to.buffer},
                    {"is_wide", std::size_t{precision == wide_}},
                    {"start", to.start},
                    {"has_points", std::size_t{domain != Domain::modes}},
                    {"component_step", table.components > 1 ? table.points * table.modes : 0},
                    {"point_step", table.points > 1 ? table.modes : 0},
                    {"kind", part ? part->kind : across_nothing},
                    {"has_walk_off", std::size_t{part && !part->shift.empty()}}});
}

}  // namespace orrery::pulse
