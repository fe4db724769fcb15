/* A plugin as the headers of version 1.0 compiled it. It includes none of today's, and must never
 * be edited: it stands for the plugins that others have built. rho(t) = weight log(1 + t). */
#include <stddef.h>
#include <stdint.h>

void toise_log1p(const void *context, int64_t count, double *x);
void toise_scale(const void *context, int64_t count, double factor, double *x);

typedef struct {
    size_t size;
    int64_t count, dimension;
    const double *distance2;
    double *value, *slope;
} loss_block;

static int evaluate(const void *self, void *context, loss_block *block)
{
    const double weight = ((const double *)self)[1];
    for (int64_t i = 0; i < block->count; i++) {
        block->value[i] = block->distance2[i];
        block->slope[i] = weight / (1 + block->distance2[i]);
    }
    toise_log1p(context, block->count, block->value);
    toise_scale(context, block->count, weight, block->value);
    return 0;
}

static const struct {
    const char *name, *help;
    unsigned types, rules;
    int fallback_type;
    double fallback, minimum, maximum;
    const char *words, *kind;
    int storage;
    size_t offset;
} options[] = {
    {"unused", "Shows the schema's stride", 2, 0, 2, 1, 0, 0, NULL, NULL, 2, 0},
    {"weight", "Multiplies the loss", 2, 4, 2, 3, 0, 100, NULL, NULL, 2, 8},
    {0},
};

const struct {
    size_t size;
    int32_t abi_major, abi_minor;
    const char *kind, *name, *help;
    uint32_t flags, option_size;
    const void *options, *validate, *data, *reserved[2];
    int (*evaluate)(const void *self, void *context, loss_block *block);
} toise_plugin_descriptor = {96, 1, 0, "loss", "frozen", "Of version 1.0", 0, 88, options,
                             .evaluate = evaluate};
