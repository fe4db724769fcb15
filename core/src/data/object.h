#ifndef DATA_OBJECT_H
#define DATA_OBJECT_H

#include <toise/data.h>

/* Every toise_data that the library makes starts one of these. */
typedef struct {
    toise_data data;
    toise_extras extras;
    int64_t class_start[];
} data_object;

/* False for a program's plain copy of the struct, which has no extras and cannot be retained. */
static inline bool is_data_object(const toise_data *data)
{
    return (uintptr_t)data->class_start == (uintptr_t)data + offsetof(data_object, class_start);
}

#endif
