// What CUDA C++ gives a kernel, for an ordinary compiler. It includes nothing, so it compiles in no time.

#define __device__
#define __global__
#define __shared__
#define __forceinline__ inline
#define __launch_bounds__(threads, blocks)
#define __syncthreads() stand_in_thread->barrier(__LINE__)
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
};

static const StandInThread* stand_in_thread;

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
inline float fma(float a, float b, float c) {
    return __builtin_fmaf(a, b, c);
}
inline double fma(double a, double b, double c) {
    return __builtin_fma(a, b, c);
}
inline int __double2hiint(double x) {
    return __builtin_bit_cast(long long, x) >> 32;
}
inline bool isnan(double x) {
    return __builtin_isnan(x);
}
inline void sincos(double x, double* sine, double* cosine) {
    __builtin_sincos(x, sine, cosine);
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
inline unsigned __umulhi(unsigned a, unsigned b) {
    return static_cast<unsigned long long>(a) * b >> 32;
}
inline unsigned atomicAdd(unsigned* place, unsigned value) {
    return (*place += value) - value;
}
template <class Integer>
inline void atomicMax(Integer* place, Integer value) {
    if (value > *place) *place = value;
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

void stand_in_run(const StandInThread* thread, const void* arguments) {
    stand_in_thread = thread;
    ORRERY_ENTRY(*static_cast<const Arguments*>(arguments));
}
}
