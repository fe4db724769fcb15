/* Matrices: ordering all the items row by row, each column (axis 1), or each row (axis 2). */
#include "binding.h"

#include <stdlib.h>

/* Item j of line i is data[i * line_step + j * item_step]. */
typedef struct {
    bool whole; /* No axis was given. */
    int64_t count;
    int64_t length;
    int64_t line_step;
    int64_t item_step;
} lines;

static lines check_lines(lua_State *L, toise_matrix a)
{
    if (lua_isnoneornil(L, 2)) {
        return (lines){true, 1, item_count(a), 0, 1};
    }
    return check_integer(L, 2, "the axis", 1, 2) == 1
               ? (lines){false, a.columns, a.rows, 1, a.columns}
               : (lines){false, a.rows, a.columns, a.columns, 1};
}

/* Of equal items the first is chosen. A NaN is chosen before any number, to agree with `max` and
 * `min`. */
static int push_extremes(lua_State *L, double sign)
{
    const toise_matrix a = check_matrix(L, 1);
    const lines along = check_lines(L, a);
    if (along.length == 0) {
        fail(L, "%s needs a matrix that is not empty", function_name(L));
    }
    int64_t *best = new_scratch(L, along.count, sizeof(int64_t));
    for (int64_t i = 0; i < along.count; i++) {
        const double *line = a.data + i * along.line_step;
        double greatest = sign * line[0];
        for (int64_t j = 1; j < along.length && !isnan(greatest); j++) {
            if (!(sign * line[j * along.item_step] <= greatest)) {
                greatest = sign * line[j * along.item_step];
                best[i] = j;
            }
        }
    }
    if (along.whole) {
        lua_pushinteger(L, best[0] + 1);
    } else {
        push_positions(L, along.count, best);
    }
    return 1;
}

static int argmax(lua_State *L, toise_context *context)
{
    return push_extremes(L, 1);
}

static int argmin(lua_State *L, toise_context *context)
{
    return push_extremes(L, -1);
}

typedef struct {
    double value;
    int64_t position;
} placed_item;

/* Rising, with NaN last, and equal items in the order that they came in. */
static int compare_items(const void *first, const void *second)
{
    const placed_item *a = first;
    const placed_item *b = second;
    if (a->value < b->value || (isnan(b->value) && !isnan(a->value))) {
        return -1;
    }
    if (a->value > b->value || (isnan(a->value) && !isnan(b->value))) {
        return 1;
    }
    return (a->position > b->position) - (a->position < b->position);
}

/* The sorted lines, end to end. */
static const placed_item *sort_lines(lua_State *L, toise_matrix a, lines along)
{
    placed_item *sorted = new_scratch(L, item_count(a), sizeof(placed_item));
    for (int64_t i = 0; i < along.count; i++) {
        placed_item *line = sorted + i * along.length;
        for (int64_t j = 0; j < along.length; j++) {
            line[j] = (placed_item){a.data[i * along.line_step + j * along.item_step], j};
        }
        qsort(line, along.length, sizeof(placed_item), compare_items);
        check(L, toise_poll(current_context(L)));
    }
    return sorted;
}

static int sort(lua_State *L, toise_context *context)
{
    const toise_matrix a = check_matrix(L, 1);
    const lines along = check_lines(L, a);
    const placed_item *sorted = sort_lines(L, a, along);
    const toise_matrix result = push_zeros(L, a.rows, a.columns);
    for (int64_t i = 0; i < along.count; i++) {
        for (int64_t j = 0; j < along.length; j++) {
            result.data[i * along.line_step + j * along.item_step] = sorted++->value;
        }
    }
    return 1;
}

static int argsort(lua_State *L, toise_context *context)
{
    const toise_matrix a = check_matrix(L, 1);
    const lines along = check_lines(L, a);
    const placed_item *sorted = sort_lines(L, a, along);
    int64_t *order = new_scratch(L, along.length, sizeof(int64_t));
    lua_newtable(L);
    for (int64_t i = 0; i < along.count; i++) {
        for (int64_t j = 0; j < along.length; j++) {
            order[j] = sorted++->position;
        }
        push_positions(L, along.length, order);
        if (!along.whole) {
            lua_rawseti(L, -2, i + 1);
        }
    }
    return 1;
}

const lua_function ordering_methods[] = {
    {"sort", sort}, {"argsort", argsort}, {"argmax", argmax}, {"argmin", argmin}, {0},
};
