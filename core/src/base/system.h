/* What toise needs of the operating system beyond POSIX. linux.c is the one implementation. */
#ifndef BASE_SYSTEM_H
#define BASE_SYSTEM_H

#include <stddef.h>

/* The cores that this process may keep busy, by its affinity mask and its container's quota. */
int system_cores(void);

/* The bytes that this process shares with the others of its machine, container or job. */
double system_shared_memory(void);

/* Asks for huge pages behind a block. */
void system_use_huge_pages(void *block, size_t bytes);

#endif
