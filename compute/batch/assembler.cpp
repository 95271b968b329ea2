#include "compute/batch/assembler.hpp"

#include <xbyak/xbyak.h>

#include <algorithm>
#include <utility>

#include "compute/cpu/simd.hpp"

// The form of an instruction for the precision in use.
#define PACKED(name, ...) (is_single_ ? name##ps(__VA_ARGS__) : name##pd(__VA_ARGS__))

namespace orrery::batch {
namespace {

using Code = Listing::Code;
using Index = std::uint32_t;
using cpu::InstructionSet;
using Xbyak::Operand, Xbyak::Xmm;

/// Writes a loop over tiles whose body is the stage. Values stay in registers; when these run out, the one that is
/// needed last makes room.
class Assembler : public Xbyak::CodeGenerator {
public:
    Assembler(const Listing& listing, std::span<const Index> stage, std::span<const Home> homes,
              std::size_t spills_from, Precision precision)
        : CodeGenerator(1024 + 256 * stage.size(), Xbyak::DontSetProtectRWE),
          own_bytes(spills_from),
          set_(cpu::instruction_set()),
          is_single_(precision == Precision::float32),
          vector_bytes_(cpu::simd_kernels(precision).vector_bytes),
          values_(listing.steps.size()),
          held_(set_ == InstructionSet::avx512 ? 31 : 15, none),
          spare_(vector_register(held_.size())) {
        for (std::size_t k = 0; k < homes.size(); ++k) values_[k].home = homes[k];
        std::vector<std::array<Index, 4>> later(stage.size());
        for (std::size_t at = stage.size(); at-- > 0;) {
            const auto inputs = listing.steps[stage[at]].inputs();
            for (std::size_t k = 0; k < inputs.size(); ++k) later[at][k] = values_[inputs[k]].next_use;
            for (const Index input : inputs) values_[input].next_use = static_cast<Index>(at);
        }
        Xbyak::Label top;
        open();
        L(top);
        for (now_ = 0; now_ < stage.size(); ++now_) write(stage[now_], listing.steps[stage[now_]], later[now_]);
        close(top);
        values_ = {};
        setProtectModeRE();
    }

    std::size_t own_bytes;

private:
    static constexpr Index none = UINT32_MAX;

    struct Known {
        Home home;
        bool is_spilled = false;
        Index held_in = none, next_use = none;
    };

    [[nodiscard]] Xbyak::Reg64 base(std::size_t number) const {
        return number < most_ports ? Xbyak::Reg64(8 + static_cast<int>(number))
                                   : std::array{rdx, rcx, rax}.at(number - most_ports);
    }

    [[nodiscard]] Xmm vector_register(std::size_t number) const {
        return {std::array{Operand::XMM, Operand::YMM, Operand::ZMM}[static_cast<std::size_t>(set_)],
                static_cast<int>(number)};
    }

    [[nodiscard]] bool is_sse() const { return set_ == InstructionSet::baseline; }

    Xbyak::Address address(Home home) {
        if (home.base < most_ports) used_ports_.at(home.base) = true;
        return ptr[base(home.base) + home.offset];
    }

    void open() {
        for (const auto& kept : {r12, r13, r14, r15}) push(kept);
        for (std::size_t port = 0; port < most_ports; ++port)
            mov(base(port), ptr[rdi + offsetof(Call, ports) + 8 * port]);
        mov(base(Home::block), ptr[rdi + offsetof(Call, block)]);
        mov(base(Home::own), ptr[rdi + offsetof(Call, own)]);
        mov(base(Home::constants), ptr[rdi + offsetof(Call, constants)]);
        mov(rsi, ptr[rdi + offsetof(Call, vectors)]);
    }

    void close(const Xbyak::Label& top) {
        for (std::size_t port = 0; port < most_ports; ++port) {
            if (used_ports_.at(port)) add(base(port), ptr[rdi + offsetof(Call, tile_bytes) + 8 * port]);
        }
        add(base(Home::block), static_cast<std::uint32_t>(vector_bytes_));
        dec(rsi);
        jnz(top, T_NEAR);
        for (const auto& kept : {r15, r14, r13, r12}) pop(kept);
        if (!is_sse()) vzeroupper();
        ret();
    }

    void move(const Xmm& to, const Operand& from) {
        if (from.isMEM() || from.getIdx() != to.getIdx()) is_sse() ? movaps(to, from) : vmovaps(to, from);
    }

    void store(Home home, const Xmm& from) { is_sse() ? movaps(address(home), from) : vmovaps(address(home), from); }

    /// A register for `value`. Those of the present step's inputs are needed soonest, so they are not taken.
    Xmm claim(Index value) {
        const auto chosen = std::ranges::max_element(
            held_, {}, [&](Index held) { return held == none ? none : values_[held].next_use; });
        const auto number = static_cast<Index>(chosen - held_.begin());
        if (*chosen != none) {
            Known& evicted = values_[*chosen];
            evicted.held_in = none;
            if (evicted.home.base == Home::nowhere) spill(evicted, vector_register(number));
        }
        *chosen = value;
        values_[value].held_in = number;
        return vector_register(number);
    }

    void spill(Known& value, const Xmm& from) {
        if (free_spills_.empty()) free_spills_.push_back((own_bytes += vector_bytes_) - vector_bytes_);
        value.home = {Home::own, free_spills_.back()};
        value.is_spilled = true;
        free_spills_.pop_back();
        store(value.home, from);
    }

    Xmm loaded(Index value) {
        if (values_[value].held_in == none) move(claim(value), address(values_[value].home));
        return vector_register(values_[value].held_in);
    }

    /// Calls `use` with the value's register, or with its place in memory.
    template <class Use>
    void with(Index value, Use use) {
        const Known& known = values_[value];
        known.held_in != none ? use(vector_register(known.held_in)) : use(address(known.home));
    }

    void release(Index value) {
        Known& known = values_[value];
        if (known.next_use != none) return;
        if (known.held_in != none) held_[std::exchange(known.held_in, none)] = none;
        if (std::exchange(known.is_spilled, false)) free_spills_.push_back(known.home.offset);
    }

    void write(Index value, Listing::Step step, std::array<Index, 4> later) {
        // The last factor may come straight from memory, so it should be the one that is not worth a register.
        const bool is_fused = step.code >= Code::multiply_add && step.code <= Code::subtract_product;
        if (is_fused || step.code == Code::multiply || step.code == Code::add) {
            const std::size_t a = step.arity - 2U, b = a + 1;
            if (values_[step.in[a]].held_in == none && (values_[step.in[b]].held_in != none || later[a] > later[b])) {
                std::swap(step.in[a], step.in[b]);
                std::swap(later[a], later[b]);
            }
        }
        constexpr Index soon = 24;
        for (std::size_t k = 0; k < step.arity; ++k) {
            if (later[k] - now_ < soon) loaded(step.in[k]);
        }
        if (step.code == Code::output) {
            store(values_[value].home, loaded(step.in[0]));
            if (values_[step.in[0]].home.base == Home::nowhere) values_[step.in[0]].home = values_[value].home;
        } else {
            const Xmm result = is_fused ? write_fused(value, step, later[0] == none) : write_plain(value, step);
            if (values_[value].home.base != Home::nowhere) store(values_[value].home, result);
        }
        for (std::size_t k = 0; k < step.arity; ++k) values_[step.in[k]].next_use = later[k];
        for (const Index input : step.inputs()) release(input);
        release(value);
    }

    Xmm write_fused(Index value, const Listing::Step& step, bool term_dies) {
        const Xmm factor = loaded(step.in[1]);
        Known& term = values_[step.in[0]];
        if (term_dies && term.held_in != none && step.in[0] != step.in[1] && step.in[0] != step.in[2]) {
            held_[values_[value].held_in = std::exchange(term.held_in, none)] = value;
        } else {
            const Xmm fresh = claim(value);
            with(step.in[0], [&](const Operand& from) { move(fresh, from); });
        }
        const Xmm sum = vector_register(values_[value].held_in);
        with(step.in[2], [&](const Operand& other) {
            if (is_sse()) {
                move(spare_, factor);
                PACKED(mul, spare_, other);
                if (step.code == Code::multiply_subtract) xorps(sum, address({Home::constants}));
                step.code == Code::subtract_product ? PACKED(sub, sum, spare_) : PACKED(add, sum, spare_);
            } else if (step.code == Code::multiply_add) {
                PACKED(vfmadd231, sum, factor, other);
            } else {
                step.code == Code::subtract_product ? PACKED(vfnmadd231, sum, factor, other)
                                                    : PACKED(vfmsub231, sum, factor, other);
            }
        });
        return sum;
    }

    Xmm write_plain(Index value, const Listing::Step& step) {
        if (step.arity == 4) return write_choice(value, step);
        const bool on_sign = step.code == Code::negate || step.code == Code::abs;
        if (on_sign) move(spare_, address({Home::constants}));
        const Xmm a = step.arity == 2 ? loaded(step.in[0]) : spare_, to = claim(value);
        if (is_sse() && (step.arity == 2 || on_sign)) move(to, a);
        with(step.inputs().back(), [&](const Operand& b) {
            switch (step.code) {
            case Code::add: return is_sse() ? PACKED(add, to, b) : PACKED(vadd, to, a, b);
            case Code::subtract: return is_sse() ? PACKED(sub, to, b) : PACKED(vsub, to, a, b);
            case Code::multiply: return is_sse() ? PACKED(mul, to, b) : PACKED(vmul, to, a, b);
            case Code::divide: return is_sse() ? PACKED(div, to, b) : PACKED(vdiv, to, a, b);
            case Code::negate: return is_sse() ? xorps(to, b) : vxorps(to, a, b);
            case Code::abs: return is_sse() ? andnps(to, b) : vandnps(to, a, b);
            case Code::sqrt: return is_sse() ? PACKED(sqrt, to, b) : PACKED(vsqrt, to, b);
            case Code::floor: {
                constexpr std::uint8_t downwards = 9;
                return set_ == InstructionSet::avx512 ? PACKED(vrndscale, to, b, downwards)
                                                      : PACKED(vround, to, b, downwards);
            }
            default: return move(to, b);
            }
        });
        return to;
    }

    Xmm write_choice(Index value, const Listing::Step& step) {
        const std::uint8_t relation = step.code == Code::if_equal ? 0 : (step.code == Code::if_less ? 1 : 2);
        const Xmm a = loaded(step.in[0]), no = loaded(step.in[3]), to = claim(value);
        const bool has_masks = set_ == InstructionSet::avx512;
        if (is_sse()) move(spare_, a);
        with(step.in[1], [&](const Operand& b) {
            if (has_masks) return PACKED(vcmp, k1, a, b, relation);
            return is_sse() ? PACKED(cmp, spare_, b, relation) : PACKED(vcmp, spare_, a, b, relation);
        });
        with(step.in[2], [&](const Operand& yes) {
            if (!is_sse()) return has_masks ? PACKED(vblendm, to | k1, no, yes) : PACKED(vblendv, to, no, yes, spare_);
            move(to, yes);
            andps(to, spare_);
            andnps(spare_, no);
            return orps(to, spare_);
        });
        return to;
    }

    InstructionSet set_;
    bool is_single_;
    std::size_t vector_bytes_;
    std::vector<Known> values_;
    std::vector<Index> held_;  ///< The value in each register.
    Xmm spare_;
    std::vector<std::size_t> free_spills_;
    std::array<bool, most_ports> used_ports_{};
    Index now_ = 0;
};

}  // namespace

Loop assemble(const Listing& listing, std::span<const std::uint32_t> stage, std::span<const Home> homes,
              std::size_t own_bytes, Precision precision) {
    const auto code = std::make_shared<Assembler>(listing, stage, homes, own_bytes, precision);
    return {code->getCode<void (*)(const Call*)>(), code, code->own_bytes};
}

}  // namespace orrery::batch
