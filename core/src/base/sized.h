/* Structs that start with their size, and may come from a program built for another release. */
#ifndef BASE_SIZED_H
#define BASE_SIZED_H

#include <string.h>

/* Copies `from` to a struct of `size` bytes. Fields that `from` lacks become zero. */
static inline void copy_sized(void *to, size_t size, const void *from)
{
    size_t given;
    memcpy(&given, from, sizeof given);
    memset(to, 0, size);
    memcpy(to, from, given < size ? given : size);
    memcpy(to, &size, sizeof size);
}

#endif
