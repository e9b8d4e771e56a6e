// What makes one text both CUDA and OpenCL C. `F64` and `GROUP` are defined before it.
//
// A kernel is `KERNEL void name(...) {`, on one line up to its name. Its parameters are values, or arrays IN(type) and
// OUT(type), of real, pair, quad, double, double2, int or uint. Constants are R(value), so that f32 stays f32.

#ifdef __OPENCL_C_VERSION__

#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#define KERNEL __kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
#define FUNCTION static inline __attribute__((always_inline))
#define GLOBAL __global
#define LOCAL __local
#define SHARED __local
#define CONSTANT __constant
#define TABLE __constant
#define IN(type) __global const type* restrict
#define GROUP_INDEX ((uint)get_group_id(0))
#define GROUPS ((uint)get_num_groups(0))
#define LANE ((uint)get_local_id(0))
#define IN_FLIGHT for
#define SYNC() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
typedef ulong size;
#if F64
typedef double real;
typedef double2 pair;
#define quad double4
#else
typedef float real;
typedef float2 pair;
#define quad float4
#endif
#define make_pair(x, y) ((pair)((x), (y)))
#define make_double2(x, y) ((double2)((x), (y)))
#define count_up(place, by) atomic_add(place, by)
#define claim(place, expected, value) atomic_cmpxchg(place, expected, value)
#define raise_to(place, value) atomic_max(place, value)
#define float_bits(value) as_uint(value)

// OpenCL 1.2 has no atomic sums of reals. The first guess is zero, so that every access is atomic.
#define SWAPPED_SUM(space, type, bits, swap)                                                       \
    {                                                                                              \
        bits seen = 0, before;                                                                     \
        do {                                                                                       \
            before = seen;                                                                         \
            seen = swap((volatile space bits*)sum, before, as_##bits(as_##type(before) + value)); \
        } while (seen != before);                                                                  \
    }
FUNCTION void add_double(GLOBAL double* sum, double value) SWAPPED_SUM(GLOBAL, double, ulong, atom_cmpxchg)
#if F64
#define add_real add_double
FUNCTION void add_local(LOCAL real* sum, real value) SWAPPED_SUM(LOCAL, double, ulong, atom_cmpxchg)
#else
FUNCTION void add_real(GLOBAL real* sum, real value) SWAPPED_SUM(GLOBAL, float, uint, atomic_cmpxchg)
FUNCTION void add_local(LOCAL real* sum, real value) SWAPPED_SUM(LOCAL, float, uint, atomic_cmpxchg)
#endif

#else

#define KERNEL extern "C" __global__ __launch_bounds__(GROUP)
#define FUNCTION static __device__ __forceinline__
#define GLOBAL
#define LOCAL
#define SHARED __shared__
#define CONSTANT static __device__ const
#define TABLE const
#define IN(type) const type* __restrict__
#define GROUP_INDEX blockIdx.x
#define GROUPS gridDim.x
#define LANE threadIdx.x
// A loop that is unrolled only to have many loads under way. A CPU's OpenCL would take minutes to compile it so.
#define IN_FLIGHT _Pragma("unroll") for
#define SYNC() __syncthreads()
typedef unsigned int uint;
typedef unsigned long long size;
#if F64
typedef double real;
typedef double2 pair;
#define make_pair make_double2
#else
typedef float real;
typedef float2 pair;
#define make_pair make_float2
#endif
struct __align__(16) quad {
    real x, y, z, w;
};
#define count_up atomicAdd
#define claim atomicCAS
#define raise_to atomicMax
#define float_bits __float_as_uint
#define add_double atomicAdd
#define add_real atomicAdd
#define add_local atomicAdd

#endif

#define OUT(type) GLOBAL type*
#define R(value) ((real)(value))
#define ITEM ((size)GROUP_INDEX * GROUP + LANE)
#define UNROLLED _Pragma("unroll") for
#define TURN 6.283185307179586

// Adds two or four values, atomically each, from an aligned place. From sm_90 and CUDA 12.1 on, that is one instruction in f32.
FUNCTION void add_reals(GLOBAL real* sums, const real* values, int count) {
#if __CUDA_ARCH__ >= 900 && 100 * __CUDACC_VER_MAJOR__ + __CUDACC_VER_MINOR__ >= 1201 && !F64
    if (count == 2) {
        atomicAdd((float2*)sums, make_float2(values[0], values[1]));
    } else {
        atomicAdd((float4*)sums, make_float4(values[0], values[1], values[2], values[3]));
    }
#else
    UNROLLED (int n = 0; n < count; n++) add_real(sums + n, values[n]);
#endif
}

// exp(2 pi i turns).
FUNCTION pair turned(real turns) {
#if defined(__OPENCL_C_VERSION__) || F64
    return make_pair(cospi(turns + turns), sinpi(turns + turns));
#else
    pair result;
    sincospif(turns + turns, &result.y, &result.x);
    return result;
#endif
}

FUNCTION double2 wide_turned(double turns) { return make_double2(cospi(turns + turns), sinpi(turns + turns)); }
FUNCTION double2 wide_times(double2 a, double2 b) { return make_double2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }
// a + factor b.
FUNCTION double2 wide_plus(double2 a, double factor, double2 b) { return make_double2(a.x + factor * b.x, a.y + factor * b.y); }
FUNCTION pair times(pair a, pair b) { return make_pair(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }
FUNCTION pair plus(pair a, real factor, pair b) { return make_pair(a.x + factor * b.x, a.y + factor * b.y); }
FUNCTION pair scaled(real factor, pair a) { return make_pair(factor * a.x, factor * a.y); }

// NaN becomes `low`, so an index that is made from this stays in its array.
FUNCTION real limited(real value, real low, real high) { return fmin(fmax(value, low), high); }

// The polynomial with these coefficients, lowest first, and its derivative.
FUNCTION pair polynomial(TABLE real* coefficients, int count, real x) {
    pair both = make_pair(coefficients[count - 1], R(0));
    UNROLLED (int n = count - 2; n >= 0; n--) both = make_pair(both.x * x + coefficients[n], both.y * x + both.x);
    return both;
}

// Every item of a group calls these, and gets the result of its team or of the group. `scratch` has GROUP values.
#ifdef __OPENCL_C_VERSION__
#define OVER_TEAM(join)                                                                           \
    SYNC();                                                                                       \
    scratch[LANE] = value;                                                                        \
    SYNC();                                                                                       \
    if (LANE % TEAM == 0) {                                                                       \
        for (uint member = 1; member < TEAM; member++) value = join(value, scratch[LANE + member]); \
        scratch[LANE] = value;                                                                    \
    }                                                                                             \
    SYNC();                                                                                       \
    value = scratch[LANE / TEAM * TEAM]
#define SHARE_TEAMS
#else
#define OVER_TEAM(join) UNROLLED (int gap = TEAM / 2; gap > 0; gap /= 2) value = join(value, __shfl_xor_sync(~0u, value, gap))
#define SHARE_TEAMS SYNC(), scratch[LANE] = value, SYNC()
#endif
#define OVER_GROUP(join) \
    OVER_TEAM(join);     \
    SHARE_TEAMS;         \
    value = scratch[0];  \
    UNROLLED (int lane = TEAM; lane < GROUP; lane += TEAM) value = join(value, scratch[lane])
#define SUM_OF(a, b) ((a) + (b))

FUNCTION real team_sum(LOCAL real* scratch, real value) {
    OVER_TEAM(SUM_OF);
    return value;
}

FUNCTION double group_sum(LOCAL double* scratch, double value) {
    OVER_GROUP(SUM_OF);
    return value;
}

FUNCTION real group_max(LOCAL real* scratch, real value) {
    OVER_GROUP(fmax);
    return value;
}
