/* A tree of values in an archive: model.json, and a .npy for each array.
 *
 * What JSON cannot hold is an object of one key: {"$array": "name"}, {"$number": "nan"} (or "inf",
 * "-inf"), {"$bytes": "hexadecimal"} for text that is not UTF-8, and {"$map": [key, value, ...]}
 * for a map with such a key, or with one that starts with $. */
#ifndef NUMPY_TREE_H
#define NUMPY_TREE_H

#include "npy.h"

#include <jansson.h>
#include <locale.h>

#define TREE_MEMBER "model.json"
#define TREE_ARRAY "$array"
#define TREE_NUMBER "$number"
#define TREE_BYTES "$bytes"
#define TREE_MAP "$map"
#define TREE_HEXADECIMAL "0123456789abcdef"

/* Jansson's numbers follow the thread's locale, so it runs between these two calls. */
static inline locale_t enter_c_locale(void)
{
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return plain ? uselocale(plain) : (locale_t)0;
}

static inline void leave_c_locale(locale_t before)
{
    if (before) {
        freelocale(uselocale(before));
    }
}

#endif
