#include "models/filter/programs.hpp"

#include <utility>

#include "compute/cpu/threads.hpp"

namespace orrery::filter {
namespace {

struct CompileJob {
    batch::Compiled* program;
    std::function<batch::Routine()> routine;
    bool is_for_particles = false;
};

}  // namespace

bool Programs::always_wants_covariance() const {
    return setup.has_truth() || setup.store == Store::full || setup.data.is_ragged;
}

Programs::Programs(const Setup& given_setup, const Target& given_target)
    : setup(given_setup),
      target(given_target),
      columns(setup, target.precision),
      steps(setup, columns, target.precision),
      known(signals) {
    if (setup.particles > 0) particles.emplace(steps);
    std::vector<CompileJob> jobs;
    for (const bool variant : {false, true}) {
        const std::size_t k = variant ? 1 : 0;
        if (setup.simulates) jobs.push_back({&simulate.at(k), [this, variant] { return steps.simulation(variant); }});
        if (!particles) {
            jobs.push_back({&filter.at(k), [this, variant] { return steps.gaussian(variant); }});
            continue;
        }
        const auto routines = particles->move(variant);
        if (!routines.first.outputs.empty()) jobs.push_back({&prepare.at(k), [routines] { return routines.first; }});
        jobs.push_back({&move.at(k), [routines] { return routines.second; }, true});
        if (!variant && always_wants_covariance()) continue;
        jobs.push_back({&second_moments.at(k), [this, variant] { return particles->second_moments(variant); }, true});
        jobs.push_back({&conclude.at(k), [this, variant] { return particles->conclude(variant); }});
    }
    if (setup.smooths) jobs.push_back({&smooth, [this] { return steps.smoother(); }});
    if (particles) {
        jobs.push_back({&weigh, [this] { return particles->weigh(); }, true});
        jobs.push_back({&centre, [this] { return particles->centre(); }});
    }

    // Routines are built in parallel. They are compiled in parallel only for the CPU, since a stream is not
    // thread-safe.
    std::vector<batch::Routine> routines(jobs.size());
    const auto for_all = [&](bool in_parallel, const std::function<void(std::size_t)>& task) {
        cpu::parallel_for(jobs.size(), in_parallel ? SIZE_MAX / 2 : 0,
                          [&](std::size_t begin, std::size_t end, std::size_t) {
                              for (std::size_t k = begin; k < end; ++k) task(k);
                          });
    };
    for_all(true, [&](std::size_t k) { routines[k] = jobs[k].routine(); });
    for (std::size_t k = 0; k < jobs.size(); ++k) {
        const bool reads_its_own = !jobs[k].is_for_particles && !setup.data.shares_steps();
        routines[k] = known.bound(std::move(routines[k]), reads_its_own ? batch::Reach::member : batch::Reach::group);
    }
    for_all(target.is_cpu(),
            [&](std::size_t k) { *jobs[k].program = batch::compile(std::exchange(routines[k], {}), target); });
    for (const CompileJob& job : jobs) {
        work += (*job.program)->work * (job.is_for_particles ? setup.particles : 1) / 2;
        std::size_t& scratch = job.is_for_particles ? particle_scratch : trajectory_scratch;
        scratch = std::max(scratch, (*job.program)->scratch_columns);
    }
}

}  // namespace orrery::filter
