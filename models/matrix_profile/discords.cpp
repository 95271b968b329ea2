#include "models/matrix_profile/discords.hpp"

#include <fmt/format.h>

#include "models/matrix_profile/ranking.hpp"

namespace orrery::matrix_profile {
namespace {

/// Lowers the distances of a profile to their exact values, one window at a time, by brute force in float64.
class DiscordVerifier {
public:
    DiscordVerifier(const Setup& setup, const series::Windows& own, const series::Windows& searched, Profile& profile)
        : setup_(setup), own_(own), searched_(searched), profile_(profile) {}

    /// Searches for a nearer neighbour of window `i`, and stops early at a distance below `enough`. Returns true if it
    /// compared all windows.
    bool search(std::size_t i, double enough) {
        for (std::size_t first = 0; first < searched_.count(); first += distances_.size()) {
            if (profile_.distance[i] < enough) return false;
            distances_.resize(std::min(std::max<std::size_t>(first, 1024), searched_.count() - first));
            distance_profile(
                own_, i, searched_, first, [&](std::size_t j) { return is_allowed(i, j); }, profile_.distance[i],
                distances_);
            pairs_ += distances_.size();
            const auto least = std::ranges::min_element(distances_);
            const std::size_t j = first + static_cast<std::size_t>(least - distances_.begin());
            if (lower(i, j, *least)) follow_diagonal(i, j);
        }
        return true;
    }

    /// An upper bound on the samples compared so far.
    [[nodiscard]] double work() const { return static_cast<double>(pairs_) * static_cast<double>(setup_.window); }

private:
    [[nodiscard]] bool is_allowed(std::size_t i, std::size_t j) const {
        return !setup_.is_self_join() || std::max(i, j) - std::min(i, j) > setup_.exclusion;
    }

    bool lower(std::size_t i, std::size_t j, double distance) {
        if (distance >= profile_.distance[i]) return false;
        profile_.distance[i] = distance;
        profile_.index[i] = static_cast<std::int64_t>(j);
        return true;
    }

    /// The windows next to a matching pair usually match too, which saves searching for them.
    void follow_diagonal(std::size_t i, std::size_t j) {
        for (const std::size_t step : {std::size_t{1}, ~std::size_t{0}}) {  // Negative indices wrap out of range.
            std::size_t a = i + step, b = j + step;
            while (a < own_.count() && b < searched_.count() && own_.is_regular(a) && searched_.is_regular(b) &&
                   lower(a, b, own_.distance(a, searched_, b))) {
                a += step;
                b += step;
            }
        }
    }

    const Setup& setup_;
    const series::Windows &own_, &searched_;
    Profile& profile_;
    std::vector<double> distances_;
    std::size_t pairs_ = 0;
};

/// A smaller distance is an exact repeat, up to rounding.
double negligible_distance(const Setup& setup) {
    return 1e-6 * std::sqrt(setup.window);
}

/// Picks windows by decreasing distance. `refine(start)` may lower a distance, and returns true if it is final.
template <class Refine>
Discords select_discords(const Setup& setup, const series::Windows& own, const Profile& profile, Refine refine) {
    Discords discords;
    ExclusionZones zones(own.count(), setup.separation);
    Ranking candidates(profile.distance, -1, [&](std::size_t i) { return own.is_regular(i) && !zones.has(i); });
    while (discords.starts.size() < setup.discords) {
        const auto worst = candidates.best();
        if (!worst) break;
        if (!refine(*worst)) continue;
        zones.take(*worst);
        discords.starts.push_back(static_cast<std::int64_t>(*worst));
        discords.distances.push_back(profile.distance[*worst]);
        discords.neighbours.push_back(profile.index[*worst]);
    }
    return discords;
}

}  // namespace

Discords discords_of(const Setup& setup, const series::Windows& own, const Profile& profile) {
    return select_discords(setup, own, profile, [](std::size_t) { return true; });
}

// Searches the window with the largest upper bound, until the largest belongs to a window that is already exact.
std::optional<Discords> confirmed_discords(const Setup& setup, const series::Windows& own,
                                           const series::Windows& searched, Profile profile) {
    // A window that no computed band touches has no bound yet, and may be the top discord.
    std::ranges::replace(profile.distance, HUGE_VAL, 3 * std::sqrt(setup.window));
    // A few times the cost of the join, but at most about a minute, because this cannot be interrupted.
    const double max_work = 8 * std::min(setup.pairs_to_do(), 3e10) +
                            64 * static_cast<double>(setup.window) * static_cast<double>(searched.count());
    DiscordVerifier verifier(setup, own, searched, profile);
    std::set<std::size_t> exact;
    double greatest_exact = 0;
    bool gave_up = false;
    Discords discords = select_discords(setup, own, profile, [&](std::size_t start) {
        const bool is_final = exact.contains(start) || profile.distance[start] < negligible_distance(setup);
        gave_up = gave_up || (!is_final && verifier.work() > max_work);
        if (is_final || gave_up) {
            greatest_exact = 0;
            return true;
        }
        if (!verifier.search(start, greatest_exact)) return false;
        if (profile.index[start] < 0) profile.distance[start] = HUGE_VAL;
        if (profile.index[start] >= 0) greatest_exact = std::max(greatest_exact, profile.distance[start]);
        exact.insert(start);
        return false;
    });
    return gave_up ? std::nullopt : std::optional(std::move(discords));
}

// Float32 correlations are accurate to 2e-4, which exceeds 1 % of a distance only for correlations above 0.99.
std::optional<Violation> float32_violation(const Setup& setup, const series::Windows& own,
                                           const series::Windows& searched, Profile& profile) {
    const auto worst = Ranking(profile.distance, -1, [&](std::size_t i) { return own.is_regular(i); }).best();
    if (!worst || profile.distance[*worst] > std::sqrt(0.02 * static_cast<double>(setup.window))) return std::nullopt;
    const double found = profile.distance[*worst];
    DiscordVerifier(setup, own, searched, profile).search(*worst, 0);
    const double truth = profile.distance[*worst];
    if (found - truth <= std::max(0.01 * truth, negligible_distance(setup))) return std::nullopt;
    return Violation{.check = Check::precision,
                     .key = "compute.precision",
                     .cause = fmt::format("the windows are too similar for float32 to find the nearest: it gives "
                                          "window {} a nearest distance of {:.3g}, and the true distance is {:.3g}",
                                          *worst, found, truth),
                     .advice = "Use float64.",
                     .fix = use_float64()};
}

void publish_discords(const Setup& setup, Discords discords, Sink& sink) {
    discords.starts.resize(setup.discords, -1);
    discords.neighbours.resize(setup.discords, -1);
    discords.distances.resize(setup.discords, NAN);
    series::publish(sink, "discord_distance", discords.distances, setup.discords);
    series::publish(sink, "discord_neighbor", discords.neighbours, setup.discords);
    series::publish(sink, "discord_index", discords.starts, setup.discords);
}

}  // namespace orrery::matrix_profile
