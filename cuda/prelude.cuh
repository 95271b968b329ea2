// The kernel dialect in CUDA C++.

typedef unsigned int uint;
typedef float Single;
typedef uint Word;
typedef double wide;
typedef unsigned long long Long;

#if FLOAT64
#define FLOAT64_OR(a, b) a
typedef double real;
#else
#define FLOAT64_OR(a, b) b
typedef float real;
#endif

struct alignas(2 * sizeof(real)) Complex {
    real x, y;
};

template <class T>
struct BufferOf {
    T* at;
};
typedef BufferOf<uint> Uints;
typedef BufferOf<Long> Longs;
typedef BufferOf<real> Reals;
typedef BufferOf<wide> Wides;
typedef BufferOf<Complex> Complexes;
typedef Reals GroupReals;
typedef Wides GroupWides;
typedef Complexes GroupComplexes;
typedef Uints GroupUints;
typedef BufferOf<volatile uint> CoherentUints;
typedef BufferOf<volatile real> CoherentReals;
typedef BufferOf<volatile wide> CoherentWides;

#define BUFFER_AT(Type, low, high)                                                                \
    Type {                                                                                        \
        reinterpret_cast<decltype(Type::at)>(static_cast<unsigned long long>(high) << 32 | (low)) \
    }

#define FUNCTION __device__ __forceinline__
#define KERNEL(...) FUNCTION void kernel_body(__VA_ARGS__)
#define INOUT(Type) Type&
#define PRECISE
#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")
#define LOCAL_INDEX threadIdx.x
#define GROUP_INDEX blockIdx.x
#define GLOBAL_INDEX (GROUP_INDEX * WORKGROUP + LOCAL_INDEX)
#define BARRIER() __syncthreads()
#define BUFFER_BARRIER() __syncthreads()
#define DEVICE_FENCE() __threadfence()
#define SHARED(Type, name, count) __shared__ Type name[count]
#define ATOMIC_ADD(place, value) atomicAdd(&(place), value)
#define ATOMIC_MAX(place, value) atomicMax(&(place), value)
#define ATOMIC_MIN(place, value) atomicMin(&(place), value)
#define ATOMIC_EXCHANGE(place, value) atomicExch(&(place), value)
#define SUBGROUP_SHUFFLE(value, lane) __shfl_sync(0xFFFFFFFFu, value, lane, LANES)
#define INFINITE real(__uint_as_float(0x7F800000u))
#define NOT_A_NUMBER real(__uint_as_float(0x7FC00000u))

#if SHARED_COMPLEXES > 0
extern __shared__ Complex shared_memory[];
#define SHARED_REAL(place) reinterpret_cast<real*>(shared_memory)[place]
#endif

// clang-format off
FUNCTION Complex complex(real x, real y) { return Complex{x, y}; }
FUNCTION Complex operator+(Complex a, Complex b) { return Complex{a.x + b.x, a.y + b.y}; }
FUNCTION Complex operator-(Complex a, Complex b) { return Complex{a.x - b.x, a.y - b.y}; }
FUNCTION Complex operator*(real a, Complex b) { return Complex{a * b.x, a * b.y}; }
FUNCTION uint high_product(uint a, uint b) { return __umulhi(a, b); }
FUNCTION Single unfused_product(Single a, Single b) { return __fmul_rn(a, b); }
FUNCTION Single signed_value(Word word) { return Single(int(word)); }
FUNCTION Word bits_of(Single value) { return __float_as_uint(value); }
FUNCTION Single from_bits(Word word) { return __uint_as_float(word); }

FUNCTION uint high_word(double x) { return uint(__double2hiint(x)); }
FUNCTION uint low_word(double x) { return uint(__double2loint(x)); }
FUNCTION double from_words(uint high, uint low) { return __hiloint2double(int(high), int(low)); }
FUNCTION real multiply_add(real a, real b, real c) { return fma(a, b, c); }

FUNCTION real real_divide(real a, real b) { return a / b; }
FUNCTION real real_sqrt(real x) { return sqrt(x); }
FUNCTION real real_exp(real x) { return exp(x); }
FUNCTION real real_log(real x) { return log(x); }
FUNCTION real real_sinh(real x) { return sinh(x); }
FUNCTION real real_tanh(real x) { return tanh(x); }
FUNCTION real real_erf(real x) { return erf(x); }
FUNCTION real real_pow(real a, real b) { return pow(a, b); }
FUNCTION real real_hypot(real a, real b) { return hypot(a, b); }
FUNCTION real real_atan2(real y, real x) { return atan2(y == 0 ? real(0) : y, x == 0 ? real(0) : x); }
// clang-format on

// The bits of 1/(2 pi), after 64 zeros.
__device__ const Long inverse_of_turn[] = {
    0x0000000000000000, 0x28BE60DB9391054A, 0x7F09D5F47D4D3770, 0x36D8A5664F10E410, 0x7F9458EAF7AEF158,
    0x6DC91B8E909374B8, 0x01924BBA82746487, 0x3F877AC72C4A69CF, 0xBA208D7D4BAED121, 0x3A671C09AD17DF90,
    0x4E64758E60D4CE7D, 0x272117E2EF7E4A0E, 0xC7FE25FFF7816603, 0xFBCBC462D6829B47, 0xDB4D9FB3C9F2C26D,
    0xD3D18FD9A797FA8B, 0x5D49EEB1FAF97C5E, 0xCF41CE7DE294A4BA, 0x9AFED7EC47E35742};

// By Payne-Hanek reduction, for an angle of at least 2^16. The library's own keeps an array in local memory, which
// would give every kernel with a sine a stack.
__device__ __noinline__ Complex cis_of_large_angle(double angle) {
    const uint exponent = high_word(angle) >> 20 & 0x7FFu;
    if (exponent == 0x7FFu) return complex(NOT_A_NUMBER, NOT_A_NUMBER);
    // |angle| = digits * 2^(exponent - 1075), so earlier bits of the table give whole turns.
    const Long digits = Long((high_word(angle) & 0xFFFFFu) | 0x100000u) << 32 | low_word(angle);
    const uint word = (exponent - 1011u) / 64u, shift = (exponent - 1011u) % 64u;
    const auto bits = [&](uint k) {
        return inverse_of_turn[k] << shift | inverse_of_turn[k + 1u] >> 1 >> (63u - shift);
    };
    const Long turn = digits * bits(word) + __umul64hi(digits, bits(word + 1u));
    double sine, cosine;
    sincospi(double(static_cast<long long>(turn)) * 0x1p-63, &sine, &cosine);
    return complex(real(cosine), real(angle < 0 ? -sine : sine));
}

FUNCTION Complex cis(real angle) {
    // The library makes the same test, so the compiler drops its reduction of large angles.
    if (abs(angle) >= FLOAT64_OR(2147483648.0, 105615.0f)) return cis_of_large_angle(angle);
    Complex turn;
#if FLOAT64
    sincos(angle, &turn.y, &turn.x);
#else
    sincosf(angle, &turn.y, &turn.x);
#endif
    return turn;
}
