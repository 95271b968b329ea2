#pragma once

#include <memory>

#include "models/data/slab.hpp"
#include "models/sink.hpp"

/// The formulas of `[analysis]`: arrays that are computed from a result, block by block.
namespace orrery::analysis {

struct Dimension {
    std::size_t extent = 0;
    std::string scale;           ///< The dataset or the conjugate axis that gives its coordinates, if any.
    bool is_open_ended = false;  ///< As in `Dataset`.
};

/// In C order. `im` is empty for real values.
struct Values {
    std::vector<double> re, im;
};

/// An array whose parts are computed when they are read. After its first read, any threads may read it at once if its
/// source allows that.
class Expression : public Polymorphic {
public:
    /// The slab's steps are 1. Throws InputError.
    [[nodiscard]] virtual Values read(const Slab& slab) const = 0;

    [[nodiscard]] Shape shape() const;
    [[nodiscard]] Values read_all() const { return read(whole(shape())); }

    std::vector<Dimension> dimensions;
    bool is_complex = false;
    std::string units = "1";
};

using Operand = std::shared_ptr<const Expression>;

/// A dimension of an operand, with the coordinates that a formula has named for it.
struct Axis {
    std::size_t dimension;
    std::string name;
    Operand coordinates;  ///< Null for the indices.
    bool is_periodic = false;

    [[nodiscard]] std::vector<double> values(std::size_t extent) const;
    [[nodiscard]] std::string units() const { return coordinates ? coordinates->units : "1"; }
};

/// Divides a slab into blocks that fit a cache, in C order. None divides the dimension `undivided`.
void for_each_block(const Slab& slab, const std::function<void(const Slab&)>& visit, std::size_t undivided = SIZE_MAX);

std::vector<Slab> blocks_of(const Slab& slab);

/// While one exists, this thread's reads may use others too. The source must then be thread-safe, and use no threads
/// itself while it holds a lock.
class UseThreads {
public:
    explicit UseThreads(bool allowed = true);
    ~UseThreads();
    UseThreads(const UseThreads&) = delete;
    UseThreads& operator=(const UseThreads&) = delete;

private:
    bool before_;
};

/// Calls `work(k)` for each k below `count`, on several threads where that is allowed. They may read `used`.
void divide_among_threads(const Expression& used, std::size_t count, const std::function<void(std::size_t)>& work);

/// Of an array of this shape in C order.
Indices strides_of(const Shape& shape);

/// Calls `visit(first, offset)` for each row along the last dimension. `first` counts in C order, and `offset` with the
/// `strides`. A shape without dimensions has one row.
void for_each_row(const Shape& shape, const Indices& strides,
                  const std::function<void(std::size_t, std::size_t)>& visit);

/// Copies the elements at these strides, from `first` on, to an array of this shape.
Values gathered(const Values& from, std::size_t first, const Shape& shape, const Indices& strides);

/// An expression from a function that reads it.
Operand computed(std::vector<Dimension> dimensions, bool is_complex, std::string units,
                 std::function<Values(const Slab&)> read);

/// The same as `read`, but block by block, and on several threads where that is allowed.
Values read_in_blocks(const Expression& expression, const Slab& slab);

/// The same values. If they are few, they are computed once.
Operand cached(const Operand& operand);

}  // namespace orrery::analysis
