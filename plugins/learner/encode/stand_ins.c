#include "stand_ins.h"

#include <toise/learner.h>

enum { MOST_STAND_INS = 128, GROUP_SIZE = 4 };

/* The place in rows[first..count) of the row whose codes are nearest to those of `center`. */
static int64_t find_nearest(toise_context *context, toise_matrix codes, int64_t center,
                            const int64_t *rows, int64_t first, int64_t count)
{
    int64_t nearest = first;
    double least = INFINITY;
    for (int64_t i = first; i < count; i++) {
        const double distance2 = toise_distance2(context, codes.columns, toise_row(codes, center),
                                                 toise_row(codes, rows[i]));
        if (distance2 < least) {
            least = distance2;
            nearest = i;
        }
    }
    return nearest;
}

/* A text that only one row has is no level, and even its hash stays out of the model. */
static double level_of(toise_matrix cells, int64_t row)
{
    const double cell = *toise_row(cells, row);
    for (int64_t i = 0; i < cells.rows; i++) {
        if (i != row && *toise_row(cells, i) == cell) {
            return cell;
        }
    }
    return 0;
}

toise_status make_stand_ins(toise_context *context, toise_matrix cells, toise_matrix codes,
                            toise_matrix *table)
{
    const int64_t size = codes.rows < GROUP_SIZE ? codes.rows : GROUP_SIZE;
    const int64_t groups = codes.rows / size < MOST_STAND_INS ? codes.rows / size : MOST_STAND_INS;
    const int64_t count = groups * size;
    int64_t *rows = NULL;
    toise_matrix sample;
    TOISE_SCRATCH(context, rows, count);
    TOISE_TRY(toise_scratch_matrix(context, groups, codes.columns + 1, table));
    TOISE_TRY(toise_scratch_copy(context, cells, &sample)); /* Adjacent cells are quick to scan. */
    toise_random random = toise_random_from(0);
    toise_sample(&random, codes.rows, count, rows);
    toise_shuffle(&random, count, rows);
    for (int64_t group = 0; group < groups; group++) {
        const int64_t center = rows[group * size];
        double *stand_in = toise_row(*table, group);
        stand_in[0] = level_of(sample, center);
        for (int64_t i = group * size; i < (group + 1) * size; i++) {
            const int64_t nearest = find_nearest(context, codes, center, rows, i, count);
            toise_add_scaled(context, codes.columns, 1 / (double)size,
                             toise_row(codes, rows[nearest]), stand_in + 1);
            rows[nearest] = rows[i];
        }
    }
    return TOISE_OK;
}

bool has_stand_ins(toise_matrix cells)
{
    for (int64_t i = 0; i < cells.rows; i++) {
        if (*toise_row(cells, i) < 0) {
            return true;
        }
    }
    return false;
}

/* A background may have more rows than there are stand-ins. */
static toise_matrix stand_in_for(toise_matrix table, double cell)
{
    return toise_rows(table, (int64_t)fmod(-cell, (double)table.rows), 1);
}

void hash_stand_ins(toise_matrix table, toise_matrix cells)
{
    for (int64_t i = 0; i < cells.rows; i++) {
        double *cell = toise_row(cells, i);
        *cell = *cell < 0 ? *stand_in_for(table, *cell).data : *cell;
    }
}

toise_status code_texts(toise_context *context, const toise_text_coder *coder, toise_matrix table,
                        toise_matrix cells, toise_matrix codes)
{
    toise_matrix real;
    TOISE_TRY(toise_scratch_copy(context, cells, &real));
    for (int64_t i = 0; i < cells.rows; i++) {
        real.data[i] = real.data[i] < 0 ? NAN : real.data[i];
    }
    TOISE_TRY(toise_text_transform(context, coder, real, codes));
    for (int64_t i = 0; i < cells.rows; i++) {
        const double cell = *toise_row(cells, i);
        if (cell < 0) {
            toise_copy(toise_columns(stand_in_for(table, cell), 1, codes.columns),
                       toise_rows(codes, i, 1));
        }
    }
    return TOISE_OK;
}
