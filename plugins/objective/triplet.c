/* The triplet loss (Schroff, Kalenichenko and Philbin, 2015): a triplet of an anchor, a nearer row
 * and a farther one costs max(0, margin + d^2(anchor, nearer) - d^2(anchor, farther)).
 *
 * Given triplets are used as they are. From labels or pairs, each row is an anchor with its nearest
 * match and the nearest row that differs from it (Xuan, Stylianou and Pless, 2020). */
#include <toise/floats.h>
#include <toise/kit/cosine.h>
#include <toise/kit/supervision.h>
#include <toise/objective.h>

enum { TILE_ROWS = 128 };

typedef struct {
    double margin;
    bool normalize;
} triplet;

static const toise_option options[] = {
    TOISE_POSITIVE(triplet, margin, 0.2, "By how much the farther squared distance should win"),
    TOISE_SWITCH(triplet, normalize, true, "Whether rows are first scaled to length 1"),
    {0},
};

static toise_status bind(const void *self, toise_context *context, toise_binding *binding)
{
    const toise_relations *relations = NULL;
    TOISE_TRY(toise_relations_new(context, binding->data, &relations));
    binding->state = (void *)relations;
    return TOISE_OK;
}

typedef struct {
    const toise_relations *relations;
    toise_matrix z;
    toise_floats rounded; /* z, which is precise enough to choose among its rows. */
    float *half_norms;    /* Half of each row's squared length. */
    int64_t *triplets;    /* One for each anchor; a row that it lacks is -1. */
} mining;

/* `products` has the anchor's product with each row. */
static void choose_rows(const mining *self, const int8_t *kinds, const float *products,
                        int64_t *chosen)
{
    float least[] = {[TOISE_ROWS_DIFFER] = INFINITY,
                     [TOISE_ROWS_MATCH] = INFINITY,
                     [TOISE_ROWS_UNKNOWN] = -INFINITY};
    chosen[1] = chosen[2] = -1;
    for (int64_t j = 0; j < self->z.rows; j++) {
        const float distance = self->half_norms[j] - products[j]; /* But for a constant. */
        if (distance < least[kinds[j]]) {
            least[kinds[j]] = distance;
            chosen[kinds[j] == TOISE_ROWS_MATCH ? 1 : 2] = j;
        }
    }
}

static toise_status mine_tile(void *state, toise_context *context, int64_t index)
{
    const mining *self = state;
    const int64_t first = index * TILE_ROWS;
    const toise_floats anchors = toise_floats_rows(self->rounded, first, TILE_ROWS);
    toise_floats products;
    int8_t *kinds = NULL;
    TOISE_TRY(toise_scratch_floats(context, anchors.rows, self->z.rows, &products));
    TOISE_SCRATCH(context, kinds, self->z.rows);
    toise_floats_multiply_add(context, TOISE_ABT, 1, anchors, self->rounded, products);
    for (int64_t i = 0; i < anchors.rows; i++) {
        int64_t *chosen = self->triplets + 3 * (first + i);
        chosen[0] = first + i;
        toise_relations_of(self->relations, first + i, kinds);
        choose_rows(self, kinds, toise_floats_row(products, i), chosen);
    }
    return TOISE_OK;
}

/* The triplets are in scratch. */
static toise_status mine(toise_context *context, const toise_relations *relations, toise_matrix z,
                         toise_triplets *triplets)
{
    mining job = {.relations = relations, .z = z};
    TOISE_TRY(toise_scratch_floats(context, z.rows, z.columns, &job.rounded));
    TOISE_SCRATCH(context, job.half_norms, z.rows);
    TOISE_SCRATCH(context, job.triplets, 3 * z.rows);
    toise_to_floats(context, z, job.rounded);
    for (int64_t i = 0; i < z.rows; i++) {
        const double *row = toise_row(z, i);
        job.half_norms[i] = (float)(toise_dot(context, z.columns, row, row) / 2);
    }
    *triplets = (toise_triplets){z.rows, job.triplets};
    return toise_parallel(context, (z.rows + TILE_ROWS - 1) / TILE_ROWS,
                          (double)z.rows * (double)(z.rows * z.columns), mine_tile, &job);
}

/* Adds the gradient of weight |z_a - z_b|^2. */
static void add_pair(toise_matrix z, int64_t a, int64_t b, double weight, toise_matrix gradient)
{
    for (int64_t c = 0; c < z.columns; c++) {
        const double slope = 2 * weight * (toise_row(z, a)[c] - toise_row(z, b)[c]);
        toise_row(gradient, a)[c] += slope;
        toise_row(gradient, b)[c] -= slope;
    }
}

static toise_status add_hinges(toise_context *context, double margin, toise_matrix z,
                               toise_binding *binding)
{
    toise_triplets triplets = binding->data->triplets;
    if (triplets.count == 0) {
        TOISE_TRY(mine(context, binding->state, z, &triplets));
    }
    /* An objective is a sum over rows, so the triplets together weigh as much as those. */
    const double weight = (double)z.rows / (double)triplets.count;
    for (int64_t t = 0; t < triplets.count; t++) {
        const int64_t *rows = triplets.rows + 3 * t;
        if (rows[1] < 0 || rows[2] < 0) {
            continue;
        }
        const double *anchor = toise_row(z, rows[0]);
        const double excess = margin +
                              toise_distance2(context, z.columns, anchor, toise_row(z, rows[1])) -
                              toise_distance2(context, z.columns, anchor, toise_row(z, rows[2]));
        if (excess > 0) {
            binding->value += weight * excess;
            add_pair(z, rows[0], rows[1], weight, binding->gradient);
            add_pair(z, rows[0], rows[2], -weight, binding->gradient);
        }
    }
    return TOISE_OK;
}

static toise_status evaluate(const void *self, toise_context *context, toise_binding *binding)
{
    const triplet *given = self;
    const toise_matrix z = binding->z;
    if (!given->normalize) {
        return add_hinges(context, given->margin, z, binding);
    }
    toise_matrix unit;
    double *factors = NULL;
    TOISE_TRY(toise_scratch_matrix(context, z.rows, z.columns, &unit));
    TOISE_SCRATCH(context, factors, z.rows);
    toise_unit_rows(context, z, unit, factors);
    TOISE_TRY(add_hinges(context, given->margin, unit, binding));
    toise_unit_rows_gradient(context, unit, factors, binding->gradient);
    return TOISE_OK;
}

TOISE_OBJECTIVE(triplet, .help = "By how much anchors are too far from their nearer rows",
                .flags = TOISE_KINKED | TOISE_USES_PAIRS | TOISE_USES_TRIPLETS, .options = options,
                .bind = bind, .evaluate = evaluate);
