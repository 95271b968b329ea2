#include <fmt/format.h>

#include "tests/support/series_truth.hpp"

namespace orrery::test {
namespace {

using Ranked = std::vector<std::pair<double, std::size_t>>;

Ranked true_ranks(const TrueWindows& own, std::size_t i, const TrueWindows& searched, std::size_t ranks,
                  std::size_t exclusion) {
    Ranked all, accepted;
    const auto are_near = [&](std::size_t a, std::size_t b) { return std::max(a, b) - std::min(a, b) <= exclusion; };
    for (std::size_t j = 0; j < searched.count(); ++j) {
        if (const double distance = own.distance(i, searched, j);
            std::isfinite(distance) && (&own != &searched || !are_near(i, j)))
            all.emplace_back(distance, j);
    }
    std::ranges::sort(all);
    for (const auto& next : all) {
        if (accepted.size() < ranks &&
            std::ranges::none_of(accepted, [&](const auto& taken) { return are_near(taken.second, next.second); }))
            accepted.push_back(next);
    }
    return accepted;
}

double true_score(const Ranked& p, const Ranked& q, std::size_t frequency, std::size_t window) {
    const double c = std::sqrt(2 * static_cast<double>(window));
    double squares = 0;
    for (std::size_t k = 0; k < std::min({p.size(), q.size(), frequency}); ++k)
        squares += std::pow(std::max(0.0, std::min(q[k].first, c) - std::min(p[k].first, c)) / c, 2);
    return std::sqrt(squares / static_cast<double>(frequency));
}

Project contrast_project(const std::string& setup) {
    return project_of("contrast-profile", setup);
}

class ContrastProfile : public OnEveryBackend {
protected:
    static Project own_project(const Samples& positive, const Samples& negative, const std::string& keys) {
        return project(fmt::format("positive = {}\nnegative = {}\n{}", listed(positive), listed(negative), keys),
                       "contrast-profile");
    }
};

TEST_P(ContrastProfile, RanksOfHostileSeriesAgreeWithBruteForce) {
    std::mt19937 random(1);
    for (const auto& [count, window, exclusion, ranks] :
         {std::array<std::size_t, 4>{1200, 13, 13, 3}, {150, 10, 1, 70}, {260, 21, 90, 4}}) {
        const Samples positive = hostile_series(random, count), negative = hostile_series(random, 200);
        const Results run(own_project(positive, negative,
                                      fmt::format("window = {}\nexclusion = {}\nmax_frequency = {}\nkeep_ranks = true",
                                                  window, exclusion, ranks)));
        const TrueWindows own(positive, window), other(negative, window);
        for (const auto& [side, searched] : {std::pair{"positive", &own}, {"negative", &other}}) {
            const auto distances = to_doubles(run[side + std::string("_distance")]),
                       indices = to_doubles(run[side + std::string("_index")]);
            std::size_t unlike = 0;
            for (std::size_t i = 0; i < own.count(); ++i) {
                Ranked wanted = true_ranks(own, i, *searched, ranks, exclusion);
                wanted.resize(ranks, {HUGE_VAL, 0});
                bool is_alike = true;
                for (std::size_t k = 0, at = i; k < ranks; ++k, at += own.count()) {
                    const double fresh =
                        indices[at] < 0 ? HUGE_VAL : own.distance(i, *searched, static_cast<std::size_t>(indices[at]));
                    ASSERT_TRUE(distances[at] == fresh || std::abs(distances[at] - fresh) < by_precision(1e-9, 1e-4))
                        << side << i;
                    is_alike = is_alike && (fresh == wanted[k].first ||
                                            std::abs(fresh - wanted[k].first) < by_precision(1e-6, 1e-2));
                }
                unlike += is_alike ? 0 : 1;
            }
            // Windows dominated by a spike nearly tie, and breaking a tie differently moves the later zones.
            EXPECT_LE(static_cast<double>(unlike), by_precision(0.02, 0.15) * static_cast<double>(own.count()))
                << side << count;
        }
    }
}

TEST_P(ContrastProfile, ASecondRoundHasTheFirstOnesSegmentsInItsNegativeSet) {
    constexpr std::size_t m = 12, e = 15;
    std::mt19937 random(2);
    Samples positive = plain_series(random, 400);
    const Samples negative = plain_series(random, 300);
    for (const std::size_t start : {30, 170, 300}) {
        for (std::size_t k = 0; k < m; ++k) positive[start + k] += 15 * std::sin(static_cast<double>(k * k) / 3);
    }
    const Results run(
        own_project(positive, negative, "window = 12\nexclusion = 15\nplatos = 2\nmax_frequency = [2, 3]"));
    const TrueWindows own(positive, m), other(negative, m);
    const auto plato = static_cast<std::size_t>(run["plato_index"][0].real());
    EXPECT_LT(std::ranges::min({plato - 24, plato - 164, plato - 294}), 12);
    std::vector occurrences{plato};
    for (const auto& rank : true_ranks(own, plato, own, 2, e)) occurrences.push_back(rank.second);
    std::vector<TrueWindows> pieces;
    for (const std::size_t start : occurrences)
        pieces.emplace_back(Samples(&positive[start - e], &positive[start + m + e]), m);

    const auto scores = to_doubles(run["score"]);
    std::size_t unlike = 0;
    for (std::size_t i = 0; i < own.count(); ++i) {
        const Ranked p = true_ranks(own, i, own, 3, e);
        Ranked q = true_ranks(own, i, other, 3, e);
        unlike += std::abs(scores[i] - true_score(p, q, 2, m)) < by_precision(1e-9, 1e-3) ? 0 : 1;
        const bool is_candidate =
            std::ranges::all_of(occurrences, [&](std::size_t start) { return i + e < start || i > start + e; });
        ASSERT_EQ(std::isnan(scores[own.count() + i]), !is_candidate);
        for (const TrueWindows& piece : pieces)
            std::ranges::copy(true_ranks(own, i, piece, 3, e), std::back_inserter(q));
        std::ranges::sort(q);
        unlike += !is_candidate || std::abs(scores[own.count() + i] - true_score(p, q, 3, m)) < by_precision(1e-9, 1e-3)
                      ? 0
                      : 1;
    }
    EXPECT_LE(unlike, by_precision(0, 4));
}

TEST_P(ContrastProfile, AnInterruptedRunResumesToTheSameBits) {
    std::mt19937 random(3);
    const Project project =
        own_project(plain_series(random, 1100), plain_series(random, 100),
                    "window = 8\nplatos = 2\nmax_frequency = 2\nadaptive = true\nkeep_ranks = true");
    EXPECT_EQ(expect_same_bits_in_pieces(project), 3);
}

ORRERY_INSTANTIATE(ContrastProfile, "baseline", "avx2", "avx512", "cuda", "vulkan");

TEST(ContrastProfileInput, IsRefusedOrWarnedOfByName) {
    const std::string base = "positive = [1, 4, 2, 8, 5, 7, 1, 3, 9, 2, 6, 5]\nwindow = 3\n",
                      both = base + "negative = [2, 7, 1, 8, 2]\n";
    const std::map<std::string, std::string> refused{
        {both + "max_frequency = [1, 2]", "`platos` is 1"},
        {both + "max_frequency = [1]\nadaptive = true", "`adaptive`"},
        {both + "min_frequency = 1", "no effect without"},
        {both + "adaptive = true\nmin_frequency = 6", "above `max_frequency`"},
        {both + "exclusion = 9", "no window has a neighbour"},
        {both + "max_frequency = 1000000000\nplatos = 1000", "of memory"},
        {base + "negative = [1, 1, 1, 1]", "2 are flat"}};
    for (const auto& entry : refused)
        EXPECT_THAT(refusal([&] { Results{contrast_project(entry.first)}; }), HasSubstr(entry.second));
    EXPECT_THAT(Results(contrast_project(both + "platos = 9")).notes(),
                AllOf(HasSubstr("effective_frequency is 1"), HasSubstr("of 9 Platos"), HasSubstr("counts, not rates")));
}

}  // namespace
}  // namespace orrery::test
