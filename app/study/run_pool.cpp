#include "app/study/run_pool.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "app/run/plan.hpp"
#include "app/run/run_loop.hpp"
#include "compute/base/text.hpp"
#include "compute/system/machine.hpp"

namespace orrery {
namespace {

/// Keeps the wanted datasets, and the tiled ones, which a solver may read back. Keeps all of them for a solver that may
/// regrid its result, and for an analysis.
class Collector : public MemoryResult {
public:
    Collector(const std::vector<std::string>& names, const Project& project)
        : names_(names),
          keeps_all_(project.tree.find("analysis") != nullptr ||
                     project.problem->revised(project.problem->revision()) != nullptr) {}

    void begin(const std::vector<Dataset>& datasets) override { MemoryResult::begin(collected(datasets, names_)); }

    std::span<std::byte> storage_for(const Dataset& dataset, std::size_t first, std::size_t bytes) override {
        if (!keeps_all_ && dataset.mask.empty() && !has_dataset(datasets(), dataset.name)) return {};
        return MemoryResult::storage_for(dataset, first, bytes);
    }

private:
    const std::vector<std::string>& names_;
    bool keeps_all_;
};

std::size_t runs_that_fit(const Project& project) {
    const Precision precision = project.compute.precision;
    // A run's results are held twice: once while they grow, and once when they are handed over.
    const double each =
        project.problem->demand(precision).cpu_bytes + 2 * bytes_of(project.problem->datasets(precision));
    const double room = 0.8 * static_cast<double>(memory_limit_bytes());
    return static_cast<std::size_t>(std::clamp<double>(room / (each + 1), 1, project.compute.threads));
}

}  // namespace

std::vector<Dataset> collected(std::vector<Dataset> datasets, const std::vector<std::string>& names) {
    if (names.empty()) return datasets;
    std::vector<std::string> wanted = names;
    for (const Dataset& dataset : datasets) {
        if (std::ranges::count(names, dataset.name) > 0) std::ranges::copy(dataset.scales, std::back_inserter(wanted));
    }
    std::erase_if(datasets, [&](const Dataset& dataset) { return std::ranges::count(wanted, dataset.name) == 0; });
    return datasets;
}

void store_best_run(StudySink& sink, const Evaluation& run, std::vector<Dataset> own,
                    const std::function<void()>& write_own) {
    own.insert(own.end(), run.datasets.begin(), run.datasets.end());
    sink.lay_out(std::move(own), [&](const ReadValues&) {
        write_own();
        for (const auto& [name, array] : run.arrays) {
            if (array.size() > 0) sink.write(name, 0, array.bytes);
            sink.commit(name, array.shape[0]);
        }
    });
    sink.record(run.accepted, "");
    for (const std::string& note : run.attributes.notes) {
        if (note.starts_with(warning_prefix)) sink.note(note);
    }
}

RunPool::RunPool(const Project& project, StudySink& sink, RunLoop& loop, VisitState state)
    : project_(project), sink_(sink), loop_(loop), state_(std::move(state)), max_workers_(runs_that_fit(project)) {}

Evaluation RunPool::evaluate(const Batch& batch, std::size_t job, std::size_t workers) const {
    const RunOptions& outer = sink_.options();
    Evaluation made{.attributes = {.status = "failed"}};
    try {
        Project variant = project_.varied(batch.changes(job), batch.arrays);
        variant.compute.threads =
            std::clamp(project_.compute.threads / static_cast<int>(workers), 1, variant.compute.threads);
        Collector kept(batch.keep, variant);
        RunOutcome outcome = run_project(variant,
                                         {.checkpoints = false,
                                          .stop = &stop_,
                                          .pause = outer.pause,
                                          .device_bytes = outer.device_bytes,
                                          .shares_devices = outer.shares_devices && workers == 1,
                                          .allows_source = outer.allows_source},
                                         {&kept});
        made = {std::move(outcome.attributes), std::move(outcome.error), outcome.machine_failed,
                std::move(outcome.reason), std::move(outcome.accepted)};
        if (!made.is_complete()) return made;
        made.planned = outcome.problem->planned();
        for (Dataset dataset : kept.datasets()) {
            dataset.shape = (made.arrays[dataset.name] = kept[dataset.name]).shape;
            dataset.open_ended = false;
            dataset.mask.clear();
            dataset.row_starts.reset();
            made.datasets.push_back(std::move(dataset));
        }
    } catch (const InputError& refusal) {
        const std::string& key = refusal.place().key;
        made.error = (key.empty() ? "" : key + ": ") + refusal.cause() + ". " + refusal.hint();
        made.reason = refusal;
    } catch (const BackendError& refusal) {
        made.error = refusal.what();
        made.machine_failed = true;
    }
    return made;
}

void RunPool::work(const Batch& batch, std::size_t workers) {
    try {
        for (std::size_t job = next_++; job < batch.count && !stop_; job = next_++) {
            Evaluation made = evaluate(batch, job, workers);
            if (made.attributes.status == "interrupted") break;
            const std::scoped_lock lock(mutex_);
            if (made.is_complete()) ++runs_[{made.attributes.backend, made.attributes.device}];
            if (!failure_) batch.take(job, std::move(made));
        }
    } catch (...) {
        const std::scoped_lock lock(mutex_);
        if (!failure_) failure_ = std::current_exception();
        stop_ = true;
    }
    const std::scoped_lock lock(mutex_);
    --working_;
    worker_finished_.notify_one();
}

void RunPool::poll() {
    // A chain of resumed runs must make progress even if the time limit is shorter than their start-up.
    constexpr double grace_seconds = 2;
    on_poll();
    loop_.poll(state_, !runs_.empty() || clock_.seconds() > grace_seconds);
}

void RunPool::run(const Batch& batch) {
    poll();
    const std::size_t workers = std::min(max_workers_, batch.count);
    next_ = 0;
    working_ = workers;
    {
        std::vector<std::jthread> threads;
        try {
            for (std::size_t k = 0; k < workers; ++k) threads.emplace_back([&] { work(batch, workers); });
            std::unique_lock lock(mutex_);
            while (!worker_finished_.wait_for(lock, std::chrono::milliseconds(30), [&] { return working_ == 0; }))
                poll();
        } catch (...) {
            stop_ = true;
            throw;
        }
    }
    if (failure_) std::rethrow_exception(failure_);
}

void RunPool::report() const {
    if (runs_.empty()) return;
    std::vector<std::string> parts;
    for (const auto& [where, count] : runs_)
        parts.push_back(
            fmt::format("{} on {}", count, where.first == "cpu" ? "cpu" : where.first + ", " + where.second));
    sink_.note("runs made: " + joined(parts, "; "));
    const auto busiest = std::ranges::max_element(runs_, {}, [](const auto& entry) { return entry.second; });
    sink_.credit(busiest->first.first, busiest->first.second);
}

}  // namespace orrery
