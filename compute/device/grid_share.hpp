#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "compute/device/line_pass.hpp"

namespace orrery {

/// The launches of one GPU on its share of a grid's trajectories. `Grid` documents the calls.
class GridShare {
public:
    GridShare(const GridLayout& whole, const Team& team, std::size_t member);

    CallQueue& queue() { return queue_; }

    void pass(const Field& field, std::size_t axis, std::span<const PassStep> steps);
    void assign(const Field& target, const Pointwise& f, std::span<const Field> inputs, const Call& call);
    void update(const Variables& variables, const Pointwise& f, std::span<const std::size_t> targets);
    void reduce(const Pointwise& f, std::size_t sums, std::span<const Field> inputs, const Call& call,
                std::optional<std::size_t> first_variable);
    void add_trajectories(const Pointwise& f, std::span<const Field> inputs, std::size_t count, bool along_z,
                          TrajectorySums& totals);

    /// Waits, and fetches its share of the variables, if any. `collected` then has the results of the calls so far.
    void collect(const Variables& fetched);
    [[nodiscard]] const std::vector<std::vector<double>>& collected() const { return collected_; }

private:
    /// A buffer that the results of many calls share, so that one copy fetches them.
    struct Page {
        Buffer buffer;
        std::size_t used = 0;  ///< In bytes.
    };

    void pass_by_vendor(const Field& field, std::size_t axis, std::span<const PassStep> steps);

    /// Room for so many numbers of each trajectory, which `collect` fetches.
    CallQueue::Operand room_for_results(std::size_t width);

    /// The kernel in the file `frame` around a function `evaluate` that is the program. `prepare` may add to its
    /// source.
    const std::shared_ptr<LazyKernel>& kernel_for(const std::string& frame, const Pointwise& f, std::size_t workgroup,
                                                  const std::function<void(KernelSource&)>& prepare = {});
    KernelArgument record(const Pointwise& f, const Call& call, CallQueue::Operand results,
                          std::span<const Field> inputs);

    CallQueue queue_;
    const GridLayout& layout_;
    Stream& stream_;
    std::size_t workgroup_, wide_bytes_;
    std::vector<LinePass> passes_;
    Buffer partials_, arrivals_;
    std::vector<Page> pages_;
    std::vector<std::size_t> result_sizes_;
    std::vector<std::vector<double>> collected_;
};

}  // namespace orrery
