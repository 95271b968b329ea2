#include <atomic>
#include <cstring>
#include <future>
#include <numeric>
#include <set>
#include <thread>

#include "app/results/result_reading.hpp"
#include "app/run/write_queue.hpp"
#include "compute/device/stream.hpp"
#include "tests/support/support.hpp"

namespace orrery::test {
namespace {

TEST(WriterQueue, KeepsTheOrderStaysWithinItsBytesAndReusesThem) {
    constexpr std::size_t bytes = 30'000, jobs = 500;
    WriteQueue queue(100'000, 1);
    std::vector<std::size_t> done, wanted(jobs);
    std::set<const std::byte*> used;
    std::atomic<std::size_t> finished = 0;
    std::promise<void> is_full;
    for (std::size_t job = 0; job < jobs; ++job) {
        LazyMemory memory = queue.borrow(bytes);
        EXPECT_LT(job - finished, 3);
        std::byte* const values = memory.bytes().data();
        used.insert(values);
        std::memcpy(values, &job, sizeof job);
        const auto work = [&, values] {
            if (done.empty()) is_full.get_future().wait();
            std::memcpy(&done.emplace_back(), values, sizeof(std::size_t));
            ++finished;
        };
        queue.push(work, std::move(memory));
        if (job == 2) is_full.set_value();
    }
    queue.drain();
    std::iota(wanted.begin(), wanted.end(), 0);
    EXPECT_EQ(done, wanted);
    EXPECT_EQ(used.size(), 3);
}

TEST(WriterQueue, TakesSmallJobsBehindOneThatIsLargerThanItself) {
    WriteQueue queue(100'000, 1);
    std::promise<void> goes_on;
    int done = 0;
    queue.push([&] { goes_on.get_future().wait(); }, queue.borrow(1'000'000));
    for (int job = 0; job < 10; ++job) queue.push([&] { ++done; });
    EXPECT_FALSE(queue.is_idle());
    goes_on.set_value();
    queue.drain();
    EXPECT_EQ(done, 10);
}

TEST(WriterQueue, DropsWhatFollowsAFailureAndReportsItUntilItRecovers) {
    WriteQueue queue(100'000, 1);
    std::promise<void> goes_on;
    int done = 0;
    queue.push([&] {
        goes_on.get_future().wait();
        throw RunError("full");
    });
    queue.push([&] { done += 1; });
    goes_on.set_value();
    EXPECT_THROW(queue.drain(), RunError);
    EXPECT_THROW(queue.push([&] { done += 10; }), RunError);
    EXPECT_THROW(queue.drain(), RunError);
    EXPECT_NE(queue.recover(), nullptr);
    queue.push([&] { done += 100; });
    queue.drain();
    EXPECT_EQ(done, 100);
}

/// Frames of consecutive numbers, written by each of the sink's calls in turn, from memory that is overwritten at once.
class Counter : public Solver {
public:
    static constexpr std::size_t frames = 8;

    Counter(std::size_t length, const Target& target, Sink& sink) : values_(length), target_(target), sink_(sink) {}

    void start() override {}
    void visit(Archive& state) override { state(done_); }
    [[nodiscard]] bool is_finished() const override { return done_ == frames; }
    [[nodiscard]] Progress progress() const override { return {static_cast<double>(done_) / frames, ""}; }

    void advance(Budget& /*budget*/) override {
        const std::size_t first = done_ * values_.size(), cut = values_.size() / 3;
        std::iota(values_.begin(), values_.end(), static_cast<double>(first));
        const auto bytes = std::as_bytes(std::span(values_));
        if (target_.is_gpu() && done_ % 2 == 1) {
            const Buffer buffer = target_.stream->allocate_from(bytes);
            sink_.write_from_device("frames", first, *target_.stream, buffer, bytes.size());
            target_.stream->upload(buffer, 0, Bytes(bytes.size()));
        } else if (done_ % 3 == 0) {
            sink_.write("frames", first, bytes);
        } else if (done_ % 3 == 1) {
            sink_.write_parts("frames",
                              std::array<DatasetPart, 3>{
                                  {{first + cut, bytes.subspan(8 * cut)}, {first, {}}, {first, bytes.first(8 * cut)}}});
        } else {
            sink_.write_in_place("frames", first, bytes.size(), [&](auto to) { std::ranges::copy(bytes, to.begin()); });
        }
        std::ranges::fill(values_, -1);
        sink_.commit("frames", done_ + 1);
        sink_.append("list", done_, std::vector{static_cast<double>(done_)});
        if (++done_ != 5) return;
        double last = 0;
        sink_.read("frames", done_ * values_.size() - 1, std::as_writable_bytes(std::span(&last, 1)));
        EXPECT_EQ(last, static_cast<double>(done_ * values_.size() - 1));
    }

private:
    std::vector<double> values_;
    const Target& target_;
    Sink& sink_;
    std::size_t done_ = 0;
};

struct Counting : Problem {
    explicit Counting(std::size_t frame_length) : length(frame_length) {}

    [[nodiscard]] Demand demand(Precision /*precision*/) const override { return {.size = 1}; }
    [[nodiscard]] Remarks examine(Precision /*precision*/) const override { return {}; }

    [[nodiscard]] std::vector<Dataset> datasets(Precision /*precision*/) const override {
        return {{"frames", ElementType::float64, {Counter::frames, length}},
                {.name = "list", .shape = {0}, .open_ended = true}};
    }

    [[nodiscard]] std::unique_ptr<Solver> make_solver(const Target& target, Sink& sink) const override {
        return std::make_unique<Counter>(length, target, sink);
    }

    std::size_t length;
};

/// Sees the writes of frames, after the file has.
struct WriteSpy : Watcher {
    void write(const Dataset& dataset, std::size_t first, std::span<const std::byte> /*values*/) override {
        if (dataset.name != "frames") return;
        was_on_another_thread = was_on_another_thread || std::this_thread::get_id() != run_thread;
        on_frame(first / dataset.entry_size());
    }

    std::function<void(std::size_t frame)> on_frame = [](std::size_t) {};
    std::thread::id run_thread = std::this_thread::get_id();
    bool was_on_another_thread = false;
};

class Writer : public OnEveryBackend {
protected:
    static constexpr std::size_t short_frame = 1000, long_frame = 300'001, frame_of_two_pieces = 1'100'003;

    static Project counting(std::size_t length) {
        Project made = project("points = [2]\nlengths = [1]\nduration = 1");
        made.problem = std::make_shared<Counting>(length);
        return made;
    }

    static void expect_consecutive(const Array& numbers, std::size_t count) {
        std::vector<double> wanted(count);
        std::iota(wanted.begin(), wanted.end(), 0);
        EXPECT_TRUE(to_doubles(numbers) == wanted);
    }

    Folder folder;
    fs::path result = folder / "r.h5";
    WriteSpy spy;
};

TEST_P(Writer, EveryKindOfWriteArrivesAndOnlyLargeOnesTakeAThread) {
    for (const std::size_t length : {short_frame, frame_of_two_pieces}) {
        EXPECT_EQ(run_project(counting(length), {.output = result, .force = true}, {&spy}).error, "");
        EXPECT_EQ(spy.was_on_another_thread, length > short_frame);
        expect_consecutive(stored(result, "frames"), Counter::frames * length);
        expect_consecutive(stored(result, "list"), Counter::frames);
    }
    expect_consecutive(Results(counting(long_frame))["frames"], Counter::frames * long_frame);
}

TEST_P(Writer, ACheckpointHasAllThatWasWrittenBeforeIt) {
    EXPECT_GE(run_in_pieces(counting(long_frame), result), Counter::frames - 1);
    expect_consecutive(stored(result, "frames"), Counter::frames * long_frame);
}

TEST_P(Writer, AFailedWriteFailsTheRunAndNothingAfterItIsCounted) {
    for (const std::size_t doomed : {std::size_t{1}, Counter::frames - 1}) {
        spy.on_frame = [&](std::size_t frame) {
            if (frame == doomed) throw RunError("no room");
        };
        const RunOutcome outcome = run_project(counting(long_frame), {.output = result, .force = true}, {&spy});
        EXPECT_EQ(outcome.error, "no room");
        const ResultHeader header = read_result_header(result);
        EXPECT_EQ(header.attributes.status, "failed");
        EXPECT_EQ(header.counts, (Counts{{"frames", doomed}, {"list", doomed}}));
    }
}

TEST_P(Writer, TheCpuTakesOverIfTheLastFrameIsLostWithItsGpu) {
    if (backend() != "cuda") GTEST_SKIP() << "`auto` takes the stand-in";
    Project automatic = counting(long_frame);
    automatic.compute.backend = "auto";
    automatic.compute.gpu_min_size = 0;
    spy.on_frame = [is_lost = false](std::size_t frame) mutable {
        if (frame + 1 == Counter::frames && !std::exchange(is_lost, true)) throw DeviceError("lost");
    };
    const Attributes ending = run_project(automatic, {.output = result}, {&spy}).attributes;
    EXPECT_EQ(ending.status, "complete");
    EXPECT_EQ(ending.backend, "cpu");
    expect_consecutive(stored(result, "frames"), Counter::frames * long_frame);
}

TEST_P(Writer, StartUpIsStoredApartAndKeptByACheckpoint) {
    const Attributes first = run_project(counting(long_frame), {.output = result, .max_seconds = 0}, {}).attributes;
    EXPECT_EQ(first.startup_seconds > 0, backend() != "cpu");
    const Attributes last = run_project(counting(long_frame), {.output = result, .resume = true}, {}).attributes;
    EXPECT_GE(last.startup_seconds, first.startup_seconds);
    EXPECT_GT(last.compute_seconds, 0);
    EXPECT_EQ(read_result_header(result).attributes.startup_seconds, last.startup_seconds);
}

INSTANTIATE_TEST_SUITE_P(On, Writer,
                         testing::Combine(testing::Values("cpu", "cuda", "vulkan"),
                                          testing::Values(Precision::float64)),
                         name_of_backend);

}  // namespace
}  // namespace orrery::test
