#include "models/assignment/pairs/side.hpp"

#include <bit>

#include "compute/cpu/dispatch.hpp"

namespace orrery::assignment {

ORRERY_IN_EACH_INSTRUCTION_SET(std::remove_pointer_t<RowScan> scan_row)

Side::Side(std::size_t members, double lowest_price)
    : floor(lowest_price), price(members), cost(members), partner(members, no_index), scan_(ORRERY_CHOSEN(scan_row)) {}

EntryList Side::all_entries(Index member) const {
    if (table->is_dense()) return {table->costs() + member * table->shape[1], nullptr, table->shape[1]};
    const std::size_t first = table->starts[member];
    return {table->costs() + first, table->indices.data() + first, table->starts[member + 1] - first};
}

EntryList Side::shortlist(Index member, const Side& other) {
    if (lists_.empty() || lists_[member].edition != edition_) return fresh_shortlist(member, other);
    const Shortlist& list = lists_[member];
    visits += list.count;
    return {list.costs.data(), list.others.data(), list.count, list.rest};
}

EntryList Side::fresh_shortlist(Index member, const Side& other) {
    const EntryList all = all_entries(member);
    visits += all.count;
    if (all.count <= longest_unlisted) return all;
    lists_.resize(size());
    values_.resize(std::max(values_.size(), all.count));
    std::array<double, scan_lanes> least{};
    // A threshold from the lane minima. Only the lanes below it are scanned again.
    const double threshold =
        scan_(all.costs, all.others, other.price.data(), all.count, listed * 3 / 4, values_.data(), least.data());
    Shortlist& list = lists_[member] = {.rest = threshold, .edition = edition_};
    std::array<double, listed> values{};
    std::uint64_t lanes = 0;
    for (std::size_t lane = 0; lane < scan_lanes; ++lane) lanes |= std::uint64_t{least[lane] <= threshold} << lane;
    // Members start at different lanes, so that with tied entries they do not all shortlist the same few.
    for (lanes = std::rotr(lanes, static_cast<int>(member % scan_lanes)); lanes != 0; lanes &= lanes - 1) {
        const std::size_t lane = (static_cast<std::size_t>(std::countr_zero(lanes)) + member) % scan_lanes;
        for (std::size_t k = lane; least[lane] <= list.rest && k < all.count; k += scan_lanes) {
            if (values_[k] > list.rest) continue;
            std::size_t place = list.count;
            if (place == listed) {
                place = static_cast<std::size_t>(std::ranges::max_element(values) - values.begin());
                list.rest = std::min(list.rest, std::max(values[place], values_[k]));
                if (values_[k] >= values[place]) continue;
            } else {
                ++list.count;
            }
            values[place] = values_[k];
            list.costs[place] = all.costs[k];
            list.others[place] = all.other(k);
        }
    }
    return {list.costs.data(), list.others.data(), list.count, list.rest};
}

BestTwo Side::best_two(Index member, const Side& other) {
    const auto among = [&](const EntryList& entries) {
        BestTwo best;
        std::size_t place = 0;
        for (std::size_t k = 0; k < entries.count; ++k) {
            const double value = entries.costs[k] + other.price[entries.other(k)];
            best.second = std::min(best.second, std::max(value, best.value));
            place = value < best.value ? k : place;
            best.value = std::min(best.value, value);
        }
        for (std::size_t k = place; best.second == best.value && k < entries.count; ++k) {
            if (other.partner[entries.other(k)] != no_index ||
                entries.costs[k] + other.price[entries.other(k)] != best.value)
                continue;
            place = k;
            break;
        }
        if (entries.count > 0) best = {best.value, best.second, entries.costs[place], entries.other(place)};
        return best;
    };
    const EntryList entries = shortlist(member, other);
    const BestTwo best = among(entries);
    return best.second <= entries.rest ? best : among(fresh_shortlist(member, other));
}

double Side::min_value(Index member, const Side& other) const {
    const EntryList all = all_entries(member);
    double lowest = HUGE_VAL;
    if (all.count <= longest_unlisted) {
        for (std::size_t k = 0; k < all.count; ++k) lowest = std::min(lowest, all.costs[k] + other.price[all.other(k)]);
        return lowest;
    }
    if (all.others == nullptr) return chosen_dense_loops().least_value(all.costs, other.price.data(), all.count);
    thread_local std::vector<double> values;
    values.resize(std::max(values.size(), all.count));
    std::array<double, scan_lanes> least{};
    return scan_(all.costs, all.others, other.price.data(), all.count, 0, values.data(), least.data());
}

}  // namespace orrery::assignment
