#include <fmt/format.h>

#include <cmath>

#include "app/project/further_errors.hpp"
#include "app/project/new_projects.hpp"
#include "app/views/layer_data.hpp"
#include "app/views/project_views.hpp"
#include "app/views/study/reanalysis.hpp"
#include "app/views/study/study_result.hpp"
#include "app/views/summary.hpp"
#include "compute/base/text.hpp"
#include "compute/system/files.hpp"
#include "tests/support/support.hpp"

namespace orrery::test {
namespace {

using testing::DoubleNear;
using testing::Pointwise;

/// Its centre is at v t.
constexpr const char* moving_packet = R"toml(format = 1
model = "gross-pitaevskii"
[parameters]
v = 1
[setup]
points = [256]
lengths = [40]
initial = "exp(-x^2/2 + i*v*x)"
duration = 2
saves = 2
)toml";
constexpr const char* three_speeds = "[study]\nkind = 'sweep'\naxis = [{ key = 'parameters.v', values = [1, 2, 3] }]\n";

class Workbench : public testing::Test {
protected:
    std::shared_ptr<const Result> result_of(const std::string& text) {
        said({"run", folder.write("p.orrery", text), "--force"}, 0);
        return Result::open(folder / "p.h5");
    }

    LayerData drawn(const Result& result, const std::string& layer) {
        const View view = views_of(parse_toml("[[view]]\nlayer = " + layer, ""), nullptr, folder / "")[0];
        return load_layer(result, view, view.layers[0], {});
    }

    Folder folder;
};

TEST_F(Workbench, EveryModelHasABlankProjectThatRunsAndPrintsItsHeadlineNumbers) {
    for (const Model& model : all_models()) {
        said({"new", model.name, folder / ""}, 0);
        EXPECT_THAT(said({"run", folder / (model.name + ".orrery")}, 0), HasSubstr("\n  " + model.headlines[0].label));
    }
    EXPECT_THAT(replace_all(replace_all(said({"run", folder / "assignment.orrery", "--force", "--json"}, 0), " ", ""),
                            "\n", ""),
                HasSubstr(R"("count":{"value":3.0,"units":"1"})"));
}

TEST_F(Workbench, AGroundStateLeadsWithItsNumbersAndHasNoChartAgainstTime) {
    const auto result = result_of(
        gp_text("lengths = [20]\npotential = 'x^2/2'\ninitial = 'exp(-x^2)'\nnorm = 3\nstage = [{ kind = 'ground' }]"));
    const auto rows = summary_of(result);
    EXPECT_EQ(rows[0].name, "chemical_potential");
    EXPECT_NEAR(rows[0].values[0], 0.5, 1e-8);
    EXPECT_NEAR(rows[1].values[0], 1.5, 1e-8);
    EXPECT_TRUE(result->presentation().leads_with_summary);
    for (const View& view : result->views()) EXPECT_NE(view.link, "time") << view.title;
}

TEST_F(Workbench, ADataFileOffersEveryUseOfItsColumnsAndEachRuns) {
    std::string log = "time,x,y\n";
    for (int k = 0; k < 80; ++k) log += fmt::format("{},{},{}\n", k, 3 * k + k % 3, 100 - k);
    const fs::path file = folder.write("log.csv", log);
    std::vector<std::string> models;
    for (const DataStart& start : starts_for(file, [](double) { return true; })) {
        models.push_back(start.model->name);
        if (models.size() <= 2)
            said({"run", folder.write("a.orrery", start.project("a", "'log.csv'", 80)), "--force"}, 0);
    }
    ASSERT_GT(models.size(), 3);
    EXPECT_THAT(models, testing::IsSupersetOf({"filter", "tracker", "matrix-profile", "coordinates"}));
    const auto places =
        starts_for(folder.write("places.csv", "lat,lon\n51.5,0.1\n48.8,2.3\n"), [](double) { return true; });
    EXPECT_EQ(places[0].purpose, "Convert latitude and longitude");
}

TEST_F(Workbench, ChangedEntriesAreComputedFromTheStoredRunAtEachPoint) {
    const std::string entries = "[analysis]\nplace = 'centroid(abs2(field), x)'\nfinal = 'last(place, time)'\n";
    const auto stored_sweep = result_of(moving_packet + entries + three_speeds);
    const auto sweep =
        reanalysed(stored_sweep, parse_toml(moving_packet + replace_all(entries, "'centroid", "'v*centroid") +
                                                "far = 'at(time, time, 9)'\nbad = 'nothing'",
                                            ""));
    const auto point = as_shown(sweep, {.selected = {{"axis_0", 1}}});
    EXPECT_THAT(values_of(*point, "place"), Pointwise(DoubleNear(1e-8), {0, 4, 8}));
    EXPECT_THAT(values_of(*point, "all_final"), Pointwise(DoubleNear(1e-8), {2, 8, 18}));
    EXPECT_THAT(values_of(*point, "last_place"), Pointwise(DoubleNear(1e-8), {2, 8, 18}));
    EXPECT_TRUE(std::isnan(values_of(*point, "far")[0]));
    EXPECT_THAT(refusal([&] { values_of(*point, "bad"); }), HasSubstr("`nothing`"));
    EXPECT_EQ(reanalysed(stored_sweep, parse_toml(moving_packet + entries, "")), stored_sweep);
}

TEST_F(Workbench, AViewTakesFunctionsOfAxesAndCurvesOfParameters) {
    const auto point = as_shown(result_of(std::string(moving_packet) + three_speeds), {});
    const LayerData own = drawn(*point, "{ data = 'centroid(abs2(field), x)', index = [':'] }");
    EXPECT_THAT(own.value.values, Pointwise(DoubleNear(1e-8), own.axes[0].values));
    EXPECT_THAT(drawn(*point, "{ data = 'centroid(abs2(last_field), common_x)/v' }").value.values,
                Pointwise(DoubleNear(1e-8), {2, 2, 2}));
    const LayerData curve = drawn(*point, "{ data = 'v^2' }");
    EXPECT_GT(curve.value.values.size(), 100);
    EXPECT_DOUBLE_EQ(curve.value.values[50], std::pow(curve.axes[0].values[50], 2));
    EXPECT_THAT(drawn(*point, "{ data = '7', x = 'time' }").value.values, ElementsAre(7, 7, 7));
}

TEST_F(Workbench, AMeasurementIsDrawnInSiAndGoesIntoAPackButItsAbsenceStopsNoRun) {
    const std::string text = std::string(moving_packet) + "[[view]]\nlayer = [{ file = 'scan.csv' }]\n";
    const auto result = result_of(text);
    EXPECT_THAT(refusal([&] { drawn(*result, "{ file = 'scan.csv' }"); }), HasSubstr("scan.csv"));
    folder.write("scan.csv", "Wavelength (nm);Power (dBm)\n800,5;0\n810;-10\n");
    const LayerData scan = drawn(*result, "{ file = 'scan.csv' }");
    EXPECT_THAT(scan.axes[0].values, Pointwise(DoubleNear(1e-18), {800.5e-9, 810e-9}));
    EXPECT_THAT(scan.value.values, Pointwise(DoubleNear(1e-15), {1e-3, 1e-4}));
    EXPECT_EQ(scan.axes[0].units, "m");
    EXPECT_THAT(drawn(*result, "{ file = 'scan.csv', data = 'file_y/max_over(file_y)' }").value.values,
                Pointwise(DoubleNear(1e-12), {1.0, 0.1}));
    EXPECT_THAT(said({"pack", folder / "p.orrery", "-o", folder / "p.zip"}, 0), HasSubstr("scan.csv"));
}

TEST_F(Workbench, OnlyChangesToViewsAreStoredAndNewDefaultsStillAppear) {
    const auto result = result_of(moving_packet);
    std::vector<View> views = result->views();
    views[0].x_range = {-1, 2};
    views.erase(views.begin() + 1);
    views.push_back({.title = "Mine", .extra = true});
    const std::string text = with_views(moving_packet, views, result.get());
    EXPECT_EQ(text.substr(std::string(moving_packet).size()),
              "\n[[view]]\nbased_on = \"Field/Density\"\nx_range = [-1, 2]\n\n[[view]]\nbased_on = \"Field/Density "
              "in time\"\nhidden = true\n\n[[view]]\nextra = true\ntitle = \"Mine\"\n");
    EXPECT_EQ(views_of(parse_toml(text, ""), result.get(), ""), views);
    EXPECT_EQ(with_views(text, result->views(), result.get()), moving_packet);

    const auto later =
        result_of(replace_all(text, "saves = 2", "saves = 2\nobservables.width = 'x^2*abs2(psi)'"))->views();
    EXPECT_EQ(later.size(), views.size() + 1);
    EXPECT_EQ(later[0].x_range, views[0].x_range);
}

TEST_F(Workbench, LimitsAreWrittenAsAxesShowThemAndStayAsTheyWereWritten) {
    const std::string text =
        "[[view]]\nx_range = ['2026-03-02 14:00', '2026-03-03']\ny_range = ['150 nm', '1 um']\n[[view.layer]]\ndata = "
        "'a'\nrange = ['−90 dB', '0 dB']\n";
    std::vector<View> views = views_of(parse_toml(text, ""), nullptr, "");
    EXPECT_THAT(views[0].x_range, ElementsAre(1772460000, 1772496000));
    EXPECT_THAT(views[0].y_range, Pointwise(DoubleNear(1e-20), {150e-9, 1e-6}));
    EXPECT_THAT(views[0].layers[0].range, Pointwise(DoubleNear(1e-20), {1e-9, 1.0}));
    views[0].title = "t";
    EXPECT_EQ(replace_all(with_views(text, views), "title = \"t\"\n", ""), text);
}

TEST_F(Workbench, AProjectsViewsAndAnalysisServeAStoredResult) {
    result_of(moving_packet);
    const fs::path project =
        folder.write("q.orrery", std::string(moving_packet) +
                                     "[analysis]\ntwice = '2*time'\n[[view]]\nlayer = [{ data = 'twice' }]");
    said({"export", folder / "p.h5", "--project", project, "-o", folder / "a.csv"}, 0);
    EXPECT_THAT(read_file(folder / "a.csv"), testing::EndsWith("1,2\n2,4\n"));
    EXPECT_THAT(said({"export", folder / "p.h5", "--page", "Feild", "-o", folder / "a.pdf"}, 2),
                HasSubstr("Field, Integrals"));
}

TEST(FurtherErrors, AreFoundInValuesFormulasAndMissingKeys) {
    const auto keys_at_fault = [](const std::string& text) {
        std::vector<std::string> keys;
        try {
            const Project project(text, "p.orrery");
        } catch (const InputError& first) {
            keys.push_back(first.place().key);
            for (const InputError& error : further_errors(text, "p.orrery", first)) keys.push_back(error.place().key);
        }
        return keys;
    };
    EXPECT_THAT(keys_at_fault(gp_text("lengths = [9]\ninitial = 'exp(-q^2)'\npotential = 'w*x'\nduration = 1\nsaves = "
                                      "0\ndamping = '3 m'\n[analysis]\na = 'last(nrom, time)'\nb = 'a + 1'")),
                testing::UnorderedElementsAre("setup.initial", "setup.potential", "setup.saves", "setup.damping",
                                              "analysis.a"));
    EXPECT_THAT(keys_at_fault(replace_all(new_project(find_model("pulse")), "gap", "capillary")),
                testing::UnorderedElementsAre("setup.element.0.gas", "setup.element.0.radius"));
}

TEST_F(Workbench, OneValueOfDSetsTheDispersionOfAFibre) {
    const auto result = result_of(
        project_text("pulse",
                     "pulse = { shape = 'gaussian', wavelength = '1550 nm', t0 = '1 ps', energy = '1 pJ' }\nelement = "
                     "{ kind = 'fibre', length = '100 m', dispersion = '17 ps/nm/km', gamma = 0 }"));
    const std::vector<double> widths = values_of(*result, "fwhm");
    const double beta2 = 17e-6 * 1550e-9 * 1550e-9 / (2 * M_PI * 299792458);
    EXPECT_NEAR(widths.back() / widths[0], std::hypot(1, 100 * beta2 / 1e-24), 1e-3);
}

TEST_F(Workbench, AContinuedSweepResumesFromItsStoredPoints) {
    const Project project =
        project_of("custom-kernel",
                   "array = [{ name = 'u', shape = [4] }]\nformula.u = 'u + f'\n[parameters]\nf = 1\n[study]\nkind = "
                   "'sweep'\ncontinue = true\naxis = [{ key = 'parameters.f', values = [1, 10, 100] }]");
    std::atomic<bool> stop = false;
    struct StopsEarly : Watcher {
        explicit StopsEarly(std::atomic<bool>& flag) : stop(flag) {}
        void progress(const Progress& progress) override { stop = stop || progress.fraction > 0; }
        std::atomic<bool>& stop;
    } watcher(stop);
    EXPECT_EQ(run_project(project, {.output = folder / "r.h5", .stop = &stop}, {&watcher}).attributes.status,
              "interrupted");
    run_project(project, {.output = folder / "r.h5", .resume = true}, {});
    EXPECT_THAT(to_doubles(sliced(stored(folder / "r.h5", "u"), {{0, 3}, {0}, {0}})), ElementsAre(1, 11, 111));
}

}  // namespace
}  // namespace orrery::test
