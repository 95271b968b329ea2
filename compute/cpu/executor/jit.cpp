#include "compute/cpu/executor/jit.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <utility>

#include "compute/formula/operations.hpp"
#include "compute/ir/register_allocator.hpp"

#if defined(__x86_64__)
#include <xbyak/xbyak.h>
#endif

namespace orrery::cpu {

bool jit_calls_out(Op op, InstructionSet set) {
    return table_row(op).kind == Operation::Kind::library || op == Op::lookup ||
           (op == Op::floor && set == InstructionSet::baseline);  // SSE2 cannot round.
}

#if defined(__x86_64__)

// The form of an instruction for the precision in use.
#define PACKED(name, ...) (is_single_ ? name##ps(__VA_ARGS__) : name##pd(__VA_ARGS__))

namespace {

/// Writes `BlockKernel`s for SSE2, AVX2 or AVX-512, in the System V calling convention: rsi holds the base pointers and
/// rdx the number of vectors. rdi counts the vectors, and rax is scratch.
class X86Jit : public Xbyak::CodeGenerator {
public:
    X86Jit(const LinearIr& ir, std::span<const MemoryOperand> homes, Precision precision)
        : CodeGenerator(most_bytes_an_instruction * (ir.size() + 1), Xbyak::DontSetProtectRWE),
          set_(instruction_set()),
          is_single_(precision == Precision::float32),
          vector_bytes_(simd_kernels(precision).vector_bytes),
          spare_(vector_register(allocatable_registers())),
          state_(new State{ir,
                           {homes.begin(), homes.end()},
                           RegisterAllocator(ir, allocatable_registers()),
                           RegisterAllocator(ir)}) {}

    BlockKernel write_loop(IrRange range) {
        Xbyak::Label top;
        bases_ = {MemoryOperand::constants, MemoryOperand::spills, MemoryOperand::rows};
        end_ = range.end;
        align(16);
        L(top);
        for (now_ = range.begin; now_ < end_; ++now_) write(state_->ir[now_]);
        for (std::size_t k = MemoryOperand::rows; k < bases_.size(); ++k) add(base_register(k), stride_of(bases_[k]));
        inc(rdi);
        cmp(rdi, rdx);
        jb(top, T_NEAR);
        for (std::size_t k = bases_.size(); k-- > first_callee_saved;) pop(base_register(k));
        if (!is_sse()) vzeroupper();
        ret();

        // The entry point comes last, since only now is it known which bases the loop uses.
        const auto entry = getCurr<BlockKernel>();
        for (std::size_t k = 0; k < bases_.size(); ++k) {
            if (k >= first_callee_saved) push(base_register(k));
            mov(base_register(k), start_of(bases_[k]));
        }
        xor_(edi, edi);
        jmp(top, T_NEAR);
        return entry;
    }

    /// Makes the code executable, and returns the number of spill slots.
    std::size_t finish() {
        setProtectModeRE();
        return std::exchange(state_, nullptr)->spills.count();
    }

private:
    using Operand = Xbyak::Operand;
    using Xmm = Xbyak::Xmm;

    static constexpr std::size_t most_bytes_an_instruction = 640, base_registers = 11, first_callee_saved = 5;
    static constexpr std::uint32_t none = RegisterAllocator::none;

    /// Needed only while the code is written.
    struct State {
        const LinearIr& ir;
        std::vector<MemoryOperand> homes;
        RegisterAllocator registers, spills;
    };

    /// An operand: in a register, or else in memory.
    struct Source {
        std::uint32_t number = none;
        MemoryOperand home;

        [[nodiscard]] bool is(const Xmm& other) const { return std::cmp_equal(number, other.getIdx()); }
    };

    [[nodiscard]] bool is_sse() const { return set_ == InstructionSet::baseline; }

    /// Those after them are scratch.
    [[nodiscard]] std::size_t allocatable_registers() const {
        return std::array<std::size_t, 3>{14, 15, 31}[static_cast<std::size_t>(set_)];
    }

    [[nodiscard]] Xmm vector_register(std::size_t number) const {
        return {std::array{Operand::XMM, Operand::YMM, Operand::ZMM}[static_cast<std::size_t>(set_)],
                static_cast<int>(number)};
    }

    [[nodiscard]] Xbyak::Reg64 base_register(std::size_t k) const {
        return std::array{rcx, r8, r9, r10, r11, rbx, rbp, r12, r13, r14, r15}.at(k);
    }

    [[nodiscard]] Xbyak::Address start_of(std::size_t base) const {
        return qword[rsi + base * sizeof(BasePointer) + offsetof(BasePointer, start)];
    }

    [[nodiscard]] Xbyak::Address stride_of(std::size_t base) const {
        return qword[rsi + base * sizeof(BasePointer) + offsetof(BasePointer, stride)];
    }

    /// Valid until the next call: once the base registers have run out, an address is computed in rax.
    Xbyak::Address address(MemoryOperand home) {
        const auto k = static_cast<std::size_t>(std::ranges::find(bases_, home.base) - bases_.begin());
        if (k == base_registers) {
            mov(rax, stride_of(home.base));
            imul(rax, rdi);
            add(rax, start_of(home.base));
            return ptr[rax + home.offset];
        }
        if (k == bases_.size()) bases_.push_back(home.base);
        return ptr[base_register(k) + home.offset];
    }

    template <class Use>
    void with(const Source& source, Use use) {
        source.number != none ? use(vector_register(source.number)) : use(address(source.home));
    }

    void move(const Xmm& to, const Operand& from) {
        if (from.isMEM() || from.getIdx() != to.getIdx()) is_sse() ? movaps(to, from) : vmovups(to, from);
    }

    Xmm moved(const Xmm& to, const Source& from) {
        with(from, [&](const Operand& operand) { move(to, operand); });
        return to;
    }

    void store(MemoryOperand home, const Xmm& from) {
        is_sse() ? movaps(address(home), from) : vmovups(address(home), from);
    }

    /// A register for `value`. What that held is spilled, unless it is in memory already.
    Xmm claim(ValueId value, ValueId next_use) {
        const auto [number, evicted] = state_->registers.assign(value, next_use);
        if (evicted != no_value && state_->homes[evicted].base == MemoryOperand::nowhere) {
            const std::size_t slot = state_->spills.assign(evicted, now_).number;
            store(state_->homes[evicted] = {MemoryOperand::spills, slot * vector_bytes_}, vector_register(number));
        }
        return vector_register(number);
    }

    [[nodiscard]] bool is_loaded(ValueId value) const { return state_->registers.register_of(value) != none; }

    Xmm loaded(ValueId value) {
        if (!is_loaded(value)) moved(claim(value, now_), {none, state_->homes[value]});
        return vector_register(state_->registers.register_of(value));
    }

    /// An x86 instruction takes its second operand from memory if need be. The first, and the last of a selection, must
    /// be in registers, and so should any that is soon used again.
    std::array<Source, 4> load_operands(IrInstruction instruction) {
        constexpr ValueId soon = 32;
        auto &in = instruction.in, &next_use = instruction.next_use;
        const bool commutes = is_fused(instruction.op) || instruction.op == Op::multiply || instruction.op == Op::add;
        if (commutes && !is_loaded(in[0]) && (is_loaded(in[1]) || next_use[0] > next_use[1])) {
            std::swap(in[0], in[1]);
            std::swap(next_use[0], next_use[1]);
        }
        for (std::size_t k = 0; k < instruction.arity; ++k) {
            if ((k == 0 && instruction.arity > 1) || k == 3 || next_use[k] < std::min(now_ + soon, end_)) loaded(in[k]);
        }
        std::array<Source, 4> sources;
        for (std::size_t k = 0; k < instruction.arity; ++k)
            sources[k] = {state_->registers.register_of(in[k]), state_->homes[in[k]]};
        return sources;
    }

    void write(const IrInstruction& instruction) {
        if (instruction.is_leaf()) return;
        const MemoryOperand home = state_->homes[now_];
        if (instruction.op == Op::store) {
            if (home != state_->homes[instruction.in[0]]) store(home, loaded(instruction.in[0]));
            state_->registers.retire(now_, end_);
        } else {
            const std::array<Source, 4> sources = load_operands(instruction);
            state_->registers.retire(now_, end_);
            const Xmm result = claim(now_, instruction.first_use);
            emit(instruction.op, result, sources);
            if (home.base != MemoryOperand::nowhere) store(home, result);
            if (instruction.first_use >= end_) state_->registers.release(now_);
        }
        state_->spills.retire(now_);
    }

    /// `to` may be the register of any operand.
    void emit(Op op, const Xmm& to, const std::array<Source, 4>& in) {
        constexpr std::uint8_t equal = 0, less = 1, less_equal = 2, unordered = 3, downwards = 9;
        const Source sign_bit{none, {MemoryOperand::constants, 0}};
// SSE overwrites its first operand, where AVX has a destination of its own.
#define BINARY(name, first, second)                                                         \
    emit_binary(to, first, second, [&](const Xmm& result, const Xmm& a, const Operand& b) { \
        is_sse() ? PACKED(name, result, b) : PACKED(v##name, result, a, b);                 \
    })
        // clang-format off
        switch (op) {
        case Op::copy: return with(in[0], [&](const Operand& a) { move(to, a); });
        case Op::add: return BINARY(add, vector_register(in[0].number), in[1]);
        case Op::subtract: return BINARY(sub, vector_register(in[0].number), in[1]);
        case Op::multiply: return BINARY(mul, vector_register(in[0].number), in[1]);
        case Op::divide: return BINARY(div, vector_register(in[0].number), in[1]);
        case Op::negate: return BINARY(xor, moved(spare_, sign_bit), in[0]);
        case Op::abs: return BINARY(andn, moved(spare_, sign_bit), in[0]);
        case Op::sqrt:
            return with(in[0], [&](const Operand& a) { is_sse() ? PACKED(sqrt, to, a) : PACKED(vsqrt, to, a); });
        case Op::floor:
            return with(in[0], [&](const Operand& a) {
                set_ == InstructionSet::avx512 ? PACKED(vrndscale, to, a, downwards) : PACKED(vround, to, a, downwards);
            });
        case Op::multiply_add: case Op::multiply_subtract: case Op::negate_multiply_add:
            return is_sse() ? emit_unfused(op, to, in[0], in[1], in[2]) : emit_fused(op, to, in[0], in[1], in[2]);
        case Op::if_less: return emit_selection(less, to, in);
        case Op::if_less_equal: return emit_selection(less_equal, to, in);
        case Op::if_equal: return emit_selection(equal, to, in);
        case Op::if_unordered: return emit_selection(unordered, to, in);
        // Leaves and stores, composite operations, and calls.
        case Op::constant: case Op::position: case Op::mode: case Op::uniform: case Op::per_trajectory: case Op::input:
        case Op::noise: case Op::table: case Op::store:
        case Op::min: case Op::max: case Op::less: case Op::less_equal: case Op::equal: case Op::select: case Op::abs2:
        case Op::product_re: case Op::product_im:
        case Op::lookup: case Op::sin: case Op::cos: case Op::exp: case Op::log: case Op::sinh: case Op::tanh:
        case Op::erf: case Op::atan2: case Op::power: case Op::hypot: break;
        }
        // clang-format on
#undef BINARY
        throw std::logic_error("the JIT has no machine instruction for this opcode");
    }

    template <class Emit>
    void emit_binary(const Xmm& to, const Xmm& a, const Source& b, Emit emit_instruction) {
        const Xmm result = is_sse() && b.is(to) ? spare_ : to;
        if (is_sse()) move(result, a);
        with(b, [&](const Operand& second) { emit_instruction(result, a, second); });
        move(to, result);
    }

    /// The result replaces the addend (form 231) or a factor (form 132).
    void emit_fused(Op op, const Xmm& to, Source a, Source b, const Source& c) {
        if (b.is(to)) std::swap(a, b);
        const bool replaces_factor = a.is(to) && !c.is(to);
        if (!replaces_factor) moved(to, c);
        const Source& kept = replaces_factor ? c : a;
        const Xmm middle = kept.number != none ? vector_register(kept.number) : moved(spare_, kept);
#define FUSED(name) (replaces_factor ? PACKED(name##132, to, middle, last) : PACKED(name##231, to, middle, last))
        with(b, [&](const Operand& last) {
            if (op == Op::multiply_add) return FUSED(vfmadd);
            return op == Op::multiply_subtract ? FUSED(vfmsub) : FUSED(vfnmadd);
        });
#undef FUSED
    }

    void emit_unfused(Op op, const Xmm& to, const Source& a, const Source& b, const Source& c) {
        moved(spare_, a);
        with(b, [&](const Operand& factor) { PACKED(mul, spare_, factor); });
        if (op == Op::negate_multiply_add) xorps(spare_, address({MemoryOperand::constants, 0}));
        with(c, [&](const Operand& term) {
            op == Op::multiply_subtract ? PACKED(sub, spare_, term) : PACKED(add, spare_, term);
        });
        move(to, spare_);
    }

    void emit_selection(std::uint8_t relation, const Xmm& to, const std::array<Source, 4>& in) {
        const Xmm a = vector_register(in[0].number), no = vector_register(in[3].number);
        const bool has_masks = set_ == InstructionSet::avx512;
        if (is_sse()) move(spare_, a);
        with(in[1], [&](const Operand& b) {
            if (has_masks) return PACKED(vcmp, k1, a, b, relation);
            return is_sse() ? PACKED(cmp, spare_, b, relation) : PACKED(vcmp, spare_, a, b, relation);
        });
        with(in[2], [&](const Operand& yes) {
            if (!is_sse()) return has_masks ? PACKED(vblendm, to | k1, no, yes) : PACKED(vblendv, to, no, yes, spare_);
            move(xmm15, yes);
            andps(xmm15, spare_);
            andnps(spare_, no);
            orps(spare_, xmm15);
            return move(to, spare_);
        });
    }

    InstructionSet set_;
    bool is_single_;
    std::size_t vector_bytes_;
    Xmm spare_;
    std::unique_ptr<State> state_;
    std::vector<std::uint32_t> bases_;  ///< The base in each base register.
    ValueId now_ = 0, end_ = 0;
};

}  // namespace

#undef PACKED

std::optional<MachineCode> jit_compile(const LinearIr& ir, std::span<const IrRange> ranges,
                                       std::span<const MemoryOperand> homes, Precision precision) {
    try {
        const auto jit = std::make_shared<X86Jit>(ir, homes, precision);
        MachineCode code{.memory = jit};
        for (const IrRange& range : ranges) code.loops.push_back(jit->write_loop(range));
        code.spill_slots = jit->finish();
        return code;
    } catch (const Xbyak::Error& error) {
        if (error != Xbyak::ERR_CANT_PROTECT && error != Xbyak::ERR_CANT_ALLOC) throw;
        return std::nullopt;
    }
}

#else

std::optional<MachineCode> jit_compile(const LinearIr&, std::span<const IrRange>, std::span<const MemoryOperand>,
                                       Precision) {
    return std::nullopt;
}

#endif

}  // namespace orrery::cpu
