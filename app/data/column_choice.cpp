#include "app/data/column_choice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "app/data/headings.hpp"
#include "compute/base/text.hpp"

namespace orrery {
namespace {

using Form = std::vector<WantedColumn>;
using Positions = std::vector<std::size_t>;

std::string described(const Form& form) {
    std::vector<std::string> names;
    for (const WantedColumn& column : form) names.push_back(column.name.empty() ? "values" : column.name);
    return joined(names);
}

class ColumnChooser {
public:
    ColumnChooser(const SourceTable& table, const DataSource& source, std::vector<std::string>& notes)
        : table_(table), source_(source), wanted_(source.wanted), notes_(notes) {
        for (const ColumnHead& head : table.heads) headings_.push_back(head.heading);
    }

    ColumnChoice choose() {
        ColumnChoice choice = source_.columns.empty() ? choose_automatically() : choose_explicit();
        if (wanted_.with_times && choice.columns.size() == 1) choice.times = only_time_column(choice.columns[0].first);
        if (wanted_.with_row_labels && choice.columns[0].first > 0 && (has_index() || kind(0) == FieldKind::text) &&
            std::ranges::count(choice.columns, 0, [](const auto& column) { return column.first; }) == 0)
            choice.row_labels = 0;
        return choice;
    }

private:
    [[nodiscard]] FieldKind kind(std::size_t column) const { return table_.heads[column].kind; }
    [[nodiscard]] bool is_single() const { return wanted_.forms.size() == 1 && wanted_.forms[0].size() == 1; }

    [[nodiscard]] bool has_index() const {
        const std::string first = folded(headings_[0]);
        return table_.has_header && headings_.size() > 1 &&
               (first.empty() || first == "index" || first == "unnamed: 0");
    }

    [[nodiscard]] std::string choices() const {
        return fmt::format("a position from 1 to {}{}", headings_.size(),
                           table_.has_header ? ", or one of: " + abridged(joined(headings_), 600) : "");
    }

    [[nodiscard]] std::size_t place_of(const Value& column) const {
        const auto* position = column.as<std::int64_t>();
        if (position != nullptr && *position >= 1 && std::cmp_less_equal(*position, headings_.size()))
            return static_cast<std::size_t>(*position - 1);
        const std::string name = column.as<std::string>() != nullptr ? *column.as<std::string>() : to_toml(column);
        const Positions found = table_.has_header ? headings_matching(name, headings_) : Positions();
        if (found.size() == 1) return found[0];
        if (found.size() > 1)
            throw InputError(fmt::format("two columns are named `{}`", abridged(name)), "Give its position, from 1.");
        throw InputError(fmt::format("there is no column `{}`", abridged(name)),
                         suggestion(name, headings_) + "Give " + choices() + ".");
    }

    /// Every column of the matrix gets the role of the single wanted column, if there is one.
    [[nodiscard]] ColumnChoice as_matrix(const Positions& places) const {
        ColumnChoice choice;
        for (const std::size_t place : places)
            choice.columns.emplace_back(place, is_single() ? wanted_.forms[0][0] : WantedColumn());
        return choice;
    }

    static ColumnChoice as_form(const Positions& places, const Form& form) {
        ColumnChoice choice{.is_table = form.size() > 1, .lacks_last = places.size() < form.size()};
        for (std::size_t k = 0; k < places.size(); ++k) choice.columns.emplace_back(places[k], form[k]);
        return choice;
    }

    [[noreturn]] void refuse_count(std::size_t count, bool were_named) const {
        if (is_single())
            throw InputError(fmt::format("it has {} columns, but one is expected", count),
                             "Write { file = …, column = … }, with " + choices() + ".");
        std::vector<std::string> forms;
        for (const Form& form : wanted_.forms) forms.push_back(fmt::format("{} ({})", form.size(), described(form)));
        throw InputError(
            fmt::format("{} {} column{}", were_named ? "`columns` names" : "it has", count, count == 1 ? "" : "s"),
            fmt::format("Give {}. Pick them with `columns`, each by {}.", joined(forms, " or "), choices()));
    }

    [[nodiscard]] ColumnChoice choose_explicit() const {
        Positions places;
        for (const Value& column : source_.columns) places.push_back(place_of(column));
        if (const Form* form = form_of_width(wanted_, places.size())) return as_form(places, *form);
        if (!wanted_.forms.empty() && !wanted_.or_matrix) refuse_count(places.size(), true);
        return as_matrix(places);
    }

    ColumnChoice choose_automatically() {
        for (std::size_t k = has_index() ? 1 : 0; k < headings_.size(); ++k) {
            if (!table_.heads[k].continues_date) usable_.push_back(k);
        }
        if (usable_.empty()) usable_ = {0};
        if (has_index() && kind(0) != FieldKind::time)
            notes_.emplace_back("skipped the first column, which is an index");
        for (const Form& form : wanted_.forms) {
            if (const auto places = named(form)) return as_form(*places, form);
        }
        if (wanted_.forms.empty() || is_single()) return choose_uniform_columns();
        while (usable_.size() > 1 &&
               (kind(usable_.back()) == FieldKind::text || kind(usable_.back()) == FieldKind::missing))
            usable_.pop_back();
        const Form* form = form_of_width(wanted_, usable_.size());
        if (form == nullptr && usable_.size() == 1 && !table_.has_header)
            return as_matrix(usable_);  // One point, written as a column.
        if (form == nullptr) refuse_count(usable_.size(), false);
        for (std::size_t k = 0; k < usable_.size(); ++k) refuse_misplaced_name(usable_[k], (*form)[k], *form);
        return as_form(usable_, *form);
    }

    /// Chooses a matrix, or a single column that lacks the wanted name.
    ColumnChoice choose_uniform_columns() {
        if (wanted_.with_times && usable_.size() == 1 && kind(usable_[0]) == FieldKind::time)
            throw InputError("it has time stamps, and no column of numbers",
                             "If the times are the series, name their `column`.");
        if (is_single() && usable_.size() == 1)
            refuse_misplaced_name(usable_[0], wanted_.forms[0][0], wanted_.forms[0]);
        if (wanted_.is_one_column() && usable_.size() > 1 && (!table_.is_one_row || table_.has_header)) {
            const WantedColumn& column = wanted_.forms[0][0];
            const auto of_kind = [&](FieldKind sought) {
                Positions found;
                std::ranges::copy_if(usable_, std::back_inserter(found),
                                     [&](std::size_t k) { return kind(k) == sought; });
                return found;
            };
            const Positions found =
                of_kind(column.type == WantedColumn::Type::time ? FieldKind::time : FieldKind::number);
            if (found.size() != 1 || column.type == WantedColumn::Type::label) refuse_count(usable_.size(), false);
            refuse_misplaced_name(found[0], column, wanted_.forms[0]);
            return as_matrix(found);
        }
        if (usable_.size() > 1 && kind(usable_[0]) == FieldKind::text) {
            notes_.push_back(fmt::format("skipped column {}, which holds text", usable_[0] + 1));
            usable_.erase(usable_.begin());
        }
        return as_matrix(usable_);
    }

    /// Empty unless the header has every column that the layout names, and exactly as many others as it leaves unnamed.
    [[nodiscard]] std::optional<Positions> named(const Form& form) const {
        if (!table_.has_header || form[0].name.empty()) return std::nullopt;
        Positions places, others = usable_;
        std::optional<std::string> twice;
        for (const WantedColumn& column : form) {
            const Positions found = places_named(column);
            if (found.empty() && column.zero_if_absent) break;
            if (found.empty() && !column.name.empty()) return std::nullopt;
            if (found.size() > 1)
                twice = fmt::format("`{}` and `{}` could both be {}", abridged(headings_[found[0]]),
                                    abridged(headings_[found[1]]), column.name);
            places.push_back(found.empty() ? SIZE_MAX : found[0]);
            std::erase(others, places.back());
        }
        if (const auto open = std::ranges::count(places, SIZE_MAX); open > 0) {
            std::erase_if(others, [&](std::size_t k) { return kind(k) != FieldKind::number; });
            if (std::ssize(others) != open) return std::nullopt;
            for (const std::size_t other : std::exchange(others, {})) *std::ranges::find(places, SIZE_MAX) = other;
        }
        // An unmatched column may be the one that seems absent (`elevation` may be the height). Only its position could
        // show that.
        const bool may_have_more =
            places.size() < wanted_.forms[0].size() && usable_.size() == wanted_.forms[0].size() && !others.empty() &&
            others[0] == usable_.back() && kind(others[0]) == FieldKind::number && !is_usual(headings_[others[0]]);
        if (may_have_more && wanted_.is_strict)
            throw InputError(
                fmt::format("`{}` may or may not be {}", abridged(headings_[others[0]]), wanted_.forms[0].back().name),
                "Pick the columns with `columns`, in the order " + described(wanted_.forms[0]) + ".");
        if (twice) throw InputError(*twice, "Pick with `columns`, in the order " + described(form) + ".");
        for (const std::size_t other : others) refuse_unused_column(other);
        return places;
    }

    /// An exact name takes precedence over a synonym. A time-of-day column stands for the date column before it.
    [[nodiscard]] Positions places_named(const WantedColumn& column) const {
        Positions own, synonymous;
        for (std::size_t k = has_index() ? 1 : 0; k < headings_.size(); ++k) {
            if (!is_heading_of(headings_[k], column)) continue;
            (is_heading_of(headings_[k], {column.name, column.unit}) ? own : synonymous)
                .push_back(table_.heads[k].continues_date ? k - 1 : k);
        }
        Positions& best = own.empty() ? synonymous : own;
        if (best.size() > 1 && std::ranges::count(headings_, column.name) == 1)
            std::erase_if(best, [&](std::size_t k) { return headings_[k] != column.name; });
        return best;
    }

    static bool is_usual(const std::string& heading) {
        return std::ranges::any_of(
                   usual_column_names(),
                   [&](const std::string& name) { return !headings_matching(name, {heading}).empty(); }) &&
               headings_matching("elevation", {heading}).empty();
    }

    void refuse_unused_column(std::size_t place) const {
        for (const auto& [column, advice] : wanted_.not_left_over) {
            if (is_heading_of(headings_[place], column) ||
                (column.type == WantedColumn::Type::time && kind(place) == FieldKind::time))
                throw InputError(fmt::format("the column `{}` would be left unused", abridged(headings_[place])),
                                 advice);
        }
    }

    void refuse_misplaced_name(std::size_t place, const WantedColumn& own, const Form& form) const {
        const std::string& heading = headings_[place];
        if (heading.empty() || is_heading_of(heading, own)) return;
        const auto names_it = [&](const WantedColumn& other) { return is_heading_of(heading, other); };
        const auto has_it = [&](const Form& other) { return std::ranges::any_of(other, names_it); };
        const bool is_misplaced = wanted_.is_strict
                                      ? is_usual(heading) || !headings_matching("elevation", {heading}).empty()
                                      : form.size() > 1 && !own.name.empty() && names_it(column_named("dimension"));
        const bool fills_open_place = own.name.empty() && form.size() > 1 && !has_it(form);
        if (!fills_open_place && (is_misplaced || std::ranges::any_of(wanted_.forms, has_it)))
            throw InputError(
                fmt::format("`{}` is in the position where {} is expected", abridged(heading),
                            own.name.empty() ? "another column" : own.name),
                fmt::format("Give the columns {}. Pick them with `columns`, each by {}.", described(form), choices()));
    }

    [[nodiscard]] std::optional<std::size_t> only_time_column(std::size_t series) const {
        Positions found;
        for (std::size_t k = 0; k < headings_.size(); ++k) {
            const bool is_series = k == series || (k + 1 == series && table_.heads[series].continues_date);
            if (kind(k) == FieldKind::time && !table_.heads[k].continues_date && !is_series) found.push_back(k);
        }
        return found.size() == 1 ? std::optional(found[0]) : std::nullopt;
    }

    const SourceTable& table_;
    const DataSource& source_;
    const WantedColumns& wanted_;
    std::vector<std::string>& notes_;
    std::vector<std::string> headings_;
    Positions usable_;  ///< All columns except an index and the time-of-day halves of time stamps.
};

}  // namespace

const std::vector<WantedColumn>* form_of_width(const WantedColumns& wanted, std::size_t width) {
    const auto found = std::ranges::find_if(wanted.forms, [&](const Form& form) {
        return form.size() == width || (form.size() == width + 1 && form.back().zero_if_absent);
    });
    return found == wanted.forms.end() ? nullptr : &*found;
}

ColumnChoice choose_columns(const SourceTable& table, const DataSource& source, std::vector<std::string>& notes) {
    return ColumnChooser(table, source, notes).choose();
}

}  // namespace orrery
