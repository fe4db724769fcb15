/* A multilayer perceptron with rectified linear units. Its weights start uniform at random, and
 * its biases at 0. */
#include "products.h"

#include <toise/mapping.h>

typedef struct {
    toise_value hidden;
} network;

static const toise_option options[] = {
    {TOISE_FIELD(network, hidden), .types = TOISE_LIST,
     .help = "The width of each hidden layer; by default { 128, 128 }"},
    {0},
};

enum { USUAL_DEPTH = 2, USUAL_WIDTH = 128, USUAL_OUTPUTS = 32, MOST_LAYERS = 64 };

/* The length that each column of weights starts with. */
static const double start_length = 0.6;
/* A bias moves this share of what a column of weights does. */
static const double bias_rate = 0.2;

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

static toise_status add_layer(toise_context *context, toise_pass *pass, int64_t inputs,
                              int64_t outputs)
{
    const long long number = pass->block_count / 2 + 1;
    const char *name = NULL;
    toise_parameter_block *block = NULL;
    /* The parameters, their gradients, and the optimizer's copies. */
    TOISE_TRY(toise_require_memory(context,
                                   (pass->data ? 80 : 8) * (double)inputs * (double)outputs,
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
    const toise_value hidden = ((const network *)self)->hidden;
    const bool is_given = hidden.type == TOISE_LIST;
    const int64_t depth = is_given ? toise_list_count(hidden.list) : USUAL_DEPTH;
    int64_t inputs = pass->inputs;
    pass->outputs = pass->dims > 0 ? pass->dims : USUAL_OUTPUTS;
    for (int64_t i = 0; i < depth; i++) {
        const int64_t width =
            is_given ? (int64_t)toise_list_get(hidden.list, i).number : USUAL_WIDTH;
        TOISE_TRY(add_layer(context, pass, inputs, width));
        inputs = width;
    }
    /* A layer multiplies the mean square of an entry by start_length^2, and a rectifier by 1/2. */
    pass->gain = sqrt((double)pass->inputs / (double)pass->outputs) / start_length *
                 pow(sqrt(2) / start_length, (double)depth);
    return add_layer(context, pass, inputs, pass->outputs);
}

/* Adds the bias to each row, and raises what is below `least` to it. */
static void activate(const float *bias, float least, toise_floats a)
{
    for (int64_t i = 0; i < a.rows; i++) {
        float *row = toise_floats_row(a, i);
#pragma omp simd
        for (int64_t j = 0; j < a.columns; j++) {
            const float sum = row[j] + bias[j];
            row[j] = sum < least ? least : sum;
        }
    }
}

static toise_status raw_floats(toise_context *context, int64_t rows, int64_t columns,
                               toise_floats *matrix)
{
    const float *entries = toise_scratch_raw(context, rows * columns, sizeof *entries);
    *matrix = toise_floats_view(entries, rows, columns);
    return entries ? TOISE_OK : TOISE_NO_MEMORY;
}

/* It keeps the input of each layer. */
static toise_status forward(const void *self, toise_context *context, toise_pass *pass)
{
    const int64_t layers = pass->block_count / 2;
    toise_floats *inputs = NULL;
    TOISE_SCRATCH(context, inputs, layers + 1);
    inputs[0] = pass->x;
    inputs[layers] = pass->z;
    for (int64_t i = 0; i < layers; i++) {
        const toise_floats weights = weights_of(pass, i)->value;
        const bool is_hidden = i + 1 < layers;
        if (is_hidden) {
            TOISE_TRY(raw_floats(context, pass->x.rows, weights.columns, &inputs[i + 1]));
        }
        TOISE_TRY(multiply(context, TOISE_AB, inputs[i], weights, inputs[i + 1]));
        activate(bias_of(pass, i)->value.data, is_hidden ? 0 : -INFINITY, inputs[i + 1]);
    }
    pass->kept = inputs;
    return TOISE_OK;
}

static void add_rows(toise_floats a, float *sum)
{
    for (int64_t i = 0; i < a.rows; i++) {
        const float *row = toise_floats_row(a, i);
#pragma omp simd
        for (int64_t j = 0; j < a.columns; j++) {
            sum[j] += row[j];
        }
    }
}

/* No gradient passes through a unit that was off. */
static void close_gates(toise_floats activations, toise_floats gradient)
{
#pragma omp simd
    for (int64_t i = 0; i < gradient.rows * gradient.columns; i++) {
        gradient.data[i] = activations.data[i] > 0 ? gradient.data[i] : 0;
    }
}

static toise_status backward(const void *self, toise_context *context, toise_pass *pass)
{
    const toise_floats *inputs = pass->kept;
    toise_floats by_output = pass->z_gradient;
    for (int64_t i = pass->block_count / 2 - 1; i >= 0; i--) {
        const toise_parameter_block *weights = weights_of(pass, i);
        TOISE_TRY(multiply(context, TOISE_ATB, inputs[i], by_output, weights->gradient));
        add_rows(by_output, bias_of(pass, i)->gradient.data);
        if (i > 0) {
            toise_floats by_input;
            TOISE_TRY(raw_floats(context, inputs[i].rows, inputs[i].columns, &by_input));
            TOISE_TRY(multiply(context, TOISE_ABT, by_output, weights->value, by_input));
            close_gates(inputs[i], by_input);
            by_output = by_input;
        }
    }
    return TOISE_OK;
}

TOISE_MAPPING(network, .help = "A neural network with rectified linear units", .options = options,
              .validate = validate, .start = start, .forward = forward, .backward = backward);
