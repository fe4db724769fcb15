/* Cuts each node of a tree at the rank that gives its children their share of the rows. */
#include <toise/kit/bisection.h>

#include <toise/parallel.h>

typedef struct {
    const toise_bisection *plan;
    toise_keyed_row *rows; /* One for each place, from the first leaf's start. */
    toise_branch at;
} node_job;

static toise_status cut_node(toise_context *context, node_job job);

static toise_status cut_child(void *state, toise_context *context, int64_t second)
{
    node_job job = *(const node_job *)state;
    job.at = toise_branch_child(job.at, second);
    return cut_node(context, job);
}

static toise_status cut_node(toise_context *context, node_job job)
{
    if (job.at.end - job.at.first < 2) {
        return TOISE_OK;
    }
    const toise_bisection *plan = job.plan;
    const int64_t start = plan->starts[job.at.first];
    const int64_t count = plan->starts[job.at.end] - start;
    const int64_t rank = plan->starts[toise_branch_child(job.at, true).first] - start;
    toise_keyed_row *rows = job.rows + (start - plan->starts[0]);
    toise_bisection_cut cut = {.size = sizeof cut, .at = job.at, .count = count, .rows = rows};
    const toise_mark mark = toise_scratch_mark(context);
    TOISE_TRY(toise_rewind(context, mark, plan->set_keys(plan->state, context, &cut)));
    const double threshold = toise_select(count, rows, rank);
    if (cut.threshold) {
        *cut.threshold = threshold;
    }
    return toise_parallel(context, 2, plan->work_per_row * (double)count, cut_child, &job);
}

static toise_status check(toise_context *context, const toise_bisection *plan)
{
    if (plan->leaf_count < 1 || !plan->starts || !plan->set_keys) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "a bisection needs its `size`, a leaf, `starts` and `set_keys`");
    }
    for (int64_t leaf = 0; leaf < plan->leaf_count; leaf++) {
        if (plan->starts[leaf] < 0 || plan->starts[leaf + 1] <= plan->starts[leaf]) {
            return TOISE_FAIL(context, TOISE_INVALID, "leaf %lld of a bisection has no row",
                              (long long)leaf + 1);
        }
    }
    return TOISE_OK;
}

static toise_status bisect(toise_context *context, const toise_bisection *plan, int64_t *order)
{
    const int64_t count = plan->starts[plan->leaf_count] - plan->starts[0];
    int64_t *places = order + plan->starts[0];
    node_job root = {.plan = plan, .at = {1, 0, plan->leaf_count}};
    TOISE_SCRATCH(context, root.rows, count);
    for (int64_t i = 0; i < count; i++) {
        root.rows[i].row = places[i];
    }
    TOISE_TRY(cut_node(context, root));
    for (int64_t i = 0; i < count; i++) {
        places[i] = root.rows[i].row;
    }
    return TOISE_OK;
}

toise_status toise_bisect(toise_context *context, const toise_bisection *bisection, int64_t *order)
{
    toise_bisection plan;
    toise_copy_sized(&plan, sizeof plan, bisection);
    TOISE_TRY(check(context, &plan));
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, bisect(context, &plan, order));
}
