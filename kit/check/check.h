/* What the laws of all kinds share. They use only the public headers, so they treat parts written
 * in C and in Lua alike. */
#ifndef CHECK_CHECK_H
#define CHECK_CHECK_H

#include <toise/check.h>
#include <toise/data.h>

/* ---- Laws ---- */

/* A law fails with a message that says what to fix. Its scratch is rewound afterwards. */
typedef struct {
    const char *name;
    toise_status (*run)(toise_context *context, const toise_part *part);
    uint32_t flag;      /* Unless 0, it applies only to parts with this flag. */
    bool is_of_classes; /* It is skipped for a learner that only learns numbers. */
    size_t slot; /* Unless 0, it applies only if the descriptor has the slot at this offset. */
} check_law;

#define CHECK_THAT(context, holds, ...)                                                            \
    TOISE_TRY((holds) ? TOISE_OK : TOISE_FAIL(context, TOISE_BAD_PLUGIN, __VA_ARGS__))

/* Whether a failure is the machine's or the user's doing, and says nothing about the part. */
bool check_interrupted(toise_status status);

/* ---- Suites ---- */

typedef struct check_input check_input;

/* What went into the slots of a part, and what came out. */
typedef struct {
    bool strict; /* The inputs will be compared, so watching them is worth any trouble. */
    check_input *inputs;
    uint64_t results;
} check_record;

/* Notes the bytes of an input, which must last as long as the law. */
toise_status check_watch(toise_context *context, check_record *record, const char *name,
                         const void *bytes, size_t size);
toise_status check_watch_matrix(toise_context *context, check_record *record, const char *name,
                                toise_matrix matrix);
toise_status check_watch_data(toise_context *context, check_record *record, const toise_data *data);

/* Fails if a watched input has changed. */
toise_status check_untouched(toise_context *context, const check_record *record);

void check_note(check_record *record, const double *results, int64_t count);

typedef struct {
    const char *kind;
    /* Calls each slot on inputs from the context's stream. The laws of all kinds rest on it. */
    toise_status (*exercise)(toise_context *context, const toise_part *part, check_record *record);
    const check_law *laws; /* They end with {0}. */
} check_suite;

extern const check_suite check_loss, check_generator, check_manifold, check_optimizer,
    check_objective, check_mapping, check_kernel, check_learner, check_measure, check_format;

/* ---- Samples, in scratch ---- */

toise_status check_random(toise_context *context, int64_t rows, int64_t columns,
                          toise_matrix *matrix);

toise_status check_random_spd(toise_context *context, int64_t size, toise_matrix *matrix);

/* Positive rows in overlapping classes; row i is in class i % classes. A law that calls it is
 * skipped on the author's own rows, so call check_rows if any rows will do. */
toise_status check_data(toise_context *context, int64_t rows, int64_t columns, int64_t classes,
                        const toise_data **data);

/* Makes an empty temporary file, for the caller to unlink. */
toise_status check_new_file(toise_context *context, const char *extension, const char **path);

/* Room for a slot's result: `count` NaNs, and a fence behind them. */
toise_status check_room(toise_context *context, int64_t count, double **room);

/* ---- The author's own rows ---- */

typedef struct {
    const toise_data
        *data; /* Dense, complete and shuffled, with `source_rows` and two classes or more. */
    const double *targets; /* The author's, or made up. */
    bool was_used;
    bool was_refused;
} check_own;

/* Samples the author's data, into scratch. */
toise_status check_sample_own(toise_context *context, const toise_data *data, check_own *own);

/* The rows that the running law should use, or NULL for the built-in ones. */
const check_own *check_own_rows(toise_context *context);

/* The same question, which does not count as a use of the rows. */
bool check_is_on_own_rows(toise_context *context);

/* On the author's own rows it fails, and the law then counts as skipped. */
toise_status check_needs_built_in(toise_context *context);

/* The author's rows, whatever their shape, or else those of check_data. */
toise_status check_rows(toise_context *context, int64_t rows, int64_t columns, int64_t classes,
                        const toise_data **data);

/* The same, with other numbers between the rows, so that a wrong stride shows. */
toise_status check_rows_with_gaps(toise_context *context, int64_t rows, int64_t columns,
                                  toise_matrix *x);

/* For the result of check_rows: the author's targets, or else the sum of each row. */
toise_status check_targets(toise_context *context, const toise_data *data, const double **targets);

/* ---- Comparisons. `what` starts the message. ---- */

/* Fails if the fence behind the room is broken. */
toise_status check_fence(toise_context *context, const char *what, const double *room,
                         int64_t count);

/* The same, and fails unless every item is now finite. */
toise_status check_filled(toise_context *context, const char *what, const double *room,
                          int64_t count);

/* Equal to within 1e-6 of the largest item. */
toise_status check_same(toise_context *context, const char *what, const double *actual,
                        const double *expected, int64_t count);

/* The same, to within this share of it. */
toise_status check_near(toise_context *context, const char *what, const double *actual,
                        const double *expected, int64_t count, double share);

/* A function of one step, with the derivative at 0 that a gradient claims for it. */
typedef struct {
    toise_status (*value)(void *state, toise_context *context, double step, double *value);
    void *state;
    double derivative;
    double typical; /* The size of such derivatives, should this one be near 0 by chance. */
    bool rounded;   /* The values are computed in floats. */
} check_curve;

toise_status check_taylor(toise_context *context, const char *what, const check_curve *curve);

/* The data with weights from 0 to 3, and with as many copies of each row. Both are in scratch. */
toise_status check_weigh_and_repeat(toise_context *context, const toise_data *data,
                                    const toise_data **weighted, const toise_data **repeated);

#endif
