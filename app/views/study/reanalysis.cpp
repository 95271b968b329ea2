#include "app/views/study/reanalysis.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <set>
#include <utility>
#include "app/analysis/analysis.hpp"
#include "app/analysis/lines.hpp"
#include "app/project/project.hpp"
#include "app/study/sweep/padding.hpp"
#include "app/study/sweep/sweep_layout.hpp"
#include "app/views/formula_dataset.hpp"
#include "app/views/study/study_result.hpp"
#include "app/views/study/swept_parameters.hpp"

namespace orrery {
namespace {

using Entries = std::map<std::string, std::string>;

/// Stored datasets alone, as the analysis at the end of a run has, and none that the entries replace.
analysis::Source stored_source(const std::shared_ptr<const Result>& run, const Entries& entries) {
    analysis::Source source = source_of(run);
    std::erase_if(source.datasets, [&](const Dataset& dataset) {
        return entries.contains(dataset.name) || !has_dataset(run->catalogue().datasets, dataset.name);
    });
    return source;
}

/// One formula at each point of a sweep.
class PointFormula {
public:
    PointFormula(std::shared_ptr<const Result> sweep, Entries entries, std::string name, std::string formula,
                 Dataset padded)
        : sweep_(std::move(sweep)),
          entries_(std::move(entries)),
          name_(std::move(name)),
          formula_(std::move(formula)),
          padded_(std::move(padded)) {}

    /// NaN where the point has no values. As its first index, `live_frame` stands for the point's own last entry.
    Array read(const Indices& point, Slab slab) {
        const std::scoped_lock lock(mutex_);
        Array nothing = padding(padded_.element, shape_of(slab));
        try {
            const Derived& own = of(point);
            if (slab[0].first == live_frame) slab[0].first = own.dataset.shape[0] - 1;
            for (std::size_t d = 0; d < slab.size(); ++d) {
                if (slab[d].first >= own.dataset.shape[d]) return nothing;
                slab[d].count = std::min(slab[d].count, divide_up(own.dataset.shape[d] - slab[d].first, slab[d].step));
            }
            return padded(own.read(*sweep_, slab), nothing);
        } catch (const InputError&) {
            return nothing;
        }
    }

private:
    const Derived& of(const Indices& point) {
        constexpr std::size_t max_each = 1U << 14U, max_in_all = 1U << 22U;
        if (const auto found = small_.find(point); found != small_.end()) return found->second;
        const auto run = bare_point(sweep_, point);
        if (run->counts().empty()) throw NoDataYet(padded_.name);
        const std::vector<Derived> made = formula_datasets(stored_source(run, entries_), entries_, name_, formula_);
        latest_ = *std::ranges::find(made, padded_.name, [](const Derived& one) { return one.dataset.name; });
        const std::size_t count = count_of(latest_.dataset.shape);
        if (count > max_each || count * small_.size() > max_in_all) return latest_;
        const Array all = latest_.read(*sweep_, whole(latest_.dataset.shape));
        return small_[point] = {latest_.dataset,
                                [all](const ResultReader&, const Slab& slab) { return sliced(all, slab); }};
    }

    std::shared_ptr<const Result> sweep_;
    Entries entries_;
    std::string name_, formula_;
    Dataset padded_;
    std::mutex mutex_;
    std::map<Indices, Derived> small_;
    Derived latest_;
};

std::vector<Derived> at_each_point(const std::shared_ptr<const Result>& sweep, const Entries& entries,
                                   const std::string& name, const std::string& formula) {
    const SweepLayout layout(sweep->catalogue().datasets);
    std::vector<Dataset> own = layout.own();
    std::erase_if(own, [&](const Dataset& dataset) { return entries.contains(dataset.name); });
    const Value& tree = sweep->catalogue().tree;
    std::vector<Derived> made =
        formula_datasets(source_for(tree, parameters_in(tree, sweep->path()), own), entries, name, formula);
    for (Derived& one : made) {
        one.read = [points = std::make_shared<PointFormula>(sweep, entries, name, formula, one.dataset),
                    leading = layout.points().size(),
                    element = one.dataset.element](const ResultReader&, const Slab& slab) {
            return stacked(element, slab, leading,
                           [&](const Indices& at, const Slab& rest) { return points->read(at, rest); });
        };
    }
    return made;
}

std::vector<Derived> computed_for(const std::shared_ptr<const Result>& result, const Entries& entries,
                                  const std::string& name, const std::string& formula) {
    if (result->catalogue().kind == Catalogue::Kind::sweep) return at_each_point(result, entries, name, formula);
    return formula_datasets(stored_source(as_shown(result, {}), entries), entries, name, formula);
}

/// NAME and `last_NAME`, as `present_sweep` gives them for a stored dataset.
void add_over_points(Catalogue& sweep, const Derived& own) {
    const Dataset& done = dataset_named(sweep.datasets, study_done);
    const auto leading = std::ssize(done.shape);
    Dataset all = own.dataset;
    if (std::exchange(all.scalar, false)) all.shape.clear();
    all.shape.insert(all.shape.begin(), done.shape.begin(), done.shape.end());
    all.scales = done.scales;
    Dataset last = all;
    last.name = "last_" + all.name;
    std::vector<Derived>& derived = sweep.presentation.derived;
    std::erase_if(derived,
                  [&](const Derived& old) { return old.dataset.name == all.name || old.dataset.name == last.name; });
    const auto read_last = [=](const ResultReader& result, Slab slab) {
        const Shape shape = shape_of(slab);
        slab.insert(slab.begin() + leading, {live_frame});
        Array values = own.read(result, slab);
        values.shape = shape;
        return values;
    };
    derived.push_back({all, own.dataset.scalar ? decltype(Derived::read)(read_last) : own.read});
    if (own.dataset.scalar) return;
    last.shape.erase(last.shape.begin() + leading);
    derived.push_back({last, read_last});
}

std::shared_ptr<const Result> with_recomputed(const Result& result, Catalogue catalogue,
                                              const std::vector<Derived>& made) {
    for (const Derived& one : made) {
        const auto is_same = [&](const Derived& other) { return other.dataset.name == one.dataset.name; };
        if (std::ranges::any_of(catalogue.recomputed, is_same)) continue;  // An axis that two entries share.
        catalogue.recomputed.push_back(one);
        if (catalogue.kind == Catalogue::Kind::sweep) add_over_points(catalogue, one);
        if (catalogue.kind == Catalogue::Kind::fit) catalogue.presentation.derived.push_back(one);
    }
    if (catalogue.kind == Catalogue::Kind::run) catalogue.present_model(result.path());
    catalogue.complete();
    return result.with(std::make_shared<const Catalogue>(std::move(catalogue)));
}

/// Writes the project's entries into the stored tree, and returns those that are no longer as they were stored.
Entries take_entries(const Value& project, Catalogue& stored) {
    std::set<std::string> changed;
    for (const std::string& name : analysis_names(project)) {
        const Value &now = *project.find(KeyPath{"analysis", name}),
                    *before = stored.tree.find(KeyPath{"analysis", name});
        const bool is_taken = before == nullptr && has_dataset(stored.datasets, name);
        if (is_taken || !is_identifier(name) || now.as<std::string>() == nullptr ||
            (before != nullptr && to_toml(*before) == to_toml(now)))
            continue;
        set_in(stored.tree, "analysis." + name, now);
        changed.insert(name);
    }
    if (changed.empty()) return {};
    add_dependents(*stored.tree.find("analysis"), changed);
    Entries entries;
    for (const std::string& name : analysis_names(stored.tree)) {
        const auto* formula = stored.tree.find(KeyPath{"analysis", name})->as<std::string>();
        if (formula != nullptr && (changed.contains(name) || !has_dataset(stored.datasets, name)))
            entries[name] = *formula;
    }
    return entries;
}

}  // namespace

std::shared_ptr<const Result> reanalysed(const std::shared_ptr<const Result>& result, const Value& project) {
    if (!result || project.find("analysis") == nullptr ||
        model_named_in(project) != model_named_in(result->catalogue().tree))
        return result;
    Catalogue catalogue = result->catalogue();
    const Entries entries = take_entries(project, catalogue);
    if (entries.empty()) return result;
    std::vector<Derived> made;
    for (const auto& [name, formula] : entries) {
        try {
            std::ranges::move(computed_for(result, entries, name, formula), std::back_inserter(made));
        } catch (const InputError& error) {
            made.push_back({{.name = name, .shape = {1}, .scales = {""}, .scalar = true},
                            [error](const ResultReader&, const Slab&) -> Array { throw InputError(error); }});
        }
    }
    return with_recomputed(*result, std::move(catalogue), made);
}

std::shared_ptr<const Result> with_formula(const std::shared_ptr<const Result>& result, const std::string& formula) {
    const bool is_sweep = result->catalogue().kind == Catalogue::Kind::sweep;
    return with_recomputed(*result, result->catalogue(),
                           is_sweep ? at_each_point(result, {}, formula, formula)
                                    : formula_datasets(source_of(as_shown(result, {})), {}, formula, formula));
}

}  // namespace orrery
