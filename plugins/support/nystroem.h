/* Nystroem's features (Williams and Seeger, 2001): with K_mm = L L^T the kernel matrix of m
 * landmarks, a row becomes k(x, landmarks) L^-T. Their dot products approximate the kernel, so a
 * linear method on them is its kernel form, and never needs an n x m matrix. */
#ifndef SUPPORT_NYSTROEM_H
#define SUPPORT_NYSTROEM_H

#include "sums.h"

typedef struct {
    const toise_part *kernel; /* Resolved. */
    toise_matrix landmarks;
    toise_matrix factor; /* L, in the lower triangle. */
} nystroem;

/* Refuses a count of landmarks for which `matrices` square matrices do not fit in memory. */
toise_status require_nystroem_memory(toise_context *context, int64_t landmarks, int matrices);

/* Writes the factor, for which the caller gives room. */
toise_status factor_landmarks(toise_context *context, const nystroem *map);

/* gather_sums over the features of the sample's rows. */
toise_status gather_nystroem_sums(toise_context *context, const nystroem *map, sample rows,
                                  sums *total);

#endif
