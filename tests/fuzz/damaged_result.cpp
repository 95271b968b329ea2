#include <array>
#include <limits>

#include "app/data/hdf5.hpp"
#include "app/run/run.hpp"
#include "app/views/layer_data.hpp"
#include "app/views/study/study_result.hpp"
#include "compute/system/files.hpp"
#include "parsers.hpp"

namespace orrery::test {
namespace {

namespace fs = std::filesystem;

constexpr std::array<double, 9> odd_numbers{
    0, 1, -1, 2, 7, 1e6, 4e18, std::numeric_limits<double>::infinity(), std::numeric_limits<double>::quiet_NaN()};

struct Choices {
    std::string_view bytes;

    std::size_t below(std::size_t count) {
        if (bytes.empty()) return 0;
        const auto byte = static_cast<unsigned char>(bytes.front());
        bytes.remove_prefix(1);
        return byte % count;
    }

    template <class List>
    auto one_of(const List& list) {
        return list[below(list.size())];
    }
};

struct Temporary {
    Temporary() = default;
    Temporary(const Temporary&) = delete;
    Temporary& operator=(const Temporary&) = delete;
    ~Temporary() {
        std::error_code ignored;
        fs::remove(path, ignored);
    }

    fs::path path = temporary_beside(fs::temp_directory_path() / "orrery-damaged");
};

const fs::path& result_of(const std::string& sample) {
    static std::map<std::string, Temporary> results;
    const fs::path project = fs::path(SAMPLE_FOLDER) / (sample + ".orrery"), &result = results[sample].path;
    if (!fs::exists(result))
        run_project(Project(read_file(project), project, {parse_override("compute.backend=cpu")}),
                    {.output = result, .force = true}, {});
    return result;
}

void fill(hid_t dataset, double number) {
    const std::vector<double> numbers(count_of(hdf5::shape_of(dataset)) + 1, number);
    H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, numbers.data());  // Text stays as it is.
}

void damage(hid_t file, const std::string& name, Choices& choose) {
    const std::string path = (choose.below(4) == 0 ? "/progress/" : "/results/") + name;
    if (!hdf5::exists(file, path)) return;
    const std::size_t how = choose.below(5);
    if (how == 0) return fill(hdf5::open_dataset(file, path), choose.one_of(odd_numbers));
    if (how == 1) {
        const char* attribute = choose.one_of(std::array{"units", "columns", "column_units", "axes"});
        return hdf5::set_attribute(hdf5::open_dataset(file, path), attribute, std::vector(choose.below(4), name));
    }
    Shape shape = hdf5::shape_of(hdf5::open_dataset(file, path));
    hdf5::check(H5Ldelete(file, path.c_str(), H5P_DEFAULT));
    if (how == 2) return;
    if (how == 3) shape.resize(choose.below(5), 2);
    if (!shape.empty()) shape[choose.below(shape.size())] = choose.below(9);
    const auto type =
        hdf5::type_of(choose.one_of(std::array{ElementType::float64, ElementType::int64, ElementType::complex128}));
    const hdf5::Handle made(
        H5Dcreate2(file, path.c_str(), type, hdf5::space_of(shape), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
    hdf5::set_attribute(made, "units", std::string());
}

void show(const fs::path& path) {
    const auto result = as_shown(Result::open(path), {});
    for (const View& view : result->views()) {
        if (kind_of(view) == View::Kind::table) continue;
        for (const Layer& layer : view.layers) {
            try {
                load_layer(*result, view, layer, {});
            } catch (const InputError&) {
                continue;  // The window tells of it in that view alone.
            }
        }
    }
}

}  // namespace

void open_damaged_result(std::string_view bytes) {
    static constexpr std::array samples{"assignment",
                                        "contrast-profile",
                                        "coordinates",
                                        "custom-kernel",
                                        "filter-particles",
                                        "filter",
                                        "fit",
                                        "gross-pitaevskii",
                                        "matrix-profile",
                                        "pulse-beam",
                                        "pulse",
                                        "step-functions",
                                        "sweep",
                                        "tracker"};
    Choices choose{bytes};
    const fs::path& sample = result_of(choose.one_of(samples));
    std::vector<std::string> names;
    for (const auto& [name, count] : read_result_header(sample).counts) names.push_back(name);

    const Temporary copy;
    fs::copy_file(sample, copy.path);
    {
        const hdf5::Handle file = hdf5::open_file(copy.path, hdf5::Mode::update);
        for (int left = 4; left > 0 && !choose.bytes.empty(); --left) damage(file, choose.one_of(names), choose);
    }
    show(copy.path);
}

}  // namespace orrery::test
