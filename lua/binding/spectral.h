/* The functions of a symmetric matrix, which act on its eigenvalues. */
#ifndef SPECTRAL_H
#define SPECTRAL_H

#include "binding.h"

/* The first argument, which must be symmetric. */
toise_matrix check_symmetric(lua_State *L);

int matrix_exp(lua_State *L, toise_context *context);
int matrix_log(lua_State *L, toise_context *context);
int matrix_power(lua_State *L, toise_context *context);
int matrix_root(lua_State *L, toise_context *context);

/* For toise.autodiff: the same with their derivatives. */
extern const lua_function spectral_functions[];

#endif
