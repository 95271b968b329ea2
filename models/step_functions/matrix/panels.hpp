#pragma once

#include "models/step_functions/matrix/scaling.hpp"

namespace orrery::step_functions {

/// The functions in small groups (panels), each with its events sorted by time. Each block starts a new panel.
class Panels {
public:
    /// `scaling` must outlive this. The event lists are built by `sort_some`.
    Panels(const Setup& setup, const Scaling& scaling, Precision precision);

    /// Sorts some panels. Returns false if all were already sorted.
    bool sort_some(Budget& budget);

    /// The panel that starts with function `first`.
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
};

}  // namespace orrery::step_functions
