/* Finds the rows' time: a date by which they are sorted, or nearly so, in either direction. */
#include "load/builder.h"

/* Beside a first one, this share of the changes between rows may go against the order, as in a
 * panel with twenty dates for each store. Shorter runs are more like the visits of patients, and so
 * are any runs beside groups: such a model is for new patients, and not for later days. */
static const double most_against = 0.05;
static const double most_skipped = 0.2; /* The share of the rows that may be gaps or strays. */
/* The rises and the falls must differ by this many times the root of their sum. In shuffled rows
 * that is five standard deviations. */
static const double least_evidence = 3;
static const double seconds_in_day = 86400;

typedef struct {
    double rises;
    double falls;
    double gaps;
    double strays; /* Lone rows between two of one other date. They count as no rise or fall. */
    bool has_days; /* False for times of day. */
} date_order;

static date_order count_changes(const builder *rows, int64_t feature)
{
    date_order order = {0};
    double before = NAN;
    for (int64_t i = 0; i < rows->count; i++) {
        const double *date = rows->x + i * rows->width + feature;
        if (isnan(*date)) {
            order.gaps++;
        } else if (*date != before && i + 1 < rows->count && date[rows->width] == before) {
            order.strays++;
        } else {
            order.rises += *date > before;
            order.falls += *date < before;
            order.has_days |= *date < 0 || *date > seconds_in_day;
            before = *date;
        }
    }
    return order;
}

/* How far the rows are from being sorted by a date: 0 if they are, and infinite if not nearly. */
static double disorder(const builder *rows, int64_t feature)
{
    const date_order order = count_changes(rows, feature);
    const double changes = order.rises + order.falls;
    if (changes == 0 || !order.has_days) {
        return INFINITY;
    }
    const double against = fmin(order.rises, order.falls) / changes;
    const double skipped = (order.gaps + order.strays) / (double)rows->count;
    /* A whole file in exact order needs no more evidence, but a short batch may be so by chance. */
    const bool is_exact = against == 0 && order.strays == 0 && rows->batches->file->reading.whole;
    const bool is_evident = fabs(order.rises - order.falls) >= least_evidence * sqrt(changes);
    const double allowed = 1 + (rows->batches->file->group < 0 ? most_against * changes : 0);
    const bool is_near = skipped <= most_skipped && fmin(order.rises, order.falls) <= allowed;
    return (is_exact || is_evident) && is_near ? against + skipped : INFINITY;
}

toise_status infer_time(toise_context *context, builder *rows)
{
    table *file = rows->batches->file;
    if (!is_turned_on(file, "infer") || table_option(file, "time").type || file->reading.like ||
        rows->first > 0) {
        return TOISE_OK;
    }
    const table_input *best = NULL;
    double least = INFINITY;
    for (int64_t k = 0; k < file->input_count; k++) {
        const table_input *input = &file->inputs[k];
        const double found =
            file->roles[input->column] == ROLE_DATE ? disorder(rows, input->feature) : INFINITY;
        if (found < least) {
            least = found;
            best = input;
        }
    }
    if (!best) {
        return TOISE_OK;
    }
    rows->times = toise_object_new(context, rows->count, sizeof *rows->times, NULL);
    if (!rows->times) {
        return TOISE_NO_MEMORY;
    }
    for (int64_t i = 0; i < rows->count; i++) {
        rows->times[i] = rows->x[i * rows->width + best->feature];
    }
    file->time = best->column;
    TOISE_TRY(report_column(context, file, "time, so models are judged on later rows", file->time,
                            "`time` names another, or false for none", file->decisions));
    return rewrite_schema(context, rows->batches);
}
