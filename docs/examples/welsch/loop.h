#ifndef WELSCH_LOOP_H
#define WELSCH_LOOP_H

#include <toise/loss.h>
#include <toise/simd.h>

typedef struct {
    void (*fill)(double width, toise_loss_block *block);
} loop_table;

TOISE_SIMD_DECLARE(loop_table, loop);

#endif
