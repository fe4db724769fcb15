/* Calling a kernel's slots: resolving its options, and filling matrices tile by tile. */
#include <toise/kernel.h>
#include <toise/parallel.h>

typedef struct {
    const toise_part *kernel;
    toise_matrix a;
    toise_matrix b;
    toise_matrix values;
    int64_t height; /* Of a tile. */
    int64_t width;
    int64_t across; /* Tiles in a row. */
    bool lower;
} tiling;

static const toise_kernel *slots_of(const toise_part *kernel)
{
    return (const toise_kernel *)toise_part_plugin(kernel);
}

static toise_status resolve(toise_context *context, const toise_part *kernel, toise_matrix x,
                            toise_part **resolved)
{
    toise_kernel_resolution resolution = {.size = sizeof resolution, .x = x};
    TOISE_HOLD(context, resolution.options,
               toise_map_copy(context, toise_part_options(kernel), &resolution.options));
    TOISE_TRY(slots_of(kernel)->resolve(toise_part_self(kernel), context, &resolution));
    return toise_part_of(context, toise_part_plugin(kernel), toise_map_value(resolution.options),
                         resolved);
}

toise_status toise_kernel_resolve(toise_context *context, const toise_part *kernel, toise_matrix x,
                                  uint64_t seed, toise_part **resolved)
{
    TOISE_TRY(toise_part_expect(context, kernel, "kernel"));
    if (!slots_of(kernel)->resolve) {
        *resolved = toise_retain(kernel);
        return TOISE_OK;
    }
    const toise_mark mark = toise_scratch_mark(context);
    const toise_random outer = *toise_stream(context);
    *toise_stream(context) = toise_random_from(seed);
    const toise_status status = resolve(context, kernel, x, resolved);
    *toise_stream(context) = outer;
    return toise_rewind(context, mark, status);
}

static toise_status fill_tile(void *state, toise_context *context, int64_t index)
{
    const tiling *tiles = state;
    const int64_t row = index / tiles->across * tiles->height;
    const int64_t column = index % tiles->across * tiles->width;
    if (tiles->lower && column >= row + tiles->height) {
        return TOISE_OK;
    }
    const toise_matrix values =
        toise_columns(toise_rows(tiles->values, row, tiles->height), column, tiles->width);
    toise_kernel_tile tile = {.size = sizeof tile,
                              .a = toise_rows(tiles->a, row, tiles->height),
                              .b = toise_rows(tiles->b, column, tiles->width),
                              .values = values};
    const toise_kernel *slots = slots_of(tiles->kernel);
    TOISE_TRY(slots->tile(toise_part_self(tiles->kernel), context, &tile));
    if (!toise_is_finite(values)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "kernel %s gave a value that is not finite: check its options, or scale "
                          "the data",
                          slots->name);
    }
    return toise_poll(context);
}

static toise_status fill(toise_context *context, tiling tiles)
{
    TOISE_TRY(toise_part_expect(context, tiles.kernel, "kernel"));
    const toise_matrix a = tiles.a;
    const toise_matrix b = tiles.b;
    if (a.columns != b.columns) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "a kernel compares rows of one width, but got %lld and %lld columns",
                          (long long)a.columns, (long long)b.columns);
    }
    if (tiles.values.rows != a.rows || tiles.values.columns != b.rows) {
        return TOISE_FAIL(context, TOISE_INVALID, "the kernel's values need a %lld x %lld matrix",
                          (long long)a.rows, (long long)b.rows);
    }
    /* With few columns a tile should stay in the cache between a kernel's passes over it. With
     * many, the product dominates, and it runs best on large tiles. */
    tiles.height = a.columns < 128 ? 128 : 512;
    tiles.width = a.columns < 128 ? 256 : 512;
    tiles.across = (b.rows + tiles.width - 1) / tiles.width;
    const toise_loop loop = {.size = sizeof loop,
                             .count = (a.rows + tiles.height - 1) / tiles.height * tiles.across,
                             .work = (double)a.rows * (double)b.rows * (double)(2 * a.columns + 30),
                             .state = &tiles,
                             .task = fill_tile,
                             .serial = toise_part_is(tiles.kernel, TOISE_SERIAL)};
    return toise_run_loop(context, &loop);
}

toise_status toise_kernel_fill(toise_context *context, const toise_part *kernel, toise_matrix a,
                               toise_matrix b, toise_matrix values)
{
    return fill(context, (tiling){.kernel = kernel, .a = a, .b = b, .values = values});
}

toise_status toise_kernel_gram(toise_context *context, const toise_part *kernel, toise_matrix x,
                               toise_matrix values)
{
    return fill(context,
                (tiling){.kernel = kernel, .a = x, .b = x, .values = values, .lower = true});
}
