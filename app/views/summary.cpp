#include "app/views/summary.hpp"

#include <algorithm>
#include <cmath>
#include "app/analysis/analysis.hpp"
#include "app/project/project.hpp"
#include "app/views/formula_dataset.hpp"
#include "app/views/study/study_result.hpp"

namespace orrery {
namespace {

constexpr std::size_t max_summary_values = 8;

void add_best_values(const Result& fit, std::vector<SummaryRow>& rows) {
    for (std::size_t k = 0; const auto& [key, value] : fitted_values(fit))
        rows.push_back({key, key, best_values_of(fit).headings[k++].units, {*value.as<double>()}});
}

void add_headlines(const std::shared_ptr<const Result>& run, std::vector<SummaryRow>& rows) {
    const analysis::Source source = source_of(run);
    analysis::Formulas formulas(source, {});
    std::vector<Headline> headlines = model_named_in(run->catalogue().tree)->headlines;
    std::ranges::copy(run->presentation().headlines, std::back_inserter(headlines));
    for (const auto& [name, label, formula] : headlines) {
        if (run->catalogue().tree.find(KeyPath{"analysis", name}) != nullptr) continue;
        try {
            const analysis::Operand value = formulas.of(formula);
            if (count_of(value->shape()) > max_summary_values) continue;
            const std::vector<double> values = value->read_all().re;
            if (!std::ranges::all_of(values, [](double one) { return std::isnan(one); }))
                rows.push_back({name, label, value->units, values});
        } catch (const InputError&) {
            continue;  // This run lacks what it needs.
        }
    }
}

void add_entry(const Result& run, const Dataset& entry, std::vector<SummaryRow>& rows) {
    if (count_of(run.shape(entry.name)) == 0) return;
    Array values({1}, std::vector<double>{NAN});
    try {
        values = run.read_all(entry.name);
    } catch (const NoDataYet&) {
        return;
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): it stays NaN, as when it fails in a run.
    }
    const std::string name = entry.name + (is_complex(values.element) ? "_real" : "");
    rows.push_back({name, name, entry.units, to_doubles(values)});
    if (is_complex(values.element))
        rows.push_back({entry.name + "_imag", entry.name + "_imag", entry.units, to_doubles(values, true)});
}

}  // namespace

bool is_in_summary(const Dataset& entry) {
    const bool has_axis = std::ranges::any_of(entry.scales, [](const std::string& scale) { return !scale.empty(); });
    return !entry.open_ended && count_of(entry.shape) <= (has_axis ? 1 : max_summary_values);
}

std::vector<SummaryRow> summary_of(const std::shared_ptr<const Result>& run) {
    const auto held = run->path().empty() ? nullptr : hold_result_open(run->path());
    std::vector<SummaryRow> rows;
    if (run->study() && run->study()->catalogue().kind == Catalogue::Kind::fit) add_best_values(*run->study(), rows);
    add_headlines(run, rows);
    for (const std::string& name : analysis_names(run->catalogue().tree)) {
        if (const Dataset* entry = run->find(name); entry != nullptr && is_in_summary(*entry))
            add_entry(*run, *entry, rows);
    }
    return rows;
}

}  // namespace orrery
