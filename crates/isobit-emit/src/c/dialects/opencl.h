#pragma OPENCL FP_CONTRACT OFF

#if defined(__FAST_RELAXED_MATH__) || __FINITE_MATH_ONLY__
#error "-cl-fast-relaxed-math and -cl-finite-math-only would change this kernel's results"
#endif
#ifdef __EMBEDDED_PROFILE__
#error "the embedded profile may round toward zero, which would change this kernel's results"
#endif

#define ISOBIT_HELPER static inline
#define ISOBIT_SLOW static __attribute__((noinline))

/* PoCL copies the rest of a kernel for each barrier that can be skipped, which doubles its time with every such loop. */
#ifdef POCL_DEVICE_ADDRESS_BITS
#define ISOBIT_EACH_TRIP barrier(CLK_LOCAL_MEM_FENCE),
#else
#define ISOBIT_EACH_TRIP
#endif

/* On a processor, Intel's driver vectorizes a thread's running sum or product, though no flag allows it. */
#ifdef __INTEL_LLVM_COMPILER
#define ISOBIT_IN_ORDER _Pragma("clang loop vectorize(disable)")
#else
#define ISOBIT_IN_ORDER
#endif

/* Intel's compiler turns a conversion to an integer and back into `trunc`, which gives -0 between -1 and 0. */
#define ISOBIT_TO_INTEGER(name, Float, Integer, limit)                    \
    ISOBIT_HELPER Integer isobit_##name(Float a) {                        \
        return a >= -limit && a < limit && fabs(a) >= 1 ? (Integer)a : 0; \
    }
#define ISOBIT_FLOAT(type, Float, Bits)                                                         \
    ISOBIT_HELPER Bits isobit_##type##_to_bits(Float a) { return as_##Bits(a); }                \
    ISOBIT_HELPER Float isobit_##type##_from_bits(Bits a) { return as_##Float(a); }             \
    ISOBIT_HELPER Float isobit_##type##_floor(Float a) { return floor(a); }                     \
    ISOBIT_HELPER Float isobit_##type##_ceil(Float a) { return ceil(a); }                       \
    ISOBIT_HELPER Float isobit_##type##_trunc(Float a) { return trunc(a); }                     \
    ISOBIT_HELPER Float isobit_##type##_rint(Float a) { return rint(a); }                       \
    ISOBIT_HELPER Float isobit_##type##_fma(Float a, Float b, Float c) { return fma(a, b, c); } \
    ISOBIT_TO_INTEGER(type##_to_i32, Float, int, 0x1p31f)                                       \
    ISOBIT_TO_INTEGER(type##_to_i64, Float, long, 0x1p63f)

ISOBIT_FLOAT(f32, float, uint)

/* Define ISOBIT_DEVICE_ROUNDS only along with -cl-fp32-correctly-rounded-divide-sqrt. */
#ifdef ISOBIT_DEVICE_ROUNDS
ISOBIT_HELPER float isobit_f32_div(float a, float b) { return a / b; }
/* LLVM drops the choice of the one NaN if it sees a bare root. */
ISOBIT_HELPER float isobit_f32_sqrt(float a) { return copysign(sqrt(a), a); }
#else
ISOBIT_HELPER float isobit_f32_abs(float a) { return fabs(a); }
ISOBIT_HELPER float isobit_f32_estimate_reciprocal(float a) { return 1.0f / a; }
ISOBIT_HELPER float isobit_f32_estimate_rsqrt(float a) { return rsqrt(a); }
#endif

ISOBIT_HELPER int isobit_u32_clz(uint a) { return clz(a); }
ISOBIT_HELPER int isobit_u64_clz(ulong a) { return clz(a); }
ISOBIT_HELPER int isobit_u32_ctz(uint a) { return popcount(~a & (a - 1)); }
ISOBIT_HELPER int isobit_u64_ctz(ulong a) { return popcount(~a & (a - 1)); }
ISOBIT_HELPER int isobit_u32_popcount(uint a) { return popcount(a); }
ISOBIT_HELPER int isobit_u64_popcount(ulong a) { return popcount(a); }
ISOBIT_HELPER long isobit_i64_mul_high(long a, long b) { return mul_hi(a, b); }
ISOBIT_HELPER ulong isobit_u64_mul_high(ulong a, ulong b) { return mul_hi(a, b); }

ISOBIT_HELPER void isobit_fail(__global ulong *stop, uint site, ulong first, ulong second) {
    if (atomic_cmpxchg((volatile __global uint *)stop, 0u, 1u) == 0) stop[1] = site, stop[2] = first, stop[3] = second;
}
