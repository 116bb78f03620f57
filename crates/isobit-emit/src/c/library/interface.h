#ifndef ISOBIT_INTERFACE
#define ISOBIT_INTERFACE 1

/* Element [i, j, ...] is at (char *)data + i * strides[0] + j * strides[1] + ... Entries past the rank are ignored. */
typedef struct isobit_array {
    void *data;
    int64_t shape[8];
    int64_t strides[8];
} isobit_array;

/* What a function returns. */
enum {
    ISOBIT_OK = 0,
    ISOBIT_STOPPED = 1,    /* The kernel stopped. The arrays that it writes hold unspecified values. */
    ISOBIT_WRONG_CALL = 2, /* The arguments do not fit. Nothing was written. */
    ISOBIT_UNAVAILABLE = 3 /* The device failed, or would not keep the bits. */
};

/* Filled by a call that fails, unless the pointer is null. */
typedef struct isobit_error {
    int32_t line; /* In the kernel's source, or 0. */
    char message[508];
} isobit_error;

/* How a call runs. A null context means one thread, or the default stream. */
typedef struct isobit_context isobit_context;
struct isobit_context {
    /* Calls body(closure, piece) for each piece from 0 below count, on any threads, and returns when all have. */
    void (*parallel_for)(const isobit_context *, int64_t count, void (*body)(void *closure, int64_t piece),
                         void *closure);
    int32_t threads;
    void *user;   /* For parallel_for. */
    void *stream; /* A cudaStream_t, a hipStream_t, or the address of a sycl::queue. */
    void *reserved[4]; /* Null. */
};

#ifdef _OPENMP
static inline void isobit_openmp_for(const isobit_context *context, int64_t count, void (*body)(void *, int64_t),
                                     void *closure) {
#pragma omp parallel for schedule(dynamic) num_threads(context->threads)
    for (int64_t piece = 0; piece < count; piece++) body(closure, piece);
}

/* A context for so many of OpenMP's threads, or with 0 for as many as it would use. */
static inline isobit_context isobit_openmp(int32_t threads) {
    const isobit_context context = {isobit_openmp_for, threads > 0 ? threads : omp_get_max_threads(), 0, 0, {0}};
    return context;
}
#endif
#endif
