/* From the data to classes of pairs. */
#include <inttypes.h>

#include "rgml.h"

/* Without a floor under the squared lengths, a loss that grows slowly has no minimum where a column
 * is constant over most pairs: A_k collapses along it. */
static const double least_floor = 1e-8;

/* Wide rows, such as images, have so many such columns that A_k collapses to any low floor. That
 * takes many steps, undoes the shrinkage, and gives the emptiest columns the most weight. So do
 * pairs of duplicates, which agree in most of their categories. */
enum { WIDE = 100 };
static const double highest_floor = 0.1;

static bool is_serial(const rgml_fit *fit)
{
    return toise_part_is(fit->options->loss, TOISE_SERIAL) ||
           toise_part_is(fit->space.manifold, TOISE_SERIAL);
}

toise_status run_pass(toise_context *context, const rgml_fit *fit, int64_t count, toise_task task,
                      void *state)
{
    const toise_loop loop = {.size = sizeof loop,
                             .count = count,
                             .work = fit->work,
                             .state = state,
                             .task = task,
                             .serial = is_serial(fit)};
    return toise_run_loop(context, &loop);
}

static const int64_t *rows_of(const toise_data *data, int64_t label)
{
    return data->class_rows + data->class_start[label];
}

/* Leaves out the classes in which no two rows differ. */
static toise_status keep_classes(toise_context *context, rgml_fit *fit)
{
    const toise_data *data = fit->data;
    const char *left_out = NULL;
    for (int64_t label = 0; label < data->class_count; label++) {
        if (rows_differ(data->x, data->class_sizes[label], rows_of(data, label))) {
            fit->classes[fit->class_count++].label = label;
        } else if (!left_out) {
            left_out = toise_list_get(data->classes, label).string;
        }
    }
    const int64_t others = data->class_count - fit->class_count - 1;
    if (fit->class_count == 0) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "rgml has no pair to learn from: no class has two rows that differ");
    }
    if (others > 0) {
        return toise_warn(context,
                          "rgml leaves out class \"%s\" and %" PRId64
                          " more: no two of their rows differ",
                          left_out, others);
    }
    return left_out
               ? toise_warn(context, "rgml leaves out class \"%s\": it has no two rows that differ",
                            left_out)
               : TOISE_OK;
}

/* The length of a class's list of pairs; 0 takes them all. */
static int64_t list_length(const rgml_fit *fit, int64_t size)
{
    const toise_value pairs = fit->options->pairs;
    if (pairs.type == TOISE_NUMBER) {
        return (int64_t)fmax(1, pairs.number / (double)fit->class_count);
    }
    const int64_t enough = 5 * size > 500 ? 5 * size : 500;
    return toise_is_word(pairs, "all") || size * (size - 1) / 2 <= enough ? 0 : enough;
}

toise_status choose_classes(toise_context *context, rgml_fit *fit)
{
    const toise_data *data = fit->data;
    TOISE_SCRATCH(context, fit->classes, data->class_count + 1);
    if (data->similar.count > 0) {
        fit->class_count = 1;
        fit->classes[0].label = -1;
        TOISE_TRY(pair_as_given(context, data->x, data->similar, &fit->classes[0].pairs));
        return fit->classes[0].pairs.count > 0
                   ? TOISE_OK
                   : TOISE_FAIL(context, TOISE_INVALID,
                                "rgml has no pair to learn from: each pair of `similar` is of two "
                                "identical rows");
    }
    TOISE_TRY(keep_classes(context, fit));
    if (fit->options->pairs.type == TOISE_NUMBER) {
        const double bytes = fit->options->pairs.number * (sizeof(row_pair) + sizeof(double));
        TOISE_TRY(toise_require_memory(context, bytes, "rgml's list of pairs",
                                       "lower `pairs`, or make it \"all\", which needs no list"));
    }
    for (int64_t k = 0; k < fit->class_count; k++) {
        const int64_t size = data->class_sizes[fit->classes[k].label];
        TOISE_TRY(reserve_pairing(context, size, list_length(fit, size), &fit->classes[k].pairs));
    }
    return TOISE_OK;
}

/* The most rows that a reserved pairing can come to use. */
static int64_t row_bound(const pairing *pairs)
{
    return pairs->listed && 2 * pairs->count < pairs->row_count ? 2 * pairs->count
                                                                : pairs->row_count;
}

static toise_status plan_work(toise_context *context, rgml_fit *fit)
{
    const double order = (double)fit->order;
    const double classes = (double)fit->class_count;
    double rows = 0;
    double largest = 0;
    for (int64_t k = 0; k < fit->class_count; k++) {
        const pairing *pairs = &fit->classes[k].pairs;
        const double size = (double)row_bound(pairs);
        const double count = pairs->listed ? (double)pairs->count : size * size / 2;
        rows += size;
        largest = fmax(largest, size);
        /* In vector operations. */
        fit->work += order * (size * order + 2 * count + 5 * order * order) + 25 * count;
    }
    fit->lanes = is_serial(fit) ? 1 : (int64_t)fmin(classes, toise_lanes(context, fit->work));
    /* Two points; five tangents, and two that the optimizer may keep; a scatter matrix. */
    const double block = 2 * (double)fit->space.point_size + 7 * (double)fit->space.tangent_size;
    const double lane = 2 * largest * (double)fit->padded + 8 * order * order;
    const double doubles = (classes + 1) * (block + order * order) + rows * (double)fit->padded +
                           (double)fit->lanes * lane;
    const char *job = NULL;
    TOISE_TRY(toise_sprintf(context, &job, "rgml on %" PRId64 " classes of %" PRId64 " features",
                            fit->class_count, fit->order));
    return toise_require_memory(context, doubles * sizeof(double), job,
                                "put `pca` with fewer `dims` before it in a pipeline");
}

static toise_status reserve_rows(toise_context *context, rgml_fit *fit)
{
    const toise_value shrinkage = fit->options->shrinkage;
    fit->wide = shrinkage.type != TOISE_NUMBER && fit->order > WIDE;
    const bool has_high_floor =
        fit->wide || (shrinkage.type != TOISE_NUMBER && fit->data->similar.count > 0);
    int64_t total = 0;
    for (int64_t k = 0; k < fit->class_count; k++) {
        total += fit->classes[k].pairs.row_count;
    }
    for (int64_t k = 0; k < fit->class_count; k++) {
        rgml_class *class = &fit->classes[k];
        const int64_t size = class->pairs.row_count;
        class->share = (double)size / (double)total;
        class->delta = shrinkage.type == TOISE_NUMBER
                           ? shrinkage.number
                           : (double)fit->order / (double)(fit->order + size);
        class->floor = has_high_floor ? fmin(class->delta, highest_floor) : least_floor;
        TOISE_TRY(take_rows(context, fit, row_bound(&class->pairs), &class->rows));
        TOISE_TRY(toise_scratch_matrix(context, fit->order, fit->order, &class->scatter));
    }
    return TOISE_OK;
}

/* Copies the varying columns, centred. Differences from the first row come first, since they are
 * exact however far the class lies from the origin. */
static toise_status copy_rows(toise_context *context, const rgml_fit *fit, rgml_class *class)
{
    const int64_t *varying = fit->columns.varying;
    const double *origin = toise_row(fit->data->x, class->pairs.rows[0]);
    double *mean = NULL;
    TOISE_SCRATCH(context, mean, fit->padded);
    class->rows.rows = class->pairs.row_count;
    for (int64_t i = 0; i < class->rows.rows; i++) {
        const double *from = toise_row(fit->data->x, class->pairs.rows[i]);
        double *to = toise_row(class->rows, i);
        for (int64_t j = 0; j < fit->padded; j++) {
            to[j] = j < fit->order ? from[varying[j]] - origin[varying[j]] : 0;
            mean[j] += to[j];
        }
    }
    toise_scale(context, fit->padded, 1 / (double)class->rows.rows, mean);
    toise_subtract_row(class->rows, mean, class->rows);
    return toise_poll(context);
}

static toise_status measure_scatter(toise_context *context, const rgml_fit *fit, rgml_class *class)
{
    const pairing *pairs = &class->pairs;
    const toise_matrix z = class->rows;
    const double weight = 1 / (double)pairs->count;
    if (!pairs->listed) {
        /* Over all pairs of n centred rows, the sum of s s^T is n z^T z. */
        return add_product(context, fit, weight * (double)z.rows, z, z, class->scatter);
    }
    enum { CHUNK = 512 };
    double ones[CHUNK];
    toise_fill(toise_view(ones, 1, CHUNK), 1);
    toise_matrix y;
    TOISE_TRY(toise_scratch_matrix(context, z.rows, z.columns, &y));
    for (pair_cursor cursor = {0}; cursor.done < pairs->count;) {
        int64_t count = 0;
        const row_pair *chunk = next_pairs(pairs, &cursor, CHUNK, NULL, &count);
        TOISE_SIMD_SELECT(context, differences)->spread(z, count, chunk, ones, y);
        TOISE_TRY(toise_poll(context));
    }
    return add_product(context, fit, weight, z, y, class->scatter);
}

static toise_status fill_class(void *state, toise_context *context, int64_t index)
{
    const rgml_fit *fit = state;
    rgml_class *class = &fit->classes[index];
    if (class->label >= 0) {
        TOISE_TRY(pair_class(context, fit->data->x, rows_of(fit->data, class->label),
                             toise_is_word(fit->options->pairs, "auto"), &class->pairs));
    }
    TOISE_TRY(copy_rows(context, fit, class));
    return measure_scatter(context, fit, class);
}

toise_status gather_classes(toise_context *context, rgml_fit *fit)
{
    TOISE_TRY(plan_work(context, fit));
    TOISE_TRY(reserve_rows(context, fit));
    return run_pass(context, fit, fit->class_count, fill_class, fit);
}
