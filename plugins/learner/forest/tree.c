#include "tree.h"

#include "cuts.h"

/* A node at least this large looks for a request to cancel. */
enum { POLLED_ROWS = 4096 };

typedef struct {
    int32_t *rows;
    int64_t count;
} row_list;

typedef struct {
    int32_t leaf;
    uint64_t seed; /* It depends only on the path from the root. */
    row_list drawn;
    row_list left_out;
} node;

typedef struct {
    const training_rows *rows;
    const cut_loops *loops;
    int64_t tried_groups;
    /* The node that is being cut, with its arrays. */
    cut_node summary;
    float *weights;
    float *amounts;
    row_run *runs;
    double mean; /* With one output. */
    int32_t *spare_rows;

    toise_tree tree;
    vote *votes;
    int64_t vote_count;
} grower;

/* This and the next fill the summary, and return whether the rows' outcomes differ. */
static bool sum_targets(grower *self, row_list drawn)
{
    const outcome *outcomes = self->rows->outcomes;
    const float first = outcomes[drawn.rows[0]].target;
    double weight = 0;
    double sum = 0;
    bool differ = false;
    for (int64_t i = 0; i < drawn.count; i++) {
        const outcome own = outcomes[drawn.rows[i]];
        self->weights[i] = own.weight;
        self->amounts[i] = own.target - first;
        weight += own.weight;
        sum += own.weight * (own.target - first);
        differ |= own.target != first;
    }
    const float shift = (float)(sum / weight);
    for (int64_t i = 0; i < drawn.count; i++) {
        self->amounts[i] = self->weights[i] * (self->amounts[i] - shift);
    }
    self->mean = first + sum / weight;
    self->runs[0] = (row_run){.end = (int32_t)drawn.count};
    self->summary.run_count = 1;
    self->summary.weight = (float)weight;
    return differ;
}

static bool sum_classes(grower *self, row_list drawn)
{
    const outcome *outcomes = self->rows->outcomes;
    double weight = 0;
    double squares = 0;
    int64_t run_count = 0;
    for (int32_t i = 0; i < drawn.count;) {
        const int32_t label = outcomes[drawn.rows[i]].label;
        double total = 0;
        for (; i < drawn.count && outcomes[drawn.rows[i]].label == label; i++) {
            self->weights[i] = outcomes[drawn.rows[i]].weight;
            total += self->weights[i];
        }
        self->runs[run_count++] = (row_run){i, (float)total};
        weight += total;
        squares += total * total;
    }
    self->summary.run_count = run_count;
    self->summary.weight = (float)weight;
    self->summary.baseline = (float)(squares / weight);
    return run_count > 1;
}

/* Tries the groups of columns from a random one on. Returns false if all columns are constant. */
static bool find_cut(grower *self, const node *at, toise_cut *cut)
{
    const training_rows *rows = self->rows;
    self->summary.rows = at->drawn.rows;
    self->summary.count = at->drawn.count;
    int64_t group = (int64_t)((at->seed >> 32) * (uint64_t)rows->groups >> 32);
    float best = 0;
    int64_t place = 0;
    int32_t last_bin = 0;
    for (int64_t tried = 0; tried < (best > 0 ? self->tried_groups : rows->groups); tried++) {
        const int64_t first = group * CUT_LANES;
        best_cut found;
        self->loops->best(&self->summary, rows->row_bins + first,
                          (uint32_t)at->seed + (uint32_t)first, &found);
        place = found.score > best ? first + found.lane : place;
        last_bin = found.score > best ? found.last_bin : last_bin;
        best = found.score > best ? found.score : best;
        group = group + 1 < rows->groups ? group + 1 : 0;
    }
    /* A cut after bin 0 parts the gaps from all the numbers. */
    *cut = (toise_cut){.leaf = at->leaf,
                       .column = (int32_t)rows->columns[place],
                       .last_bin = (uint8_t)(last_bin > 0 ? last_bin : TOISE_MOST_BINS),
                       .gaps_move = last_bin == 0};
    return best > 0;
}

/* Leaves in the list the rows that stay, and returns those that move. */
static row_list move_rows(const toise_context *context, const grower *self, toise_cut cut,
                          row_list *list)
{
    const int64_t count = list->count;
    if (count > 0) {
        list->count = toise_partition_rows(context, &self->rows->bins, cut, count, list->rows,
                                           self->spare_rows);
    }
    return (row_list){list->rows + list->count, count - list->count};
}

/* The node keeps the rows that stay. Returns its other child. */
static node cut_in_two(const toise_context *context, grower *self, toise_cut cut, node *at)
{
    const node moved = {.leaf = (int32_t)self->tree.cut_count + 1,
                        .seed = toise_mix(at->seed, 1),
                        .drawn = move_rows(context, self, cut, &at->drawn),
                        .left_out = move_rows(context, self, cut, &at->left_out)};
    at->seed = toise_mix(at->seed, 0);
    if (!self->rows->has_gaps[cut.column]) {
        cut.gaps_move = moved.drawn.count > at->drawn.count; /* New gaps follow most rows. */
    }
    self->tree.cuts[self->tree.cut_count++] = cut;
    return moved;
}

static void end_in_leaf(grower *self, const node *at, int32_t *leaves)
{
    for (int64_t i = 0; i < at->left_out.count; i++) {
        leaves[at->left_out.rows[i]] = at->leaf;
    }
    if (self->rows->outputs == 1) {
        self->votes[self->vote_count++] = (vote){at->leaf, 0, (float)self->mean};
        return;
    }
    for (const row_run *run = self->runs; run < self->runs + self->summary.run_count; run++) {
        const int32_t label = self->rows->outcomes[at->drawn.rows[run->end - 1]].label;
        self->votes[self->vote_count++] =
            (vote){at->leaf, label, run->total / self->summary.weight};
    }
}

/* Depth first. The smaller child goes first, so few nodes wait. */
static toise_status grow(toise_context *context, grower *self, int64_t leaf_rows, node root,
                         int32_t *leaves)
{
    enum { MOST_WAITING = 64 };
    node waiting[MOST_WAITING];
    waiting[0] = root;
    for (int count = 1; count > 0;) {
        node *at = &waiting[count - 1];
        if (at->drawn.count >= POLLED_ROWS) {
            TOISE_TRY(toise_poll(context));
        }
        const bool differ =
            self->rows->outputs == 1 ? sum_targets(self, at->drawn) : sum_classes(self, at->drawn);
        toise_cut cut;
        if (!differ || at->drawn.count <= leaf_rows || !find_cut(self, at, &cut)) {
            end_in_leaf(self, at, leaves);
            count--;
            continue;
        }
        const node moved = cut_in_two(context, self, cut, at);
        if (moved.drawn.count > at->drawn.count) {
            waiting[count++] = *at;
            *at = moved;
        } else {
            waiting[count++] = moved;
        }
    }
    return TOISE_OK;
}

static toise_status draw_rows(toise_context *context, const training_rows *rows, int64_t number,
                              node *root)
{
    *root = (node){.seed = toise_mix(~rows->seed, (uint64_t)number)};
    TOISE_SCRATCH(context, root->drawn.rows, rows->bins.rows);
    TOISE_SCRATCH(context, root->left_out.rows, rows->bins.rows);
    for (int64_t i = 0; i < rows->bins.rows; i++) {
        const int32_t row = (int32_t)(rows->order ? rows->order[i] : i);
        const bool is_left_out = tree_without(rows, number / ROUND_TREES, row) == number;
        root->drawn.rows[root->drawn.count] = row;
        root->left_out.rows[root->left_out.count] = row;
        root->drawn.count += !is_left_out;
        root->left_out.count += is_left_out;
    }
    /* Only a handful of rows can all be left out. The tree then learns from them anyway. */
    if (root->drawn.count == 0) {
        root->drawn.count = root->left_out.count;
        memcpy(root->drawn.rows, root->left_out.rows, (size_t)root->drawn.count * sizeof(int32_t));
    }
    return TOISE_OK;
}

/* On many columns a node tries only some groups, so that its work grows with their root. */
static toise_status start_grower(toise_context *context, const training_rows *rows,
                                 double column_share, int64_t count, grower *self)
{
    const double groups = (double)rows->groups;
    const double tried = fmin(groups, ceil(2 * sqrt(groups)));
    *self = (grower){.rows = rows,
                     .loops = TOISE_SIMD_SELECT(context, cut_loops),
                     .tried_groups = (int64_t)tried};
    TOISE_SCRATCH(context, self->weights, count);
    TOISE_SCRATCH(context, self->amounts, count);
    TOISE_SCRATCH(context, self->runs, rows->outputs);
    TOISE_SCRATCH(context, self->spare_rows, rows->bins.rows + TOISE_ROW_PADDING);
    TOISE_SCRATCH(context, self->tree.cuts, count);
    TOISE_SCRATCH(context, self->votes, count);
    self->summary =
        (cut_node){.weights = self->weights,
                   .amounts = rows->outputs == 1 ? self->amounts : self->weights,
                   .runs = self->runs,
                   .stride = rows->groups * CUT_LANES,
                   .chance = (int32_t)ceil(ldexp(column_share * groups / tried, CUT_DRAW_BITS))};
    return TOISE_OK;
}

toise_status grow_tree(toise_context *context, const training_rows *rows, tree_rules rules,
                       int64_t number, int32_t *leaves, grown_tree **grown)
{
    node root;
    grower self;
    TOISE_TRY(draw_rows(context, rows, number, &root));
    TOISE_TRY(start_grower(context, rows, rules.column_share, root.drawn.count, &self));
    TOISE_TRY(grow(context, &self, rules.leaf_rows, root, leaves));
    const size_t vote_bytes = (size_t)self.vote_count * sizeof(vote);
    const size_t cut_bytes = (size_t)self.tree.cut_count * sizeof(toise_cut);
    grown_tree *made = toise_object_new(context, 1, sizeof *made + vote_bytes + cut_bytes, NULL);
    if (!made) {
        return TOISE_NO_MEMORY;
    }
    made->vote_count = self.vote_count;
    made->tree = (toise_tree){self.tree.cut_count, (toise_cut *)(made->votes + self.vote_count)};
    memcpy(made->votes, self.votes, vote_bytes);
    memcpy(made->tree.cuts, self.tree.cuts, cut_bytes);
    *grown = made;
    return TOISE_OK;
}
