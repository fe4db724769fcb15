#include "kinds.h"

#include <string.h>
#include <toise/generator.h>
#include <toise/kernel.h>
#include <toise/learner.h>
#include <toise/loss.h>
#include <toise/manifold.h>
#include <toise/objective.h>
#include <toise/optimizer.h>

/* clang-format off */
#define SLOT(type, name) {#name, offsetof(type, name)}
#define STATE_SLOT(type, name) {#name, offsetof(type, name), true}

const plugin_kind plugin_kinds[] = {
    {.name = "loss",
     .flags = {{"scale_invariant", TOISE_SCALE_INVARIANT}, {"linear", TOISE_LINEAR}},
     .slots = {SLOT(toise_loss, evaluate)}},
    {.name = "generator",
     .flags = {{"by_label", TOISE_BY_LABEL}},
     .slots = {SLOT(toise_generator, points)}},
    {.name = "manifold",
     .flags = {{"positive_definite", TOISE_POSITIVE_DEFINITE},
               {"unit_determinant", TOISE_UNIT_DETERMINANT},
               {"axis_aligned", TOISE_AXIS_ALIGNED},
               {"bounded_cone", TOISE_BOUNDED_CONE},
               {"unconstrained", TOISE_UNCONSTRAINED}},
     .slots = {SLOT(toise_manifold, project), SLOT(toise_manifold, retract),
               SLOT(toise_manifold, gradient), SLOT(toise_manifold, matrix),
               SLOT(toise_manifold, factor), SLOT(toise_manifold, inner),
               SLOT(toise_manifold, transport), SLOT(toise_manifold, distance2)}},
    {.name = "optimizer",
     .slots = {STATE_SLOT(toise_optimizer, start), SLOT(toise_optimizer, step)}},
    {.name = "objective",
     .flags = {{"kinked", TOISE_KINKED}},
     .slots = {STATE_SLOT(toise_objective, bind), SLOT(toise_objective, evaluate),
               SLOT(toise_objective, start_scale), SLOT(toise_objective, refresh)}},
    {.name = "kernel",
     .slots = {SLOT(toise_kernel, tile), SLOT(toise_kernel, resolve)}},
    {.name = "learner",
     .flags = {{"needs_labels", TOISE_NEEDS_LABELS},
               {"takes_pairs", TOISE_TAKES_PAIRS},
               {"takes_missing", TOISE_TAKES_MISSING}},
     .slots = {SLOT(toise_learner, fit), SLOT(toise_learner, transform),
               SLOT(toise_learner, affine), SLOT(toise_learner, predict),
               SLOT(toise_learner, neighbors), SLOT(toise_learner, update)}},
    {.name = "format"},
    {0},
};
/* clang-format on */

const plugin_kind *kind_named(const char *name)
{
    const plugin_kind *kind = plugin_kinds;
    while (kind->name && strcmp(kind->name, name) != 0) {
        kind++;
    }
    return kind;
}
