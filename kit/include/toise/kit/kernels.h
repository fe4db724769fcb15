/* What kernels, and the learners that use them, are made of. */
#ifndef TOISE_KIT_KERNELS_H
#define TOISE_KIT_KERNELS_H

#include <toise/kernel.h>
#include <toise/kit/least_squares.h>
#include <toise/learner.h>

/* ---- Kernels whose width is the mean distance between rows ---- */

/* The mean Euclidean distance over pairs i < j, or 0 for one row. Past 2000 rows it is that of 2000
 * which the context's stream draws. */
TOISE_API toise_status toise_mean_distance(toise_context *context, toise_matrix x, double *mean);

/* The `self` of a kernel that is a function of distance / sigma. */
typedef struct {
    double sigma; /* 0 until it is resolved. */
} toise_bandwidth;

TOISE_API const toise_option toise_bandwidth_options[];

/* The `resolve` slot of such a kernel. */
TOISE_API toise_status toise_resolve_bandwidth(const void *self, toise_context *context,
                                               toise_kernel_resolution *resolution);

/* Refuses a kernel that has no sigma yet. */
TOISE_API toise_status toise_require_bandwidth(toise_context *context,
                                               const toise_bandwidth *kernel);

/* Fills the tile with squared distances, for a kernel that has been resolved. */
TOISE_API toise_status toise_bandwidth_distances2(const toise_bandwidth *kernel,
                                                  toise_context *context,
                                                  const toise_kernel_tile *tile);

/* ---- The option `landmarks`: a share of the rows, a count of them, or a list ---- */

/* For `validate`: refuses what the schema cannot, such as 2.5 rows. */
TOISE_API toise_status toise_check_landmarks(toise_context *context, toise_value landmarks);

/* How many of `rows` rows the option asks for. */
TOISE_API int64_t toise_count_landmarks(toise_value landmarks, int64_t rows);

/* A copy of those rows of x, held in scratch. A share or a count is drawn by the context's stream.
 */
TOISE_API toise_status toise_choose_landmarks(toise_context *context, toise_value landmarks,
                                              toise_matrix x, const toise_array **chosen);

/* ---- The stage that embeds x as k(x, landmarks) coefficients - offset ---- */

typedef struct {
    const toise_part *kernel; /* Resolved. */
    toise_matrix landmarks;
    toise_matrix coefficients; /* A row for each landmark. */
    const double *offset;      /* Optional. */
} toise_expansion;

/* Embeds x into z, tile by tile. */
TOISE_API toise_status toise_expansion_apply(toise_context *context, const toise_expansion *map,
                                             toise_matrix x, toise_matrix z);

/* Adds the stage, with a copy of the map. */
TOISE_API toise_status toise_add_expansion_stage(toise_context *context, toise_fitting *fitting,
                                                 const toise_expansion *map);

TOISE_API toise_status toise_expansion_open(void *stage, toise_context *context,
                                            toise_opening *opening);
TOISE_API toise_status toise_expansion_transform(const void *stage, toise_context *context,
                                                 toise_query *query);

/* The slots of a learner that adds this stage. */
#define TOISE_EXPANSION_SLOTS                                                                      \
    .stage_size = sizeof(toise_expansion), .open = toise_expansion_open,                           \
    .transform = toise_expansion_transform

/* ---- Nystroem's features (Williams and Seeger, 2001) ----
 *
 * With K_mm = L L^T the kernel matrix of m landmarks, a row becomes k(x, landmarks) L^-T. Their dot
 * products approximate the kernel, so a linear method on them is its kernel form, and never needs
 * an n x m matrix. */

typedef struct {
    const toise_part *kernel; /* Resolved. */
    toise_matrix landmarks;
    toise_matrix factor; /* L, in the lower triangle. */
} toise_nystroem;

/* Refuses a count of landmarks for which `matrices` square matrices do not fit in memory. */
TOISE_API toise_status toise_require_nystroem_memory(toise_context *context, int64_t landmarks,
                                                     int matrices);

/* Writes the factor, for which the caller gives room. */
TOISE_API toise_status toise_factor_landmarks(toise_context *context, const toise_nystroem *map);

/* toise_gather_sums over the features of the rows. With their `single_precision`, a large job uses
 * single precision where that moves a ridge solution by only about a thousandth. */
TOISE_API toise_status toise_gather_nystroem_sums(toise_context *context, const toise_nystroem *map,
                                                  const toise_regression_rows *rows,
                                                  toise_sums *total);

/* Writes the C that minimises |K_nm C - targets|^2 + lambda C^T K_mm C. For one lambda it is
 * quicker than those sums. TOISE_DOMAIN if rounding outweighs lambda. */
TOISE_API toise_status toise_nystroem_ridge(toise_context *context, const toise_nystroem *map,
                                            const toise_regression_rows *rows, double lambda,
                                            toise_matrix coefficients);

#endif
