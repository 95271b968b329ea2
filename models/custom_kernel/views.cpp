#include <algorithm>

#include "models/custom_kernel/setup.hpp"
#include "models/views/reduced_picture.hpp"

namespace orrery::custom_kernel {
namespace {

/// The stored frames, plus the solver's latest picture as the live frame.
Derived with_live_frame(const Dataset& stored) {
    const Shape shape(stored.shape.begin() + 1, stored.shape.end());
    const auto read = [name = stored.name, shape](const ResultReader& result, Slab slab) {
        if (slab[0].first != live_frame) return result.read_as_stored(name, slab);
        if (const auto picture = result.picture(name)) {
            Array part = sliced_as(*picture, shape, {slab.begin() + 1, slab.end()});
            part.shape.insert(part.shape.begin(), 1);
            return part;
        }
        if (result.shape(name)[0] == 0) throw NoDataYet(name);
        slab[0].first = result.shape(name)[0] - 1;
        return result.read_as_stored(name, slab);
    };
    const auto spacing = [name = stored.name, shape](const ResultReader& result, const Slab& slab) {
        const auto picture = slab[0].first == live_frame ? result.picture(name) : nullptr;
        Shape all = picture ? spacing_of_nodes(picture->shape, shape) : Shape();
        all.insert(all.begin(), 1);
        return all;
    };
    return {.dataset = stored, .read = read, .spacing = spacing};
}

}  // namespace

Presentation present(const std::vector<Dataset>& datasets, const Value& /*setup*/, const Scope& /*parameters*/) {
    constexpr std::size_t views_per_page = 4;
    std::vector<Dataset> arrays = datasets;
    std::erase_if(arrays, [](const Dataset& dataset) { return dataset.shape.size() < 2; });
    std::ranges::sort(arrays, {}, &Dataset::name);
    Presentation shown{.frames = dataset_named(datasets, "step").name, .frame_time = "step"};
    for (const Dataset& array : arrays) {
        const auto long_axes =
            std::count_if(array.shape.begin() + 1, array.shape.end(), [](std::size_t n) { return n > 1; });
        const Layer::Type flat = long_axes < 2 ? Layer::Type::line : Layer::Type::image;
        const std::size_t page = shown.views.size() / views_per_page;
        shown.derived.push_back(with_live_frame(array));
        shown.views.push_back(
            {.title = array.name,
             .page = page == 0 ? "Arrays" : "Arrays " + std::to_string(page + 1),
             .link = "indices",
             .layers = {
                 {.type = long_axes == 3 ? Layer::Type::slices : flat, .data = array.name, .index = {at_frame}}}});
    }
    return shown;
}

}  // namespace orrery::custom_kernel
