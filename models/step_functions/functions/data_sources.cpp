#include "models/step_functions/functions/data_sources.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <atomic>
#include <bit>
#include <boost/sort/pdqsort/pdqsort.hpp>
#include <cfloat>
#include <mutex>
#include <numeric>
#include <set>

#include "compute/base/text.hpp"
#include "compute/cpu/threads.hpp"
#include "models/data/magnitude.hpp"

namespace orrery::step_functions {
namespace {

std::span<const double> numbers_of(const Source& source, const std::string& key) {
    const ArrayView& array = *source.keys[key].data();
    if (is_complex(array.element)) source.refuse(key, "the data are complex", "Give real numbers.");
    if (array.size() == 0) source.refuse(key, "it has no rows", "Give at least one, or remove the source.");
    return {reinterpret_cast<const double*>(array.bytes.data()), array.size()};
}

/// A table whose first column is an id. Only a death may be infinite.
class Rows {
public:
    using Names = std::vector<std::string>;

    /// `forms` lists the allowed sets of columns.
    Rows(const Source& source, const std::vector<Names>& forms)
        : source_(source), cells_(numbers_of(source, source.kind)) {
        const Shape& shape = source.keys[source.kind].data()->shape;
        const std::size_t columns = shape.size() == 2 ? shape[1] : 1;
        const auto form = std::ranges::find(forms, columns, &Names::size);
        if (form == forms.end()) {
            Names wanted;
            for (const Names& names : forms) wanted.push_back(fmt::format("{} ({})", names.size(), joined(names)));
            source.refuse(source.kind,
                          shape.size() > 2 ? "it has the shape " + format_shape(shape)
                                           : fmt::format("it has {} column{}", columns, columns == 1 ? "" : "s"),
                          fmt::format("Give {}; `columns` picks them from a file.", joined(wanted, " or ")));
        }
        names_ = *form;
        scan();
        for (std::size_t column = 0; !is_plain_ && column < columns; ++column) check_column(column);
    }

    [[nodiscard]] std::size_t count() const { return cells_.size() / columns(); }
    [[nodiscard]] std::size_t columns() const { return names_.size(); }
    [[nodiscard]] double operator()(std::size_t row, std::size_t column) const {
        return cells_[row * columns() + column];
    }

    [[noreturn]] void refuse(std::size_t row, const std::string& cause, const std::string& hint) const {
        source_.refuse(
            source_.kind,
            fmt::format("id {}, row {}: {}",
                        abridged(source_.keys[source_.kind].info().column(0).label((*this)(row, 0))), row + 1, cause),
            hint);
    }

    /// Calls `add(collection, rows)` for each id, with its rows sorted by `column`, if there is such a one. `add` runs
    /// on several threads, and may make at most `steps_per_row` steps per row.
    template <class Add>
    [[nodiscard]] Collection functions(std::size_t column, std::size_t steps_per_row, Add add) const {
        std::vector<std::size_t> by_id(ids_rise_ ? 0 : count());
        std::iota(by_id.begin(), by_id.end(), 0);
        std::ranges::stable_sort(by_id, {}, [&](std::size_t row) { return (*this)(row, 0); });
        const std::size_t rows = count();
        const auto row_at = [&](std::size_t place) { return ids_rise_ ? place : by_id[place]; };
        const auto end_of_function = [&](std::size_t place) {
            const double id = (*this)(row_at(place), 0);
            while (place < rows && (*this)(row_at(place), 0) == id) ++place;
            return place;
        };
        const auto make = [&](Part& part) {
            const auto key = [&](std::size_t row) { return (*this)(row, column); };
            part.functions.clear();
            for (std::size_t first = part.first; first < part.end; first += part.own.size()) {
                part.own.resize(end_of_function(first) - first);
                for (std::size_t k = 0; k < part.own.size(); ++k) part.own[k] = row_at(first + k);
                if (column < columns() && !std::ranges::is_sorted(part.own, {}, key))
                    std::ranges::stable_sort(part.own, {}, key);
                add(part.functions, std::span<const std::size_t>(part.own));
                part.functions.end_function(static_cast<std::int64_t>((*this)(part.own[0], 0)), source_.index);
            }
        };

        // Small chunks stay in the cache, and their memory is reused.
        constexpr std::size_t rows_per_part = 2048;
        std::vector<Part> parts(2 * cpu::thread_count());
        Collection all;
        all.times.reserve(steps_per_row * rows);
        all.values.reserve(steps_per_row * rows);
        for (std::size_t done = 0; done < rows;) {
            for (Part& part : parts) {
                part.first = done;
                part.end = done = end_of_function(std::min(done + rows_per_part, rows) - 1);
            }
            make_each(parts, make);
            for (const Part& part : parts) all.append(part.functions);
        }
        return all;
    }

private:
    /// The functions of a range of rows, in order of id.
    struct Part {
        std::size_t first = 0, end = 0;
        Collection functions;
        std::vector<std::size_t> own;  ///< The rows of one function.
        std::exception_ptr error;
    };

    /// If several chunks fail, the error of the first is thrown, regardless of thread timing.
    void make_each(std::vector<Part>& parts, const std::function<void(Part&)>& make) const {
        if (!is_plain_) {
            std::ranges::for_each(parts, make);
            return;
        }
        cpu::parallel_for(parts.size(), 16 * (parts.back().end - parts[0].first),
                          [&](std::size_t begin, std::size_t end, std::size_t) {
                              for (Part& part : std::span(parts).subspan(begin, end - begin)) {
                                  try {
                                      make(part);
                                  } catch (const InputError&) {
                                      part.error = std::current_exception();
                                  }
                              }
                          });
        for (const Part& part : parts) {
            if (part.error) std::rethrow_exception(part.error);
        }
    }

    static bool is_whole(const std::string& name) { return name == "id" || name == "dimension"; }
    static bool may_be_infinite(const std::string& name) { return name == "death"; }

    /// One parallel pass, which lets most tables skip sorting and `check_column`.
    void scan() {
        // The bits of magnitudes sort as they do, with NaN last, and the threads do not flush integers.
        const auto bits_of = [](double cell) { return std::bit_cast<std::uint64_t>(std::abs(cell)); };
        const auto scan_column = [&](std::span<const double> cells, std::size_t column, std::size_t stride) {
            const bool whole = is_whole(names_[column]);
            const auto most = bits_of(whole ? 0x1p53 - 1 : (may_be_infinite(names_[column]) ? HUGE_VAL : DBL_MAX));
            for (std::size_t k = column; k < cells.size(); k += stride) {
                const std::uint64_t size = bits_of(cells[k]);
                if (size > most || size - 1 < bits_of(DBL_MIN) - 1 ||
                    (whole && cells[k] != static_cast<double>(static_cast<std::int64_t>(cells[k]))))
                    return false;
            }
            return true;
        };
        std::atomic<bool> is_plain = true, ids_rise = true;
        cpu::parallel_for(count(), cells_.size(), [&](std::size_t begin, std::size_t end, std::size_t) {
            constexpr std::size_t rows_in_cache = 64;
            const std::size_t stride = columns();
            for (std::size_t first = begin; first < end; first += rows_in_cache) {
                const auto cells = cells_.first(std::min(first + rows_in_cache, end) * stride).subspan(first * stride);
                for (std::size_t column = 0; column < stride; ++column) {
                    if (!scan_column(cells, column, stride)) is_plain = false;
                }
                bool rises = first == 0 || !(cells[0] < cells_[(first - 1) * stride]);
                for (std::size_t k = stride; k < cells.size(); k += stride)
                    rises = rises && !(cells[k] < cells[k - stride]);
                if (!rises) ids_rise = false;
            }
        });
        is_plain_ = is_plain;
        ids_rise_ = ids_rise;
    }

    void check_column(std::size_t column) const {
        const std::string& name = names_[column];
        const bool whole = is_whole(name), finite = !may_be_infinite(name);
        for (std::size_t row = 0, rows = count(); row < rows; ++row) {
            const double cell = (*this)(row, column);
            if (std::isnan(cell)) refuse(row, "the " + name + " is NaN or missing", "Fill it in, or remove the row.");
            if (std::isinf(cell) && finite)
                refuse(row, "the " + name + " is infinite", "Give a finite number, or remove the row.");
            if (whole && cell != std::floor(cell))
                refuse(row, "the " + name + " is not a whole number", "The columns must be: " + joined(names_) + ".");
            if (whole && std::abs(cell) >= 0x1p53)
                refuse(row, "the " + name + " is too large to be stored exactly", "Keep it below 2⁵³.");
        }
    }

    const Source& source_;
    std::span<const double> cells_;
    Names names_;
    bool is_plain_ = true;  ///< No cell is invalid or subnormal; parallel loops flush subnormals to 0.
    bool ids_rise_ = true;
};

Collection from_table(const Source& source) {
    const Rows rows(source, {{"id", "time", "value"}});
    return rows.functions(1, 1, [&](Collection& collection, std::span<const std::size_t> own) {
        std::size_t before = own[0];
        for (const std::size_t row : own) {
            if (rows(row, 1) == rows(before, 1) && rows(row, 2) != rows(before, 2))
                rows.refuse(row,
                            fmt::format("at time {} the value is {}, but in row {} it is {}", rows(row, 1),
                                        rows(row, 2), before + 1, rows(before, 2)),
                            "Remove one of the two rows.");
            collection.add_step(rows(row, 1), rows(row, 2));
            before = row;
        }
    });
}

Collection from_samples(const Source& source) {
    const Rows rows(source, {{"id", "x"}});
    return rows.functions(SIZE_MAX, 1, [&](Collection& collection, std::span<const std::size_t> own) {
        std::vector<double> samples(own.size());
        std::ranges::transform(own, samples.begin(), [&](std::size_t row) { return rows(row, 1); });
        boost::sort::pdqsort_branchless(samples.begin(), samples.end());
        for (std::size_t k = 0; k < own.size(); ++k)
            collection.add_step(samples[k], static_cast<double>(k + 1) / static_cast<double>(own.size()));
    });
}

std::span<const double> common_times(const Source& source) {
    const auto times = numbers_of(source, "times");
    if (const Shape& shape = source.keys["times"].data()->shape; std::ranges::max(shape) != times.size())
        source.refuse("times", "it has the shape " + format_shape(shape), "Give one row or one column.");
    for (std::size_t k = 0; k < times.size(); ++k) {
        if (!std::isfinite(times[k]))
            source.refuse("times",
                          fmt::format("the time in row {} is {}", k + 1, std::isnan(times[k]) ? "NaN" : "infinite"),
                          "Give finite times.");
        if (k > 0 && times[k] <= times[k - 1])
            source.refuse("times", fmt::format("the time {} in row {} is not after {}", times[k], k + 1, times[k - 1]),
                          "Give strictly increasing times.");
    }
    return times;
}

Collection from_values(const Source& source) {
    const auto values = numbers_of(source, "values"), times = common_times(source);
    const Shape& shape = source.keys["values"].data()->shape;
    if (shape.size() > 2 || (shape.back() != times.size() && (shape.size() == 2 || times.size() > 1)))
        source.refuse("values",
                      fmt::format("it has the shape {}, and there are {} times", format_shape(shape), times.size()),
                      "Give a row for each function, with a column for each time.");
    Collection collection;
    collection.times.reserve(values.size());
    collection.values.reserve(values.size());
    for (std::size_t row = 0; row < values.size() / times.size(); ++row) {
        const auto own = values.subspan(row * times.size(), times.size());
        const bool changes_each_time = own[0] != 0 && std::ranges::adjacent_find(own) == own.end();
        if (changes_each_time && !std::isnan(largest_magnitude(own))) {
            collection.times.insert(collection.times.end(), times.begin(), times.end());
            collection.values.insert(collection.values.end(), own.begin(), own.end());
            collection.end_function(static_cast<std::int64_t>(row), source.index);
            continue;
        }
        for (std::size_t k = 0; k < times.size(); ++k) {
            const double value = values[row * times.size() + k];
            if (!std::isfinite(value))
                source.refuse("values",
                              fmt::format("id {}, row {}: the value at time {} is {}", row, row + 1, times[k],
                                          std::isnan(value) ? "NaN or missing" : "infinite"),
                              "Give a finite number.");
            collection.add_step(times[k], value);
        }
        collection.end_function(static_cast<std::int64_t>(row), source.index);
    }
    return collection;
}

struct Bar {
    double birth, death;
    std::int64_t dimension;
};

/// Each curve is a sum of jumps, given as (time, height).
void add_curve(Collection& collection, const std::string& curve, const std::vector<Bar>& bars) {
    std::vector<std::pair<double, double>> jumps;
    jumps.reserve(2 * bars.size());
    const bool is_rank = curve == "stable_rank", accumulates = curve == "accumulated_persistence",
               alternates = curve == "euler";
    for (const auto& [birth, death, dimension] : bars) {
        const double height = alternates && dimension % 2 != 0 ? -1 : 1;
        if (accumulates) {
            jumps.emplace_back((birth + death) / 2, death - birth);
        } else {
            jumps.emplace_back(is_rank ? 0 : birth, height);
            jumps.emplace_back(is_rank ? death - birth : death, -height);
        }
        collection.bars.insert(collection.bars.end(), {birth, death});
    }
    std::ranges::sort(jumps);
    double value = 0;
    for (const auto& [time, height] : jumps) {
        if (std::isfinite(time)) collection.add_step(time, value += height);
    }
}

Collection from_barcodes(const Source& source, std::vector<std::string>& warnings) {
    const Rows rows(source, {{"id", "birth", "death"}, {"id", "dimension", "birth", "death"}});
    const Setting& keys = source.keys;
    const std::string& curve = keys["curve"].text();
    const bool has_dimensions = rows.columns() == 4, picks_dimension = keys["dimension"].given;
    if (!has_dimensions && (picks_dimension || curve == "euler"))
        source.refuse(picks_dimension ? "dimension" : "curve",
                      "this key needs the dimension of each bar, but the data have no such column",
                      "Give four columns: id, dimension, birth, death.");
    const double min_length = keys["min_length"].number(), max_death = keys["max_death"].number();
    const bool drops_infinite = keys["drop_infinite"].flag();
    const std::size_t picked = picks_dimension ? keys["dimension"].count() : 0;
    const auto is_kept = [&](const Bar& bar) {
        return bar.death - bar.birth > min_length && bar.death <= max_death &&
               !(drops_infinite && std::isinf(bar.death)) &&
               (!picks_dimension || std::cmp_equal(bar.dimension, picked));
    };

    std::set<std::int64_t> dimensions;
    std::mutex of_dimensions;
    const std::size_t births = rows.columns() - 2;
    Collection all = rows.functions(births, 2, [&](Collection& collection, std::span<const std::size_t> own) {
        std::vector<Bar> bars;
        bars.reserve(own.size());
        std::set<std::int64_t> own_dimensions;
        for (const std::size_t row : own) {
            const Bar bar{rows(row, births), rows(row, births + 1),
                          has_dimensions ? static_cast<std::int64_t>(rows(row, 1)) : 0};
            if (bar.death < bar.birth)
                rows.refuse(row, fmt::format("the death {} is before the birth {}", bar.death, bar.birth),
                            "Check the order of the columns. A bar that never dies has the death `inf`.");
            if (is_kept(bar)) own_dimensions.insert(bars.emplace_back(bar).dimension);
        }
        add_curve(collection, curve, bars);
        const std::scoped_lock lock(of_dimensions);
        dimensions.merge(own_dimensions);
    });
    if (dimensions.size() > 1 && curve != "euler")
        warnings.push_back(fmt::format("{}: bars of the dimensions {} are pooled into one curve. `dimension` picks one",
                                       source.name, fmt::join(dimensions, ", ")));
    return all;
}

}  // namespace

Collection read_functions(const Source& source, std::vector<std::string>& warnings) {
    if (source.kind == "table") return from_table(source);
    if (source.kind == "samples") return from_samples(source);
    return source.kind == "values" ? from_values(source) : from_barcodes(source, warnings);
}

}  // namespace orrery::step_functions
