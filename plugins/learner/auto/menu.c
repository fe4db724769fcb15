/* A candidate is a line of the table: where it is used, what it needs, and its stages. Each limit
 * keeps one fit to some seconds, or for very many rows to about half a minute. */
#include "menu.h"

#include "covariances.h"
#include "parts.h"

#include <toise/kit/copies.h>
#include <toise/kit/statistics.h>
#include <toise/row_source.h>
#include <toise/rows.h>
#include <toise/splits.h>
#include <toise/vector.h>

/* What a candidate needs of the data, which have n rows, p columns and K classes. */
enum {
    /* What it can learn from. If it names any of these, the data must have one. */
    LABELS = 1,
    TARGETS = 1 << 1,
    PAIRS = 1 << 2,
    TRIPLETS = 1 << 3,
    TUPLES = PAIRS | TRIPLETS,
    MATCHES = LABELS | TUPLES,
    SUPERVISION = MATCHES | TARGETS,

    /* The data must have all of the rest that it names. */
    FEW_CLASSES = 1 << 4, /* There is room for a column of predictions for each class. */
    NARROW = 1 << 5,
    WIDE = 1 << 6,
    SQUARE = 1 << 7,       /* A p x p matrix can be estimated. */
    SHARED_UNITS = 1 << 8, /* The columns are many, and look like pixels or an embedding. */
    OWN_UNITS = 1 << 9,    /* They do not, or they have gaps. */
    /* A linear map is for exactly one of these. */
    VECTORS = 1 << 10,
    TABLE = 1 << 11,
    HUGE_MAP = 1 << 12,

    TIMED = 1 << 13, /* The model is for later rows. */
    /* Cuts across single columns can serve: the classes are not many, nor the rows vectors. */
    FOR_TREES = 1 << 14,
    SMALL_CLASSES = 1 << 15,
    LARGE_CLASSES = 1 << 16,
    DISSIMILAR = 1 << 17, /* Some pairs are known to differ. */
};

/* The steps that depend on the data. Those up to WHITEN are stages, and come first in this order.
 */
enum {
    FILL = 1,                /* Fills the gaps, if there are any. */
    REDUCE = FILL | 1 << 1,  /* Also takes wide data to their principal axes. */
    SCALE = REDUCE | 1 << 2, /* Also standardises narrow data. */
    NORMALIZE = 1 << 3,
    WHITEN = 1 << 4,       /* Evens out the spread inside the classes. */
    LANDMARKS = 1 << 5,    /* Limits the learner's kernel on many rows. */
    DIMS = FILL | 1 << 6,  /* The learner takes the map's width. Without a learner, pca does. */
    UNCALIBRATED = 1 << 7, /* The learner sets no pairs aside, since auto does that itself. */
    TIMELESS = 1 << 8, /* With times, it does not see the elapsed time. Others see it clamped. */
    FEW_SHOT = 1 << 9, /* The learner's pull and temperature suit many small classes. */
    CLAMP = 1 << 10,   /* It sees every column clamped, and not only with times. */
};

typedef struct {
    unsigned uses;
    unsigned needs;
    unsigned steps;
    const char *learner;
    const char *before[3]; /* Stages between the steps and the learner. */
    const char *after;
    const char *owner;  /* Optional: the stages become this learner's option... */
    const char *option; /* ...of this name. */
    double prior; /* With pairs or triplets, the learner's pull is this over their count's root. */
    /* Limits, with 0 for none. */
    double most_rows; /* Copies aside. */
    double least_effort;
    double least_tuples;
    double least_columns;
    double most_columns;
    double least_cells;
    double most_cells; /* n p */
    double least_pairs;
    double most_pairs; /* n^2 times the columns that REDUCE leaves. */
} candidate;

enum {
    NOISY_ROWS = 1000,  /* On fewer, wrong labels are worth seeking. */
    SPARSE_ROWS = 3000, /* On fewer, a map of vectors may need another pull to its start. */
    SMALL_CLASS_ROWS = 30,
    FEW_TUPLES = 80, /* So few cannot show what a bold map of a table loses. */
    NARROW_COLUMNS = 300,
    FAR_WIDER = 4, /* Columns for each row. On more rows, trees would take most of the time. */
    REDUCED_COLUMNS = 100,
    SHORT_VECTOR_COLUMNS = 384,
    NETWORK_COLUMNS = 4096,
    MOST_CLASSES = 1000,
    MOST_TREE_CLASSES = 30,
    LANDMARK_COUNT = 1500,
};

#define MANY_CELLS 3e7
#define ALL_PAIRS 2e8  /* There is time to go over all pairs of rows many times. */
#define QUICK_LOOK 0.3 /* Up to this effort, a blend has one member of each family. */
#define THOROUGH 1.5
#define RAW_RIDGE "kernel_ridge{ map = \"scalar\", codes = identity }"
#define QUICK_SCALE "map = \"scalar\", batch = 384, max_iterations = 10"
#define NETWORK "network{ keep_rows = false }"
#define IN_CLEAN .owner = "clean{ by = \"vote\" }", .option = "learner"

/* Simpler distances come first, and win a tie. Slower members of a blend come first, so that the
 * threads end together. */
/* clang-format off */
static const candidate menu[] = {
    {DISTANCE | COMPARE, 0, FILL, .learner = "identity"},
    {DISTANCE | COMPARE, 0, FILL, .learner = "scale"},
    {DISTANCE | COMPARE, SHARED_UNITS, .steps = NORMALIZE},
    {COMPARE, LABELS, REDUCE, .learner = "rgml"},
    {COMPARE, LABELS, REDUCE, .learner = "rgml", .after = "discriminant"},
    {DISTANCE, LABELS | SQUARE, .steps = FILL | WHITEN},
    {DISTANCE, LABELS | SQUARE, FILL, .before = {"scale"}, .learner = "discriminant"},
    {DISTANCE, LABELS | SQUARE | SHARED_UNITS, .steps = NORMALIZE | WHITEN},
    {DISTANCE, LABELS | WIDE, .steps = REDUCE | WHITEN},
    {DISTANCE, FEW_CLASSES | SQUARE, FILL, .before = {"scale"}, .learner = "rml"},
    {DISTANCE | COMPARE, FEW_CLASSES, FILL | LANDMARKS, .before = {"scale"},
     .learner = "rml{ kernel = \"rbf\" }"},
    {DISTANCE, LABELS | FEW_CLASSES, REDUCE | WHITEN | LANDMARKS,
     .learner = "rml{ kernel = \"rbf\" }"},
    {DISTANCE, LABELS, SCALE, .most_pairs = 1e10,
     .learner = "nca{ optimizer = optimizer.lbfgs{ max_iterations = 20 } }"},
    {COMPARE, LABELS | SQUARE | SHARED_UNITS, .learner = "contrastive"},
    {COMPARE, LABELS, SCALE, .learner = "lmnn", .most_pairs = ALL_PAIRS},
    {COMPARE, LABELS, SCALE, .learner = "nca", .most_pairs = ALL_PAIRS},

    {BLEND | ROWLESS | COMPARE, FEW_CLASSES, .learner = NETWORK, .most_columns = NETWORK_COLUMNS},
    {ROWLESS, FEW_CLASSES, REDUCE, .learner = NETWORK, .least_columns = NETWORK_COLUMNS},
    {BLEND | COMPARE, FEW_CLASSES | NARROW, .most_cells = MANY_CELLS,
     .learner = "kernel_ridge{ map = \"full\", codes = expand{ steps = 0 } }"},
    {BLEND | COMPARE, FEW_CLASSES | NARROW, .least_effort = QUICK_LOOK,
     .learner = "kernel_ridge{ kernel = \"product\" }"},
    {BLEND | COMPARE, FEW_CLASSES | NARROW, .learner = "kernel_ridge", .least_effort = THOROUGH},
    {BLEND, FEW_CLASSES | NARROW | TIMED, TIMELESS, .learner = "kernel_ridge"},
    {BLEND | COMPARE, FEW_CLASSES | WIDE | OWN_UNITS, .learner = "kernel_ridge", .most_cells = 1e7,
     .least_effort = QUICK_LOOK},
    {BLEND | COMPARE, FEW_CLASSES | WIDE, REDUCE,
     .owner = "kernel_ridge{ map = \"full\" }", .option = "codes"},
    {BLEND | ROWLESS | COMPARE, FOR_TREES, .before = {"ratios"}, .learner = "boost"},
    {BLEND | ROWLESS, FOR_TREES, .learner = "boost{ leaves = 4 }", .least_effort = THOROUGH},
    {BLEND | COMPARE, FOR_TREES, .learner = "forest{ keep_rows = false }"},
    {BLEND | COMPARE, FEW_CLASSES | OWN_UNITS, .most_cells = MANY_CELLS, .least_effort = QUICK_LOOK,
     .learner = "kernel_ridge{ map = \"scalar\", codes = expand{ ranks = false, steps = 0 } }"},
    {BLEND | COMPARE, FEW_CLASSES | SHARED_UNITS, .learner = RAW_RIDGE, .most_cells = MANY_CELLS},
    {BLEND | COMPARE, FEW_CLASSES | WIDE | OWN_UNITS, FILL, .learner = RAW_RIDGE,
     .most_cells = MANY_CELLS, .least_effort = QUICK_LOOK},
    {BLEND | COMPARE, FEW_CLASSES | WIDE, REDUCE, .learner = "scale", .least_cells = MANY_CELLS,
     .owner = "kernel_ridge{ map = \"scalar\" }", .option = "codes"},
    {BLEND, LABELS | FEW_CLASSES, REDUCE | WHITEN, IN_CLEAN, .most_rows = NOISY_ROWS,
     .least_effort = QUICK_LOOK,
     .learner = "kernel_ridge{ map = \"scalar\", codes = identity, batch = 128 }"},
    {BLEND, LABELS | FEW_CLASSES, REDUCE | WHITEN, IN_CLEAN, .most_rows = NOISY_ROWS,
     .least_effort = QUICK_LOOK, .learner = "knn{ k = 15 }"},
    /* A linear regression. Columns that nearly repeat each other get large opposite slopes, so
     * their difference, which is a principal axis, is clamped too. */
    {BLEND | ROWLESS, TARGETS | NARROW, CLAMP | FILL, .before = {"scale", "pca", "clamp"},
     .learner = "rml", .most_cells = 3e6, .least_effort = QUICK_LOOK},
    {COMPARE, LABELS, REDUCE, .before = {"rgml", "discriminant"}, .learner = "knn",
     .owner = "clean", .option = "learner"},
    {COMPARE, 0, .learner = "auto", .most_rows = 4000, .most_cells = 1e6},

    /* On so few columns, larger blocks would cost more than they gain beside the networks. */
    {SHORT_BLEND, 0, .most_columns = SHORT_VECTOR_COLUMNS,
     .learner = "kernel_ridge{ " QUICK_SCALE ", codes = identity, block = 1700, "
                "landmarks = 256 }"},
    {SHORT_BLEND, 0, .least_columns = SHORT_VECTOR_COLUMNS,
     .learner = "kernel_ridge{ " QUICK_SCALE ", codes = pca{ dims = 256 } }"},
    {SHORT_BLEND, 0,
     .learner = "network{ keep_rows = false, folds = 4, bins = 0, hidden = { 128 }, epochs = 4 }"},

    {MAP, VECTORS, DIMS, .after = "normalize"},
    {MAP, VECTORS | TUPLES, DIMS | UNCALIBRATED, .learner = "contrastive", .prior = 4},
    {MAP, VECTORS | TUPLES, DIMS | UNCALIBRATED, .learner = "contrastive{ temperature = 0.14 }",
     .prior = 0.7},
    {MAP, VECTORS | LABELS, DIMS, .learner = "contrastive"},
    {MAP, VECTORS | LABELS | LARGE_CLASSES, DIMS, .learner = "contrastive{ uniform = 0.5 }"},
    {MAP, VECTORS | LABELS | SMALL_CLASSES, DIMS | FEW_SHOT,
     .learner = "contrastive{ uniform = 0.3 }"},
    {MAP, VECTORS | LABELS, DIMS, .learner = "contrastive{ pull = 0.03 }", .most_rows = SPARSE_ROWS},
    {MAP, VECTORS | LABELS, DIMS, .learner = "contrastive{ pull = 0.1 }"},
    {MAP, VECTORS | TRIPLETS, DIMS | UNCALIBRATED, .learner = "triplet"},
    {MAP, VECTORS | LABELS | SQUARE, DIMS, .before = {"gmml{ t = 0 }"}, .learner = "discriminant",
     .after = "normalize"},
    {MAP, VECTORS | TARGETS, DIMS, .learner = "rml"},

    {MAP, TABLE, DIMS, .before = {"identity"}},
    {MAP, TABLE, DIMS, .before = {"scale"}},
    {MAP, TABLE | LABELS | SQUARE, DIMS, .before = {"rgml"}, .learner = "discriminant"},
    {MAP, TABLE | LABELS, DIMS, .before = {"scale"}, .learner = "lmnn", .most_pairs = ALL_PAIRS},
    {MAP, TABLE | LABELS, DIMS, .before = {"scale"}, .learner = "nca", .most_pairs = ALL_PAIRS},
    {MAP, TABLE | LABELS, DIMS, .before = {"scale"}, .learner = "nca{ optimizer = \"adam\" }",
     .least_pairs = ALL_PAIRS},
    {MAP, TABLE | TARGETS, DIMS, .before = {"scale"}, .learner = "mlkr{ optimizer = \"adam\" }"},
    {MAP, TABLE | PAIRS | SQUARE, DIMS, .before = {"rgml"}},
    {MAP, TABLE | PAIRS | DISSIMILAR | SQUARE, DIMS, .before = {"scale", "gmml"}},
    {MAP, TABLE | PAIRS | DISSIMILAR | SQUARE, DIMS, .before = {"scale", "itml"}},
    {MAP, TABLE | TRIPLETS, DIMS | UNCALIBRATED, .before = {"scale"},
     .learner = "triplet{ normalize = false }"},
    {MAP, TABLE | MATCHES, DIMS | UNCALIBRATED, .before = {"scale"}, .learner = "contrastive",
     .prior = 3},
    {MAP, TABLE | TUPLES, DIMS | UNCALIBRATED, .before = {"scale"}, .learner = "contrastive",
     .prior = 0.3, .least_tuples = FEW_TUPLES},

    {MAP, HUGE_MAP | MATCHES, DIMS | UNCALIBRATED, .learner = "contrastive", .prior = 0.7},
    {MAP, HUGE_MAP | TARGETS, DIMS, .learner = "rml"},
};
/* clang-format on */

/* ---- Which candidates suit the data ---- */

typedef struct {
    const menu_request *request;
    double rows;
    double tuples;    /* Similar pairs and triplets. */
    double originals; /* The rows that are no copies. */
    double columns;
    double reduced; /* The columns that REDUCE leaves. */
    double effort;
    unsigned traits;
    menu_use use;
} shape;

/* For a map, pairs and triplets take the place of labels. */
static void measure_for_map(const menu_request *request, shape *found)
{
    const toise_data *data = request->data;
    const unsigned tuples =
        (data->similar.count > 0 ? PAIRS : 0) | (data->triplets.count > 0 ? TRIPLETS : 0);
    const double widest_square = request->is_vectors ? 1024 : 200;
    found->traits = tuples ? tuples : found->traits;
    found->traits |= data->dissimilar.count > 0 ? DISSIMILAR : 0;
    found->tuples = (double)(data->similar.count + data->triplets.count);
    found->traits |= request->is_huge ? HUGE_MAP : request->is_vectors ? VECTORS : TABLE;
    const bool are_small = data->x.rows <= SMALL_CLASS_ROWS * data->class_count;
    found->traits |= are_small ? SMALL_CLASSES : LARGE_CLASSES;
    if (found->columns <= widest_square && found->rows * found->columns <= MANY_CELLS) {
        found->traits |= SQUARE;
    }
}

bool has_few_classes(const toise_data *data)
{
    return data->class_count <= MOST_CLASSES &&
           (double)data->x.rows * (double)data->class_count <= 2e7;
}

/* Whether the rows are many labelled vectors of length 1, and the effort is not high. An encoder
 * has then done the work of finding features, and two quick members come close to the whole menu.
 */
static toise_status wants_short_blend(toise_context *context, const toise_data *data, double effort,
                                      bool *wanted)
{
    enum { FEWEST_ROWS = 5000, FEWEST_COLUMNS = 256, INSPECTED_ROWS = 32 };
    const double length_tolerance = 0.01;
    const double most_zeros = 0.1; /* Counts of words are often of length 1 too. */
    const toise_matrix x = data->x;
    *wanted = data->labels && has_few_classes(data) && !data->has_missing && effort <= THOROUGH &&
              x.rows >= FEWEST_ROWS && x.columns >= FEWEST_COLUMNS &&
              (double)x.rows * (double)x.columns <= MANY_CELLS;
    if (!*wanted) {
        return TOISE_OK;
    }
    toise_matrix row;
    TOISE_TRY(toise_scratch_matrix(context, 1, x.columns, &row));
    for (int64_t i = 0; *wanted && i < INSPECTED_ROWS; i++) {
        TOISE_TRY(toise_array_read(context, data->array, i * x.rows / INSPECTED_ROWS, row));
        double zeros = 0;
        for (int64_t j = 0; j < x.columns; j++) {
            zeros += row.data[j] == 0;
        }
        *wanted = fabs(toise_dot(context, x.columns, row.data, row.data) - 1) < length_tolerance &&
                  zeros < most_zeros * (double)x.columns;
    }
    return TOISE_OK;
}

toise_status menu_races(toise_context *context, const toise_data *data, menu_use use, double effort,
                        bool *races)
{
    bool is_short = false;
    if (use == BLEND) {
        TOISE_TRY(wants_short_blend(context, data, effort, &is_short));
    }
    *races = !is_short;
    return TOISE_OK;
}

static toise_status measure_for_prediction(toise_context *context, const toise_data *data,
                                           shape *found)
{
    toise_copies copies;
    toise_row_kind kind = TOISE_TABLE_ROWS;
    TOISE_TRY(toise_find_copies(context, data, &copies));
    found->originals = (double)copies.count;
    found->traits |= found->columns > NARROW_COLUMNS ? WIDE : NARROW;
    if (found->traits & WIDE) {
        found->reduced = fmin(REDUCED_COLUMNS, ceil(found->originals / 5));
    }
    if (toise_runs_forward(data)) {
        found->traits |= TIMED;
    }
    if (has_few_classes(data)) {
        found->traits |= FEW_CLASSES;
    }
    if (found->columns <= toise_clamp(0.8 * found->originals, REDUCED_COLUMNS, 2048)) {
        found->traits |= SQUARE;
    }
    if (!data->has_missing) {
        TOISE_TRY(toise_inspect_rows(context, data, &kind));
    }
    found->traits |= kind >= TOISE_SHARED_UNIT ? SHARED_UNITS : OWN_UNITS;
    /* Of far more columns than rows, as in a study of genes, only trees find a few that count. */
    const bool are_vectors = (found->traits & WIDE) && (found->traits & SHARED_UNITS) &&
                             found->columns < FAR_WIDER * found->originals;
    if (has_few_classes(data) && data->class_count <= MOST_TREE_CLASSES && !are_vectors) {
        found->traits |= FOR_TREES;
    }
    if (found->use == BLEND) {
        bool is_short = false;
        TOISE_TRY(wants_short_blend(context, data, found->effort, &is_short));
        found->use = is_short ? SHORT_BLEND : BLEND;
    }
    return TOISE_OK;
}

static bool is_within(double value, double least, double most)
{
    return value > least && (most == 0 || value <= most);
}

static bool suits(const candidate *self, const shape *data)
{
    const unsigned learns_from = self->needs & SUPERVISION;
    return (self->uses & data->use) && (!learns_from || (learns_from & data->traits)) &&
           (self->needs & ~learns_from & ~data->traits) == 0 &&
           is_within(data->originals, -1, self->most_rows) &&
           (data->request->use == COMPARE || data->effort > self->least_effort) &&
           data->tuples >= self->least_tuples &&
           is_within(data->columns, self->least_columns, self->most_columns) &&
           is_within(data->rows * data->columns, self->least_cells, self->most_cells) &&
           is_within(data->rows * data->rows * data->reduced, self->least_pairs, self->most_pairs);
}

/* ---- Building a candidate ---- */

static bool has_step(const candidate *self, unsigned step)
{
    return (self->steps & step) == step;
}

static toise_status add_axes(toise_context *context, double dims, toise_list *stages)
{
    const toise_part *pca = NULL;
    TOISE_TRY(parse_part(context, "pca", &pca));
    TOISE_TRY(toise_change_option(context, "dims", toise_number(dims), &pca));
    return toise_list_add(context, stages, toise_part_value(pca));
}

/* The pooled covariance stands in where a robust one for each class would take too long. */
static toise_status add_whitening(toise_context *context, const shape *data, double columns,
                                  toise_list *stages)
{
    const double most_work =
        data->request->use == BLEND ? 1e5 : 1e6; /* A blend fits it 24 times. */
    const double work = (double)data->request->data->class_count * pow(columns, 3);
    TOISE_TRY(add_parsed(context, work <= most_work ? "rgml" : "gmml{ t = 0 }", stages));
    return add_parsed(context, "discriminant", stages);
}

static toise_status add_steps(toise_context *context, const candidate *self, const shape *data,
                              toise_list *stages)
{
    const bool reduces = has_step(self, REDUCE) && (data->traits & WIDE);
    const bool is_for_later = (data->request->use & (BLEND | ROWLESS)) && (data->traits & TIMED);
    if (is_for_later || has_step(self, CLAMP)) {
        TOISE_TRY(add_parsed(context, has_step(self, TIMELESS) ? "clamp{ recent = 1 }" : "clamp",
                             stages));
    }
    if (has_step(self, FILL) && data->request->data->has_missing) {
        TOISE_TRY(add_parsed(context, "impute", stages));
    }
    if (reduces ? !(data->traits & SHARED_UNITS) : has_step(self, SCALE)) {
        TOISE_TRY(add_parsed(context, "scale", stages));
    }
    if (reduces) {
        TOISE_TRY(add_axes(context, data->reduced, stages));
    }
    if (has_step(self, NORMALIZE)) {
        TOISE_TRY(add_parsed(context, "normalize", stages));
    }
    if (has_step(self, WHITEN)) {
        TOISE_TRY(add_whitening(context, data, reduces ? data->reduced : data->columns, stages));
    }
    return TOISE_OK;
}

static toise_status set_pull(toise_context *context, double pull, const toise_part **learner)
{
    const double places = 1e4; /* It is rounded, for the report. */
    return toise_change_option(context, "pull", toise_number(ceil(places * pull) / places),
                               learner);
}

/* The objective is a mean over the rows, so each class moves the map less when there are more of
 * them, and a fixed pull would keep many classes from parting. Smaller classes need more pull, or
 * the map fits their noise, and loses on the first result and on new classes. */
static toise_status suit_small_classes(toise_context *context, const menu_request *request,
                                       const toise_part **learner)
{
    const double temperature = 0.14; /* It keeps the MAP under such a pull, but not with dims. */
    const double for_one_row = 1.4;  /* As if in one class. */
    const double fewest_classes = 25;
    const double classes = (double)request->data->class_count;
    const double class_rows = (double)request->data->x.rows / classes;
    const double pull = for_one_row / fmax(classes, fewest_classes) / sqrt(class_rows);
    if (request->dims == 0) {
        TOISE_TRY(toise_change_option(context, "temperature", toise_number(temperature), learner));
    }
    return set_pull(context, pull, learner);
}

static toise_status add_learner(toise_context *context, const candidate *self, const shape *data,
                                toise_list *stages)
{
    const double dims = has_step(self, DIMS) ? (double)data->request->dims : 0;
    if (!self->learner) {
        return dims > 0 ? add_axes(context, dims, stages) : TOISE_OK;
    }
    const toise_part *learner = NULL;
    TOISE_TRY(parse_part(context, self->learner, &learner));
    if (dims > 0) {
        TOISE_TRY(toise_change_option(context, "dims", toise_number(dims), &learner));
    }
    if (has_step(self, FEW_SHOT)) {
        TOISE_TRY(suit_small_classes(context, data->request, &learner));
    }
    /* A mean over few tuples is noisy, and under a fixed pull the map would learn that noise. A
     * sparse column is in few tuples, and could not move at all against the whole pull. */
    if (self->prior > 0 && data->tuples > 0) {
        const double share = toise_array_is_sparse(data->request->data->array) ? 0.1 : 1;
        TOISE_TRY(set_pull(context, share * self->prior / sqrt(data->tuples), &learner));
    }
    if (has_step(self, LANDMARKS) && data->rows > 2 * LANDMARK_COUNT) {
        TOISE_TRY(
            toise_change_option(context, "landmarks", toise_number(LANDMARK_COUNT), &learner));
    }
    if (has_step(self, UNCALIBRATED) && data->request->data->similar.count > 0) {
        TOISE_TRY(toise_change_option(context, "calibrate", toise_boolean(false), &learner));
    }
    return toise_list_add(context, stages, toise_part_value(learner));
}

static toise_status build(toise_context *context, const candidate *self, const shape *data,
                          const toise_part **built)
{
    toise_list *stages = NULL;
    TOISE_HOLD(context, stages, toise_list_new(context, &stages));
    TOISE_TRY(add_steps(context, self, data, stages));
    for (size_t i = 0; i < sizeof self->before / sizeof *self->before && self->before[i]; i++) {
        TOISE_TRY(add_parsed(context, self->before[i], stages));
    }
    TOISE_TRY(add_learner(context, self, data, stages));
    if (self->after) {
        TOISE_TRY(add_parsed(context, self->after, stages));
    }
    *built = toise_list_get(stages, 0).part;
    if (toise_list_count(stages) > 1) {
        TOISE_TRY(make_composite(context, "pipeline", stages, built));
    }
    if (!self->owner) {
        return TOISE_OK;
    }
    const toise_value inner = toise_part_value(*built);
    TOISE_TRY(parse_part(context, self->owner, built));
    return toise_change_option(context, self->option, inner, built);
}

static toise_status list_for_table(toise_context *context, const menu_request *request,
                                   toise_list *learners)
{
    const toise_data *data = request->data;
    shape measured = {.request = request,
                      .use = request->use,
                      .rows = (double)data->x.rows,
                      .originals = (double)data->x.rows,
                      .columns = (double)data->x.columns,
                      .reduced = (double)data->x.columns,
                      .effort = toise_effort(context),
                      .traits = data->labels ? LABELS : TARGETS};
    if (request->use == MAP) {
        measure_for_map(request, &measured);
    } else {
        TOISE_TRY(measure_for_prediction(context, data, &measured));
    }
    for (size_t i = 0; i < sizeof menu / sizeof *menu; i++) {
        const toise_part *learner = NULL;
        if (suits(&menu[i], &measured)) {
            TOISE_TRY(build(context, &menu[i], &measured, &learner));
        }
        /* A blend gives copies to a member that takes no weights. */
        if (learner && (!data->weights || request->use == BLEND ||
                        toise_learner_can(learner, TOISE_CAN_TAKE_WEIGHTS))) {
            TOISE_TRY(toise_list_add(context, learners, toise_part_value(learner)));
        }
    }
    return TOISE_OK;
}

/* Each candidate for the tangent vectors follows the stages that make those. An overview starts
 * with the plain distance between the entries, to show what the geometry gains. */
static toise_status list_for_covariances(toise_context *context, const menu_request *request,
                                         const toise_list *stages, toise_list *learners)
{
    menu_request of_tangents = *request;
    toise_list *bare = NULL;
    TOISE_HOLD(context, bare, toise_list_new(context, &bare));
    TOISE_TRY(take_tangents(context, NULL, stages, &of_tangents.data));
    TOISE_TRY(list_for_table(context, &of_tangents, bare));
    if (request->use == COMPARE) {
        TOISE_TRY(add_parsed(context, "identity", learners));
        TOISE_TRY(add_geodesic_learners(context, request->data, stages, learners));
    }
    if ((request->use & (BLEND | ROWLESS | COMPARE)) && has_few_classes(request->data)) {
        TOISE_TRY(add_tangent_predictors(context, request->data, bare));
    }
    for (int64_t i = 0; i < toise_list_count(bare); i++) {
        const toise_part *learner = toise_list_get(bare, i).part;
        const toise_learner *slots = (const toise_learner *)toise_part_plugin(learner);
        if (!slots->menu) { /* auto adds the stages itself. */
            TOISE_TRY(prepend_stages(context, stages, toise_list_count(stages), &learner));
        }
        TOISE_TRY(toise_list_add(context, learners, toise_part_value(learner)));
    }
    return TOISE_OK;
}

toise_status list_candidates(toise_context *context, const menu_request *request,
                             toise_list *learners)
{
    toise_list *stages = NULL;
    int64_t odd_row = -1;
    if (request->use != MAP) {
        TOISE_TRY(list_tangent_stages(context, request->data, &stages, &odd_row));
    }
    return toise_list_count(stages) > 0 ? list_for_covariances(context, request, stages, learners)
                                        : list_for_table(context, request, learners);
}
