#include "models/filter/linear/forward_pass.hpp"

#include <cmath>
#include <numeric>

#include "compute/cpu/dispatch.hpp"
#include "models/estimation/rounding.hpp"
#include "models/filter/linear/mean_steps.hpp"

namespace orrery::filter {

ORRERY_IN_EACH_INSTRUCTION_SET(const MeanKernels& kernels_of_means())

const MeanKernels& mean_kernels() {
    static const MeanKernels& chosen = ORRERY_CHOSEN(kernels_of_means)();
    return chosen;
}

namespace {

/// So many rows of means stay in the first-level cache.
constexpr std::size_t steps_per_chunk = 128;

bool are_finite(const double* values, std::size_t count) {
    return std::isfinite(std::accumulate(values, values + count, 0.0));
}

}  // namespace

void LinearState::visit(Archive& state) {
    state(steps, mean, statistics);
    if (steps == 0) return;
    if (state.is_loading()) covariance = std::make_shared<CovarianceStep>();
    std::size_t size = covariance->deviations.size();
    DenseMatrix& matrix = covariance->filtered.matrix;
    state(size, covariance->filtered.is_root, covariance->needs_root, covariance->widest, covariance->deviations);
    state.through([&] { return std::vector(matrix[0], matrix[size]); },
                  [&](const std::vector<double>& entries) {
                      matrix = {size, size};
                      if (entries.size() != size * matrix.stride()) reject_checkpoint();
                      std::ranges::copy(entries, matrix[0]);
                  });
}

ForwardPass::ForwardPass(const Setup& setup, const LinearSystem& linear, const Target& target)
    : covariances(setup, linear, target),
      setup_(setup),
      n_(setup.states()),
      m_(setup.system.sensor.size()),
      resolved_(estimation::largest_resolved(target.precision)),
      gates_(m_ + 1),
      functions_(linear.functions()),
      function_count_(linear.functions().size()),
      key_{false, std::vector<std::uint8_t>(m_), std::vector<double>(function_count_)},
      means_(std::min(steps_per_chunk, setup.data.steps), n_),
      innovations_(means_.rows(), m_),
      whitened_(means_.rows(), m_),
      nis_(means_.rows()),
      scratch_(means_.stride() + innovations_.stride()) {}

LinearState ForwardPass::initial(std::size_t trajectory) const {
    LinearState state{0, std::vector<double>(means_.stride()), covariances.prior()};
    const estimation::Sensor& sensor = setup_.system.sensor;
    if (const StepData& mean = setup_.prior.mean) {
        std::copy_n(mean.numbers() + (mean.is_shared ? 0 : trajectory * n_), n_, state.mean.begin());
        return state;
    }
    const double* measured = setup_.data.row(setup_.data.measurements, trajectory, 0);
    for (std::size_t k = 0; k < m_; ++k) state.mean[sensor.axes[k]] = measured[k] + sensor.position[k]->value;
    return state;
}

void ForwardPass::set_key(std::size_t step, std::size_t at, const double* measured) {
    key_.moves = step > 0 && (intervals_.empty() ? setup_.data.dt : intervals_[at]) > 0;
    const bool updates = step > 0 || setup_.prior.mean;
    for (std::size_t j = 0; j < m_; ++j) key_.is_present[j] = updates && !std::isnan(measured[j]) ? 1 : 0;
    std::copy_n(values_.data() + at * function_count_, function_count_, key_.values.begin());
}

void ForwardPass::advance(LinearState& state, std::size_t trajectory, std::size_t count, const Take& take) {
    const TrajectoryData& data = setup_.data;
    const bool has_gate = setup_.gate_probability < 1, varies = function_count_ > 0 || data.times,
               has_one_key = !varies && !setup_.has_missing_values();
    for (const std::size_t end = state.steps + count; state.steps < end;) {
        const Range chunk{state.steps, std::min(round_up(state.steps + 1, steps_per_chunk), end) - state.steps};
        const TrajectoryData::Rows rows = data.rows(data.measurements, {trajectory, 1}, chunk);
        if (varies) {
            estimation::ColumnValues known = data.known({trajectory, 1}, chunk);
            values_ = functions_.rows(known);
            intervals_ = std::move(known[estimation::step_length]);
        }
        for (std::size_t at = 0; at < chunk.count; at = state.steps - chunk.first) {
            const double* measured = rows.first + at * m_;
            set_key(state.steps, at, measured);
            const bool has_failed = state.statistics[Columns::failed_steps] > 0;
            CovarianceStep::Pointer step = has_failed ? state.covariance : covariances.next(state.covariance, key_);
            const bool is_alone = has_gate || !step->exact.empty();
            std::size_t together = has_failed || (step->is_steady && has_one_key && !is_alone) ? chunk.count - at : 1;
            for (; step->is_steady && !is_alone && at + together < chunk.count; ++together) {
                set_key(state.steps + together, at + together, measured + together * m_);
                if (key_ != step->key) break;
            }
            const bool is_measured = step->degrees > 0 || !step->exact.empty();
            SharedSteps steps{nullptr,   {state.steps, together}, !has_failed,  is_measured ? step->degrees : NAN,
                              means_[0], innovations_[0],         whitened_[0], nis_.data()};
            if (!has_failed) take_steps(state, *step, measured, together);
            if (state.steps == 0 && !setup_.prior.mean) std::fill_n(innovations_[0], m_, NAN);
            const bool is_rejected = !has_failed && is_alone && review_step(state, step, measured);
            steps.covariance = state.covariance = std::move(step);
            conclude(state, std::move(steps), is_rejected, take);
        }
    }
}

void ForwardPass::take_steps(const LinearState& state, const CovarianceStep& step, const double* measured,
                             std::size_t count) {
    const StepMatrices& matrices = *step.matrices;
    mean_kernels().take_steps({count, n_, m_, means_.stride(), innovations_.stride(),
                               step.key.moves ? matrices.f_transposed[0] : nullptr, matrices.h_transposed[0],
                               matrices.offset[0], step.gain[0], step.whitening[0], state.mean.data(), measured,
                               means_[0], innovations_[0], whitened_[0], nis_.data(), scratch_.data()});
}

bool ForwardPass::review_step(const LinearState& state, CovarianceStep::Pointer& step, const double* measured) {
    double* const whitened = whitened_[0];
    bool contradicts = false;
    for (const std::size_t j : step->exact) {
        constexpr double typed_with_few_digits = 1e-3, rounding = 1e-11;
        double size = setup_.prior.width();
        for (std::size_t k = 0; k < n_; ++k) size += std::abs(means_[0][k]);
        contradicts = contradicts || std::abs(std::exchange(whitened[j], 0)) >
                                         typed_with_few_digits * std::abs(measured[j]) + rounding * size;
    }
    const double nis = contradicts ? HUGE_VAL : std::inner_product(whitened, whitened + m_, whitened, 0.0);
    double& gate = gates_[static_cast<std::size_t>(step->degrees)];
    if (gate == 0) gate = estimation::chi_square_quantile(setup_.gate_probability, std::max(step->degrees, 1.0));
    if (nis > gate) {
        std::ranges::fill(key_.is_present, 0);
        step = covariances.next(state.covariance, key_);
        take_steps(state, *step, measured, 1);
    } else if (contradicts) {
        means_[0][0] = NAN;
    }
    nis_[0] = nis;
    return nis > gate;
}

void ForwardPass::conclude(LinearState& state, SharedSteps steps, bool is_rejected, const Take& take) const {
    const CovarianceStep& step = *steps.covariance;
    const Range all = steps.steps;
    std::size_t valid = steps.is_valid && are_finite(step.deviations.data(), n_) ? all.count : 0;
    while (valid > 0 && !are_finite(means_[valid - 1], n_)) --valid;
    auto& statistics = state.statistics;
    statistics[Columns::failed_steps] += static_cast<double>(all.count - valid);
    state.steps = all.end();
    if (valid > 0) {
        std::copy_n(means_[valid - 1], n_, state.mean.begin());
        double likelihood = statistics[Columns::likelihood];
        for (std::size_t k = 0; k < valid && !is_rejected; ++k) likelihood += step.log_normaliser - nis_[k] / 2;
        statistics[Columns::likelihood] = likelihood;
        statistics[Columns::rejected] += is_rejected ? 1 : 0;
        bool loses_precision = step.loses_precision;
        for (std::size_t j = 0; j < n_; ++j) {
            loses_precision = loses_precision || (step.matrices->q.covariance[j][j] > 0 && step.deviations[j] > 0 &&
                                                  std::abs(state.mean[j]) > resolved_ * step.deviations[j]);
        }
        statistics[Columns::rounded_steps] += loses_precision ? 1 : 0;
        steps.steps.count = valid;
        take(steps);
    }
    if (valid == all.count) return;
    steps.steps = {all.first + valid, all.count - valid};
    steps.is_valid = false;
    take(steps);
}

}  // namespace orrery::filter
