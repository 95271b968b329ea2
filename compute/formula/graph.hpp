#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "compute/formula/op.hpp"

/// Pointwise mathematics as a graph of real operations. Users' formulas and solvers' own terms are both built from
/// it, once, and then lowered to the IR of `compute/ir/`, which every backend executes.
namespace orrery {

/// What a value varies with, as bits. Axis `a` is bit `a`.
using Dependence = unsigned;
constexpr Dependence on_space = 7U, on_uniforms = 8U, on_state = 16U;

using Samples = std::shared_ptr<const std::vector<double>>;
struct Node;

/// A real number in a graph: immutable, cheap to copy, and simplified as it is built.
/// A product with the constant 0 is 0, whatever the other factor.
class Real {
public:
    Real(double value = 0);  // Implicit, so that formulas read like mathematics.
    explicit Real(std::shared_ptr<const Node> node) : node_(std::move(node)) {}

    const Node* operator->() const { return node_.get(); }
    [[nodiscard]] std::optional<double> constant() const;
    [[nodiscard]] bool is(double value) const { return constant() == value; }
    [[nodiscard]] bool same_as(const Real& other) const;

private:
    std::shared_ptr<const Node> node_;
};

struct Node {
    Op op = Op::constant;
    int slot = 0;
    double value = 0;
    std::vector<Real> arguments;
    Samples data;
    Dependence dependence = 0;
    std::uint64_t id = 0;         ///< A hash of the structure: equal subexpressions share it.
    std::uint64_t form = 0;       ///< The same, but blind to data and to the values of run-time constants.
    std::uint64_t data_hash = 0;  ///< Of `data`. An address would differ from run to run, and rounding with it.
};

/// All but 0, ±1/2, ±1 and ±2. A kernel reads these from memory, so that runs which differ only in them share it.
bool is_runtime_constant(double constant);

Real leaf(Op op, int slot);
Real table_leaf(int slot, Dependence axes);
Real lookup(const Samples& data, const Real& index);

/// The operation, simplified.
Real operation(Op op, std::vector<Real> arguments);

/// The operation on plain numbers. There must be four, of which it uses as many as its arity.
double compute(Op op, std::span<const double> arguments);

Real operator+(const Real& a, const Real& b);
Real operator-(const Real& a, const Real& b);
Real operator*(const Real& a, const Real& b);
Real operator/(const Real& a, const Real& b);
Real operator-(const Real& a);
Real abs(const Real& a);
Real min(const Real& a, const Real& b);
Real max(const Real& a, const Real& b);
Real floor(const Real& a);
Real sqrt(const Real& a);
Real less(const Real& a, const Real& b);  ///< 1 or 0, like the next two.
Real less_equal(const Real& a, const Real& b);
Real equal(const Real& a, const Real& b);
Real select(const Real& condition, const Real& unless_zero, const Real& if_zero);
Real sin(const Real& a);
Real cos(const Real& a);
Real exp(const Real& a);
Real log(const Real& a);
Real sinh(const Real& a);
Real cosh(const Real& a);
Real tanh(const Real& a);
Real atan2(const Real& y, const Real& x);
Real hypot(const Real& a, const Real& b);

/// Every distinct node under `roots`, each after its arguments. Nothing below a node that `stop` accepts is visited.
std::vector<Real> in_order(std::span<const Real> roots, const std::function<bool(const Real&)>& stop = {});

/// `roots` with every outermost node for which `replacement` gives something replaced by that.
std::vector<Real> substitute(std::span<const Real> roots,
                             const std::function<std::optional<Real>(const Real&)>& replacement);

/// Summands of `value`, found through sums, differences and constant factors, and added up by equal dependence.
std::vector<Real> terms_by_dependence(const Real& value);

}  // namespace orrery
