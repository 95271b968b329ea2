#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "compute/cpu/threads.hpp"
#include "models/matrix_profile/discords.hpp"
#include "models/pace.hpp"

namespace orrery::matrix_profile {
namespace {

/// The standard fixes the generator's numbers, but not those of its own shuffle.
std::vector<std::uint32_t> shuffled_bands(std::size_t count, std::uint64_t seed) {
    std::vector<std::uint32_t> bands(count);
    std::iota(bands.begin(), bands.end(), 0);
    std::mt19937_64 random(seed);
    for (std::size_t k = count; k > 1; --k) std::swap(bands[k - 1], bands[random() % k]);
    return bands;
}

class Driver {
public:
    Driver(const Setup& setup, const Target& target, Sink& sink)
        : setup_(setup),
          target_(target),
          sink_(sink),
          own_(setup.series),
          bands_(shuffled_bands(setup.band_count(), target.seed)) {
        if (setup.reference) reference_.emplace(*setup.reference);
    }

    bool run(const Checkpoint* resume) {
        series::Axes{""}.publish_with(setup_.series, sink_);
        if (reference_) series::Axes{"reference_"}.publish_with(*setup_.reference, sink_);
        series::publish_states(sink_, own_.states);
        join_ = (target_.stream != nullptr ? make_shared_join : make_cpu_join)(setup_, target_, own_, searched(),
                                                                               starting_point(resume));
        sink_.begin_stage("the join");
        const bool finished = join_bands();
        if (!finished && done_ > 0) sink_.warn(interruption_note);
        sink_.begin_stage("motifs and discords");
        publish_results(finished);
        return finished;
    }

private:
    static constexpr const char* interruption_note =
        "until an interrupted run is resumed, its distances are upper bounds, and its discords may be false";

    [[nodiscard]] const series::Windows& searched() const { return reference_ ? *reference_ : own_; }

    Neighbours starting_point(const Checkpoint* resume) {
        Neighbours start{Nearest(own_.count()), Nearest(searched().count())};
        if (resume == nullptr) return start;
        done_ = resume->get<std::size_t>("bands").at(0);
        for (const auto& [name, nearest] : {std::pair{"row_", &start.of_rows}, {"column_", &start.of_columns}}) {
            nearest->correlation = resume->get<double>(std::string(name) + "correlation");
            nearest->index = resume->get<std::int32_t>(std::string(name) + "index");
        }
        return start;
    }

    Checkpoint bookmark() {
        Checkpoint checkpoint;
        checkpoint.put("bands", std::vector{done_});
        const Neighbours& found = join_->neighbours();
        for (const auto& [name, nearest] : {std::pair{"row_", &found.of_rows}, {"column_", &found.of_columns}}) {
            checkpoint.put(std::string(name) + "correlation", nearest->correlation);
            checkpoint.put(std::string(name) + "index", nearest->index);
        }
        return checkpoint;
    }

    bool join_bands() {
        const std::size_t all = setup_.bands_to_do();
        // Even a short join shows its shape, and can be stopped, before it ends.
        std::size_t least = std::min(join_->initial_bands(), divide_up<std::size_t>(all, 4));
        const auto add = [&](std::size_t count) { join_->add(std::span(bands_).subspan(done_, count)); };
        for (Pace pace(0.05); done_ < all; least = 1) {
            if (!sink_.may_go_on([&] { return bookmark(); })) return false;
            done_ += pace.turn(all - done_, add, least);
            sink_.progress(static_cast<double>(done_) / static_cast<double>(all),
                           fmt::format("{} of {} bands", done_, all));
            if (sink_.wants_picture()) show();
        }
        return true;
    }

    void show() {
        const Neighbours& found = join_->neighbours();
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

    /// Returns the profile among regular windows, and then the one that has been published.
    std::pair<Profile, Profile> publish_profiles() {
        const Neighbours& found = join_->neighbours();
        Profile of_rows = evaluate(own_, searched(), found.of_rows),
                of_columns = evaluate(searched(), own_, found.of_columns);
        if (!setup_.is_partial()) join_.reset();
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

    void publish_results(bool finished) {
        auto [regular, profile] = publish_profiles();
        std::vector<std::int64_t> is_done(bands_.size());
        for (const std::uint32_t band : std::span(bands_).first(done_)) is_done[band] = 1;
        series::publish(sink_, "bands_done", is_done, is_done.size());
        publish_motifs(setup_, own_, searched(), profile, sink_);
        publish_correlation(std::move(profile.distance));
        publish_discords(setup_, finished ? true_discords(std::move(regular)) : discords_of(setup_, own_, regular),
                         sink_);
    }

    Discords true_discords(Profile regular) {
        if (setup_.is_partial()) {
            if (setup_.discords == 0) return {};
            if (auto confirmed = confirmed_discords(setup_, own_, searched(), regular)) return std::move(*confirmed);
            constexpr double max_cells_to_finish = 1e11;  // Some seconds.
            if (setup_.pairs_to_do() / setup_.fraction > max_cells_to_finish) {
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
            sink_.note("the discords took the other bands too: that was quicker than confirming them one by one");
            join_->add(std::span(bands_).subspan(done_));
            const Neighbours& found = join_->neighbours();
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
    std::size_t done_ = 0;
    std::unique_ptr<Join> join_;
};

}  // namespace

bool drive(const Setup& setup, const Target& target, Sink& sink, const Checkpoint* resume) {
    return Driver(setup, target, sink).run(resume);
}

}  // namespace orrery::matrix_profile
