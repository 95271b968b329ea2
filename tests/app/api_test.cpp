#include <thread>

#include "app/api/orrery.h"
#include "tests/support/support.hpp"

namespace orrery::test {
namespace {

class Api : public testing::Test {
protected:
    void SetUp() override {
        ASSERT_EQ(orrery_project_from_text(project_text("assignment", "costs = [[1]]").c_str(), nullptr, &project),
                  ORRERY_OK);
        ASSERT_EQ(orrery_token_new(&token), ORRERY_OK);
    }

    void TearDown() override {
        orrery_result_free(result);
        orrery_token_free(token);
        orrery_project_free(project);
    }

    orrery_status run(const char* options, orrery_progress progress = nullptr) {
        orrery_result_free(result);
        return orrery_run(project, options, token, progress, token, &result);
    }

    static void expect_refusal(orrery_status status, const char* words) {
        EXPECT_EQ(status, ORRERY_BAD_INPUT) << words;
        EXPECT_THAT(orrery_last_error(), HasSubstr(words));
    }

    orrery_project* project = nullptr;
    orrery_result* result = nullptr;
    orrery_token* token = nullptr;
};

TEST_F(Api, EveryNullPointerIsRefusedByName) {
    ASSERT_EQ(run(nullptr), ORRERY_OK);
    orrery_project* none = project;
    orrery_result* other = result;
    orrery_array array{};
    char* text = nullptr;
    const char* const* names = nullptr;
    std::size_t count = 0;
    expect_refusal(orrery_models(nullptr), "json: this argument is a null pointer");
    expect_refusal(orrery_devices(nullptr, nullptr, nullptr), "json");
    expect_refusal(orrery_memory(nullptr), "json");
    expect_refusal(orrery_project_from_file(nullptr, &none), "path");
    EXPECT_EQ(none, nullptr);
    expect_refusal(orrery_project_from_file("p", nullptr), "project");
    expect_refusal(orrery_project_from_text(nullptr, nullptr, &none), "text");
    expect_refusal(orrery_project_set(nullptr, "a", "1"), "project");
    expect_refusal(orrery_project_set(project, nullptr, "1"), "key");
    expect_refusal(orrery_project_set(project, "a", nullptr), "value");
    expect_refusal(orrery_project_bind(project, "a", nullptr), "array");
    expect_refusal(orrery_project_bind(project, "a", &array), "data");
    expect_refusal(orrery_token_new(nullptr), "token");
    expect_refusal(orrery_cancel(nullptr), "token");
    expect_refusal(orrery_run(nullptr, nullptr, nullptr, nullptr, nullptr, &other), "project");
    EXPECT_EQ(other, nullptr);
    expect_refusal(orrery_run(project, nullptr, nullptr, nullptr, nullptr, nullptr), "result");
    expect_refusal(orrery_result_open(nullptr, &other), "path");
    expect_refusal(orrery_result_describe(nullptr, &text), "result");
    expect_refusal(orrery_result_names(result, nullptr, &count), "names");
    expect_refusal(orrery_result_names(result, &names, nullptr), "count");
    expect_refusal(orrery_result_array(result, nullptr, &array), "name");
    expect_refusal(orrery_result_array(result, "total", nullptr), "array");
    expect_refusal(orrery_result_save(result, nullptr, nullptr), "path");
    ASSERT_EQ(orrery_result_names(result, &names, &count), ORRERY_OK);
    EXPECT_THAT(std::vector<std::string>(names, names + count), Contains("total"));
    EXPECT_STREQ(orrery_last_error(), "");
}

TEST_F(Api, BadArraysAndOptionsAreRefused) {
    const double value = 1;
    const std::array<std::size_t, 2> vast{SIZE_MAX / 2 + 2, 2}, empty{0, 3};
    const auto bind = [&](int type, std::size_t rank, const std::size_t* shape) {
        const orrery_array array{&value, type, rank, shape};
        return orrery_project_bind(project, "setup.costs", &array);
    };
    expect_refusal(bind(-1, 0, nullptr), "setup.costs: the array has type -1");
    expect_refusal(bind(ORRERY_TEXT, 0, nullptr), "not numeric");
    expect_refusal(bind(ORRERY_FLOAT64, SIZE_MAX, vast.data()), "dimensions");
    expect_refusal(bind(ORRERY_FLOAT64, 2, nullptr), "shape");
    expect_refusal(bind(ORRERY_FLOAT64, 2, vast.data()), "memory");
    EXPECT_EQ(bind(ORRERY_FLOAT64, 2, empty.data()), ORRERY_OK);
    expect_refusal(run("{"), "JSON");
    expect_refusal(run("[1]"), "must be a JSON object");
    expect_refusal(run(std::string(100'000, '[').c_str()), "nested");
    expect_refusal(run(R"({"seed": 18446744073709551615})"), "seed");
    expect_refusal(run(R"({"output": "a\u0000b"})"), "null byte");
    expect_refusal(run(R"({"forse": true})"), "`force`");
    ASSERT_EQ(run(""), ORRERY_OK);
    orrery_array array{};
    expect_refusal(orrery_result_array(result, "totl", &array), "`total`");
}

TEST_F(Api, EachTypeOfArrayIsBoundAndTheLastChangeWins) {
    const std::array<std::size_t, 2> shape{2, 2};
    const std::array<float, 4> singles{4, 1, 2, 8};
    const std::array<std::int64_t, 4> integers{4, 9, 7, 1};
    for (const auto& [input, wanted] : {std::pair{orrery_array{singles.data(), ORRERY_FLOAT32, 2, shape.data()}, 3},
                                        {{integers.data(), ORRERY_INT64, 2, shape.data()}, 5}}) {
        ASSERT_EQ(orrery_project_set(project, "setup.costs", "[[0]]"), ORRERY_OK);
        ASSERT_EQ(orrery_project_bind(project, "setup.costs", &input), ORRERY_OK);
        ASSERT_EQ(run(nullptr), ORRERY_OK);
        orrery_array total{};
        ASSERT_EQ(orrery_result_array(result, "total", &total), ORRERY_OK);
        EXPECT_EQ(std::tuple(total.rank, total.type, *static_cast<const double*>(total.data)),
                  std::tuple(0U, ORRERY_FLOAT64, wanted));
    }
}

TEST_F(Api, AnotherThreadCancelsARunWhichKeepsItsRows) {
    orrery_project_free(project);
    const std::string endless = gp_text("points = [64]\nlengths = [9]\ninitial = 1\nduration = 1e9\ndt = 0.01");
    ASSERT_EQ(orrery_project_from_text(endless.c_str(), nullptr, &project), ORRERY_OK);
    EXPECT_EQ(run(nullptr, [](double, double, const char*,
                              void* user) { std::jthread(orrery_cancel, static_cast<orrery_token*>(user)).join(); }),
              ORRERY_INTERRUPTED);
    orrery_array time{};
    ASSERT_EQ(orrery_result_array(result, "time", &time), ORRERY_OK);
    EXPECT_EQ(time.shape[0], 1);
}

TEST_F(Api, ThreadsShareHandlesAndHaveTheirOwnErrors) {
    ASSERT_EQ(run(nullptr), ORRERY_OK);
    const Folder folder;
    std::vector<std::jthread> threads;
    for (int k = 0; k < 6; ++k) {
        threads.emplace_back([&, name = "name " + std::to_string(k),
                              backend = k % 2 == 0 ? R"({"backend": "cpu"})" : R"({"backend": "cuda"})"] {
            for (int turn = 0; turn < 5; ++turn) {
                orrery_result* own = nullptr;
                orrery_array array{};
                EXPECT_EQ(orrery_project_set(project, "title", name.c_str()), ORRERY_OK);
                EXPECT_EQ(orrery_set_defaults(R"({"seed": null})"), ORRERY_OK);
                EXPECT_EQ(orrery_run(project, backend, token, nullptr, nullptr, &own), ORRERY_OK)
                    << orrery_last_error();
                EXPECT_EQ(orrery_free_pool(), ORRERY_OK);
                EXPECT_EQ(orrery_result_save(result, (folder / name).c_str(), R"({"force": true})"), ORRERY_OK);
                expect_refusal(orrery_result_array(result, name.c_str(), &array), name.c_str());
                orrery_result_free(own);
            }
        });
    }
}

}  // namespace
}  // namespace orrery::test
