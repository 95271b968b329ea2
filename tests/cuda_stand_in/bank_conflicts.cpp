#include "bank_conflicts.hpp"

#include <algorithm>
#include <set>
#include <span>

namespace stand_in {
namespace {

constexpr std::size_t banks = 32, bank_bytes = 4;

/// The most distinct words that these lanes ask of one bank.
std::size_t cycles_of(std::span<const std::vector<std::size_t>> lanes, std::size_t request, std::size_t words_each) {
    std::set<std::size_t> words;
    for (const auto& addresses : lanes) {
        for (std::size_t k = 0; request < addresses.size() && k < words_each; ++k)
            words.insert(addresses[request] / bank_bytes + k);
    }
    std::array<std::size_t, banks> per_bank{};
    for (const std::size_t word : words) ++per_bank.at(word % banks);
    return std::ranges::max(per_bank);
}

}  // namespace

void BankConflicts::add(unsigned lane, const void* instruction, std::size_t address, unsigned bytes) {
    Instruction& seen = instructions_[instruction];
    seen.bytes = bytes;
    seen.addresses.at(lane).push_back(address);
}

void BankConflicts::finish_warp(BlockCounts& counts) {
    for (const auto& [instruction, seen] : instructions_) {
        const std::size_t words = std::clamp<std::size_t>(seen.bytes / bank_bytes, 1, 4), lanes = banks / words;
        for (std::size_t first = 0; first + lanes <= banks; first += lanes) {
            for (std::size_t request = 0;; ++request) {
                const std::size_t cycles = cycles_of(std::span(seen.addresses).subspan(first, lanes), request, words);
                if (cycles == 0) break;
                counts.shared_cycles += cycles;
                counts.bank_conflicts += cycles - 1;
            }
        }
    }
    instructions_.clear();
}

}  // namespace stand_in
