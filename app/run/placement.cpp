#include "app/run/placement.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "compute/base/text.hpp"

namespace orrery {

Slot place(Plan& plan, const ComputeOptions& compute, const RunOptions& options) {
    if (plan.on_cpu()) return nullptr;
    const DeviceInfo chosen = plan.choice.device;
    // Opening the other cards takes time and memory, so they are considered only if the chosen one is busy.
    const auto cards =
        slots_taken(chosen) == 0 ? std::vector{chosen} : similar_cards(chosen, plan.request, compute.max_gpus);
    const bool cpu_may_help = compute.backend == "auto" && std::ranges::count(plan.demand.backends, "cpu") > 0 &&
                              plan.demand.cpu_bytes <= static_cast<double>(describe_cpu().memory_bytes);
    for (;; std::this_thread::sleep_for(std::chrono::milliseconds(2))) {
        if (Slot slot = take_slot(cards, compute.device_slots)) {
            plan.choice.device = *slot;
            return slot;
        }
        if (options.stop != nullptr && *options.stop) return nullptr;
        if (!cpu_may_help) continue;
        plan.choice.device = describe_cpu();
        plan.choice.reason = fmt::format("all {} slots of {} are busy", compute.device_slots, chosen.label());
        return nullptr;
    }
}

Lease::Lease(const Plan& plan, const ComputeOptions& compute, const RunOptions& options, Sink& sink,
             std::size_t max_bytes)
    : plan_(plan), compute_(compute), options_(options), sink_(sink) {
    add_member(plan.choice.device, nullptr, max_bytes);
    if (options.shares_devices) members_.front().target.helpers = [this](std::size_t most) { return helpers(most); };
}

void Lease::add_member(const DeviceInfo& device, Slot slot, std::size_t max_bytes) {
    Device& opened = open_device(device);
    Member member{std::move(slot), opened.lend_stream(), plan_.target_on(device, compute_)};
    member.target.stream = member.stream.get();
    member.target.memory_bytes =
        std::min(max_bytes, opened.free_memory() / 10 * 9 / std::max<std::size_t>(slots_taken(device), 1));
    members_.push_back(std::move(member));
}

std::vector<Target> Lease::helpers(std::size_t most) {
    if (!cards_left_) {
        cards_left_ = similar_cards(plan_.choice.device, plan_.request, compute_.max_gpus);
        cards_left_->erase(cards_left_->begin());
    }
    for (; members_.size() <= most && !cards_left_->empty(); cards_left_->erase(cards_left_->begin())) {
        const DeviceInfo& card = cards_left_->front();
        Slot slot = card.float64 == plan_.choice.device.float64 ? take_slot({card}, compute_.device_slots) : nullptr;
        if (!slot) continue;
        add_member(card, std::move(slot), target().memory_bytes);
        members_.back().target.uses_vendor_library = target().uses_vendor_library;
        sink_.note("shared the work with " + card.label());
    }
    std::vector<Target> others;
    for (auto member = std::next(members_.begin()); member != members_.end() && others.size() < most; ++member)
        others.push_back(member->target);
    return others;
}

void Lease::report() const {
    const auto bytes = [](std::size_t count) { return format_bytes(static_cast<double>(count)); };
    for (const Member& member : members_) {
        const StreamCounters& used = member.stream->counters();
        Device& device = member.stream->device();
        if (used.vendor_calls > 0) sink_.note("used " + plan_.demand.vendor_library);
        if (!options_.verbose) continue;
        sink_.note(fmt::format(
            "{} launches, {} waits, {} sent, {} fetched, {} of memory at most, {} kernels compiled and {} from the "
            "cache, on {}",
            used.launches, used.waits, bytes(used.bytes_uploaded), bytes(used.bytes_downloaded), bytes(used.peak_bytes),
            device.totals.kernels_compiled.load(), device.totals.kernels_from_disk.load(), device.info().label()));
        for (const auto& [name, time] : device.take_kernel_times())
            sink_.note(fmt::format("kernel {}: {} launches in {:.3f} ms", name, time.launches, 1e3 * time.seconds));
    }
}

}  // namespace orrery
