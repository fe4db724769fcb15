/* The bound. Write the rows now as Z = Z0 (I + B) + E, with Z0 those of the last full search and B
 * fitted by ridge regression. For any B, with s = 1 + the least eigenvalue of (B + B^T) / 2,
 *
 *     |z_i - z_j| >= s |z0_i - z0_j| - |e_i| - |e_j|.
 *
 * When a linear map is being learned E is almost nil, however far the rows travel together. */
#include "pairs/shortlists.h"

#include <toise/linalg.h>
#include <toise/vector.h>

static const double WIDENING = 1.25;
static const double RIDGE = 0.01; /* Of the typical squared reach. */

enum {
    CAPACITY = 4096, /* A group with more searches every row. */
    OLDEST = 30,     /* Runs before lists are renewed anyway, to shed rows that have drifted off. */
    ROWS_PER_COLUMN = 24, /* With fewer, the bound costs much of what a search does. */
};

struct shortlists {
    int64_t capacity;
    int32_t *lists;
    int64_t *counts;
    bool *holds;
    int64_t age; /* 0 while the lists are being made. */
    double *wide2;
    toise_matrix old_z;
    toise_matrix factor; /* Of the ridge regression. */
};

toise_status shortlists_new(toise_context *context, const toise_pair_sum *owner, shortlists **made)
{
    *made = NULL;
    const toise_matrix z = owner->z;
    if (z.rows < ROWS_PER_COLUMN * z.stride) {
        return TOISE_OK;
    }
    const int64_t groups = z.rows / TOISE_PAIR_GROUP;
    shortlists *self;
    TOISE_SCRATCH(context, self, 1);
    self->capacity = z.rows < CAPACITY ? z.rows : CAPACITY;
    self->age = OLDEST;
    self->lists = toise_scratch_raw(context, groups * self->capacity, sizeof *self->lists);
    if (!self->lists) {
        return TOISE_NO_MEMORY;
    }
    TOISE_SCRATCH(context, self->counts, groups);
    TOISE_SCRATCH(context, self->holds, groups);
    TOISE_SCRATCH(context, self->wide2, z.rows);
    TOISE_TRY(toise_scratch_matrix(context, owner->count, z.columns, &self->old_z));
    TOISE_TRY(toise_scratch_matrix(context, z.columns, z.columns, &self->factor));
    *made = self;
    return TOISE_OK;
}

/* Finds s, and the length of each row of E. */
static toise_status measure_drift(toise_context *context, const shortlists *self, toise_matrix z,
                                  double *stretch, double *drifts)
{
    toise_matrix moves;
    toise_matrix map;
    toise_matrix symmetric;
    double *values;
    TOISE_TRY(toise_scratch_copy(context, z, &moves));
    TOISE_TRY(toise_scratch_matrix(context, z.columns, z.columns, &map));
    TOISE_TRY(toise_scratch_matrix(context, z.columns, z.columns, &symmetric));
    TOISE_SCRATCH(context, values, z.columns);
    toise_add_scaled(context, z.rows * z.columns, -1, self->old_z.data, moves.data);
    toise_multiply(context, TOISE_ATB, self->old_z, moves, map);
    toise_solve_cholesky(context, self->factor, map);
    toise_multiply_add(context, TOISE_AB, -1, self->old_z, map, moves);
    for (int64_t i = 0; i < z.rows; i++) {
        drifts[i] = sqrt(toise_dot(context, z.columns, toise_row(moves, i), toise_row(moves, i)));
    }
    toise_transpose(map, symmetric);
    toise_add_scaled(context, z.columns * z.columns, 1, map.data, symmetric.data);
    TOISE_TRY(toise_eigen(context, symmetric, values, symmetric));
    *stretch = 1 + values[0] / 2;
    return TOISE_OK;
}

/* Sets `holds`, and counts the groups for which it is false. */
static toise_status judge(toise_context *context, shortlists *self, const toise_pair_sum *owner,
                          int64_t *broken)
{
    double stretch;
    double *drifts;
    TOISE_SCRATCH(context, drifts, owner->count);
    TOISE_TRY(
        measure_drift(context, self, toise_rows(owner->z, 0, owner->count), &stretch, drifts));
    double worst = 0;
    for (int64_t i = 0; i < owner->count; i++) {
        worst = drifts[i] > worst ? drifts[i] : worst;
    }
    *broken = 0;
    for (int64_t first = 0; first < owner->count; first += TOISE_PAIR_GROUP) {
        bool holds = true;
        for (int64_t i = first; holds && i < first + TOISE_PAIR_GROUP && i < owner->count; i++) {
            holds = owner->reach2[i] < 0 ||
                    sqrt(owner->reach2[i]) + drifts[i] + worst < stretch * sqrt(self->wide2[i]);
        }
        self->holds[first / TOISE_PAIR_GROUP] = holds;
        *broken += !holds;
    }
    return TOISE_OK;
}

static toise_status start_anew(toise_context *context, shortlists *self,
                               const toise_pair_sum *owner)
{
    double total_reach2 = 0;
    for (int64_t i = 0; i < owner->z.rows; i++) {
        self->wide2[i] = WIDENING * WIDENING * owner->reach2[i];
        total_reach2 += owner->reach2[i] > 0 ? owner->reach2[i] : 0;
    }
    toise_copy(toise_rows(owner->z, 0, owner->count), self->old_z);
    toise_gram(context, TOISE_ATB, self->old_z, self->factor);
    /* The second term keeps the matrix positive definite whatever the reaches are. */
    toise_add_diagonal(self->factor, RIDGE * total_reach2 + 1e-9 * (1 + toise_trace(self->factor)));
    self->age = 0;
    return toise_cholesky(context, self->factor);
}

toise_status shortlists_review(toise_context *context, shortlists *self,
                               const toise_pair_sum *owner)
{
    if (++self->age < OLDEST) {
        const toise_mark mark = toise_scratch_mark(context);
        int64_t broken = 0;
        TOISE_TRY(toise_rewind(context, mark, judge(context, self, owner, &broken)));
        /* A few groups may search in full: that is less work than new lists for all. */
        if (broken * TOISE_PAIR_GROUP <= owner->count / 4) {
            return TOISE_OK;
        }
    }
    return start_anew(context, self, owner);
}

void shortlists_forget(shortlists *self)
{
    if (self) {
        self->age = OLDEST;
    }
}

void shortlists_plan(const shortlists *self, int64_t first, partner_search *search)
{
    const int64_t group = first / TOISE_PAIR_GROUP;
    if (self->age == 0) {
        search->wide2 = self->wide2 + first;
    } else if (self->holds[group] && self->counts[group] <= self->capacity) {
        search->count = self->counts[group];
        search->candidates = self->lists + group * self->capacity;
    }
}

void shortlists_keep(shortlists *self, int64_t first, const partner_search *search)
{
    const int64_t group = first / TOISE_PAIR_GROUP;
    if (self->age != 0) {
        return;
    }
    self->counts[group] = search->listed_count;
    if (search->listed_count <= self->capacity) {
        memcpy(self->lists + group * self->capacity, search->listed,
               (size_t)search->listed_count * sizeof *search->listed);
    }
}
