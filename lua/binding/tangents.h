/* A manifold keeps points and tangents in coordinates of its own. Lua sees both as plain matrices:
 * a tangent is the velocity of the point's matrix along it. */
#ifndef TANGENTS_H
#define TANGENTS_H

#include "binding.h"

#include <toise/kit/geometry.h>

/* A point, in scratch. */
typedef struct {
    toise_space space;
    double *point;
    toise_matrix matrix;
} manifold_point;

/* The point nearest to a matrix. */
manifold_point nearest_point(lua_State *L, const toise_part *manifold, toise_matrix matrix);

/* Whether no item of b differs from a's by more than `tolerance` times a's largest. */
bool is_within(toise_matrix a, const double *b, double tolerance);

double *new_tangent(lua_State *L, const manifold_point *at);

void push_tangent(lua_State *L, const manifold_point *at, const double *tangent);

/* A finite matrix in the shape of the point. */
toise_matrix check_like_point(lua_State *L, int index, const manifold_point *at);

/* The tangent whose velocity is nearest to the matrix at an index. */
double *check_tangent(lua_State *L, int index, const manifold_point *at);

/* Pushes a Euclidean gradient whose Riemannian one is `tangent`. */
void push_euclidean_gradient(lua_State *L, const manifold_point *at, const double *tangent);

#endif
