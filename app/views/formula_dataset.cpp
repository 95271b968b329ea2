#include "app/views/formula_dataset.hpp"

#include <algorithm>
#include <mutex>
#include <ranges>
#include <utility>
#include "app/analysis/analysis.hpp"
#include "app/analysis/lines.hpp"

namespace orrery {
namespace {

/// Expressions refer to their source, and are not thread-safe.
struct SharedSource {
    explicit SharedSource(analysis::Source own) : source(std::move(own)) {}

    analysis::Source source;
    std::mutex mutex;
};

Array read_strided(const analysis::Expression& expression, const Dataset& dataset, Slab slab) {
    Slab around = slab;
    for (std::size_t d = 0; d < slab.size(); ++d) {
        around[d] = {slab[d].first, slab[d].count == 0 ? 0 : (slab[d].count - 1) * slab[d].step + 1};
        slab[d].first = 0;
    }
    Array values(dataset.element, shape_of(around));
    analysis::write_blocks(expression, dataset.scalar ? Slab() : around, [&](std::size_t first, auto bytes) {
        std::ranges::copy(bytes, &values.bytes[first * bytes_of(dataset.element)]);
    });
    if (values.shape != shape_of(slab)) values = sliced(values, slab);
    return values;
}

Derived derived_from(const analysis::Operand& expression, const std::string& name,
                     const std::shared_ptr<SharedSource>& shared) {
    const Dataset dataset = analysis::dataset_of(*expression, name);
    return {dataset, [=](const ResultReader& /*result*/, Slab slab) {
                if (count_of(dataset.shape) == 0) throw NoDataYet(name);
                if (slab[0].first == live_frame) slab[0].first = dataset.shape[0] - 1;
                const std::scoped_lock lock(shared->mutex);
                // Entries that a stride skips, such as whole frames, are not computed.
                return stacked(dataset.element, slab, slab[0].step > 1 && slab.size() > 1 ? 1 : 0,
                               [&](const Indices& at, const Slab& rest) {
                                   return without_leading(read_strided(*expression, dataset, within(at, rest)),
                                                          at.size());
                               });
            }};
}

}  // namespace

analysis::Source source_of(const std::shared_ptr<const Result>& run) {
    std::vector<Dataset> datasets;
    for (const std::string& name : run->names()) {
        Dataset dataset = run->dataset(name);
        if (std::ranges::count(dataset.shape | std::views::drop(1), 0) > 0) continue;  // Its length varies.
        dataset.shape = run->shape(name);
        dataset.open_ended = false;
        datasets.push_back(std::move(dataset));
    }
    analysis::Source source = source_for(run->catalogue().tree, run->catalogue().parameters, std::move(datasets));
    source.read = [run](const std::string& name, const Slab& slab) { return run->read(name, slab); };
    return source;
}

std::vector<Derived> formula_datasets(analysis::Source source, const std::map<std::string, std::string>& entries,
                                      const std::string& name, const std::string& formula) {
    const auto shared = std::make_shared<SharedSource>(std::move(source));
    analysis::Formulas formulas(shared->source, entries);
    const analysis::Operand value = entries.contains(name) ? formulas.named(name) : cached(formulas.of(formula));
    std::vector<Derived> made;
    for (const analysis::Dimension& dimension : value->dimensions) {
        if (dimension.scale.ends_with(analysis::conjugate_suffix) &&
            !has_dataset(shared->source.datasets, dimension.scale))
            made.push_back(derived_from(formulas.named(dimension.scale), dimension.scale, shared));
    }
    made.push_back(derived_from(value, name, shared));
    return made;
}

}  // namespace orrery
