#include <random>

#include "app/project/changes.hpp"
#include "app/project/examples.hpp"
#include "app/project/file_references.hpp"
#include "app/views/layer_data.hpp"
#include "app/views/project_views.hpp"
#include "app/views/study/study_result.hpp"
#include "app/views/table.hpp"
#include "app/views/view_keys.hpp"
#include "compute/base/text.hpp"
#include "compute/system/files.hpp"
#include "tests/support/support.hpp"

namespace orrery::test {
namespace {

View random_view(std::mt19937& random) {
    const auto either = [&]<class T>(const T& a, const std::type_identity_t<T>& b) {
        return random() % 2 == 0 ? a : b;
    };
    View view{.title = either(std::string(), "a \"b\"\n# ψ"), .page = either(std::string(), "[[view]]")};
    if (random() % 2 == 0) view.x_range = {-0.1 * static_cast<double>(random() % 9), 1e-7};
    view.layers.resize(random() % 3);
    for (Layer& layer : view.layers) {
        layer = {.type = either(Layer::Type::line, Layer::Type::points),
                 .data = either(std::string("norm"), "abs2(field)"),
                 .index = either(std::vector<std::string>(), std::vector<std::string>{"frame", "-1", ":"}),
                 .scale = either(Scale::linear, Scale::db)};
    }
    return view;
}

TEST(SavedViews, ComeBackAsTheyWereWrittenAndLeaveTheRestOfTheTextAlone) {
    std::mt19937 random(11);
    for (const EmbeddedProject& example : examples()) {
        const std::string plain = with_views(std::string(example.text), {});
        std::string text(example.text);
        std::vector<View> views = views_of(parse_toml(text, ""), nullptr, "");
        for (int step = 0; step < 60; ++step) {
            if (random() % 3 == 0 && !views.empty()) {
                views.erase(views.begin() + static_cast<std::ptrdiff_t>(random() % views.size()));
            } else {
                (random() % 2 == 0 || views.empty() ? views.emplace_back() : views[random() % views.size()]) =
                    random_view(random);
            }
            text = with_views(text, views);
            ASSERT_EQ(views_of(parse_toml(text, ""), nullptr, ""), views) << text;
            ASSERT_TRUE(text.starts_with(plain)) << text;
        }
    }
}

TEST(SavedViews, ThatAreWrongAreRefusedWithTheirLineAndKey) {
    const auto refused = [](const std::string& view) {
        return refusal([&] { gp_project("points = [4]\nlengths = [1]\nduration = 1\ndt = 1\n[[view]]\n" + view); });
    };
    EXPECT_THAT(refused("titel = 'a'"), AllOf(HasSubstr(":9:"), HasSubstr("`title`")));
    EXPECT_THAT(refused("layer = [{ data = 'norm', scale = 'log', range = [0, 1] }]"),
                HasSubstr("view.0.layer.0.range"));
    EXPECT_THAT(refused("kind = 'chart'\nlayer = [{ type = 'volume', data = 'field' }]"), HasSubstr("cannot draw"));
}

TEST(Settings, GoFromOneProjectToAnyOtherByRestoringAndByFlags) {
    for (const EmbeddedProject& from : examples()) {
        for (const EmbeddedProject& to : examples()) {
            const Value saved = parse_toml(from.text, ""), wanted = parse_toml(to.text, "");
            const Value restored = parse_toml(with_settings_of(std::string(from.text), wanted), "");
            EXPECT_TRUE(differences(settings_of(restored), settings_of(wanted)).empty())
                << from.name << " to " << to.name;
            EXPECT_EQ(to_toml(*restored.find("title")), to_toml(*saved.find("title")));
            if (to_toml(*saved.find("model")) != to_toml(*wanted.find("model")) || !file_references(wanted).empty())
                continue;
            std::vector<Override> flags;
            for (const std::string& assignment : assignments_between(saved, wanted))
                flags.push_back(parse_override(assignment));
            EXPECT_TRUE(
                differences(settings_of(Project(std::string(from.text), "p.orrery", flags).tree), settings_of(wanted))
                    .empty());
        }
    }
}

class StoredResult : public testing::Test {
protected:
    std::shared_ptr<const Result> result_of(const std::string& setup) {
        run_project(gp_project(setup, coarse), {.output = folder / "r.h5", .force = true}, {});
        return Result::open(folder / "r.h5");
    }

    Folder folder;
    std::vector<std::string> coarse{"compute.accept=['resolution', 'edge']"};
};

TEST_F(StoredResult, DerivesTheDensitiesThatTheSolverStores) {
    const std::string setup =
        "points = [12, 10]\nlengths = [6, 4]\ncomponents = 2\ntrajectories = 3\nwigner = true\ninitial = ['exp(-x^2)', "
        "'sin(y)']\n"
        "initial_noise = 0.5\nduration = 1\ndt = 0.1\nsaves = 2\n";
    const Results direct(gp_project(setup + "store = ['density', 'momentum_density']", coarse));
    const auto result = result_of(setup + "store = ['field']");
    for (const std::string name : {"density", "momentum_density"}) {
        Array mean = result->read("shown_" + name, {{0, 3}, {3}, {0, 2}, {0, 10}, {0, 12}});
        mean.shape = direct[name].shape;
        EXPECT_LT(deviation(mean, direct[name]).relative, 1e-12) << name;
    }
}

TEST_F(StoredResult, GivesAnySlabAndAnyTableRowThatTheWholeHas) {
    const auto result = result_of(
        "points = [6, 5, 4]\nlengths = [6, 5, 4]\ninitial = 'x + 10*y + 100*i*z'\nduration = 1\ndt = 1\nsaves = 2");
    const Array all = stored(folder / "r.h5", "field");
    std::mt19937 random(2);
    for (int trial = 0; trial < 50; ++trial) {
        Slab slab;
        for (const std::size_t extent : all.shape) {
            const std::size_t first = random() % extent, step = 1 + random() % 2;
            slab.push_back({first, 1 + random() % divide_up(extent - first, step), step});
        }
        EXPECT_EQ(result->read("field", slab).bytes, sliced(all, slab).bytes);
    }
    const Table table(result, {.data = "field"}, {.frame = 0});
    ASSERT_EQ(table.row_count(), 120);
    for (std::size_t row = 0; row < 120; row += 7) {
        const auto cells = table.read(row, 1);
        ASSERT_EQ(cells.size(), 5);
        EXPECT_DOUBLE_EQ(cells[3], cells[2] + 10 * cells[1]);
        EXPECT_DOUBLE_EQ(cells[4], 100 * cells[0]);
    }
}

TEST_F(StoredResult, FormulasJoinDatasetsAlongTheirAxesAndMistakesAreExplained) {
    const auto result = result_of("points = [6, 6]\nlengths = [6, 3]\ninitial = 2\nduration = 1\ndt = 1\nsaves = 1");
    const auto load = [&](const Layer& layer) { return load_layer(*result, {.layers = {layer}}, layer, {}); };
    const LayerData map = load({.type = Layer::Type::image, .data = "abs2(field)*x + y"});
    for (std::size_t j = 0; j < 36; ++j)
        EXPECT_NEAR(map.value.values[j], 4 * map.axes[0].values[j % 6] + map.axes[1].values[j / 6], 1e-12);
    EXPECT_THAT(refusal([&] { load({.data = "enrgy"}); }), HasSubstr("`energy`"));
    EXPECT_THAT(refusal([&] { load({.data = "norm", .index = {":", "4"}}); }), HasSubstr("none at 4"));
    EXPECT_THAT(refusal([&] { load({.type = Layer::Type::volume, .data = "energy"}); }), HasSubstr("has the shape"));
}

TEST(ReleasedResult, ShowsInAllItsViews) {
    for (const auto& entry : fs::directory_iterator(source_folder() / "tests/formats/1")) {
        if (entry.path().extension() != ".h5") continue;
        const auto result = as_shown(Result::open(entry.path()), {});
        for (const View& view : result->views()) {
            if (kind_of(view) == View::Kind::table) continue;
            for (const Layer& layer : view.layers) EXPECT_NO_THROW(load_layer(*result, view, layer, {})) << view.title;
        }
    }
}

}  // namespace
}  // namespace orrery::test
