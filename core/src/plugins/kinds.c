/* The one list of the kinds of plugin, and what the loader demands of each. */
#include "plugins/registry.h"

#include <string.h>
#include <toise/generator.h>
#include <toise/kernel.h>
#include <toise/loss.h>
#include <toise/manifold.h>
#include <toise/mapping.h>
#include <toise/measure.h>
#include <toise/objective.h>
#include <toise/optimizer.h>
#include <toise/policy.h>

/* clang-format off */
#define FLAGS(...) (const toise_kind_flag[]){__VA_ARGS__, {0}}
#define SLOTS(...) (const toise_kind_slot[]){__VA_ARGS__, {0}}
#define OPTIONAL(kind, field) {#field, offsetof(toise_##kind, field), false, 0}
#define REQUIRED(kind, field, group) {#field, offsetof(toise_##kind, field), false, (group)}
#define STATE(kind, field, group) {#field, offsetof(toise_##kind, field), true, (group)}

static const toise_kind kinds[] = {
    {"loss", FLAGS({"scale_invariant", TOISE_SCALE_INVARIANT}, {"linear", TOISE_LINEAR}),
     SLOTS(REQUIRED(loss, evaluate, 1))},
    {"generator", FLAGS({"by_label", TOISE_BY_LABEL}), SLOTS(REQUIRED(generator, points, 1))},
    {"manifold",
     FLAGS({"positive_definite", TOISE_POSITIVE_DEFINITE},
           {"unit_determinant", TOISE_UNIT_DETERMINANT}, {"axis_aligned", TOISE_AXIS_ALIGNED},
           {"bounded_cone", TOISE_BOUNDED_CONE}, {"unconstrained", TOISE_UNCONSTRAINED},
           {"nonpositive_curvature", TOISE_NONPOSITIVE_CURVATURE}),
     SLOTS(REQUIRED(manifold, project, 1), REQUIRED(manifold, retract, 2),
           REQUIRED(manifold, gradient, 3), OPTIONAL(manifold, matrix), OPTIONAL(manifold, factor),
           OPTIONAL(manifold, inner), OPTIONAL(manifold, transport),
           OPTIONAL(manifold, distance2), OPTIONAL(manifold, velocity),
           OPTIONAL(manifold, hessian), OPTIONAL(manifold, log), OPTIONAL(manifold, exp),
           OPTIONAL(manifold, mean), OPTIONAL(manifold, distances2))},
    {"optimizer", FLAGS({0}),
     SLOTS(STATE(optimizer, start, 0), REQUIRED(optimizer, step, 1),
           REQUIRED(optimizer, advance, 1))},
    {"objective",
     FLAGS({"kinked", TOISE_KINKED}, {"uses_targets", TOISE_USES_TARGETS},
           {"uses_pairs", TOISE_USES_PAIRS}, {"uses_triplets", TOISE_USES_TRIPLETS},
           {"binds_once", TOISE_BINDS_ONCE}),
     SLOTS(STATE(objective, bind, 1), REQUIRED(objective, evaluate, 2),
           REQUIRED(objective, evaluate_floats, 2),
           OPTIONAL(objective, start_scale), OPTIONAL(objective, refresh),
           OPTIONAL(objective, width))},
    {"map",
     FLAGS({"isotropic", TOISE_ISOTROPIC}, {"averages", TOISE_AVERAGES},
           {"takes_manifold", TOISE_TAKES_MANIFOLD}, {"takes_sparse", TOISE_TAKES_SPARSE}),
     SLOTS(REQUIRED(mapping, start, 1), REQUIRED(mapping, forward, 2),
           REQUIRED(mapping, forward_doubles, 2), REQUIRED(mapping, backward, 3),
           REQUIRED(mapping, backward_doubles, 3), OPTIONAL(mapping, affine),
           OPTIONAL(mapping, precondition))},
    {"kernel", FLAGS({0}), SLOTS(REQUIRED(kernel, tile, 1), OPTIONAL(kernel, resolve))},
    {"learner",
     FLAGS({"needs_labels", TOISE_NEEDS_LABELS}, {"takes_pairs", TOISE_TAKES_PAIRS},
           {"takes_missing", TOISE_TAKES_MISSING}, {"takes_targets", TOISE_TAKES_TARGETS},
           {"takes_triplets", TOISE_TAKES_TRIPLETS}, {"finds_centers", TOISE_FINDS_CENTERS},
           {"reads_blocks", TOISE_READS_BLOCKS}, {"normalizes", TOISE_NORMALIZES},
           {"takes_weights", TOISE_TAKES_WEIGHTS}, {"takes_columns", TOISE_TAKES_COLUMNS},
           {"takes_effort", TOISE_TAKES_EFFORT},
           {"leaves_out", TOISE_LEAVES_OUT}, {"unsupervised", TOISE_UNSUPERVISED},
{"keeps_gaps", TOISE_KEEPS_GAPS}),
     SLOTS(REQUIRED(learner, fit, 1), OPTIONAL(learner, transform), OPTIONAL(learner, affine),
           OPTIONAL(learner, predict), OPTIONAL(learner, neighbors), OPTIONAL(learner, update),
           OPTIONAL(learner, predict_numbers), OPTIONAL(learner, probabilities),
           OPTIONAL(learner, add_rows), OPTIONAL(learner, distance))},
    {"measure",
     FLAGS({"lower_is_better", TOISE_LOWER_IS_BETTER}, {"of_targets", TOISE_OF_TARGETS},
           {"wants_mean", TOISE_WANTS_MEAN}, {"of_predictions", TOISE_OF_PREDICTIONS},
           {"of_probabilities", TOISE_OF_PROBABILITIES}, {"of_neighbors", TOISE_OF_NEIGHBORS},
           {"equal_classes", TOISE_EQUAL_CLASSES}, {"takes_weights", TOISE_TAKES_WEIGHTS}),
     SLOTS(REQUIRED(measure, score, 1))},
    {"policy", FLAGS({0}), SLOTS(REQUIRED(policy, choose, 1), REQUIRED(policy, prepare, 2))},
    /* The kit calls auditors and formats, and checks their slots. See <toise/format.h> for flags. */
    {"auditor", FLAGS({0}), SLOTS({0})},
    {"format", FLAGS({"binary", 1}, {"writes_blocks", 2}), SLOTS({0})},
    {NULL, FLAGS({0}), SLOTS({0})},
};
/* clang-format on */

const toise_kind *toise_kind_at(int64_t index)
{
    const int64_t count = sizeof kinds / sizeof kinds[0] - 1;
    return index >= 0 && index < count ? &kinds[index] : NULL;
}

const toise_kind *toise_kind_named(const char *name)
{
    const toise_kind *kind = kinds;
    while (kind->name && strcmp(kind->name, name) != 0) {
        kind++;
    }
    return kind;
}

uint32_t kind_unknown_flags(const toise_plugin *plugin)
{
    const toise_kind *kind = toise_kind_named(plugin->kind);
    uint32_t unknown = kind->name ? plugin->flags & ~TOISE_SERIAL : 0;
    for (const toise_kind_flag *flag = kind->flags; flag->name; flag++) {
        unknown &= ~flag->bit;
    }
    return unknown;
}

static bool has_slot_of_group(const toise_plugin *plugin, const toise_kind_slot *slot, int group)
{
    void (*function)(void) = NULL;
    for (; slot->name && !function; slot++) {
        if (slot->required == group) {
            memcpy(&function, (const char *)plugin + slot->offset, sizeof function);
        }
    }
    return function != NULL;
}

toise_status kind_check_slots(toise_context *context, const toise_plugin *plugin)
{
    const toise_kind_slot *slots = toise_kind_named(plugin->kind)->slots;
    for (const toise_kind_slot *slot = slots; slot->name; slot++) {
        if (slot->required && !has_slot_of_group(plugin, slots, slot->required)) {
            return TOISE_FAIL(context, TOISE_BAD_PLUGIN, "the %s %s is missing its slot \"%s\"",
                              plugin->kind, plugin->name, slot->name);
        }
    }
    return TOISE_OK;
}
