#include <cfenv>
#include <cfloat>
#include <cmath>
#include <cstring>
#include <map>

#if defined(__FAST_MATH__) || __FINITE_MATH_ONLY__
#error "-ffast-math and -ffinite-math-only would change this kernel's results"
#endif
#if defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) || defined(__NO_SIGNED_ZEROS__)
#error "-funsafe-math-optimizations and its parts would change this kernel's results"
#endif
#if FLT_EVAL_METHOD > 0 && FLT_EVAL_METHOD != 16
#error "excess precision (FLT_EVAL_METHOD is not 0) would change this kernel's results"
#endif
static_assert(sizeof(0x1p0) == 8, "-fsingle-precision-constant would change this kernel's results");

/* The host's arithmetic. Each operand and result passes through memory, so no flag can join two operations. */
template <class T> T isobit_host_opaque(T value) {
    volatile T stored = value;
    return stored;
}

template <class To, class From> To isobit_host_reinterpret(From from) {
    To to;
    std::memcpy(&to, &from, sizeof to);
    return to;
}

#define ISOBIT_HOST_OPERATOR(name, Float, operator)                                    \
    inline Float isobit_host_##name(Float a, Float b) {                                \
        return isobit_host_opaque(isobit_host_opaque(a) operator isobit_host_opaque(b)); \
    }
#define ISOBIT_HOST_FLOAT(type, Float, Bits)                                                          \
    inline Bits isobit_host_##type##_to_bits(Float a) { return isobit_host_reinterpret<Bits>(a); }    \
    inline Float isobit_host_##type##_from_bits(Bits a) { return isobit_host_reinterpret<Float>(a); } \
    inline Float isobit_host_##type##_sqrt(Float a) { return isobit_host_opaque(std::sqrt(a)); }      \
    inline Float isobit_host_##type##_floor(Float a) { return std::floor(a); }                        \
    inline Float isobit_host_##type##_ceil(Float a) { return std::ceil(a); }                          \
    inline Float isobit_host_##type##_trunc(Float a) { return std::trunc(a); }                        \
    inline Float isobit_host_##type##_rint(Float a) { return std::rint(a); }                          \
    inline Float isobit_host_##type##_fma(Float a, Float b, Float c) {                                \
        return isobit_host_opaque(std::fma(a, b, c));                                                 \
    }                                                                                                 \
    ISOBIT_HOST_OPERATOR(type##_add, Float, +)                                                        \
    ISOBIT_HOST_OPERATOR(type##_sub, Float, -)                                                        \
    ISOBIT_HOST_OPERATOR(type##_mul, Float, *)                                                        \
    ISOBIT_HOST_OPERATOR(type##_div, Float, /)

ISOBIT_HOST_FLOAT(f32, float, uint32_t)
ISOBIT_HOST_FLOAT(f64, double, uint64_t)

inline int isobit_host_u32_clz(uint32_t a) { return __builtin_clz(a); }
inline int isobit_host_u64_clz(uint64_t a) { return __builtin_clzll(a); }
inline int isobit_host_u32_ctz(uint32_t a) { return __builtin_ctz(a); }
inline int isobit_host_u64_ctz(uint64_t a) { return __builtin_ctzll(a); }
inline int isobit_host_u32_popcount(uint32_t a) { return __builtin_popcount(a); }
inline int isobit_host_u64_popcount(uint64_t a) { return __builtin_popcountll(a); }
inline int64_t isobit_host_i64_mul_high(int64_t a, int64_t b) { return (int64_t)((__int128_t)a * b >> 64); }
inline uint64_t isobit_host_u64_mul_high(uint64_t a, uint64_t b) { return (uint64_t)((__uint128_t)a * b >> 64); }

/* Only `native` accuracy and the `device` model use these. */
inline double isobit_host_sinpi(double a) {
    const double turn = std::remainder(a, 2);
    return std::sin(0x1.921fb54442d18p1 * (std::fabs(turn) > 0.5 ? std::copysign(1.0, turn) - turn : turn));
}
inline double isobit_host_cospi(double a) { return isobit_host_sinpi(0.5 - std::fabs(std::remainder(a, 2))); }
inline double isobit_host_upper_word(double a) {
    const int cleared = a != a ? 0 : std::fabs(a) < DBL_MIN ? 63 : 32;
    return isobit_host_f64_from_bits(isobit_host_f64_to_bits(a) >> cleared << cleared);
}
inline double isobit_host_rcp64h(double a) { return isobit_host_upper_word(1 / isobit_host_upper_word(a)); }

namespace {

/* While it lives, the host rounds to nearest and keeps subnormals. */
struct isobit_default_modes {
#ifdef __x86_64__
    /* Intel's compiler starts a program with flushing on, and its `fesetenv` leaves that so. */
    uint32_t callers, own = 0x1f80;
    isobit_default_modes() { __asm__ volatile("stmxcsr %0; ldmxcsr %1" : "=m"(callers) : "m"(own) : "memory"); }
    ~isobit_default_modes() { __asm__ volatile("ldmxcsr %0" : : "m"(callers) : "memory"); }
#else
    std::fenv_t callers;
    isobit_default_modes() { std::fegetenv(&callers), std::fesetenv(FE_DFL_ENV); }
    ~isobit_default_modes() { std::fesetenv(&callers); }
#endif
};

/* One call of a kernel: its device memory, its stop, and the caller's floating-point flags. */
class isobit_call : public isobit_device {
    struct Block {
        size_t bytes;
        int64_t references;
    };
    std::map<void *, Block> blocks;
    std::multimap<size_t, void *> spare;
    uint64_t *report;
    isobit_default_modes modes;

  public:
    /* Where a launch notes its stop. */
    uint64_t *stop;

    isobit_call(Queue queue, uint64_t *report) : isobit_device(queue), report(report), stop(nullptr) {
        std::fill_n(report, 4, 0);
    }

    ~isobit_call() {
        for (auto &block : blocks) give_back(block.first);
    }

    void *allocate(int64_t count, int64_t element_bytes) {
        if ((uint64_t)count > (uint64_t)(INT64_MAX / 2 / element_bytes)) return nullptr;
        /* Eight sizes to an octave, so that a loop whose arrays change in size still reuses blocks. */
        size_t bytes = std::max<size_t>(count * element_bytes, 256);
        bytes = ((bytes - 1) | (SIZE_MAX >> isobit_host_u64_clz(bytes) >> 4)) + 1;
        const auto found = spare.find(bytes);
        void *memory = found == spare.end() ? reserve(bytes) : found->second;
        if (found != spare.end()) spare.erase(found);
        if (!memory) {
            for (auto &block : spare) give_back(block.second), blocks.erase(block.second);
            spare.clear();
            memory = reserve(bytes);
        }
        if (memory) blocks[memory] = {bytes, 1};
        return memory;
    }

    void retain(void *memory) { blocks[memory].references++; }

    void release(void *memory) {
        Block &block = blocks[memory];
        if (--block.references == 0) spare.emplace(block.bytes, memory);
    }

    void fail(uint32_t site, uint64_t first, uint64_t second) {
        report[0] = 1, report[1] = site, report[2] = first, report[3] = second;
    }

    bool prepare_stop() {
        if (stop) return true;
        stop = (uint64_t *)allocate(4, 8);
        if (!stop) fail(UINT32_MAX, 4, 0);
        return stop && copy(stop, report, 32);
    }

    bool has_stopped() { return !copy(report, stop, 32) || report[0] != 0; }

    int finish(int status) {
        if (wait() && error == 0) return status;
        report[0] = 0, report[1] = error;
        return 3;
    }
};

}
