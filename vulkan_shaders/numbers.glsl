// The number types, for Orrery's kernels and for custom ones.

#if FLOAT64
#define FLOAT64_OR(a, b) a
#define real double
#define Complex dvec2
#define REAL_BYTES 8
#else
#define FLOAT64_OR(a, b) b
#define real float
#define Complex vec2
#define REAL_BYTES 4
#endif

#define INFINITE real(uintBitsToFloat(0x7F800000u))
#define NOT_A_NUMBER real(uintBitsToFloat(0x7FC00000u))
