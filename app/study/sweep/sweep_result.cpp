#include "app/study/sweep/sweep_result.hpp"

#include <algorithm>
#include <utility>

#include "app/results/caveats.hpp"
#include "compute/base/text.hpp"

namespace orrery {
namespace {

SweepLayout::ReadEntry entries_of(ReadValues read) {
    return [read = std::move(read)](const Dataset& stored, std::size_t point, std::span<std::byte> values) {
        read(stored, point * (values.size() / bytes_of(stored.element)), values);
    };
}

}  // namespace

SweepResult::SweepResult(StudySink& sink, std::map<std::string, Array> constants)
    : sink_(sink), constants_(std::move(constants)), layout_(sink.datasets()) {
    done_ = count_of(layout_.points()) - missing().size();
    write_constants();
    commit();
}

SweepLayout::ReadEntry SweepResult::reader() const {
    return entries_of([this](const Dataset& stored, std::size_t first, std::span<std::byte> values) {
        sink_.read(stored.name, first, values);
    });
}

std::vector<std::size_t> SweepResult::missing() const {
    const SweepLayout::ReadEntry read = reader();
    std::vector<std::size_t> points;
    for (std::size_t point = 0; point < count_of(layout_.points()); ++point) {
        if (!layout_.is_done(point, read)) points.push_back(point);
    }
    return points;
}

std::map<std::string, Array> SweepResult::arrays_of(std::size_t point) {
    flush_done();
    std::optional<SweepPoint> contents = layout_.read_point(point, reader());
    return contents && contents->is_done ? std::move(contents->arrays) : std::map<std::string, Array>();
}

void SweepResult::write_constants() {
    for (const auto& [name, values] : constants_) sink_.write(name, 0, values.bytes);
}

void SweepResult::commit() {
    const bool is_whole = done_ == count_of(layout_.points());
    for (const Dataset& dataset : layout_.stored()) {
        if (dataset.mask.empty() || is_whole) sink_.commit(dataset.name, dataset.shape[0]);
    }
}

std::string SweepResult::store(std::size_t point, Evaluation made) {
    // Spare capacity, so that histories of increasing length do not each force a copy of the result.
    constexpr double growth = 1.5;
    SweepPoint contents{made.is_complete(), made.attributes.backend,
                        made.is_complete() ? joined(caveats_of(made.attributes), "\n") : made.error,
                        std::move(made.arrays)};
    try {
        if (!layout_.holds(made.datasets)) {
            SweepLayout wider = layout_;
            wider.widen(made.datasets, growth);
            lay_out(std::move(wider));
        }
    } catch (const InputError& error) {
        contents = {false, contents.backend, error.cause() + ". " + error.hint()};
    }
    layout_.write_point(point, contents, [this](const std::string& name, std::size_t first, auto values) {
        if (name != study_done) sink_.write(name, first, values);
    });
    if (contents.is_done) unflushed_.push_back(point);
    flush_done_if_due();
    sink_.commit(study_done, layout_.points()[0]);  // Notifies the watchers.
    return contents.is_done ? "" : contents.message;
}

void SweepResult::flush_done_if_due() {
    constexpr double longest_wait_seconds = 5;
    if (since_sync_.seconds() >= std::min(20 * sync_seconds_, longest_wait_seconds)) flush_done();
}

void SweepResult::flush_done() {
    if (unflushed_.empty()) return;
    const Stopwatch clock;
    sink_.sync();
    sync_seconds_ = clock.seconds();
    since_sync_.restart();
    const std::int64_t yes = 1;
    for (const std::size_t point : std::exchange(unflushed_, {})) {
        sink_.write(study_done, point, std::as_bytes(std::span(&yes, 1)));
        ++done_;
    }
    if (done_ == count_of(layout_.points())) commit();
    sink_.commit(study_done, layout_.points()[0]);
}

void SweepResult::trim() {
    SweepLayout least = layout_.trimmed(reader());
    if (!least.holds(layout_.own())) lay_out(std::move(least));
}

void SweepResult::lay_out(SweepLayout layout) {
    flush_done();
    const auto write = [this](const std::string& name, std::size_t first, auto values) {
        sink_.write(name, first, values);
    };
    const SweepLayout earlier = std::exchange(layout_, std::move(layout));
    sink_.lay_out(layout_.stored(), [&](const ReadValues& read_earlier) {
        const SweepLayout::ReadEntry read = entries_of(read_earlier);
        write_constants();
        for (std::size_t point = 0; point < count_of(layout_.points()); ++point) {
            if (const auto contents = earlier.read_point(point, read)) layout_.write_point(point, *contents, write);
        }
        commit();
    });
}

}  // namespace orrery
