#include <bit>

#include "models/assignment/device/transfers.hpp"
#include "models/assignment/pairs/market.hpp"
#include "models/assignment/solvers.hpp"

namespace orrery::assignment {
namespace {

enum Pass : std::uint8_t { reopen, reopen_and_forget, scan, bid, award };

/// The parts along the diagonal of one table. The host finishes from the prices, so float32 is enough for them.
struct Joined {
    explicit Joined(const std::vector<Part*>& parts) {
        for (const Part* part : parts) {
            const CostTable& table = *part->task.table;
            const double spread = scale_of(table), scale = scales.emplace_back(spread > 0 ? spread : 1);
            for (std::size_t row = 0; row < table.rows(); ++row) {
                const std::span own(table.costs() + table.first(row), table.costs() + table.first(row + 1));
                const double least = own.empty() ? 0 : std::ranges::min(own);
                for (std::size_t k = 0; k < own.size(); ++k) {
                    columns.push_back(static_cast<Index>(column_count +
                                                         (table.is_dense() ? k : table.indices[table.first(row) + k])));
                    costs.push_back(static_cast<float>(std::min((own[k] - least) / scale, 1e6)));
                }
                starts.push_back(static_cast<Index>(costs.size()));
                staying_out.push_back(static_cast<float>(std::clamp((part->task.worth - least) / scale, -1.0, 1e7)));
            }
            column_count += table.shape[1];
            has_spare_columns = has_spare_columns || table.shape[1] > table.rows() || std::isfinite(part->task.worth);
        }
    }

    std::vector<Index> starts{0}, columns;
    std::vector<float> costs, staying_out;
    std::vector<double> scales;
    std::size_t column_count = 0;
    bool has_spare_columns = false;
};

}  // namespace

void hold_auction_on_device(const std::vector<Part*>& parts, const Target& target, const Watch& watch) {
    const Joined all(parts);
    if (all.costs.empty()) return;
    Stream& stream = *target.stream;
    const std::size_t rows = all.staying_out.size(), lanes = all.costs.size() >= 64 * rows ? 32 : 4;
    KernelSource source{.precision = Precision::float32};
    source.define("LANES", lanes)
        .define("REOPEN", reopen)
        .define("REOPEN_AND_FORGET", reopen_and_forget)
        .define("SCAN", scan)
        .define("BID", bid);
    Passes passes(target, source, "models/assignment/device/auction.kernel");
    const Buffer prices = sent(stream, std::vector<float>(all.column_count)), partners = stream.allocate(4 * rows),
                 bids = stream.allocate(4);
    passes.arguments = {{"starts", sent(stream, all.starts)},
                        {"columns", sent(stream, all.columns)},
                        {"costs", sent(stream, all.costs)},
                        {"staying_out", sent(stream, all.staying_out)},
                        {"prices", prices},
                        {"owners", stream.allocate(4 * all.column_count)},
                        {"partners", partners},
                        {"findings", stream.allocate(8 * rows * lanes)},
                        {"wanted", stream.allocate(4 * rows * lanes)},
                        {"keys", stream.allocate(4 * all.column_count)},
                        {"bids", bids},
                        {"row_count", rows},
                        {"column_count", all.column_count},
                        {"row_mask", std::bit_ceil(rows + 1) - 1}};

    constexpr int rounds_a_look = 8, most_looks = 100;
    for (const float increment : {0.5F, 0.1F, 0.02F, 0.004F}) {
        const auto launch = [&](Pass pass, std::size_t threads) {
            passes.launch(threads, {{"increment_bits", std::size_t{std::bit_cast<Index>(increment)}},
                                    {"pass", std::size_t{pass}}});
        };
        launch(all.has_spare_columns && increment < 0.5F ? reopen_and_forget : reopen,
               std::max(rows, all.column_count));
        // The last few rows would chase each other one bid a round.
        for (std::size_t bidders = rows, look = 0; bidders > rows / 128 && look < most_looks; ++look) {
            for (int round = 0; round < rounds_a_look; ++round) {
                launch(scan, std::max(rows * lanes, all.column_count));
                launch(bid, rows);
                launch(award, all.column_count);
            }
            bidders = fetched<Index>(stream, bids)[0];
            if (watch) watch(bidders);
        }
    }

    const auto found_prices = fetched<float>(stream, prices);
    const auto found_partners = fetched<Index>(stream, partners);
    for (std::size_t k = 0, row = 0, first_column = 0; k < parts.size(); ++k) {
        Part& part = *parts[k];
        for (std::size_t column = 0; column < part.task.table->shape[1]; ++column)
            part.prices.push_back(all.scales[k] * found_prices[first_column + column]);
        for (; part.partners.size() < part.task.table->rows(); ++row)
            part.partners.push_back(found_partners[row] < all.column_count
                                        ? static_cast<Index>(found_partners[row] - first_column)
                                        : nobody);
        first_column += part.prices.size();
    }
}

}  // namespace orrery::assignment
