/* The symmetric positive definite matrices, under the affine-invariant metric. */
#include "support/spd.h"

TOISE_MANIFOLD(spd, .help = "Positive definite matrices, with the affine-invariant distance",
               .flags = TOISE_POSITIVE_DEFINITE, .sizes = spd_sizes, .project = spd_project,
               .retract = spd_retract, .gradient = spd_gradient, .matrix = spd_matrix,
               .factor = spd_factor, .whitened_gradient = spd_whitened_gradient,
               .distance2 = spd_distance2);
