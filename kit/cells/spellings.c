/* Finds two classes, or two levels of a category, that are probably one name in two spellings. */
#include "cells/cells.h"
#include "cells/labels.h"

#include <utf8proc.h>

enum { LONGEST_NAME = 256, MOST_COMPARISONS = 1000000 };

toise_status fold_name(toise_context *context, const char *name, const char **folded)
{
    utf8proc_int32_t codes[LONGEST_NAME];
    const utf8proc_ssize_t count =
        utf8proc_decompose((const utf8proc_uint8_t *)name, 0, codes, LONGEST_NAME - 1,
                           UTF8PROC_NULLTERM | UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT |
                               UTF8PROC_CASEFOLD | UTF8PROC_IGNORE | UTF8PROC_LUMP);
    const bool is_unicode =
        count >= 0 && count < LONGEST_NAME && utf8proc_reencode(codes, count, 0) >= 0;
    TOISE_TRY(toise_sprintf(context, folded, "%s", is_unicode ? (const char *)codes : name));
    char *start = (char *)*folded;
    const char *at = start + strspn(start, " \t\"'#");
    char *out = start;
    for (; *at; at++) {
        const bool joins =
            strchr("-_", *at) && out > start && is_letter(out[-1]) && is_letter(at[1]);
        if (*at != ' ' || at[1] != ' ') {
            *out++ = (char)(joins ? ' ' : lower_case(*at));
        }
    }
    while (out > start && strchr(" \t\"'.,;:", out[-1])) {
        out--;
    }
    *out = '\0';
    return TOISE_OK;
}

/* Whether one letter was added, left out or changed, or two were swapped. Short names, digits and
 * last letters that stand alone tell real classes apart. */
static bool is_typo(const char *a, const char *b)
{
    size_t i = 0;
    while (a[i] && a[i] == b[i]) {
        i++;
    }
    if (strlen(b) < 5 || (a[i] && !is_letter(a[i])) || (b[i] && !is_letter(b[i])) ||
        (i > 0 && !is_letter(a[i - 1]) && (!a[i] || !is_letter(a[i + 1])))) {
        return false;
    }
    const bool both = a[i] && b[i];
    return (a[i] && strcmp(a + i + 1, b + i) == 0) || (b[i] && strcmp(a + i, b + i + 1) == 0) ||
           (both && strcmp(a + i + 1, b + i + 1) == 0) ||
           (both && a[i] == b[i + 1] && a[i + 1] == b[i] && strcmp(a + i + 2, b + i + 2) == 0);
}

/* A typo makes a class of a row or two, beside one that is ten times larger. */
static void find_typo(const toise_map *folded, const int64_t *sizes, int64_t pair[2])
{
    const int64_t count = toise_map_count(folded);
    for (int64_t a = 0, compared = 0; a < count && compared < MOST_COMPARISONS; a++) {
        for (int64_t b = 0; b < count && sizes[a] <= 2; b++, compared++) {
            if (sizes[b] >= 10 * sizes[a] &&
                is_typo(toise_map_key(folded, a), toise_map_key(folded, b))) {
                pair[0] = b;
                pair[1] = a;
                return;
            }
        }
    }
}

toise_status find_spellings(toise_context *context, const toise_list *names, const int64_t *sizes,
                            const char **doubt)
{
    toise_map *seen;
    TOISE_HOLD(context, seen, toise_map_new(context, &seen));
    int64_t pair[2] = {-1, -1};
    const char *difference = "case, punctuation or Unicode form";
    for (int64_t k = 0; k < toise_list_count(names) && pair[0] < 0; k++) {
        const char *folded;
        TOISE_TRY(fold_name(context, toise_list_get(names, k).string, &folded));
        pair[0] = toise_map_find(seen, folded);
        pair[1] = k;
        TOISE_TRY(toise_map_set(context, seen, folded, toise_boolean(true)));
    }
    if (pair[0] < 0 && sizes) {
        find_typo(seen, sizes, pair);
        difference = "one letter";
    }
    *doubt = NULL;
    return pair[0] < 0
               ? TOISE_OK
               : toise_sprintf(context, doubt, "%s and %s differ only in %s",
                               quote_text(toise_list_get(names, pair[0]).string).text,
                               quote_text(toise_list_get(names, pair[1]).string).text, difference);
}
