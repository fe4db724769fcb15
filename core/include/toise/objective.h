/* An objective maps embedded rows Z to a value and its gradient in Z. A map makes Z from the
 * data's rows, and the trainer joins the two.
 *
 * The value is a SUM over the rows, not a mean: the trainer divides it by their number. Under an
 * optimizer such as adam, the objective is bound afresh to each batch of rows, as a data set of its
 * own, and its warnings about a batch are dropped. TOISE_BINDS_ONCE changes that. */
#ifndef TOISE_OBJECTIVE_H
#define TOISE_OBJECTIVE_H

#include <toise/data.h>
#include <toise/floats.h>
#include <toise/part.h>
#include <toise/vector.h>

enum {
    TOISE_KINKED = 1, /* Its gradient jumps, as a hinge's does, and need not vanish at a minimum. */
    /* Every objective takes labels of two classes or more. In their place, it may take: */
    TOISE_USES_TARGETS = 2,
    TOISE_USES_PAIRS = 4, /* Similar ones, and perhaps dissimilar ones too. */
    TOISE_USES_TRIPLETS = 8,
    /* It is bound once, to all the data, and reads each batch from the binding's `rows`. */
    TOISE_BINDS_ONCE = 16,
};

/* An objective bound to one data set. It serves one call at a time. */
typedef struct {
    size_t size;
    const toise_part *objective;
    const toise_data *data; /* It has no missing value. */
    void *state;            /* The objective's own, set by `bind`. */

    toise_matrix z;        /* The embedded rows, of one shape unless `rows` is set. */
    double value;          /* Out of `evaluate`. */
    toise_matrix gradient; /* Out of `evaluate`: shaped as z, and zero on entry. */
    double scale;          /* Out of `start_scale`. */
    bool last;             /* Into `refresh`: the minimiser stops unless something changes. */
    bool changed;          /* Out of `refresh`: `evaluate` is now another function. */

    /* Numbers of the objective's own that are learned with the map, such as the logarithm of a
     * ridge. They are free of constraints, and a change of 1 should be a large one. `bind` may set
     * the first three, with `parameters` the starting values in scratch; the caller changes those
     * between evaluations. */
    int64_t parameter_count;
    const char *const *parameter_names; /* For the report; NULL leaves them out of it. */
    double *parameters;
    double *parameter_gradient; /* Out of `evaluate`: zero on entry. */

    /* The data are one batch of many: the binding is brief, and may be less exact. */
    bool is_batch;

    /* With TOISE_BINDS_ONCE: the data's row for each row of z, or NULL if z has them all. */
    const int64_t *rows;

    /* For `evaluate_floats`, in place of `z` and `gradient`. */
    toise_floats float_z;
    toise_floats float_gradient;

    int64_t width; /* Out of `width`. */

    /* Optional, from `bind`. The parameters are then matrices of these shapes, end to end, and each
     * of `parameter_names` names a whole matrix. Only `rows` and `columns` are read. */
    const toise_matrix *parameter_shapes;
} toise_binding;

/* How many of the parameters bear the name at this position. */
static inline int64_t toise_named_size(const toise_binding *binding, int64_t name)
{
    const toise_matrix *shapes = binding->parameter_shapes;
    return shapes ? shapes[name].rows * shapes[name].columns : 1;
}

typedef toise_status (*toise_objective_slot)(const void *self, toise_context *context,
                                             toise_binding *binding);

typedef struct {
    TOISE_PLUGIN_FIELDS;
    /* Called once, with z the rows at the start. Its scratch lasts as long as the binding. */
    toise_objective_slot bind;
    toise_objective_slot evaluate;
    /* Optional. Called after `bind`: the factor by which z is best multiplied to start with. */
    toise_objective_slot start_scale;
    /* Optional. Called between steps, and before stopping. */
    toise_objective_slot refresh;
    /* `evaluate` in single precision. An objective has either of the two, or both. */
    toise_objective_slot evaluate_floats;
    /* Optional. Called before `bind`, with only the `data`: how many columns z should have, unless
     * the user or the map decides otherwise. */
    toise_objective_slot width;
} toise_objective;

#define TOISE_OBJECTIVE(name, ...) TOISE_EXPORT(toise_objective, "objective", #name, __VA_ARGS__)

/* Calls the slot `width`, or gives 0 without it. */
TOISE_INTERNAL toise_status toise_objective_width(toise_context *context,
                                                  const toise_part *objective,
                                                  const toise_data *data, int64_t *width);

/* Makes a binding in scratch. It borrows the part and the data. */
TOISE_API toise_status toise_objective_bind(toise_context *context, const toise_part *objective,
                                            const toise_data *data, toise_matrix z,
                                            toise_binding **binding);

/* The same for a batch of a larger data set. The objective's warnings are dropped. */
TOISE_INTERNAL toise_status toise_objective_bind_batch(toise_context *context,
                                                       const toise_part *objective,
                                                       const toise_data *batch, toise_matrix z,
                                                       toise_binding **binding);

/* For an objective with TOISE_BINDS_ONCE: z embeds these `rows` of the data. The caller may change
 * the binding's `rows`, and their number, between calls. */
TOISE_INTERNAL toise_status toise_objective_bind_rows(toise_context *context,
                                                      const toise_part *objective,
                                                      const toise_data *data, const int64_t *rows,
                                                      toise_matrix z, toise_binding **binding);

/* These call the slots of the same names. An objective that lacks one precision is evaluated in the
 * other. Without the last two slots the scale is 1, and nothing changes. */
TOISE_INTERNAL toise_status toise_objective_evaluate_floats(toise_context *context,
                                                            toise_binding *binding, toise_floats z,
                                                            double *value, toise_floats gradient);
TOISE_API toise_status toise_objective_evaluate(toise_context *context, toise_binding *binding,
                                                toise_matrix z, double *value,
                                                toise_matrix gradient);
TOISE_API toise_status toise_objective_start_scale(toise_context *context, toise_binding *binding,
                                                   toise_matrix z, double *scale);
TOISE_API toise_status toise_objective_refresh(toise_context *context, toise_binding *binding,
                                               toise_matrix z, bool last, bool *changed);

#endif
