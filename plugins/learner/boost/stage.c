#include "stage.h"

enum {
    BLOCK = 1024, /* Rows that pass through a tree while it is in the cache. */
    FEW_ROWS = 3, /* Up to so many follow their own paths. More meet every cut, in vectors. */
};

toise_status save_meaning(toise_context *context, const meaning *scores, const toise_data *data,
                          bool robust, toise_matrix left_out, toise_map *state)
{
    TOISE_TRY(toise_map_set_matrix(context, state, "center", scores->center));
    TOISE_TRY(toise_map_set_matrix(context, state, "unit", toise_view(&scores->unit, 1, 1)));
    if (data->targets) {
        const toise_number_calibration fitted = toise_keep_sign(data, left_out.data);
        toise_calibrate_numbers(fitted, left_out);
        return toise_save_number_calibration(context, state, fitted);
    }
    if (has_logits(scores) && !robust) {
        return TOISE_OK;
    }
    toise_calibration fitted;
    TOISE_TRY(toise_save_decoder(context, &scores->decoder, state));
    TOISE_TRY(toise_fit_calibration(context, left_out, data, &fitted));
    toise_calibrate(context, fitted, left_out);
    return toise_map_set_matrix(context, state, "calibration",
                                toise_view((double[]){fitted.sharpness, fitted.power}, 1, 2));
}

static toise_status open_meaning(toise_context *context, const toise_map *state, boost_stage *self)
{
    meaning *scores = &self->scores;
    int64_t outputs = scores->class_count > 2 ? scores->class_count : 1;
    if (scores->class_count == 1) {
        return TOISE_FAIL(context, TOISE_INVALID, "boost needs at least two classes");
    }
    TOISE_TRY(toise_open_decoder(context, state, scores->class_count, &scores->decoder));
    if (toise_has_prototypes(&scores->decoder)) {
        outputs = scores->decoder.prototypes.columns;
    }
    toise_matrix numbers;
    TOISE_TRY(toise_expect_matrix(context, state, "center", 1, outputs, &scores->center));
    TOISE_TRY(toise_expect_matrix(context, state, "unit", 1, 1, &numbers));
    scores->unit = numbers.data[0];
    self->is_calibrated = toise_map_find(state, "calibration") >= 0;
    if (self->is_calibrated) {
        TOISE_TRY(toise_expect_matrix(context, state, "calibration", 1, 2, &numbers));
        self->calibration = (toise_calibration){numbers.data[0], numbers.data[1]};
    }
    return toise_open_number_calibration(context, state, &self->number_calibration);
}

typedef struct {
    toise_trees *trees;
    toise_linked_trees *linked;
    float *leaves;
} cache;

static void release_cache(void *object)
{
    toise_release(((cache *)object)->trees);
    toise_release(((cache *)object)->linked);
    toise_release(((cache *)object)->leaves);
}

toise_status open_stage(void *stage, toise_context *context, toise_opening *opening)
{
    boost_stage *self = stage;
    self->scores.class_count = opening->class_count;
    opening->outputs = opening->class_count > 0 ? opening->class_count : 1;
    TOISE_TRY(open_meaning(context, opening->state, self));
    cache *kept = toise_object_new(context, 1, sizeof *kept, release_cache);
    opening->cache = kept;
    if (!kept) {
        return TOISE_NO_MEMORY;
    }
    TOISE_TRY(
        toise_open_trees(context, opening->state, opening->inputs, TOISE_SMALL_TREE, &kept->trees));
    TOISE_TRY(toise_link_trees(context, kept->trees, &kept->linked));
    self->trees = kept->trees;
    self->linked = kept->linked;
    const int64_t leaf_count = self->linked->first_leaves[self->trees->count];
    toise_matrix leaves;
    TOISE_TRY(toise_expect_matrix(context, opening->state, "leaves", self->scores.center.columns,
                                  leaf_count, &leaves));
    kept->leaves = toise_object_new(context, leaves.rows * leaf_count, sizeof(float), NULL);
    if (!kept->leaves) {
        return TOISE_NO_MEMORY;
    }
    self->leaves = toise_floats_view(kept->leaves, leaves.rows, leaf_count);
    toise_to_floats(context, leaves, self->leaves);
    return TOISE_OK;
}

/* Both ways add the same numbers in the same order. */
static toise_status add_trees(toise_context *context, const boost_stage *self,
                              const toise_bins *bins, toise_floats sums)
{
    const int64_t *first_leaves = self->linked->first_leaves;
    const int64_t count = self->trees->count;
    if (bins->rows > FEW_ROWS) {
        for (int64_t t = 0; t < count; t++) {
            const toise_tree tree = self->trees->trees[t];
            toise_add_tree(context, bins, tree,
                           toise_floats_columns(self->leaves, first_leaves[t], tree.cut_count + 1),
                           sums);
        }
        return TOISE_OK;
    }
    int32_t *reached;
    TOISE_SCRATCH(context, reached, count);
    for (int64_t i = 0; i < bins->rows; i++) {
        toise_find_row_leaves(self->linked, bins, i, reached);
        for (int64_t k = 0; k < sums.rows; k++) {
            const float *values = toise_floats_row(self->leaves, k);
            float sum = 0;
            for (int64_t t = 0; t < count; t++) {
                sum += values[first_leaves[t] + reached[t]];
            }
            toise_floats_row(sums, k)[i] = sum;
        }
    }
    return TOISE_OK;
}

typedef struct {
    const boost_stage *self;
    const toise_query *query;
} predicting;

static toise_status predict_block(void *state, toise_context *context, int64_t block)
{
    const predicting *job = state;
    const boost_stage *self = job->self;
    const toise_matrix result = toise_rows(job->query->result, block * BLOCK, BLOCK);
    toise_bins bins;
    toise_floats sums;
    TOISE_TRY(toise_bin_rows(context, self->trees->edges,
                             toise_rows(job->query->x, block * BLOCK, BLOCK), &bins));
    TOISE_TRY(toise_scratch_floats(context, self->leaves.rows, bins.stride, &sums));
    TOISE_TRY(add_trees(context, self, &bins, sums));
    TOISE_TRY(interpret_sums(context, &self->scores, sums, NULL, result));
    if (self->scores.class_count == 0) {
        toise_calibrate_numbers(self->number_calibration, result);
    } else if (self->is_calibrated) {
        toise_calibrate(context, self->calibration, result);
    }
    return TOISE_OK;
}

toise_status predict_rows(const void *stage, toise_context *context, toise_query *query)
{
    const boost_stage *self = stage;
    const double row_work = (double)(self->trees->count * (self->leaves.rows + 2));
    return toise_parallel(context, (query->x.rows + BLOCK - 1) / BLOCK,
                          (double)query->x.rows * row_work, predict_block,
                          &(predicting){self, query});
}

toise_status predict_classes(const void *stage, toise_context *context, toise_query *query)
{
    const int64_t classes = ((const boost_stage *)stage)->scores.class_count;
    return toise_predict_most_probable(stage, context, query, classes, predict_rows);
}
