/* A generator written in Lua. */
#include "define.h"

static void points(lua_State *L, slot_call *call)
{
    toise_generation *generation = call->arguments;
    push_handle(L, &data_type, generation->data);
    invoke(L, call, 1);
    if (!lua_istable(L, 1) && !to_handle(L, 1, &matrix_type)) {
        fail(L, "points must return a matrix with a row for each of the data's, not %s",
             describe(L, 1));
    }
    const toise_matrix given = check_matrix(L, 1);
    const int64_t rows = generation->data->x.rows;
    const bool is_list = given.rows == 1 && given.columns == rows;
    if (!is_list && given.rows != rows) {
        fail(L, "points must return a row for each of the data's %lld rows, but returned %lld rows",
             (long long)rows, (long long)given.rows);
    }
    const int64_t columns = is_list ? 1 : given.columns;
    check(L, toise_array_new(call->context, rows, columns, &generation->points));
    take_matrix(L, 1, "the points", generation->points->matrix);
}

LUA_SLOT(points, toise_generation)

const toise_generator lua_generator = {TOISE_DESCRIBE(toise_generator, "generator", NULL),
                                       .points = points_slot};
