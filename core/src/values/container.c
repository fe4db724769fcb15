/* Lists and maps. A map is a list of keys and a list of values, and once it is large, a hash table
 * of positions in them. */
#include "values/value.h"

#include <string.h>
#include <toise/part.h>
#include <toise/random.h>

enum { LARGEST_UNHASHED = 8 };

struct toise_list {
    toise_value *items;
    int64_t count;
    int64_t capacity;
    int depth; /* Of its deepest item. */
    bool serial;
};

struct toise_map {
    toise_list keys;
    toise_list values;
    int64_t *slots; /* A position plus one, or 0 if free. */
    int64_t slot_count;
};

/* The list that holds what is inside a value, or NULL. */
static const toise_list *content_of(toise_value value)
{
    switch (value.type) {
    case TOISE_LIST:
        return value.list;
    case TOISE_MAP:
        return &value.map->values;
    case TOISE_PART:
        return &toise_part_options(value.part)->values;
    default:
        return NULL;
    }
}

bool value_is_serial(toise_value value)
{
    if (value.type == TOISE_PART) {
        return toise_part_is(value.part, TOISE_SERIAL);
    }
    return content_of(value) && content_of(value)->serial;
}

/* A stored string is an object too. All of the union's pointers have one representation. */
static const void *object_of(toise_value value)
{
    return value.type >= TOISE_STRING ? value.string : NULL;
}

/* Makes a value that the list owns. */
static toise_status adopt(toise_context *context, toise_list *list, toise_value *value)
{
    const toise_list *content = content_of(*value);
    const int depth = content ? content->depth + 1 : 0;
    if (content == list || depth >= TOISE_MAX_DEPTH) {
        return TOISE_FAIL(context, TOISE_INVALID, "values are nested more than %d deep",
                          TOISE_MAX_DEPTH);
    }
    if (value->type == TOISE_STRING) {
        const size_t bytes = strlen(value->string) + 1;
        char *copy = toise_object_new(context, (int64_t)bytes, 1, NULL);
        if (!copy) {
            return TOISE_NO_MEMORY;
        }
        value->string = memcpy(copy, value->string, bytes);
    } else {
        toise_retain(object_of(*value));
    }
    list->depth = depth > list->depth ? depth : list->depth;
    list->serial |= value_is_serial(*value);
    return TOISE_OK;
}

static void destroy_list(void *object)
{
    const toise_list *list = object;
    for (int64_t i = 0; i < list->count; i++) {
        toise_release(object_of(list->items[i]));
    }
    toise_release(list->items);
}

toise_status toise_list_new(toise_context *context, toise_list **list)
{
    *list = toise_object_new(context, 1, sizeof **list, destroy_list);
    return *list ? TOISE_OK : TOISE_NO_MEMORY;
}

toise_status toise_list_add(toise_context *context, toise_list *list, toise_value value)
{
    if (list->count == list->capacity) {
        const int64_t capacity = list->capacity > 0 ? 2 * list->capacity : 4;
        toise_value *items = toise_object_resize(context, list->items, capacity, sizeof *items);
        if (!items) {
            return TOISE_NO_MEMORY;
        }
        list->items = items;
        list->capacity = capacity;
    }
    TOISE_TRY(adopt(context, list, &value));
    list->items[list->count++] = value;
    return TOISE_OK;
}

int64_t toise_list_count(const toise_list *list)
{
    return list ? list->count : 0;
}

toise_value toise_list_get(const toise_list *list, int64_t index)
{
    return list && index >= 0 && index < list->count ? list->items[index] : toise_nil();
}

static void destroy_map(void *object)
{
    toise_map *map = object;
    destroy_list(&map->keys);
    destroy_list(&map->values);
    toise_release(map->slots);
}

toise_status toise_map_new(toise_context *context, toise_map **map)
{
    *map = toise_object_new(context, 1, sizeof **map, destroy_map);
    return *map ? TOISE_OK : TOISE_NO_MEMORY;
}

toise_status toise_map_copy(toise_context *context, const toise_map *from, toise_map **map)
{
    toise_status status = toise_map_new(context, map);
    for (int64_t i = 0; status == TOISE_OK && i < toise_map_count(from); i++) {
        status = toise_map_set(context, *map, toise_map_key(from, i), toise_map_at(from, i));
    }
    if (status != TOISE_OK) {
        toise_release(*map);
        *map = NULL;
    }
    return status;
}

/* The slot that holds a key, or the free one where it belongs. */
static int64_t *slot_of(const toise_map *map, const char *key)
{
    for (uint64_t at = toise_hash_bytes(key, strlen(key), 0);; at++) {
        int64_t *slot = &map->slots[at & (uint64_t)(map->slot_count - 1)];
        if (*slot == 0 || strcmp(map->keys.items[*slot - 1].string, key) == 0) {
            return slot;
        }
    }
}

/* Keeps the table at most half full after one more key. */
static toise_status grow_table(toise_context *context, toise_map *map)
{
    if (map->keys.count < LARGEST_UNHASHED || 2 * map->keys.count < map->slot_count) {
        return TOISE_OK;
    }
    const int64_t slot_count = 4 * map->keys.count;
    int64_t *slots = toise_object_new(context, slot_count, sizeof *slots, NULL);
    if (!slots) {
        return TOISE_NO_MEMORY;
    }
    toise_release(map->slots);
    map->slots = slots;
    map->slot_count = slot_count;
    for (int64_t i = 0; i < map->keys.count; i++) {
        *slot_of(map, map->keys.items[i].string) = i + 1;
    }
    return TOISE_OK;
}

int64_t toise_map_find(const toise_map *map, const char *key)
{
    if (map && map->slots) {
        return *slot_of(map, key) - 1;
    }
    for (int64_t i = 0; i < toise_map_count(map); i++) {
        if (strcmp(map->keys.items[i].string, key) == 0) {
            return i;
        }
    }
    return -1;
}

toise_status toise_map_set(toise_context *context, toise_map *map, const char *key,
                           toise_value value)
{
    const int64_t index = toise_map_find(map, key);
    if (index >= 0) {
        TOISE_TRY(adopt(context, &map->values, &value));
        toise_release(object_of(map->values.items[index]));
        map->values.items[index] = value;
        return TOISE_OK;
    }
    TOISE_TRY(grow_table(context, map));
    TOISE_TRY(toise_list_add(context, &map->keys, toise_string(key)));
    const toise_status status = toise_list_add(context, &map->values, value);
    if (status != TOISE_OK) {
        toise_release(map->keys.items[--map->keys.count].string);
    } else if (map->slots) {
        *slot_of(map, key) = map->keys.count;
    }
    return status;
}

toise_status toise_map_set_matrix(toise_context *context, toise_map *map, const char *key,
                                  toise_matrix matrix)
{
    toise_array *array = NULL;
    TOISE_TRY(toise_array_copy(context, matrix, &array));
    const toise_status status = toise_map_set(context, map, key, toise_array_value(array));
    toise_release(array);
    return status;
}

toise_value toise_map_get(const toise_map *map, const char *key)
{
    return toise_map_at(map, toise_map_find(map, key));
}

int64_t toise_map_count(const toise_map *map)
{
    return map ? map->keys.count : 0;
}

const char *toise_map_key(const toise_map *map, int64_t index)
{
    return toise_list_get(map ? &map->keys : NULL, index).string;
}

toise_value toise_map_at(const toise_map *map, int64_t index)
{
    return toise_list_get(map ? &map->values : NULL, index);
}
