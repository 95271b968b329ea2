#include <bit>

#include "models/assignment/algorithms.hpp"
#include "models/assignment/device/transfers.hpp"
#include "models/assignment/pairs/primal_dual.hpp"

namespace orrery::assignment {
namespace {

enum Pass : std::uint8_t { reopen, reopen_and_forget, scan, bid, award };

/// All subproblems as one block-diagonal table. The host finishes from the resulting prices, so float32 is enough.
struct BlockDiagonal {
    explicit BlockDiagonal(const std::vector<Subproblem*>& parts) {
        for (const Subproblem* part : parts) {
            const CostTable& table = *part->instance.table;
            const double range = scale_of(table), scale = scales.emplace_back(range > 0 ? range : 1);
            for (std::size_t row = 0; row < table.rows(); ++row) {
                const std::span own(table.costs() + table.first(row), table.costs() + table.first(row + 1));
                const double least = own.empty() ? 0 : std::ranges::min(own);
                for (std::size_t k = 0; k < own.size(); ++k) {
                    columns.push_back(static_cast<Index>(column_count +
                                                         (table.is_dense() ? k : table.indices[table.first(row) + k])));
                    costs.push_back(static_cast<float>(std::min((own[k] - least) / scale, 1e6)));
                }
                starts.push_back(static_cast<Index>(costs.size()));
                unassigned_value.push_back(
                    static_cast<float>(std::clamp((part->instance.cost_limit - least) / scale, -1.0, 1e7)));
            }
            column_count += table.shape[1];
            has_spare_columns =
                has_spare_columns || table.shape[1] > table.rows() || std::isfinite(part->instance.cost_limit);
        }
    }

    std::vector<Index> starts{0}, columns;
    std::vector<float> costs, unassigned_value;
    std::vector<double> scales;
    std::size_t column_count = 0;
    bool has_spare_columns = false;
};

}  // namespace

void run_auction_on_device(const std::vector<Subproblem*>& parts, const Target& target,
                           const ProgressCallback& on_progress) {
    const BlockDiagonal all(parts);
    if (all.costs.empty()) return;
    Stream& stream = *target.stream;
    const std::size_t rows = all.unassigned_value.size(), lanes = all.costs.size() >= 64 * rows ? 32 : 4;
    KernelSource source{.precision = Precision::float32};
    source.define("LANES", lanes)
        .define("REOPEN", reopen)
        .define("REOPEN_AND_FORGET", reopen_and_forget)
        .define("SCAN", scan)
        .define("BID", bid);
    KernelPasses passes(target, source, "models/assignment/device/auction.kernel");
    const Buffer prices = uploaded(stream, std::vector<float>(all.column_count)), partners = stream.allocate(4 * rows),
                 bids = stream.allocate(4);
    passes.arguments = {{"starts", uploaded(stream, all.starts)},
                        {"columns", uploaded(stream, all.columns)},
                        {"costs", uploaded(stream, all.costs)},
                        {"unassigned_value", uploaded(stream, all.unassigned_value)},
                        {"prices", prices},
                        {"owners", stream.allocate(4 * all.column_count)},
                        {"partners", partners},
                        {"lane_best", stream.allocate(8 * rows * lanes)},
                        {"wanted", stream.allocate(4 * rows * lanes)},
                        {"keys", stream.allocate(4 * all.column_count)},
                        {"bids", bids},
                        {"row_count", rows},
                        {"column_count", all.column_count},
                        {"row_mask", std::bit_ceil(rows + 1) - 1}};

    constexpr int rounds_per_check = 8, max_checks = 100;
    for (const float increment : {0.5F, 0.1F, 0.02F, 0.004F}) {
        const auto launch = [&](Pass pass, std::size_t threads) {
            passes.launch(threads, {{"increment_bits", std::size_t{std::bit_cast<Index>(increment)}},
                                    {"pass", std::size_t{pass}}});
        };
        launch(all.has_spare_columns && increment < 0.5F ? reopen_and_forget : reopen,
               std::max(rows, all.column_count));
        // The last few rows would outbid each other one round at a time, so the host finishes them.
        for (std::size_t bidders = rows, check = 0; bidders > rows / 128 && check < max_checks; ++check) {
            for (int round = 0; round < rounds_per_check; ++round) {
                launch(scan, std::max(rows * lanes, all.column_count));
                launch(bid, rows);
                launch(award, all.column_count);
            }
            bidders = downloaded<Index>(stream, bids)[0];
            if (on_progress) on_progress(bidders);
        }
    }

    const auto found_prices = downloaded<float>(stream, prices);
    const auto found_partners = downloaded<Index>(stream, partners);
    for (std::size_t k = 0, row = 0, first_column = 0; k < parts.size(); ++k) {
        Subproblem& part = *parts[k];
        for (std::size_t column = 0; column < part.instance.table->shape[1]; ++column)
            part.prices.push_back(all.scales[k] * found_prices[first_column + column]);
        for (; part.partners.size() < part.instance.table->rows(); ++row)
            part.partners.push_back(found_partners[row] < all.column_count
                                        ? static_cast<Index>(found_partners[row] - first_column)
                                        : no_index);
        first_column += part.prices.size();
    }
}

}  // namespace orrery::assignment
