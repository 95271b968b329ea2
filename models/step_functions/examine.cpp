#include <fmt/format.h>

#include "models/step_functions/matrix/rounding.hpp"

namespace orrery::step_functions {
namespace {

/// How many functions have each final value.
std::map<double, std::size_t> tails_of(const Collection& functions) {
    std::map<double, std::size_t> tails;
    for (std::size_t k = 0; k < functions.size(); ++k)
        ++tails[functions[k].values.empty() ? 0 : functions[k].values.back()];
    return tails;
}

/// The number of infinite entries in the stored matrix, or in the square one if none is stored.
std::size_t infinite_entries(const Setup& setup) {
    if (!setup.has_matrix() || std::isfinite(setup.domain.end)) return 0;
    const std::size_t n = setup.functions.count, m = setup.columns().count;
    auto rows = tails_of(setup.functions.collection()),
         columns = setup.against ? tails_of(setup.against->collection()) : rows;
    if (setup.is_inner_product()) return (n - rows[0]) * (m - columns[0]);
    if (std::isinf(setup.p)) return 0;
    std::size_t unlike = n * m;
    for (const auto& [tail, count] : rows) unlike -= count * columns[tail];
    return setup.layout == Layout::condensed ? unlike / 2 : unlike;
}

void examine_functions(const Setup& setup, const Sources& sources, const std::string& key, Remarks& remarks) {
    std::ranges::copy(sources.warnings, std::back_inserter(remarks.warnings));
    const Collection& functions = sources.collection();
    std::vector<std::size_t> vanishing;
    for (std::size_t k = 0; k < functions.size(); ++k) {
        if (functions[k].within(setup.domain).times.empty()) vanishing.push_back(k);
    }
    if (!vanishing.empty())
        remarks.warnings.push_back(fmt::format("{} of `{}` {} 0 on the whole domain; the first is id {} of source {}",
                                               vanishing.size(), key, vanishing.size() == 1 ? "is" : "are",
                                               functions.ids[vanishing[0]], functions.sources[vanishing[0]]));
}

}  // namespace

Remarks examine(const Setup& setup, Precision precision) {
    Remarks remarks;
    if (const std::size_t infinite = infinite_entries(setup); infinite > 0) {
        const std::string cause = fmt::format("{} entries of the matrix are infinite, because functions {}", infinite,
                                              setup.is_inner_product() ? "do not end at 0" : "end at different values");
        const std::string hint = "Give a finite `domain`, or for barcodes set `drop_infinite`";
        if (setup.embedding > 0)
            throw InputError("the embedding cannot be computed: " + cause, hint + ".", setup.embedding_place);
        remarks.warnings.push_back(cause + ". " + hint);
    }
    examine_functions(setup, setup.functions, "functions", remarks);
    if (setup.against) examine_functions(setup, *setup.against, "against", remarks);
    if (setup.has_matrix() && precision == Precision::float32) {
        if (const auto violation = float32_violation(setup)) remarks.violations.push_back(*violation);
    }
    return remarks;
}

}  // namespace orrery::step_functions
