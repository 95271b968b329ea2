// What CUDA C++ gives a kernel, for an ordinary compiler. It includes nothing, so it compiles in no time.

#define __device__
#define __global__
#define __shared__
#define __forceinline__ inline
#define __noinline__
#define __launch_bounds__(threads, blocks)
#define __syncthreads() stand_in_thread->barrier(__LINE__)
#define __threadfence()
#define threadIdx (stand_in_thread->thread)
#define blockIdx (stand_in_thread->block)
#define gridDim (stand_in_thread->grid)

struct StandInIndex {
    unsigned x, y;
};

// As in block.hpp.
struct StandInThread {
    StandInIndex thread, block, grid;
    void (*barrier)(int line);
    unsigned (*shuffle)(unsigned mask, unsigned value, unsigned lane, unsigned width);
    void (*access)(const void* instruction, unsigned long address, unsigned bytes);
};

// It has a value, so that a kernel's uninitialised data is all shared memory.
static const StandInThread* stand_in_thread = reinterpret_cast<const StandInThread*>(1);

#define STAND_IN_UNARY(name, builtin)     \
    inline float name(float x) {          \
        return __builtin_##builtin##f(x); \
    }                                     \
    inline double name(double x) {        \
        return __builtin_##builtin(x);    \
    }
#define STAND_IN_BINARY(name, builtin)       \
    inline float name(float a, float b) {    \
        return __builtin_##builtin##f(a, b); \
    }                                        \
    inline double name(double a, double b) { \
        return __builtin_##builtin(a, b);    \
    }

// In a namespace, so that these do not take the symbols of the C library's own.
namespace stand_in {
STAND_IN_UNARY(abs, fabs)
STAND_IN_UNARY(floor, floor)
STAND_IN_UNARY(sqrt, sqrt)
STAND_IN_UNARY(exp, exp)
STAND_IN_UNARY(log, log)
STAND_IN_UNARY(sin, sin)
STAND_IN_UNARY(cos, cos)
STAND_IN_UNARY(sinh, sinh)
STAND_IN_UNARY(tanh, tanh)
STAND_IN_UNARY(erf, erf)
STAND_IN_BINARY(min, fmin)
STAND_IN_BINARY(max, fmax)
STAND_IN_BINARY(pow, pow)
STAND_IN_BINARY(hypot, hypot)
STAND_IN_BINARY(atan2, atan2)

inline unsigned min(unsigned a, unsigned b) {
    return a < b ? a : b;
}
inline unsigned max(unsigned a, unsigned b) {
    return a > b ? a : b;
}
inline float fma(float a, float b, float c) {
    return __builtin_fmaf(a, b, c);
}
inline double fma(double a, double b, double c) {
    return __builtin_fma(a, b, c);
}
inline int __double2hiint(double x) {
    return __builtin_bit_cast(long long, x) >> 32;
}
inline int __double2loint(double x) {
    return __builtin_bit_cast(long long, x);
}
inline double __hiloint2double(unsigned high, unsigned low) {
    return __builtin_bit_cast(double, static_cast<unsigned long long>(high) << 32 | low);
}
template <class Word>
inline Word __shfl_sync(unsigned mask, Word value, unsigned lane, unsigned width) {
    return __builtin_bit_cast(Word, stand_in_thread->shuffle(mask, __builtin_bit_cast(unsigned, value), lane, width));
}
inline bool isnan(double x) {
    return __builtin_isnan(x);
}
inline void sincos(double x, double* sine, double* cosine) {
    __builtin_sincos(x, sine, cosine);
}
inline void sincospi(double x, double* sine, double* cosine) {
    const long double angle = 3.14159265358979323846264338327950288L * x;
    *sine = __builtin_sinl(angle);
    *cosine = __builtin_cosl(angle);
}
inline void sincosf(float x, float* sine, float* cosine) {
    __builtin_sincosf(x, sine, cosine);
}
inline float __fmul_rn(float a, float b) {
    const volatile float product = a * b;
    return product;
}
inline float __uint_as_float(unsigned bits) {
    return __builtin_bit_cast(float, bits);
}
inline unsigned __float_as_uint(float value) {
    return __builtin_bit_cast(unsigned, value);
}
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
    return static_cast<unsigned __int128>(a) * b >> 64;
}
inline unsigned __umulhi(unsigned a, unsigned b) {
    return static_cast<unsigned long long>(a) * b >> 32;
}
inline unsigned atomicAdd(unsigned* place, unsigned value) {
    return (*place += value) - value;
}
template <class Integer>
inline Integer atomicMax(Integer* place, Integer value) {
    const Integer before = *place;
    if (value > before) *place = value;
    return before;
}
template <class Integer>
inline void atomicMin(Integer* place, Integer value) {
    if (value < *place) *place = value;
}
inline unsigned atomicExch(unsigned* place, unsigned value) {
    const unsigned before = *place;
    *place = value;
    return before;
}
}  // namespace stand_in
using namespace stand_in;

#include STAND_IN_KERNEL

#ifdef SHARED_COMPLEXES
Complex shared_memory[(256 << 10) / sizeof(Complex)];
#else
char shared_memory[256 << 10];
#endif

extern "C" {
extern const unsigned stand_in_argument_bytes = sizeof(Arguments), stand_in_most_threads = WORKGROUP;

[[gnu::visibility("hidden")]] extern char __bss_start[], _end[];
extern char* const stand_in_static_shared[] = {__bss_start, reinterpret_cast<char*>(shared_memory),
                                               reinterpret_cast<char*>(shared_memory) + sizeof shared_memory, _end};

// To count bank conflicts, a kernel is compiled with ThreadSanitizer's calls at each access, which end here.
#ifdef __SANITIZE_THREAD__
#define STAND_IN_ACCESS(name, size, ...)                                                                          \
    [[gnu::no_sanitize_thread]] void __tsan_##name(void* address __VA_OPT__(, ) __VA_ARGS__) {                    \
        if (address >= __bss_start && address < _end && stand_in_thread->access)                                  \
            stand_in_thread->access(__builtin_return_address(0), reinterpret_cast<unsigned long>(address), size); \
    }
#define STAND_IN_ACCESSES(size) STAND_IN_ACCESS(read##size, size) STAND_IN_ACCESS(write##size, size)
STAND_IN_ACCESSES(1)
STAND_IN_ACCESSES(2)
STAND_IN_ACCESSES(4)
STAND_IN_ACCESSES(8)
STAND_IN_ACCESSES(16)
STAND_IN_ACCESS(read_range, bytes, long bytes)
STAND_IN_ACCESS(write_range, bytes, long bytes)
[[gnu::no_sanitize_thread]] void __tsan_init() {}
#endif

void stand_in_run(const StandInThread* thread, const void* arguments) {
    stand_in_thread = thread;
    ORRERY_ENTRY(*static_cast<const Arguments*>(arguments));
}
}
