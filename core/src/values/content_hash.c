/* Hashes of content: for memo keys, and for a journal to know its data. Journals keep them, so they
 * must never change. They are no defence against forgery. */
#include "data/deferred.h"
#include "values/value.h"

#include <string.h>
#include <toise/data.h>
#include <toise/part.h>
#include <toise/random.h>

static uint64_t hash_string(const char *string, uint64_t seed)
{
    return toise_hash_bytes(string, strlen(string), seed);
}

static uint64_t hash_matrix(toise_matrix matrix, uint64_t hash)
{
    hash = toise_mix(hash, (uint64_t)matrix.columns);
    for (int64_t i = 0; i < matrix.rows; i++) {
        hash =
            toise_hash_bytes(toise_row(matrix, i), (size_t)matrix.columns * sizeof(double), hash);
    }
    return hash;
}

static uint64_t hash_part(const toise_part *part, uint64_t hash)
{
    const toise_plugin *plugin = toise_part_plugin(part);
    hash = hash_string(plugin->name, hash_string(plugin->kind, hash));
    /* Two parts written in Lua may have one name. */
    if (plugin->flags & TOISE_SERIAL) {
        hash = toise_mix(hash, (uintptr_t)plugin);
    }
    return toise_value_hash(toise_map_value(toise_part_options(part)), hash);
}

uint64_t toise_value_hash(toise_value value, uint64_t seed)
{
    uint64_t hash = toise_mix(seed, value.type);
    switch (value.type) {
    case TOISE_NIL:
        return hash;
    case TOISE_BOOLEAN:
        return toise_mix(hash, value.boolean);
    case TOISE_NUMBER:
        return toise_hash_bytes(&value.number, sizeof value.number, hash);
    case TOISE_STRING:
        return hash_string(value.string, hash);
    case TOISE_ARRAY:
        return deferred(value.array) ? hash_deferred(value.array, hash)
                                     : hash_matrix(value.array->matrix, hash);
    case TOISE_PART:
        return hash_part(value.part, hash);
    case TOISE_LIST:
        for (int64_t i = 0; i < toise_list_count(value.list); i++) {
            hash = toise_value_hash(toise_list_get(value.list, i), hash);
        }
        return toise_mix(hash, (uint64_t)toise_list_count(value.list));
    case TOISE_MAP:
        break;
    }
    /* A sum, so that the order of the keys does not count. */
    uint64_t entries = 0;
    for (int64_t i = 0; i < toise_map_count(value.map); i++) {
        entries += toise_value_hash(toise_map_at(value.map, i),
                                    hash_string(toise_map_key(value.map, i), hash));
    }
    return toise_mix(hash, entries);
}

static uint64_t hash_pairs(toise_pairs pairs, uint64_t seed)
{
    return toise_hash_bytes(pairs.rows, (size_t)pairs.count * 2 * sizeof(int64_t), seed);
}

uint64_t toise_data_hash(const toise_data *data, uint64_t seed)
{
    const size_t code_bytes = (size_t)data->x.rows * sizeof(int32_t);
    uint64_t hash = toise_value_hash(toise_array_value(data->array), seed);
    hash = toise_hash_bytes(data->labels, data->labels ? code_bytes : 0, hash);
    hash = toise_value_hash(toise_list_value(data->classes), hash);
    hash = toise_hash_bytes(data->groups, data->groups ? code_bytes : 0, hash);
    hash = hash_pairs(data->dissimilar, hash_pairs(data->similar, hash));
    /* Journals keep these hashes, so what a data set lacks must not change its own. */
    const size_t number_bytes = (size_t)data->x.rows * sizeof(double);
    if (data->targets) {
        hash = toise_hash_bytes(data->targets, number_bytes, hash);
    }
    if (data->triplets.count > 0) {
        const size_t triplet_bytes = (size_t)data->triplets.count * 3 * sizeof(int64_t);
        hash = toise_hash_bytes(data->triplets.rows, triplet_bytes, hash);
    }
    /* The names tell these from each other, and from targets with the same numbers. */
    if (data->weights) {
        hash = toise_hash_bytes(data->weights, number_bytes, hash_string("weights", hash));
    }
    if (data->times) {
        hash = toise_hash_bytes(data->times, number_bytes, hash_string("times", hash));
    }
    if (data->column_types) {
        const size_t type_bytes = (size_t)data->x.columns * sizeof *data->column_types;
        hash = toise_hash_bytes(data->column_types, type_bytes, hash_string("column_types", hash));
    }
    if (data->document_count > 0) {
        const size_t grade_bytes = data->grades ? (size_t)data->similar.count * sizeof(double) : 0;
        hash = toise_mix(hash_string("documents", hash), (uint64_t)data->document_count);
        hash = toise_hash_bytes(data->grades, grade_bytes, hash);
    }
    return hash;
}
