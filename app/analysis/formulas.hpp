#pragma once

#include <set>

#include "app/analysis/expression.hpp"
#include "models/model.hpp"

namespace orrery::analysis {

/// What formulas are computed from.
struct Source {
    Model::Axes axes;
    Scope parameters;

    /// The first extent of each is its count of valid entries.
    std::vector<Dataset> datasets;

    /// It is called only when an expression is read.
    std::function<Array(const std::string& dataset, const Slab& slab)> read;
    std::map<std::string, std::string> parameter_units;
    /// Optional. A whole dataset, if it lies in memory as it is, which saves a copy.
    std::function<std::optional<ArrayView>(const std::string& dataset)> view;
};

/// The functions of axes.
const std::vector<std::string>& function_names();

/// Turns formulas into expressions. All methods throw InputError.
class Formulas {
public:
    /// It refers to the source, and so do its expressions. `entries` are named formulas, which others may use.
    Formulas(const Source& source, std::map<std::string, std::string> entries)
        : source_(source), entries_(std::move(entries)) {}

    Operand of(const std::string& formula);

    /// A dataset, an entry or a conjugate axis. Null if there is none.
    Operand named(const std::string& name);

private:
    using Syntax = Formula::Syntax;
    using Operands = std::map<std::string, Operand>;

    Operand of(const Syntax& formula);
    Operand of_call(const Syntax& call);
    Operand of_dataset(const Dataset& dataset) const;

    /// The elementwise part of a formula, with a name for each operand that it leaves out.
    Syntax separate(const Syntax& formula, Operands& operands);

    Axis axis_of(const Operand& operand, const Syntax& name);
    [[nodiscard]] std::vector<std::string> axis_names(const Expression& operand) const;
    [[nodiscard]] bool are_alike(const Dimension& a, const Dimension& b) const;

    /// An operand that has a value for each row, at the frames only, if the other has frames.
    Operand at_frames_of(const Expression& other, const Operand& operand);

    /// For each dimension of the operand, that of `lead` which it runs along, or SIZE_MAX if it has only one entry.
    [[nodiscard]] std::optional<Indices> places_in(const Expression& lead, const Expression& operand) const;

    const Source& source_;
    std::map<std::string, std::string> entries_;
    Operands known_;
    std::set<std::string> begun_;
};

/// How an expression is stored.
Dataset dataset_of(const Expression& expression, const std::string& name);

/// Calls `write(first, bytes)` for consecutive blocks of this part, as that dataset's elements.
void write_blocks(const Expression& expression, const Slab& slab,
                  const std::function<void(std::size_t, std::span<const std::byte>)>& write);

}  // namespace orrery::analysis
