#include "models/assignment/setup.hpp"

#include <fmt/format.h>

#include <cmath>

#include "compute/base/text.hpp"

namespace orrery::assignment {
namespace {

Shape dense_shape(const Setting& keys) {
    for (const char* name : {"shape", "index_base"}) {
        if (keys[name].given) keys[name].refuse("this key applies only to `entries`, not to `costs`", "Remove it.");
    }
    const Setting& costs = keys["costs"];
    const Shape& shape = costs.data()->shape;
    if (shape.size() == 2 && !keys["batch"].flag()) return shape;
    if (keys["batch"].flag() ? shape.size() != 3 : shape.size() < 2 || shape.size() > max_axes || costs.reals().empty())
        costs.refuse("the costs have the shape " + format_shape(shape), keys["batch"].flag()
                                                                            ? "A batch is (problems, rows, columns)."
                                                                            : "Give 2 to 6 axes, none of them empty.");
    if (costs.reals().empty()) costs.refuse("the batch is empty", "Give at least one problem with a row and a column.");
    return {shape.begin() + (keys["batch"].flag() ? 1 : 0), shape.end()};
}

Shape sparse_shape(const Setting& keys) {
    if (keys["batch"].flag()) keys["batch"].refuse("a batch needs dense `costs`", "Remove `batch`, or give `costs`.");
    const Setting& entries = keys["entries"];
    const auto numbers = entries.reals();
    Shape shape;
    for (const Setting& extent : keys["shape"].items) shape.push_back(extent.count());
    if (numbers.empty() && !keys["shape"].given) entries.refuse("the list is empty", "Add entries, or give `shape`.");
    const std::size_t width = numbers.empty() ? shape.size() + 1 : entries.data()->shape.back();
    if (width < 3 || width > max_axes + 1 || entries.data()->shape.size() > 2)
        (numbers.empty() ? keys["shape"] : entries)
            .refuse("the entries have the shape " + format_shape(entries.data()->shape),
                    "Give a row for each: 2 to 6 indices, then the cost.");
    if (keys["shape"].given && shape.size() + 1 != width)
        keys["shape"].refuse(
            fmt::format("there are {} lengths, and each entry has {} indices", shape.size(), width - 1),
            "Give one for each axis.");
    if (keys["shape"].given) return shape;

    shape.assign(width - 1, 1);
    const auto base = static_cast<double>(keys["index_base"].count());
    for (std::size_t at = 0; at < numbers.size(); at += width) {
        for (std::size_t axis = 0; axis < shape.size(); ++axis) {
            const double extent = numbers[at + axis] - base + 1;
            if (extent > static_cast<double>(shape[axis]) && extent <= 2e9)
                shape[axis] = static_cast<std::size_t>(extent);
        }
    }
    return shape;
}

Method method_for(const Setting& keys, std::size_t axes) {
    const Setting& key = keys["method"];
    const std::string name = key.given ? key.text() : (axes == 2 ? "optimal" : "lagrangian");
    const Method method =
        name == "greedy" ? Method::greedy : (name == "lagrangian" ? Method::lagrangian : Method::optimal);
    if (method == (axes == 2 ? Method::lagrangian : Method::optimal))
        key.refuse(fmt::format("`{}` cannot solve a problem of {} axes", name, axes),
                   axes == 2 ? "Use optimal or greedy."
                             : "Use lagrangian or greedy; or for separate problems set batch = true.");
    for (const char* own : {"max_iterations", "gap_tolerance"}) {
        if (keys[own].given && method != Method::lagrangian)
            keys[own].refuse("this key applies only to `lagrangian`, on 3 or more axes", "Remove it.");
    }
    return method;
}

}  // namespace

Setup::Setup(Setting given)
    : keys(std::move(given)), is_batch(keys["batch"].flag()), sign(keys["maximize"].flag() ? -1 : 1) {
    if (keys["costs"].given == is_sparse())
        keys["costs"].refuse(
            is_sparse() ? "there are both `costs` and `entries`" : "there are neither `costs` nor `entries`",
            "Give exactly one of the two.");
    shape = is_sparse() ? sparse_shape(keys) : dense_shape(keys);
    if (is_batch) problems = source().data()->shape[0];
    method = method_for(keys, shape.size());

    const Setting& unassigned_value = keys["unassigned_cost"];
    if (unassigned_value.is_list && unassigned_value.items.size() != shape.size())
        unassigned_value.refuse(
            fmt::format("there are {} values for {} axes", unassigned_value.items.size(), shape.size()),
            "Give one number, or one for each axis.");
    for (std::size_t axis = 0; unassigned_value.given && axis < shape.size(); ++axis)
        unassigned.push_back((unassigned_value.is_list ? unassigned_value.items[axis] : unassigned_value).number());
}

std::map<std::string, std::vector<std::string>> Setup::labels() const {
    if (is_sparse() || is_batch || shape.size() != 2) return {};
    const DataInfo& info = source().info();
    std::vector<std::string> columns;
    for (const ColumnInfo& column : info.columns) columns.push_back(column.name);
    std::map<std::string, std::vector<std::string>> found;
    if (info.row_labels.size() == shape[0]) found["row_label"] = info.row_labels;
    if (columns.size() == shape[1] && !joined(columns, "").empty()) found["column_label"] = columns;
    return found;
}

double Setup::cost_limit() const {
    return unassigned.empty() ? HUGE_VAL : sign * std::accumulate(unassigned.begin(), unassigned.end(), 0.0);
}

double Setup::total_for(double net) const {
    double total = sign * net;
    for (std::size_t axis = 0; axis < unassigned.size(); ++axis)
        total += unassigned[axis] * static_cast<double>(shape[axis]);
    return total;
}

const Setup::CostSummary& Setup::cost_summary() const {
    const std::scoped_lock lock(mutex_);
    return cost_summary_ ? *cost_summary_ : cost_summary_.emplace(summarise_costs(*this));
}

std::shared_ptr<const CostTable> Setup::table(std::size_t problem) const {
    if (!is_sparse()) return std::make_shared<const CostTable>(read_dense(*this, problem));
    const std::scoped_lock lock(mutex_);
    if (!table_) table_ = std::make_shared<const CostTable>(read_sparse(*this));
    return table_;
}

}  // namespace orrery::assignment
