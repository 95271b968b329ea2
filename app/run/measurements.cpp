#include "app/run/measurements.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "compute/base/text.hpp"
#include "compute/discovery.hpp"
#include "compute/system/files.hpp"
#include "compute/system/machine.hpp"

namespace orrery {

// NOLINTBEGIN: the library's macros.
NLOHMANN_JSON_SERIALIZE_ENUM(Precision, {{Precision::float32, "float32"}, {Precision::float64, "float64"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Measurement, device, problem, precision, crossover, workgroup, vendor_is_faster)
// NOLINTEND

std::filesystem::path measurements_path() {
    return cache_folder() / ("measurements-" + sha256(describe_cpu().name).substr(0, 8) + ".json");
}

std::vector<Measurement> saved_measurements() {
    const auto path = measurements_path();
    if (std::error_code absent; !std::filesystem::exists(path, absent)) return {};
    try {
        auto saved = nlohmann::json::parse(read_file(path)).get<std::vector<Measurement>>();
        std::erase_if(saved, [](const Measurement& m) { return m.workgroup > 1024; });
        return saved;
    } catch (const std::exception&) {
        return {};
    }
}

void save_measurements(std::vector<Measurement> measurements) {
    for (const Measurement& old : saved_measurements()) {
        const auto replaces = [&](const Measurement& m) {
            return m.device == old.device && m.problem == old.problem && m.precision == old.precision;
        };
        if (std::ranges::none_of(measurements, replaces)) measurements.push_back(old);
    }
    std::filesystem::create_directories(cache_folder());
    write_file_atomically(measurements_path(),
                          {nlohmann::json(measurements).dump(1, ' ', false, nlohmann::json::error_handler_t::replace)});
}

}  // namespace orrery
