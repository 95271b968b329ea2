#include "models/filter/linear/linear_system.hpp"

#include <algorithm>
#include <cmath>

#include "models/estimation/reading.hpp"
#include "models/filter/linear/eigen_view.hpp"

namespace orrery::filter {

using estimation::NoisyFunction, estimation::RealMatrix;

// Cholesky's method, with the tolerances of `estimation::read_noise`. Eigen's takes no singular matrix.
Factored::Factored(DenseMatrix given) : covariance(std::move(given)), root(covariance.rows(), covariance.rows()) {
    constexpr double slack = 1e-14, typed_with_few_digits = 1e-6;
    const EigenView a = view_of(covariance);
    EigenView r = view_of(root);
    const Eigen::Index n = a.rows();
    r.triangularView<Eigen::Upper>() = a.transpose();
    for (Eigen::Index i = 0; i < n; ++i) {
        const bool counts = r(i, i) > slack * a(i, i);
        for (Eigen::Index j = i; j < n; ++j) {
            const double error = std::abs(a(i, j) - a(j, i)) + (counts ? 0 : std::abs(r(i, j)));
            is_valid = is_valid && (error == 0 || error <= typed_with_few_digits * std::sqrt(a(i, i) * a(j, j)));
        }
        is_definite = is_definite && counts;
        r.row(i).tail(n - i) *= counts ? 1 / std::sqrt(r(i, i)) : 0;
        for (Eigen::Index j = i + 1; j < n; ++j) {
            if (r(i, j) != 0) r.row(j).tail(n - j) -= r(i, j) * r.row(i).tail(n - j);
        }
    }
}

DenseMatrix LinearSystem::Entries::at(std::span<const double> values) const {
    DenseMatrix matrix(constants.rows(), constants.columns());
    view_of(matrix) = view_of(constants);
    for (const auto& [place, function] : varying) matrix[0][place] = values[function];
    return matrix;
}

void LinearSystem::set(Entries& entries, std::size_t row, std::size_t column, const Real& value) {
    entries.constants[row][column] = value.constant().value_or(0);
    if (value.constant()) return;
    if (functions_.empty() || !functions_.back().same_as(value)) functions_.push_back(value);
    entries.varying.emplace_back(row * entries.constants.stride() + column, functions_.size() - 1);
}

LinearSystem::Entries LinearSystem::entries_of(const RealMatrix& matrix) {
    Entries entries{{matrix.size(), matrix[0].size()}};
    for (std::size_t i = 0; i < matrix.size(); ++i) {
        for (std::size_t j = 0; j < matrix[i].size(); ++j) set(entries, i, j, matrix[i][j]);
    }
    return entries;
}

LinearSystem::Entries LinearSystem::read(const Setting& key, std::size_t rows, std::size_t columns,
                                         const Scope& names) {
    if (!key.is_data()) return entries_of(estimation::read_matrix(key, rows, columns, names));
    const auto numbers = estimation::read_matrix_data(key, rows, columns);
    Entries entries{{rows, columns}};
    for (std::size_t row = 0; row < rows; ++row) std::copy_n(&numbers[row * columns], columns, entries.constants[row]);
    return entries;
}

LinearSystem::Entries LinearSystem::read_noise(const Setting& keys, const char* matrix, const Scope& names,
                                               NoisyFunction& function) {
    const Setting& key = estimation::one_of(keys, matrix, "std");
    const std::size_t size = function.size();
    estimation::set_noise_source(key, function);
    if (key.name != "std") return read(key, size, size, names);
    const batch::Reals deviations = estimation::read_list(key, function.components, names, true);
    Entries entries{{size, size}};
    for (std::size_t k = 0; k < size; ++k) {
        if (deviations[k].constant().value_or(0) < 0) function.refuse_noise("");
        set(entries, k, k, deviations[k] * deviations[k]);
    }
    return entries;
}

LinearSystem::LinearSystem(const Setting& keys, estimation::System& components, const Scope& names) {
    auto& [motion, sensor] = components;
    const std::size_t n = motion.size(), m = sensor.size();
    f_ = read(estimation::require_key(keys["motion"]["F"], "the next state is F x"), n, n, names);
    q_ = read_noise(keys["motion"], "Q", names, motion);
    h_ = sensor.is_built_in ? Entries{{m, n}} : read(keys["sensor"]["H"], m, n, names);
    offset_ = {{1, m}};
    for (std::size_t k = 0; k < sensor.axes.size(); ++k) {
        h_.constants[k][sensor.axes[k]] = 1;
        set(offset_, 0, k, -sensor.position[k]);
    }
    r_ = read_noise(keys["sensor"], "R", names, sensor);
}

std::optional<LinearSystem> LinearSystem::of_graphs(const estimation::System& system) {
    const auto& [motion, sensor] = system;
    const auto is_plain = [](const NoisyFunction& function) {
        return !function.value.empty() && function.is_linear() && std::ranges::count(function.wraps, true) == 0;
    };
    if (!is_plain(motion) || !is_plain(sensor)) return std::nullopt;
    const batch::Reals origin(motion.size(), 0.0);
    if (!std::ranges::all_of(motion.at(origin), [](const Real& drift) { return drift.is(0); })) return std::nullopt;
    LinearSystem linear;
    linear.f_ = linear.entries_of(motion.jacobian);
    linear.q_ = linear.entries_of(estimation::symmetric_product(motion.noise, motion.noise));
    linear.h_ = linear.entries_of(sensor.jacobian);
    linear.offset_ = linear.entries_of({sensor.at(origin)});
    linear.r_ = linear.entries_of(estimation::symmetric_product(sensor.noise, sensor.noise));
    return linear.functions_.empty() ? std::optional(linear) : std::nullopt;
}

StepMatrices LinearSystem::at(std::span<const double> values) const {
    const DenseMatrix f = f_.at(values);
    return {f,
            f.transposed(),
            h_.at(values).transposed(),
            offset_.at(values),
            Factored(q_.at(values)),
            Factored(r_.at(values))};
}

bool is_large_and_linear(const Setting& keys, const Scope& names) {
    const Setting &motion = keys["motion"], &sensor = keys["sensor"];
    const std::string &method = keys["method"].text(), &measures = sensor["type"].text();
    if ((method != "kf" && method != "ekf") || motion["type"].text() != "linear" ||
        (measures != "linear" && measures != "position") || !motion["angles"].items.empty() ||
        !sensor["angles"].items.empty() || keys["simulate"].given)
        return false;
    const std::vector<Heading> states = estimation::states_of(motion, names);
    return states.size() + estimation::measured_by(sensor, states, names).size() >= least_large_size;
}

estimation::System components_of_linear(const Setting& keys, const Scope& names) {
    NoisyFunction motion{.components = estimation::states_of(keys["motion"], names)};
    motion.wraps.resize(motion.size());
    if (estimation::is_built_in(keys["sensor"]))
        return {motion, estimation::read_sensor(keys["sensor"], motion, names)};
    estimation::Sensor sensor{{.components = estimation::measured_by(keys["sensor"], motion.components, names)}};
    sensor.wraps.resize(sensor.size());
    return {motion, sensor};
}

RealMatrix read_constant_root(const Setting& keys, const char* matrix, const Scope& parameters,
                              NoisyFunction& function) {
    const Factored factored(LinearSystem().read_noise(keys, matrix, parameters, function).constants);
    if (!factored.is_valid) function.refuse_noise("");
    RealMatrix root = estimation::zeros(function.size(), function.size());
    for (std::size_t j = 0; j < root.size(); ++j) {
        for (std::size_t i = j; i < root.size(); ++i) {
            if (factored.root[j][i] != 0) root[i][j] = factored.root[j][i];
        }
    }
    return root;
}

bool check_noise(const LinearSystem& linear, const estimation::System& system, const TrajectoryData& data) {
    bool is_exact = false;
    const auto check = [&](std::span<const double> values, bool moves, const std::string& where) {
        const StepMatrices matrices = linear.at(values);
        if (moves && !matrices.q.is_valid) system.motion.refuse_noise(where);
        if (!matrices.r.is_valid) system.sensor.refuse_noise(where);
        is_exact = is_exact || !matrices.r.is_definite;
    };
    const std::size_t width = linear.functions().size();
    if (width == 0) {
        check({}, true, "");
        return is_exact;
    }
    estimation::StepFunctions functions(linear.functions());
    for (std::size_t b = 0; b < (data.shares_steps() ? 1 : data.count); ++b) {
        const Range steps = data.steps_of(b);
        const auto known = data.known({b, 1}, steps);
        const std::vector<double> rows = functions.rows(known);
        for (std::size_t at = 0, k = steps.first; at < steps.count; ++at, ++k) {
            const std::span values(&rows[at * width], width);
            if (at < 2 || !std::ranges::equal(values, std::span(values.data() - width, width)))
                check(values, k > 0 && known[estimation::step_length][at] > 0, data.where(b, k, data.shares_steps()));
        }
    }
    return is_exact;
}

}  // namespace orrery::filter
