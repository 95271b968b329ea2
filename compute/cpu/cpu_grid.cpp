#include "compute/cpu/cpu_grid.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "compute/cpu/line_pass.hpp"
#include "compute/cpu/threads.hpp"
#include "compute/ir/linear_ir.hpp"

namespace orrery::cpu {
namespace {

struct CpuField : FieldStorage {
    CpuField(const GridLayout& layout, std::size_t count)
        : FieldStorage(count), tiling(layout, 2 * count), memory(tiling.bytes()) {}

    Tiling tiling;
    AlignedMemory memory;
};

const CpuField& storage(const Field& field) {
    return static_cast<const CpuField&>(*field);
}

struct CpuProgram : Program {
    using Program::Program;
    std::array<std::optional<LineProgram>, 3> along;  ///< Each made when first needed.
    std::array<std::optional<std::vector<AlignedMemory>>, 3> filters;
};

struct CpuUpdate : Program {
    using Program::Program;
    LinearIr ir{graph.outputs};
};

class CpuGrid : public GridBackend {
public:
    explicit CpuGrid(const GridLayout& layout)
        : layout_(layout),
          simd_(simd_kernels(layout.precision)),
          in_place_(Tiling(layout, 2).sweep(Tiling(layout, 2).contiguous_axis())) {
        for (const FftPlan& plan : layout.plans) transforms_.emplace_back(plan, layout.precision);
    }

    Field allocate(std::size_t components) override { return std::make_shared<CpuField>(layout_, components); }
    Pointwise compile(Hoisted graph) override { return std::make_shared<CpuProgram>(std::move(graph)); }
    Pointwise compile_update(Hoisted graph) override { return std::make_shared<CpuUpdate>(std::move(graph)); }

    Variables variables(std::size_t count, std::vector<double> values) override {
        return std::make_shared<VariableStorage>(count, std::move(values));
    }

    void update(const Variables& variables, const Pointwise& f, std::span<const std::size_t> targets) override {
        std::vector<double> reports;
        for (std::size_t m = 0; m < layout_.trajectories; ++m) {
            const auto own = std::span(variables->values).subspan(m * variables->count, variables->count);
            const auto outputs = static_cast<const CpuUpdate&>(*f).ir.evaluate(own);
            for (std::size_t k = 0; k < outputs.size(); ++k)
                (k < targets.size() ? own[targets[k]] : reports.emplace_back()) = outputs[k];
        }
        if (!reports.empty()) uncollected_.push_back(std::move(reports));
    }

    void pass(const Field& field, std::size_t axis, std::span<const PassStep> steps) override {
        const CpuField& data = storage(field);
        const Sweep sweep = data.tiling.sweep(axis);
        LinePass pass(layout_, data.tiling, sweep, transforms_[axis], data.memory, field->components);
        for (std::size_t s = 0; s < steps.size(); ++s) {
            const bool enclosed = s + 2 < steps.size() && steps[s].kind == PassStep::Kind::forward &&
                                  steps[s + 1].program && steps[s + 2].kind == PassStep::Kind::inverse;
            if (enclosed && !filter_of(steps[s + 1].program, axis).empty()) {
                pass.add_filter(filter_of(steps[s + 1].program, axis));
                s += 2;
            } else if (steps[s].program) {
                pass.add_program(ready(steps[s].program, sweep), steps[s].call);
            } else {
                pass.add_transform(steps[s].kind == PassStep::Kind::inverse);
            }
        }
        pass.run(scratch_);
    }

    void assign(const Field& target, const Pointwise& f, std::span<const Field> inputs, const Call& call) override {
        LineProgram& program = ready(f, in_place_);
        for_bundles(in_place_, target->components, [&](std::size_t, const Bundle& bundle, std::size_t thread) {
            program.run(thread, bundle, call, planes_of(inputs, bundle), planes_of(target, bundle));
        });
    }

    void reduce(const Pointwise& f, std::size_t sums, std::span<const Field> inputs, const Call& call,
                std::optional<std::size_t> first_variable) override {
        LineProgram& program = ready(f, in_place_);
        const std::size_t outputs = f->graph.outputs.size(), lanes = simd_.lanes;
        const auto neutral = [&](std::size_t count, std::size_t run) {
            std::vector<double> values(count * outputs * run);
            for (std::size_t j = 0; j < values.size(); ++j) values[j] = j / run % outputs < sums ? 0 : -HUGE_VAL;
            return values;
        };
        auto parts = neutral(in_place_.bundles(), lanes);
        for_bundles(in_place_, outputs, [&](std::size_t index, const Bundle& bundle, std::size_t thread) {
            program.run(thread, bundle, call, planes_of(inputs, bundle),
                        [&](std::size_t k, std::size_t, std::size_t vectors, const std::byte* values) {
                            const auto fold = k < sums ? simd_.add_up : simd_.raise_to_maximum;
                            fold(&parts[(index * outputs + k) * lanes], values, vectors);
                        });
        });

        auto totals = neutral(layout_.trajectories, 1);
        for (std::size_t index = 0; index < in_place_.bundles(); ++index) {
            const Bundle bundle = bundle_at(in_place_, index);
            for (std::size_t lane = 0; lane < lanes_used(bundle); ++lane) {
                double* total = &totals[trajectory_of(bundle, lane) * outputs];
                for (std::size_t k = 0; k < outputs; ++k) {
                    const double part = parts[(index * outputs + k) * lanes + lane];
                    total[k] = k < sums ? total[k] + part : std::max(total[k], part);
                }
            }
        }
        if (!first_variable) {
            uncollected_.push_back(std::move(totals));
            return;
        }
        VariableStorage& variables = *call.per_trajectory;
        for (std::size_t m = 0; m < layout_.trajectories; ++m)
            std::copy_n(&totals[m * outputs], outputs, &variables.values[m * variables.count + *first_variable]);
    }

    std::vector<std::vector<double>> collect(const Variables& /*fetched*/) override {
        return std::exchange(uncollected_, {});
    }

    void add_trajectories(const Pointwise& f, std::span<const Field> inputs, std::size_t count, bool along_z,
                          TrajectorySums& totals) override {
        LineProgram& program = ready(f, in_place_);
        const std::size_t points = layout_.point_count() / (along_z ? layout_.points[2] : 1);
        const bool ensemble = in_place_.lanes_are_trajectories();
        const std::size_t step = layout_.point_stride(in_place_.along.axis);
        totals.on_host.resize(f->graph.outputs.size() * points);
        const auto add_bundle = [&](const Bundle& bundle, std::size_t thread) {
            const std::size_t start = along_z ? 0 : bundle.level * layout_.point_stride(2);
            const auto add_block = [&]<class T>(double* total, std::size_t vectors, const T* values) {
                for (std::size_t lane = 0; lane < lanes_used(bundle) && trajectory_of(bundle, lane) < count; ++lane) {
                    const std::size_t x = ensemble ? 0 : bundle.tile * simd_.lanes + lane;
                    for (std::size_t j = 0; j < vectors; ++j) total[x + j * step] += values[j * simd_.lanes + lane];
                }
            };
            program.run(thread, bundle, {}, planes_of(inputs, bundle),
                        [&](std::size_t k, std::size_t first, std::size_t vectors, const std::byte* values) {
                            with_real_type(layout_.precision, [&]<class T>(T) {
                                add_block(&totals.on_host[k * points + start + first * step], vectors,
                                          reinterpret_cast<const T*>(values));
                            });
                        });
        };
        // Tiles share no points, unless they are tiles of trajectories.
        const std::size_t operations = ensemble ? 0 : count * layout_.point_count();
        parallel_for(in_place_.tiles, operations, [&](std::size_t begin, std::size_t end, std::size_t thread) {
            for (std::size_t group = 0; group < std::min(count, in_place_.groups); ++group) {
                for (std::size_t level = 0; level < in_place_.levels.count; ++level) {
                    for (std::size_t tile = begin; tile < end; ++tile) add_bundle({group, level, tile}, thread);
                }
            }
        });
    }

    void upload(const Field& field, std::size_t first_trajectory, std::span<const std::byte> values) override {
        for_each_real(field, first_trajectory, values.size(), [&]<class T>(T& stored, std::size_t index) {
            stored = reinterpret_cast<const T*>(values.data())[index];
        });
    }

    void download(const Field& field, std::size_t first_trajectory, std::span<std::byte> values) override {
        for_each_real(field, first_trajectory, values.size(), [&]<class T>(T& stored, std::size_t index) {
            reinterpret_cast<T*>(values.data())[index] = stored;
        });
    }

private:
    LineProgram& ready(const Pointwise& f, const Sweep& sweep) {
        auto& program = static_cast<CpuProgram&>(*f).along[sweep.along.axis];
        if (!program) program.emplace(f->graph, layout_, sweep, tables_);
        program->prepare_threads();
        return *program;
    }

    const std::vector<AlignedMemory>& filter_of(const Pointwise& f, std::size_t axis) {
        auto& factors = static_cast<CpuProgram&>(*f).filters[axis];
        if (!factors) factors = filter_factors(f->graph, layout_, axis);
        return *factors;
    }

    template <class Work>
    void for_bundles(const Sweep& sweep, std::size_t operations_a_point, Work work) const {
        const std::size_t operations = operations_a_point * layout_.point_count() * layout_.trajectories;
        parallel_for(sweep.bundles(), operations, [&](std::size_t begin, std::size_t end, std::size_t thread) {
            for (std::size_t index = begin; index < end; ++index) work(index, bundle_at(sweep, index), thread);
        });
    }

    [[nodiscard]] Planes planes_of(const Field& field, const Bundle& bundle) const {
        const Tiling& tiling = storage(field).tiling;
        const std::size_t offset = tiling.offset_of(tiling.sweep(in_place_.along.axis), bundle);
        return {storage(field).memory.data() + offset, tiling.plane_bytes()};
    }

    [[nodiscard]] std::vector<Planes> planes_of(std::span<const Field> fields, const Bundle& bundle) const {
        std::vector<Planes> all;
        all.reserve(fields.size());
        for (const Field& field : fields) all.push_back(planes_of(field, bundle));
        return all;
    }

    [[nodiscard]] std::size_t lanes_used(const Bundle& bundle) const {
        return std::min(simd_.lanes, in_place_.across.count - bundle.tile * simd_.lanes);
    }

    [[nodiscard]] std::size_t trajectory_of(const Bundle& bundle, std::size_t lane) const {
        return in_place_.lanes_are_trajectories() ? bundle.tile * simd_.lanes + lane : bundle.group;
    }

    /// Calls `visit(stored real, its index in the interleaved order)` for as many trajectories as `bytes` hold.
    template <class Visit>
    void for_each_real(const Field& field, std::size_t first_trajectory, std::size_t bytes, Visit visit) const {
        const CpuField& data = storage(field);
        const std::size_t nx = layout_.points[0], ny = layout_.points[1], nz = layout_.points[2];
        std::vector<std::size_t> along_x(nx);
        for (std::size_t x = 0; x < nx; ++x) along_x[x] = data.tiling.offset_of(0, x, 0, 0);
        with_real_type(layout_.precision, [&]<class T>(T) {
            parallel_for(
                bytes / sizeof(T) / 2 / nx, bytes / sizeof(T), [&](std::size_t begin, std::size_t end, std::size_t) {
                    for (std::size_t row = begin; row < end; ++row) {
                        const std::size_t part = row / ny / nz, m = first_trajectory + part / field->components;
                        std::byte* re = data.memory.data() + data.tiling.offset_of(m, 0, row % ny, row / ny % nz) +
                                        2 * (part % field->components) * data.tiling.plane_bytes();
                        std::byte* im = re + data.tiling.plane_bytes();
                        for (std::size_t x = 0; x < nx; ++x) {
                            visit(*reinterpret_cast<T*>(re + along_x[x]), 2 * (row * nx + x));
                            visit(*reinterpret_cast<T*>(im + along_x[x]), 2 * (row * nx + x) + 1);
                        }
                    }
                });
        });
    }

    const GridLayout& layout_;
    const SimdKernels& simd_;
    Sweep in_place_;  ///< For its counts; the strides are those of a field of one component.
    std::vector<LineTransform> transforms_;
    TableCache tables_;
    std::vector<LinePass::Scratch> scratch_;
    std::vector<std::vector<double>> uncollected_;
};

}  // namespace

std::unique_ptr<GridBackend> make_grid_backend(const GridLayout& layout) {
    return std::make_unique<CpuGrid>(layout);
}

}  // namespace orrery::cpu
