#include "model/columns.h"

#include <string.h>
#include <toise/random.h>
#include <toise/texts.h>

enum {
    FEW_CELLS = 16,   /* So many are sorted by insertion. */
    MOST_DEALT = 512, /* So many can be dealt into buckets on the stack. */
    BUCKETS_PER_CELL = 2,
};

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

static bool precedes(table_cell a, table_cell b)
{
    return (a.value < b.value) | (!(a.value > b.value) & (a.item < b.item));
}

/* Moves to the front the cells that precede the last, and that one after them. Returns their count.
 * No branch depends on a comparison, since it would be mispredicted half the time. */
static int64_t partition(int64_t count, table_cell *cells)
{
    const table_cell pivot = cells[count - 1];
    int64_t front = 0;
    for (int64_t i = 0; i < count; i++) {
        const table_cell next = cells[i];
        cells[i] = cells[front];
        cells[front] = next;
        front += precedes(next, pivot);
    }
    return front;
}

static void sort_by_insertion(int64_t count, table_cell *cells)
{
    for (int64_t i = 1; i < count; i++) {
        const table_cell next = cells[i];
        int64_t place = i;
        for (; place > 0 && precedes(next, cells[place - 1]); place--) {
            cells[place] = cells[place - 1];
        }
        cells[place] = next;
    }
}

/* Pivots are drawn by a hash, so that no order of the cells is slow. */
static void quicksort(int64_t count, table_cell *cells)
{
    while (count > FEW_CELLS) {
        table_cell *drawn = &cells[toise_mix((uint64_t)count, 0) % (uint64_t)count];
        const table_cell pivot = *drawn;
        *drawn = cells[count - 1];
        cells[count - 1] = pivot;
        const int64_t front = partition(count, cells);
        quicksort(front, cells);
        cells += front + 1;
        count -= front + 1;
    }
    sort_by_insertion(count, cells);
}

/* Cuts the range of the values into equal buckets, and sorts the cells by bucket. Most buckets have
 * a cell or none, so little is then left to do. Gaps join the last. */
static void sort_by_buckets(int64_t count, table_cell *cells)
{
    table_cell given[MOST_DEALT];
    int32_t bucket_of[MOST_DEALT];
    int32_t starts[BUCKETS_PER_CELL * MOST_DEALT + 1] = {0};
    double least = INFINITY;
    double greatest = -INFINITY;
    for (int64_t i = 0; i < count; i++) {
        const double value = cells[i].value;
        least = value < least ? value : least;
        greatest = value > greatest && value < INFINITY ? value : greatest;
        given[i] = cells[i];
    }
    const int64_t last = BUCKETS_PER_CELL * count - 1;
    const double scale = (double)last / (greatest - least);
    if (!(scale > 0) || isinf(scale)) {
        quicksort(count, cells);
        return;
    }
    for (int64_t i = 0; i < count; i++) {
        const double place = (given[i].value - least) * scale;
        bucket_of[i] = (int32_t)(place < (double)last ? place : (double)last);
        starts[bucket_of[i]]++;
    }
    for (int64_t bucket = 0; bucket <= last; bucket++) {
        starts[bucket + 1] += starts[bucket];
    }
    for (int64_t i = count - 1; i >= 0; i--) {
        cells[--starts[bucket_of[i]]] = given[i];
    }
    for (int64_t bucket = 0; bucket <= last; bucket++) {
        if (starts[bucket + 1] - starts[bucket] > FEW_CELLS) {
            quicksort(starts[bucket + 1] - starts[bucket], cells + starts[bucket]);
        }
    }
    sort_by_insertion(count, cells);
}

void sort_cells(int64_t count, table_cell *cells)
{
    (count <= MOST_DEALT ? sort_by_buckets : quicksort)(count, cells);
}

void sort_column(table_column column, toise_matrix x, int64_t count, const int64_t *rows,
                 table_cell *cells)
{
    for (int64_t i = 0; i < count; i++) {
        cells[i] = (table_cell){value_in(column, toise_row(x, rows[i])), i};
    }
    sort_cells(count, cells);
}

int64_t end_of_ties(int64_t count, const table_cell *cells, int64_t first)
{
    int64_t end = first + 1;
    while (end < count && cells[end].value == cells[first].value) {
        end++;
    }
    return end;
}

void rank_cells(int64_t count, const table_cell *cells, double *ranks)
{
    for (int64_t first = 0, end; first < count; first = end) {
        end = end_of_ties(count, cells, first);
        for (int64_t i = first; i < end; i++) {
            ranks[cells[i].item] = (double)(first + end - 1) / 2;
        }
    }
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
