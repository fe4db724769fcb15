/* A region is the triplets whose anchors lie nearest to one drawn at random. Its bases are the
 * Fisher directions of their farther pairs against their nearer ones. Regions come in two sizes. */
#include "scml.h"

#include <toise/kit/discriminant.h>
#include <toise/kit/voting.h>

/* Regions are cut from a sample of this many triplets. */
enum { SAMPLED = 4000 };

typedef struct {
    toise_matrix x;
    toise_column_moments columns;
    toise_triplets triplets;
    int64_t *sample;
    toise_lookup regions; /* For each, positions in the sample, from its centre outwards. */
    int64_t axes;         /* That each region gives. */
    toise_matrix bases;
} basis_search;

/* Adds the scatter of the anchors' differences from the nearer (1) or the farther (2) rows. */
static toise_status add_pairs(toise_context *context, const basis_search *self,
                              const int64_t *region, int64_t count, int side, toise_matrix scatter)
{
    toise_matrix differences;
    TOISE_TRY(toise_scratch_matrix(context, count, self->x.columns, &differences));
    for (int64_t i = 0; i < count; i++) {
        const int64_t *triplet = self->triplets.rows + 3 * self->sample[region[i]];
        toise_subtract_row(toise_rows(self->x, triplet[0], 1), toise_row(self->x, triplet[side]),
                           toise_rows(differences, i, 1));
    }
    toise_gram_add(context, TOISE_ATB, 1, differences, scatter);
    toise_mirror(scatter);
    return TOISE_OK;
}

static toise_status add_region(void *state, toise_context *context, int64_t index)
{
    const basis_search *self = state;
    const int64_t order = self->x.columns;
    const int64_t *region = self->regions.rows + index * self->regions.k;
    const int64_t count = index % 2 ? (self->regions.k + 3) / 4 : self->regions.k;
    const toise_matrix bases = toise_rows(self->bases, index * self->axes, self->axes);
    toise_matrix within;
    toise_matrix total;
    toise_matrix axes;
    double *ratios = NULL;
    TOISE_TRY(toise_scratch_matrix(context, order, order, &within));
    TOISE_TRY(add_pairs(context, self, region, count, 1, within));
    TOISE_TRY(toise_scratch_copy(context, within, &total));
    TOISE_TRY(add_pairs(context, self, region, count, 2, total));
    TOISE_TRY(toise_discriminant_axes(context, &self->columns, total, within, count, bases.rows,
                                      &axes, &ratios));
    toise_transpose(axes, toise_rows(bases, 0, axes.columns));
    for (int64_t i = 0; i < axes.columns; i++) {
        const double norm2 = toise_dot(context, order, toise_row(bases, i), toise_row(bases, i));
        toise_scale(context, order, norm2 > 0 ? 1 / sqrt(norm2) : 0, toise_row(bases, i));
    }
    return toise_poll(context);
}

toise_status local_bases(toise_context *context, toise_matrix x, toise_triplets triplets,
                         toise_matrix bases)
{
    const int64_t sampled = triplets.count < SAMPLED ? triplets.count : SAMPLED;
    basis_search self = {.x = x, .triplets = triplets, .axes = 2 + x.columns / 8, .bases = bases};
    const int64_t count = (bases.rows + self.axes - 1) / self.axes;
    toise_array *anchors = NULL;
    toise_index *index = NULL;
    TOISE_TRY(toise_measure_columns(context, x, &self.columns));
    TOISE_SCRATCH(context, self.sample, sampled);
    toise_sample(toise_stream(context), triplets.count, sampled, self.sample);
    TOISE_HOLD(context, anchors, toise_array_new(context, sampled, x.columns, &anchors));
    for (int64_t i = 0; i < sampled; i++) {
        toise_gather(x, triplets.rows + 3 * self.sample[i], toise_rows(anchors->matrix, i, 1));
    }
    TOISE_HOLD(context, index, toise_index_new(context, anchors, &index));

    const int64_t size = 100 + 12 * x.columns;
    toise_matrix centers;
    TOISE_TRY(toise_scratch_matrix(context, count, x.columns, &centers));
    for (int64_t i = 0; i < count; i++) {
        const int64_t center = toise_random_below(toise_stream(context), sampled);
        toise_gather(anchors->matrix, &center, toise_rows(centers, i, 1));
    }
    TOISE_TRY(toise_lookup_new(context, centers, size < sampled ? size : sampled, &self.regions));
    TOISE_TRY(toise_index_search(context, index, &self.regions));
    const double work = 30 * (double)count * pow((double)x.columns, 3);
    return toise_parallel(context, count, work, add_region, &self);
}
