#include "ui/drawing/alignment.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include "ui/drawing/figure_layout.hpp"
#include "ui/strings.hpp"

namespace orrery::ui {
namespace {

QString quantity_of(const PlotAxis& plot_axis) {
    return plot_axis.symbol + " " + qt(plot_axis.units);
}

template <class AnyDrawing, class Visit>
void for_each_unit_axis(AnyDrawing& drawing, const Visit& visit) {
    const auto take = [&](auto& plot_axis) {
        if (plot_axis.scale == Scale::linear && !plot_axis.units.empty() && plot_axis.units != "1") visit(plot_axis);
    };
    for (auto& plot_axis : drawing.axes) take(plot_axis);
    if (drawing.bar) take(drawing.bar->plot_axis);
}

double magnitude_of(const PlotAxis& plot_axis) {
    const std::vector<double> ticks = round_values(plot_axis.range, 6);
    return ticks.empty() ? 0 : std::max(std::abs(ticks.front()), std::abs(ticks.back()));
}

bool is_drawn(const Panel& panel) {
    return panel.drawing != nullptr && !panel.drawing->problem;
}

std::map<QString, PrefixedUnit> shared_units(const std::vector<Panel>& panels) {
    std::map<QString, std::vector<const PlotAxis*>> by_quantity;
    for (const Panel& panel : panels) {
        if (is_drawn(panel))
            for_each_unit_axis(*panel.drawing,
                               [&](const PlotAxis& own) { by_quantity[quantity_of(own)].push_back(&own); });
    }
    std::map<QString, PrefixedUnit> units;
    for (const auto& [quantity, axes] : by_quantity) {
        const auto [least, most] =
            std::ranges::minmax(axes, {}, [](const PlotAxis* own) { return magnitude_of(*own); });
        // Beyond this, one axis would be all zeros.
        if (axes.size() > 1 && magnitude_of(*most) < 1e5 * magnitude_of(*least))
            units.emplace(quantity, PrefixedUnit(magnitude_of(*most), most->units));
    }
    return units;
}

std::optional<QMarginsF> own_margins(const Panel& panel, const PageAlignment& alignment,
                                     const FigureStyle& figure_style) {
    if (!is_drawn(panel) || panel.drawing->keeps_aspect_ratio || panel.drawing->kind > View::Kind::map)
        return std::nullopt;
    Drawing drawing = *panel.drawing;
    drawing.least_margins = {};
    apply_units(alignment, drawing);
    return FigureLayout(drawing, figure_style, panel.bounds).margins;
}

}  // namespace

void apply_units(const PageAlignment& alignment, Drawing& drawing) {
    for_each_unit_axis(drawing, [&](PlotAxis& own) {
        const auto found = alignment.units.find(quantity_of(own));
        own.unit = found != alignment.units.end() ? std::optional(found->second) : std::nullopt;
    });
}

std::vector<PageAlignment> alignment_of(const std::vector<Panel>& panels, const FigureStyle& figure_style) {
    std::vector<PageAlignment> all(panels.size(), {shared_units(panels)});
    std::vector<std::optional<QMarginsF>> own;
    for (const Panel& panel : panels) own.push_back(own_margins(panel, all[0], figure_style));
    for (std::size_t k = 0; k < panels.size(); ++k) {
        QMarginsF& margins = all[k].margins;
        for (std::size_t other = 0; other < panels.size(); ++other) {
            const std::optional<QMarginsF>& theirs = own[other];
            if (other == k || !own[k] || !theirs) continue;
            const QRectF &a = panels[k].bounds, &b = panels[other].bounds;
            if (std::abs(a.left() - b.left()) < 3) margins.setLeft(std::max(margins.left(), theirs->left()));
            if (std::abs(a.right() - b.right()) < 3) margins.setRight(std::max(margins.right(), theirs->right()));
            if (std::abs(a.top() - b.top()) < 3) margins.setTop(std::max(margins.top(), theirs->top()));
        }
    }
    return all;
}

}  // namespace orrery::ui
