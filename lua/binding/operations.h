/* The operations on two numbers, which matrices apply item by item or fold along an axis. */
#ifndef OPERATIONS_H
#define OPERATIONS_H

#include "binding.h"

typedef enum {
    ADD,
    SUBTRACT,
    TIMES,
    DIVIDE,
    POWER,
    MAXIMUM,
    MINIMUM,
    GREATER,
    LESS,
    EQUAL
} operation;

/* Each caller inlines this with a constant operation, and so gets a loop that vectorises. */
#define SPECIALISED static inline __attribute__((always_inline))

SPECIALISED double apply(operation which, double a, double b)
{
    switch (which) {
    case ADD:
        return a + b;
    case SUBTRACT:
        return a - b;
    case TIMES:
        return a * b;
    case DIVIDE:
        return a / b;
    case POWER:
        return b == 2 ? a * a : pow(a, b);
    case MAXIMUM:
        return a > b || isnan(a) ? a : b;
    case MINIMUM:
        return a < b || isnan(a) ? a : b;
    case GREATER:
        return a > b;
    case LESS:
        return a < b;
    default:
        return a == b;
    }
}

static inline toise_matrix check_operand(lua_State *L, int index)
{
    if (!lua_istable(L, index) && !to_handle(L, index, &matrix_type)) {
        refuse(L, index, "a matrix or a number");
    }
    return check_matrix(L, index);
}

#endif
