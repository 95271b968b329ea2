#pragma once

#include "models/pace.hpp"
#include "models/step_functions/matrix/scaling.hpp"

namespace orrery::step_functions {

/// The sorted events of all functions, a few at a time. Each block starts a new panel.
class Panels {
public:
    /// Refers to `scaling`. The lists are made by `sort_some`.
    Panels(const Setup& setup, const Scaling& scaling, Precision precision);

    /// Works for a moment. Returns false if there was nothing left to do.
    bool sort_some();

    /// The one that starts with this function.
    [[nodiscard]] PanelView at(Side side, std::size_t first) const;

private:
    struct Panel {
        Side side;
        Span functions;
        std::variant<std::vector<Event<float>>, std::vector<Event<double>>> events;
        bool flushes = false;
    };

    template <class T>
    void sort(Panel& panel, std::vector<Event<T>>& spare) const;

    const Scaling& scaling_;
    Precision precision_;
    bool is_symmetric_;
    std::vector<Panel> panels_;
    std::size_t sorted_ = 0;
    Pace pace_{0.1};
};

}  // namespace orrery::step_functions
