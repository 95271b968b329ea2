#include <bit>
#include <deque>

#include "compute/cpu/threads.hpp"
#include "models/assignment/algorithms.hpp"
#include "models/assignment/device/transfers.hpp"
#include "models/assignment/pairs/primal_dual.hpp"

namespace orrery::assignment {
namespace {

enum Stage : std::uint8_t { open_rows, rows_bid, open_columns, columns_bid };

/// A problem and the state of its auction, as `auction.kernel` reads them.
struct Bidding {
    Index first_member, rows, columns, first_entry, has_spare_columns;
    Index stage = open_rows;
    Index count;  ///< The bidders of the next round; 0 at the end.
    Index list = 0, effort = 0, price_wars = 0;
    float increment = 0.5F;
};

/// The subproblems one after another, in the device's memory. Each has its costs in units of its own scale.
class Market {
public:
    Market(const std::vector<Subproblem*>& parts, Stream& stream)
        : precision(stream.device().info().float64 ? Precision::float64 : Precision::float32),
          is_dense(parts.front()->instance.table->is_dense()),
          stream_(stream) {
        for (const Subproblem* part : parts) add(part->instance);
        starts_.push_back(static_cast<Index>(entries));
        if (entries >= UINT32_MAX || 2 * members >= UINT32_MAX)
            throw DeviceMemoryError("the problem has more than 2^32 entries");
    }

    /// The arguments that both kernels take.
    std::vector<KernelArgument> upload() {
        const std::size_t real = real_bytes(precision);
        const Buffer costs = stream_.allocate(real * entries), others = stream_.allocate(is_dense ? 0 : 4 * entries);
        with_real_type(precision, [&]<class T>(T) {
            upload_entries<T>(costs, [](const Block& block, std::size_t first, std::span<T> to) {
                const double* from = block.table->costs() + first;
                const double factor = block.factor, largest = 1e30;
                for (std::size_t k = 0; k < to.size(); ++k)
                    to[k] = static_cast<T>(std::min(std::max(from[k] * factor, -largest), largest));
            });
        });
        if (!is_dense) {
            upload_entries<Index>(others, [](const Block& block, std::size_t first, std::span<Index> to) {
                std::copy_n(block.table->indices.data() + first, to.size(), to.data());
            });
        }
        states = uploaded(stream_, problems);
        prices_ = uploaded(stream_, Bytes(real * members));
        partners_ = uploaded(stream_, std::vector(members, no_index));
        return {{"problems", states},
                {"limits", uploaded(stream_, rounded_to(precision, limits_))},
                {"starts", uploaded(stream_, starts_)},
                {"others", others},
                {"costs", costs},
                {"prices", prices_},
                {"partners", partners_},
                {"keys", uploaded(stream_, std::vector<Index>(members))},
                {"bidders", stream_.allocate(8 * members)},
                {"wanted", stream_.allocate(4 * members)},
                {"amounts", stream_.allocate(real * members)},
                {"key_mask", std::bit_ceil(most_bidders + 1) - 1},
                {"problem_count", problems.size()}};
    }

    void download(const std::vector<Subproblem*>& parts) const {
        Bytes found(prices_.size());
        std::vector<Index> partners(members);
        stream_.download({{&prices_, 0, found}, {&partners_, 0, std::as_writable_bytes(std::span(partners))}});
        const std::vector<double> prices = widened_from(precision, found);
        for (std::size_t k = 0; k < parts.size(); ++k) {
            const Bidding& problem = problems[k];
            parts[k]->partners.assign(partners.data() + problem.first_member,
                                      partners.data() + problem.first_member + problem.rows);
            for (const double price : std::span(prices).subspan(problem.first_member + problem.rows, problem.columns))
                parts[k]->prices.push_back(price / factors_[k]);
        }
    }

    Precision precision;
    bool is_dense;
    std::vector<Bidding> problems;
    Buffer states;
    std::size_t members = 0, entries = 0;
    std::size_t most_bidders = 0, row_entries = 0, all_rows = 0;
    std::size_t longest = 0;  ///< The most entries that a bidder has.

private:
    /// A table among the entries.
    struct Block {
        const CostTable* table;
        double factor;
        std::size_t first;
    };

    void add(const Instance& instance) {
        const CostTable& table = *instance.table;
        const std::size_t rows = table.rows(), columns = table.shape[1];
        const bool has_spare_columns = columns > rows || std::isfinite(instance.cost_limit);
        // A power of two, so that scaling rounds nothing.
        const double scale = scale_of(table), factor = scale > 1e-290 ? std::ldexp(1.0, -std::ilogb(scale)) : 1;
        factors_.push_back(factor);
        limits_.push_back(std::max(instance.cost_limit * factor, -1e30));
        problems.push_back({.first_member = static_cast<Index>(members),
                            .rows = static_cast<Index>(rows),
                            .columns = static_cast<Index>(columns),
                            .first_entry = static_cast<Index>(entries),
                            .has_spare_columns = has_spare_columns ? 1U : 0U,
                            .count = static_cast<Index>(table.size() > 0 ? rows : 0)});
        members += rows + columns;
        most_bidders = std::max({most_bidders, rows, has_spare_columns ? columns : 0});
        row_entries += table.size();
        all_rows += rows;
        add_entries(table, factor);
        if (is_dense) {
            longest = std::max({longest, columns, has_spare_columns ? rows : 0});
        } else if (has_spare_columns) {
            add_entries(transposed_.emplace_back(transposed(table)), factor);
        } else {
            starts_.insert(starts_.end(), columns, static_cast<Index>(entries));
        }
    }

    void add_entries(const CostTable& table, double factor) {
        blocks_.push_back({&table, factor, entries});
        for (std::size_t row = 0; row < table.rows() && !is_dense; ++row) {
            starts_.push_back(static_cast<Index>(entries + table.starts[row]));
            longest = std::max(longest, table.starts[row + 1] - table.starts[row]);
        }
        entries += table.size();
    }

    /// `convert(block, first, to)` gives the values of a block's entries from `first` on.
    template <class T, class Convert>
    void upload_entries(const Buffer& buffer, Convert convert) const {
        const auto fill = [&](std::size_t offset, std::span<std::byte> piece) {
            const std::span values(reinterpret_cast<T*>(piece.data()), piece.size() / sizeof(T));
            cpu::parallel_for(values.size(), values.size() / 4, [&](std::size_t begin, std::size_t end, std::size_t) {
                while (begin < end) {
                    const std::size_t entry = offset / sizeof(T) + begin;
                    const Block& block = *(std::ranges::upper_bound(blocks_, entry, {}, &Block::first) - 1);
                    const std::size_t count = std::min(end - begin, block.first + block.table->size() - entry);
                    convert(block, entry - block.first, values.subspan(begin, count));
                    begin += count;
                }
            });
        };
        stream_.upload_in_pieces(buffer, 0, buffer.size(), fill, sizeof(T));
    }

    Stream& stream_;
    std::vector<Block> blocks_;
    std::deque<CostTable> transposed_;
    std::vector<Index> starts_;
    std::vector<double> factors_, limits_;
    Buffer prices_, partners_;
};

/// Records some rounds. One with many bidders takes two launches, and the second goes on with those that have few.
std::shared_ptr<LaunchSequence> record_rounds(const Market& market, std::vector<KernelArgument> arguments,
                                              const Target& target) {
    Stream& stream = *target.stream;
    const DeviceLimits& limits = stream.device().limits();
    const std::size_t mean = market.row_entries / market.all_rows,
                      widest =
                          std::bit_floor(std::min(target.workgroup > 0 ? target.workgroup : 256, limits.workgroup)),
                      team =
                          std::min(std::bit_floor(std::max({mean / 4, market.longest / 512, std::size_t{1}})), widest),
                      workgroup = std::min(std::max<std::size_t>(8 * team, 32), widest), teams = workgroup / team;
    KernelSource bid{.precision = market.precision, .workgroup = workgroup};
    bid.define("TEAM", team)
        .define("LOADS", std::clamp<std::size_t>(divide_up(mean, team), 1, 8))
        .define("DENSE", market.is_dense ? 1 : 0)
        .define("PROBLEM_WORDS", sizeof(Bidding) / sizeof(Index))
        .define("OPEN_ROWS", open_rows)
        .define("ROWS_BID", rows_bid)
        .define("OPEN_COLUMNS", open_columns)
        .define("COLUMNS_BID", columns_bid)
        .include_lanes(std::min<std::size_t>(team, 32))
        .include("models/assignment/device/auction.kernel");
    KernelSource award = bid;
    const auto kernels = stream.device().kernels(std::array{bid.include("models/assignment/device/bid.kernel"),
                                                            award.include("models/assignment/device/award.kernel")});

    // A loop that a compiler does not unroll counts in full.
    const std::size_t iterations_a_bid = 3 * (market.longest / team) + 48, problems = market.problems.size(),
                      turns = divide_up(market.most_bidders, teams),
                      groups = std::max(std::min(divide_up(4 * limits.multiprocessors, problems), turns),
                                        divide_up(turns, limits.items_per_launch(iterations_a_bid))),
                      iterations = std::min<std::size_t>(limits.loop_iterations / 2, 30'000);
    std::vector<KernelArgument> to_award = arguments;
    arguments.push_back({"groups", groups});
    // Two launches take about as long as four turns of one workgroup.
    to_award.insert(to_award.end(), {{"few", std::max(4 * teams, divide_up(market.most_bidders, groups))},
                                     {"iterations", iterations},
                                     {"iterations_a_bid", iterations_a_bid}});
    return stream.record([&] {
        for (int round = 0; round < (turns > 4 && groups > 1 ? 32 : 2); ++round) {
            stream.launch(kernels[0], problems * groups, arguments, divide_up(turns, groups) * iterations_a_bid);
            stream.launch(kernels[1], problems, to_award, iterations + market.most_bidders / workgroup);
        }
    });
}

}  // namespace

void run_auction_on_device(const std::vector<Subproblem*>& parts, const Target& target,
                           const ProgressCallback& on_progress) {
    Stream& stream = *target.stream;
    Market market(parts, stream);
    if (market.entries == 0) return;
    const std::vector<KernelArgument> arguments = market.upload();
    const auto rounds = record_rounds(market, arguments, target);
    for (std::size_t bidders = 1; bidders > 0;) {
        stream.replay(rounds);
        bidders = 0;
        for (const Bidding& problem : downloaded<Bidding>(stream, market.states)) bidders += problem.count;
        if (on_progress) on_progress(std::min(bidders, market.all_rows));
    }
    market.download(parts);
}

}  // namespace orrery::assignment
