#include "model/columns.h"

#include <string.h>
#include <toise/random.h>
#include <toise/texts.h>

static const char *name_at(const toise_list *names, int64_t position)
{
    const toise_value name = toise_list_get(names, position);
    return name.type == TOISE_STRING && *name.string ? name.string : NULL;
}

static const toise_list *list_in(toise_value value)
{
    return value.type == TOISE_LIST ? value.list : NULL;
}

/* False if the schema, which may come from a file, does not describe the origin's inputs. */
static bool read_schema(const model_origin *origin, table_columns *columns)
{
    const toise_value roles = toise_map_get(origin->schema, "roles");
    const toise_list *names = list_in(toise_map_get(origin->schema, "names"));
    const toise_list *levels = list_in(toise_map_get(origin->schema, "levels"));
    int64_t inputs = 0;
    int64_t categories = 0;
    for (int64_t j = 0; roles.type == TOISE_STRING && roles.string[j]; j++) {
        const bool is_category = roles.string[j] == 'c';
        int64_t width = strchr("nHDT", roles.string[j]) != NULL;
        if (is_category) {
            width = toise_list_count(list_in(toise_list_get(levels, categories++)));
        }
        if (roles.string[j] == 'Q') {
            /* A number, and an indicator for each of its units if it has several. */
            const int64_t units = toise_list_count(list_in(toise_list_get(levels, categories++)));
            width = units > 1 ? 1 + units : 1;
        }
        if (inputs + width > origin->inputs) {
            return false;
        }
        if (width > 0) {
            columns->items[columns->count++] = (table_column){
                inputs, width, is_category, j, name_at(names, j), TOISE_COLUMN_NUMBER};
        }
        inputs += width;
    }
    return inputs == origin->inputs;
}

toise_status find_columns(toise_context *context, const model_origin *origin,
                          table_columns *columns)
{
    columns->count = 0;
    TOISE_SCRATCH(context, columns->items, origin->inputs);
    if (!read_schema(origin, columns)) {
        columns->count = origin->inputs;
        for (int64_t j = 0; j < origin->inputs; j++) {
            columns->items[j] =
                (table_column){j, 1, false, j, name_at(origin->features, j), TOISE_COLUMN_NUMBER};
        }
    }
    return TOISE_OK;
}

void set_column_types(const toise_column_type *types, table_columns *columns)
{
    for (int64_t j = 0; j < columns->count; j++) {
        table_column *column = &columns->items[j];
        column->type = type_of(types, column->first);
        column->is_category |= is_hashed(column->type);
    }
}

static double value_in(table_column column, const double *row)
{
    if (column.type == TOISE_COLUMN_TEXT && row[column.first] == toise_cell_hash("", 0)) {
        return INFINITY;
    }
    if (!column.is_category || is_hashed(column.type)) {
        return isnan(row[column.first]) ? INFINITY : row[column.first];
    }
    for (int64_t level = 0; level < column.width; level++) {
        if (row[column.first + level] == 1) {
            return (double)level;
        }
    }
    return INFINITY;
}

void sort_column(table_column column, toise_matrix x, int64_t count, const int64_t *rows,
                 toise_keyed_row *cells)
{
    for (int64_t i = 0; i < count; i++) {
        cells[i] = (toise_keyed_row){value_in(column, toise_row(x, rows[i])), i};
    }
    toise_sort_rows(count, cells);
}

void draw_rows(int64_t bound, int64_t count, int64_t *rows)
{
    toise_random random = toise_random_from(0);
    for (int64_t i = 0; i < count; i++) {
        /* A random row of each stretch, since a fixed step could follow a cycle in the data. */
        const int64_t first = i * bound / count;
        const uint64_t length = (uint64_t)((i + 1) * bound / count - first);
        const uint64_t place = toise_random_bits(&random) % (uint64_t)(i + 1);
        rows[i] = rows[place];
        rows[place] = first + (int64_t)(toise_random_bits(&random) % length);
    }
}
