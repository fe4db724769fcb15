/* For the laws of a manifold: places on it, and its slots with their results in scratch. */
#ifndef CHECK_PLACES_H
#define CHECK_PLACES_H

#include "check.h"

#include <toise/manifold.h>

/* Two points a short way apart, at one shape of matrix. */
typedef struct place {
    const struct place *next;
    toise_space space;
    int64_t entries;    /* Of a matrix. */
    toise_matrix start; /* `point` is its projection. */
    double *point;
    double *tangent; /* At `point`, of length 1. */
    double *other;
} place;

/* A place for each of a few shapes that the manifold has, or for each of the author's rows. */
toise_status places_on(toise_context *context, const toise_part *manifold, const place **first);

toise_status place_project(toise_context *context, const place *at, toise_matrix matrix,
                           double **point);

toise_status place_retract(toise_context *context, const place *at, const double *point,
                           const double *tangent, double step, double **result);

toise_status place_gradient(toise_context *context, const place *at, const double *point,
                            toise_matrix euclidean, double **tangent);

toise_status place_matrix(toise_context *context, const place *at, const double *point,
                          toise_matrix *matrix);

/* A random tangent of length 1. */
toise_status place_tangent(toise_context *context, const place *at, const double *point,
                           double **tangent);

/* Fails unless two points have the same matrix. */
toise_status place_same(toise_context *context, const place *at, const char *what,
                        const double *actual, const double *expected);

/* Fails unless `project` leaves the point's matrix alone. */
toise_status place_contains(toise_context *context, const place *at, const char *what,
                            const double *point);

/* A point a short way from another, in a random direction. */
toise_status place_walk(toise_context *context, const place *at, const double *from, double **to);

/* The laws of geodesics. */
toise_status check_path_length(toise_context *context, const toise_part *manifold);
toise_status check_log(toise_context *context, const toise_part *manifold);
toise_status check_exp(toise_context *context, const toise_part *manifold);
toise_status check_mean(toise_context *context, const toise_part *manifold);
toise_status check_distances2(toise_context *context, const toise_part *manifold);
toise_status check_nonpositive_curvature(toise_context *context, const toise_part *manifold);

/* The laws of the flags, and of the slots that only a positive definite manifold has. */
toise_status check_positive_definite(toise_context *context, const toise_part *manifold);
toise_status check_unit_determinant(toise_context *context, const toise_part *manifold);
toise_status check_axis_aligned(toise_context *context, const toise_part *manifold);
toise_status check_unconstrained(toise_context *context, const toise_part *manifold);
toise_status check_factor(toise_context *context, const toise_part *manifold);
toise_status check_whitened_gradient(toise_context *context, const toise_part *manifold);

/* The laws of the slots for second derivatives. */
toise_status check_velocity(toise_context *context, const toise_part *manifold);
toise_status check_hessian(toise_context *context, const toise_part *manifold);

#endif
