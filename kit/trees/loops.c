#include "trees/loops.h"

static double total_size(int64_t count, const float *values)
{
    float sums[TOISE_ROW_PADDING] = {0};
    for (int64_t i = 0; i < count; i++) {
        sums[i % TOISE_ROW_PADDING] += fabsf(values[i]);
    }
    return add_lanes(sums);
}

static cell pack(int64_t count, const float *low, float low_scale, const float *high,
                 float high_scale, cell *packed)
{
    cell total = 0;
    for (int64_t i = 0; i < count; i++) {
        packed[i] =
            ((cell)(int32_t)(high[i] * high_scale) << 32) + (cell)(int32_t)(low[i] * low_scale);
        total += packed[i];
    }
    return total;
}

static int64_t list_rows(int64_t count, const float *weights, int32_t *rows)
{
    int64_t listed = 0;
    for (int32_t i = 0; i < count; i++) {
        if (weights[i] > 0) {
            rows[listed++] = i;
        }
    }
    return listed;
}

static void add_rows(const panel *entries, int64_t count, const int32_t *rows, const cell *packed,
                     cell *cells)
{
    for (int64_t i = 0; i < count; i++) {
        for (int64_t j = 0; j < entries->width; j++) {
            cells[entries->entries[rows[i] * entries->width + j]] += packed[rows[i]];
        }
    }
}

static void subtract(int64_t count, const cell *part, cell *whole)
{
    for (int64_t i = 0; i < count; i++) {
        whole[i] -= part[i];
    }
}

static float score_side(const group_search *job, const cell *sums)
{
    float squares = (float)high_half(sums[0]) * (float)high_half(sums[0]);
    for (int64_t p = 1; p < job->planes; p++) {
        squares += (float)low_half(sums[p]) * (float)low_half(sums[p]);
        squares += (float)high_half(sums[p]) * (float)high_half(sums[p]);
    }
    return squares / ((float)low_half(sums[0]) + job->ridge);
}

static void search_lane(group_search *job, int lane)
{
    const cell *cells = job->cells + cell_of_lane(lane);
    cell moved[MOST_PLANES] = {0};
    cell stayed[MOST_PLANES] = {0};
    job->scores[lane] = 0;
    job->last_bins[lane] = 0;
    for (int64_t bin = job->lines; bin > 0; bin--) {
        for (int64_t p = 0; p < job->planes; p++) {
            if (bin < job->lines || job->gaps_move) {
                moved[p] += cells[p * job->plane_size + bin % job->lines * LANES];
            }
            stayed[p] = job->totals[p] - moved[p];
        }
        if (bin > job->first_tried || (job->first_tried - bin) % job->step != 0 ||
            low_half(moved[0]) < job->least_weight || low_half(stayed[0]) < job->least_weight) {
            continue;
        }
        const float score = score_side(job, moved) + score_side(job, stayed);
        if (score > job->scores[lane]) {
            job->scores[lane] = score;
            job->last_bins[lane] = (int32_t)bin;
        }
    }
}

static void search(group_search *job)
{
    for (int lane = 0; lane < LANES; lane++) {
        search_lane(job, lane);
    }
}

static int64_t partition(toise_cut cut, const uint8_t *bins, int64_t count, int32_t *rows,
                         int32_t *moved)
{
    int64_t stayed = 0;
    for (int64_t i = 0; i < count; i++) {
        if (toise_cut_moves(cut, bins[rows[i]])) {
            moved[i - stayed] = rows[i];
        } else {
            rows[stayed++] = rows[i];
        }
    }
    return stayed;
}

static void add_tree(const toise_bins *bins, toise_tree tree, toise_floats values,
                     toise_floats sums)
{
    for (int64_t i = 0; i < bins->rows; i++) {
        int64_t leaf = 0;
        for (int64_t k = 0; k < tree.cut_count; k++) {
            const toise_cut cut = tree.cuts[k];
            if (cut.leaf == leaf &&
                toise_cut_moves(cut, bins->bins[cut.column * bins->stride + i])) {
                leaf = k + 1;
            }
        }
        for (int64_t output = 0; output < values.rows; output++) {
            toise_floats_row(sums, output)[i] += toise_floats_row(values, output)[leaf];
        }
    }
}

static void add_values(int64_t leaf_count, const float *values, int64_t count,
                       const uint8_t *leaves, float *sums)
{
    for (int64_t i = 0; i < count; i++) {
        sums[i] += values[leaves[i]];
    }
}

const tree_loops tree_loops_reference = {total_size, pack,      list_rows, add_rows,   subtract,
                                         search,     partition, add_tree,  add_values, NULL};

void toise_add_tree(const toise_context *context, const toise_bins *bins, toise_tree tree,
                    toise_floats values, toise_floats sums)
{
    TOISE_SIMD_SELECT(context, tree_loops)->add_tree(bins, tree, values, sums);
}
