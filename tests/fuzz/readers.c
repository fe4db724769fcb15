/* Any bytes as a data file, with no options, with `infer`, and with some that its hash chooses.
 * What loads must be the same in batches, and after it is saved. */
#include "fuzz.h"

#include <string.h>
#include <toise/format.h>
#include <toise/random.h>
#include <toise/texts.h>

static uint64_t choices;
static bool infers;

static bool choose(uint64_t one_in)
{
    const bool chosen = choices % one_in == 1;
    choices = choices ? toise_mix(choices, one_in) : 0;
    return chosen;
}

static toise_status choose_options(const char *path, toise_map **options)
{
    const struct {
        const char *name;
        toise_value value;
    } all[] = {
        {"label", toise_number(1)},
        {"label", toise_boolean(false)},
        {"group", toise_number(2)},
        {"ignore", toise_string("a")},
        {"categorical", toise_number(1)},
        {"missing", toise_string("keep")},
        {"missing", toise_string("drop")},
        {"header", toise_boolean(true)},
        {"header", toise_boolean(false)},
        {"delimiter", toise_string(" ")},
        {"decimal", toise_string(",")},
        {"labels", toise_string(path)},
        {"encoding", toise_string("cp1252")},
        {"target", toise_boolean(true)},
        {"id", toise_number(1)},
        {"na", toise_string("value")},
        {"text", toise_number(2)},
        {"dates", toise_number(1)},
        {"day_first", toise_boolean(true)},
        {"day_first", toise_boolean(false)},
        {"weight", toise_number(3)},
        {"time", toise_number(1)},
    };
    TOISE_HOLD(context, *options, toise_map_new(context, options));
    TOISE_TRY(toise_map_set(context, *options, "infer", toise_boolean(infers)));
    TOISE_TRY(toise_map_set(context, *options, "storage", toise_string("dense")));
    for (size_t i = 0; i < sizeof all / sizeof *all; i++) {
        if (choose(8)) {
            TOISE_TRY(toise_map_set(context, *options, all[i].name, all[i].value));
        }
    }
    return TOISE_OK;
}

static const char *label_of(const toise_data *data, int64_t row)
{
    return data->labels ? toise_list_get(data->classes, data->labels[row]).string : "";
}

static bool is_same_cell(const toise_data *data, int64_t column, double a, double b)
{
    const toise_column_type type =
        data->column_types ? data->column_types[column] : TOISE_COLUMN_NUMBER;
    if (isnan(a)) {
        /* A saved category is read back as text, which has no gaps. */
        return isnan(b) || (type == TOISE_COLUMN_CATEGORY && b == toise_cell_hash("", 0));
    }
    /* Dates are saved to the microsecond. */
    return a == b || (type == TOISE_COLUMN_DATE && fabs(a - b) <= 1e-6);
}

static void require_rows(const toise_data *all, int64_t first, const toise_data *some,
                         const char *promise)
{
    require(some->x.columns == all->x.columns && first + some->x.rows <= all->x.rows, promise);
    for (int64_t i = 0; i < some->x.rows; i++) {
        require(strcmp(label_of(all, first + i), label_of(some, i)) == 0, promise);
        const double *targets = all->targets;
        const char *id = toise_data_id(all, first + i);
        require(!targets || (some->targets && targets[first + i] == some->targets[i]), promise);
        require(!all->weights || (some->weights && all->weights[first + i] == some->weights[i]),
                promise);
        require(!id || (toise_data_id(some, i) && strcmp(id, toise_data_id(some, i)) == 0),
                promise);
        for (int64_t j = 0; j < all->x.columns; j++) {
            const double a = toise_row(all->x, first + i)[j];
            const double b = toise_row(some->x, i)[j];
            require(is_same_cell(all, j, a, b), promise);
        }
    }
}

static toise_status compare_batches(const char *path, const toise_map *options,
                                    const toise_data *data)
{
    toise_batches *batches;
    TOISE_HOLD(context, batches, toise_batches_open(context, path, options, &batches));
    for (int64_t first = 0; first < data->x.rows;) {
        toise_data *batch;
        TOISE_HOLD(context, batch, toise_batches_next(context, batches, 7, &batch));
        require(batch, "the batches hold every row");
        require_rows(data, first, batch, "the batches are the file's rows");
        first += batch->x.rows;
    }
    return TOISE_OK;
}

/* The numbers that the data's dates, or else its texts and large categories, have in a saved file.
 */
static toise_status list_columns(const toise_data *data, bool dates, toise_list **columns)
{
    TOISE_HOLD(context, *columns, toise_list_new(context, columns));
    const int64_t first = toise_data_id(data, 0) ? 2 : 1;
    for (int64_t j = 0; data->column_types && j < data->x.columns; j++) {
        const toise_column_type type = data->column_types[j];
        if (type != TOISE_COLUMN_NUMBER && (type == TOISE_COLUMN_DATE) == dates) {
            TOISE_TRY(toise_list_add(context, *columns, toise_number((double)(first + j))));
        }
    }
    return TOISE_OK;
}

static toise_status compare_saved(const toise_data *data, const char *name)
{
    const char *path = temporary(name);
    toise_map *options;
    toise_data *again;
    TOISE_TRY(toise_data_save(context, data, path));
    const bool has_ids = toise_data_id(data, 0);
    const bool has_answers = data->labels || data->targets;
    const double last =
        (double)(has_ids + data->x.columns + !!data->weights + !!data->groups + has_answers);
    toise_list *dates;
    toise_list *texts;
    TOISE_TRY(list_columns(data, true, &dates));
    TOISE_TRY(list_columns(data, false, &texts));
    const bool is_text = !strstr(name, ".npz");
    const struct {
        const char *name;
        toise_value value;
    } all[] = {
        {"infer", toise_boolean(false)},
        {"storage", toise_string("dense")},
        {"missing", toise_string("keep")},
        {data->labels || !has_answers ? "label" : "target",
         has_answers ? toise_number(last) : toise_boolean(false)},
        {"dates", toise_list_value(dates)},
        {"text", toise_list_value(texts)},
        /* Any name may also be a text, so nothing tells a header from a row of texts. */
        {"header", toise_list_count(texts) > 0 ? toise_boolean(true) : toise_nil()},
        {"weight",
         data->weights ? toise_number((double)(has_ids + data->x.columns + 1)) : toise_nil()},
        {"id", has_ids && is_text ? toise_number(1) : toise_nil()},
        {"group", data->groups && is_text ? toise_number(last - has_answers) : toise_nil()},
    };
    TOISE_HOLD(context, options, toise_map_new(context, &options));
    for (size_t i = 0; i < sizeof all / sizeof *all; i++) {
        TOISE_TRY(toise_map_set(context, options, all[i].name, all[i].value));
    }
    const toise_status status = toise_load(context, path, options, &again);
    require(status != TOISE_INVALID, "a saved file loads");
    TOISE_HOLD(context, again, status);
    /* Words above a column of text that is otherwise numbers look like a row of units. */
    if (toise_list_count(texts) > 0 && toise_map_get(again->report, "skipped").number > 0) {
        require(toise_list_count(toise_map_get(again->report, "warnings").list) > 0,
                "a skipped row is announced");
        return TOISE_OK;
    }
    require(again->x.rows == data->x.rows, "a saved file has every row");
    require_rows(data, 0, again, "a saved file reads back the same");
    return TOISE_OK;
}

static bool may_have_nan_labels(const toise_data *data)
{
    bool found = data->labels && toise_map_get(data->report, "dropped").number > 0;
    for (int64_t k = 0; k < data->class_count; k++) {
        const char *name = toise_list_get(data->classes, k).string;
        found |= toise_is_missing((toise_cell){.text = name, .length = (int64_t)strlen(name)});
    }
    return found;
}

static toise_status use(const char *path)
{
    toise_map *options;
    toise_data *data;
    TOISE_TRY(choose_options(path, &options));
    TOISE_HOLD(context, data, toise_load(context, path, options, &data));
    if (data->x.rows * data->x.columns > 10000) {
        return TOISE_OK;
    }
    /* Whether a label such as nan is missing depends on the labels that have been read so far. */
    if (choose(4) && !may_have_nan_labels(data)) {
        return compare_batches(path, options, data);
    }
    if (!choose(3)) {
        if (choose(4) && !data->column_types && !data->weights) {
            return compare_saved(data, "saved.npz");
        }
        return compare_saved(data, choose(3) ? "saved.tsv" : "saved.csv");
    }
    toise_map *like;
    TOISE_HOLD(context, like, toise_data_like(context, data, &like));
    TOISE_TRY(choose_options(path, &options));
    TOISE_TRY(toise_map_set(context, options, "like", toise_map_value(like)));
    TOISE_HOLD(context, data, toise_load(context, path, options, &data));
    return TOISE_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    for (int pass = 0; pass < 2; pass++) {
        choices = 0;
        infers = pass;
        try_file(bytes, size, use);
    }
    for (size_t i = 0; i < size; i++) {
        choices = toise_mix(choices, bytes[i]);
    }
    infers = !choose(4);
    try_file(bytes, size, use);
    return 0;
}
