#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "compute/cpu/threads.hpp"
#include "compute/workers.hpp"
#include "models/matrix_profile/discords.hpp"

namespace orrery::matrix_profile {
namespace {

/// The order must be reproducible, and `std::shuffle` differs between standard libraries.
std::vector<std::uint32_t> shuffled_bands(std::size_t count, std::uint64_t seed) {
    std::vector<std::uint32_t> bands(count);
    std::iota(bands.begin(), bands.end(), 0);
    std::mt19937_64 random(seed);
    for (std::size_t k = count; k > 1; --k) std::swap(bands[k - 1], bands[random() % k]);
    return bands;
}

void keep_nearer(Nearest& best, const Nearest& other) {
    for (std::size_t i = 0; i < best.index.size(); ++i) {
        if (std::pair(other.correlation[i], -other.index[i]) <= std::pair(best.correlation[i], -best.index[i]))
            continue;
        best.correlation[i] = other.correlation[i];
        best.index[i] = other.index[i];
    }
}

/// An anytime algorithm: bands of diagonals are joined in random order, so a partial profile is a good upper bound.
class ProfileSolver : public Solver {
public:
    ProfileSolver(const Setup& setup, const Target& target, Sink& sink)
        : setup_(setup),
          target_(target),
          sink_(sink),
          own_(setup.series),
          bands_(shuffled_bands(setup.band_count(), target.seed)) {
        if (setup.reference) reference_.emplace(*setup.reference);
    }

    void start() override {
        series::Axes{""}.publish_with(setup_.series, sink_);
        if (reference_) series::Axes{"reference_"}.publish_with(*setup_.reference, sink_);
        series::publish_states(sink_, own_.states);
        make_joins({Nearest(own_.count()), Nearest(searched().count())});
    }

    void visit(Archive& state) override {
        state(done_);
        state.through([&] { return neighbours(); }, [&](Neighbours saved) { make_joins(std::move(saved)); });
    }

    [[nodiscard]] bool is_finished() const override { return done_ == setup_.bands_to_do(); }

    void advance(Budget& budget) override {
        done_ += budget.spend(
            setup_.bands_to_do() - done_, [&](std::size_t count) { join(count); }, std::exchange(min_bands_, 1));
    }

    [[nodiscard]] Progress progress() const override {
        const std::size_t all = setup_.bands_to_do();
        return {static_cast<double>(done_) / static_cast<double>(all), fmt::format("{} of {} bands", done_, all)};
    }

    void show() override {
        if (done_ == 0) return;
        const Neighbours& found = neighbours();
        std::vector<double> distances(own_.count());
        for (std::size_t i = 0; i < distances.size(); ++i) {
            const double rho = std::max(found.of_rows.correlation[i],
                                        reference_ ? Nearest::no_correlation : found.of_columns.correlation[i]);
            distances[i] = rho == Nearest::no_correlation
                               ? HUGE_VAL
                               : std::sqrt(2 * static_cast<double>(setup_.window) * std::max(1 - rho, 0.0));
        }
        sink_.picture(live_profile, {{distances.size()}, distances});
    }

    void finish(bool is_complete) override {
        if (!is_complete && done_ > 0)
            sink_.warn(
                "until an interrupted run is resumed, its distances are upper bounds, and its discords may be false");
        sink_.begin_stage("motifs and discords");
        auto [regular, profile] = publish_profiles();
        std::vector<std::int64_t> is_done(bands_.size());
        for (const std::uint32_t band : std::span(bands_).first(done_)) is_done[band] = 1;
        series::publish(sink_, "bands_done", is_done, is_done.size());
        publish_motifs(setup_, own_, searched(), profile, sink_);
        publish_correlation(std::move(profile.distance));
        publish_discords(setup_, is_complete ? exact_discords(std::move(regular)) : discords_of(setup_, own_, regular),
                         sink_);
    }

private:
    [[nodiscard]] const series::Windows& searched() const { return reference_ ? *reference_ : own_; }

    void make_joins(Neighbours initial) {
        const Team team(target_, setup_.bands_to_do());
        merged_ = std::move(initial);
        joins_.emplace(team, [&](const Target& member, std::size_t /*index*/) {
            return (member.is_gpu() ? make_device_join : make_cpu_join)(
                setup_, member, own_, searched(), team.size() > 1 ? merged_ : std::exchange(merged_, {}));
        });
        // At most a quarter, so that even a short join can be watched and stopped.
        min_bands_ =
            std::min(team.size() * (*joins_)[0].initial_bands(), divide_up<std::size_t>(setup_.bands_to_do(), 4));
        sink_.begin_stage("the join");
    }

    void join(std::size_t count) {
        joins_->share_parts(count, [&](Join& worker, Team::Part part) {
            worker.add(std::span(bands_).subspan(done_ + part.first, part.count));
        });
    }

    /// Each GPU has the nearest neighbours among its own bands.
    const Neighbours& neighbours() {
        if (joins_->size() == 1) return (*joins_)[0].neighbours();
        for (const auto& worker : *joins_) {
            const Neighbours& found = worker->neighbours();
            keep_nearer(merged_.of_rows, found.of_rows);
            keep_nearer(merged_.of_columns, found.of_columns);
        }
        return merged_;
    }

    void publish(const std::string& prefix, const Profile& profile) {
        series::publish(sink_, prefix + "index", profile.index, profile.index.size());
        series::publish(sink_, prefix + "profile", profile.distance, profile.index.size());
    }

    Profile publish_side(const std::string& prefix, Profile profile, const series::Windows& own,
                         const series::Windows& other, Side side) {
        add_flat_pairs(profile, setup_, own, other, side);
        publish(prefix, profile);
        return profile;
    }

    /// Returns the profile among regular windows, and the published one, which includes flat windows.
    std::pair<Profile, Profile> publish_profiles() {
        const Neighbours& found = neighbours();
        Profile of_rows = evaluate(own_, searched(), found.of_rows),
                of_columns = evaluate(searched(), own_, found.of_columns);
        if (!setup_.is_partial()) joins_.reset();
        if (reference_) {
            publish_side("reference_", std::move(of_columns), *reference_, own_, Side::anywhere);
            Profile whole = publish_side("", of_rows, own_, *reference_, Side::anywhere);
            return {std::move(of_rows), std::move(whole)};
        }
        Profile whole = publish_side("left_", of_columns, own_, own_, Side::left);
        take_minimum(of_columns, of_rows);
        take_minimum(whole, publish_side("right_", std::move(of_rows), own_, own_, Side::right));
        publish("", whole);
        return {std::move(of_columns), std::move(whole)};
    }

    Discords exact_discords(Profile regular) {
        if (setup_.is_partial()) {
            if (setup_.discords == 0) return {};
            if (auto confirmed = confirmed_discords(setup_, own_, searched(), regular)) return std::move(*confirmed);
            constexpr double max_pairs_to_finish = 1e11;  // A few seconds.
            if (setup_.pairs_to_do() / setup_.fraction > max_pairs_to_finish) {
                sink_.stop_unless_accepted(
                    {.check = Check::convergence,
                     .key = "setup.fraction",
                     .cause = fmt::format(
                         "with {:g} of the pairs, too many windows lack a near neighbour to confirm the discords",
                         setup_.fraction),
                     .advice = "Set `fraction` to 1, or `discords` to 0.",
                     .fix = {number_edit("setup.fraction", 1)}});
                return discords_of(setup_, own_, regular);
            }
            sink_.note(
                "the remaining bands were also computed: that was faster than confirming the discords one by one");
            join(bands_.size() - done_);
            const Neighbours& found = neighbours();
            regular = evaluate(own_, searched(), found.of_rows);
            if (!reference_) take_minimum(regular, evaluate(own_, own_, found.of_columns));
        }
        if (target_.precision == Precision::float32) {
            if (const auto violation = float32_violation(setup_, own_, searched(), regular))
                sink_.stop_unless_accepted(*violation);
        }
        return discords_of(setup_, own_, regular);
    }

    void publish_correlation(std::vector<double> values) {
        const double most = 2 * static_cast<double>(setup_.window);
        cpu::parallel_for(values.size(), values.size(), [&](std::size_t first, std::size_t end, std::size_t) {
            for (double& value : std::span(values).subspan(first, end - first))
                value = std::isfinite(value) ? 1 - value * value / most : NAN;
        });
        series::publish(sink_, "correlation", values, values.size());
    }

    const Setup& setup_;
    const Target& target_;
    Sink& sink_;
    series::Windows own_;
    std::optional<series::Windows> reference_;
    std::vector<std::uint32_t> bands_;
    std::size_t done_ = 0, min_bands_ = 1;
    std::optional<Workers<Join>> joins_;
    Neighbours merged_;
};

}  // namespace

std::unique_ptr<Solver> make_solver(const Setup& setup, const Target& target, Sink& sink) {
    return std::make_unique<ProfileSolver>(setup, target, sink);
}

}  // namespace orrery::matrix_profile
