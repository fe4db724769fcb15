/* The laws of a generator. */
#include "check.h"

#include <toise/generator.h>

enum { ROWS = 30, COLUMNS = 4, CLASSES = 3 };

static toise_status points_of(toise_context *context, const toise_part *generator,
                              const toise_data *data, toise_matrix *points)
{
    toise_array *array = NULL;
    TOISE_HOLD(context, array, toise_generator_points(context, generator, data, 1, &array));
    return toise_scratch_copy(context, array->matrix, points);
}

static toise_status sample(toise_context *context, const toise_part *generator, int64_t rows,
                           int64_t classes, toise_matrix *points)
{
    const toise_data *data = NULL;
    TOISE_TRY(check_data(context, rows, COLUMNS, classes, &data));
    return points_of(context, generator, data, points);
}

static toise_status exercise(toise_context *context, const toise_part *generator,
                             check_record *record)
{
    const toise_data *data = NULL;
    toise_matrix points;
    TOISE_TRY(check_rows(context, ROWS, COLUMNS, CLASSES, &data));
    TOISE_TRY(check_watch_data(context, record, data));
    TOISE_TRY(points_of(context, generator, data, &points));
    check_note(record, points.data, points.rows * points.columns);
    return TOISE_OK;
}

static toise_status tells_rows_apart(toise_context *context, const toise_part *generator)
{
    toise_matrix points;
    double spread = 0;
    const toise_data *data = NULL;
    TOISE_TRY(check_rows(context, ROWS, COLUMNS, CLASSES, &data));
    TOISE_TRY(points_of(context, generator, data, &points));
    for (int64_t i = 1; i < points.rows; i++) {
        for (int64_t j = 0; j < points.columns; j++) {
            spread += fabs(toise_row(points, i)[j] - points.data[j]);
        }
    }
    CHECK_THAT(context, spread > 0, "every row gets the same point, so nothing can be learned");
    return TOISE_OK;
}

static toise_status takes_more_classes_than_columns(toise_context *context,
                                                    const toise_part *generator)
{
    toise_matrix points;
    return sample(context, generator, ROWS, COLUMNS + 2, &points);
}

/* Row i is in class i % CLASSES, so the first rows hold one of each class. */
static toise_status depends_on_labels_alone(toise_context *context, const toise_part *generator)
{
    toise_matrix first;
    toise_matrix other;
    TOISE_TRY(sample(context, generator, ROWS, CLASSES, &first));
    TOISE_TRY(sample(context, generator, ROWS + 1, CLASSES, &other));
    CHECK_THAT(context, first.columns == other.columns,
               "the points' width depends on the rows: drop the flag by_label");
    for (int64_t i = 0; i < other.rows; i++) {
        TOISE_TRY(check_same(context,
                             "two rows of one class get different points: drop the flag by_label",
                             toise_row(other, i), toise_row(first, i % CLASSES), first.columns));
    }
    return TOISE_OK;
}

static toise_status makes_room_for_new_classes(toise_context *context, const toise_part *generator)
{
    const char *what = "a new class moves the points of the others: drop the flag by_label";
    toise_matrix few;
    toise_matrix more;
    toise_matrix padded;
    TOISE_TRY(sample(context, generator, ROWS, CLASSES, &few));
    TOISE_TRY(sample(context, generator, ROWS, CLASSES + 2, &more));
    CHECK_THAT(context, more.columns >= few.columns, "%s", what);
    TOISE_TRY(toise_scratch_matrix(context, CLASSES, more.columns, &padded));
    toise_copy(toise_rows(few, 0, CLASSES), toise_columns(padded, 0, few.columns));
    return check_same(context, what, more.data, padded.data, CLASSES * more.columns);
}

static const check_law laws[] = {
    {.name = "it tells rows apart", .run = tells_rows_apart},
    {.name = "it takes more classes than columns", .run = takes_more_classes_than_columns},
    {.name = "its points depend on the labels alone, as it declares",
     .run = depends_on_labels_alone,
     .flag = TOISE_BY_LABEL},
    {.name = "new classes only add columns of zeros, as it declares",
     .run = makes_room_for_new_classes,
     .flag = TOISE_BY_LABEL},
    {0},
};

const check_suite check_generator = {"generator", exercise, laws};
