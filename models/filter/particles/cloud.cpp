#include "models/filter/particles/cloud.hpp"

#include <algorithm>
#include <cmath>

namespace orrery::filter {

Cloud::Cloud(const Programs& programs, std::size_t trajectories, std::size_t segment_steps)
    : programs_(programs),
      fields_(*programs.particles),
      particles_(programs.setup.particles),
      cloud_(programs.target, {particles_, trajectories}, fields_.cloud_layout.width),
      spare_(programs.target, {particles_, trajectories}, fields_.cloud_layout.width),
      notes_(programs.target, {trajectories}, fields_.notes_layout.width),
      resampler_(
          (programs.target.is_gpu() ? make_device_resampler : make_cpu_resampler)(programs.setup, programs.target)),
      snapshots_(programs.target, {cloud_size(programs.setup)}, segment_steps * fields_.state.count) {
    for (std::size_t k = 0; k < snapshots_.capacity(); ++k)
        shown_.push_back(static_cast<std::uint32_t>(k * particles_ / snapshots_.capacity()));
}

std::size_t Cloud::bytes_per_particle(const Programs& programs) {
    constexpr std::size_t for_resampling = 24;
    return real_bytes(programs.target.precision) *
               (2 * programs.particles->cloud_layout.width + 2 * programs.particle_scratch) +
           for_resampling;
}

void Cloud::load(const TrajectoryGroup& group, Range trajectories, Range steps) {
    trajectories_ = trajectories;
    steps_ = steps;
    if (steps.first == 0) return;
    const std::size_t row = trajectories.first - group.trajectories.first, width = fields_.log_weight.end();
    notes_.put({0, TrajectoryGroup::kept_notes}, 0, trajectories.count, &group.notes[row * TrajectoryGroup::kept_notes],
               TrajectoryGroup::kept_notes);
    for (std::size_t b = 0; b < trajectories.count; ++b)
        cloud_.put({0, width}, cloud_.item(b), particles_, &group.particles[(row + b) * particles_ * width], width);
    notes_.send();
    cloud_.send();
}

ResamplingInput Cloud::input(Field flag, std::size_t step) const {
    return {cloud_,
            notes_,
            fields_.weight.first,
            fields_.mass.first,
            flag.first,
            trajectories_.count,
            {choosing_particles, static_cast<std::uint32_t>(step), 0, static_cast<std::uint32_t>(trajectories_.first)}};
}

void Cloud::advance(PortList ports, std::size_t step) {
    ports[cloud] = {&cloud_};
    ports[notes] = {&notes_};
    const bool is_last = step + 1 == programs_.setup.data.steps;
    const std::size_t first = step == 0 ? 1 : 0, whole = is_last || programs_.always_wants_covariance() ? 1 : 0;
    const batch::Extent trajectories{trajectories_.count}, particles{particles_, trajectories_.count};
    const batch::RngCounter rng{moving_particles, static_cast<std::uint32_t>(step), 0,
                                static_cast<std::uint32_t>(trajectories_.first)};
    if (programs_.prepare.at(first)) programs_.prepare.at(first)->run(trajectories, ports, rng);
    programs_.move.at(first)->run(particles, ports, rng);
    programs_.weigh->run(particles, ports, rng);
    programs_.centre->run(trajectories, ports, rng);
    programs_.second_moments.at(whole)->run(particles, ports, rng);
    programs_.conclude.at(whole)->run(trajectories, ports, rng);
    if (!is_last && resampler_->choose(input(fields_.resamples, step))) {
        // Only a trajectory that does not resample needs its log weights, and a CPU block has just one trajectory.
        const bool all_resample = trajectories_.count == 1 && programs_.target.is_cpu();
        resampler_->copy(spare_, cloud_, {0, all_resample ? fields_.state.count : fields_.log_weight.end()});
        std::swap(cloud_, spare_);
    }
    if (trajectories_.first == 0 && !shown_.empty())
        snapshots_.gather((step - steps_.first) * fields_.state.count, cloud_, fields_.state, shown_);
}

void Cloud::unload(TrajectoryGroup& group) {
    if (trajectories_.first == 0 && !shown_.empty()) {
        const std::size_t n = fields_.state.count,
                          step_bytes = shown_.size() * n * real_bytes(programs_.target.precision);
        snapshots_.fetch();
        group.cloud.resize(steps_.count * step_bytes);
        for (std::size_t k = 0; k < steps_.count; ++k)
            snapshots_.get({k * n, n}, 0, shown_.size(), &group.cloud[k * step_bytes], n);
    }
    const bool is_last = steps_.end() == programs_.setup.data.steps;
    if (is_last && programs_.setup.store != Store::full) return;
    notes_.fetch();
    cloud_.fetch();
    if (is_last) {
        unload_last_step(group);
        return;
    }
    const std::size_t row = trajectories_.first - group.trajectories.first, width = fields_.log_weight.end();
    notes_.get({0, TrajectoryGroup::kept_notes}, 0, trajectories_.count,
               &group.notes[row * TrajectoryGroup::kept_notes], TrajectoryGroup::kept_notes);
    for (std::size_t b = 0; b < trajectories_.count; ++b)
        cloud_.get({0, width}, cloud_.item(b), particles_, &group.particles[(row + b) * particles_ * width], width);
}

void Cloud::unload_last_step(TrajectoryGroup& group) {
    const std::size_t n = fields_.state.count;
    const auto sources = resampler_->choose(input(fields_.is_due, steps_.end() - 1)) ? resampler_->sources()
                                                                                     : std::vector<std::uint32_t>();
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
