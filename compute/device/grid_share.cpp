#include "compute/device/grid_share.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "compute/device/device_grid.hpp"
#include "compute/device/device_program.hpp"

namespace orrery {

GridShare::GridShare(const GridLayout& whole, const Team& team, std::size_t member)
    : queue_(whole, team, member),
      layout_(queue_.layout()),
      stream_(queue_.stream()),
      workgroup_(
          std::min(team[member].workgroup > 0 ? team[member].workgroup : 128, stream_.device().limits().workgroup)),
      wide_bytes_(real_bytes(wide_precision(stream_))) {
    for (std::size_t axis = 0; axis < layout_.axes && !layout_.by_vendor; ++axis)
        passes_.emplace_back(queue_, axis, team[member].workgroup);
}

void GridShare::pass(const Field& field, std::size_t axis, std::span<const PassStep> steps) {
    layout_.by_vendor ? pass_by_vendor(field, axis, steps) : passes_[axis].run(field, steps);
    queue_.send_if_long();
}

void GridShare::pass_by_vendor(const Field& field, std::size_t axis, std::span<const PassStep> steps) {
    const std::size_t length = layout_.points[axis], stride = layout_.point_stride(axis);
    const Lines lines{layout_.trajectories * field->components * layout_.point_count() / (length * stride), length,
                      stride, layout_.precision};
    for (const PassStep& step : steps) {
        if (step.program) {
            assign(field, step.program, {&field, 1}, step.call);
            continue;
        }
        queue_.send();
        stream_.transform_by_vendor(queue_.buffer_of(field), lines, step.kind == PassStep::Kind::inverse);
    }
}

void GridShare::assign(const Field& target, const Pointwise& f, std::span<const Field> inputs, const Call& call) {
    queue_.launch(kernel_for("assign", f, workgroup_),
                  divide_up(layout_.trajectories * layout_.point_count(), workgroup_),
                  {record(f, call, {queue_.buffer_of(target)}, inputs)});
    queue_.send_if_long();
}

void GridShare::update(const Variables& variables, const Pointwise& f, std::span<const std::size_t> targets) {
    constexpr std::size_t workgroup = 32;
    const std::size_t reports = f->graph.outputs.size() - targets.size();
    const auto& kernel = kernel_for("update_variables", f, workgroup, [&](KernelSource& source) {
        source.precision = wide_precision(stream_);
        std::string stores;
        for (std::size_t k = 0; k < targets.size(); ++k)
            stores += fmt::format("VARIABLE({}u) = values.at[{}];\n", targets[k], k);
        for (std::size_t k = 0; k < reports; ++k)
            stores += fmt::format("REPORT({}u) = values.at[{}];\n", k, targets.size() + k);
        source.text += as_macro("STORES", stores);
    });
    queue_.launch(
        kernel, divide_up(layout_.trajectories, workgroup),
        {record(f, {.per_trajectory = variables}, reports > 0 ? room_for_results(reports) : CallQueue::Operand(), {})});
}

void GridShare::reduce(const Pointwise& f, std::size_t sums, std::span<const Field> inputs, const Call& call,
                       std::optional<std::size_t> first_variable) {
    // These fix the order of a sum, so neither the device nor the trajectories have a say. A large grid must fill the
    // device by itself, and a small one does so as an ensemble or not at all.
    constexpr std::size_t workgroup = 128, lanes = 8, most_parts = 1024, large = 32768;
    const std::size_t points = layout_.point_count(), outputs = f->graph.outputs.size(),
                      parts = std::min(divide_up(points, points < large ? 8 * workgroup : workgroup), most_parts);
    const auto& kernel = kernel_for("reduce", f, workgroup, [&](KernelSource& source) {
        source.define("PARTS", parts).include_lanes(lanes);
        if (parts > 1) source.define("HAS_PARTS", 1).include("compute/device/kernels/last_group.kernel");
    });
    if (const std::size_t bytes = layout_.trajectories * outputs * parts * wide_bytes_;
        parts > 1 && partials_.size() < bytes) {
        partials_ = stream_.allocate(bytes);
        if (arrivals_.size() == 0)
            arrivals_ = stream_.allocate_from(Bytes(layout_.trajectories * sizeof(std::uint32_t)));
    }
    const auto totals = first_variable ? CallQueue::Operand{queue_.buffer_of(call.per_trajectory),
                                                            call.per_trajectory->count, *first_variable * wide_bytes_}
                                       : room_for_results(outputs);
    queue_.launch(kernel, layout_.trajectories * parts,
                  {record(f, call, totals, inputs), {"partials", partials_}, {"arrivals", arrivals_}, {"sums", sums}},
                  (divide_up(points, parts * workgroup) + parts / workgroup + 8) * (outputs + 2));
    queue_.send_if_long(true);
}

void GridShare::add_trajectories(const Pointwise& f, std::span<const Field> inputs, std::size_t count, bool along_z,
                                 TrajectorySums& totals) {
    const std::size_t levels = along_z ? layout_.points[2] : 1, points = layout_.point_count() / levels;
    const std::size_t outputs = f->graph.outputs.size(), terms = count * levels;
    const std::size_t iterations_a_term = outputs + 2,
                      terms_a_launch = stream_.device().limits().items_per_launch(iterations_a_term);
    const bool is_first = totals.stream == nullptr;
    if (totals.stream != &stream_) {
        totals.on_device = std::make_shared<Buffer>(
            is_first ? stream_.allocate(outputs * points * wide_bytes_)
                     : upload_wide(stream_, download_wide(*totals.stream, *totals.on_device, outputs * points)));
        totals.stream = &stream_;
    }
    for (std::size_t first = 0; first < terms; first += terms_a_launch) {
        const std::size_t end = std::min(terms, first + terms_a_launch);
        queue_.launch(kernel_for("add_trajectories", f, workgroup_), divide_up(points, workgroup_),
                      {record(f, {}, {*totals.on_device}, inputs),
                       {"levels", levels},
                       {"from_zero", std::size_t{first == 0 && is_first}},
                       {"first", first},
                       {"end", end}},
                      (end - first) * iterations_a_term);
    }
    queue_.send();
}

void GridShare::collect(const Variables& fetched) {
    queue_.send();
    auto pages = std::exchange(pages_, {});
    if (fetched) pages.push_back({queue_.buffer_of(fetched), queue_.buffer_of(fetched).size()});
    std::size_t bytes = 0;
    for (const Page& page : pages) bytes += page.used;
    Bytes all(bytes);
    std::vector<Download> parts;
    for (std::span rest(all); const Page& page : pages) {
        parts.push_back({&page.buffer, 0, rest.first(page.used)});
        rest = rest.subspan(page.used);
    }
    parts.empty() ? stream_.wait() : stream_.download(parts);

    const std::vector<double> values = widened_from(wide_precision(stream_), all);
    std::span rest(values);
    collected_.clear();
    for (const std::size_t size : std::exchange(result_sizes_, {})) {
        std::ranges::copy(rest.first(size), std::back_inserter(collected_.emplace_back()));
        rest = rest.subspan(size);
    }
    if (fetched) std::ranges::copy(rest, &fetched->values[queue_.part().first * fetched->count]);
}

CallQueue::Operand GridShare::room_for_results(std::size_t width) {
    const std::size_t bytes = result_sizes_.emplace_back(layout_.trajectories * width) * wide_bytes_;
    if (pages_.empty() || pages_.back().used + bytes > pages_.back().buffer.size())
        pages_.push_back({stream_.allocate(std::max(bytes, pages_.empty() ? 4096 : 2 * pages_.back().buffer.size()))});
    Page& page = pages_.back();
    return {page.buffer, width, std::exchange(page.used, page.used + bytes)};
}

const std::shared_ptr<LazyKernel>& GridShare::kernel_for(const std::string& frame, const Pointwise& f,
                                                         std::size_t workgroup,
                                                         const std::function<void(KernelSource&)>& prepare) {
    DeviceProgram& program = device_program(f);
    auto& kernel = program.kernels[{frame, &stream_}];
    if (kernel) return kernel;
    KernelSource source = grid_source(layout_, workgroup, uses_noise(program));
    const Statements body = program.print([](std::size_t field, std::size_t c) {
        return fmt::format("read_field(call, {}u, trajectory, {}u, point)", field, c);
    });
    source.define("OUTPUTS", body.results.size());
    source.text += "struct Outputs { real at[OUTPUTS]; };\n";
    source.text +=
        "FUNCTION Outputs evaluate(Call call, uint trajectory, uint point) {\n" + body.text + "Outputs outputs;\n";
    for (std::size_t k = 0; k < body.results.size(); ++k)
        source.text += fmt::format("outputs.at[{}] = {};\n", k, body.results[k]);
    source.text += "return outputs;\n}\n";
    if (prepare) prepare(source);
    return kernel = std::make_shared<LazyKernel>(source.include("compute/device/kernels/" + frame + ".kernel"));
}

KernelArgument GridShare::record(const Pointwise& f, const Call& call, CallQueue::Operand results,
                                 std::span<const Field> inputs) {
    std::vector operands{std::move(results)};
    for (const Field& field : inputs) operands.push_back({queue_.buffer_of(field), field->components});
    return {"record", queue_.record(0, f, call, operands)};
}

}  // namespace orrery
