#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "app/export/data_files.hpp"
#include "app/views/layer_data.hpp"
#include "compute/base/text.hpp"
#include "compute/system/files.hpp"

namespace orrery {
namespace {

using Part = Layer::Part;

std::string xml_text(std::string text) {
    for (const auto& [plain, escaped] : {std::pair{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}})
        text = replace_all(std::move(text), plain, escaped);
    return text;
}

/// The number of trailing dimensions that form the dataset's grid.
std::size_t axes_of(const Result& result, const Dataset& dataset) {
    const std::size_t rank = dataset.shape.size() - (result.has_frames(dataset) && dataset.shape.size() > 1 ? 1 : 0);
    std::size_t axes = 0;
    while (axes < rank && !dataset.scales[dataset.scales.size() - 1 - axes].empty()) ++axes;
    return std::min<std::size_t>(axes > 0 ? axes : rank, 3);
}

/// The arrays of one VTK image, each as a layer whose label is the array's name.
class ImageArrays {
public:
    explicit ImageArrays(const ExportRequest& request) : result_(*request.result) {
        if (!request.dataset.empty()) {
            add(result_.dataset(request.dataset));
        } else if (request.view) {
            add(*request.view);
        } else {
            add_stored_fields();
        }
    }

    std::vector<Layer> layers;
    std::size_t axes = 0;

private:
    void add(const Dataset& dataset) {
        axes = axes_of(result_, dataset);
        const std::size_t leading = dataset.shape.size() - axes,
                          first = leading > 0 && result_.has_frames(dataset) ? 1 : 0;
        const auto others = std::span(dataset.shape).subspan(first, leading - first);
        for (std::size_t turn = 0; turn < count_of(others); ++turn) {
            Layer layer{.data = dataset.name, .index = std::vector<std::string>(dataset.shape.size(), along)};
            if (first == 1) layer.index[0] = at_frame;
            for (std::size_t d = leading, rest = turn; d-- > first; rest /= dataset.shape[d]) {
                layer.index[d] = std::to_string(rest % dataset.shape[d]);
                if (dataset.shape[d] > 1) layer.label.insert(0, "_" + layer.index[d]);
            }
            layer.label.insert(0, dataset.name);
            if (!is_complex(dataset.element)) layers.push_back(layer);
            for (const auto& [part, suffix] : {std::pair{Part::abs2, "_abs2"},
                                               {Part::phase, "_phase"},
                                               {Part::real, "_real"},
                                               {Part::imag, "_imag"}}) {
                if (is_complex(dataset.element))
                    layers.push_back(
                        {.data = layer.data, .label = layer.label + suffix, .index = layer.index, .part = part});
            }
        }
    }

    void add(const View& view) {
        const Layer& first = view.layers[0];
        if (first.type < Layer::Type::image || first.type == Layer::Type::table)
            throw InputError("this view shows no field", "Choose a 2-D or 3-D view or a dataset, or export it as CSV.");
        axes = first.type >= Layer::Type::isosurface ? 3 : 2;
        layers = {{.data = first.data, .label = first.data, .index = first.index, .part = first.part}};
        if (!first.colour_by.empty()) {
            const bool complex = LayerSource(result_, first, {}, axes).is_complex(first.colour_by);
            layers.push_back({.data = first.colour_by,
                              .label = first.colour_by + (complex ? "_phase" : "_colour"),
                              .index = first.index,
                              .part = complex ? Part::phase : Part::automatic});
        }
    }

    /// Adds every stored field that shares the grid of the largest.
    void add_stored_fields() {
        std::vector<Dataset> fields = result_.catalogue().datasets;
        std::erase_if(
            fields, [&](const Dataset& dataset) { return !result_.has_frames(dataset) || dataset.shape.size() == 1; });
        if (fields.empty())
            throw InputError("the run stored no field", "Name a dataset, or run it again with one stored.");
        const auto grid_of = [&](const Dataset& dataset) {
            return std::vector(dataset.scales.end() - static_cast<std::ptrdiff_t>(axes_of(result_, dataset)),
                               dataset.scales.end());
        };
        std::ranges::stable_sort(fields, {}, &Dataset::name);
        const auto grid = grid_of(*std::ranges::max_element(fields, {}, [&](const Dataset& dataset) {
            const auto scales = grid_of(dataset);
            return std::pair{std::ranges::adjacent_find(scales) == scales.end(), scales.size()};
        }));
        for (const Dataset& dataset : fields) {
            if (grid_of(dataset) == grid) add(dataset);
        }
    }

    const Result& result_;
};

std::string vtk_file_header(const char* type) {
    return fmt::format(
        "<?xml version=\"1.0\"?>\n<VTKFile type=\"{}\" version=\"1.0\" byte_order=\"LittleEndian\" "
        "header_type=\"UInt64\">\n",
        type);
}

std::string image_header(const LayerSource& grid, const std::vector<Layer>& layers) {
    std::array<double, 3> origin{}, spacing{1, 1, 1};
    std::array<std::size_t, 6> extent{};
    for (std::size_t axis = 0; axis < grid.axis_count(); ++axis) {
        const Series points = grid.coordinates(axis, grid.all()[axis]);
        if (points.values.empty()) throw NoDataYet(layers[0].data);
        if (points.name.empty() && grid.scale_name(axis).starts_with("all_"))
            throw InputError("the points of the sweep lie on different grids", "Export the view as CSV.");
        const std::size_t last = extent[2 * axis + 1] = points.values.size() - 1;
        origin[axis] = points.values[0];
        if (last > 0) spacing[axis] = (points.values[last] - origin[axis]) / static_cast<double>(last);
        for (std::size_t j = 0; j < last; ++j) {
            if (!(std::abs(points.values[j + 1] - points.values[j] - spacing[axis]) < 1e-4 * std::abs(spacing[axis])))
                throw InputError(fmt::format("the points along {} are not evenly spaced", points.symbol),
                                 "Export it as CSV or .npy.");
        }
    }
    std::string text = fmt::format(
        "<ImageData WholeExtent=\"{0}\" Origin=\"{1}\" Spacing=\"{2}\">\n<Piece Extent=\"{0}\">\n<PointData "
        "Scalars=\"{3}\">\n",
        fmt::format("{}", fmt::join(extent, " ")), fmt::join(origin, " "), fmt::join(spacing, " "),
        xml_text(layers[0].label));
    const std::size_t array_bytes = sizeof(std::uint64_t) + count_of(shape_of(grid.all())) * sizeof(double);
    for (std::size_t k = 0; k < layers.size(); ++k)
        text += fmt::format("<DataArray type=\"Float64\" Name=\"{}\" format=\"appended\" offset=\"{}\"/>\n",
                            xml_text(layers[k].label), k * array_bytes);
    return text + "</PointData>\n</Piece>\n</ImageData>\n<AppendedData encoding=\"raw\">\n_";
}

void write_image(const ExportRequest& request, const ImageArrays& arrays, const Position& position,
                 const std::filesystem::path& path) {
    const Result& result = *request.result;
    write_file_in_pieces(path, [&](const WriteBytes& write) {
        write(vtk_file_header("ImageData"));
        for (const std::string& line : request.caveats())
            write("<!-- " + replace_all(xml_text(line), "--", "–") + " -->\n");
        write(image_header({result, arrays.layers[0], position, arrays.axes}, arrays.layers));
        for (const Layer& layer : arrays.layers) {
            const LayerSource source(result, layer, position, arrays.axes);
            const auto values = source.read(layer.data, layer.part, source.all()).values;
            const std::uint64_t bytes = values.size() * sizeof(double);
            write(as_text(std::span(&bytes, 1)));
            write(as_text(std::span(values)));
        }
        write("\n</AppendedData>\n</VTKFile>\n");
    });
}

}  // namespace

void write_vtk(const ExportRequest& request) {
    const Result& result = *request.result;
    const ImageArrays arrays(request);
    if (arrays.layers.empty()) throw NoDataYet(request.dataset);
    if (request.format() == "vti" && !request.all_frames) {
        write_image(request, arrays, request.position, request.output);
        return;
    }
    if (!LayerSource(result, arrays.layers[0], request.position, arrays.axes).follows_timeline())
        throw InputError("these data have no frames", "Export one .vti file.");
    const auto times = to_doubles(result.read_all(result.presentation().frame_time));
    // ParaView treats frames with the same time, such as those before and after a ground-state search, as parts of one
    // frame.
    const double least_step = 1e-6 * (times.back() > times.front() ? times.back() - times.front() : 1);
    std::string list = vtk_file_header("Collection") + "<Collection>\n";
    Position position = request.position;
    double time = -HUGE_VAL;
    for (position.frame = 0; position.frame < times.size(); ++position.frame) {
        request.report(position.frame, times.size());
        const auto path = request.numbered(position.frame, "vti");
        write_image(request, arrays, position, path);
        time = times[position.frame] > time ? times[position.frame] : time + least_step;
        list += fmt::format("<DataSet timestep=\"{}\" file=\"{}\"/>\n", time, xml_text(path.filename()));
    }
    if (request.format() == "pvd") write_file_atomically(request.output, {list, "</Collection>\n</VTKFile>\n"});
}

}  // namespace orrery
