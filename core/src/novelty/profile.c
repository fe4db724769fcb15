/* Making a profile from training rows.
 *
 * Each summary can be corrected for one row's own part in it. So every row of the sample is scored
 * as if it had been left out, and no rows are set aside. */
#include "novelty/profile.h"

#include <float.h>
#include <toise/linalg.h>
#include <toise/sort.h>
#include <toise/vector.h>

enum {
    ROWS_PER_SEED = 10,
    /* A centre of fewer rows would give them away. */
    FEWEST_IN_CENTER = 4,
    /* A table gets few centres, which keeps its fit quick; wide vectors get two for each input. */
    FEWEST_SEEDS = 64,
    MOST_SEEDS = 512,
    /* The whitener's size, and its work for a row, grow with the square of the inputs. */
    MOST_WHITENED = 128,
    /* Of more rows than this, only the sample gives its categories, as they must be sorted. */
    MOST_HASHES = 1 << 20,
    BATCH_ROWS = 128,
};
/* Added to the variances, so that a column which repeats another does not magnify rounding. */
#define RIDGE 0.01
/* The share of a view's scores that count as high. */
#define HIGH_SHARE 0.02
/* A number that follows the rows' times this closely is a clock. */
#define CLOCK_CORRELATION 0.99

/* Values are summed in this unit, which is exact, and keeps the largest doubles from overflowing.
 */
#define SUM_UNIT 0x1p32

typedef struct {
    profile made;
    profiled_rows rows;
    int64_t count;   /* Of the sample. */
    int64_t *sample; /* Rows of x, shuffled. The first ones are the seeds of the centres. */
    int64_t seeds;
    row_views *views;
} profiler;

static bool follows_times(profiled_rows rows, int64_t input)
{
    double count = 0, mean = 0, mean_time = 0, squares = 0, time_squares = 0, products = 0;
    for (int64_t i = 0; i < rows.x.rows; i++) {
        const double value = toise_row(rows.x, i)[input];
        if (!isnan(value)) {
            const double change = value - mean;
            const double time_change = rows.times[i] - mean_time;
            mean += change / ++count;
            mean_time += time_change / count;
            squares += change * (value - mean);
            time_squares += time_change * (rows.times[i] - mean_time);
            products += change * (rows.times[i] - mean_time);
        }
    }
    return products > CLOCK_CORRELATION * sqrt(squares * time_squares);
}

static int kind_of(profiled_rows rows, table_column column)
{
    const toise_column_type type = type_of(rows.types, column.first);
    if (is_hashed(type)) {
        return type == TOISE_COLUMN_TEXT ? KIND_TEXT : KIND_HASH;
    }
    if (column.is_category) {
        return KIND_INDICATOR;
    }
    const bool is_clock =
        rows.times && (type == TOISE_COLUMN_DATE || follows_times(rows, column.first));
    return is_clock ? KIND_CLOCK : KIND_NUMBER;
}

/* Counts a row's gaps, and adds its numbers to the sums and the extremes. */
static void add_row(profile *made, const double *row)
{
    double *least = summary(made, INPUT_LEAST);
    double *greatest = summary(made, INPUT_GREATEST);
    double *second_least = toise_row(made->runners_up, 0);
    double *second_greatest = toise_row(made->runners_up, 1);
    for (int64_t j = 0; j < made->inputs.columns; j++) {
        if (is_gap(made, j, row[j])) {
            summary(made, INPUT_GAPS)[j]++;
            continue;
        }
        summary(made, INPUT_MEAN)[j] += row[j] / SUM_UNIT;
        if (row[j] < second_least[j]) {
            second_least[j] = fmax(row[j], least[j]);
            least[j] = fmin(row[j], least[j]);
        }
        if (row[j] > second_greatest[j]) {
            second_greatest[j] = fmin(row[j], greatest[j]);
            greatest[j] = fmax(row[j], greatest[j]);
        }
    }
}

/* Turns an input's sum into its mean. A hash is no quantity, and gets zeros. */
static void finish_input(profile *made, int64_t j)
{
    const double count = made->row_count - summary(made, INPUT_GAPS)[j];
    const double mean = summary(made, INPUT_MEAN)[j] / fmax(count, 1) * SUM_UNIT;
    summary(made, INPUT_MEAN)[j] = fmax(-DBL_MAX, fmin(mean, DBL_MAX));
    if (count == 0 || summary(made, INPUT_KIND)[j] >= KIND_HASH) {
        toise_fill(
            toise_columns(toise_rows(made->inputs, INPUT_MEAN, INPUT_GAPS - INPUT_MEAN), j, 1), 0);
    }
    if (count < 2) {
        toise_fill(toise_columns(made->runners_up, j, 1), summary(made, INPUT_LEAST)[j]);
    }
}

static void set_scales(profile *made, toise_matrix x)
{
    double *scales = summary(made, INPUT_SCALE);
    const double *means = summary(made, INPUT_MEAN);
    for (int64_t i = 0; i < x.rows; i++) {
        for (int64_t j = 0; j < x.columns; j++) {
            const double change = toise_row(x, i)[j] - means[j];
            scales[j] += isnan(change) ? 0 : change * change;
        }
    }
    for (int64_t j = 0; j < x.columns; j++) {
        const double kind = summary(made, INPUT_KIND)[j];
        const bool varies = summary(made, INPUT_LEAST)[j] < summary(made, INPUT_GREATEST)[j];
        const double count = made->row_count - summary(made, INPUT_GAPS)[j];
        const bool is_measured = kind == KIND_NUMBER && varies && scales[j] > 0;
        scales[j] = is_measured ? sqrt(count) / sqrt(scales[j]) : kind == KIND_INDICATOR;
    }
}

static toise_status summarize_inputs(toise_context *context, profiler *self)
{
    profile *made = &self->made;
    const toise_matrix x = self->rows.x;
    TOISE_TRY(toise_scratch_matrix(context, INPUT_SUMMARIES, x.columns, &made->inputs));
    TOISE_TRY(toise_scratch_matrix(context, 2, x.columns, &made->runners_up));
    for (int64_t c = 0; c < made->columns.count; c++) {
        const table_column column = made->columns.items[c];
        const int kind = kind_of(self->rows, column);
        for (int64_t j = column.first; j < column.first + column.width; j++) {
            summary(made, INPUT_KIND)[j] = kind;
            summary(made, INPUT_LEAST)[j] = toise_row(made->runners_up, 0)[j] = INFINITY;
            summary(made, INPUT_GREATEST)[j] = toise_row(made->runners_up, 1)[j] = -INFINITY;
        }
    }
    for (int64_t i = 0; i < x.rows; i++) {
        add_row(made, toise_row(x, i));
        for (int64_t c = 0; c < made->columns.count; c++) {
            const table_column column = made->columns.items[c];
            if (column.is_category) {
                summary(made, INPUT_UNSEEN)[column.first] += lacks_level(column, toise_row(x, i));
            }
        }
    }
    for (int64_t j = 0; j < x.columns; j++) {
        finish_input(made, j);
    }
    set_scales(made, x);
    return TOISE_OK;
}

/* Adds the keys of a column of hashes, and counts those that one row alone has. */
static void add_categories(profiler *self, int64_t input, int64_t rows, const int64_t *picked)
{
    profile *made = &self->made;
    double *keys = made->keys.data + made->keys.columns;
    int64_t count = 0;
    for (int64_t i = 0; i < rows; i++) {
        const double cell = toise_row(self->rows.x, picked ? picked[i] : i)[input];
        if (!is_gap(made, input, cell)) {
            keys[count++] = key_of(input, hash_in(cell));
        }
    }
    toise_sort_rising(count, keys);
    /* Two of a key are enough to know it when one is left out. */
    for (int64_t first = 0, end = 0; first < count; first = end) {
        const double key = keys[first];
        while (end < count && keys[end] == key) {
            end++;
        }
        made->keys.data[made->keys.columns++] = key;
        if (end - first > 1) {
            made->keys.data[made->keys.columns++] = key;
        } else {
            summary(made, INPUT_UNSEEN)[input] += made->row_count / (double)rows;
        }
    }
}

/* Also writes the keys that the finished profile keeps, each once, after a first that is none. */
static toise_status collect_keys(toise_context *context, profiler *self, toise_matrix *kept)
{
    profile *made = &self->made;
    const toise_matrix x = self->rows.x;
    const double *kinds = summary(made, INPUT_KIND);
    const bool takes_all = x.rows <= MOST_HASHES;
    const int64_t rows = takes_all ? x.rows : self->count;
    int64_t room = 1;
    for (int64_t j = 0; j < x.columns; j++) {
        room += kinds[j] == KIND_HASH ? rows : kinds[j] == KIND_TEXT ? self->count * MOST_WORDS : 0;
    }
    TOISE_SCRATCH(context, made->keys.data, room);
    TOISE_SCRATCH(context, kept->data, room);
    kept->data[kept->columns++] = -1;
    for (int64_t j = 0; j < x.columns; j++) {
        const int64_t start = made->keys.columns;
        double *keys = made->keys.data;
        if (kinds[j] == KIND_HASH) {
            add_categories(self, j, rows, takes_all ? NULL : self->sample);
        } else if (kinds[j] == KIND_TEXT) {
            for (int64_t i = 0, count = 0; i < self->count; i++, made->keys.columns += count) {
                TOISE_TRY(find_words(context, true, j, toise_row(x, self->sample[i])[j],
                                     keys + made->keys.columns, &count));
            }
            toise_sort_rising(made->keys.columns - start, keys + start);
        }
        const int64_t others = kinds[j] == KIND_TEXT ? FAMILIAR_TEXTS - 1 : 0;
        for (int64_t i = start; i + others < made->keys.columns; i++) {
            if (keys[i] == keys[i + others] && keys[i] != kept->data[kept->columns - 1]) {
                kept->data[kept->columns++] = keys[i];
            }
        }
    }
    toise_sort_rising(made->keys.columns, made->keys.data);
    toise_sort_rising(kept->columns, kept->data);
    *kept = toise_view(kept->data, 1, kept->columns);
    return TOISE_OK;
}

/* The mean of all rows and the centres together tell the mean of the rows that have no centre. So
 * if those are too few for a centre themselves, they join the fullest cell. */
static void hide_strays(const profiler *self, int64_t *members, int64_t *homes)
{
    int64_t strays = 0;
    int64_t fullest = 0;
    for (int64_t seed = 0; seed < self->seeds; seed++) {
        strays += members[seed] < FEWEST_IN_CENTER ? members[seed] : 0;
        fullest = members[seed] > members[fullest] ? seed : fullest;
    }
    for (int64_t i = 0; strays < FEWEST_IN_CENTER && i < self->count; i++) {
        if (members[homes[i]] < FEWEST_IN_CENTER) {
            members[homes[i]]--;
            members[fullest]++;
            homes[i] = fullest;
        }
    }
}

/* Each row joins its nearest seed, and the mean of each such cell that is large enough is a centre.
 * `homes` gets each row's centre, or -1. The last centre is the mean of all rows, which is 0. */
static toise_status find_centers(toise_context *context, profiler *self, toise_matrix z,
                                 int64_t *homes, double *sizes)
{
    toise_matrix distances;
    toise_matrix *centers = &self->made.centers;
    int64_t *members = NULL;
    int64_t *places = NULL;
    TOISE_SCRATCH(context, members, self->seeds);
    TOISE_SCRATCH(context, places, self->seeds);
    TOISE_TRY(toise_scratch_matrix(context, BATCH_ROWS, self->seeds, &distances));
    for (int64_t first = 0; first < z.rows; first += BATCH_ROWS) {
        const toise_matrix batch = toise_rows(z, first, BATCH_ROWS);
        center_distances(context, batch, toise_rows(z, 0, self->seeds),
                         toise_rows(distances, 0, batch.rows));
        for (int64_t i = 0; i < batch.rows; i++) {
            homes[first + i] = position_of_least(self->seeds, toise_row(distances, i));
            members[homes[first + i]]++;
        }
    }
    hide_strays(self, members, homes);
    int64_t count = 0;
    for (int64_t seed = 0; seed < self->seeds; seed++) {
        sizes[count] = (double)members[seed];
        places[seed] = members[seed] >= FEWEST_IN_CENTER ? count++ : -1;
    }
    TOISE_TRY(toise_scratch_matrix(context, count + 1, z.columns, centers));
    for (int64_t i = 0; i < z.rows; i++) {
        homes[i] = places[homes[i]];
        if (homes[i] >= 0) {
            toise_add_scaled(context, z.columns, 1 / sizes[homes[i]], toise_row(z, i),
                             toise_row(*centers, homes[i]));
        }
    }
    return TOISE_OK;
}

static toise_status view_centers(toise_context *context, profiler *self, toise_matrix z)
{
    int64_t *homes = NULL;
    double *sizes = NULL;
    toise_matrix distances;
    TOISE_SCRATCH(context, homes, z.rows);
    TOISE_SCRATCH(context, sizes, self->seeds);
    TOISE_TRY(find_centers(context, self, z, homes, sizes));
    const toise_matrix centers = self->made.centers;
    TOISE_TRY(toise_scratch_matrix(context, BATCH_ROWS, centers.rows, &distances));
    for (int64_t first = 0; first < z.rows; first += BATCH_ROWS) {
        const toise_matrix batch = toise_rows(z, first, BATCH_ROWS);
        center_distances(context, batch, centers, toise_rows(distances, 0, batch.rows));
        for (int64_t i = 0; i < batch.rows; i++) {
            double *row = toise_row(distances, i);
            const int64_t home = homes[first + i];
            if (home >= 0) { /* Without the row, its centre lies further off, or is too small. */
                const double stretch = sizes[home] / (sizes[home] - 1);
                row[home] =
                    sizes[home] > FEWEST_IN_CENTER ? row[home] * stretch * stretch : INFINITY;
            }
            self->views[first + i].scores[VIEW_CENTERS] = nearest_distance(centers.rows, row);
        }
    }
    return TOISE_OK;
}

/* Overwrites z. A row of leverage h lies 1 / (1 - h) times as far, squared, once it is left out. */
static toise_status view_mahalanobis(toise_context *context, profiler *self, toise_matrix z)
{
    toise_matrix *whitener = &self->made.whitener;
    TOISE_TRY(toise_scratch_matrix(context, z.columns, z.columns, whitener));
    toise_gram_add(context, TOISE_ATB, 1 / (double)z.rows, z, *whitener);
    toise_add_diagonal(*whitener, RIDGE);
    TOISE_TRY(toise_cholesky(context, *whitener));
    TOISE_TRY(toise_invert_lower(context, *whitener));
    toise_multiply_lower(context, TOISE_BLT, *whitener, z);
    for (int64_t i = 0; i < z.rows; i++) {
        const double square = toise_dot(context, z.columns, toise_row(z, i), toise_row(z, i));
        self->views[i].scores[VIEW_MAHALANOBIS] = sqrt(square / (1 - square / (double)z.rows));
    }
    return TOISE_OK;
}

/* The seeds shaped the cells, so they cannot be left out, and take no part. */
static toise_status rank_rows(toise_context *context, profiler *self)
{
    profile *made = &self->made;
    const row_views *views = self->views + self->seeds;
    const int64_t count = self->count - self->seeds;
    const int64_t high = (int64_t)ceil(HIGH_SHARE * (double)count);
    TOISE_TRY(toise_scratch_matrix(context, SCALE_ROWS, VIEWS, &made->scales));
    TOISE_TRY(toise_scratch_matrix(context, 1, count, &made->scores));
    double *scores = made->scores.data;
    for (view v = 0; v < VIEWS; v++) {
        for (int64_t i = 0; i < count; i++) {
            scores[i] = views[i].scores[v];
        }
        if (toise_sum(context, count, scores) > 0) {
            toise_sort_rising(count, scores);
            toise_row(made->scales, SCALE_USUAL)[v] = scores[count / 2];
            toise_row(made->scales, SCALE_HIGH)[v] =
                toise_sum(context, high, scores + count - high) / (double)high;
        }
    }
    for (int64_t i = 0; i < count; i++) {
        view worst;
        scores[i] = worst_view(made, &views[i], &worst);
    }
    toise_sort_rising(count, scores);
    return TOISE_OK;
}

static toise_status view_sample(toise_context *context, profiler *self)
{
    toise_matrix z;
    TOISE_SCRATCH(context, self->views, self->count);
    TOISE_TRY(toise_scratch_matrix(context, self->count, self->rows.x.columns, &z));
    toise_gather(self->rows.x, self->sample, z);
    for (int64_t i = 0; i < z.rows; i++) {
        TOISE_TRY(view_columns(context, &self->made, toise_row(z, i), &self->views[i]));
    }
    standardize(&self->made, z, z);
    TOISE_TRY(view_centers(context, self, z));
    return z.columns <= MOST_WHITENED ? view_mahalanobis(context, self, z) : TOISE_OK;
}

static toise_status write_profile(toise_context *context, const profile *made, toise_map **tree)
{
    toise_map *map = NULL;
    TOISE_HOLD(context, map, toise_map_new(context, &map));
    TOISE_TRY(toise_map_set(context, map, "rows", toise_number(made->row_count)));
    TOISE_TRY(toise_map_set_matrix(context, map, "inputs", made->inputs));
    TOISE_TRY(toise_map_set_matrix(context, map, "keys", made->keys));
    TOISE_TRY(toise_map_set_matrix(context, map, "centers", made->centers));
    if (made->whitener.data) {
        TOISE_TRY(toise_map_set_matrix(context, map, "whitener", made->whitener));
    }
    TOISE_TRY(toise_map_set_matrix(context, map, "scales", made->scales));
    TOISE_TRY(toise_map_set_matrix(context, map, "scores", made->scores));
    *tree = toise_retain(map);
    return TOISE_OK;
}

toise_status make_profile(toise_context *context, const model_origin *origin, profiled_rows rows,
                          toise_map **tree)
{
    profiler self = {.made = {.row_count = (double)rows.x.rows, .leaves_out = true}, .rows = rows};
    toise_matrix kept_keys = {0};
    self.count = rows.x.rows < PROFILED_ROWS ? rows.x.rows : PROFILED_ROWS;
    const double most_seeds = toise_clamp(2 * (double)rows.x.columns, FEWEST_SEEDS, MOST_SEEDS);
    self.seeds = (int64_t)fmin(most_seeds, ceil((double)self.count / ROWS_PER_SEED));
    TOISE_SCRATCH(context, self.sample, self.count);
    draw_rows(rows.x.rows, self.count, self.sample);
    TOISE_TRY(find_columns(context, origin, &self.made.columns));
    TOISE_TRY(summarize_inputs(context, &self));
    TOISE_TRY(collect_keys(context, &self, &kept_keys));
    TOISE_TRY(view_sample(context, &self));
    TOISE_TRY(rank_rows(context, &self));
    self.made.keys = kept_keys;
    return write_profile(context, &self.made, tree);
}

toise_status open_profile(toise_context *context, const model_origin *origin, const toise_map *tree,
                          profile *self)
{
    const int64_t width = origin->inputs;
    int64_t rows = 0;
    *self = (profile){0};
    TOISE_TRY(toise_expect_integer(context, tree, "rows", 1, (int64_t)1 << 53, &rows));
    self->row_count = (double)rows;
    TOISE_TRY(toise_expect_matrix(context, tree, "inputs", INPUT_SUMMARIES, width, &self->inputs));
    TOISE_TRY(toise_expect_matrix(context, tree, "keys", 1, -1, &self->keys));
    TOISE_TRY(toise_expect_matrix(context, tree, "centers", -1, width, &self->centers));
    if (toise_map_get(tree, "whitener").type != TOISE_NIL) {
        TOISE_TRY(toise_expect_matrix(context, tree, "whitener", width, width, &self->whitener));
    }
    TOISE_TRY(toise_expect_matrix(context, tree, "scales", SCALE_ROWS, VIEWS, &self->scales));
    return toise_expect_matrix(context, tree, "scores", 1, -1, &self->scores);
}
