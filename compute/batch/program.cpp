#include "compute/batch/program.hpp"

#include <array>
#include <stdexcept>
#include <utility>

#include "compute/cpu/threads.hpp"

namespace orrery::batch {

Launches Program::prepare(const Buffer& /*clock*/, Extent /*extent*/, std::span<const Port> /*ports*/,
                          const RngCounter& /*rng*/) const {
    throw std::logic_error("only a device's program has launches");
}

std::vector<Compiled> compile(std::span<const Job> jobs, const Target& target,
                              std::vector<KernelSource> other_kernels) {
    if (target.is_gpu()) return compile_for_device(jobs, target, std::move(other_kernels));
    std::vector<Compiled> programs(jobs.size());
    cpu::parallel_for(jobs.size(), SIZE_MAX / 2, [&](std::size_t begin, std::size_t end, std::size_t) {
        for (std::size_t k = begin; k < end; ++k) programs[k] = compile_for_cpu(jobs[k].routine, target);
    });
    return programs;
}

Compiled compile(const Routine& routine, const Target& target) {
    return target.is_gpu() ? compile_for_device(std::array{Job{routine}}, target, {})[0]
                           : compile_for_cpu(routine, target);
}

}  // namespace orrery::batch
