#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "compute/workers.hpp"
#include "models/matrix_profile/discords.hpp"
#include "models/matrix_profile/search.hpp"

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
    if (best.index.empty()) best = other;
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
          is_search_(is_search(setup, target)),
          own_(setup.series, target, moments_of(setup.series)),
          bands_(shuffled_bands(setup.band_count(), target.seed)) {
        if (setup.reference) reference_.emplace(*setup.reference, target, moments_of(*setup.reference));
    }

    /// For a stream: runs from the neighbours of the windows so far, and returns those of all.
    Neighbours extend(Neighbours known, Budget& budget) {
        publish_inputs();
        known.of_rows.resize(own_.count());
        known.of_columns.resize(searched().count());
        if (!is_search_) make_joins(std::move(known));
        while (!is_finished()) {
            advance(budget);
            budget.poll();
        }
        Neighbours all = is_search_ ? Neighbours() : neighbours();
        finish(true);
        return all;
    }

    void start() override {
        publish_inputs();
        if (!is_search_) make_joins(target_.is_gpu() ? Neighbours() : no_neighbours());
    }

    // A search has no checkpoint of its own, and a join that is resumed as a search starts again.
    void visit(Archive& state) override {
        state(done_);
        state.through([&] { return is_search_ ? no_neighbours() : neighbours(); },
                      [&](Neighbours saved) { is_search_ ? void(done_ = 0) : make_joins(std::move(saved)); });
    }

    [[nodiscard]] bool is_finished() const override { return done_ == setup_.bands_to_do(); }

    void advance(Budget& budget) override {
        if (is_search_) {
            run_search(budget);
            return;
        }
        done_ += budget.spend(
            setup_.bands_to_do() - done_, [&](std::size_t count) { join(count); }, std::exchange(min_bands_, 1));
    }

    [[nodiscard]] Progress progress() const override {
        const std::size_t all = setup_.bands_to_do();
        if (is_search_ && done_ == 0) return {searched_fraction_, "searching"};
        return {static_cast<double>(done_) / static_cast<double>(all), fmt::format("{} of {} bands", done_, all)};
    }

    void show() override {
        if (done_ == 0 || is_search_) return;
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
        auto [regular, with_flats] = publish_profiles();
        const Profile& profile = with_flats ? *with_flats : regular;
        std::vector<std::int64_t> is_done(bands_.size());
        for (const std::uint32_t band : std::span(bands_).first(done_)) is_done[band] = 1;
        series::publish(sink_, "bands_done", is_done, is_done.size());
        publish_motifs(setup_, own_, searched(), profile, sink_);
        publish_correlation(profile.distance);
        publish_discords(setup_, is_complete ? exact_discords(std::move(regular)) : discords_of(setup_, own_, regular),
                         sink_);
    }

private:
    [[nodiscard]] const series::Windows& searched() const { return reference_ ? *reference_ : own_; }

    [[nodiscard]] series::Windows::Moments moments_of(const series::Series& one) const {
        using enum series::Windows::Moments;
        return is_search_ && one.count() > std::min(setup_.series.count(), setup_.searched().count()) ? sliding
                                                                                                      : direct;
    }

    [[nodiscard]] Neighbours no_neighbours() const { return {Nearest(own_.count()), Nearest(searched().count())}; }

    void publish_inputs() {
        series::Axes{""}.publish_with(setup_.series, sink_);
        if (reference_) series::Axes{"reference_"}.publish_with(*setup_.reference, sink_);
        series::publish_states(sink_, own_.states);
    }

    void run_search(const Budget& budget) {
        sink_.begin_stage("the search");
        const bool seeks_own = own_.count() < reference_->count();
        auto found = search(seeks_own ? own_ : *reference_, seeks_own ? *reference_ : own_, [&](double fraction) {
            searched_fraction_ = fraction;
            budget.poll();
        });
        if (!seeks_own) std::swap(found.first, found.second);
        found_by_search_ = std::move(found);
        done_ = bands_.size();
    }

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

    /// Of the rows and of the columns, among regular windows.
    std::pair<Profile, Profile> exact_profiles() {
        if (found_by_search_) return *std::exchange(found_by_search_, std::nullopt);
        if (is_search_)
            return {evaluate(own_, searched(), Nearest(own_.count()).starts()),
                    evaluate(searched(), own_, Nearest(searched().count()).starts())};
        if (joins_->size() > 1) neighbours();
        const auto starts = [&](Nearest Neighbours::* side) {
            return joins_->size() > 1 ? (merged_.*side).starts() : (*joins_)[0].starts(side);
        };
        return {evaluate(own_, searched(), starts(&Neighbours::of_rows)),
                evaluate(searched(), own_, starts(&Neighbours::of_columns))};
    }

    /// Returns what it published, if flat windows make that differ from `regular`.
    std::optional<Profile> publish(const std::string& prefix, const Profile& regular, const series::Windows& own,
                                   const series::Windows& other, Side side) {
        std::optional<Profile> with_flats = with_flat_pairs(regular, setup_, own, other, side);
        const Profile& profile = with_flats ? *with_flats : regular;
        series::publish(sink_, prefix + "index", profile.index, profile.index.size());
        series::publish(sink_, prefix + "profile", profile.distance, profile.index.size());
        return with_flats;
    }

    /// Returns the profile among regular windows, and the published one if that differs.
    std::pair<Profile, std::optional<Profile>> publish_profiles() {
        auto [of_rows, of_columns] = exact_profiles();
        if (!setup_.is_partial()) joins_.reset();
        if (reference_) {
            publish("reference_", of_columns, *reference_, own_, Side::anywhere);
        } else {
            publish("left_", of_columns, own_, own_, Side::left);
            publish("right_", of_rows, own_, own_, Side::right);
            take_minimum(of_columns, of_rows);
        }
        Profile& regular = reference_ ? of_rows : of_columns;
        std::optional<Profile> with_flats = publish("", regular, own_, searched(), Side::anywhere);
        return {std::move(regular), std::move(with_flats)};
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
            auto [of_rows, of_columns] = exact_profiles();
            regular = std::move(of_rows);
            if (!reference_) take_minimum(regular, of_columns);
        }
        if (target_.precision == Precision::float32 && !is_search_) {
            if (const auto violation = float32_violation(setup_, own_, searched(), regular))
                sink_.stop_unless_accepted(*violation);
        }
        return discords_of(setup_, own_, regular);
    }

    void publish_correlation(std::span<const double> distances) {
        const double most = 2 * static_cast<double>(setup_.window);
        series::publish_each(sink_, "correlation", distances.size(), [&](std::size_t i) {
            return std::isfinite(distances[i]) ? 1 - distances[i] * distances[i] / most : NAN;
        });
    }

    const Setup& setup_;
    const Target& target_;
    Sink& sink_;
    bool is_search_;
    double searched_fraction_ = 0;
    std::optional<std::pair<Profile, Profile>> found_by_search_;
    series::Windows own_;
    std::optional<series::Windows> reference_;
    std::vector<std::uint32_t> bands_;
    std::size_t done_ = 0, min_bands_ = 1;
    std::optional<Workers<Join>> joins_;
    Neighbours merged_;
};

}  // namespace

std::unique_ptr<Solver> make_solver(const Setup& setup, const Target& target, Sink& sink) {
    if (target.is_gpu()) compile_device_join(setup, target);
    return std::make_unique<ProfileSolver>(setup, target, sink);
}

Neighbours extend_profile(const Setup& setup, const Target& target, Sink& sink, Neighbours known, Budget& budget) {
    return ProfileSolver(setup, target, sink).extend(std::move(known), budget);
}

}  // namespace orrery::matrix_profile
