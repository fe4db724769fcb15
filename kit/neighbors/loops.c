/* The plain versions of the loops in loops.h. */
#include "neighbors/loops.h"

static double image(int64_t columns, const double *row, const double *center, double scale,
                    float *result)
{
    double norm = 0;
    for (int64_t j = 0; j < columns; j++) {
        result[j] = image_of(row[j], center[j], scale);
        norm += (double)result[j] * result[j];
    }
    return norm;
}

static int reach(const box *bounds, int count, probe *const *probes, probe **kept)
{
    int kept_count = 0;
    for (int i = 0; i < count; i++) {
        float distance2 = 0;
        for (int j = 0; j < KEYS; j++) {
            const float key = probes[i]->key[j];
            const float gap = fmaxf(0, fmaxf(bounds->low[j] - key, key - bounds->high[j]));
            distance2 += gap * gap;
        }
        if (distance2 <= probes[i]->reach) {
            kept[kept_count++] = probes[i];
        }
    }
    return kept_count;
}

static void sift(const float *leaf, int64_t columns, int count, probe *const *probes,
                 sifting *results)
{
    for (int i = 0; i < count; i++) {
        results[i].passed = 0;
        for (int row = 0; row < LEAF; row++) {
            const float *place = leaf + place_in_leaf(columns, row);
            float score = place[0];
            for (int64_t j = 0; j < columns; j++) {
                score += probes[i]->weights[j] * place[(j + 1) * PANEL];
            }
            results[i].scores[row] = score;
            results[i].passed |= (uint64_t)(score < probes[i]->limit) << row;
        }
    }
}

static bool expand(int64_t count, double norm, const double *norms, double trusted, double *row)
{
    bool doubtful = false;
    for (int64_t j = 0; j < count; j++) {
        row[j] = expanded(row[j], norm + norms[j], trusted);
        doubtful |= row[j] < 0;
    }
    return doubtful;
}

static double float_distance2(int64_t columns, const double *query, const float *row)
{
    double sum = 0;
    for (int64_t j = 0; j < columns; j++) {
        sum += (query[j] - row[j]) * (query[j] - row[j]);
    }
    return sum;
}

const neighbor_loops neighbor_loops_reference = {image, reach, sift, expand, float_distance2};
