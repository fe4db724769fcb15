#include "trees/grower.h"

toise_status toise_grower_new(toise_context *context, const toise_histogram_layout *layout,
                              const toise_tree_rules *rules, toise_grower **grower)
{
    if (rules->outputs < 1 || rules->leaves < 1 || rules->searched_outputs < 1 ||
        rules->searched_outputs > TOISE_MOST_SEARCHED) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "a tree needs a leaf, an output, and from 1 to %d searched outputs",
                          TOISE_MOST_SEARCHED);
    }
    toise_grower *self;
    TOISE_SCRATCH(context, self, 1);
    *self = (toise_grower){
        .layout = layout, .rules = *rules, .loops = TOISE_SIMD_SELECT(context, tree_loops)};
    TOISE_SCRATCH(context, self->rows, layout->bins.stride);
    TOISE_SCRATCH(context, self->spare_rows, layout->bins.stride + LANES);
    TOISE_SCRATCH(context, self->leaves, rules->leaves);
    TOISE_SCRATCH(context, self->cuts, rules->leaves);
    TOISE_SCRATCH(context, self->results, rules->leaves);
    *grower = self;
    return prepare_histograms(context, self);
}

/* The first leaf with the largest gain, or NULL if none has a cut. */
static growing_leaf *best_leaf(const toise_grower *self, int64_t leaf_count)
{
    growing_leaf *best = NULL;
    float gain = 0;
    for (growing_leaf *leaf = self->leaves; leaf < self->leaves + leaf_count; leaf++) {
        best = leaf->gain > gain ? leaf : best;
        gain = leaf->gain > gain ? leaf->gain : gain;
    }
    return best;
}

static void cut_leaf(const toise_grower *self, growing_leaf *leaf, growing_leaf *moved)
{
    const toise_bins *bins = &self->layout->bins;
    const int64_t stayed =
        self->loops->partition(leaf->cut, bins->bins + leaf->cut.column * bins->stride, leaf->count,
                               leaf->rows, self->spare_rows);
    *moved = (growing_leaf){
        .rows = leaf->rows + stayed, .count = leaf->count - stayed, .depth = leaf->depth + 1};
    memcpy(moved->rows, self->spare_rows, (size_t)moved->count * sizeof *moved->rows);
    for (int64_t p = 0; p < self->planes; p++) {
        moved->totals[p] = leaf->moved[p];
        leaf->totals[p] -= leaf->moved[p];
    }
    leaf->count = stayed;
    leaf->depth++;
    leaf->gain = 0;
}

static toise_status grow(toise_context *context, toise_grower *self, toise_growth *growth)
{
    growing_leaf *root = self->leaves;
    root->count = self->loops->list_rows(self->layout->bins.stride, growth->weights, self->rows);
    TOISE_TRY(pack_gradients(context, self, growth, root));
    TOISE_TRY(find_cuts(context, self, root, NULL));
    const bool has_limit = growth->most_leaves > 0 && growth->most_leaves < self->rules.leaves;
    const int64_t most = has_limit ? growth->most_leaves : self->rules.leaves;
    for (int64_t count = 1; count < most; count++) {
        growing_leaf *leaf = best_leaf(self, count);
        if (!leaf) {
            break;
        }
        leaf->cut.leaf = (int32_t)(leaf - root);
        self->cuts[growth->tree.cut_count++] = leaf->cut;
        cut_leaf(self, leaf, &self->leaves[count]);
        if (count + 1 < most && leaf->depth != self->rules.depth) {
            TOISE_TRY(find_cuts(context, self, leaf, &self->leaves[count]));
        } else {
            release_histogram(self, leaf);
        }
    }
    return toise_poll(context);
}

toise_status toise_grow_tree(toise_context *context, toise_grower *grower, toise_growth *growth)
{
    grower->random = growth->random;
    grower->leaves[0] = (growing_leaf){.rows = grower->rows};
    growth->tree = (toise_tree){.cuts = grower->cuts};
    growth->leaves = grower->results;
    const toise_status status = grow(context, grower, growth);
    for (int64_t l = 0; l <= growth->tree.cut_count; l++) {
        growing_leaf *leaf = &grower->leaves[l];
        release_histogram(grower, leaf);
        grower->results[l] =
            (toise_leaf){.rows = leaf->rows,
                         .count = leaf->count,
                         .weight = low_half(leaf->totals[0]) / grower->weight_scale,
                         .gradient = high_half(leaf->totals[0]) / grower->gradient_scale};
    }
    return status;
}
