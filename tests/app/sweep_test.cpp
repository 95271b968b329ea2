#include <cmath>

#include "app/project/file_references.hpp"
#include "app/run/plan.hpp"
#include "app/run/verify.hpp"
#include "app/study/study_edits.hpp"
#include "app/views/layer_data.hpp"
#include "app/views/study/study_result.hpp"
#include "compute/device/device.hpp"
#include "models/data/text_dataset.hpp"
#include "tests/support/studies.hpp"

namespace orrery::test {
namespace {

constexpr double none = NAN;

/// Thirty points, whose longest are not among those sampled for the initial layout.
std::string ragged_sweep() {
    std::vector<double> saves(30, 1);
    saves[1] = 7;
    saves[4] = 9;
    saves[27] = 16;
    return "kind = 'sweep'\naxis = [{ key = 'setup.saves', values = " + listed(saves) + " }]";
}

TEST(Sweep, EachPointHasTheBitsOfItsOwnRunAndTheFirstAxisIsSlowest) {
    const Results sweep(study_of(R"(kind = 'sweep'
axis = [{ key = 'parameters.a', from = 1, to = 4, count = 3, log = true }, { key = 'setup.lengths.0', values = [8, '2*g'] }])"));
    EXPECT_THAT(to_doubles(sweep["study_axis_0"]), ElementsAre(1, 2, 4));
    EXPECT_THAT(to_doubles(sweep["study_axis_1"]), ElementsAre(8, 0.6));
    EXPECT_LT(largest_error(sweep.part("norm", {{0, 3}, {0, 2}, {2}, {0}}), {8, 0.6, 32, 2.4, 128, 9.6}), 1e-12);
    const Results alone(study_of("", {"parameters.a=4", "setup.lengths.0=0.6"}));
    for (const Dataset& dataset : alone.datasets()) {
        const Array own = alone[dataset.name];
        EXPECT_TRUE(sweep.part(dataset.name, within({2, 1}, whole(own.shape))).bytes == own.bytes) << dataset.name;
    }
    EXPECT_EQ(text_in(sweep.part("study_backend", {{2}, {1}, {0}})), "cpu");
}

TEST(Sweep, AxesAreInSiOrElseCountTheirValues) {
    const Project project(
        project_text("pulse", R"(pulse = { shape = 'sech', wavelength = '1550 nm', fwhm = '1 ps', energy = '1 pJ' }
element = [{ kind = 'gap', length = '1 m' }]
[study]
kind = 'sweep'
collect = ['exit_spectrum']
axis = [{ key = 'setup.pulse.fwhm', from = '500 fs', to = '1 ps', count = 2 }, { key = 'setup.pulse.shape', values = ['sech', 'gaussian'] }])"),
        "p.orrery");
    const Results sweep(project);
    EXPECT_LT(largest_error(sweep["study_axis_0"], {5e-13, 1e-12}), 1e-27);
    EXPECT_EQ(dataset_named(sweep.datasets(), "study_axis_0").units, "s");
    EXPECT_THAT(to_doubles(sweep["study_axis_1"]), ElementsAre(0, 1));
    EXPECT_FALSE(has_dataset(sweep.datasets(), "energy"));
}

TEST(Sweep, ResultsGrowToTheLongestPointAndNoFurther) {
    const Folder folder;
    const Results sweep(study_of(ragged_sweep()), {.output = folder / "r.h5"});
    const Array times = stored(folder / "r.h5", "time");
    ASSERT_THAT(times.shape, ElementsAre(30, 17));
    EXPECT_LT(largest_error(sliced(times, {{29}, {0, 3}}), {0, 1, none}), 1e-15);
    EXPECT_NEAR(sliced(times, {{1}, {7}})[0].real(), 1, 1e-15);
    EXPECT_EQ(sliced(stored(folder / "r.h5", "stage"), {{4}, {10}})[0].real(), -1);
    EXPECT_TRUE(sweep["time"].bytes == times.bytes);
    EXPECT_TRUE(Results(study_of(ragged_sweep()))["time"].bytes == times.bytes);
    EXPECT_EQ(std::distance(fs::directory_iterator(folder / ""), {}), 1);
}

TEST(Sweep, AFailedPointIsRecordedAndResumeRunsOnlyWhatIsMissing) {
    const Folder folder;
    const auto project =
        folder.write("p.orrery", study_text("kind = 'sweep'\naxis = [{ key = 'setup.dt', values = [0.5, -1, 0.25] }]"));
    EXPECT_THAT(said({"run", project}, 1),
                AllOf(HasSubstr("1 of 3 points failed"), HasSubstr("point 1 (setup.dt = -1) failed")));
    EXPECT_THAT(to_doubles(stored(folder / "p.h5", "study_done")), ElementsAre(1, 0, 1));
    EXPECT_THAT(text_in(sliced(stored(folder / "p.h5", "study_message"), {{1}, {0, 40}})),
                HasSubstr("-1 is not positive"));
    EXPECT_LT(largest_error(sliced(stored(folder / "p.h5", "norm"), {{0, 3}, {2}, {0}}), {8, none, 8}), 1e-12);
    EXPECT_THAT(said({"run", project, "--resume"}, 1), Not(HasSubstr("runs made")));
    EXPECT_THAT(said({"run", project, "--resume", "--set", "study.axis.0.values.1=1"}, 2),
                HasSubstr("study.axis.0.values was"));
    said({"export", folder / "p.h5", "--dataset", "last_norm", "-o", folder / "last.csv", "--unfinished"}, 0);
}

TEST(Sweep, StoppedAfterEachPointItEndsWithTheSameBits) {
    struct Stopper : Watcher {
        std::atomic<bool> stop = false;
        std::size_t calls = 0;
        void progress(const Progress& /*progress*/) override { stop = stop || ++calls > 1; }
    };
    const Folder folder;
    const Project project = study_of(ragged_sweep(), {"setup.dt=1e-4", "compute.threads=2"});
    const Results unbroken(project, {.output = folder / "whole.h5"});
    int runs = 0;
    for (std::string status; status != "complete" && runs < 100; ++runs) {
        Stopper stopper;
        status = run_project(project, {.output = folder / "r.h5", .resume = true, .stop = &stopper.stop}, {&stopper})
                     .attributes.status;
    }
    EXPECT_GT(runs, 1);
    expect_same_datasets(folder / "r.h5", folder / "whole.h5");
}

TEST(Sweep, PointsShareKernelsAndSlotsAndTheCpuHelpsOnlyAuto) {
    const std::string axis = "kind = 'sweep'\naxis = [{ key = 'parameters.g', from = 3.1, to = 3.9, count = 12 }]";
    const auto kernels = [] {
        std::size_t count = 0;
        for (const Device* device : opened_devices())
            count += device->totals.kernels_compiled + device->totals.kernels_from_disk;
        return count;
    };
    for (const std::string backend : {"cuda", "vulkan"}) {
        const Results alone(study_of("", {"compute.backend=" + backend, "parameters.g=3.9"}));
        const std::size_t before = kernels();
        const Results sweep(
            study_of(axis, {"compute.backend=" + backend, "compute.threads=3", "compute.device_slots=2"}));
        EXPECT_EQ(kernels(), before);
        EXPECT_THAT(sweep.notes(), HasSubstr("runs made: 12 on " + backend));
        EXPECT_TRUE(sweep.part("field", within({11}, whole(alone["field"].shape))).bytes == alone["field"].bytes);
    }
    const Results shared(study_of(axis, {"compute.backend=auto", "compute.gpu_min_size=0", "compute.threads=2",
                                         "compute.device_slots=1", "setup.dt=0.005"}));
    EXPECT_THAT(shared.notes(), AllOf(HasSubstr(" on cpu"), HasSubstr(" on cuda")));
    for (const DatasetError& error : verify(study_of(axis, {"compute.backend=vulkan"})).errors)
        EXPECT_LT(error.deviation.largest, 1e-12) << error.dataset.name;
}

TEST(Sweep, WhatCannotWorkIsRefusedByName) {
    const Messages cases{
        {"axis = [{ key = 'parameters.gg', values = [1] }]",
         "p.orrery:18: study.axis.0.key: the project has no key `parameters.gg`"},
        {"axis = [{ key = 'setup.duraton', values = [1] }]", "Did you mean `duration`?"},
        {"axis = [{ key = 'setup.points.1', values = [1] }]", "a list of 1"},
        {"axis = [{ key = 'title', values = [1] }]", "cannot vary `title`"},
        {"axis = [{ key = 'parameters.g', values = [] }]", "the axis of `parameters.g` is empty"},
        {"axis = [{ key = 'parameters.g', from = 1, to = 2, count = 0 }]", "study.axis.0.count"},
        {"axis = [{ key = 'parameters.g', from = 1, to = 2 }]", "lacks `count`"},
        {"axis = [{ key = 'parameters.g', from = 0, to = 2, count = 3, log = true }]", "cross 0"},
        {"axis = [{ key = 'parameters.g', values = [1, 'two'] }]", "study.axis.0.values.1"},
        {"axis = [{ key = 'setup.dt', values = [-1, -2] }]", "not positive"},
        {"axis = [{ key = 'parameters.g', values = [1] }, { key = 'parameters.g', values = [2] }]", "twice"},
        {"together = true\naxis = [{ key = 'parameters.g', values = [1] }, { key = 'parameters.a', values = [2, 3] }]",
         "equally long"},
        {"axis = [{ key = 'parameters.g', from = 1, to = 2, count = 2000 }, { key = 'parameters.a', from = 1, to = 2, "
         "count = 2000 }]",
         "a million"},
        {"collect = ['norms']\naxis = [{ key = 'parameters.g', values = [1] }]", "Did you mean `norm`?"},
        {"dataset = 'norm'", "no effect where kind = \"sweep\""},
        {"", "no axis"}};
    for (const auto& entry : cases)
        EXPECT_THAT(refusal([&] { const Plan plan(study_of("kind = 'sweep'\n" + entry.first)); }),
                    HasSubstr(entry.second));
    EXPECT_EQ(study_of("kind = 'none'\naxis = 3").study, nullptr);
}

TEST(Sweep, FilesThatItNamesAreInputs) {
    const Folder folder;
    folder.write("a.csv", "1\n2\n3\n4\n");
    folder.write("b.csv", "2\n2\n2\n2\n");
    const Project project(
        gp_text("points = [4]\nlengths = [4]\narrays.v = 'a.csv'\ninitial = 'v'\nduration = 1\ndt = 1\n[study]\nkind = "
                "'sweep'\naxis = { key = 'setup.arrays.v', values = ['a.csv', 'b.csv'] }"),
        folder / "p.orrery");
    EXPECT_EQ(project.inputs.size(), 2);
    EXPECT_EQ(file_references(project.tree).size(), 3);
    EXPECT_LT(largest_error(Results(project).part("norm", {{0, 2}, {0}, {0}}), {30, 16}), 1e-12);
}

TEST(Sweep, APointIsShownWithItsOwnShapesBesideTheWhole) {
    const Folder folder;
    const Project project = study_of(
        "kind = 'sweep'\naxis = [{ key = 'parameters.a', values = [1, 2] }, { key = 'setup.saves', values = [1, -1, 4] "
        "}]");
    run_project(project, {.output = folder / "r.h5"}, {});
    const auto sweep = Result::open(folder / "r.h5");
    const auto point = as_shown(sweep, {.selected = {{"axis_0", 1}, {"axis_1", 0}}});
    EXPECT_EQ(point->frame_count(), 2);
    EXPECT_LT(largest_error(point->read_all("norm"), {32, 32}), 1e-12);
    EXPECT_LT(largest_error(point->read_all("last_norm"), {8, none, 8, 32, none, 32}), 1e-12);
    EXPECT_THAT(to_doubles(point->read_all("study_state")), ElementsAre(1, -1, 1, 1, -1, 1));
    EXPECT_EQ(point->views().at(0).page, "Sweep");
    for (const View& view : point->views()) {
        for (const Layer& layer : view.layers) {
            if (view.page != "Sweep") continue;
            EXPECT_FALSE(load_layer(*point, view, layer, {}).value.values.empty());
        }
    }
    EXPECT_EQ(as_shown(sweep, {.selected = {{"axis_1", 1}}})->frame_count(), 0);
}

TEST(StudyEdits, SetUpStudiesThatRunAndKeepUnits) {
    std::string text = study_text("");
    for (const KeyPath& key :
         {KeyPath{"parameters", "g"}, {"setup", "saves"}, {"compute", "precision"}, {"parameters", "g"}})
        text = with_key_swept(text, key);
    EXPECT_THAT(Results(Project(text, "p.orrery"))["study_done"].shape, ElementsAre(11, 2, 2));
    EXPECT_FALSE(can_fit(parse_toml(text, ""), {"setup", "nonlinearity"}));
    EXPECT_FALSE(can_sweep(parse_toml(text, ""), {"title"}));
    EXPECT_THAT(with_key_fitted(text, {"parameters", "a"}), AllOf(HasSubstr("\"fit\""), Not(HasSubstr("axis"))));

    const std::string pulse = project_text(
        "pulse", "pulse.fwhm = '12 fs'  # measured\n[[study.vary]]\nkey = 'setup.pulse.fwhm'\nstart = 1e-14");
    EXPECT_THAT(with_fit_applied(pulse, {{"setup.pulse.fwhm", {9.25e-15}}}),
                AllOf(HasSubstr("pulse.fwhm = \"9.25 fs\"  # measured"), HasSubstr("start = \"9.25 fs\"")));
}

}  // namespace
}  // namespace orrery::test
