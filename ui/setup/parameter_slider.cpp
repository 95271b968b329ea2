#include "ui/setup/parameter_slider.hpp"

#include <fmt/format.h>

#include <QScopedValueRollback>
#include <QWheelEvent>
#include <cmath>

#include <QRegularExpression>
#include "models/settings/units.hpp"
#include "ui/setup/typed_value.hpp"
#include "ui/strings.hpp"

namespace orrery::ui {

ParameterSlider::ParameterSlider(Document& document, KeyPath path)
    : QSlider(Qt::Horizontal), document_(document), path_(std::move(path)) {
    setFocusPolicy(Qt::StrongFocus);
    setObjectName("slider " + qt(path_.back()));
    setAccessibleName(qt(path_.back()));
    setToolTip("Changes the parameter. With Live on, each change runs the project again.");
    connect(&document, &Document::changed, this, &ParameterSlider::refresh);
    connect(this, &QSlider::valueChanged, this, [this](int steps) {
        const std::string number = fmt::format("{:.6g}", steps * step_);
        const QScopedValueRollback moving(is_moving_, true);
        document_.set(path_, unit_.empty() ? number : toml_string(number + " " + unit_));
    });
    refresh();
}

void ParameterSlider::refresh() {
    const Value* value = document_.tree().find(path_);
    const std::string typed = value != nullptr ? to_typed(*value) : "";
    if (std::exchange(shown_, typed) == typed || is_moving_) return;
    const QSignalBlocker quiet(this);
    try {
        const Quantity quantity = parse_quantity(typed, {});
        // Moving the slider would replace a formula, such as 2*pi.

        if (!qt(typed)
                 .chopped(qt(quantity.unit_text).size())
                 .trimmed()
                 .contains(QRegularExpression(R"(^[-+]?[\d.]+([eE][-+]?\d+)?$)"))) {
            setEnabled(false);
            return;
        }
        const double number = quantity.value / (quantity.unit ? quantity.unit->factor : 1),
                     size = number == 0 ? 1 : std::abs(number);
        unit_ = quantity.unit_text;
        step_ = std::pow(10, std::floor(std::log10(size / 20)));
        if (value->as<std::int64_t>() != nullptr && size >= 10) step_ = std::max(step_, 1.0);  // It may be a count.
        setEnabled(std::isnormal(step_));
        if (!std::isnormal(step_)) return;
        const int steps = qRound(number / step_), reach = qRound(size / step_);
        setRange(steps - reach, steps + reach);
        setValue(steps);
    } catch (const InputError&) {
        setEnabled(false);
    }
}

void ParameterSlider::wheelEvent(QWheelEvent* event) {
    event->ignore();
    if (hasFocus()) QSlider::wheelEvent(event);
}

}  // namespace orrery::ui
