#include "models/step_functions/setup.hpp"

#include <fmt/format.h>

#include "compute/base/text.hpp"

namespace orrery::step_functions {
namespace {

std::vector<double> list_of(const Setting& key) {
    if (!key.given) return {};
    const ArrayView& array = *key.data();
    if (array.size() == 0) key.refuse("the list is empty", "Add values, or remove the key.");
    if (std::ranges::max(array.shape) != array.size())
        key.refuse("the data have the shape " + format_shape(array.shape), "Give one row or one column.");
    std::vector<double> numbers(key.reals().begin(), key.reals().end());
    for (std::size_t k = 0; k < numbers.size(); ++k) {
        if (!std::isfinite(numbers[k]))
            key.refuse(fmt::format("row {} is {}", k + 1, std::isnan(numbers[k]) ? "NaN or missing" : "infinite"),
                       "Give finite numbers.");
    }
    return numbers;
}

std::vector<std::int64_t> labels_of(const Setting& key, std::size_t functions) {
    std::vector<std::int64_t> labels;
    for (const double label : list_of(key)) {
        if (label != std::floor(label) || std::abs(label) >= 0x1p53)
            key.refuse(fmt::format("{} in row {} is not a whole number below 2^53", label, labels.size() + 1),
                       "Number the groups, or name them.");
        labels.push_back(static_cast<std::int64_t>(label));
    }
    if (key.given && labels.size() != functions)
        key.refuse(
            fmt::format("there are {} labels for {} functions", labels.size(), functions),
            "Give one for each function: source after source, in increasing order of id, or for text ids as they "
            "first appear.");
    return labels;
}

Domain domain_of(const Setting& key) {
    if (key.items.size() != 2) key.refuse(fmt::format("the domain has {} numbers", key.items.size()), "Give [a, b].");
    const Domain domain{key.items[0].number(), key.items[1].number()};
    if (domain.start >= domain.end)
        key.refuse(fmt::format("the domain from {} to {} is empty", domain.start, domain.end),
                   "Give the lower end first.");
    return domain;
}

void check_outputs(const Setup& setup, const Setting& keys) {
    const bool has_distances = setup.matrix_name == "distance";
    const std::string use_distances = "Set matrix = \"distance\", or remove this key.";
    if (setup.layout == Layout::condensed && (!has_distances || setup.against))
        keys["layout"].refuse("`condensed` applies only to distances within one collection",
                              setup.against ? "Use `square`, or remove `against`." : use_distances);
    if (setup.has_matrix() && setup.layout == Layout::none && setup.neighbours == 0)
        keys["layout"].refuse("the run would compute a matrix and keep nothing of it",
                              "Choose another layout, ask for `neighbors`, or set matrix = \"none\".");

    const std::size_t candidates = setup.columns().count - (setup.against ? 0 : 1);
    if (setup.neighbours > 0 && !has_distances) keys["neighbors"].refuse("neighbours need distances", use_distances);
    if (setup.neighbours > candidates)
        keys["neighbors"].refuse(
            fmt::format("there are only {} candidates for {} neighbours", candidates, setup.neighbours),
            "Ask for fewer.");

    if (setup.embedding == 0) return;
    const Setting& embedding = keys["embedding"];
    if (setup.embedding == 1) embedding.refuse("an embedding has 2 or 3 dimensions", "Give 2 or 3, or 0 for none.");
    if (!has_distances) embedding.refuse("an embedding needs distances", use_distances);
    if (setup.against)
        embedding.refuse("an embedding needs the distances within one collection", "Remove it, or `against`.");
    if (setup.layout == Layout::none)
        embedding.refuse("an embedding needs a stored matrix", "Set layout = \"condensed\".");
    if (setup.embedding >= setup.functions.count)
        embedding.refuse(
            fmt::format("{} dimensions need more than {} functions", setup.embedding, setup.functions.count),
            "Add functions, or lower `embedding`.");
}

}  // namespace

Groups::Groups(std::vector<std::int64_t> of_functions) : label_of(std::move(of_functions)) {
    std::map<std::int64_t, std::vector<std::size_t>> found;
    for (std::size_t function = 0; function < label_of.size(); ++function)
        found[label_of[function]].push_back(function);
    for (auto& [label, own] : found) {
        labels.push_back(label);
        members.push_back(std::move(own));
    }
}

std::vector<std::size_t> Groups::order() const {
    std::vector<std::size_t> all;
    for (const auto& own : members) all.insert(all.end(), own.begin(), own.end());
    return all;
}

Setup::Setup(const Setting& keys, const Parameters& parameters)
    : functions(keys["functions"], parameters),
      matrix_name(keys["matrix"].text() == "none" ? "" : keys["matrix"].text()),
      p(keys["p"].number()),
      domain(domain_of(keys["domain"])),
      layout(keys["layout"].text() == "square" ? Layout::square
                                               : (keys["layout"].text() == "none" ? Layout::none : Layout::condensed)),
      neighbours(keys["neighbors"].count()),
      embedding(keys["embedding"].count()),
      labels(labels_of(keys["labels"], functions.count)),
      statistics(keys["statistics"].flag()),
      evaluate_at(list_of(keys["evaluate_at"])),
      functions_place(keys["functions"].place),
      layout_place(keys["layout"].place),
      embedding_place(keys["embedding"].place) {
    if (const ColumnInfo& groups = keys["labels"].info().column(0); groups.is_text) {
        for (const auto& [number, name] : groups.labels) group_names.push_back(name);
    }
    if (!keys["against"].items.empty()) against.emplace(keys["against"], parameters);
    if (keys["block_size"].given) given_block_size = keys["block_size"].count();
    check_outputs(*this, keys);
}

std::vector<double> Setup::statistics_times() const {
    if (!evaluate_at.empty()) return evaluate_at;
    std::vector<double> times = functions.collection().times;
    std::ranges::sort(times);
    times.erase(std::ranges::unique(times).begin(), times.end());
    return times;
}

// Aims at a few dozen tiles, each small enough to hold in memory and to finish quickly.
std::size_t Setup::block_size() const {
    constexpr std::size_t unit = 128, largest = 2048;
    if (given_block_size) return std::min(*given_block_size, 2 * largest);
    const auto rows = static_cast<double>(functions.count), others = static_cast<double>(columns().count);
    const double steps_per_pair = functions.max_steps / rows + columns().max_steps / others + 1;
    const double side = std::min(std::sqrt(rows * others) / 12, std::sqrt(4e9 / steps_per_pair));
    return std::clamp(round_up(static_cast<std::size_t>(side), unit), unit, largest);
}

}  // namespace orrery::step_functions
