#include <fmt/format.h>

#include "models/custom_kernel/checks.hpp"
#include "models/custom_kernel/source.hpp"

namespace orrery::custom_kernel {
namespace {

class CustomProblem : public Problem {
public:
    CustomProblem(const Setting& keys, const Parameters& parameters) : setup_(keys, parameters) {
        for (const char* backend : {"cuda", "vulkan"}) {
            if (const Setting* source = setup_.source_for(backend)) refuse_includes(*source);
        }
    }

    [[nodiscard]] Demand demand(Precision precision) const override {
        double elements = 0;
        for (const NamedArray& array : setup_.arrays) elements += static_cast<double>(array.size());
        const double bytes = elements * static_cast<double>(real_bytes(precision)), host = 4 * bytes + 16 * elements;
        Demand demand{
            .description = fmt::format("{} elements, {} steps", elements, setup_.steps),
            .size = elements,
            .cpu_bytes = host,
            .least_device_bytes = 2 * bytes,
            .host_bytes_beside_device = host,
            .memory_key = setup_.keys["array"].place,
            .disk_key = setup_.keys["saves"].place,
            .less_memory = "Make the arrays smaller, or use float32.",
            .less_disk = "Lower `saves`, or use float32.",
            .backends = {},
            .for_other_backends = "Give a `formula`, which every backend runs, or source in that backend's language."};
        for (const char* backend : {"cuda", "vulkan"}) {
            const Setting* source = setup_.source_for(backend);
            if (source == nullptr) continue;
            demand.backends.emplace_back(backend);
            demand.sources[backend] = source->text();
            demand.gpu_min_size = 0;  // A user who writes GPU source expects it to run on the GPU.
            demand.kind = "source";
        }
        for (const char* backend : {"cuda", "vulkan", "cpu"}) {
            if (!setup_.rules.empty() && !demand.sources.contains(backend)) demand.backends.emplace_back(backend);
        }
        return demand;
    }

    [[nodiscard]] Remarks examine(Precision precision) const override {
        if (precision == Precision::float64) return {};
        return {.violations = check_first_step_in_float32(setup_)};
    }

    void examine_on(Device& device, const Target& target) const override {
        if (setup_.source_for(device.info().backend) == nullptr) return;
        const CompiledSource compiled(setup_, device, target);
    }

    [[nodiscard]] std::vector<Dataset> datasets(Precision precision) const override {
        std::vector<Dataset> all{
            {"step", ElementType::int64, {setup_.saves}},
            {.name = "step_seconds", .shape = {1}, .units = "s", .diagnostic = true, .scalar = true}};
        for (const NamedArray& array : setup_.arrays) {
            all.push_back({array.name, real_element(precision), array.shape, {"step"}});
            all.back().shape.insert(all.back().shape.begin(), setup_.saves);
        }
        return all;
    }

    [[nodiscard]] std::unique_ptr<Solver> make_solver(const Target& target, Sink& sink) const override {
        return custom_kernel::make_solver(setup_, target, sink);
    }

    [[nodiscard]] std::unique_ptr<OnlineSolver> make_online_solver(const OnlineContext& context) const override {
        return custom_kernel::make_online_solver(setup_, context);
    }

private:
    Setup setup_;
};

}  // namespace

std::unique_ptr<Problem> make_problem(const Setting& keys, const Parameters& parameters) {
    return std::make_unique<CustomProblem>(keys, parameters);
}

}  // namespace orrery::custom_kernel
