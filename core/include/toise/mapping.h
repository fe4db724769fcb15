/* A map takes rows X to embedded rows Z, through parameters that the trainer learns.
 *
 * The parameters are blocks: named matrices, each on a manifold. A map keeps no other state, so a
 * model stores only the map's options and blocks, and runs `forward` on them. The rows that a map
 * sees are centred, and in a unit that makes their mean squared length about 1.
 *
 * The trainer calls the slots, and owns the blocks. A stored model calls `start` when it opens, and
 * then a forward pass on many threads at once, which share the blocks. Only `start` and
 * `precondition` may change those. The scratch of `start` lasts as long as its blocks. */
#ifndef TOISE_MAPPING_H
#define TOISE_MAPPING_H

#include <toise/floats.h>
#include <toise/learner.h>

enum {
    TOISE_ISOTROPIC = 1,      /* It learns only a scale, and not which columns matter. */
    TOISE_AVERAGES = 2,       /* The mean of the blocks of several fits is a good map too. */
    TOISE_TAKES_MANIFOLD = 4, /* It honours the pass's `manifold`. */
    TOISE_TAKES_SPARSE = 8,   /* Its passes in doubles read the pass's `sparse` rows. */
};

typedef struct {
    const char *name;
    toise_matrix matrix;          /* The parameters. `start` writes their first values. */
    toise_floats value;           /* The same, rounded, for `forward` and `backward`. */
    toise_floats gradient;        /* Out of `backward`: zero on entry. */
    toise_matrix matrix_gradient; /* Out of `backward_doubles`: zero on entry. */

    /* `start` may change these. */
    const toise_part *manifold; /* NULL for a matrix without constraints. */
    /* Multiplies the optimizer's steps. It is 1 at first, which suits columns of length about 1.
     * A block with the rate 0 is stored, but not learned, and has no gradient. */
    double rate;
    bool isotropic; /* All its entries move at one rate, even under adam. */
} toise_parameter_block;

/* The arguments of every slot. All matrices are without gaps. */
typedef struct {
    size_t size;
    const toise_part *map;
    int64_t inputs;
    /* The width of Z. `start` may change it, unless the user has set `dims`. */
    int64_t outputs;
    /* The width that the user, or else the objective, asks for; or 0. `outputs` starts as this, or
     * else as `inputs`. */
    int64_t dims;
    bool dims_are_advice; /* They are the objective's, and the map need not follow them. */
    int64_t block_count;
    toise_parameter_block **blocks; /* In the order of toise_add_block. */

    /* A batch. `forward` writes `z`, and `backward` reads the cost's gradient in it. */
    toise_floats x;
    toise_floats z;
    toise_floats z_gradient;
    void *kept;     /* What `forward` leaves in scratch for the `backward` that follows it. */
    double penalty; /* Out of `backward`, optional: a cost of the parameters themselves, whose
                       gradient it has added to theirs. */

    /* The same batch, for the passes in doubles. */
    toise_matrix double_x;
    toise_matrix double_z;
    toise_matrix double_z_gradient;
    /* With TOISE_TAKES_SPARSE, or NULL: the rows in place of `double_x`, before `center` and
     * `unit` are applied. */
    const toise_array *sparse;

    /* What is known of the training. All of it is zero when a stored model runs the map. */
    const toise_data *data;
    const toise_array *sample; /* For `start`: some of the data's rows, or all. */
    const double *center;      /* The map sees (row - center) * unit. */
    double unit;
    int64_t row_count;
    bool exact; /* The learner wants doubles, and has dense rows. */
    double
        prior; /* How many rows' worth of evidence should hold the parameters near their start. */
    const toise_part *manifold; /* Where the learner wants the map's matrix to lie, or NULL. */
    /* For inputs that are codes of a table's columns, or NULL: each input's column, and the axis
     * that it shares with the other codes of the same number. Both start at 0 and rise by 0 or 1.
     */
    const int64_t *code_columns;
    const int64_t *code_axes;
    /* For `precondition`: all the data's rows, as the map sees them. */
    toise_matrix held_rows;

    /* Out of `start`, optional. */
    double gain;     /* What multiplies Z. It is 1 at first. */
    bool fixed_size; /* A manifold fixes the size of the map, which a factor would break. */

    /* Out of `affine`, in scratch: Z = (X * scales) components. Either may be left NULL. */
    double *scales;
    toise_matrix components;

    /* In a batch of documents and queries, so many first rows are documents. */
    int64_t document_rows;
} toise_pass;

typedef toise_status (*toise_mapping_slot)(const void *self, toise_context *context,
                                           toise_pass *pass);

typedef struct {
    TOISE_PLUGIN_FIELDS;
    /* Adds the blocks, with any randomness from toise_stream. It is called again when a stored
     * model opens, with the same `inputs` and `dims`, and must then add blocks of the same shapes.
     */
    toise_mapping_slot start;
    /* Writes `z`. A row's result must not depend on the other rows. */
    toise_mapping_slot forward;
    /* Writes each block's `gradient`. It finds `x` and `z` as `forward` left them, and may
     * overwrite `z_gradient`. */
    toise_mapping_slot backward;

    /* The same two in double precision, which a line search needs to converge closely. A map has
     * either pair, or both. */
    toise_mapping_slot forward_doubles;
    toise_mapping_slot backward_doubles;

    /* Optional, for a linear map: writes `scales` and `components`. The model is then a linear
     * stage, which needs no plugin and can be exported. */
    toise_mapping_slot affine;
    /* Optional, with `affine` and the passes in doubles. Before an `exact` training, it may rewrite
     * `held_rows` and the blocks in coordinates that suit the optimizer, if Z stays the same. */
    toise_mapping_slot precondition;
} toise_mapping;

#define TOISE_MAPPING(name, ...) TOISE_EXPORT(toise_mapping, "map", #name, __VA_ARGS__)

/* For `start`: adds a block of zeros, whose name no other has. */
TOISE_API toise_status toise_add_block(toise_context *context, toise_pass *pass, const char *name,
                                       int64_t rows, int64_t columns,
                                       toise_parameter_block **block);

/* Calls `start` on a pass that has its `map` and `inputs`, and checks the result. The blocks are in
 * scratch. <toise/kit/trainer.h> calls the other slots. */
TOISE_INTERNAL toise_status toise_mapping_start(toise_context *context, toise_pass *pass);

/* For the trainer, with a pass that has a `center` and a `unit`: these embed x into z by the
 * forward pass, and add a stage that does so. */
TOISE_INTERNAL toise_status toise_mapping_embed(toise_context *context, const toise_pass *pass,
                                                toise_matrix x, toise_matrix z);
TOISE_INTERNAL toise_status toise_add_mapped_stage(toise_context *context, toise_fitting *fitting,
                                                   const toise_pass *pass);

#endif
