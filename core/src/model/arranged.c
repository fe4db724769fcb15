#include "model/arranged.h"

#include "model/model.h"

#include <inttypes.h>
#include <string.h>
#include <toise/row_source.h>

/* The abilities cannot tell this of a measure that an option has only by its name. */
static toise_status check_named_measures(toise_context *context, toise_value value,
                                         bool *take_weights)
{
    for (int64_t i = 0; value.type == TOISE_LIST && i < toise_list_count(value.list); i++) {
        TOISE_TRY(check_named_measures(context, toise_list_get(value.list, i), take_weights));
    }
    if (value.type != TOISE_PART) {
        return TOISE_OK;
    }
    for (const toise_option *option = toise_part_plugin(value.part)->options; option->name;
         option++) {
        const toise_value given = toise_map_get(toise_part_options(value.part), option->name);
        if (given.type == TOISE_STRING && option->kind && strcmp(option->kind, "measure") == 0) {
            toise_part *measure = NULL;
            TOISE_HOLD(context, measure, toise_part_from(context, "measure", given, &measure));
            *take_weights = *take_weights && toise_part_is(measure, TOISE_TAKES_WEIGHTS);
        }
        TOISE_TRY(check_named_measures(context, given, take_weights));
    }
    return TOISE_OK;
}

toise_status arrange_rows(toise_context *context, const toise_part *learner, const toise_data *data,
                          arranged_rows *rows)
{
    const toise_learner *slots = (const toise_learner *)toise_part_plugin(learner);
    *rows = (arranged_rows){.given = data, .weighty = data};
    TOISE_TRY(toise_drop_weightless(context, &rows->weighty));
    toise_arrangement own = {.size = sizeof own, .data = rows->weighty};
    bool arranges = slots->arrange && toise_learner_can(learner, TOISE_CAN_TAKE_WEIGHTS);
    if (arranges) {
        TOISE_TRY(check_named_measures(context, toise_part_value(learner), &arranges));
    }
    if (arranges) {
        TOISE_TRY(slots->arrange(toise_part_self(learner), context, &own));
    }
    rows->fitted = own.data;
    if (!own.positions && own.data->x.rows == data->x.rows) {
        return TOISE_OK;
    }
    int64_t *positions = NULL;
    TOISE_SCRATCH(context, positions, data->x.rows);
    for (int64_t i = 0, next = 0; i < data->x.rows; i++) {
        positions[i] = -1;
        if (toise_row_weight(data, i) > 0) {
            positions[i] = own.positions ? own.positions[next] : next;
            next++;
            if (positions[i] < 0 || positions[i] >= own.data->x.rows) {
                return TOISE_FAIL(context, TOISE_BAD_PLUGIN, "%s arranges a row out of its data",
                                  slots->name);
            }
        }
    }
    rows->positions = positions;
    return TOISE_OK;
}

/* ---- Left-out predictions ---- */

/* The model has not seen a row of weight 0, so its own prediction is a left-out one. */
static toise_status predict_weightless(toise_context *context, const arranged_rows *rows,
                                       const toise_model *model, toise_matrix *predicted)
{
    int64_t *weightless = NULL;
    int64_t count = 0;
    TOISE_SCRATCH(context, weightless, rows->given->x.rows);
    for (int64_t i = 0; i < rows->given->x.rows; i++) {
        if (rows->positions[i] < 0) {
            weightless[count++] = i;
        }
    }
    if (count == 0) {
        return TOISE_OK;
    }
    toise_array *x = NULL;
    TOISE_HOLD(context, x, toise_array_pick(context, rows->given->array, count, weightless, &x));
    TOISE_HOLD(context, x, toise_array_dense(context, x, &x));
    const int64_t classes = rows->fitted->class_count;
    TOISE_TRY(toise_scratch_matrix(context, count, classes > 0 ? classes : 1, predicted));
    return classes > 0 ? toise_probabilities(context, model, x->matrix, *predicted)
                       : toise_predict_numbers(context, model, x->matrix, predicted->data);
}

/* If `left_out` has room for them, the classes that weigh nothing get a column of zeros. */
static toise_status restore_left_out(toise_context *context, const arranged_rows *rows,
                                     const toise_model *model, toise_matrix of_fitted,
                                     toise_matrix left_out)
{
    toise_matrix of_weightless = {0};
    int64_t *columns = NULL;
    TOISE_TRY(predict_weightless(context, rows, model, &of_weightless));
    TOISE_SCRATCH(context, columns, of_fitted.columns);
    for (int64_t k = 0, next = 0; k < left_out.columns && next < of_fitted.columns; k++) {
        if (left_out.columns == of_fitted.columns || toise_class_weight(rows->given, k) > 0) {
            columns[next++] = k;
        }
    }
    toise_fill(left_out, 0);
    for (int64_t i = 0, next = 0; i < left_out.rows; i++) {
        const double *own = rows->positions[i] >= 0 ? toise_row(of_fitted, rows->positions[i])
                                                    : toise_row(of_weightless, next++);
        for (int64_t k = 0; k < of_fitted.columns; k++) {
            toise_row(left_out, i)[columns[k]] = own[k];
        }
    }
    return TOISE_OK;
}

static toise_status restore_report(toise_context *context, const arranged_rows *rows,
                                   toise_model *model)
{
    const toise_value kept = toise_map_get(model->report, "left_out");
    const int64_t columns = rows->fitted->labels ? rows->fitted->class_count : 1;
    if (kept.type != TOISE_ARRAY || kept.array->matrix.rows != rows->fitted->x.rows ||
        kept.array->matrix.columns != columns) {
        return TOISE_OK;
    }
    toise_matrix restored;
    TOISE_TRY(toise_scratch_matrix(context, rows->given->x.rows, columns, &restored));
    TOISE_TRY(restore_left_out(context, rows, model, kept.array->matrix, restored));
    return toise_map_set_matrix(context, model->report, "left_out", restored);
}

/* ---- Neighbours ---- */

/* The row of the last stage that stands for the training row in a column of `kept_rows`. */
static double stage_row(toise_matrix kept, int64_t column)
{
    return kept.rows == 2 ? toise_row(kept, 1)[column] : (double)column;
}

/* Replaces each fitted row in the model's `kept_rows` by the given rows that it stands for. */
static toise_status restore_neighbors(toise_context *context, const arranged_rows *rows,
                                      toise_model *model)
{
    const int64_t fitted = rows->fitted->x.rows;
    int64_t *first = NULL; /* For each fitted row, one more than its first given row... */
    int64_t *next = NULL;  /* ...and for each given row, than the next. 0 ends the list. */
    TOISE_SCRATCH(context, first, fitted);
    TOISE_SCRATCH(context, next, rows->given->x.rows);
    for (int64_t i = rows->given->x.rows - 1; i >= 0; i--) {
        if (rows->positions[i] >= 0) {
            next[i] = first[rows->positions[i]];
            first[rows->positions[i]] = i + 1;
        }
    }
    const toise_matrix earlier =
        model->kept_rows ? model->kept_rows->matrix : (toise_matrix){.columns = fitted};
    toise_matrix found;
    int64_t count = 0;
    bool one_each = true;
    TOISE_TRY(toise_scratch_matrix(context, 2, rows->given->x.rows, &found));
    for (int64_t j = 0; j < earlier.columns; j++) {
        const int64_t row = earlier.data ? (int64_t)earlier.data[j] : j;
        for (int64_t i = row < fitted ? first[row] : 0; i > 0 && count < found.columns;
             i = next[i - 1]) {
            one_each = one_each && stage_row(earlier, j) == (double)count;
            toise_row(found, 0)[count] = (double)(i - 1);
            toise_row(found, 1)[count++] = stage_row(earlier, j);
        }
    }
    one_each = one_each && earlier.rows < 2 && count == earlier.columns;
    toise_array *kept = NULL;
    TOISE_TRY(toise_array_new(context, one_each ? 1 : 2, count, &kept));
    toise_copy(toise_columns(toise_rows(found, 0, kept->matrix.rows), 0, count), kept->matrix);
    toise_release(model->kept_rows);
    model->kept_rows = kept;
    return TOISE_OK;
}

/* A row of weight 0 gets the first row's codes, which nothing will learn from. */
static toise_status restore_codes(toise_context *context, const arranged_rows *rows,
                                  toise_model *model)
{
    training_codes coded = model->coded;
    toise_array *codes = NULL;
    TOISE_HOLD(context, codes,
               toise_array_new(context, rows->given->x.rows, coded.codes->matrix.columns, &codes));
    for (int64_t i = 0; i < rows->given->x.rows; i++) {
        const int64_t row = rows->positions[i] >= 0 ? rows->positions[i] : 0;
        toise_copy(toise_rows(coded.codes->matrix, row, 1), toise_rows(codes->matrix, i, 1));
    }
    coded.rows = rows->given->array;
    coded.codes = codes;
    model_set_training_codes(model, coded);
    return TOISE_OK;
}

toise_status restore_rows(toise_context *context, const arranged_rows *rows, toise_model *model,
                          toise_matrix of_fitted, toise_matrix left_out)
{
    if (left_out.data) {
        TOISE_TRY(restore_left_out(context, rows, model, of_fitted, left_out));
    }
    if (model->coded.rows == rows->fitted->array) {
        TOISE_TRY(restore_codes(context, rows, model));
    }
    TOISE_TRY(restore_report(context, rows, model));
    return model_finds_rows(model) ? restore_neighbors(context, rows, model) : TOISE_OK;
}

/* The first column of `kept_rows` whose row of the stage is not below this one. */
static int64_t first_column(toise_matrix kept, int64_t row)
{
    int64_t low = 0;
    int64_t high = kept.columns;
    while (low < high) {
        const int64_t middle = (low + high) / 2;
        if (stage_row(kept, middle) < (double)row) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* Answers row `to` of the query from row `from` of the stage's answer. False if that is too short.
 */
static bool list_given_rows(toise_matrix kept, const toise_query *found, int64_t from,
                            const toise_query *query, int64_t to)
{
    int64_t place = to * query->k;
    const int64_t end = place + query->k;
    for (int64_t i = from * found->k; i < (from + 1) * found->k && place < end; i++) {
        for (int64_t j = first_column(kept, found->rows[i]);
             j < kept.columns && stage_row(kept, j) == (double)found->rows[i] && place < end;
             j++, place++) {
            query->rows[place] = (int64_t)kept.data[j];
            query->distances[place] = found->distances[i];
            if (query->labels) {
                query->labels[place] = found->labels[i];
            }
        }
    }
    return place == end;
}

/* Answers `count` rows of the query from the `length` nearest rows of the stage, or all that it
 * has. Some of those may stand for no given row, and a row that is left short asks for more. */
static toise_status answer_rows(toise_context *context, const toise_model *model,
                                neighbor_search search, const toise_query *query, int64_t first,
                                int64_t count, int64_t length)
{
    enum { GROWTH = 4 };
    toise_query found = {
        .size = sizeof found, .x = toise_rows(query->x, first, count), .k = length};
    TOISE_SCRATCH(context, found.rows, count * length);
    TOISE_SCRATCH(context, found.distances, count * length);
    TOISE_SCRATCH(context, found.labels, count * length);
    toise_status status = search(context, model, &found);
    if (status != TOISE_OK && found.k > 0 && found.k < length) {
        found.x = toise_rows(query->x, first, count); /* The search has embedded them. */
        status = search(context, model, &found);
    }
    TOISE_TRY(status);
    const toise_mark mark = toise_scratch_mark(context);
    for (int64_t i = 0; i < count; i++) {
        if (list_given_rows(model->kept_rows->matrix, &found, i, query, first + i)) {
            continue;
        }
        if (found.k < length) {
            return TOISE_FAIL(context, TOISE_INVALID,
                              "\"kept_rows\" does not match the model's rows");
        }
        TOISE_TRY(toise_rewind(
            context, mark,
            answer_rows(context, model, search, query, first + i, 1, GROWTH * length)));
    }
    return TOISE_OK;
}

toise_status find_given_neighbors(toise_context *context, const toise_model *model,
                                  neighbor_search search, toise_query *query)
{
    const int64_t count = model->kept_rows->matrix.columns;
    if (query->k > count) {
        const int64_t asked = query->k;
        query->k = count;
        return TOISE_FAIL(context, TOISE_INVALID,
                          "k is %" PRId64 ", but there are only %" PRId64 " training rows", asked,
                          count);
    }
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark,
                        answer_rows(context, model, search, query, 0, query->x.rows, query->k));
}
