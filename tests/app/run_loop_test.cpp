#include <numeric>

#include "app/results/result_reading.hpp"
#include "compute/choice.hpp"
#include "compute/device/stream.hpp"
#include "compute/workers.hpp"
#include "tests/support/support.hpp"

namespace orrery::test {
namespace {

struct Track {
    std::vector<double> points;
    std::string name;

    void visit(Archive& state) { state(points, name); }
    bool operator==(const Track&) const = default;
};

TEST(Archive, LoadsWhatItSavedAndRefusesAnotherLayout) {
    std::size_t count = 3;
    std::map<int, std::vector<Track>> tracks{{4, {{{1, 2}, "a"}, {}}}, {7, {}}};
    Bytes elsewhere{std::byte{9}};
    const auto visit = [&](Archive& state) {
        state(count, tracks);
        state.through([&] { return elsewhere; }, [&](Bytes loaded) { elsewhere = std::move(loaded); });
    };
    const SavedState saved = Archive::save(visit);
    const auto before = std::tuple(count, tracks, elsewhere);
    count = 0;
    tracks = {{1, {{}}}};
    elsewhere = {};
    Archive::load(saved, visit);
    EXPECT_TRUE(std::tuple(count, tracks, elsewhere) == before);

    float narrower = 0;
    EXPECT_THROW(Archive::load(saved, [&](Archive& state) { state(narrower, tracks, elsewhere); }), RunError);
    EXPECT_THROW(Archive::load(saved, [&](Archive& state) { state(count, tracks); }), RunError);
    EXPECT_THROW(Archive::load(saved, [&](Archive& state) { state(count, tracks, elsewhere, count); }), RunError);
}

TEST(Budget, GrowsGraduallyInMultiplesAndNeverExceedsWhatIsAvailable) {
    Budget ample(1e9), none(0);
    const auto work = [](std::size_t) {};
    for (const std::size_t count : {3, 24, 100}) EXPECT_EQ(ample.spend(100, work, 3), count);
    EXPECT_EQ(ample.spend(100, [](std::size_t count) { return count / 2; }), 50);
    ample.reset();
    EXPECT_EQ(ample.spend(100, work), 1);
    for (int k = 0; k < 3; ++k) EXPECT_EQ(none.spend(100, work), 1);
}

class ThreeWorkers : public OnEveryBackend {};

TEST_P(ThreeWorkers, GetEachItemOnceInEveryDistribution) {
    using Items = std::vector<std::size_t>;
    const auto stream = open_device(choose_device({.backend = backend()}).device).lend_stream();
    const Target card{.stream = stream.get()};
    Target first = card;
    first.helpers = [&](std::size_t most) { return std::vector(most, card); };
    const Workers<Items> workers(Team(first, 3), [](const Target&, std::size_t) { return std::make_unique<Items>(); });
    const auto take = [](Items& own, Team::Part part) {
        for (std::size_t item = part.first; item < part.end(); ++item) own.push_back(item);
    };
    const auto taken = [&] {
        std::vector<Items> all;
        for (const auto& own : workers) all.push_back(std::exchange(*own, {}));
        return all;
    };
    workers.split(7, take);
    EXPECT_EQ(taken(), (std::vector<Items>{{0, 1, 2}, {3, 4}, {5, 6}}));
    EXPECT_EQ(&workers.owner(7, 4).first, &workers[1]);
    EXPECT_EQ(workers.owner(7, 4).second, 1);
    workers.interleave({3, 8}, 2, take);
    EXPECT_EQ(taken(), (std::vector<Items>{{6, 7}, {3, 8, 9}, {4, 5, 10}}));

    workers.share_parts(41, take);
    Items merged, wanted(41);
    for (const Items& own : taken()) merged.insert(merged.end(), own.begin(), own.end());
    std::ranges::sort(merged);
    std::iota(wanted.begin(), wanted.end(), 0);
    EXPECT_EQ(merged, wanted);
}

ORRERY_INSTANTIATE(ThreeWorkers, "cuda");

/// Writes the partial sums of 1 to 4. Each is a computation that polls, and all are held back until `flush`.
class SumSolver : public Solver {
public:
    SumSolver(Sink& sink, std::function<void(std::size_t)> before_row)
        : sink_(sink), before_row_(std::move(before_row)) {}

    void start() override {}
    void visit(Archive& state) override { state(sums_); }
    [[nodiscard]] bool is_finished() const override { return sums_.size() == 4; }

    void advance(Budget& budget) override {
        if (!std::exchange(is_prepared_, true)) return;  // Work that no checkpoint keeps.
        before_row_(sums_.size());
        budget.poll();
        sums_.push_back((sums_.empty() ? 0 : sums_.back()) + static_cast<double>(sums_.size() + 1));
    }

    [[nodiscard]] Progress progress() const override { return {static_cast<double>(sums_.size()) / 4, "adding"}; }
    void flush() override { sink_.publish("sums", sums_); }
    void finish(bool is_complete) override { sink_.note(is_complete ? "finished" : "stopped"); }

private:
    Sink& sink_;
    std::function<void(std::size_t)> before_row_;
    std::vector<double> sums_;
    bool is_prepared_ = false;
};

struct SumProblem : Problem {
    [[nodiscard]] Demand demand(Precision /*precision*/) const override { return {.size = 1}; }
    [[nodiscard]] Remarks examine(Precision /*precision*/) const override { return {}; }

    [[nodiscard]] std::vector<Dataset> datasets(Precision /*precision*/) const override {
        return {{"sums", ElementType::float64, {4}}};
    }

    [[nodiscard]] std::unique_ptr<Solver> make_solver(const Target& target, Sink& sink) const override {
        return std::make_unique<SumSolver>(sink, [this, &target](std::size_t row) { before_row(target, row); });
    }

    std::function<void(const Target&, std::size_t)> before_row = [](const Target&, std::size_t) {};
};

class TheRunLoop : public testing::Test {
protected:
    Project project(const std::vector<std::string>& assignments = {}) const {
        Project made = gp_project("points = [2]\nlengths = [1]\nduration = 1", assignments);
        made.problem = problem;
        return made;
    }

    [[nodiscard]] std::vector<double> sums() const { return to_doubles(stored(result, "sums")); }

    std::shared_ptr<SumProblem> problem = std::make_shared<SumProblem>();
    Folder folder;
    fs::path result = folder / "r.h5";
};

TEST_F(TheRunLoop, AChainOfRunsWithNoTimeStillEnds) {
    // The first run stops at once. Each later one needs two calls of `advance` to add a row.
    EXPECT_EQ(run_in_pieces(project(), result), 4);
    EXPECT_EQ(sums(), (std::vector<double>{1, 3, 6, 10}));
}

TEST_F(TheRunLoop, AStopWithinAComputationFlushesSavesAndRepeatsOnlyThatComputation) {
    std::atomic<bool> stop = false;
    std::vector<std::size_t> rows;
    problem->before_row = [&](const Target&, std::size_t row) {
        rows.push_back(row);
        stop = rows.size() == 3;
    };
    const Attributes stopped = run_project(project(), {.output = result, .stop = &stop}, {}).attributes;
    EXPECT_EQ(stopped.status, "interrupted");
    EXPECT_THAT(stopped.notes, Contains("stopped"));
    EXPECT_EQ(read_result_header(result).counts.at("sums"), 2);

    EXPECT_THAT(run_project(project(), {.output = result, .resume = true}, {}).attributes.notes, Contains("finished"));
    EXPECT_EQ(rows, (std::vector<std::size_t>{0, 1, 2, 2, 3}));
    EXPECT_EQ(sums(), (std::vector<double>{1, 3, 6, 10}));
}

TEST_F(TheRunLoop, AFailingGpuGetsLessMemoryAndThenTheCpuContinuesFromTheCheckpoint) {
    std::vector<std::pair<std::size_t, std::size_t>> rows_and_bytes;
    problem->before_row = [&](const Target& target, std::size_t row) {
        rows_and_bytes.emplace_back(row, target.memory_bytes);
        if (row == 1 && target.memory_bytes > 1000) throw DeviceMemoryError("full");
        if (row == 2 && target.is_gpu()) throw DeviceError("lost");
    };
    const RunOutcome outcome =
        run_project(project({"compute.backend=auto", "compute.gpu_min_size=0", "compute.checkpoint_every=1 ns"}),
                    {.output = result, .device_bytes = 4000}, {});
    EXPECT_EQ(outcome.attributes.backend, "cpu");
    EXPECT_THAT(outcome.attributes.notes, Contains(HasSubstr("failed (lost); ran on the CPU")));
    EXPECT_EQ(rows_and_bytes, (decltype(rows_and_bytes){{0, 4000}, {1, 4000}, {1, 1000}, {2, 1000}, {2, 0}, {3, 0}}));
    EXPECT_EQ(sums(), (std::vector<double>{1, 3, 6, 10}));
}

}  // namespace
}  // namespace orrery::test
