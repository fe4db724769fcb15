/* Each limit keeps one fit to some seconds, or for very many rows to about half a minute. */
#include <math.h>
#include <string.h>
#include <toise/kit/blocks.h>
#include <toise/kit/copies.h>
#include <toise/kit/menu.h>
#include <toise/kit/statistics.h>
#include <toise/vector.h>

enum { BLEND = TOISE_MENU_BLEND, DISTANCE = TOISE_MENU_DISTANCES, COMPARE = TOISE_MENU_COMPARE };

/* What a candidate needs of the data, which have n rows, p columns and K classes. */
enum {
    LABELS = 1,
    FEW_CLASSES = 2, /* There is room for a column of predictions for each class. */
    NARROW = 4,      /* p is at most 300. */
    WIDE = 8,
    SQUARE = 16,       /* A p x p matrix can be estimated: p is at most 2048, and 100 or n. */
    SHARED_UNITS = 32, /* The columns are many, and look like pixels or an embedding. */
    OWN_UNITS = 64,    /* They do not, and have no gaps. */
};

typedef struct {
    unsigned uses;
    unsigned needs;
    const char *stages; /* Those of a pipeline, with the variables of `substitute`. */
    double most_rows;   /* Copies aside. 0 for no limit, as in the rest. */
    double least_cells;
    double most_cells; /* n p */
    double most_pairs; /* n^2 times the columns that $reduce leaves. */
} candidate;

#define NO_LIMIT .most_rows = 0
#define PLAIN_CODES "codes = expand{ ranks = false, steps = 0 }"
#define QUICK_RIDGE "map = \"scalar\", codes = identity, batch = 128"
#define SHORT_RUN "optimizer = optimizer.lbfgs{ max_iterations = 20 }"

/* Simpler distances come first, and win a tie. Slower members of a blend come first, so that the
 * threads end together. */
/* clang-format off */
static const candidate menu[] = {
    {DISTANCE | COMPARE, 0, "$impute identity", NO_LIMIT},
    {DISTANCE | COMPARE, 0, "$impute scale", NO_LIMIT},
    {DISTANCE | COMPARE, SHARED_UNITS, "normalize", NO_LIMIT},
    {COMPARE, LABELS, "$reduce rgml", NO_LIMIT},
    {COMPARE, LABELS, "$reduce rgml, discriminant", NO_LIMIT},
    {DISTANCE, LABELS | SQUARE, "$impute $whiten", NO_LIMIT},
    {DISTANCE, LABELS | SQUARE, "$impute scale, discriminant", NO_LIMIT},
    {DISTANCE, LABELS | SQUARE | SHARED_UNITS, "normalize, $whiten", NO_LIMIT},
    {DISTANCE, LABELS | WIDE, "$reduce $whiten", NO_LIMIT},
    {DISTANCE, FEW_CLASSES | SQUARE, "$impute scale, rml", NO_LIMIT},
    {DISTANCE | COMPARE, FEW_CLASSES, "$impute scale, rml{ kernel = \"rbf\"$landmarks }", NO_LIMIT},
    {DISTANCE, LABELS | FEW_CLASSES,
     "$reduce $whiten, rml{ kernel = \"rbf\"$landmarks }", NO_LIMIT},
    {DISTANCE, LABELS, "$scale nca{ " SHORT_RUN " }", .most_pairs = 1e10},
    {COMPARE, LABELS | SQUARE | SHARED_UNITS, "contrastive", NO_LIMIT},
    {COMPARE, LABELS, "$scale lmnn", .most_pairs = 2e8},
    {COMPARE, LABELS, "$scale nca", .most_pairs = 2e8},

    {BLEND | COMPARE, FEW_CLASSES | NARROW,
     "kernel_ridge{ map = \"full\", " PLAIN_CODES " }", .most_cells = 3e7},
    {BLEND | COMPARE, FEW_CLASSES | NARROW,
     "kernel_ridge{ kernel = \"product\" }", .most_cells = 3e7},
    {BLEND | COMPARE, FEW_CLASSES | NARROW, "kernel_ridge", NO_LIMIT},
    {BLEND | COMPARE, FEW_CLASSES | WIDE, "kernel_ridge", .most_cells = 1e7},
    {BLEND | COMPARE, FEW_CLASSES | WIDE,
     "kernel_ridge{ map = \"full\", codes = pipeline{ $reduce } }", NO_LIMIT},
    {BLEND | COMPARE, FEW_CLASSES,
     "kernel_ridge{ map = \"scalar\", " PLAIN_CODES " }", .most_rows = 4000, .most_cells = 3e7},
    {BLEND | COMPARE, FEW_CLASSES | SHARED_UNITS,
     "kernel_ridge{ map = \"scalar\", codes = identity }", .most_cells = 3e7},
    {BLEND | COMPARE, FEW_CLASSES | OWN_UNITS,
     "kernel_ridge{ map = \"scalar\", codes = identity }", .most_rows = 4000, .most_cells = 3e7},
    {BLEND | COMPARE, FEW_CLASSES | WIDE,
     "kernel_ridge{ map = \"scalar\", codes = pipeline{ $reduce scale } }", .least_cells = 3e7},
    {BLEND, LABELS | FEW_CLASSES,
     "clean{ learner = pipeline{ $reduce $whiten, kernel_ridge{ " QUICK_RIDGE " } } }",
     .most_rows = 1000},
    {BLEND, LABELS | FEW_CLASSES,
     "clean{ learner = pipeline{ $reduce $whiten, knn{ k = 15 } } }", .most_rows = 1000},
    {COMPARE, LABELS,
     "clean{ by = \"audit\", learner = pipeline{ $reduce rgml, discriminant, knn } }", NO_LIMIT},
    {COMPARE, 0, "auto", .most_rows = 4000, .most_cells = 1e6},
};
/* clang-format on */

enum { FEW_COLUMNS = 32, REDUCED_COLUMNS = 100, NARROW_COLUMNS = 300, LANDMARKS = 1500 };

typedef struct {
    double rows;
    double originals; /* The rows that are no copies. */
    double columns;
    double classes;
    double reduced; /* The columns that $reduce leaves. */
    bool missing;
    unsigned traits;
} shape;

/* Whether one column holds so much of the variance that it must have a unit of its own. Data with
 * gaps are a table too. */
static toise_status find_mixed_units(toise_context *context, const toise_data *data, bool *mixed)
{
    *mixed = data->has_missing || data->x.columns <= FEW_COLUMNS;
    if (*mixed) {
        return TOISE_OK;
    }
    toise_column_moments moments;
    TOISE_TRY(toise_measure_array(context, data->array, &moments));
    const double total = toise_sum(context, data->x.columns, moments.variance);
    for (int64_t j = 0; j < data->x.columns; j++) {
        *mixed |= moments.variance[j] > total / 4;
    }
    return TOISE_OK;
}

static toise_status measure_shape(toise_context *context, const toise_data *data, shape *found)
{
    toise_copies copies;
    TOISE_TRY(toise_find_copies(context, data, &copies));
    const double rows = (double)data->x.rows;
    const double originals = (double)copies.count;
    const double columns = (double)data->x.columns;
    const double classes = (double)data->class_count;
    const bool wide = columns > NARROW_COLUMNS;
    bool mixed = false;
    TOISE_TRY(find_mixed_units(context, data, &mixed));
    *found = (shape){rows,
                     originals,
                     columns,
                     classes,
                     wide ? fmin(REDUCED_COLUMNS, ceil(originals / 5)) : columns,
                     data->has_missing,
                     wide ? WIDE : NARROW};
    found->traits |= classes > 0 ? LABELS : 0;
    found->traits |= classes <= 1000 && rows * classes <= 2e7 ? FEW_CLASSES : 0;
    found->traits |= columns <= fmin(2048, fmax(REDUCED_COLUMNS, 0.8 * originals)) ? SQUARE : 0;
    found->traits |= !mixed ? SHARED_UNITS : data->has_missing ? 0 : OWN_UNITS;
    return TOISE_OK;
}

static bool is_within(double value, double limit)
{
    return limit == 0 || value <= limit;
}

static bool suits(const candidate *self, const shape *data)
{
    const double cells = data->rows * data->columns;
    return (self->needs & ~data->traits) == 0 && is_within(data->originals, self->most_rows) &&
           cells > self->least_cells && is_within(cells, self->most_cells) &&
           is_within(data->rows * data->rows * data->reduced, self->most_pairs);
}

static toise_status replace(toise_context *context, const char **text, const char *name,
                            const char *value)
{
    const char *found = strstr(*text, name);
    return found ? toise_sprintf(context, text, "%.*s%s%s", (int)(found - *text), *text, value,
                                 found + strlen(name))
                 : TOISE_OK;
}

/* - $impute fills the gaps, if there are any.
 * - $reduce does so too, and takes wide data to their principal axes.
 * - $scale is $reduce for wide data, and otherwise fills the gaps and standardises.
 * - $whiten evens out the spread inside the classes. Their pooled covariance stands in where a
 *   robust one for each would take too long.
 * - $landmarks limits a kernel on many rows. */
static toise_status substitute(toise_context *context, const shape *data, toise_menu_use use,
                               const char **text)
{
    const bool wide = data->traits & WIDE;
    const double whitened = strstr(*text, "$reduce") ? data->reduced : data->columns;
    const double most_work = use == TOISE_MENU_BLEND ? 1e5 : 1e6; /* A blend fits it 24 times. */
    const char *axes = "";
    const char *landmarks = "";
    if (wide) {
        TOISE_TRY(toise_sprintf(context, &axes, "%spca{ dims = %.0f }, ",
                                data->traits & SHARED_UNITS ? "" : "scale, ", data->reduced));
    }
    if (data->rows > 2 * LANDMARKS) {
        TOISE_TRY(toise_sprintf(context, &landmarks, ", landmarks = %d", LANDMARKS));
    }
    TOISE_TRY(replace(context, text, "$scale ", wide ? "$reduce " : "$impute scale, "));
    TOISE_TRY(replace(context, text, "$reduce ", "$impute $axes "));
    TOISE_TRY(replace(context, text, "$impute ", data->missing ? "impute, " : ""));
    TOISE_TRY(replace(context, text, "$axes ", axes));
    TOISE_TRY(replace(context, text, ", }", " }"));
    TOISE_TRY(replace(context, text, "$landmarks", landmarks));
    return replace(context, text, "$whiten",
                   data->classes * pow(whitened, 3) <= most_work ? "rgml, discriminant"
                                                                 : "gmml{ t = 0 }, discriminant");
}

static bool has_several_stages(const char *text)
{
    for (int depth = 0; *text; text++) {
        depth += (*text == '{') - (*text == '}');
        if (*text == ',' && depth == 0) {
            return true;
        }
    }
    return false;
}

static toise_status list_candidates(toise_context *context, const toise_data *data,
                                    toise_menu_use use, toise_list **expressions)
{
    shape measured;
    toise_list *list = NULL;
    TOISE_TRY(measure_shape(context, data, &measured));
    TOISE_HOLD(context, list, toise_list_new(context, &list));
    for (size_t i = 0; i < sizeof menu / sizeof *menu; i++) {
        const char *text = menu[i].stages;
        if (!(menu[i].uses & use) || !suits(&menu[i], &measured)) {
            continue;
        }
        TOISE_TRY(substitute(context, &measured, use, &text));
        if (has_several_stages(text)) {
            TOISE_TRY(toise_sprintf(context, &text, "pipeline{ %s }", text));
        }
        TOISE_TRY(toise_list_add(context, list, toise_string(text)));
    }
    *expressions = toise_retain(list);
    return TOISE_OK;
}

toise_status toise_menu(toise_context *context, const toise_data *data, toise_menu_use use,
                        toise_list **expressions)
{
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, list_candidates(context, data, use, expressions));
}
