/* A map's learned blocks, and then an objective's own parameters, as one point of the minimiser. */
#ifndef TRAINER_PARAMETERS_H
#define TRAINER_PARAMETERS_H

#include <toise/mapping.h>
#include <toise/minimize.h>
#include <toise/objective.h>

typedef struct {
    toise_parameter_block *block;
    toise_matrix home;  /* Where the block's matrix is kept when it is no view of a point. */
    toise_matrix start; /* For the pull. */
    int64_t point;      /* Where it starts in a point... */
    int64_t tangent;    /* ...and in a tangent. */
} learned_block;

typedef struct {
    bool in_floats; /* The map reads rounded values, and writes rounded gradients. */
    double pull;
    int64_t count;
    learned_block *learned;

    /* The minimiser's blocks: the learned ones, and then the objective's. */
    int64_t space_count;
    toise_space *spaces;
    double *weights;
    bool *isotropic;
    double *point;
    int64_t own_point;   /* Where the objective's parameters start in a point... */
    int64_t own_tangent; /* ...and in a tangent. */
} parameters;

/* The space of all matrices of this shape, in scratch. */
toise_status flat_space(toise_context *context, int64_t rows, int64_t columns, toise_space *space);

/* Moves each block onto its manifold, and makes it ready for a forward pass, in scratch. */
toise_status prepare_blocks(toise_context *context, const toise_pass *pass, bool in_floats);

/* Lays the parameters out in scratch, and writes them to `point`. */
toise_status parameters_open(toise_context *context, const toise_pass *pass,
                             const toise_binding *binding, parameters *self);

/* Gives the blocks their values at a point, which must outlast their use. */
toise_status parameters_load(toise_context *context, const parameters *self, const double *point);

/* Before a backward pass: gives the blocks room for their gradients. */
void parameters_aim(const parameters *self, double *tangent);

/* After it: adds the pull to the cost, and writes the blocks' Riemannian gradients. */
toise_status parameters_collect(toise_context *context, const parameters *self, const double *point,
                                double *cost, double *tangent);

/* Leaves the blocks with their own copies of their values at `point`. */
toise_status parameters_keep(toise_context *context, const parameters *self);

#endif
