#include <stdint.h>
#include <sycl/sycl.hpp>

#ifndef __clang__
#error "this file needs a SYCL compiler that is built on Clang"
#endif
/* Its default model drops the sign of zero, which no pragma undoes on a device. Only this macro shows that model. */
#if defined(__INTEL_LLVM_COMPILER) && defined(__NO_MATH_ERRNO__)
#error "Intel's default model would change this kernel's results: compile with -fp-model=precise -fmath-errno"
#endif
#pragma clang fp contract(off) reassociate(off)

/* On a processor, Intel's driver vectorizes a thread's running sum or product, though no flag allows it.
   No pragma reaches it. This fence orders nothing, and stops it. */
#ifdef __INTEL_LLVM_COMPILER
#define ISOBIT_IN_ORDER sycl::atomic_fence(sycl::memory_order::relaxed, sycl::memory_scope::work_item),
#else
#define ISOBIT_IN_ORDER
#endif

#define ISOBIT_HELPER inline
#define ISOBIT_SLOW inline __attribute__((noinline))

#define ISOBIT_FLOAT(type, Float, Bits)                                                            \
    inline Bits isobit_##type##_to_bits(Float a) { return sycl::bit_cast<Bits>(a); }               \
    inline Float isobit_##type##_from_bits(Bits a) { return sycl::bit_cast<Float>(a); }            \
    inline Float isobit_##type##_abs(Float a) { return sycl::fabs(a); }                            \
    inline Float isobit_##type##_floor(Float a) { return sycl::floor(a); }                         \
    inline Float isobit_##type##_ceil(Float a) { return sycl::ceil(a); }                           \
    inline Float isobit_##type##_trunc(Float a) { return sycl::trunc(a); }                         \
    inline Float isobit_##type##_rint(Float a) { return sycl::rint(a); }                           \
    inline Float isobit_##type##_fma(Float a, Float b, Float c) { return sycl::fma(a, b, c); }     \
    inline Float isobit_##type##_estimate_reciprocal(Float a) { return 1 / a; }                    \
    inline Float isobit_##type##_estimate_rsqrt(Float a) { return sycl::rsqrt(a); }

ISOBIT_FLOAT(f32, float, uint32_t)
ISOBIT_FLOAT(f64, double, uint64_t)

inline int isobit_u32_clz(uint32_t a) { return sycl::clz(a); }
inline int isobit_u64_clz(uint64_t a) { return sycl::clz(a); }
inline int isobit_u32_ctz(uint32_t a) { return sycl::ctz(a); }
inline int isobit_u64_ctz(uint64_t a) { return sycl::ctz(a); }
inline int isobit_u32_popcount(uint32_t a) { return sycl::popcount(a); }
inline int isobit_u64_popcount(uint64_t a) { return sycl::popcount(a); }
inline int64_t isobit_i64_mul_high(int64_t a, int64_t b) { return sycl::mul_hi(a, b); }
inline uint64_t isobit_u64_mul_high(uint64_t a, uint64_t b) { return sycl::mul_hi(a, b); }

template <class T> using isobit_atomic = sycl::atomic_ref<T, sycl::memory_order::relaxed, sycl::memory_scope::device>;

inline void isobit_u32_atomic_add(void *at, uint32_t a) { isobit_atomic<uint32_t>(*(uint32_t *)at) += a; }
inline void isobit_u64_atomic_add(void *at, uint64_t a) { isobit_atomic<uint64_t>(*(uint64_t *)at) += a; }

inline void isobit_fail(uint64_t *stop, uint32_t site, uint64_t first, uint64_t second) {
    if (isobit_atomic<uint32_t>(*(uint32_t *)stop).exchange(1) == 0) stop[1] = site, stop[2] = first, stop[3] = second;
}
