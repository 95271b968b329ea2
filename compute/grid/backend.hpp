#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "compute/base/polymorphic.hpp"
#include "compute/base/precision.hpp"
#include "compute/fft/plan.hpp"
#include "compute/formula/hoist.hpp"

namespace orrery {

class Buffer;
class Stream;

/// A batch of grids as a backend sees it. Axes that do not exist have one point.
struct GridLayout {
    std::size_t axes = 1;
    std::array<std::size_t, 3> points{1, 1, 1};  ///< x first, and fastest.
    std::size_t trajectories = 1;
    Precision precision = Precision::float64;
    std::uint64_t seed = 0;
    std::vector<FftPlan> plans;  ///< One for each axis.
    bool by_vendor = false;      ///< The vendor's library does the transforms, and of the plans only `mode_at` counts.

    [[nodiscard]] std::size_t point_count() const { return points[0] * points[1] * points[2]; }

    [[nodiscard]] std::size_t point_stride(std::size_t axis) const {
        return (axis > 0 ? points[0] : 1) * (axis > 1 ? points[1] : 1);
    }
};

/// The trajectories of a field that one device holds, as interleaved complex numbers: [trajectory][component][point].
struct FieldPart {
    Stream* stream;
    const Buffer* buffer;
    std::size_t first, count;
};

/// Complex components at every point of every trajectory, wherever the backend keeps them.
struct FieldStorage : Polymorphic {
    explicit FieldStorage(std::size_t count) : components(count) {}

    /// None on the CPU.
    [[nodiscard]] virtual std::vector<FieldPart> parts() const { return {}; }

    /// That of the first part, or null.
    [[nodiscard]] virtual const Buffer* buffer() const { return nullptr; }

    std::size_t components;
};
using Field = std::shared_ptr<FieldStorage>;

/// Numbers in float64 for each trajectory, which stay where the fields are. Graphs read them as `per_trajectory`.
struct VariableStorage : Polymorphic {
    VariableStorage(std::size_t each, std::vector<double> initial) : count(each), values(std::move(initial)) {}

    std::size_t count;
    std::vector<double> values;  ///< [trajectory][index]. For a GPU, as they were when last sent or fetched.
};
using Variables = std::shared_ptr<VariableStorage>;

/// Pointwise mathematics made ready for one backend.
struct Program : Polymorphic {
    explicit Program(Hoisted hoisted) : graph(std::move(hoisted)) {}

    Hoisted graph;
};
using Pointwise = std::shared_ptr<Program>;

/// The numbers that go with one use of a Pointwise.
struct Call {
    std::vector<double> uniforms;  ///< A backend gets the values of `Hoisted::scalars` here.
    Variables per_trajectory;
    std::uint64_t draw = 0;            ///< Which draw its `noise` is.
    std::size_t first_trajectory = 0;  ///< Of this batch within the ensemble, for `noise`.
};

/// One thing done to a field in place.
struct PassStep {
    enum class Kind : std::uint8_t { forward, inverse, pointwise };
    Kind kind;
    Pointwise program;
    Call call;
};

/// Sums over trajectories, as [output][point]. They stay where they were last added to.
struct TrajectorySums {
    std::vector<double> on_host;
    Stream* stream = nullptr;           ///< Null on the CPU, and before the first term.
    std::shared_ptr<Buffer> on_device;  ///< Of the dialect's type `wide`.
};

/// The data movement under Grid, which documents these calls.
class GridBackend : public Polymorphic {
public:
    virtual Field allocate(std::size_t components) = 0;
    virtual Variables variables(std::size_t count, std::vector<double> values) = 0;
    virtual Pointwise compile(Hoisted graph) = 0;
    virtual Pointwise compile_update(Hoisted graph) = 0;

    /// Does all of `steps` to each line along `axis` in one visit.
    virtual void pass(const Field& field, std::size_t axis, std::span<const PassStep> steps) = 0;

    virtual void assign(const Field& target, const Pointwise&, std::span<const Field> inputs, const Call&) = 0;
    virtual void update(const Variables&, const Pointwise&, std::span<const std::size_t> targets) = 0;

    /// The totals go to the call's variables from `first_variable` on, or without that to `collect`.
    virtual void reduce(const Pointwise&, std::size_t sums, std::span<const Field> inputs, const Call&,
                        std::optional<std::size_t> first_variable) = 0;

    /// Waits until all is done. `fetched` may be null.
    virtual std::vector<std::vector<double>> collect(const Variables& fetched) = 0;
    virtual void add_trajectories(const Pointwise&, std::span<const Field> inputs, std::size_t count, bool along_z,
                                  TrajectorySums& totals) = 0;
    virtual void upload(const Field& field, std::size_t first_trajectory, std::span<const std::byte> values) = 0;
    virtual void download(const Field& field, std::size_t first_trajectory, std::span<std::byte> values) = 0;

    /// Puts all that it has held back on its stream.
    virtual void submit() {}
};

}  // namespace orrery
