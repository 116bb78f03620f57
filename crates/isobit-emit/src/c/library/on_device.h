#define ISOBIT_IN_DEFAULT_MODES(statement) \
    {                                      \
        const isobit_default_modes modes;  \
        statement;                         \
    }

/* On a device nothing is copied, so what would need a copy is refused. */
ISOBIT_LOCAL int32_t isobit_check_apart(const isobit_operand *arrays, int count, isobit_error *error) {
    for (const isobit_operand *array = arrays; array < arrays + count; array++) {
        if (!isobit_is_aligned(array)) {
            return isobit_refuse(error, ISOBIT_WRONG_CALL, "`%s` is not aligned", array->name);
        }
        for (const isobit_operand *other = arrays; other < arrays + count && !array->is_written; other++) {
            if (!other->is_written || !isobit_may_meet(other, array) || !isobit_collides(other, array)) continue;
            return isobit_refuse(error, ISOBIT_WRONG_CALL, "`%s` overlaps `%s`, which is written", array->name,
                                 other->name);
        }
    }
    return 0;
}

/* From the host program's status. */
ISOBIT_LOCAL int32_t isobit_conclude(int status, const isobit_site *sites, const uint64_t stop[4],
                                     isobit_error *error) {
    if (status == ISOBIT_UNAVAILABLE && stop[1]) {
        return isobit_refuse(error, status, "the device's runtime failed with error %d", (int)stop[1]);
    }
    if (status == ISOBIT_UNAVAILABLE) {
        return isobit_refuse(error, status, "the device, under this build's flags, would not keep the bits");
    }
    return status ? isobit_report(sites, stop, error) : 0;
}
