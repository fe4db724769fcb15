/* The memo: a map from hashes to values, which a search opens for its candidates. */
#include "base/context.h"

#include <inttypes.h>
#include <stdio.h>
#include <toise/learner.h>

typedef struct {
    toise_context *context;
    toise_map *values;
    toise_map *outer;
} open_memo;

typedef struct {
    char text[17];
} memo_key;

static memo_key key_text(uint64_t key)
{
    memo_key result;
    snprintf(result.text, sizeof result.text, "%" PRIx64, key);
    return result;
}

static void close_memo(void *object)
{
    const open_memo *memo = object;
    memo->context->scope.memo = memo->outer;
    toise_release(memo->values);
}

toise_status toise_memo_open(toise_context *context)
{
    open_memo *memo = toise_object_new(context, 1, sizeof *memo, close_memo);
    if (!memo) {
        return TOISE_NO_MEMORY;
    }
    memo->context = context;
    memo->outer = context->scope.memo;
    TOISE_TRY(toise_hold(context, memo));
    TOISE_TRY(toise_map_new(context, &memo->values));
    context->scope.memo = memo->values;
    return TOISE_OK;
}

bool toise_memo_is_open(const toise_context *context)
{
    return context->scope.memo != NULL;
}

toise_value toise_memo_get(const toise_context *context, uint64_t key)
{
    return context->scope.memo ? toise_map_get(context->scope.memo, key_text(key).text)
                               : toise_nil();
}

toise_status toise_memo_put(toise_context *context, uint64_t key, toise_value value)
{
    if (!context->scope.memo || toise_memory_used(context) > toise_memory_limit(context) / 4 ||
        toise_memo_get(context, key).type != TOISE_NIL) {
        return TOISE_OK;
    }
    return toise_map_set(context, context->scope.memo, key_text(key).text, value);
}
