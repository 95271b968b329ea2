// The kernel dialect in GLSL.

#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
#extension GL_EXT_control_flow_attributes : require

#if SUBGROUP > 0
#extension GL_KHR_shader_subgroup_shuffle : require
#endif

#if LONG_ATOMICS
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#extension GL_EXT_shader_atomic_int64 : require
#define Long uint64_t
layout(buffer_reference, std430, buffer_reference_align = 8) buffer Longs { Long at[]; };
#endif

#define Single float
#define Word uint

#if WIDE_FLOAT64
#define wide double
#define WIDE_BYTES 8
#else
#define wide float
#define WIDE_BYTES 4
#endif

layout(local_size_x = WORKGROUP) in;

layout(buffer_reference, std430, buffer_reference_align = 4) buffer Uints { uint at[]; };
layout(buffer_reference, std430, buffer_reference_align = REAL_BYTES) buffer Reals { real at[]; };
layout(buffer_reference, std430, buffer_reference_align = WIDE_BYTES) buffer Wides { wide at[]; };
layout(buffer_reference, std430, buffer_reference_align = 2 * REAL_BYTES) buffer Complexes { Complex at[]; };

// For data that the threads of a workgroup exchange across a BUFFER_BARRIER.
#define GroupUints CoherentUints
#define GroupReals CoherentReals
#define GroupWides CoherentWides
layout(buffer_reference, std430, buffer_reference_align = 2 * REAL_BYTES) coherent buffer GroupComplexes { Complex at[]; };

// For data that workgroups exchange across a DEVICE_FENCE.
layout(buffer_reference, std430, buffer_reference_align = 4) coherent buffer CoherentUints { uint at[]; };
layout(buffer_reference, std430, buffer_reference_align = REAL_BYTES) coherent buffer CoherentReals { real at[]; };
layout(buffer_reference, std430, buffer_reference_align = WIDE_BYTES) coherent buffer CoherentWides { wide at[]; };

#define BUFFER_AT(Type, low, high) Type(uvec2(low, high))

#define FUNCTION
#define KERNEL void kernel_body
#define INOUT(Type) inout Type
#define PRECISE precise
#define UNROLL [[unroll]]
#define NO_UNROLL [[dont_unroll]]
#define GROUP_INDEX (gl_WorkGroupID.y * GROUPS_PER_ROW + gl_WorkGroupID.x)
#define GLOBAL_INDEX (GROUP_INDEX * WORKGROUP + LOCAL_INDEX)
#define BARRIER() barrier()
#define BUFFER_BARRIER() memoryBarrierBuffer(); barrier()
#define DEVICE_FENCE() memoryBarrierBuffer()
#define SHARED(Type, name, count) shared Type name[count]
#define ATOMIC_ADD(place, value) atomicAdd(place, value)
#define ATOMIC_MAX(place, value) atomicMax(place, value)
#define ATOMIC_MIN(place, value) atomicMin(place, value)
#define ATOMIC_EXCHANGE(place, value) atomicExchange(place, value)

// Vulkan does not say which invocations form a subgroup, so a kernel that uses subgroups numbers its threads by them.
#if SUBGROUP > 0
#define LOCAL_INDEX (gl_SubgroupID * uint(SUBGROUP) + gl_SubgroupInvocationID)
#define SUBGROUP_SHUFFLE(value, lane) subgroupShuffle(value, gl_SubgroupInvocationID / LANES * LANES + (lane))
#else
#define LOCAL_INDEX gl_LocalInvocationID.x
#endif

#if SHARED_COMPLEXES > 0
shared Complex shared_memory[SHARED_COMPLEXES];
#define SHARED_REAL(place) shared_memory[(place) / 2u][(place) % 2u]
#endif

Complex complex(real x, real y) { return Complex(x, y); }
Single signed_value(Word word) { return float(int(word)); }
Word bits_of(Single value) { return floatBitsToUint(value); }
Single from_bits(Word word) { return uintBitsToFloat(word); }

uint high_product(uint a, uint b) {
    uint high, low;
    umulExtended(a, b, high, low);
    return high;
}

Single unfused_product(Single a, Single b) {
    precise Single product = a * b;
    return product;
}

// `precise` makes it round the same wherever it is inlined.
real multiply_add(real a, real b, real c) {
    precise real sum = fma(a, b, c);
    return sum;
}

#if WIDE_FLOAT64
uint high_word(double x) { return unpackDouble2x32(x).y; }
uint low_word(double x) { return unpackDouble2x32(x).x; }
double from_words(uint high, uint low) { return packDouble2x32(uvec2(low, high)); }
#endif
