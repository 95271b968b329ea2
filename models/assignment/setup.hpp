#pragma once

#include <mutex>

#include "models/assignment/cost_table.hpp"
#include "models/model.hpp"

namespace orrery::assignment {

constexpr std::size_t max_axes = 6;

enum class Method : std::uint8_t { optimal, greedy, lagrangian };

/// Solvers always minimise, and see the user's costs multiplied by `sign`.
struct Setup {
    /// Throws InputError.
    explicit Setup(Setting given);

    [[nodiscard]] bool is_sparse() const { return keys["entries"].given; }
    [[nodiscard]] const Setting& source() const { return keys[is_sparse() ? "entries" : "costs"]; }

    /// The total over all problems.
    [[nodiscard]] std::size_t entry_count() const {
        return source().reals().size() / (is_sparse() ? shape.size() + 1 : 1);
    }

    /// The datasets `row_label` and `column_label`, if the costs have such names.
    [[nodiscard]] std::map<std::string, std::vector<std::string>> labels() const;

    /// The unassigned costs that one tuple saves; infinite if there are none.
    [[nodiscard]] double cost_limit() const;

    /// Converts a net value, in which each tuple counts its cost minus a finite cost limit, to the user's total.
    [[nodiscard]] double total_for(double net) const;

    /// The result of one pass over the costs, which throws InputError for an invalid one.
    struct CostSummary {
        bool forbids = false;
        double largest = 0;  ///< The largest finite magnitude.
    };
    [[nodiscard]] const CostSummary& cost_summary() const;

    /// A sparse table is built once and cached. Throws InputError.
    [[nodiscard]] std::shared_ptr<const CostTable> table(std::size_t problem) const;

    Setting keys;
    Shape shape;
    bool is_batch;
    std::size_t problems = 1;
    Method method = Method::optimal;
    double sign;
    std::vector<double> unassigned;

private:
    mutable std::mutex mutex_;
    mutable std::optional<CostSummary> cost_summary_;
    mutable std::shared_ptr<const CostTable> table_;
};

/// How rows and columns are grouped into the cells of `cost_image`.
struct ImageLayout {
    explicit ImageLayout(const Setup& setup);

    std::size_t problems, row_step, column_step, rows, columns;
    bool shows_density;
};

std::vector<double> image_of(const CostTable& table, const ImageLayout& layout, double sign);

Setup::CostSummary summarise_costs(const Setup& setup);
CostTable read_dense(const Setup& setup, std::size_t problem);
CostTable read_sparse(const Setup& setup);

std::unique_ptr<Problem> make_problem(const Setting& keys, const Parameters& parameters);
Remarks examine(const Setup& setup, Precision precision);

/// The median magnitude of a sample of the costs. It ignores 0 and the largest, which may be a placeholder that fills
/// most of the table. Infinite if no cost is left.
double typical_cost(const Setup& setup);

std::unique_ptr<Solver> make_solver(const Setup& setup, const Target& target, Sink& sink);
Presentation present(const std::vector<Dataset>& datasets, const Value& setup, const Scope& parameters);

}  // namespace orrery::assignment
