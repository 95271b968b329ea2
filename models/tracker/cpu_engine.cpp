#include <cmath>

#include "compute/base/stopwatch.hpp"
#include "models/tracker/engine.hpp"

namespace orrery::tracker {
namespace {

class CpuEngine : public Engine {
public:
    CpuEngine(const Setup& setup, const Scans& detections, const Target& target)
        : Engine(setup, detections, target), precision_(target.precision) {}

    void advance(std::size_t first, std::size_t /*most*/, const TakeReport& take) override {
        const Stopwatch clock;
        ScanReport report{.gates = manager_.tracks.size()};
        find_pairs(first);
        manager_.associate(pairs_, detections_.count(first), filters_.gate_limit);
        manager_.advance();
        update(report.gates);
        with_real_type(precision_, [&]<class T>(T) { describe<T>(report); });
        report.seconds = clock.seconds();
        take(report);
    }

private:
    /// The median gate width on each axis, from a sample of the gates.
    [[nodiscard]] std::array<double, 3> typical_widths() const {
        const std::size_t m = setup_.dimensions(), count = manager_.tracks.size();
        std::array<double, 3> widths{};
        for (std::size_t axis = 0; axis < m; ++axis) {
            std::vector<double> sample;
            for (std::size_t k = 0; k < count; k += divide_up<std::size_t>(count, 64)) {
                if (const double half = filters_.gates.at(k, m + axis); std::isfinite(half)) sample.push_back(2 * half);
            }
            std::ranges::sort(sample);
            widths.at(axis) = sample.empty() ? HUGE_VAL : sample[sample.size() / 2];
        }
        return widths;
    }

    void find_pairs(std::size_t scan) {
        const std::size_t m = setup_.dimensions(), columns = gate_columns(m), count = manager_.tracks.size();
        points_.resize(detections_.count(scan) * m);
        read_detections(setup_, detections_, scan, 0, std::span(points_));
        filters_.set_scan(scan);
        filters_.predict_gates(count);
        index_.fill(points_, m, setup_.system.sensor.wraps.back(), typical_widths());
        rows_.resize(std::max(rows_.size(), count * columns));
        filters_.gates.get({0, columns}, 0, count, rows_.data(), columns);
        index_.find_pairs({rows_.data(), count * columns}, filters_.gate_limit, pairs_);
    }

    void update(std::size_t tracks_before) {
        const std::size_t m = setup_.dimensions(), count = manager_.tracks.size(), old = manager_.sources.size();
        if (count > filters_.capacity()) filters_.reset(count + count / 2, filters_.belief_rows(tracks_before));
        filters_.next.gather(0, filters_.beliefs, {0, filters_.beliefs.columns()}, manager_.sources);
        // A row of NaN after the last point stands for no detection.
        const auto nothing = static_cast<Index>(points_.size() / m);
        points_.insert(points_.end(), m, NAN);
        rows_.resize(std::max(rows_.size(), count * (m + 1)));
        for (std::size_t k = 0; k < count; ++k) {
            const double* detection = &points_[std::min(manager_.taken[k], nothing) * m];
            for (std::size_t axis = 0; axis < m; ++axis) rows_[k * (m + 1) + axis] = detection[axis];
            rows_[k * (m + 1) + m] = k < old ? 0 : 1;
        }
        filters_.measured.put({0, m + 1}, 0, count, rows_.data(), m + 1);
        filters_.update(count);
        std::swap(filters_.beliefs, filters_.next);
    }

    template <class T>
    void describe(ScanReport& report) {
        const batch::ColumnBuffer& estimates = filters_.estimates;
        const T* const cells = reinterpret_cast<const T*>(estimates.host());
        for (std::size_t k = 0; k < manager_.tracks.size(); ++k) {
            if (cells[estimates.place(k, filters_.failure_column())] == 0) continue;
            if (report.failed++ == 0) report.first_failed = manager_.tracks[k].id;
            manager_.tracks[k].hits = 0;
        }
        manager_.list(true, confirmed_);
        ids_.resize(confirmed_.size());
        taken_.resize(confirmed_.size());
        for (std::size_t k = 0; k < confirmed_.size(); ++k) {
            ids_[k] = manager_.tracks[confirmed_[k]].id;
            taken_[k] = manager_.taken[confirmed_[k]];
        }
        for (std::size_t part = 0; part < reported_.size(); ++part) {
            const batch::Field field = filters_.reported[part];
            reported_[part].resize(confirmed_.size() * field.count * sizeof(T));
            T* row = reinterpret_cast<T*>(reported_[part].data());
            const std::size_t tile = estimates.tile();
            for (const Index k : confirmed_) {
                const T* own = cells + estimates.place(k, field.first);
#pragma GCC unroll 4
                for (std::size_t column = 0; column < field.count; ++column) *row++ = own[column * tile];
            }
            report.estimates[part] = reported_[part];
        }
        report.owners = manager_.owners;
        report.ids = ids_;
        report.taken = taken_;
        report.pairs = pairs_.size();
        report.tentative = manager_.tracks.size() - confirmed_.size() - report.failed;
    }

    Precision precision_;
    SpatialIndex index_;
    std::vector<double> points_, rows_;
    std::vector<Pair> pairs_;
    std::vector<Index> confirmed_, taken_;
    std::vector<std::int64_t> ids_;
    std::array<Bytes, 3> reported_;
};

}  // namespace

std::unique_ptr<Engine> make_cpu_engine(const Setup& setup, const Scans& detections, const Target& target) {
    return std::make_unique<CpuEngine>(setup, detections, target);
}

}  // namespace orrery::tracker
