/* Finds a leaf's best cut from the sums of its rows in each bin. Only the smaller side of a cut is
 * added up: the other is the difference from their parent. */
#include "trees/grower.h"

#include <float.h>
#include <toise/parallel.h>

/* The integers of a tree add up to at most this, which leaves room for the rounding of floats. */
static const double largest_total = 1 << 30;

/* The bytes of histograms that a grower keeps. A leaf without one adds up both its sides. */
static const double kept_bytes = 16e6;

/* A column that was not drawn is cut only if no drawn one can be. */
static const float undrawn_share = 1e-9F;

/* A gain below this share of the leaf's own score may be rounding. */
static const float least_gain = 1e-6F;

enum { WORKING_HISTOGRAMS = 2 }; /* One for each side of the next cut. */

toise_status prepare_histograms(toise_context *context, toise_grower *self)
{
    const toise_tree_rules *rules = &self->rules;
    const int64_t stride = self->layout->bins.stride;
    int64_t searched = rules->outputs;
    if (searched > rules->searched_outputs) {
        searched = rules->searched_outputs;
        TOISE_TRY(toise_scratch_floats(context, searched, stride, &self->sketch));
    }
    self->planes = searched / 2 + 1;
    TOISE_SCRATCH(context, self->packed, self->planes * stride);
    const int64_t size = self->planes * self->layout->cell_count;
    const double kept = fmin((double)rules->leaves, kept_bytes / sizeof(cell) / (double)(size + 1));
    self->free_count = WORKING_HISTOGRAMS + (int64_t)kept;
    TOISE_SCRATCH(context, self->free_histograms, self->free_count);
    for (int64_t i = 0; i < self->free_count; i++) {
        self->free_histograms[i] = toise_scratch_raw(context, size, sizeof(cell));
        if (!self->free_histograms[i]) {
            return TOISE_NO_MEMORY;
        }
    }
    return TOISE_OK;
}

/* ---- Gradients as integers ---- */

static toise_status draw_sketch(toise_context *context, const toise_grower *self,
                                toise_floats gradients)
{
    const toise_mark mark = toise_scratch_mark(context);
    toise_floats factors;
    TOISE_TRY(toise_scratch_floats(context, self->sketch.rows, gradients.rows, &factors));
    for (int64_t i = 0; i < factors.rows * factors.columns; i++) {
        factors.data[i] = (float)(2 * toise_random_uniform(self->random) - 1);
    }
    toise_floats_multiply(context, TOISE_AB, factors, gradients, self->sketch);
    return toise_rewind(context, mark, TOISE_OK);
}

/* A power of 2, so that whole weights stay exact. */
static double scale_for(double total)
{
    return exp2(floor(log2(fmin(largest_total / total, FLT_MAX / 2))));
}

toise_status pack_gradients(toise_context *context, toise_grower *self, const toise_growth *growth,
                            growing_leaf *root)
{
    const int64_t stride = self->layout->bins.stride;
    toise_floats gradients = growth->gradients;
    if (self->sketch.data) {
        TOISE_TRY(draw_sketch(context, self, gradients));
        gradients = self->sketch;
    }
    const double total_weight = self->loops->total_size(stride, growth->weights);
    double total_gradient = 0;
    for (int64_t output = 0; output < gradients.rows; output++) {
        total_gradient += self->loops->total_size(stride, toise_floats_row(gradients, output));
    }
    if (!isfinite(total_weight + total_gradient)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "the gradients or weights of a tree overflow single precision");
    }
    self->weight_scale = scale_for(total_weight);
    self->gradient_scale = scale_for(total_gradient);
    self->least_weight =
        (int32_t)fmax(1, fmin(self->rules.least_weight * self->weight_scale, largest_total));
    self->ridge = (float)fmin(self->rules.ridge * self->weight_scale, FLT_MAX);
    const float scale = (float)self->gradient_scale;
    root->totals[0] = self->loops->pack(stride, growth->weights, (float)self->weight_scale,
                                        gradients.data, scale, self->packed);
    for (int64_t p = 1; p < self->planes; p++) {
        const float *low = toise_floats_row(gradients, 2 * p - 1);
        const bool has_high = 2 * p < gradients.rows;
        root->totals[p] =
            self->loops->pack(stride, low, scale, has_high ? low + gradients.stride : low,
                              has_high ? scale : 0, self->packed + p * stride);
    }
    return TOISE_OK;
}

/* ---- Histograms ---- */

typedef struct {
    const toise_grower *self;
    const growing_leaf *leaf;
} adding;

/* Fills one panel of one plane. */
static toise_status add_panel(void *state, toise_context *context, int64_t index)
{
    const adding *job = state;
    const toise_histogram_layout *layout = job->self->layout;
    const int64_t plane = index % job->self->planes;
    const panel *from = &layout->panels[index / job->self->planes];
    const bool is_last = from + 1 == layout->panels + layout->panel_count;
    const int64_t end = is_last ? layout->cell_count : from[1].first_cell;
    cell *cells = job->leaf->histogram + plane * layout->cell_count + from->first_cell;
    memset(cells, 0, (size_t)(end - from->first_cell) * sizeof *cells);
    job->self->loops->add_rows(from, job->leaf->count, job->leaf->rows,
                               job->self->packed + plane * layout->bins.stride, cells);
    return TOISE_OK;
}

static toise_status add_up(toise_context *context, toise_grower *self, growing_leaf *leaf)
{
    leaf->histogram = self->free_histograms[--self->free_count];
    adding job = {self, leaf};
    const int64_t tasks = self->planes * self->layout->panel_count;
    const double work = (double)(tasks * leaf->count * LANES);
    if (toise_lanes(context, work) > 1) {
        return toise_parallel(context, tasks, work, add_panel, &job);
    }
    for (int64_t task = 0; task < tasks; task++) {
        TOISE_TRY(add_panel(&job, context, task));
    }
    return TOISE_OK;
}

void release_histogram(toise_grower *self, growing_leaf *leaf)
{
    if (leaf->histogram) {
        self->free_histograms[self->free_count++] = leaf->histogram;
        leaf->histogram = NULL;
    }
}

/* ---- Cuts ---- */

typedef struct {
    float merit; /* The gain, or far less if the column was not drawn. */
    float gain;
    const column_group *group;
    int64_t lane;
    int64_t last_bin;
    bool gaps_move;
} candidate;

/* A number in [0, 1) that the seed and the column decide. */
static float draw(uint64_t seed, int32_t column)
{
    uint64_t bits = (seed + (uint64_t)column) * 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 32) * 0xD6E8FEB86659FD93U;
    return (float)(bits >> 40) * 0x1p-24F;
}

static void compare_lanes(const toise_grower *self, const column_group *group,
                          const group_search *found, float own_score, uint64_t seed,
                          candidate *best)
{
    const float share = self->rules.column_share > 0 ? (float)self->rules.column_share : 1;
    for (int64_t lane = 0; lane < group->count; lane++) {
        const float gain = found->scores[lane] - own_score;
        if (gain <= best->merit || gain <= least_gain * own_score) {
            continue;
        }
        const float merit = draw(seed, group->columns[lane]) < share ? gain : undrawn_share * gain;
        if (merit > best->merit) {
            *best = (candidate){merit, gain, group, lane, found->last_bins[lane], found->gaps_move};
        }
    }
}

/* Gives the leaf this cut. Where its rows leave a choice, the cut goes through the middle of the
 * empty bins, and gaps go to the heavier side. */
static void adopt(const toise_grower *self, const candidate *best, growing_leaf *leaf)
{
    const cell *cells = leaf->histogram + best->group->first_cell + cell_of_lane(best->lane);
    const int32_t column = best->group->columns[best->lane];
    const int64_t *starts = self->layout->bins.edges.starts + column;
    const int64_t bin_count = starts[1] - starts[0] + 1;
    const int64_t highest = best->last_bin < bin_count ? best->last_bin : bin_count;
    for (int64_t p = 0; p < self->planes; p++) {
        const cell *plane = cells + p * self->layout->cell_count;
        cell moved = best->gaps_move ? plane[0] : 0;
        for (int64_t line = highest; line < bin_count; line++) {
            moved += plane[line * LANES];
        }
        leaf->moved[p] = moved;
    }
    int64_t lowest = highest;
    while (highest < bin_count && lowest > 1 && cells[(lowest - 1) * LANES] == 0) {
        lowest--;
    }
    const bool most_move = low_half(leaf->moved[0]) > low_half(leaf->totals[0]) / 2;
    leaf->gain = best->gain;
    leaf->cut = (toise_cut){.column = column,
                            .last_bin = (uint8_t)((lowest + highest) / 2),
                            .gaps_move = cells[0] == 0 ? most_move : best->gaps_move};
}

static float score_of(const toise_grower *self, const cell *totals)
{
    double squares = (double)high_half(totals[0]) * high_half(totals[0]);
    for (int64_t p = 1; p < self->planes; p++) {
        squares += (double)low_half(totals[p]) * low_half(totals[p]) +
                   (double)high_half(totals[p]) * high_half(totals[p]);
    }
    return (float)(squares / (low_half(totals[0]) + (double)self->ridge));
}

static bool can_be_cut(const toise_grower *self, const growing_leaf *leaf)
{
    return leaf->count > 1 && low_half(leaf->totals[0]) / 2 >= self->least_weight;
}

static void search_leaf(toise_grower *self, growing_leaf *leaf)
{
    const toise_histogram_layout *layout = self->layout;
    const float own_score = score_of(self, leaf->totals);
    const uint64_t seed = toise_random_bits(self->random);
    group_search search = {.planes = self->planes,
                           .plane_size = layout->cell_count,
                           .totals = leaf->totals,
                           .least_weight = self->least_weight,
                           .ridge = self->ridge};
    candidate best = {0};
    for (const column_group *group = layout->groups; group < layout->groups + layout->group_count;
         group++) {
        search.cells = leaf->histogram + group->first_cell;
        search.lines = group->lines;
        search.step =
            self->rules.tried_cuts > 0 ? 1 + (group->lines - 1) / self->rules.tried_cuts : 1;
        const int64_t skipped = (int64_t)(draw(~seed, group->columns[0]) * (float)search.step);
        for (int gaps_move = 0; gaps_move <= group->has_gaps; gaps_move++) {
            search.gaps_move = gaps_move;
            search.first_tried = group->lines - 1 + gaps_move - skipped;
            self->loops->search(&search);
            compare_lanes(self, group, &search, own_score, seed, &best);
        }
    }
    if (best.group) {
        adopt(self, &best, leaf);
    }
}

toise_status find_cuts(toise_context *context, toise_grower *self, growing_leaf *stayed,
                       growing_leaf *moved)
{
    growing_leaf *sides[] = {stayed, moved};
    if (moved && stayed->histogram && (can_be_cut(self, stayed) || can_be_cut(self, moved))) {
        growing_leaf *smaller = moved->count < stayed->count ? moved : stayed;
        growing_leaf *larger = smaller == moved ? stayed : moved;
        larger->histogram = stayed->histogram;
        TOISE_TRY(add_up(context, self, smaller));
        self->loops->subtract(self->planes * self->layout->cell_count, smaller->histogram,
                              larger->histogram);
    }
    for (int side = 0; side < 2 && sides[side]; side++) {
        growing_leaf *leaf = sides[side];
        if (can_be_cut(self, leaf)) {
            if (!leaf->histogram) {
                TOISE_TRY(add_up(context, self, leaf));
            }
            search_leaf(self, leaf);
        }
        if (leaf->gain == 0 || self->free_count < WORKING_HISTOGRAMS) {
            release_histogram(self, leaf);
        }
    }
    return TOISE_OK;
}
