#include "ensemble.h"

#include <math.h>
#include <toise/parallel.h>

enum {
    BLOCK = 1024,              /* Rows in a task. */
    MOST_SCORES = 1000 * 1000, /* They are enough to choose a few numbers. */
};

typedef struct {
    int64_t count;
    grown_tree *trees[];
} tree_holder;

static void release_trees(void *object)
{
    const tree_holder *holder = object;
    for (int64_t t = 0; t < holder->count; t++) {
        toise_release(holder->trees[t]);
    }
}

typedef struct {
    const ensemble *self;
    tree_rules rules;
    tree_holder *holder;
} growing;

static toise_status grow_one(void *state, toise_context *context, int64_t tree)
{
    const growing *job = state;
    const training_rows *rows = job->self->rows;
    return grow_tree(context, rows, job->rules, tree,
                     job->self->left_out + tree / ROUND_TREES * rows->bins.rows,
                     &job->holder->trees[tree]);
}

/* Sorts the votes of all the trees by leaf. */
static toise_status gather_votes(toise_context *context, const tree_holder *holder, ensemble *self)
{
    const int64_t leaf_count = self->first_leaves[holder->count];
    int64_t *starts;
    TOISE_SCRATCH(context, starts, leaf_count + 1);
    for (int64_t t = 0; t < holder->count; t++) {
        for (int64_t v = 0; v < holder->trees[t]->vote_count; v++) {
            starts[self->first_leaves[t] + holder->trees[t]->votes[v].leaf]++;
        }
    }
    for (int64_t leaf = 0; leaf < leaf_count; leaf++) {
        starts[leaf + 1] += starts[leaf];
    }
    double *values;
    double *classes = NULL;
    TOISE_SCRATCH(context, values, starts[leaf_count]);
    if (self->rows->outputs > 1) {
        TOISE_SCRATCH(context, classes, starts[leaf_count]);
    }
    for (int64_t t = 0; t < holder->count; t++) {
        for (int64_t v = 0; v < holder->trees[t]->vote_count; v++) {
            const vote own = holder->trees[t]->votes[v];
            const int64_t at = --starts[self->first_leaves[t] + own.leaf];
            values[at] = own.value;
            if (classes) {
                classes[at] = own.output;
            }
        }
    }
    self->table.values = values;
    self->table.classes = classes;
    self->table.starts = starts;
    return TOISE_OK;
}

toise_status grow_ensemble(toise_context *context, const training_rows *rows, int64_t class_count,
                           tree_rules rules, int64_t tree_count, ensemble *grown)
{
    *grown = (ensemble){
        .rows = rows,
        .rounds = tree_count / ROUND_TREES,
        .trees = {.edges = rows->bins.edges, .count = tree_count},
        .table = {.class_count = class_count, .center = rows->center, .unit = rows->unit}};
    TOISE_SCRATCH(context, grown->trees.trees, tree_count);
    TOISE_SCRATCH(context, grown->first_leaves, tree_count + 1);
    TOISE_SCRATCH(context, grown->left_out, (grown->rounds + 1) * rows->bins.rows);
    tree_holder *holder = toise_object_new(context, tree_count + 1, sizeof(int64_t), release_trees);
    if (!holder) {
        return TOISE_NO_MEMORY;
    }
    TOISE_TRY(toise_hold(context, holder));
    holder->count = tree_count;
    const double row_work = 200 * sqrt((double)rows->groups);
    const toise_loop loop = {.size = sizeof loop,
                             .count = tree_count,
                             .work = row_work * (double)tree_count * (double)rows->bins.rows,
                             .state = &(growing){grown, rules, holder},
                             .task = grow_one,
                             .name = "trees"};
    TOISE_TRY(toise_run_loop(context, &loop));
    for (int64_t t = 0; t < tree_count; t++) {
        grown->trees.trees[t] = holder->trees[t]->tree;
        grown->first_leaves[t + 1] = grown->first_leaves[t] + holder->trees[t]->tree.cut_count + 1;
    }
    return gather_votes(context, holder, grown);
}

static int64_t left_out_leaf(const ensemble *self, int64_t round, int64_t row)
{
    return self->first_leaves[tree_without(self->rows, round, row)] +
           self->left_out[round * self->rows->bins.rows + row];
}

typedef struct {
    const ensemble *self;
    int64_t first;
    int64_t count;
    toise_matrix scores;
} scoring;

static toise_status score_block(void *state, toise_context *context, int64_t block)
{
    const scoring *job = state;
    const ensemble *self = job->self;
    const toise_matrix scores = toise_rows(job->scores, block * BLOCK, BLOCK);
    const int64_t spacing = self->rows->bins.rows / job->scores.rows;
    toise_fill(scores, 0);
    for (int64_t round = job->first; round < job->first + job->count; round++) {
        for (int64_t i = 0; i < scores.rows; i++) {
            const int64_t row = (block * BLOCK + i) * spacing;
            add_leaf(&self->table, left_out_leaf(self, round, row), toise_row(scores, i));
        }
    }
    for (int64_t i = 0; i < scores.rows; i++) {
        finish_scores(&self->table, job->count, toise_row(scores, i));
    }
    return toise_poll(context);
}

toise_status score_out_of_bag(toise_context *context, const ensemble *self, int64_t first,
                              int64_t count, toise_matrix scores)
{
    return toise_parallel(context, (scores.rows + BLOCK - 1) / BLOCK,
                          (double)scores.rows * (double)(20 * count + scores.columns), score_block,
                          &(scoring){self, first, count, scores});
}

toise_status sample_scores(toise_context *context, const ensemble *self, toise_matrix *scores)
{
    const int64_t rows = self->rows->bins.rows;
    const int64_t width = score_width(&self->table);
    const int64_t spacing = 1 + rows * width / MOST_SCORES;
    return toise_scratch_matrix(context, rows > spacing ? rows / spacing : 1, width, scores);
}
