#include "app/steps/step_sink.hpp"

#include "app/run/plan.hpp"
#include "compute/device/stream.hpp"

namespace orrery {

void StepSink::lay_out(std::vector<Dataset> datasets, const Refill& fill) {
    const std::unique_ptr<MemoryResult> earlier = std::exchange(results, std::make_unique<MemoryResult>());
    results->begin(datasets);
    if (fill)
        fill([&](const Dataset& one, std::size_t first, std::span<std::byte> values) {
            earlier->read(one, first, values);
        });
}

void StepSink::write(const std::string& name, std::size_t first, std::span<const std::byte> values) {
    results->write(dataset(name), first, values);
}

void StepSink::write_parts(const std::string& name, std::span<const DatasetPart> parts) {
    results->write_parts(dataset(name), parts);
}

void StepSink::write_in_place(const std::string& name, std::size_t first, std::size_t bytes, const FillValues& fill) {
    fill(results->storage_for(dataset(name), first, bytes));
}

void StepSink::write_from_device(const std::string& name, std::size_t first, Stream& stream, const Buffer& values,
                                 std::size_t bytes) {
    stream.download(values, 0, results->storage_for(dataset(name), first, bytes));
}

void StepSink::commit(const std::string& name, std::size_t entries) {
    results->commit(dataset(name), entries);
}

void StepSink::read(const std::string& name, std::size_t first, std::span<std::byte> values) {
    results->read(dataset(name), first, values);
}

// An endless loop must not collect notes without end.
void StepSink::note(const std::string& text) {
    constexpr std::size_t most_notes = 200;
    const std::size_t room = text.starts_with(warning_prefix) ? most_notes : most_notes / 2;
    if (attributes.notes.size() < room && std::ranges::count(attributes.notes, text) == 0)
        attributes.notes.push_back(text);
}

void StepSink::warn(const std::string& text) {
    note(std::string(warning_prefix) + text);
}

void StepSink::stop_unless_accepted(const Violation& violation) {
    if (!project->compute.accept.contains(violation.check)) throw ProjectError(error_of(violation, *project));
    accepted_.add(violation);
    attributes.accepted = accepted_.lines();
}

}  // namespace orrery
