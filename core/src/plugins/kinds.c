/* What the loader demands of each kind of plugin. */
#include "plugins/registry.h"

#include <string.h>
#include <toise/format.h>
#include <toise/generator.h>
#include <toise/kernel.h>
#include <toise/learner.h>
#include <toise/loss.h>
#include <toise/manifold.h>
#include <toise/objective.h>
#include <toise/optimizer.h>

typedef struct {
    const char *name;
    size_t offset;
} slot;

typedef struct {
    const char *name;
    size_t size;
    slot required[4];
} kind_rules;

/* clang-format off */
#define SLOT(type, field) {#field, offsetof(type, field)}

static const kind_rules kinds[] = {
    {"loss", sizeof(toise_loss), {SLOT(toise_loss, evaluate)}},
    {"generator", sizeof(toise_generator), {SLOT(toise_generator, points)}},
    {"manifold", sizeof(toise_manifold),
     {SLOT(toise_manifold, project), SLOT(toise_manifold, retract), SLOT(toise_manifold, gradient)}},
    {"optimizer", sizeof(toise_optimizer), {SLOT(toise_optimizer, step)}},
    {"objective", sizeof(toise_objective),
     {SLOT(toise_objective, bind), SLOT(toise_objective, evaluate)}},
    {"kernel", sizeof(toise_kernel), {SLOT(toise_kernel, tile)}},
    {"learner", sizeof(toise_learner), {SLOT(toise_learner, fit)}},
    {"format", sizeof(toise_format), {{0}}},
    {NULL, sizeof(toise_plugin), {{0}}},
};
/* clang-format on */

static const kind_rules *rules_of(const char *kind)
{
    const kind_rules *rules = kinds;
    while (rules->name && strcmp(rules->name, kind) != 0) {
        rules++;
    }
    return rules;
}

size_t kind_size(const char *kind)
{
    return rules_of(kind)->size;
}

toise_status kind_check_slots(toise_context *context, const toise_plugin *plugin)
{
    for (const slot *required = rules_of(plugin->kind)->required; required->name; required++) {
        void (*function)(void) = NULL;
        memcpy(&function, (const char *)plugin + required->offset, sizeof function);
        if (!function) {
            return TOISE_FAIL(context, TOISE_BAD_PLUGIN, "the %s %s is missing its slot \"%s\"",
                              plugin->kind, plugin->name, required->name);
        }
    }
    return TOISE_OK;
}
