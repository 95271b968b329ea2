#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace orrery {

/// What the window draws of a dataset or a live picture. The window knows layers, and no model.
struct Layer {
    enum class Type : std::uint8_t { line, image, isosurface };
    enum class Part : std::uint8_t { real, abs2, phase };

    Type type = Type::line;
    std::string label;
    std::string data;
    std::vector<std::size_t> index;  ///< Leading indices into `data`.
    int column = -1;                 ///< Of a line whose data has a last dimension left over.
    int row = -1;                    ///< Of an image that is cut from a volume along its last dimension but one.
    Part part = Part::real;

    /// The datasets that hold its coordinates, x first. A line without one is drawn against its index.
    std::vector<std::string> axes;

    bool operator==(const Layer&) const = default;
};

struct View {
    std::string title;
    std::vector<std::string> axis_labels;  ///< x first.
    std::string value_label;
    bool logarithmic = false;
    std::vector<Layer> layers;

    bool operator==(const View&) const = default;
};

}  // namespace orrery
