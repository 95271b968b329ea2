#include "models/filter/programs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <functional>
#include <string>
#include <utility>

#include "compute/cpu/threads.hpp"
#include "models/filter/particles/device_resampler.hpp"

namespace orrery::filter {
namespace {

struct CompileJob {
    enum class Kind : std::uint8_t { once, each_step, for_clouds, for_particles };

    batch::Compiled* program;
    Kind kind;
    std::function<batch::Routine()> build;
    std::string name;  ///< As `cloud.kernel` calls it.
    batch::Routine routine;
};

using Kind = CompileJob::Kind;

std::vector<CompileJob> gaussian_jobs(Programs& programs) {
    const Steps& steps = programs.steps;
    std::vector<CompileJob> jobs{{&programs.filter[0], Kind::each_step, [&] { return steps.gaussian(false); }},
                                 {&programs.filter[1], Kind::once, [&] { return steps.gaussian(true); }}};
    if (programs.setup.smooths) jobs.push_back({&programs.smooth, Kind::each_step, [&] { return steps.smoother(); }});
    return jobs;
}

/// The routines of those that a run does not need are empty.
std::vector<CompileJob> particle_jobs(Programs& programs) {
    ParticleSteps& particles = *programs.particles;
    std::vector<CompileJob> jobs;
    for (const std::size_t k : {0U, 1U}) {
        const auto add = [&](Programs::Pair& pair, const char* name, Kind kind, std::function<batch::Routine()> build) {
            jobs.push_back({&pair.at(k), kind, std::move(build), fmt::format("{}_{}", name, k)});
        };
        const auto routines = particles.move(k == 1);
        add(programs.prepare, "prepare", Kind::for_clouds, [routines] { return routines.first; });
        add(programs.move, "move", Kind::for_particles, [routines] { return routines.second; });
        const bool is_needed = k == 1 || programs.first_whole_covariance() > 0;
        add(programs.second_moments, "second_moments", Kind::for_particles,
            [&particles, k, is_needed] { return is_needed ? particles.second_moments(k == 1) : batch::Routine(); });
        add(programs.conclude, "conclude", Kind::for_clouds,
            [&particles, k, is_needed] { return is_needed ? particles.conclude(k == 1) : batch::Routine(); });
    }
    jobs.push_back({&programs.weigh, Kind::for_particles, [&] { return particles.weigh(); }, "weigh"});
    jobs.push_back({&programs.centre, Kind::for_clouds, [&] { return particles.centre(); }, "centre"});
    return jobs;
}

/// A workgroup for each cloud, unless the clouds are so few and so large that most of the device would be idle. The
/// choice does not depend on the size of a block, since it changes the order of sums.
std::optional<batch::GroupProgram> cloud_loop_for(const Programs& programs, const std::vector<CompileJob>& jobs) {
    constexpr std::size_t always_fitting = 4096, most_threads = 256, least_threads = 32;
    const Setup& setup = programs.setup;
    const DeviceLimits& limits = programs.target.stream->device().limits();
    const bool fills_device = setup.data.count >= 2 * limits.multiprocessors;
    if (setup.particles > always_fitting && !fills_device) return std::nullopt;

    // With smaller workgroups more clouds are resident, and some have work while others wait for their one thread.
    const std::size_t tuned = std::min(std::bit_ceil(setup.particles), fills_device ? most_threads / 2 : most_threads),
                      wanted = programs.target.workgroup > 0 ? programs.target.workgroup : tuned,
                      workgroup = std::max(std::bit_floor(std::min(wanted, limits.workgroup)), least_threads);
    std::vector<batch::GroupProgram::Part> parts;
    for (const CompileJob& job : jobs) {
        if (!job.name.empty()) parts.push_back({job.name, job.routine, job.kind == Kind::for_particles});
    }
    batch::GroupProgram loop(parts, DeviceResampler::driver(setup, *programs.particles, workgroup), setup.particles,
                             programs.target);
    return loop.is_feasible() ? std::optional(std::move(loop)) : std::nullopt;
}

}  // namespace

std::size_t Programs::first_whole_covariance() const {
    return setup.has_truth() || setup.store == Store::full || setup.data.is_ragged ? 0 : setup.data.steps - 1;
}

Programs::Programs(const Setup& given_setup, const Target& given_target)
    : setup(given_setup),
      target(given_target),
      columns(setup, target.precision),
      steps(setup, columns, target.precision),
      known(signals) {
    if (setup.particles > 0) particles.emplace(steps);
    std::vector<CompileJob> jobs = particles ? particle_jobs(*this) : gaussian_jobs(*this);
    jobs.push_back({&final_estimate, Kind::once, [this] { return steps.final_estimate(); }});
    if (setup.simulates) {
        jobs.push_back({&simulate[0], Kind::each_step, [this] { return steps.simulation(false); }});
        jobs.push_back({&simulate[1], Kind::once, [this] { return steps.simulation(true); }});
    }
    cpu::parallel_for(jobs.size(), SIZE_MAX / 2, [&](std::size_t begin, std::size_t end, std::size_t) {
        for (std::size_t k = begin; k < end; ++k) jobs[k].routine = jobs[k].build();
    });
    for (CompileJob& job : jobs) {
        const bool reads_its_own = job.kind != Kind::for_particles && !setup.data.shares_steps();
        job.routine = known.bound(std::move(job.routine), reads_its_own ? batch::Reach::member : batch::Reach::group);
    }

    std::vector<KernelSource> other_kernels;
    if (target.is_gpu() && particles) cloud_loop = cloud_loop_for(*this, jobs);
    if (cloud_loop) other_kernels = cloud_loop->sources();
    if (target.is_gpu() && particles && (!cloud_loop || setup.store == Store::full))
        other_kernels.push_back(DeviceResampler::source(setup, *particles, target));
    if (target.is_gpu()) other_kernels.push_back(batch::ColumnBuffer::transposition(target.precision));
    std::erase_if(
        jobs, [&](const CompileJob& job) { return job.routine.outputs.empty() || (cloud_loop && !job.name.empty()); });

    constexpr std::size_t many_steps = 32;
    std::vector<batch::Job> routines;
    for (CompileJob& job : jobs)
        routines.push_back({std::move(job.routine),
                            setup.data.count * (job.kind == Kind::for_particles ? setup.particles : 1),
                            job.kind == Kind::once && setup.data.steps >= many_steps});
    const auto compiled = batch::compile(routines, target, std::move(other_kernels));
    if (cloud_loop) {
        cloud_loop->load();
        scratch_per_step = cloud_loop->term_columns();
    }
    for (std::size_t k = 0; k < jobs.size(); ++k) {
        const batch::Program& program = *(*jobs[k].program = compiled[k]);
        const Kind kind = jobs[k].kind;
        work += program.work * (kind == Kind::for_particles ? setup.particles : 1) / 2;
        std::size_t& scratch = kind == Kind::for_particles ? particle_scratch : trajectory_scratch;
        scratch += program.scratch_columns;
        (kind == Kind::each_step ? scratch_per_step : scratch) += program.term_columns;
    }
}

}  // namespace orrery::filter
