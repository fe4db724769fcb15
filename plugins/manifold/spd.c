/* The symmetric positive definite matrices, under the affine-invariant metric. */
#include <toise/kit/geometry.h>

TOISE_MANIFOLD(spd, .help = "Positive definite matrices, with the affine-invariant distance",
               .flags = TOISE_POSITIVE_DEFINITE | TOISE_NONPOSITIVE_CURVATURE,
               .sizes = toise_spd_sizes, .project = toise_spd_project, .retract = toise_spd_retract,
               .gradient = toise_spd_gradient, .matrix = toise_spd_matrix,
               .factor = toise_spd_factor, .whitened_gradient = toise_spd_whitened_gradient,
               .distance2 = toise_spd_distance2, .velocity = toise_spd_velocity,
               .log = toise_spd_log, .exp = toise_spd_exp, .mean = toise_spd_mean,
               .distances2 = toise_spd_distances2);
