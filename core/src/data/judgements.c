/* Checking and sorting judgements of relevance. */
#include <inttypes.h>
#include <stdlib.h>
#include <toise/retrieval.h>

typedef struct {
    int64_t query;
    int64_t document;
    double grade;
} judgement;

/* By query, then by document, and the highest grade first. */
static int by_rows(const void *left, const void *right)
{
    const judgement *a = left;
    const judgement *b = right;
    if (a->query != b->query) {
        return a->query < b->query ? -1 : 1;
    }
    if (a->document != b->document) {
        return a->document < b->document ? -1 : 1;
    }
    return (a->grade < b->grade) - (a->grade > b->grade);
}

static toise_status check_row(toise_context *context, int64_t index, const char *side, int64_t row,
                              int64_t count)
{
    if (row < 0 || row >= count) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "judgement %" PRId64 " names %s %" PRId64 ", but there are %" PRId64,
                          index + 1, side, row + 1, count);
    }
    return TOISE_OK;
}

/* Takes the first of each run of sorted judgements that have the same query and document. */
static toise_status drop_repeats(toise_context *context, int64_t count, const judgement *sorted,
                                 toise_judgements *distinct)
{
    int64_t *rows = NULL;
    double *grades = NULL;
    int64_t kept = 0;
    TOISE_SCRATCH(context, rows, 2 * count);
    TOISE_SCRATCH(context, grades, count);
    for (int64_t i = 0; i < count; i++) {
        if (i == 0 || sorted[i].query != sorted[i - 1].query ||
            sorted[i].document != sorted[i - 1].document) {
            rows[2 * kept] = sorted[i].query;
            rows[2 * kept + 1] = sorted[i].document;
            grades[kept++] = sorted[i].grade;
        }
    }
    *distinct = (toise_judgements){kept, rows, grades};
    return TOISE_OK;
}

toise_status toise_relevant_judgements(toise_context *context, toise_judgements given,
                                       int64_t queries, int64_t documents,
                                       toise_judgements *relevant)
{
    judgement *sorted = NULL;
    int64_t count = 0;
    TOISE_SCRATCH(context, sorted, given.count);
    for (int64_t i = 0; i < given.count; i++) {
        const judgement next = {given.rows[2 * i], given.rows[2 * i + 1],
                                given.grades ? given.grades[i] : 1};
        TOISE_TRY(check_row(context, i, "query", next.query, queries));
        TOISE_TRY(check_row(context, i, "document", next.document, documents));
        if (!isfinite(next.grade)) {
            return TOISE_FAIL(context, TOISE_INVALID,
                              "the grade of judgement %" PRId64 " is not a finite number", i + 1);
        }
        if (next.grade > 0) {
            sorted[count++] = next;
        }
    }
    qsort(sorted, (size_t)count, sizeof *sorted, by_rows);
    return drop_repeats(context, count, sorted, relevant);
}
