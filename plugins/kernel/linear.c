/* The dot product. */
#include <toise/kernel.h>
#include <toise/linalg.h>

static toise_status fill(const void *self, toise_context *context, toise_kernel_tile *tile)
{
    toise_multiply(context, TOISE_ABT, tile->a, tile->b, tile->values);
    return TOISE_OK;
}

TOISE_KERNEL(linear, .help = "The dot product a . b", .tile = fill);
