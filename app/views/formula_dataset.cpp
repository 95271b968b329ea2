#include "app/views/formula_dataset.hpp"

#include "app/analysis/lines.hpp"
#include "app/analysis/stored.hpp"

namespace orrery {
namespace {

Derived derived_from(const analysis::Operand& expression, const std::string& name,
                     std::shared_ptr<const analysis::Source> source) {
    const Dataset dataset = analysis::dataset_of(*expression, name);
    return {dataset, [=, source = std::move(source)](const ResultReader& /*result*/, Slab slab) {
                if (slab[0].first == live_frame) slab[0].first = dataset.shape[0] - 1;
                Slab around = slab;
                for (std::size_t d = 0; d < slab.size(); ++d) {
                    around[d] = {slab[d].first, slab[d].count == 0 ? 0 : (slab[d].count - 1) * slab[d].step + 1};
                    slab[d].first = 0;
                }
                Array values(dataset.element, shape_of(around));
                const auto keep = [&](std::size_t first, std::span<const std::byte> bytes) {
                    std::ranges::copy(bytes, &values.bytes[first * bytes_of(dataset.element)]);
                };
                analysis::write_blocks(*expression, dataset.scalar ? Slab() : around, keep);
                return sliced(values, slab);
            }};
}

}  // namespace

std::shared_ptr<const Result> with_formula(const std::shared_ptr<const Result>& result, const std::string& formula) {
    auto catalogue = std::make_shared<Catalogue>(result->catalogue());
    const auto source = std::make_shared<const analysis::Source>(stored_source(
        catalogue->tree, catalogue->datasets, result->counts(),
        [result](const std::string& name, const Slab& slab) { return result->read_as_stored(name, slab); }));
    analysis::Formulas formulas(*source, {});
    const analysis::Operand value = formulas.of(formula);
    for (const analysis::Dimension& dimension : value->dimensions) {
        if (dimension.scale.ends_with(analysis::conjugate_suffix) && result->find(dimension.scale) == nullptr)
            catalogue->presentation.derived.push_back(
                derived_from(formulas.named(dimension.scale), dimension.scale, source));
    }
    catalogue->presentation.derived.push_back(derived_from(value, formula, source));
    catalogue->complete();
    return std::make_shared<const Result>(catalogue, result->path(), result->counts());
}

}  // namespace orrery
