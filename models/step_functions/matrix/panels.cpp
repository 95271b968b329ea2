#include "models/step_functions/matrix/panels.hpp"

#include "compute/base/copy.hpp"
#include "compute/cpu/threads.hpp"

namespace orrery::step_functions {
namespace {

/// Like `std::merge`, but branch-free, which is about three times as fast.
template <class T>
void merge(const Event<T>* first, const Event<T>* middle, const Event<T>* end, Event<T>* to) {
    const Event<T>* second = middle;
    while (first != middle && second != end) {
        const std::size_t from = static_cast<std::size_t>(second->time < first->time) |
                                 (static_cast<std::size_t>(second->time <= first->time) &
                                  static_cast<std::size_t>(second->before < first->before));
        *to++ = *std::array{first, second}[from];
        first += 1 - from;
        second += from;
    }
    std::copy(second, end, std::copy(first, middle, to));
}

}  // namespace

Panels::Panels(const Setup& setup, const Scaling& scaling, Precision precision)
    : scaling_(scaling), precision_(precision), is_symmetric_(setup.is_symmetric()) {
    const auto add = [&](Side side, std::size_t count) {
        for (const Span block : Span{0, count}.cut(setup.block_size())) {
            for (const Span functions : block.cut(cpu_panel)) panels_.push_back({side, functions});
        }
    };
    add(Side::rows, setup.functions.count);
    if (setup.against) add(Side::columns, setup.against->count);
}

template <class T>
void Panels::sort(Panel& panel, std::vector<Event<T>>& spare) const {
    std::vector<Step> steps;
    std::vector<std::size_t> starts{0};
    spare.clear();
    for (std::size_t slot = 0; slot < panel.functions.count; ++slot) {
        scaling_.steps_of(panel.side, panel.functions.first + slot, steps);
        double before = 0;
        for (std::size_t k = 0; k < steps.size(); before = steps[k++].value) {
            spare.push_back({static_cast<T>(steps[k].time), static_cast<T>(before), static_cast<T>(steps[k].value),
                             static_cast<T>(slot + ((k + 1) % flush_period == 0 ? flush_mark : 0))});
        }
        starts.push_back(spare.size());
        panel.flushes = panel.flushes || steps.size() >= flush_period;
    }

    // Each function's events are in order already.
    auto& events = panel.events.emplace<std::vector<Event<T>>>(spare.size() + 1);
    Event<T>*from = spare.data(), *to = events.data();
    const auto start_of = [&](std::size_t slot) { return starts[std::min(slot, panel.functions.count)]; };
    for (std::size_t run = 1; run < panel.functions.count; run *= 2, std::swap(from, to)) {
        for (std::size_t slot = 0; slot < panel.functions.count; slot += 2 * run)
            merge(from + start_of(slot), from + start_of(slot + run), from + start_of(slot + 2 * run),
                  to + start_of(slot));
    }
    if (from != events.data()) bulk_copy(spare, events.begin());
    events.back().time = HUGE_VALF;
}

bool Panels::sort_some(Budget& budget) {
    if (sorted_ == panels_.size()) return false;
    const auto sort_next = [&](std::size_t count) {
        cpu::parallel_for(count, count << 16U, [&](std::size_t begin, std::size_t end, std::size_t) {
            with_real_type(precision_, [&]<class T>(T) {
                std::vector<Event<T>> spare;
                for (std::size_t k = begin; k < end; ++k) sort(panels_[sorted_ + k], spare);
            });
        });
    };
    sorted_ += budget.spend(panels_.size() - sorted_, sort_next, 4 * cpu::thread_count());
    if (sorted_ == panels_.size()) budget.reset();
    return true;
}

PanelView Panels::at(Side side, std::size_t first) const {
    const Panel& panel =
        *std::ranges::lower_bound(panels_, std::pair(is_symmetric_ ? Side::rows : side, first), {},
                                  [](const Panel& own) { return std::pair(own.side, own.functions.first); });
    return std::visit(
        [&](const auto& events) {
            return PanelView{std::as_bytes(std::span(events)).data(), events.size() - 1, panel.functions.count,
                             panel.flushes};
        },
        panel.events);
}

}  // namespace orrery::step_functions
