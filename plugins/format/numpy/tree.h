/* A tree of values in an archive: model.json, and a .npy for each array.
 *
 * What JSON cannot hold is an object of one key: {"$array": "name"}, {"$number": "nan"} (or "inf",
 * "-inf"), {"$bytes": "hexadecimal"} for text that is not UTF-8, and {"$map": [key, value, ...]}
 * for a map with such a key, or with one that starts with $.
 *
 * Jansson never reads or writes a decimal point. It would take the locale's from a buffer that all
 * threads share, and it aborts if another thread has changed that. */
#ifndef NUMPY_TREE_H
#define NUMPY_TREE_H

#include "npy.h"

#include <jansson.h>

#define TREE_MEMBER "model.json"
#define TREE_ARRAY "$array"
#define TREE_NUMBER "$number"
#define TREE_BYTES "$bytes"
#define TREE_MAP "$map"
#define TREE_HEXADECIMAL "0123456789abcdef"

#endif
