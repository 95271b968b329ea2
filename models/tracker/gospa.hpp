#pragma once

#include <unordered_map>

#include "models/tracker/gating.hpp"
#include "models/tracker/setup.hpp"

namespace orrery::tracker {

/// The generalised optimal sub-pattern assignment (GOSPA) metric with α = 2, and the count of identity switches.
class Gospa {
public:
    struct Score {
        double value;
        std::array<double, 3> parts;  ///< Localisation, missed and false.
        std::int64_t switches;
    };

    explicit Gospa(const Setup& setup);

    void visit(Archive& state) { state(last_track_of_); }

    /// `positions` has one row per reported track.
    Score score(const Scans& truth, std::size_t scan, const std::vector<double>& positions,
                std::span<const std::int64_t> ids);

private:
    std::size_t dimensions_;
    double cutoff_, order_;
    std::unordered_map<double, std::int64_t> last_track_of_;
    SpatialIndex index_;
};

}  // namespace orrery::tracker
