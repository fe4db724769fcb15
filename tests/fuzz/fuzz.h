/* What the fuzzing targets share. Each runs under libFuzzer (scripts/fuzz), or with replay.c. */
#ifndef FUZZ_H
#define FUZZ_H

#include <toise/toise.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* It has one thread, 64 MB and every plugin open. */
extern toise_context *context;

/* Ends the process with the promise and the context's last message, unless the promise is kept. */
void require(bool kept, const char *promise);

/* The path of a file in TMPDIR, in scratch. */
const char *temporary(const char *name);

/* Calls `use` on a file of these bytes, and then rewinds scratch. An archive is
 * tried again with its sizes and checksums mended, which no mutation would guess. */
void try_file(const uint8_t *bytes, size_t size, toise_status (*use)(const char *path));

#endif
