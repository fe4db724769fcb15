/* A profile: the summaries of a model's training rows by which a new row is judged unusual.
 *
 * A row is looked at in several views, since no single distance sees everything. Each view is put
 * on the scale of the training rows' own scores, and the row is as unusual as its worst view. */
#ifndef NOVELTY_PROFILE_H
#define NOVELTY_PROFILE_H

#include "model/columns.h"

#include <toise/texts.h>

typedef enum {
    VIEW_RANGE,       /* How far a number lies outside its column's range. */
    VIEW_GAPS,        /* How surprising the row's gaps are. */
    VIEW_CATEGORIES,  /* The same for its unseen categories. */
    VIEW_WORDS,       /* The share of a text's words that are unfamiliar. */
    VIEW_CENTERS,     /* The distance to the nearest centre of some training rows. */
    VIEW_MAHALANOBIS, /* The distance to their mean, which sees broken correlations. */
    VIEWS,
} view;

/* What an input is. Model files hold these numbers. A clock is one that rises with time. */
enum { KIND_NUMBER, KIND_CLOCK, KIND_INDICATOR, KIND_HASH, KIND_TEXT };

/* The rows of a profile's `inputs`. Model files hold them in this order. */
enum {
    INPUT_KIND,
    INPUT_MEAN,
    INPUT_SCALE, /* What standardises it, or 0 if it takes no part in distances. */
    INPUT_LEAST,
    INPUT_GREATEST,
    INPUT_GAPS,   /* How many training rows had a gap. */
    INPUT_UNSEEN, /* How many had a category that no other row had. */
    INPUT_SUMMARIES,
};

/* The rows of a profile's `scales`: a view's median score, and the mean of its highest. */
enum { SCALE_USUAL, SCALE_HIGH, SCALE_ROWS };

/* A word is familiar once this many texts have it, so a profile keeps no trace of rarer ones. */
enum { FAMILIAR_TEXTS = 2 };

typedef struct {
    table_columns columns;
    double row_count;
    toise_matrix inputs;
    toise_matrix keys;     /* One rising row: hashes of the known categories and words. */
    toise_matrix centers;  /* Means of several standardised rows each. */
    toise_matrix whitener; /* The inverse of their covariance's Cholesky factor; may be empty. */
    toise_matrix scales;
    toise_matrix scores; /* One rising row: the left-out training rows' worst views. */

    /* Only while the training rows are scored, each as if it had been left out. `keys` then has a
     * key once for each row that has it. */
    bool leaves_out;
    toise_matrix runners_up; /* Each input's second least and second greatest value. */
} profile;

typedef struct {
    double scores[VIEWS];
    int64_t inputs[VIEWS]; /* The input that adds most to each score. */
    bool is_far;           /* A number lies so far out that no training row compares. */
} row_views;

static inline double *summary(const profile *self, int which)
{
    return toise_row(self->inputs, which);
}

/* The rows that a profile is made from. `types` and `times` may be NULL. */
typedef struct {
    toise_matrix x;
    const toise_column_type *types;
    const double *times;
} profiled_rows;

/* Centres and scores come from a sample of at most this many rows. */
enum { PROFILED_ROWS = 4096 };

/* Makes a profile as a model file holds it. */
toise_status make_profile(toise_context *context, const model_origin *origin, profiled_rows rows,
                          toise_map **tree);

/* Checks the shapes in such a tree, and points `self` at them. */
toise_status open_profile(toise_context *context, const model_origin *origin, const toise_map *tree,
                          profile *self);

/* The model's profile, which is made now if the fit put that off. NULL if it has none. */
toise_status model_profile(toise_context *context, const toise_model *model,
                           const toise_map **tree);

/* ---- Rows that were added to the model later ---- */

/* Makes a copy of the model's profile that knows the data's rows too, held in scratch. `tree` stays
 * as it is if none of them is unusual. */
toise_status add_unusual_rows(toise_context *context, const toise_model *model,
                              const toise_data *data, const toise_map **tree);

/* Reads the rows that a tree has under the key "added", which may be none. */
toise_status open_added_rows(toise_context *context, const toise_map *tree, int64_t width,
                             toise_matrix *added);

/* Lowers the novelty of each row of x that is like one of those. */
toise_status rank_by_added_rows(toise_context *context, const profile *self, const toise_map *tree,
                                toise_matrix x, double *novelty);

/* ---- Vectors, which a classifier judges by their cosine to its nearest training row ---- */

/* The directions of the rows, packed and held in scratch, or NULL if they are not vectors. */
toise_status pack_directions(toise_context *context, const toise_data *data, toise_array **packed);

/* Adds those to a profile's tree, under the key "directions". */
toise_status add_directions(toise_context *context, const toise_array *packed, int64_t width,
                            toise_map *tree);

/* Reads them: the packed rows, and one rising row of left-out cosine distances. Both are empty if
 * the tree has none. */
toise_status open_directions(toise_context *context, const toise_map *tree, int64_t width,
                             toise_matrix *packed, toise_matrix *distances);

/* One minus the cosine from each row of x to the nearest packed row. `skipped` is NULL, or has
 * for each row a packed one that does not count. */
toise_status cosine_distances(toise_context *context, toise_matrix packed, toise_matrix x,
                              const int64_t *skipped, double *distances);

bool is_gap(const profile *self, int64_t input, double cell);

/* Whether a row has none of a small category's levels. */
bool lacks_level(table_column column, const double *row);

/* The hash in a category's cell, where a bare matrix may have any number. */
static inline uint64_t hash_in(double cell)
{
    return (uint64_t)fmin(fabs(cell), 0x1p53);
}

double key_of(int64_t input, uint64_t hash);

/* The keys of the distinct words among the first MOST_WORDS of a cell's text. */
enum { MOST_WORDS = 64 };
toise_status find_words(toise_context *context, bool is_training, int64_t input, double cell,
                        double *keys, int64_t *count);

/* How many numbers of a rising row are below `value`. */
int64_t count_below(toise_matrix rising, double value);

/* The share of left-out scores, a rising row, that are below this one. It counts as one more among
 * them, so that a level is passed no more often than it should be. */
static inline double share_below(toise_matrix rising, double score)
{
    return (double)count_below(rising, score) / (double)(rising.columns + 1);
}

/* Whether `times` rows have the key, not counting one that is being left out. */
bool is_known(const profile *self, double key, int64_t times);

void standardize(const profile *self, toise_matrix x, toise_matrix z);

/* The squared distance from each row of z to each centre. */
void center_distances(toise_context *context, toise_matrix z, toise_matrix centers,
                      toise_matrix distances);

/* Fills the views that look at one column at a time, and zeroes the others. */
toise_status view_columns(toise_context *context, const profile *self, const double *row,
                          row_views *views);

/* A row's worst view, and its score on the common scale. */
double worst_view(const profile *self, const row_views *views, view *worst);

static inline int64_t position_of_least(int64_t count, const double *numbers)
{
    int64_t least = 0;
    for (int64_t i = 1; i < count; i++) {
        least = numbers[i] < numbers[least] ? i : least;
    }
    return least;
}

/* The root of the least of some squared distances. One that is only rounding is 0. */
static inline double nearest_distance(int64_t count, const double *squares)
{
    const double least = squares[position_of_least(count, squares)];
    return least > 1e-9 ? sqrt(least) : 0;
}

#endif
