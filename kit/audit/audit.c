/* toise_audit: checks the data, calls an auditor, and sums up what it found. */
#include "summary.h"

#include <inttypes.h>
#include <toise/auditor.h>
#include <toise/policy.h>
#include <toise/random.h>
#include <toise/row_source.h>
#include <toise/splits.h>

/* The findings, with arrays that can be written. */
typedef struct {
    toise_findings findings;
    double *score;
    int64_t *duplicate_of;
    int32_t *suggested;
    int32_t *alternative;
    bool *suspect;
    bool *judged;
    bool *conflict;
    bool *outlier;
    toise_map *summary;
} report;

static void destroy(void *object)
{
    const report *self = object;
    const void *const owned[] = {self->score,       self->duplicate_of, self->suggested,
                                 self->alternative, self->suspect,      self->judged,
                                 self->conflict,    self->outlier,      self->summary};
    for (size_t i = 0; i < sizeof owned / sizeof *owned; i++) {
        toise_release(owned[i]);
    }
}

/* Gives one of the arrays its memory, or returns from the calling function. */
#define ALLOCATE(context, self, field)                                                             \
    TOISE_TRY(((self)->findings.field = (self)->field =                                            \
                   toise_object_new(context, (self)->findings.rows, sizeof *(self)->field, NULL))  \
                  ? TOISE_OK                                                                       \
                  : TOISE_NO_MEMORY)

static toise_status new_report(toise_context *context, int64_t rows, report **made)
{
    report *self = toise_object_new(context, 1, sizeof *self, destroy);
    if (!self) {
        return TOISE_NO_MEMORY;
    }
    TOISE_TRY(toise_hold(context, self));
    self->findings = (toise_findings){.size = sizeof self->findings, .rows = rows};
    ALLOCATE(context, self, score);
    ALLOCATE(context, self, duplicate_of);
    ALLOCATE(context, self, suggested);
    ALLOCATE(context, self, alternative);
    ALLOCATE(context, self, suspect);
    ALLOCATE(context, self, judged);
    ALLOCATE(context, self, conflict);
    ALLOCATE(context, self, outlier);
    TOISE_TRY(toise_map_new(context, &self->summary));
    self->findings.summary = self->summary;
    *made = self;
    return TOISE_OK;
}

static void mark_conflicts(const toise_data *data, report *self)
{
    for (int64_t row = 0; row < data->x.rows; row++) {
        const int64_t first = self->duplicate_of[row];
        if (first >= 0 && data->labels[first] != data->labels[row]) {
            self->conflict[first] = true;
        }
    }
    for (int64_t row = 0; row < data->x.rows; row++) {
        const int64_t first = self->duplicate_of[row];
        self->conflict[row] = self->conflict[first >= 0 ? first : row];
    }
}

/* What follows reads the data through the auditor's classes and rows. */
static toise_status check_findings(toise_context *context, const toise_data *data, const char *name,
                                   const report *self)
{
    for (int64_t row = 0; row < data->x.rows; row++) {
        if (self->suggested[row] < 0 || self->suggested[row] >= data->class_count ||
            self->alternative[row] < 0 || self->alternative[row] >= data->class_count ||
            self->duplicate_of[row] < -1 || self->duplicate_of[row] >= row) {
            return TOISE_FAIL(context, TOISE_BAD_PLUGIN,
                              "the auditor %s gives row %" PRId64
                              " a class or an earlier row that is not there",
                              name, row + 1);
        }
    }
    return TOISE_OK;
}

static toise_status examine(toise_context *context, const toise_data *data,
                            const toise_audit_options *options, report *self)
{
    const toise_part *auditor = options->auditor;
    TOISE_TRY(toise_without_times(context, &data)); /* A label is judged by later rows too. */
    if (!auditor) {
        TOISE_TRY(toise_default_part(context, TOISE_DEFAULT_AUDITOR, data, &auditor));
    }
    TOISE_TRY(toise_part_expect(context, auditor, "auditor"));
    const toise_auditor *slots = (const toise_auditor *)toise_part_plugin(auditor);
    if (slots->size < sizeof *slots || !slots->audit) {
        return TOISE_FAIL(context, TOISE_BAD_PLUGIN, "the auditor %s is missing its slot \"audit\"",
                          slots->name);
    }
    for (int64_t row = 0; row < data->x.rows; row++) {
        self->suggested[row] = self->alternative[row] = data->labels[row];
        self->duplicate_of[row] = -1;
    }
    toise_auditing call = {.size = sizeof call,
                           .data = data,
                           .seed = options->seed,
                           .learner = options->learner,
                           .quick = options->quick,
                           .score = self->score,
                           .suggested = self->suggested,
                           .alternative = self->alternative,
                           .suspect = self->suspect,
                           .judged = self->judged,
                           .duplicate_of = self->duplicate_of,
                           .outlier = self->outlier};
    TOISE_TRY(slots->audit(toise_part_self(auditor), context, &call));
    TOISE_TRY(check_findings(context, data, slots->name, self));
    mark_conflicts(data, self);
    return audit_summarize(context, data, &self->findings, self->summary);
}

static toise_status run(toise_context *context, const toise_data *data,
                        const toise_audit_options *options, toise_findings **findings)
{
    report *self = NULL;
    toise_data *dense = NULL;
    toise_list *warnings = NULL;
    TOISE_HOLD(context, dense, toise_data_dense(context, data, &dense));
    TOISE_TRY(new_report(context, data->x.rows, &self));
    TOISE_HOLD(context, warnings, toise_list_new(context, &warnings));

    /* As a fit does: the warnings of the learners inside are not the user's concern. */
    const toise_random stream = *toise_stream(context);
    *toise_stream(context) = toise_random_from(options->seed);
    toise_list *outer = toise_collect_warnings(context, warnings);
    const toise_status status = examine(context, dense, options, self);
    toise_collect_warnings(context, outer);
    *toise_stream(context) = stream;
    TOISE_TRY(status);
    TOISE_TRY(toise_map_set(context, self->summary, "warnings", toise_list_value(warnings)));
    TOISE_TRY(toise_warn_all(context, warnings));
    *findings = toise_retain(self);
    return TOISE_OK;
}

static toise_status check_data(toise_context *context, const toise_data *data)
{
    if (!data || !data->labels) {
        return TOISE_FAIL(context, TOISE_INVALID, "an audit needs labels, and the data have %s",
                          data && data->targets ? "numbers to predict" : "none");
    }
    if (data->weights) {
        return TOISE_FAIL(
            context, TOISE_INVALID,
            "the rows have weights, which an audit cannot honour: it judges each row once");
    }
    if (data->class_count < 2) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "an audit needs at least two classes, but the data have %" PRId64,
                          data->class_count);
    }
    if (data->x.columns == 0) {
        return TOISE_FAIL(context, TOISE_INVALID, "the data have no columns");
    }
    return TOISE_OK;
}

toise_status toise_audit(toise_context *context, const toise_data *data,
                         const toise_audit_options *options, toise_findings **findings)
{
    toise_audit_options chosen = {.seed = 1};
    if (options) {
        toise_copy_sized(&chosen, sizeof chosen, options);
    }
    TOISE_TRY(check_data(context, data));
    if (chosen.learner) {
        TOISE_TRY(toise_part_expect(context, chosen.learner, "learner"));
    }
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, run(context, data, &chosen, findings));
}
