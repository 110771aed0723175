#include <throng/sdk/value.h>

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <throng/sdk/error.h>
#include <throng/sdk/list.h>

static const struct {
    const char *name, *described;
    uint32_t bytes;
} TYPES[] = {
    [THRONG_ANY] = {"any", "anything", 0},
    [THRONG_BOOL] = {"bool", "true or false", 1},
    [THRONG_I32] = {"i32", "a whole number", 4},
    [THRONG_I64] = {"i64", "a whole number", 8},
    [THRONG_F32] = {"f32", "a number", 4},
    [THRONG_F64] = {"f64", "a number", 8},
    [THRONG_STR] = {"str", "text", sizeof(throng_text_t)},
    [THRONG_ENTITY] = {"entity", "an entity", 8},
};

const char *throng_type_name(throng_type_t type) {
    return type < THRONG_COUNT(TYPES) ? TYPES[type].name : "unknown";
}

const char *throng_type_described(throng_type_t type) {
    return type < THRONG_COUNT(TYPES) ? TYPES[type].described : "of an unknown type";
}

uint32_t throng_type_bytes(throng_type_t type) {
    return type < THRONG_COUNT(TYPES) ? TYPES[type].bytes : 0;
}

static throng_status_t to_integer(throng_value_t *value, throng_type_t type, throng_error_t *err) {
    if (throng_type_is_real(value->type)) {
        const double real = value->as.real;
        if (!throng_is_whole(real))
            return throng_fail(err, THRONG_E_INPUT, "%.15g %s", real,
                               floor(real) == real
                                   ? "is too large for an integer; use a smaller number"
                                   : "is not a whole number; round it, as with floor()");
        value->as.integer = (int64_t)real;
    }
    if (type == THRONG_I32 && (value->as.integer < INT32_MIN || value->as.integer > INT32_MAX))
        return throng_fail(err, THRONG_E_INPUT,
                           "%" PRId64 " does not fit in i32; declare the variable as i64",
                           value->as.integer);
    return THRONG_OK;
}

static throng_status_t to_float(throng_value_t *value, throng_error_t *err) {
    const double wide = throng_value_real(*value);
    value->as.real = (float)wide;
    if (isfinite(value->as.real) || !isfinite(wide)) return THRONG_OK;
    return throng_fail(err, THRONG_E_INPUT, "%g does not fit in f32; declare the variable as f64",
                       wide);
}

throng_status_t throng_value_convert(throng_value_t *value, throng_type_t type,
                                     throng_error_t *err) {
    if (type == THRONG_ANY) return THRONG_OK;
    if (type != value->type && !(throng_type_is_number(type) && throng_type_is_number(value->type)))
        return throng_fail(err, THRONG_E_INPUT, "this is %s; write %s",
                           throng_type_described(value->type), throng_type_described(type));
    if (type == THRONG_ENTITY && value->as.integer < 0)
        return throng_fail(err, THRONG_E_INPUT,
                           "this is the handle of a spawn, not an id; store it with throng_point");
    if (throng_type_is_integer(type)) THRONG_TRY(to_integer(value, type, err));
    if (type == THRONG_F64) value->as.real = throng_value_real(*value);
    if (type == THRONG_F32) THRONG_TRY(to_float(value, err));
    value->type = type;
    return THRONG_OK;
}

throng_value_t throng_value_load(throng_type_t type, const void *cell) {
    throng_value_t value = {.type = type};
    switch (type) {
    case THRONG_BOOL: value.as.integer = *(const uint8_t *)cell != 0; break;
    case THRONG_I32: value.as.integer = *(const int32_t *)cell; break;
    case THRONG_F32: value.as.real = *(const float *)cell; break;
    default: memcpy(&value.as, cell, throng_type_bytes(type));
    }
    return value;
}

void throng_value_store(throng_value_t value, void *cell) {
    switch (value.type) {
    case THRONG_BOOL: *(uint8_t *)cell = value.as.integer != 0; break;
    case THRONG_I32: *(int32_t *)cell = (int32_t)value.as.integer; break;
    case THRONG_F32: *(float *)cell = (float)value.as.real; break;
    default: memcpy(cell, &value.as, throng_type_bytes(value.type));
    }
}

bool throng_text_equal(throng_text_t a, throng_text_t b) {
    return a.size_bytes == b.size_bytes &&
           (!a.size_bytes || memcmp(a.data, b.data, a.size_bytes) == 0);
}

/* Inlined with a constant size, the memcpy becomes one move. */
static inline void move_cells(char *to, const char *from, size_t bytes, const uint32_t *index,
                              size_t first, size_t end, bool gather) {
    for (size_t i = first; i < end; i++)
        memcpy(to + (gather ? i : index[i]) * bytes, from + (gather ? index[i] : i) * bytes, bytes);
}

static inline void move_sized(void *to, const void *from, uint32_t bytes, const uint32_t *index,
                              uint32_t first, uint32_t end, bool gather) {
    switch (bytes) {
    case 1: move_cells(to, from, 1, index, first, end, gather); break;
    case 4: move_cells(to, from, 4, index, first, end, gather); break;
    case 8: move_cells(to, from, 8, index, first, end, gather); break;
    default: move_cells(to, from, bytes, index, first, end, gather);
    }
}

void throng_gather(void *to, const void *from, uint32_t element_bytes, const uint32_t *index,
                   uint32_t first, uint32_t end) {
    move_sized(to, from, element_bytes, index, first, end, true);
}

void throng_scatter(void *to, const void *from, uint32_t element_bytes, const uint32_t *index,
                    uint32_t first, uint32_t end) {
    move_sized(to, from, element_bytes, index, first, end, false);
}
