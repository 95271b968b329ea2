#include "models/filter/particles/device_resampler.hpp"

#include <array>
#include <utility>

namespace orrery::filter {
namespace {

/// As in `resampling.kernel`.
constexpr std::size_t fan = batch::ColumnBuffer::device_tile;

std::size_t trees_a_cloud(const Setup& setup) {
    return setup.resampling == Resampling::residual ? 2 : 1;
}

void define_in_order(KernelSource& source, std::initializer_list<const char*> names) {
    for (std::size_t number = 0; const char* name : names) source.define(name, number++);
}

KernelSource with_resampling(KernelSource source, const Setup& setup, const ParticleSteps& fields) {
    define_in_order(source, {"SYSTEMATIC", "STRATIFIED", "MULTINOMIAL", "RESIDUAL"});
    define_in_order(source, {"CLOUD", "NOTES", "SPARE", "SNAPSHOTS"});
    source.define("METHOD", static_cast<std::size_t>(setup.resampling)).define("STATES", fields.state.count);
    source.define("WEIGHT", fields.weight.first).define("MASS", fields.mass.first);
    return source.define("RESAMPLES", fields.resamples.first).include("models/filter/particles/resampling.kernel");
}

}  // namespace

KernelSource DeviceResampler::source(const Setup& setup, const ParticleSteps& fields, const Target& target) {
    KernelSource source = with_resampling(batch::member_source(target, KernelSource().workgroup, false), setup, fields);
    define_in_order(source, {"ACCUMULATE", "CHOOSE", "COPY_BACK", "LIST_ANCESTORS", "SNAPSHOT", "ADVANCE_CLOCK"});
    return source.include("models/filter/particles/resample.kernel");
}

batch::GroupProgram::Driver DeviceResampler::driver(const Setup& setup, const ParticleSteps& fields,
                                                    std::size_t workgroup) {
    constexpr std::size_t for_trees = 1000, for_a_search = 50;
    const std::size_t copies = divide_up(setup.particles, workgroup);
    return {with_resampling({.workgroup = workgroup}, setup, fields).include("models/filter/particles/cloud.kernel"),
            for_trees + for_a_search * copies +
                2 * setup.states() * (2 * copies + divide_up(cloud_size(setup), workgroup))};
}

DeviceResampler::DeviceResampler(const Setup& setup, const ParticleSteps& fields, const Target& target,
                                 const Buffers& buffers, std::size_t trajectories, std::span<const std::uint32_t> shown,
                                 const batch::RngCounter& rng)
    : setup_(setup),
      fields_(fields),
      target_(target),
      call_(target, {setup.particles, trajectories}, buffers, rng, {}),
      shown_count_(shown.size()),
      shown_(shown.empty() ? call_.words : target.stream->allocate_from(std::as_bytes(shown))) {
    for (std::size_t count = setup.particles; count > 1; count = divide_up(count, fan)) tree_size_ += count;
    trees_ = target.stream->allocate(trajectories * trees_a_cloud(setup) * tree_size_ * sizeof(double));
}

std::vector<KernelArgument> DeviceResampler::driver_arguments() const {
    return {{"resampling", call_.words},
            {"trees", trees_},
            {"shown", shown_},
            {"tree_size", tree_size_},
            {"shown_count", shown_count_}};
}

std::size_t DeviceResampler::items() const {
    return call_.extent.groups * round_up(setup_.particles, fan);
}

void DeviceResampler::launch(Pass pass, std::size_t threads, const Buffer& clock, const Buffer& list, std::size_t flag,
                             Range level) {
    if (!kernel_) kernel_ = target_.stream->device().kernel(source(setup_, fields_, target_));
    target_.stream->launch(kernel_, divide_up(threads, kernel_->source.workgroup),
                           {{"call", call_.words},
                            {"clock", clock},
                            {"trees", trees_},
                            {"list", list},
                            {"tree_size", tree_size_},
                            {"pass", static_cast<std::size_t>(pass)},
                            {"flag", flag},
                            {"first", level.first},
                            {"count", level.count}});
}

void DeviceResampler::accumulate(const Buffer& clock, std::size_t flag) {
    for (Range level{0, setup_.particles}; level.count > 1; level = {level.end(), divide_up(level.count, fan)})
        launch(Pass::accumulate, call_.extent.groups * trees_a_cloud(setup_) * divide_up(level.count, fan), clock,
               shown_, flag, level);
}

void DeviceResampler::end_step(const Buffer& clock, bool resamples) {
    const std::size_t flag = fields_.resamples.first;
    if (resamples) {
        accumulate(clock, flag);
        launch(Pass::choose, items(), clock, shown_, flag);
        launch(Pass::copy_back, items(), clock, shown_, flag);
    }
    launch(Pass::snapshot, shown_count_, clock, shown_, flag, {0, shown_count_});
    launch(Pass::advance_clock, 1, clock, clock, flag);
}

std::vector<std::uint32_t> DeviceResampler::ancestors(std::uint32_t step, std::size_t flag) {
    Stream& stream = *target_.stream;
    std::vector<std::uint32_t> all(items());
    const Buffer clock = stream.allocate_from(std::as_bytes(std::span(&step, 1))),
                 list = stream.allocate(items() * sizeof(std::uint32_t));
    accumulate(clock, flag);
    launch(Pass::list_ancestors, items(), clock, list, flag);
    stream.download(list, 0, std::as_writable_bytes(std::span(all)));
    return all;
}

}  // namespace orrery::filter
