#include "models/step_functions/matrix/sweep.hpp"

#include "compute/cpu/simd/sincos.hpp"

namespace orrery::step_functions::ORRERY_ISA {
namespace {

using namespace cpu::ORRERY_ISA;

// NOLINTBEGIN(modernize-avoid-c-arrays): see compute/cpu/simd.hpp.
template <class T>
class SweepLine {
public:
    SweepLine(const PanelPair& pair, std::byte* scratch)
        : pair_(pair),
          sides_(reinterpret_cast<PanelState*>(scratch)),
          across_(pair.rows.events == pair.columns.events ? 0 : 1) {}

    void run() const {
        switch (pair_.term) {
        case Term::absolute: sweep<Term::absolute>(pair_.sums); break;
        case Term::square: sweep<Term::square>(pair_.sums); break;
        case Term::product: sweep<Term::product>(pair_.sums); break;
        case Term::largest: sweep<Term::largest>(pair_.sums); break;
        case Term::power:
            sweep<Term::largest>(pair_.peaks);
            load_peaks();
            sweep<Term::power>(pair_.sums);
        }
    }

private:
    using V = Vec<T>;
    static constexpr std::size_t width = cpu_panel / lanes<T>;

    /// The extra vector pads each row, to avoid cache conflicts along a column.
    using Accumulators = V[cpu_panel][width + 1];

    /// Row i of each table accumulates the intervals closed by the events of function i.
    struct PanelState {
        V time[width], value[width];
        Accumulators sum, flushed, peak;
    };
    static_assert(2 * sizeof(PanelState) <= sweep_scratch_bytes);

    static T& cell(Accumulators& table, std::size_t row, std::size_t column) {
        return reinterpret_cast<T*>(table[row])[column];
    }
    static V greater(V a, V b) { return a > b ? a : b; }
    static V magnitude(V x) { return as<V>(as<Bits<T>>(x) & ~as<Bits<T>>(all_lanes(T(-0.0)))); }

    [[nodiscard]] const PanelView& panel(std::size_t side) const { return side == 0 ? pair_.rows : pair_.columns; }

    static V raised(V x, T p) {
        if (p > 1024 || p != static_cast<T>(static_cast<unsigned>(p)))
            return by_precision<ORRERY_SLEEF_BOTH(pow, u10)>(x, all_lanes(p));
        V power = all_lanes(T(1));
        for (auto bits = static_cast<unsigned>(p); bits > 0; bits /= 2, x *= x) {
            if (bits % 2 == 1) power *= x;
        }
        return power;
    }

    /// Adds the interval from `start` to `end` to `sum`.
    template <Term term>
    static V with_term(V sum, V start, V end, V f, V g, const V& peak, T p) {
        const V gap = magnitude(f - g);
        if constexpr (term == Term::absolute) return sum + (end - start) * gap;
        if constexpr (term == Term::square) return sum + (end - start) * ((f - g) * (f - g));
        if constexpr (term == Term::product) return sum + (end - start) * (f * g);
        if constexpr (term == Term::largest) return greater(sum, end > start ? gap : V{});
        if constexpr (term == Term::power)
            return sum + (end - start) * raised(gap < peak ? gap / peak : all_lanes(T(1)), p);
    }

    void clear(bool flushes) const {
        for (std::size_t side = 0; side <= across_; ++side) {
            for (std::size_t k = 0; k < width; ++k) {
                sides_[side].time[k] = all_lanes(static_cast<T>(pair_.start));
                sides_[side].value[k] = V{};
            }
            const std::size_t bytes = panel(side).functions * sizeof(V) * (width + 1);
            __builtin_memset(sides_[side].sum, 0, bytes);
            if (flushes) __builtin_memset(sides_[side].flushed, 0, bytes);
        }
    }

    /// Does not branch on which panel has the next event, since that is unpredictable.
    template <Term term, bool is_full>
    void close_intervals() const {
        static constexpr Event<T> never{__builtin_huge_valf(), 0, 0, 0};
        const auto* of_rows = reinterpret_cast<const Event<T>*>(pair_.rows.events);
        const auto* of_columns = across_ == 0 ? &never : reinterpret_cast<const Event<T>*>(pair_.columns.events);
        const std::size_t functions =
            pair_.rows.functions > pair_.columns.functions ? pair_.rows.functions : pair_.columns.functions;
        const std::size_t vectors = is_full ? width : (functions + lanes<T> - 1) / lanes<T>, across = across_;
        const auto p = static_cast<T>(pair_.p);
        PanelState* const sides = sides_;
        V lane{};
        for (std::size_t k = 0; k < lanes<T>; ++k) lane[k] = static_cast<T>(k);

        for (std::size_t left = pair_.rows.event_count + across * pair_.columns.event_count; left > 0; --left) {
            const std::size_t side = static_cast<std::size_t>(of_columns->time < of_rows->time) |
                                     (static_cast<std::size_t>(of_columns->time <= of_rows->time) &
                                      static_cast<std::size_t>(of_columns->before < of_rows->before));
            const Event<T>* const next[]{of_rows, of_columns};
            const Event<T> event = *next[side];
            of_rows += 1 - side;
            of_columns += side;

            PanelState& own = sides[side];
            const PanelState& other = sides[side ^ across];
            const std::size_t marked = static_cast<unsigned>(static_cast<int>(event.slot)), slot = marked % flush_mark;
            const V now = all_lanes(event.time), since = all_lanes(reinterpret_cast<T*>(own.time)[slot]),
                    value = all_lanes(event.before);
            V* const sum = own.sum[slot];
#pragma GCC unroll 16
            for (std::size_t k = 0; k < vectors; ++k)
                sum[k] = with_term<term>(sum[k], greater(since, other.time[k]), now, value, other.value[k],
                                         own.peak[slot][k], p);

            // Stores a whole vector. After a partial store, the next event's load could not be forwarded and would
            // stall.
            const auto is_own = lane == static_cast<T>(static_cast<int>(slot % lanes<T>));
            V &times = own.time[slot / lanes<T>], &values = own.value[slot / lanes<T>];
            times = is_own ? now : times;
            values = is_own ? all_lanes(event.after) : values;

            for (std::size_t k = 0; term != Term::largest && marked >= flush_mark && k < vectors; ++k) {
                own.flushed[slot][k] += sum[k];
                sum[k] = V{};
            }
        }
    }

    template <Term term>
    [[gnu::flatten]] void sweep(std::byte* entries) const {
        const bool flushes = term != Term::largest && (pair_.rows.flushes || pair_.columns.flushes);
        clear(flushes);
        if (pair_.rows.functions == cpu_panel) {
            close_intervals<term, true>();
        } else {
            close_intervals<term, false>();
        }
        for (std::size_t side = 0; flushes && side <= across_; ++side) {
            for (std::size_t row = 0; row < panel(side).functions; ++row) {
                for (std::size_t k = 0; k < width; ++k) sides_[side].sum[row][k] += sides_[side].flushed[row][k];
            }
        }
        Accumulators &by_rows = sides_[0].sum, &by_columns = sides_[across_].sum;
        for (std::size_t i = 0, columns = pair_.columns.functions; i < pair_.rows.functions; ++i) {
            T* const row = reinterpret_cast<T*>(entries) + i * pair_.row_length;
            for (std::size_t j = 0; j < columns; ++j) {
                const T a = cell(by_rows, i, j), b = cell(by_columns, j, i);
                row[j] = term != Term::largest ? a + b : (a > b ? a : b);
            }
            if (across_ == 0) row[i] = cell(by_rows, i, i);
        }
    }

    void load_peaks() const {
        for (std::size_t i = 0; i < pair_.rows.functions; ++i) {
            for (std::size_t j = 0; j < pair_.columns.functions; ++j)
                cell(sides_[0].peak, i, j) = cell(sides_[across_].peak, j, i) =
                    reinterpret_cast<T*>(pair_.peaks)[i * pair_.row_length + j];
        }
    }

    const PanelPair& pair_;
    PanelState* sides_;
    std::size_t across_;  ///< The index of the columns in `sides_`: 0 if they are the rows.
};
// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace

void sweep(const PanelPair& pair, Precision precision, std::byte* scratch) {
    if (precision == Precision::float32) {
        SweepLine<float>(pair, scratch).run();
    } else {
        SweepLine<double>(pair, scratch).run();
    }
}

}  // namespace orrery::step_functions::ORRERY_ISA
