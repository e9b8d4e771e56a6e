// The part of CUDA C++ that Gyrant's kernels use, from NVIDIA's programming guide. It includes no system header, to compile quickly.

#include "card.h"

#define __global__
#define __device__
#define __forceinline__ inline
#define __launch_bounds__(threads)
#define __align__(bytes) alignas(bytes)
// One block runs at a time. The driver fills this section with NaN before each launch.
#define __shared__ static __attribute__((section("block")))
#define __CUDACC_VER_MAJOR__ 13
#define __CUDACC_VER_MINOR__ 0

struct alignas(8) float2 {
    float x, y;
};
struct alignas(16) float4 {
    float x, y, z, w;
};
struct alignas(16) double2 {
    double x, y;
};
inline float2 make_float2(float x, float y) { return {x, y}; }
inline float4 make_float4(float x, float y, float z, float w) { return {x, y, z, w}; }
inline double2 make_double2(double x, double y) { return {x, y}; }

#define UNARY(name)                                                \
    inline float name(float x) { return __builtin_##name##f(x); } \
    inline double name(double x) { return __builtin_##name(x); }
#define BINARY(name)                                                           \
    inline float name(float x, float y) { return __builtin_##name##f(x, y); } \
    inline double name(double x, double y) { return __builtin_##name(x, y); }
#define MATHEMATICS                                                                                                   \
    UNARY(sqrt) UNARY(exp) UNARY(log) UNARY(sin) UNARY(cos) UNARY(tanh) UNARY(floor) UNARY(ceil) UNARY(rint) UNARY(round) \
    UNARY(fabs) BINARY(fmin) BINARY(fmax) BINARY(copysign) BINARY(atan2) BINARY(pow)
// The namespace keeps these from taking the place of the C library's own.
namespace cuda {
MATHEMATICS
inline float fma(float x, float y, float z) { return x * y + z; }
inline double fma(double x, double y, double z) { return x * y + z; }
inline double sinpi(double x) { return sin(3.141592653589793 * __builtin_remainder(x, 2)); }
inline double cospi(double x) { return cos(3.141592653589793 * __builtin_remainder(x, 2)); }
inline void sincospif(float x, float* sine, float* cosine) { *sine = sinpi(x), *cosine = cospi(x); }
template <class T> bool isnan(T x) { return __builtin_isnan(x); }
template <class A, class B> auto min(A a, B b) { return b < a ? b : a; }
template <class A, class B> auto max(A a, B b) { return a < b ? b : a; }
}
using namespace cuda;

inline unsigned __float_as_uint(float value) { return __builtin_bit_cast(unsigned, value); }
template <class T> T __shfl_xor_sync(unsigned, T value, int bits) { return exchange_in_warp(value, bits); }

// Threads give way only at barriers and shuffles, so plain operations are atomic.
template <class T> T replaced(T* place, T value) {
    T before = *place;
    *place = value;
    return before;
}
template <class T, class V> T atomicAdd(T* place, V value) { return replaced<T>(place, *place + T(value)); }
template <class T, class V> T atomicMax(T* place, V value) { return replaced<T>(place, max(*place, T(value))); }
template <class T, class E, class V> T atomicCAS(T* place, E seen, V value) {
    return replaced<T>(place, *place == T(seen) ? T(value) : *place);
}
inline void atomicAdd(float2* place, float2 by) { place->x += by.x, place->y += by.y; }
inline void atomicAdd(float4* place, float4 by) { place->x += by.x, place->y += by.y, place->z += by.z, place->w += by.w; }

template <class T> constexpr unsigned size_of = sizeof(T);
template <class T> constexpr unsigned size_of<T*> = 0;

template <auto kernel, class... Parameters> constexpr Entry entry_of(unsigned threads, void (*)(Parameters...)) {
    struct Call {
        Call(Parameters... values) { kernel(values...); }
    };
    // Braces take their values in order.
    return {[](void** given) { Call{*(Parameters*)*given++...}; }, threads, sizeof...(Parameters), {size_of<Parameters>...}};
}
#define EXPORT(name) extern "C" const Entry entry_##name = entry_of<name>(GROUP, name);
