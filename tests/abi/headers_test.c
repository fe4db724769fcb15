/* Holds today's headers to what compiled plugins and hosts rely on. Most of it is checked by the
 * compiler: if this file no longer builds, the ABI has been broken. */
#include "support/harness.h"

#include <dlfcn.h>
#include <toise/format.h>
#include <toise/generator.h>
#include <toise/kernel.h>
#include <toise/learner.h>
#include <toise/loss.h>
#include <toise/lua.h>
#include <toise/minimize.h>
#include <toise/neighbors.h>
#include <toise/objective.h>
#include <toise/optimizer.h>

#define HAS_TYPE(thing, ...) __builtin_types_compatible_p(__typeof__(thing), __VA_ARGS__)

#define CONSTANT(name, value) _Static_assert((name) == (value), #name " has another value");
#define TYPE(name, ...) _Static_assert(HAS_TYPE(name, __VA_ARGS__), #name " is another type");
#define SIZE(type, bytes) _Static_assert(sizeof(type) == (bytes), #type " may not grow");
#define FIELD(type, field, offset, ...)                                                            \
    _Static_assert(offsetof(type, field) == (offset) && HAS_TYPE(((type *)0)->field, __VA_ARGS__), \
                   #type "." #field " has moved, or has another type");
#define FUNCTION TYPE

#ifdef __LP64__
#include "layouts.def"
#endif
#include "functions.def"

#undef FUNCTION
#define FUNCTION(name, ...) #name,

static void the_library_exports_every_frozen_function(void **state)
{
    static const char *const names[] = {
#include "functions.def"
    };
    for (size_t i = 0; i < sizeof names / sizeof names[0]; i++) {
        if (!dlsym(RTLD_DEFAULT, names[i])) {
            harness_fail(__FILE__, __LINE__, "%s is gone", names[i]);
        }
    }
}

RUN_TESTS(TEST(the_library_exports_every_frozen_function));
