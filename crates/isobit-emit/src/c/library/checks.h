/* The checks on a call, and its reports. This is both C and C++, and follows no array's address. */

#define ISOBIT_LOCAL static inline __attribute__((unused))
#define ISOBIT_LONGEST_AXIS ((int64_t)1 << 48)
#define ISOBIT_FARTHEST ((int64_t)1 << 59)

typedef struct {
    const char *name;
    int bytes, rank;
    bool is_written;
    const isobit_array *given;
    /* As the code takes it, with strides in elements. */
    char *data;
    int64_t strides[8];
    void *copy;
} isobit_operand;

typedef struct {
    int32_t line;
    /* \1 and \2 stand for the values. \3 stands for some bits of one: its code, 1 + the first bit and the count follow.
       What follows \4 is only for a negative first value. */
    const char *text;
    /* For each value, its bits if it is signed, and their negative if it is a float. */
    int kinds[2];
} isobit_site;

/* The table, with room for the first stop: claimed, the site, and two values. */
typedef struct {
    isobit_host host;
    uint64_t stop[4];
} isobit_reporter;

static __attribute__((format(printf, 3, 4))) int32_t isobit_refuse(isobit_error *error, int32_t status,
                                                                    const char *format, ...) {
    if (!error) return status;
    va_list values;
    va_start(values, format);
    error->line = 0;
    vsnprintf(error->message, sizeof error->message, format, values);
    va_end(values);
    return status;
}

ISOBIT_LOCAL void isobit_note_stop(const isobit_host *host, uint32_t site, uint64_t first, uint64_t second) {
    uint64_t *stop = ((isobit_reporter *)host)->stop;
    if (__atomic_exchange_n(stop, 1, __ATOMIC_RELAXED) == 0) stop[1] = site, stop[2] = first, stop[3] = second;
}

/* Writes at most 32 bytes, and gives the length. A float gets the fewest digits that read back. */
ISOBIT_LOCAL int isobit_show(char *text, int kind, uint64_t bits) {
    if (kind == 0) return snprintf(text, 32, "%llu", (unsigned long long)bits);
    if (kind > 0) return snprintf(text, 32, "%lld", (long long)((int64_t)(bits << (64 - kind)) >> (64 - kind)));
    const uint32_t low_bits = (uint32_t)bits;
    float narrow;
    double value;
    memcpy(&narrow, &low_bits, sizeof narrow), memcpy(&value, &bits, sizeof value);
    if (kind == -32) value = narrow;
    for (int digits = 6;; digits++) {
        const int length = snprintf(text, 32, "%.*g", digits, value);
        if (digits == 17 || (kind == -32 ? strtof(text, 0) == narrow : strtod(text, 0) == value)) return length;
    }
}

ISOBIT_LOCAL int32_t isobit_report(const isobit_site *sites, const uint64_t stop[4], isobit_error *error) {
    if (stop[1] == UINT32_MAX) {
        return isobit_refuse(error, ISOBIT_STOPPED, "there is not enough memory for the kernel's working buffers");
    }
    if (!error) return ISOBIT_STOPPED;
    const isobit_site *site = &sites[stop[1]];
    char *end = error->message;
    for (const char *at = site->text; *at && end < error->message + sizeof error->message - 32; at++) {
        if (*at == 1 || *at == 2) {
            end += isobit_show(end, site->kinds[*at - 1], stop[1 + *at]);
        } else if (*at == 3) {
            const uint64_t largest = UINT64_MAX >> (64 - at[3]), size = stop[1 + at[1]] >> (at[2] - 1) & largest;
            end += snprintf(end, 32, "%llu%s", (unsigned long long)size, size == largest ? " or more" : "");
            at += 3;
        } else if (*at == 4) {
            if (isobit_show(end, site->kinds[0], stop[2]) && *end != '-') break;
        } else {
            *end++ = *at;
        }
    }
    *end = 0, error->line = site->line;
    return ISOBIT_STOPPED;
}

ISOBIT_LOCAL uint64_t isobit_slot(const void *value, size_t bytes) {
    uint64_t slot = 0;
    memcpy(&slot, value, bytes);
    return slot;
}

/* Of numbers that are not negative. They saturate. */
ISOBIT_LOCAL int64_t isobit_sum(int64_t a, int64_t b) { return a + b < ISOBIT_FARTHEST ? a + b : ISOBIT_FARTHEST; }
ISOBIT_LOCAL int64_t isobit_product(int64_t a, int64_t b) {
    return b && a > ISOBIT_FARTHEST / b ? ISOBIT_FARTHEST : a * b;
}

/* If the size is still negative and the declared length depends on it, sets it to the least for which that length
   reaches the actual one. */
#define ISOBIT_SOLVE(size, declared, actual)                                    \
    if ((size) < 0) {                                                           \
        int64_t low = 0, high = ISOBIT_LONGEST_AXIS;                            \
        const int64_t shortest = ((size) = low, declared);                      \
        const int64_t longest = ((size) = high, declared);                      \
        while ((size) = (low + high) / 2, low < high) {                         \
            if ((declared) < (actual)) low = (size) + 1; else high = (size);    \
        }                                                                       \
        if (shortest == longest) (size) = -1;                                   \
    }

ISOBIT_LOCAL int32_t isobit_check_shapes(const isobit_operand *arrays, int count, isobit_error *error) {
    for (const isobit_operand *array = arrays; array < arrays + count; array++) {
        if (!array->given) return isobit_refuse(error, ISOBIT_WRONG_CALL, "`%s` is null", array->name);
        for (int axis = 0; axis < array->rank; axis++) {
            if ((uint64_t)array->given->shape[axis] <= (uint64_t)ISOBIT_LONGEST_AXIS) continue;
            return isobit_refuse(error, ISOBIT_WRONG_CALL, "axis %d of `%s` has size %lld, outside 0 to 2**48", axis,
                                 array->name, (long long)array->given->shape[axis]);
        }
    }
    return 0;
}

ISOBIT_LOCAL int32_t isobit_check_size(const isobit_operand *array, int axis, int64_t size, const char *spelt,
                                       isobit_error *error) {
    if (array->given->shape[axis] == size) return 0;
    return isobit_refuse(error, ISOBIT_WRONG_CALL, "axis %d of `%s` has size %lld, but must have size %s%lld", axis,
                         array->name, (long long)array->given->shape[axis], spelt, (long long)size);
}

/* Lays out a result in row-major order. */
ISOBIT_LOCAL int32_t isobit_size(isobit_array *result, const isobit_operand *kind, const uint64_t *sizes,
                                 isobit_error *error) {
    if (!result) return isobit_refuse(error, ISOBIT_WRONG_CALL, "`%s` is null", kind->name);
    int64_t stride = kind->bytes;
    for (int axis = kind->rank; axis-- > 0; stride = isobit_product(stride, (int64_t)sizes[axis])) {
        result->shape[axis] = (int64_t)sizes[axis], result->strides[axis] = stride;
    }
    return stride < ISOBIT_FARTHEST ? 0 : isobit_refuse(error, ISOBIT_STOPPED, "`%s` is too large", kind->name);
}

ISOBIT_LOCAL int64_t isobit_count(const isobit_operand *array) {
    int64_t count = 1;
    for (int axis = 0; axis < array->rank; axis++) count = isobit_product(count, array->given->shape[axis]);
    return count;
}

/* The address of the element with this number in row-major order. */
ISOBIT_LOCAL uintptr_t isobit_address(const isobit_operand *array, int64_t number) {
    uintptr_t address = (uintptr_t)array->given->data;
    for (int axis = array->rank; axis-- > 0; number /= array->given->shape[axis]) {
        address += (uintptr_t)(number % array->given->shape[axis] * array->given->strides[axis]);
    }
    return address;
}

ISOBIT_LOCAL int64_t isobit_step(const isobit_operand *array, int axis) {
    const int64_t stride = array->given->shape[axis] > 1 ? array->given->strides[axis] : 0;
    return stride < -ISOBIT_FARTHEST || stride > ISOBIT_FARTHEST ? ISOBIT_FARTHEST : stride < 0 ? -stride : stride;
}

typedef struct {
    uintptr_t low, high;
} isobit_span;

ISOBIT_LOCAL isobit_span isobit_span_of(const isobit_operand *array) {
    isobit_span span = {(uintptr_t)array->given->data, (uintptr_t)array->given->data + array->bytes};
    for (int axis = 0; axis < array->rank; axis++) {
        const int64_t reach = isobit_product(isobit_step(array, axis), array->given->shape[axis] - 1);
        if (array->given->strides[axis] < 0) span.low -= reach; else span.high += reach;
    }
    return span;
}

ISOBIT_LOCAL bool isobit_may_meet(const isobit_operand *first, const isobit_operand *second) {
    if (!isobit_count(first) || !isobit_count(second)) return false;
    const isobit_span a = isobit_span_of(first), b = isobit_span_of(second);
    return a.low < b.high && b.low < a.high;
}

/* Whether each axis steps over all that the shorter steps reach, so that no two elements can share a place. */
ISOBIT_LOCAL bool isobit_is_nested(const isobit_operand *array) {
    for (int axis = 0; axis < array->rank; axis++) {
        int64_t step = isobit_step(array, axis), inner = array->bytes;
        for (int other = 0; other < array->rank; other++) {
            if (other == axis || isobit_step(array, other) > step) continue;
            inner = isobit_sum(inner, isobit_product(isobit_step(array, other), array->given->shape[other] - 1));
        }
        if (array->given->shape[axis] > 1 && step < inner) return false;
    }
    return true;
}

/* Whether a byte of `written` belongs to another of its elements, or to `other`. Interleaved arrays are rare, and only
   a visit to each element tells. With no memory for that, the answer is yes. */
ISOBIT_LOCAL bool isobit_collides(const isobit_operand *written, const isobit_operand *other) {
    const isobit_span span = isobit_span_of(written);
    unsigned char *seen = (unsigned char *)calloc((span.high - span.low) / 8 + 1, 1);
    bool collides = !seen;
    for (int pass = 0; pass < (other ? 2 : 1); pass++) {
        const isobit_operand *array = pass ? other : written;
        for (int64_t number = 0, count = isobit_count(array); number < count && !collides; number++) {
            const uintptr_t first = isobit_address(array, number) - span.low;
            for (uintptr_t at = first; at != first + array->bytes; at++) {
                if (at >= span.high - span.low) continue;
                collides |= seen[at / 8] >> at % 8 & 1;
                seen[at / 8] |= (unsigned char)(!pass << at % 8);
            }
        }
    }
    free(seen);
    return collides;
}

ISOBIT_LOCAL bool isobit_is_aligned(const isobit_operand *array) {
    uintptr_t places = (uintptr_t)array->given->data;
    for (int axis = 0; axis < array->rank; axis++) places |= (uintptr_t)isobit_step(array, axis);
    return !isobit_count(array) || places % array->bytes == 0;
}

/* Fills in `data` and `strides`, if no two written elements share a place. */
ISOBIT_LOCAL int32_t isobit_check_memory(isobit_operand *arrays, int count, isobit_error *error) {
    for (isobit_operand *array = arrays; array < arrays + count; array++) {
        const isobit_array *given = array->given;
        const bool is_empty = !isobit_count(array);
        array->data = (char *)given->data;
        for (int axis = 0; axis < array->rank; axis++) {
            array->strides[axis] = is_empty || given->shape[axis] == 1 ? 1 : given->strides[axis] / array->bytes;
        }
        if (is_empty) continue;
        const isobit_span span = isobit_span_of(array);
        if (!given->data || span.high - span.low >= (uintptr_t)ISOBIT_FARTHEST || span.high < span.low) {
            return isobit_refuse(error, ISOBIT_WRONG_CALL, "`%s` has no data, or strides that no memory can have",
                                 array->name);
        }
        if (array->is_written && !isobit_is_nested(array) && isobit_collides(array, 0)) {
            return isobit_refuse(error, ISOBIT_WRONG_CALL, "`%s` is written, but overlaps itself", array->name);
        }
        for (const isobit_operand *other = arrays; other < array && array->is_written; other++) {
            if (!other->is_written || !isobit_may_meet(array, other) || !isobit_collides(array, other)) continue;
            return isobit_refuse(error, ISOBIT_WRONG_CALL, "`%s` and `%s` are both written, but overlap", other->name,
                                 array->name);
        }
    }
    return 0;
}

/* Whether each array's last axis has a stride of one element. */
ISOBIT_LOCAL bool isobit_are_rows(const isobit_operand *arrays, int count) {
    for (const isobit_operand *array = arrays; array < arrays + count; array++) {
        if (array->strides[array->rank - 1] != 1) return false;
    }
    return true;
}
