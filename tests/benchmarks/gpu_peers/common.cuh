// Stands before each .cu file. device.py reads the types of the arguments from the lines that begin with KERNEL.
#ifdef __CUDACC__
#define KERNEL extern "C" __global__ void
#else
#define KERNEL static void
#endif

using Key = unsigned long long;
constexpr double pi = 3.141592653589793;

struct alignas(16) Complex {
    double re, im;
};

__device__ inline Complex operator+(Complex a, Complex b) {
    return {a.re + b.re, a.im + b.im};
}

__device__ inline Complex operator-(Complex a, Complex b) {
    return {a.re - b.re, a.im - b.im};
}

__device__ inline Complex operator*(Complex a, Complex b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

__device__ inline Complex operator*(double a, Complex b) {
    return {a * b.re, a * b.im};
}

// The real part of a times the conjugate of b.
__device__ inline double dot(Complex a, Complex b) {
    return a.re * b.re + a.im * b.im;
}

__device__ inline double abs2(Complex a) {
    return dot(a, a);
}

__device__ inline Complex cis(double angle) {
    double sine, cosine;
    sincos(angle, &sine, &cosine);
    return {cosine, sine};
}

__device__ inline int thread_number() {
    return blockIdx.x * blockDim.x + threadIdx.x;
}

// Adds every thread's a and b to two totals. All threads of the block must call it, once.
__device__ inline void add_up(double* total_a, double a, double* total_b, double b) {
#ifdef __CUDACC__
    __shared__ double parts[32][2];
    for (int distance = 16; distance > 0; distance /= 2) {
        a += __shfl_down_sync(0xffffffff, a, distance);
        b += __shfl_down_sync(0xffffffff, b, distance);
    }
    if (threadIdx.x % 32 == 0) parts[threadIdx.x / 32][0] = a, parts[threadIdx.x / 32][1] = b;
    __syncthreads();
    if (threadIdx.x != 0) return;
    for (unsigned warp = 1; warp < blockDim.x / 32; ++warp) a += parts[warp][0], b += parts[warp][1];
#endif
    atomicAdd(total_a, a);
    atomicAdd(total_b, b);
}
