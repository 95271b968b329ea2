#include "models/gross_pitaevskii/checks/time_scan.hpp"

#include <cmath>

#include "models/gross_pitaevskii/checks/interval_arithmetic.hpp"

namespace orrery::gp {
namespace {

using Interval = TimeScan::Interval;

/// A drive that needs more intervals is assumed to continue as it began.
constexpr std::size_t max_intervals = 1U << 20U;

/// The terms that vary in time, at a few points of the grid and at some state.
std::vector<Real> signals_of(const Setup& setup, const Stage& stage) {
    Vector terms{stage.rotation.value};
    for (const auto* term : {&stage.potential, &stage.nonlinearity, &stage.noise})
        std::ranges::copy(term->value.entries(), std::back_inserter(terms));
    std::ranges::copy(stage.pump.value, std::back_inserter(terms));
    std::vector<Real> varying = parts_of(terms), signals;
    std::erase_if(varying, [](const Real& part) { return (part->dependence & on_uniforms) == 0; });
    // A factor that is zero at all of these points must not hide the function of t beside it.
    for (const Real& node : in_order(varying)) {
        if (node->dependence == on_uniforms) signals.push_back(node);
    }
    for (const double fraction : {0.5, 0.41, 0.62, 0.27, 0.78}) {
        const auto at_point = [&](const Real& node) -> std::optional<Real> {
            if (node->op == Op::input) return Real(0.7);
            if (node->op != Op::position) return std::nullopt;
            return Real(std::floor(fraction * setup.box.extent(static_cast<std::size_t>(node->slot))));
        };
        std::ranges::copy(substitute(varying, at_point), std::back_inserter(signals));
    }
    return signals;
}

/// How much the nodes of the formulas change in an interval: the largest change, as a fraction of that node's range.
class Change {
public:
    Change(const std::vector<Real>& signals, const Stage& stage) : evaluator_(signals), start_(stage.start_time) {
        constexpr int parts = 64;
        std::vector<Interval> even;
        for (int k = 0; k < parts; ++k) even.push_back({stage.duration * k / parts, stage.duration * (k + 1) / parts});
        whole_ = ranges_over(even);
    }

    /// Bounds over long intervals can be far too wide. Returns whether these intervals give much narrower ones.
    bool narrow(const std::vector<Interval>& intervals) {
        const auto found = ranges_over(intervals);
        bool is_narrower = false;
        for (std::size_t s = 0; s < whole_.size(); ++s) {
            if (!(found[s] < whole_[s] / 1.5)) continue;
            is_narrower = true;
            whole_[s] = found[s];
        }
        return is_narrower;
    }

    double operator()(double from, double to) {
        double largest = 0;
        const auto& ranges = over(from, to);
        for (std::size_t s = 0; s < ranges.size(); ++s) {
            if (is_huge_[s]) continue;
            if (ranges[s].least == -HUGE_VAL && ranges[s].most == HUGE_VAL) return HUGE_VAL;
            const double scale = std::max({whole_[s], ranges[s].least, -ranges[s].most, 1e-200});
            largest = std::fmax(largest, ranges[s].width() / scale);
        }
        return largest;
    }

private:
    const std::vector<Range>& over(double from, double to) {
        return evaluator_.over(std::array{Range{start_ + from, start_ + to}, Range{from, to}});
    }

    /// The width of each node's range, as far as that is finite.
    std::vector<double> ranges_over(const std::vector<Interval>& intervals) {
        std::vector<Range> all;
        for (const Interval& interval : intervals) {
            const auto& ranges = over(interval.start, interval.end);
            all.resize(ranges.size(), {HUGE_VAL, -HUGE_VAL});
            is_huge_.resize(ranges.size());
            for (std::size_t s = 0; s < ranges.size(); ++s) {
                if (std::max(ranges[s].least, -ranges[s].most) > 1e100) is_huge_[s] = true;
                if (std::isfinite(ranges[s].width()))
                    all[s] = {std::min(all[s].least, ranges[s].least), std::max(all[s].most, ranges[s].most)};
            }
        }
        std::vector<double> widths;
        for (const Range& range : all) widths.push_back(std::max(range.width(), 0.0));
        return widths;
    }

    IntervalEvaluator evaluator_;
    double start_;
    std::vector<double> whole_;
    std::vector<bool> is_huge_;  ///< Huge somewhere, like the cosh in a sech. Only the nodes that use it count.
};

std::vector<Interval> intervals_of(Change& change, const Stage& stage) {
    constexpr double allowed = 1.0 / 8;
    const double instant = std::ldexp(stage.duration + std::abs(stage.start_time), -44);
    std::vector<Interval> intervals;
    double length = stage.duration / 8, from = 0;
    while (from < stage.duration && intervals.size() < max_intervals) {
        const auto end = [&] { return std::min(from + length, stage.duration); };
        double changed = change(from, end());
        while (changed > allowed && length > instant) {
            length /= 2;
            changed = change(from, end());
        }
        const double joined = intervals.empty() ? HUGE_VAL : change(intervals.back().start, end());
        if (joined <= allowed) {
            intervals.back() = {intervals.back().start, end(), false, joined > allowed / 4};
        } else {
            intervals.push_back({from, end(), changed > allowed, changed > allowed / 4 && changed <= allowed});
        }
        from = end();
        length *= 2;
    }
    return intervals;
}

}  // namespace

TimeScan::TimeScan(const Setup& setup, const Stage& stage) {
    if (stage.kind != Kind::real || !stage.controls_step) return;
    const auto signals = signals_of(setup, stage);
    if (signals.empty()) return;
    Change change(signals, stage);
    intervals_ = intervals_of(change, stage);
    // Limited, since an overestimated range such as that of t − t would keep narrowing for ever.
    for (int round = 0; round < 40 && intervals_.size() < 4096 && change.narrow(intervals_); ++round)
        intervals_ = intervals_of(change, stage);

    // Divided steps cost several times as much, so they may cover only a small fraction of the stage.
    std::vector<double> lengths;
    for (const Interval& interval : intervals_) lengths.push_back(interval.length());
    std::ranges::sort(lengths);
    double covered = 0;
    for (const double length : lengths) {
        longest_step_ = length;
        covered += length;
        if (covered > 0.02 * intervals_.back().end) break;
    }
}

std::vector<double> TimeScan::divisions(double step) const {
    // Pieces lengthen only slowly away from an event, so that they follow its tails too.
    constexpr double growth = 0.15;
    std::vector<double> allowed(intervals_.size() + 1, HUGE_VAL);
    for (std::size_t k = 0; k < intervals_.size(); ++k) {
        if (!intervals_[k].is_busy || intervals_[k].length() >= step) continue;
        allowed[k] = std::min(allowed[k], allowed[k + 1] = intervals_[k].length());
    }
    for (std::size_t k = 0; k < intervals_.size(); ++k)
        allowed[k + 1] = std::min(allowed[k + 1], allowed[k] + growth * intervals_[k].length());
    for (std::size_t k = intervals_.size(); k-- > 0;)
        allowed[k] = std::min(allowed[k], allowed[k + 1] + growth * intervals_[k].length());

    std::vector<double> times;
    for (std::size_t k = 0; k < intervals_.size(); ++k) {
        const Interval& interval = intervals_[k];
        if (interval.is_jump || allowed[k] < step) times.push_back(interval.start);
        if (interval.is_jump) times.push_back(interval.end);
        const double middle = (interval.start + interval.end) / 2;
        const auto widen_towards_middle = [&](double time, double piece, double direction) {
            while (piece < step && direction * (middle - (time + direction * piece)) > 0) {
                time += direction * piece;
                times.push_back(time);
                piece *= 1 + growth;
            }
        };
        widen_towards_middle(interval.start, allowed[k], 1);
        widen_towards_middle(interval.end, allowed[k + 1], -1);
    }
    std::ranges::sort(times);
    times.erase(std::unique(times.begin(), times.end()), times.end());
    return times;
}

}  // namespace orrery::gp
