#include <future>
#include <numeric>

#include "compute/choice.hpp"
#include "compute/cpu/threads.hpp"
#include "compute/system/files.hpp"
#include "tests/support/support.hpp"

namespace orrery::test {
namespace {

/// Reverses each workgroup's numbers through shared memory.
std::vector<std::uint32_t> reversed(Stream& stream, const std::string& between, std::size_t groups = 2) {
    const KernelSource source{.text =
                                  "\nKERNEL(Uints values, uint offset) {\n"
                                  "shared_memory[LOCAL_INDEX] = complex(real(GLOBAL_INDEX + offset), 0.0_r);\n" +
                                  between +
                                  "\nreal other = shared_memory[3u - LOCAL_INDEX].x;\n"
                                  "values.at[GLOBAL_INDEX] = isnan(other) ? 0u : uint(other);\n}\n",
                              .workgroup = 4,
                              .shared_complexes = 4};
    std::vector<std::uint32_t> values(4 * groups);
    const Buffer buffer = stream.allocate(4 * values.size());
    stream.launch(stream.device().kernel(source), groups, {{"offset", 10U}, {"values", buffer}});
    stream.download(buffer, 0, std::as_writable_bytes(std::span(values)));
    return values;
}

class DeviceTest : public testing::TestWithParam<std::string> {
protected:
    std::unique_ptr<Stream> stream = open_device(choose_device({.backend = GetParam()}).device).make_stream();
};

TEST_P(DeviceTest, RunsMoreGroupsThanOneAxisOfALaunchHolds) {
    EXPECT_THAT(reversed(*stream, "BARRIER();"), ElementsAre(13, 12, 11, 10, 17, 16, 15, 14));
    EXPECT_EQ(reversed(*stream, "BARRIER();", 70'001).back(), 10 + 4 * 70'000);
}

TEST_P(DeviceTest, DividesALongLoopAndALongLaunchWithoutLosingAnItem) {
    const auto kernel = stream->device().kernel(
        {.text =
             "\nKERNEL(Uints sums, uint first, uint end) {\nif (first == 0u) sums.at[GLOBAL_INDEX] = GLOBAL_INDEX;\n"
             "for (uint k = first; k < end; ++k) sums.at[GLOBAL_INDEX] += k * k;\n}\n",
         .workgroup = 4});
    const auto sums_with = [&](std::size_t groups, const ThreadLoop& loop) {
        std::vector<std::uint32_t> sums(4 * groups), wanted(sums.size());
        const Buffer buffer = stream->allocate(4 * sums.size());
        stream->launch_in_parts(kernel, groups, {{"sums", buffer}}, loop);
        stream->download(buffer, 0, std::as_writable_bytes(std::span(sums)));
        std::iota(wanted.begin(), wanted.end(), (loop.items - 1) * loop.items * (2 * loop.items - 1) / 6);
        EXPECT_TRUE(sums == wanted) << groups;
    };
    sums_with(2, {200'000});
    sums_with(70'001, {3, 20'000});
}

TEST_P(DeviceTest, ReplaysWhatItHasRecordedInOrder) {
    const auto kernel = stream->device().kernel(
        {.text = "\nKERNEL(Uints value, uint digit) { value.at[0] = 10u * value.at[0] + digit; }\n", .workgroup = 1});
    std::array<std::uint32_t, 1> value{};
    const Buffer buffer = stream->allocate_from(std::as_bytes(std::span(value)));
    const auto sequence = stream->record([&] {
        for (const std::size_t digit : {1U, 2U, 3U}) stream->launch(kernel, 1, {{"value", buffer}, {"digit", digit}});
    });
    stream->replay(sequence);
    stream->replay(sequence);
    stream->download(buffer, 0, std::as_writable_bytes(std::span(value)));
    EXPECT_EQ(value[0], 123123);
    EXPECT_EQ(stream->counters().launches, 6);
}

TEST_P(DeviceTest, ChecksArgumentsByNameAndKind) {
    const auto kernel = stream->device().kernel({.text = "\nKERNEL(Uints values) { values.at[0] = 1u; }\n"});
    EXPECT_THROW(stream->launch(kernel, 1, {{"value", stream->allocate(4)}}), std::logic_error);
    EXPECT_THROW(stream->launch(kernel, 1, {{"values", 1U}}), std::logic_error);
    EXPECT_THROW(stream->device().kernel({.text = "\nKERNEL(Uints values) { nonsense; }\n"}), DeviceError);
}

TEST_P(DeviceTest, CopiesMoreThanItsStagingMemoryHolds) {
    std::vector<std::uint32_t> sent(17'000'003);
    std::iota(sent.begin(), sent.end(), 7);
    const auto there_and_back = [&] {
        std::vector<std::uint32_t> whole(sent.size()), in_pieces(sent.size());
        const Buffer buffer = stream->allocate_from(std::as_bytes(std::span(sent)));
        stream->download(buffer, 0, std::as_writable_bytes(std::span(whole)));
        stream->download_in_pieces(buffer, buffer.size(), [&](std::size_t offset, std::span<const std::byte> piece) {
            std::ranges::copy(piece, &std::as_writable_bytes(std::span(in_pieces))[offset]);
        });
        EXPECT_TRUE(whole == sent && in_pieces == sent);
    };
    for (const int threads : {1, 8}) cpu::with_threads(threads, there_and_back);
}

TEST_P(DeviceTest, FetchesSeveralPartsWithOneWaitIfTheyFit) {
    std::vector<std::uint32_t> sent(3'000'000);
    std::iota(sent.begin(), sent.end(), 7);
    const Buffer buffer = stream->allocate_from(std::as_bytes(std::span(sent)));
    stream->wait();
    for (const auto& [third, waits] : {std::pair<std::size_t, std::size_t>{1000, 1}, {1'000'000, 3}}) {
        std::vector<std::uint32_t> fetched(3 * third);
        std::vector<Download> parts;
        for (const std::size_t first : {2 * third, std::size_t{0}, third})
            parts.push_back({&buffer, 4 * first, std::as_writable_bytes(std::span(fetched).subspan(first, third))});
        const std::size_t before = stream->counters().waits;
        stream->download(parts);
        EXPECT_EQ(stream->counters().waits - before, waits);
        EXPECT_TRUE(std::ranges::equal(fetched, std::span(sent).first(fetched.size())));
    }
}

TEST_P(DeviceTest, GivesPiecesInWholeUnits) {
    for (const std::size_t unit : {std::size_t{24}, std::size_t{5'000'008}}) {
        const std::size_t bytes = 21'000'000 / unit * unit + 8;
        const Buffer buffer = stream->allocate(bytes + 8);
        const auto value_at = [](std::size_t offset) { return static_cast<std::byte>(offset % 251); };
        stream->upload_in_pieces(
            buffer, 0, bytes,
            [&](std::size_t offset, std::span<std::byte> piece) {
                EXPECT_EQ(offset % unit, 0);
                for (std::byte& value : piece) value = value_at(offset++);
            },
            unit);
        std::size_t matching = 0;
        stream->download_in_pieces(
            buffer, bytes,
            [&](std::size_t offset, std::span<const std::byte> piece) {
                EXPECT_EQ(offset % unit, 0);
                for (const std::byte value : piece) matching += value == value_at(offset++) ? 1U : 0U;
            },
            unit);
        EXPECT_EQ(matching, bytes);
    }
}

TEST_P(DeviceTest, DownloadsInTheBackgroundForAnotherThreadWithoutWaiting) {
    const auto kernel = stream->device().kernel(
        {.text = "\nKERNEL(Uints values, uint first) { values.at[GLOBAL_INDEX] = first + GLOBAL_INDEX; }\n",
         .workgroup = 4});
    const auto start = [&](std::size_t first) {
        const Buffer buffer = stream->allocate(16);
        stream->launch(kernel, 1, {{"values", buffer}, {"first", first}});
        return stream->start_download(buffer);
    };
    const auto last_of = [](const Readback& readback) {
        return std::async([&] { return std::to_integer<int>(readback.wait()[12]); }).get();
    };
    auto first = start(10);
    const auto second = start(20);
    EXPECT_EQ(stream->counters().waits, 0);
    EXPECT_EQ(last_of(*second), 23);
    EXPECT_EQ(last_of(*first), 13);

    const std::byte* memory = first->wait().data();
    first.reset();
    const auto third = start(30);
    stream.reset();
    EXPECT_EQ(third->wait().data(), memory);
    EXPECT_EQ(last_of(*third), 33);
    EXPECT_EQ(last_of(*second), 23);
}

TEST_P(DeviceTest, LanesExchangeAndReduceWithSubgroupsAndWithout) {
    for (const std::size_t lanes : {1U, 4U, 8U, 32U}) {
        for (const bool allows_subgroups : {true, false}) {
            KernelSource source{.workgroup = 64, .allows_subgroups = allows_subgroups};
            source.include_lanes(lanes).text +=
                "\nKERNEL(Reals values) {\nreal own = values.at[6u * GLOBAL_INDEX];\n"
                "values.at[6u * GLOBAL_INDEX] = shuffle(complex(0.0_r, own), LANES - 1u - LANE).y;\n"
                "values.at[6u * GLOBAL_INDEX + 1u] = lanes_sum(own);\n"
                "values.at[6u * GLOBAL_INDEX + 2u] = lanes_max(own);\n"
                "values.at[6u * GLOBAL_INDEX + 3u] = real(lanes_min(float(own)));\n"
                "values.at[6u * GLOBAL_INDEX + 4u] = lanes_prefix_sum(own);\n"
                "values.at[6u * GLOBAL_INDEX + 5u] = real(lanes_sum(LANE));\n}\n";
            const auto own = [](std::size_t thread) { return static_cast<double>(thread * 37 % 101) - 50 + 0x1p-40; };
            std::vector<double> values(std::size_t{6} * 128), wanted;
            for (std::size_t thread = 0; thread < 128; ++thread) {
                const std::size_t lane = thread % lanes, first = thread - lane;
                std::vector<double> group;
                for (std::size_t k = 0; k < lanes; ++k) group.push_back(own(first + k));
                values[6 * thread] = own(thread);
                wanted.insert(wanted.end(), {group[lanes - 1 - lane], std::reduce(group.begin(), group.end()),
                                             std::ranges::max(group), static_cast<float>(std::ranges::min(group)),
                                             std::reduce(group.data(), &group[lane] + 1),
                                             static_cast<double>(lanes * (lanes - 1)) / 2});
            }
            const Buffer buffer = stream->allocate_from(std::as_bytes(std::span(values)));
            stream->launch(stream->device().kernel(source), 2, {{"values", buffer}});
            stream->download(buffer, 0, std::as_writable_bytes(std::span(values)));
            EXPECT_EQ(values, wanted) << lanes << " lanes, subgroups " << allows_subgroups;
        }
    }
}

TEST_P(DeviceTest, TheLastGroupSeesThePartsOfAllAndResetsItsCounter) {
    KernelSource source{.workgroup = 8};
    source.include("compute/device/kernels/last_group.kernel").text +=
        "\nKERNEL(Uints totals, CoherentUints parts, uint groups) {\nparts.at[GLOBAL_INDEX] = GLOBAL_INDEX * groups;\n"
        "if (!is_last_group(totals, 0u, groups) || LOCAL_INDEX > 0u) return;\n"
        "for (uint k = 0u; k < groups * WORKGROUP; ++k) totals.at[1] += parts.at[k];\n}\n";
    std::array<std::uint32_t, 2> totals{};
    const Buffer buffer = stream->allocate_from(std::as_bytes(std::span(totals))), parts = stream->allocate(3200);
    for (const std::size_t groups : {100U, 1U}) {
        stream->launch(stream->device().kernel(source), groups,
                       {{"totals", buffer}, {"parts", parts}, {"groups", groups}});
    }
    stream->download(buffer, 0, std::as_writable_bytes(std::span(totals)));
    EXPECT_THAT(totals, ElementsAre(0, 100 * 800 * 799 / 2 + 28));
}

TEST_P(DeviceTest, ThePoolHandsMemoryOutAgainAndCanBeEmptied) {
    const std::uint64_t address = stream->allocate(1024).address();
    EXPECT_EQ(stream->counters().bytes_used, 0);
    EXPECT_EQ(stream->allocate(1024).address(), address);
    EXPECT_EQ(stream->counters().bytes_held, 1024);
    stream->empty_pool();
    EXPECT_EQ(stream->counters().bytes_held, 0);
    EXPECT_THROW(stream->allocate(std::size_t{1} << 50U), DeviceMemoryError);
}

INSTANTIATE_TEST_SUITE_P(On, DeviceTest, testing::Values("cuda", "vulkan"),
                         [](const auto& test) { return test.param; });

TEST(Vulkan, IsTestedUnderTheValidationLayer) {
    ORRERY_SKIP_ON_REAL_GPU();
    choose_device({.backend = "vulkan"});
    EXPECT_NE(read_file("/proc/self/maps").find("libVkLayer_khronos_validation"), std::string::npos);
}

TEST(StandIn, CatchesPlantedFaults) {
    ORRERY_SKIP_ON_REAL_GPU();
    const auto stream = [] { return open_device(choose_device({.backend = "cuda"}).device).make_stream(); };
    EXPECT_THAT(reversed(*stream(), ""), Contains(0));

    // These leave the card lost, so each has a process of its own.
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    const auto exit_on_error = [&](const std::string& fault) {
        try {
            reversed(*stream(), fault);
        } catch (const DeviceError&) {
            std::_Exit(7);
        }
    };
    EXPECT_EXIT(exit_on_error("if (LOCAL_INDEX == 1u) return;\nBARRIER();"), testing::ExitedWithCode(7), "one barrier");
    EXPECT_EXIT(exit_on_error("shared_memory[4] = complex(1.0_r, 1.0_r);"), testing::ExitedWithCode(7),
                "past its shared memory");
    EXPECT_EXIT(exit_on_error("\n#define LANES 4u\nSUBGROUP_SHUFFLE(offset, 0u);"), testing::ExitedWithCode(7),
                "at a shuffle");
    EXPECT_DEATH(exit_on_error("values.at[GLOBAL_INDEX + 1u] = 0u;"), "");
}

TEST(Choice, AutoGoesBySizeAndMemoryAndSaysWhy) {
    DeviceRequest request{.size = 4096, .gpu_min_size = 8192, .size_unit = "samples"};
    EXPECT_EQ(choose_device(request).reason, "small problem (4096 samples < gpu_min_size 8192)");
    request.size = 8192;
    EXPECT_EQ(choose_device(request).device.backend, "cuda");
    request.least_memory = std::size_t{1} << 50U;
    EXPECT_EQ(choose_device(request).device.backend, "cpu");
    EXPECT_THAT(choose_device(request).warnings, Contains(HasSubstr("the problem needs")));
    request.backend = "gpu";
    EXPECT_THROW(choose_device(request), BackendError);
    EXPECT_THROW(choose_device({.backend = "vulkan", .index = 99}), BackendError);
}

}  // namespace
}  // namespace orrery::test
