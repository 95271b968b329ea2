#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

#include "compute/random/philox.hpp"
#include "models/tracker/setup.hpp"

namespace orrery::tracker {
namespace {

using estimation::ColumnValues;

/// Draw k is word 0 of Philox4x64-10 for the counter (k, 0, 0, 0) and the key (seed, 0).
class RandomStream {
public:
    explicit RandomStream(std::uint64_t seed) : seed_(seed) {}

    /// Between 0 and 1.
    double uniform() {
        return (static_cast<double>(philox::wide_words({drawn_++}, {seed_})[0] >> 12U) + 0.5) * 0x1p-52;
    }

    double normal() {
        const double radius = std::sqrt(-2 * std::log(uniform()));
        return radius * std::cos(2 * std::numbers::pi * uniform());
    }

    /// Counts the arrivals of a unit-rate Poisson process within the time `mean`.
    std::size_t poisson(double mean) {
        std::size_t count = 0;
        while ((mean += std::log(uniform())) > 0) ++count;
        return count;
    }

private:
    std::uint64_t seed_, drawn_ = 0;
};

class Simulation {
public:
    Simulation(const Setup& setup, std::uint64_t seed)
        : setup_(setup),
          keys_(setup.keys["simulate"]),
          random_(seed),
          scene_{setup.given_scene().times},
          states_(setup.system.motion.size()) {}

    Scene run() && {
        for (std::size_t scan = 0; scan < scene_.times.size(); ++scan) {
            if (scan > 0) {
                states_ = with_noise(setup_.system.motion, scan, states_);
                keep_some(keys_["survival_probability"].number(), states_, ids_);
            }
            for (std::size_t born = scan == 0 ? keys_["targets"].count()
                                              : random_.poisson(keys_["birth_rate"].number());
                 born > 0; --born) {
                add_one(states_);
                ids_.push_back(next_id_++);
            }
            for (std::size_t k = 0; k < ids_.size(); ++k) {
                scene_.truth_rows.insert(scene_.truth_rows.end(), {scene_.times[scan], static_cast<double>(ids_[k])});
                for (const std::size_t axis : setup_.system.sensor.axes) scene_.truth_rows.push_back(states_[axis][k]);
            }
            detect(scan);
        }
        scene_.detections = {scene_.detection_rows, 1 + setup_.dimensions(), scene_.times, keys_};
        scene_.truth = {scene_.truth_rows, 2 + setup_.dimensions(), scene_.times, keys_};
        return std::move(scene_);
    }

private:
    ColumnValues with_noise(const estimation::NoisyFunction& function, std::size_t scan, ColumnValues columns) {
        const std::size_t n = columns.size(), noises = function.noise[0].size();
        for (std::size_t k = 0; k < noises; ++k) {
            for (double& draw : columns.emplace_back(columns[0].size())) draw = random_.normal();
        }
        const auto value = function.sum(function.at(batch::cells(0, {0, n})),
                                        estimation::multiply(function.noise, batch::cells(0, {n, noises})));
        return values_in_scan(setup_, scan, value, columns);
    }

    void keep_some(double probability, ColumnValues& states, std::vector<std::int64_t>& ids) {
        std::size_t kept = 0;
        for (std::size_t k = 0; k < ids.size(); ++k) {
            if (random_.uniform() >= probability) continue;
            for (auto& column : states) column[kept] = column[k];
            ids[kept++] = ids[k];
        }
        for (auto& column : states) column.resize(kept);
        ids.resize(kept);
    }

    void add_one(ColumnValues& states) {
        for (std::size_t k = 0; k < states.size(); ++k)
            states[k].push_back(setup_.starting_deviations[k]->value * random_.normal());
        for (std::size_t axis = 0; axis < setup_.dimensions(); ++axis)
            states[setup_.system.sensor.axes[axis]].back() =
                std::lerp(setup_.region[axis].first, setup_.region[axis].second, random_.uniform());
    }

    void detect(std::size_t scan) {
        ColumnValues seen = states_;
        std::vector sources = ids_;
        keep_some(keys_["detection_probability"].number(), seen, sources);
        sources.resize(sources.size() + random_.poisson(keys_["clutter_rate"].number()), -1);
        while (seen[0].size() < sources.size()) add_one(seen);
        const ColumnValues measured = with_noise(setup_.system.sensor, scan, seen);

        std::vector<std::size_t> order(sources.size());
        std::iota(order.begin(), order.end(), 0);
        for (std::size_t left = order.size(); left > 0; --left) {
            const std::size_t k = std::exchange(
                order[static_cast<std::size_t>(random_.uniform() * static_cast<double>(left))], order[left - 1]);
            scene_.detection_rows.push_back(scene_.times[scan]);
            for (const auto& column : measured) scene_.detection_rows.push_back(column[k]);
            scene_.sources.push_back(sources[k]);
        }
    }

    const Setup& setup_;
    const Setting& keys_;
    RandomStream random_;
    Scene scene_;
    ColumnValues states_;
    std::vector<std::int64_t> ids_;
    std::int64_t next_id_ = 0;
};

}  // namespace

Scene simulate_scene(const Setup& setup, std::uint64_t seed) {
    return Simulation(setup, seed).run();
}

}  // namespace orrery::tracker
