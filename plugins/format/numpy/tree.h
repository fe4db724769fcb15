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

/* Fails, saying that model.json is damaged and how. */
toise_status refuse_tree(toise_context *context, const char *problem);

/* Gives a JSON array whose second item is the text's value, with each number as the integer that
 * has the bits of its double. The text ends with a NUL. */
toise_status load_json(toise_context *context, piece text, json_t **json);

#endif
