#include "models/filter/particles/cloud.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

namespace orrery::filter {

Cloud::Cloud(const Programs& programs, std::size_t trajectories, std::size_t segment_steps)
    : programs_(programs),
      fields_(*programs.particles),
      particles_(programs.setup.particles),
      cloud_(programs.target, {particles_, trajectories}, fields_.cloud_layout.width),
      spare_(programs.target, {particles_, trajectories},
             programs.target.is_cpu() ? fields_.cloud_layout.width : fields_.state.count),
      notes_(programs.target, {trajectories}, fields_.notes_layout.width),
      cpu_resampler_(programs.setup, programs.target),
      snapshots_(programs.target, {cloud_size(programs.setup)}, segment_steps * fields_.state.count) {
    for (std::size_t k = 0; k < snapshots_.capacity(); ++k)
        shown_.push_back(static_cast<std::uint32_t>(k * particles_ / snapshots_.capacity()));
}

std::size_t Cloud::bytes_per_particle(const Programs& programs) {
    constexpr std::size_t for_resampling = 24;
    return real_bytes(programs.target.precision) *
               (3 * programs.particles->cloud_layout.width + 2 * programs.particle_scratch) +
           for_resampling;
}

void Cloud::run(TrajectoryGroup& group, Range trajectories, Range steps, PortList ports) {
    trajectories_ = trajectories;
    steps_ = steps;
    end_ = programs_.setup.steps_to_run(trajectories);
    ports[cloud] = {&cloud_};
    ports[notes] = {&notes_};
    if (steps.first > 0) load(group);
    if (programs_.target.is_cpu()) {
        run_on_cpu(ports);
    } else {
        const DeviceResampler::Buffers buffers{
            {{&cloud_}, {&notes_}, {&spare_}, {&snapshots_, 0, fields_.state.count}}};
        device_resampler_.emplace(programs_.setup, fields_, programs_.target, buffers, trajectories.count, shown(),
                                  counter(choosing_particles, steps.first));
        programs_.cloud_loop ? run_in_workgroups(ports) : run_in_launches(ports);
    }
    unload(group);
}

std::vector<Cloud::Stage> Cloud::stages_of(std::size_t step) const {
    const std::size_t first = step == 0 ? 1 : 0, whole = step >= programs_.first_whole_covariance() ? 1 : 0;
    const batch::Extent trajectories{trajectories_.count}, particles{particles_, trajectories_.count};
    std::vector<Stage> stages{{programs_.prepare.at(first).get(), trajectories},
                              {programs_.move.at(first).get(), particles},
                              {programs_.weigh.get(), particles},
                              {programs_.centre.get(), trajectories},
                              {programs_.second_moments.at(whole).get(), particles},
                              {programs_.conclude.at(whole).get(), trajectories}};
    std::erase_if(stages, [](const Stage& stage) { return stage.program == nullptr; });
    return stages;
}

batch::RngCounter Cloud::counter(RandomStream purpose, std::size_t step) const {
    return {purpose, static_cast<std::uint32_t>(step), 0, static_cast<std::uint32_t>(trajectories_.first)};
}

std::span<const std::uint32_t> Cloud::shown() const {
    return std::span(shown_).first(trajectories_.first == 0 ? shown_.size() : 0);
}

std::span<const std::uint32_t> Cloud::choose_on_cpu(Field flag, std::size_t step) {
    return cpu_resampler_.choose(
        {cloud_, notes_, fields_.weight.first, fields_.mass.first, flag.first, counter(choosing_particles, step)});
}

void Cloud::load(const TrajectoryGroup& group) {
    constexpr std::size_t kept = TrajectoryGroup::kept_notes;
    const std::size_t row = trajectories_.first - group.trajectories.first, width = fields_.log_weight.end();
    notes_.upload({0, kept}, trajectories_.count, &group.notes[row * kept], kept);
    cloud_.upload({0, width}, trajectories_.count * particles_, &group.particles[row * particles_ * width], width);
}

void Cloud::run_on_cpu(PortList ports) {
    for (std::size_t step = steps_.first; step < steps_.end(); ++step) {
        for (const auto& [program, extent] : stages_of(step))
            program->run(extent, ports, counter(moving_particles, step));
        if (step + 1 < end_) {
            // Log weights need no copy: after resampling they are all the same.
            if (const auto ancestors = choose_on_cpu(fields_.resamples, step); !ancestors.empty()) {
                spare_.gather(0, cloud_, fields_.state, ancestors);
                std::swap(cloud_, spare_);
            }
        }
        if (!shown().empty())
            snapshots_.gather((step - steps_.first) * fields_.state.count, cloud_, fields_.state, shown_);
        for (batch::Port& port : ports) port = port.at_step(1);
    }
}

void Cloud::run_in_workgroups(const PortList& ports) const {
    std::vector<KernelArgument> arguments = device_resampler_->driver_arguments();
    arguments.insert(arguments.end(),
                     {{"start", steps_.first}, {"whole_from", programs_.first_whole_covariance()}, {"last", end_ - 1}});
    programs_.cloud_loop->run(steps_.count, trajectories_.count, ports, counter(moving_particles, steps_.first),
                              std::move(arguments));
}

// The launches read the step's number from a clock on the device. So those of all steps but a trajectory's first and
// last are the same, and one recording serves for all.
void Cloud::run_in_launches(const PortList& ports) {
    Stream& stream = *programs_.target.stream;
    const std::array<std::uint32_t, 1> zero{};
    const Buffer clock = stream.allocate_from(std::as_bytes(std::span(zero)));
    const std::size_t last = end_ - 1;
    for (std::size_t step = steps_.first; step < steps_.end();) {
        std::vector<batch::Launches> stages;
        for (const auto& [program, extent] : stages_of(step))
            stages.push_back(program->prepare(clock, extent, ports, counter(moving_particles, steps_.first)));
        const auto launch_step = [&] {
            for (const batch::Launches& launches : stages) launches();
            device_resampler_->end_step(clock, step < last);
        };
        if (step == 0 || step == last) {
            launch_step();
            ++step;
            continue;
        }
        const auto sequence = stream.record(launch_step);
        for (; step < std::min(steps_.end(), last); ++step) stream.replay(sequence);
    }
}

void Cloud::unload(TrajectoryGroup& group) {
    if (!shown().empty()) {
        const std::size_t n = fields_.state.count,
                          step_bytes = shown_.size() * n * real_bytes(programs_.target.precision);
        snapshots_.fetch();
        group.cloud.resize(steps_.count * step_bytes);
        for (std::size_t k = 0; k < steps_.count; ++k)
            snapshots_.get({k * n, n}, 0, shown_.size(), &group.cloud[k * step_bytes], n);
    }
    if (steps_.end() == end_) {
        if (programs_.setup.store == Store::full) unload_last_step(group);
        return;
    }
    constexpr std::size_t kept = TrajectoryGroup::kept_notes;
    const std::size_t row = trajectories_.first - group.trajectories.first, width = fields_.log_weight.end();
    notes_.download({0, kept}, trajectories_.count, &group.notes[row * kept], kept);
    cloud_.download({0, width}, trajectories_.count * particles_, &group.particles[row * particles_ * width], width);
}

void Cloud::unload_last_step(TrajectoryGroup& group) {
    const std::size_t n = fields_.state.count;
    std::vector<std::uint32_t> sources;
    if (device_resampler_) {
        sources = device_resampler_->ancestors(static_cast<std::uint32_t>(steps_.count - 1), fields_.is_due.first);
    } else {
        std::ranges::copy(choose_on_cpu(fields_.is_due, steps_.end() - 1), std::back_inserter(sources));
    }
    batch::ColumnBuffer::fetch_together({{&notes_, SIZE_MAX}, {&cloud_, SIZE_MAX}});
    for (std::size_t b = 0; b < trajectories_.count; ++b) {
        const std::size_t item = cloud_.item(b),
                          first = (trajectories_.first + b - group.trajectories.first) * particles_;
        const double normaliser = notes_.at(b, fields_.normaliser.first);
        cloud_.get(fields_.state, item, particles_, &group.final_particles[first * n], n);
        for (std::size_t k = 0; k < particles_; ++k) {
            group.log_weights[first + k] = cloud_.at(item + k, fields_.log_weight.first) - normaliser;
            if (std::isnan(normaliser)) std::fill_n(&group.final_particles[(first + k) * n], n, NAN);
            ++group.offspring[first + (sources.empty() ? k : sources[item + k] - item)];
        }
    }
}

}  // namespace orrery::filter
