/* A multilayer perceptron. Its weights start uniform at random, and its biases at 0. */
#include "products.h"
#include "units.h"

#include <toise/mapping.h>

typedef struct {
    toise_value hidden;
    bool smooth;
    double dropout;
    bool scales;
} network;

static const toise_option options[] = {
    {TOISE_FIELD(network, hidden), .types = TOISE_LIST,
     .help = "The width of each hidden layer; by default { 128, 128 }"},
    TOISE_SWITCH(network, smooth, false, "Whether the units bend smoothly, in place of rectifiers"),
    TOISE_RANGE(network, dropout, 0, 0, 0.9,
                "The share of hidden units that each training row goes without"),
    TOISE_SWITCH(network, scales, false,
                 "Whether each input has a learned factor, which soon turns useless ones down"),
    {0},
};

const unit_loop_table unit_loops_reference = UNIT_LOOPS;

enum { USUAL_DEPTH = 2, USUAL_WIDTH = 128, USUAL_OUTPUTS = 32, MOST_LAYERS = 64 };

/* The length that each column of weights starts with. */
static const double start_length = 0.6;
/* A bias moves this share of what a column of weights does. */
static const double bias_rate = 0.2;
/* The scales must move much faster than the weights, to act before those have learned the noise. */
static const double scale_rate = 4;

static toise_status validate(const void *self, toise_context *context)
{
    const toise_value hidden = ((const network *)self)->hidden;
    const int64_t count = hidden.type == TOISE_LIST ? toise_list_count(hidden.list) : 0;
    bool is_valid = count <= MOST_LAYERS;
    for (int64_t i = 0; i < count; i++) {
        const toise_value width = toise_list_get(hidden.list, i);
        is_valid = is_valid && width.type == TOISE_NUMBER && width.number >= 1 &&
                   width.number <= INT32_MAX && width.number == floor(width.number);
    }
    if (!is_valid) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "hidden must list up to %d whole numbers from 1, as in { 128, 128 }",
                          MOST_LAYERS);
    }
    return TOISE_OK;
}

/* Layer i has the blocks 2 i and 2 i + 1. */
static toise_parameter_block *weights_of(const toise_pass *pass, int64_t layer)
{
    return pass->blocks[2 * layer];
}

static toise_parameter_block *bias_of(const toise_pass *pass, int64_t layer)
{
    return pass->blocks[2 * layer + 1];
}

/* The scales, if there are any, follow the layers. */
static toise_parameter_block *scales_of(const toise_pass *pass)
{
    return pass->blocks[pass->block_count - 1];
}

static int64_t depth_of(const network *self)
{
    return self->hidden.type == TOISE_LIST ? toise_list_count(self->hidden.list) : USUAL_DEPTH;
}

/* The root mean square of a layer's sums at the start. A layer multiplies the mean square of an
 * entry by start_length^2, and a rectifier by 1/2. */
static double start_size(const toise_pass *pass, int64_t layer)
{
    return start_length / sqrt((double)pass->inputs) * pow(start_length / sqrt(2), (double)layer);
}

static toise_status add_layer(toise_context *context, toise_pass *pass, int64_t inputs,
                              int64_t outputs)
{
    const long long number = pass->block_count / 2 + 1;
    const char *name = NULL;
    toise_parameter_block *block = NULL;
    /* A training also holds the gradients and the optimizer's arrays. */
    const double copies = pass->data ? 10 : 1;
    TOISE_TRY(toise_require_memory(context,
                                   copies * sizeof(double) * (double)inputs * (double)outputs,
                                   "a layer of map.network", "lower hidden or dims"));
    TOISE_TRY(toise_sprintf(context, &name, "weights%lld", number));
    TOISE_TRY(toise_add_block(context, pass, name, inputs, outputs, &block));
    const double bound = start_length * sqrt(3 / (double)inputs);
    for (int64_t i = 0; pass->data && i < inputs * outputs; i++) {
        block->matrix.data[i] = bound * (2 * toise_random_uniform(toise_stream(context)) - 1);
    }
    TOISE_TRY(toise_sprintf(context, &name, "bias%lld", number));
    TOISE_TRY(toise_add_block(context, pass, name, 1, outputs, &block));
    block->rate = bias_rate / sqrt((double)pass->inputs);
    return TOISE_OK;
}

static toise_status start(const void *self, toise_context *context, toise_pass *pass)
{
    const network *given = self;
    const int64_t depth = depth_of(given);
    int64_t inputs = pass->inputs;
    pass->outputs = pass->dims > 0 ? pass->dims : USUAL_OUTPUTS;
    for (int64_t i = 0; i < depth; i++) {
        const int64_t width = given->hidden.type == TOISE_LIST
                                  ? (int64_t)toise_list_get(given->hidden.list, i).number
                                  : USUAL_WIDTH;
        TOISE_TRY(add_layer(context, pass, inputs, width));
        inputs = width;
    }
    /* It gives the rows of Z a length of about 1 at the start. */
    pass->gain = sqrt((double)pass->inputs / (double)pass->outputs) / start_length *
                 pow(sqrt(2) / start_length, (double)depth);
    TOISE_TRY(add_layer(context, pass, inputs, pass->outputs));
    if (given->scales) {
        toise_parameter_block *scales = NULL;
        TOISE_TRY(toise_add_block(context, pass, "scales", 1, pass->inputs, &scales));
        toise_fill(scales->matrix, 1);
        scales->rate = scale_rate;
    }
    return TOISE_OK;
}

static toise_status raw_floats(toise_context *context, int64_t rows, int64_t columns,
                               toise_floats *matrix)
{
    const float *entries = toise_scratch_raw(context, rows * columns, sizeof *entries);
    *matrix = toise_floats_view(entries, rows, columns);
    return entries ? TOISE_OK : TOISE_NO_MEMORY;
}

/* What the backward pass needs of a layer. */
typedef struct {
    toise_floats input;
    toise_floats slopes; /* Of the units that made the input. Plain rectifiers need none. */
} kept_layer;

/* Turns the sums of a hidden layer into the input of the next. */
static toise_status activate(const network *self, toise_context *context, const toise_pass *pass,
                             int64_t layer, kept_layer *next)
{
    const unit_loop_table *loops = TOISE_SIMD_SELECT(context, unit_loops);
    const float *bias = bias_of(pass, layer)->value.data;
    const bool is_training = pass->data != NULL;
    if (self->smooth) {
        if (is_training) {
            TOISE_TRY(raw_floats(context, next->input.rows, next->input.columns, &next->slopes));
        }
        loops->bend(bias, (float)(1 / start_size(pass, layer)), next->input, next->slopes.data);
    } else {
        loops->rectify(bias, 0, next->input);
    }
    if (is_training && self->dropout > 0) {
        loops->drop((float)self->dropout, (uint32_t)toise_random_bits(toise_stream(context)),
                    next->input, next->slopes.data);
    }
    return TOISE_OK;
}

static toise_status forward(const void *self, toise_context *context, toise_pass *pass)
{
    const network *given = self;
    const unit_loop_table *loops = TOISE_SIMD_SELECT(context, unit_loops);
    const int64_t depth = depth_of(given);
    kept_layer *layers = NULL;
    TOISE_SCRATCH(context, layers, depth + 1);
    pass->kept = layers;
    layers[0].input = pass->x;
    if (given->scales) {
        TOISE_TRY(raw_floats(context, pass->x.rows, pass->inputs, &layers[0].input));
        loops->scale_columns(pass->x, scales_of(pass)->value.data, layers[0].input);
    }
    for (int64_t i = 0; i < depth; i++) {
        const toise_floats weights = weights_of(pass, i)->value;
        TOISE_TRY(raw_floats(context, pass->x.rows, weights.columns, &layers[i + 1].input));
        TOISE_TRY(multiply(context, TOISE_AB, layers[i].input, weights, layers[i + 1].input));
        TOISE_TRY(activate(given, context, pass, i, &layers[i + 1]));
    }
    TOISE_TRY(
        multiply(context, TOISE_AB, layers[depth].input, weights_of(pass, depth)->value, pass->z));
    loops->rectify(bias_of(pass, depth)->value.data, -INFINITY, pass->z);
    return TOISE_OK;
}

static toise_status backward(const void *self, toise_context *context, toise_pass *pass)
{
    const network *given = self;
    const unit_loop_table *loops = TOISE_SIMD_SELECT(context, unit_loops);
    const kept_layer *layers = pass->kept;
    toise_floats by_output = pass->z_gradient;
    for (int64_t i = depth_of(given); i >= 0; i--) {
        const toise_parameter_block *weights = weights_of(pass, i);
        const toise_floats input = i > 0 ? layers[i].input : pass->x;
        TOISE_TRY(multiply(context, TOISE_ATB, input, by_output, weights->gradient));
        loops->add_rows(by_output, bias_of(pass, i)->gradient.data);
        if (i > 0) {
            toise_floats by_input;
            TOISE_TRY(raw_floats(context, input.rows, input.columns, &by_input));
            TOISE_TRY(multiply(context, TOISE_ABT, by_output, weights->value, by_input));
            loops->pass_back(input, layers[i].slopes.data, (float)(1 / (1 - given->dropout)),
                             by_input);
            by_output = by_input;
        }
    }
    if (given->scales) {
        loops->split_gradient(weights_of(pass, 0)->value, scales_of(pass)->value.data,
                              weights_of(pass, 0)->gradient, scales_of(pass)->gradient.data);
    }
    return TOISE_OK;
}

TOISE_MAPPING(network, .help = "A neural network with rectified linear units, or smooth ones",
              .options = options, .validate = validate, .start = start, .forward = forward,
              .backward = backward);
