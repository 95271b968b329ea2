#include "app/cli/commands.hpp"
#include "app/cli/json.hpp"
#include "app/run/proof.hpp"
#include "compute/base/text.hpp"
#include "compute/choice.hpp"

namespace orrery::cli {
namespace {

void print_device(const DeviceInfo& device) {
    if (!device.present) {
        fmt::print("{}: {}\n", device.backend, device.reason);
    } else if (!device.usable) {
        fmt::print("{}: not usable: {}\n", device.label(), device.reason);
    } else {
        fmt::print("{}: {}, {}, {}{}\n", device.label(), format_bytes(static_cast<double>(device.memory_bytes)),
                   device.float64 ? "float64" : "float32 only", device.driver,
                   device.software ? "; a software device, which `auto` never picks" : "");
    }
}

}  // namespace

int devices(bool with_selftest, bool json) {
    Json object{{"devices", Json::array()}, {"selftest", Json::array()}, {"benchmark", Json::array()}};
    const auto all = list_devices();
    for (const DeviceInfo& d : all) {
        object["devices"].push_back({{"backend", d.backend},
                                     {"index", d.index},
                                     {"name", d.name},
                                     {"usable", d.usable},
                                     {"reason", d.reason},
                                     {"software", d.software},
                                     {"float64", d.float64},
                                     {"memory_bytes", d.memory_bytes},
                                     {"driver", d.driver}});
        if (!json) print_device(d);
    }
    std::size_t failures = 0;
    for (const DeviceInfo& device : all) {
        if (!with_selftest || !device.usable || device.backend == "cpu") continue;
        if (!json)
            fmt::print("\n{} against the CPU\n{:<36} {:<9} {:>8} {:>9}\n", device.label(), "problem", "precision",
                       "error", "tolerance");
        selftest(device, [&](const SelftestRow& row) {
            failures += row.passed() ? 0 : 1;
            object["selftest"].push_back({{"backend", row.backend},
                                          {"index", row.index},
                                          {"problem", row.problem},
                                          {"precision", name_of(row.precision)},
                                          {"error", row.error},
                                          {"tolerance", row.tolerance},
                                          {"passed", row.passed()}});
            if (!json)
                fmt::print("{:<36} {:<9} {:>8.1e} {:>9.0e}  {}\n", row.problem, name_of(row.precision), row.error,
                           row.tolerance, row.passed() ? "ok" : "FAILED");
            std::fflush(stdout);
            if (!row.failure.empty()) fmt::print(stderr, "{}: {}\n", row.problem, row.failure);
        });
    }
    const std::size_t tests = object["selftest"].size();
    if (json) {
        print_json(object);
    } else if (with_selftest) {
        fmt::print("\n{}\n", tests == 0 ? "There is no usable GPU to test."
                                        : fmt::format("{} of {} agree with the CPU.", tests - failures, tests));
    }
    return failures == 0 ? done : failed;
}

}  // namespace orrery::cli
