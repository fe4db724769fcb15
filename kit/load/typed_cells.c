/* Turns the cells of dates, quantities, large categories and text into numbers, and reads each
 * row's weight and time. */
#include "cells/dates.h"
#include "cells/labels.h"
#include "cells/quantities.h"
#include "load/builder.h"

#include <toise/texts.h>
#include <toise/vector.h>

static toise_status refuse_cell(toise_context *context, const toise_block *block, int64_t row,
                                int64_t column, const char *fault)
{
    return TOISE_FAIL(context, TOISE_INVALID, "%s: %s %s",
                      name_cell(block->reading, block->lines[row], column).text,
                      quote_cell(table_text(block, row, column)).text, fault);
}

/* The table is in memory and the cell is a number, not a text that reads as one. */
static bool read_typed_number(const table *file, toise_cell cell, double *number)
{
    return file->slots == &memory_format && !cell.verbatim && toise_read_number(cell, '.', number);
}

static toise_status read_date(toise_context *context, const table *file, const toise_block *block,
                              int64_t row, int64_t column, double *seconds)
{
    const toise_cell cell = table_text(block, row, column);
    if (read_typed_number(file, cell, seconds)) {
        return TOISE_OK;
    }
    /* What pandas writes for a gap, and how a last row of sums starts. */
    static const char *const no_dates[] = {"nat", "total", "totals", "grand total", "sum", NULL};
    written_date date;
    if (!scan_date(cell, &date) && !scan_date_digits(cell, &date)) {
        *seconds = NAN;
        if (toise_is_missing(cell) || is_among(cell, no_dates)) {
            return TOISE_OK;
        }
        return TOISE_FAIL(
            context, TOISE_INVALID, "%s: %s is not a date or a time: correct it%s",
            name_cell(block->reading, block->lines[row], column).text, quote_cell(cell).text,
            unless_query(block->reading,
                         ", or name the column in `categorical`, `text` or `ignore`"));
    }
    char order = file->styles[column];
    if (order == NO_STYLE && needs_order(&date) && !date.has_dots) {
        return refuse_cell(context, block, row, column,
                           "may have its day or its month first: set `day_first` to true or false");
    }
    if (order == NO_STYLE) {
        order = evident_order(&date);
    }
    *seconds = date_seconds(&date, order);
    if (!isnan(*seconds)) {
        return TOISE_OK;
    }
    if (evident_order(&date) && evident_order(&date) != order) {
        return refuse_cell(context, block, row, column,
                           order == DAY_FIRST ? "does not exist, as the column has its days first: "
                                                "correct it, or set `day_first` to false"
                                              : "does not exist, as the column has its months "
                                                "first: correct it, or set `day_first` to true");
    }
    return refuse_cell(context, block, row, column, "is a date or a time that does not exist");
}

/* Leaves the unit in `found`. */
static toise_status read_quantity(toise_context *context, const table *file,
                                  const toise_block *block, int64_t row, int64_t column,
                                  quantity *found, double *number)
{
    const toise_cell cell = table_text(block, row, column);
    if (!scan_quantity(cell, found) || read_typed_number(file, cell, number)) {
        return read_numeric_cell(context, block, row, column, cell, number);
    }
    const char mark =
        (char)(file->styles[column] == NO_STYLE ? block->decimal : file->styles[column]);
    if (mark == MARK_IN_DOUBT && needs_mark(found)) {
        return refuse_cell(
            context, block, row, column,
            "may have decimals or grouped thousands: set `decimal` to \".\" or \",\"");
    }
    *number = mark == ',' ? found->with_comma : found->with_point;
    /* A query may come from another country than the training file did. */
    if (isnan(*number) && (mark == MARK_IN_DOUBT || file->reading.like)) {
        *number = fmax(found->with_point, found->with_comma);
    }
    return isnan(*number) ? refuse_cell(context, block, row, column,
                                        "has another decimal mark than its column: correct it, or "
                                        "set `decimal`")
                          : TOISE_OK;
}

toise_status read_target(toise_context *context, const builder *rows, const toise_block *block,
                         int64_t row, double *target)
{
    const table *file = label_table(rows->batches);
    const toise_cell cell = table_text(block, row, file->label);
    /* A schema says nothing of a file of labels, or of Python's y, so a query may have quantities
     * there too. */
    const toise_map *schema = rows->batches->file->reading.like;
    const bool is_unknown = schema && (rows->batches->label_file || !schema_label_name(schema));
    if (file->styles[file->label] == NO_STYLE && !is_unknown) {
        return read_numeric_cell(context, block, row, file->label, cell, target);
    }
    return read_quantity(context, file, block, row, file->label, &(quantity){0}, target);
}

/* A spreadsheet that loses a cell's format writes 45% as 0.45. */
static toise_status warn_of_share(toise_context *context, builder *rows, const toise_block *block,
                                  int64_t row, table_input *input, double number)
{
    if (input->warned || number == 0 || fabs(number) >= 1 ||
        toise_map_find(input->units, "%") < 0) {
        return TOISE_OK;
    }
    input->warned = true;
    return add_warning(
        context, rows->warnings,
        "%s: %g has no %% sign in a column of percentages, and is read as %g%%, not as %g%%",
        name_cell(block->reading, block->lines[row], input->column).text, number, number,
        100 * number);
}

static toise_status put_quantity(toise_context *context, builder *rows, const toise_block *block,
                                 int64_t row, table_input *input)
{
    const toise_cell cell = table_text(block, row, input->column);
    const toise_matrix features =
        toise_columns(toise_rows(block->numbers, row, 1), input->feature, input_width(input));
    quantity found;
    double number = NAN;
    /* A unit alone has lost its number. */
    if (!scan_unit(cell, found.unit) || toise_map_find(input->units, found.unit) < 0) {
        TOISE_TRY(read_quantity(context, rows->batches->file, block, row, input->column, &found,
                                &number));
    }
    toise_fill(features, isfinite(number) ? 0 : NAN);
    features.data[0] = number;
    if (!isfinite(number)) {
        return TOISE_OK;
    }
    if (!*found.unit) {
        return warn_of_share(context, rows, block, row, input, number);
    }
    const int64_t unit = toise_map_find(input->units, found.unit);
    if (unit >= 0 && features.columns > 1) {
        features.data[1 + unit] = 1;
    } else if (unit < 0 && !input->warned) {
        input->warned = true;
        return add_warning(context, rows->warnings,
                           "%s: the unit of %s was not in the training data; such numbers are "
                           "not converted",
                           name_cell(block->reading, block->lines[row], input->column).text,
                           quote_cell(cell).text);
    }
    return TOISE_OK;
}

/* The data set keeps the level's name, so that it can be saved. A model does not. */
static toise_status hash_level(toise_context *context, toise_texts *names, toise_cell cell,
                               bool keeps_na, double *hash)
{
    /* A query may have 7.0 or ? where the training table had "7" or "?". So quotes count only
     * around a word, such as NA. */
    keeps_na |= cell.verbatim;
    cell.verbatim = false;
    if (is_missing_level(cell, keeps_na)) {
        *hash = NAN;
        return TOISE_OK;
    }
    label_room room;
    const char *name;
    TOISE_TRY(label_text(context, cell, NULL, &room, &name));
    return toise_texts_add(context, names, name, strlen(name), hash);
}

static toise_status put_cell(toise_context *context, builder *rows, const toise_block *block,
                             int64_t row, table_input *input)
{
    const table *file = rows->batches->file;
    const toise_cell cell = toise_without_blanks(table_text(block, row, input->column));
    double *number = toise_row(block->numbers, row) + input->feature;
    switch (file->roles[input->column]) {
    case ROLE_DATE:
        return read_date(context, file, block, row, input->column, number);
    case ROLE_QUANTITY:
        return put_quantity(context, rows, block, row, input);
    case ROLE_HASHED:
        return hash_level(context, rows->texts, cell, file->keeps_na[input->column], number);
    default:
        /* A missing text is the empty text, and no gap. */
        return toise_texts_add(context, rows->texts, cell.text,
                               is_missing_level(cell, false) ? 0 : (size_t)cell.length, number);
    }
}

toise_status put_typed_cells(toise_context *context, builder *rows, const toise_block *block,
                             table_input *input)
{
    for (int64_t i = 0; i < block->count; i++) {
        TOISE_TRY(put_cell(context, rows, block, i, input));
    }
    return TOISE_OK;
}

/* ---- Weights and times ---- */

/* A row without a weight or a time is dropped or refused if an option names the column. Otherwise
 * the row stays: it gets a neighbour's time, and no weights are used. */
static toise_status settle_gap(toise_context *context, builder *rows, const toise_block *block,
                               int64_t row, int64_t column, const char *option)
{
    if (!names_column(rows->batches->file, option)) {
        return TOISE_OK;
    }
    if (rows->batches->missing == MISSING_DROP) {
        rows->labels[rows->count + row] = DROPPED;
        return TOISE_OK;
    }
    return TOISE_FAIL(context, TOISE_INVALID,
                      "%s: the %s is missing or infinite: fill it in, or set `missing` to \"drop\"",
                      name_cell(block->reading, block->lines[row], column).text, option);
}

toise_status put_weights(toise_context *context, builder *rows, const toise_block *block)
{
    const int64_t column = rows->batches->file->weight;
    for (int64_t i = 0; i < block->count; i++) {
        double *weight = &rows->weights[rows->count + i];
        TOISE_TRY(
            read_numeric_cell(context, block, i, column, table_text(block, i, column), weight));
        if (!isfinite(*weight)) {
            TOISE_TRY(settle_gap(context, rows, block, i, column, "weight"));
        } else if (*weight < 0) {
            return refuse_cell(context, block, i, column, "is negative, which no weight may be");
        }
    }
    return TOISE_OK;
}

toise_status put_times(toise_context *context, builder *rows, const toise_block *block)
{
    const table *file = rows->batches->file;
    const table_input *input = find_input(file, file->time);
    const char role = file->roles[file->time];
    const bool is_in_rows =
        !rows->batches->kept && (role == ROLE_NUMBER || role == ROLE_DATE || role == ROLE_QUANTITY);
    for (int64_t i = 0; i < block->count; i++) {
        double *time = &rows->times[rows->count + i];
        if (input && is_in_rows) {
            *time = toise_row(block->numbers, i)[input->feature];
        } else if (!toise_read_number(table_text(block, i, file->time), block->decimal, time)) {
            TOISE_TRY(read_date(context, file, block, i, file->time, time));
        }
        if (!isfinite(*time)) {
            TOISE_TRY(settle_gap(context, rows, block, i, file->time, "time"));
        }
    }
    return TOISE_OK;
}

/* A row without a time takes that of the row before it, or the first that there is. Returns false
 * if there is none. */
static bool fill_times(int64_t count, double *times)
{
    int64_t first = 0;
    while (first < count && !isfinite(times[first])) {
        first++;
    }
    for (int64_t i = 0; i < count && first < count; i++) {
        if (!isfinite(times[i])) {
            times[i] = times[i < first ? first : i - 1];
        }
    }
    return first < count;
}

toise_status describe_weights_and_times(toise_context *context, const builder *rows,
                                        toise_data *description)
{
    const table *file = rows->batches->file;
    if (file->time >= 0 && fill_times(rows->count, rows->times)) {
        description->times = rows->times;
    }
    if (file->weight < 0 || !toise_is_finite(toise_view(rows->weights, 1, rows->count))) {
        return TOISE_OK;
    }
    description->weights = rows->weights;
    if (file->reading.whole && names_column(file, "weight") &&
        toise_sum(context, rows->count, rows->weights) == 0) {
        return TOISE_FAIL(context, TOISE_INVALID, "the weights in %s are all zero",
                          name_column(&file->reading, file->weight).text);
    }
    return TOISE_OK;
}
