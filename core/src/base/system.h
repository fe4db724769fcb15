/* What toise needs of the operating system beyond POSIX. linux.c and linux_cores.c have it. */
#ifndef BASE_SYSTEM_H
#define BASE_SYSTEM_H

#include <pthread.h>
#include <stddef.h>

/* The cores that this process may run on. */
int system_cores(void);

/* Lets a new thread run on those cores, even if OpenMP has bound its maker to one of them. */
void system_unbind(pthread_t thread);

/* How many cores its container or job lets it keep busy; infinite if there is no such limit. */
double system_core_quota(void);

/* The bytes that this process shares with the others of its machine, container or job. */
double system_shared_memory(void);

/* Asks for huge pages behind a block. */
void system_use_huge_pages(void *block, size_t bytes);

#endif
