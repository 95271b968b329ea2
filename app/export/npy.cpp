#include <fmt/format.h>
#include <fmt/ranges.h>

#include "app/export/data_files.hpp"
#include "app/views/layer_data.hpp"
#include "compute/system/files.hpp"

namespace orrery {
namespace {

/// The header for version 1.0 of the format.
std::string header_for(ElementType element, const Shape& shape) {
    constexpr std::array types{"<f4", "<f8", "<c8", "<c16", "<i8"};
    std::string text =
        fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}{}), }}",
                    types[static_cast<std::size_t>(element)], fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
    text.resize(round_up<std::size_t>(text.size() + 11, 64) - 11, ' ');
    const std::size_t length = text.size() + 1;
    return std::string("\x93NUMPY\x01", 7) + '\0' + static_cast<char>(length % 256) + static_cast<char>(length / 256) +
           text + '\n';
}

void write_dataset(const ExportRequest& request, const WriteBytes& write) {
    const Result& result = *request.result;
    const Dataset& dataset = result.dataset(request.dataset);
    Slab slab = whole(result.shape(dataset.name));
    const bool one_frame = result.has_frames(dataset) && slab.size() > 1 && !request.all_frames;
    if (one_frame) {
        const Array frame = without_leading(
            result.read(dataset.name, within({request.position.frame}, {slab.begin() + 1, slab.end()})), 1);
        write(header_for(frame.element, frame.shape));
        write(as_text(std::span(frame.bytes)));
        return;
    }
    write(header_for(dataset.element, shape_of(slab)));
    const std::size_t entries = slab[0].count,
                      at_once = divide_up<std::size_t>(1U << 20U, std::max<std::size_t>(dataset.entry_size(), 1));
    for (std::size_t first = 0; first < entries; first += at_once) {
        request.report(first, entries);
        slab[0] = {first, std::min(at_once, entries - first)};
        const Array part = result.read(dataset.name, slab);
        write(as_text(std::span(part.bytes)));
    }
}

void write_layer(const ExportRequest& request, const View& view, const WriteBytes& write) {
    const LayerData data = load_layer(*request.result, view, view.layers[0], request.position, false);
    Shape shape{data.value.values.size()};
    if (!data.window.empty()) shape = shape_of({data.window.rbegin(), data.window.rend()});
    write(header_for(ElementType::float64, shape));
    write(as_text(std::span(data.value.values)));
}

}  // namespace

void write_npy(const ExportRequest& request) {
    ExportRequest own = request;
    if (own.dataset.empty() && kind_of(*own.view) == View::Kind::table) own.dataset = own.view->layers[0].data;
    write_file_in_pieces(own.output, [&](const WriteBytes& write) {
        if (own.dataset.empty()) {
            write_layer(own, *own.view, write);
        } else {
            write_dataset(own, write);
        }
    });
}

}  // namespace orrery
