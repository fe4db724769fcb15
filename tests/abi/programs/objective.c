/* PLUGIN_NAME: an objective for toise. Its contract is in <toise/objective.h>.
 *
 * An objective scores the embedded rows Z, and gives its gradient in Z; the learner `minimize` does
 * the rest. This one is contrastive: a pair of rows at the squared distance t costs t if they are
 * of one class, and else max(0, 1 - t)^2. Put your own formula in `evaluate`. */
#include <toise/objective.h>
#include <toise/random.h>

/* toise checks the options against the schema below, and fills this struct with them. */
typedef struct {
    int64_t partners;
} settings;

static const toise_option options[] = {
    TOISE_COUNT(settings, partners, 20, 1, "How many other rows each row is paired with"),
    {0},
};

/* Called once. Scratch taken here lasts as long as the binding: here, the rows' partners. Draw
 * random numbers from toise_stream, so that the user's seed decides them. */
static toise_status bind(const void *self, toise_context *context, toise_binding *binding)
{
    const int64_t count = binding->z.rows * ((const settings *)self)->partners;
    int64_t *partners = NULL;
    TOISE_SCRATCH(context, partners, count);
    for (int64_t pair = 0; pair < count; pair++) {
        partners[pair] = toise_random_below(toise_stream(context), binding->z.rows);
    }
    binding->state = partners;
    return TOISE_OK;
}

/* The gradient is zero on entry. */
static toise_status evaluate(const void *self, toise_context *context, toise_binding *binding)
{
    const toise_matrix z = binding->z;
    const int64_t count = z.rows * ((const settings *)self)->partners;
    const int64_t *partners = binding->state;
    binding->value = 0;
    for (int64_t pair = 0; pair < count; pair++) {
        const int64_t i = pair % z.rows;
        const int64_t j = partners[pair];
        const bool alike = binding->data->labels[i] == binding->data->labels[j];
        const double t = toise_distance2(context, z.columns, toise_row(z, i), toise_row(z, j));
        const double gap = fmax(0, 1 - t);
        binding->value += (alike ? t : gap * gap) / (double)count;

        /* The chain rule: the gradient of t in z_i is 2 (z_i - z_j), and its opposite in z_j. */
        const double slope = (alike ? 1 : -2 * gap) / (double)count;
        for (int64_t k = 0; k < z.columns; k++) {
            const double push = 2 * slope * (toise_row(z, i)[k] - toise_row(z, j)[k]);
            toise_row(binding->gradient, i)[k] += push;
            toise_row(binding->gradient, j)[k] -= push;
        }
    }
    return TOISE_OK;
}

/* Optional: scales Z at the start so that a typical t is 1, whatever the data's units. */
static toise_status start_scale(const void *self, toise_context *context, toise_binding *binding)
{
    const toise_matrix z = binding->z;
    const int64_t *partners = binding->state;
    double total = 0;
    for (int64_t i = 0; i < z.rows; i++) {
        total += toise_distance2(context, z.columns, toise_row(z, i), toise_row(z, partners[i]));
    }
    binding->scale = total > 0 ? sqrt((double)z.rows / total) : 1;
    return TOISE_OK;
}

TOISE_OBJECTIVE(PLUGIN_NAME, .help = "A contrastive loss on random pairs", .options = options,
                .bind = bind, .evaluate = evaluate, .start_scale = start_scale);
