#include "text/characters.h"

#include <utf8proc.h>

enum {
    FOLDING =
        UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE,
    /* The most code points that one byte becomes: U+FDFA has three bytes, and decomposes to 18. */
    MOST_GROWTH = 6,
    /* Unicode's limit for accents on one letter (UAX 15, "Stream-Safe Text Format"). Sorting no
     * further keeps the time linear, which it is not in utf8proc_decompose. */
    MOST_ACCENTS = 30,
};

/* The scripts that have no spaces between words. */
static const struct {
    int32_t first;
    int32_t last;
} unspaced[] = {
    {0x0E00, 0x109F},   /* Thai, Lao, Tibetan and Myanmar */
    {0x1780, 0x17FF},   /* Khmer */
    {0x3005, 0x9FFF},   /* Kana and Chinese characters */
    {0x20000, 0x3FFFF}, /* Rare Chinese characters */
};

character_class class_beyond_ascii(int32_t character)
{
    const utf8proc_category_t category = utf8proc_category(character);
    if (category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_CC) {
        return CHARACTER_SPACE;
    }
    if (category == UTF8PROC_CATEGORY_SO) {
        return CHARACTER_UNSPACED;
    }
    if (category >= UTF8PROC_CATEGORY_PC && category <= UTF8PROC_CATEGORY_SK) {
        return CHARACTER_PUNCTUATION;
    }
    for (size_t i = 0; i < sizeof unspaced / sizeof unspaced[0]; i++) {
        if (character >= unspaced[i].first && character <= unspaced[i].last) {
            return CHARACTER_UNSPACED;
        }
    }
    return CHARACTER_LETTER;
}

static bool is_ascii(toise_text text)
{
    unsigned char bits = 0;
    for (int64_t i = 0; i < text.length; i++) {
        bits |= (unsigned char)text.bytes[i];
    }
    return bits < 128;
}

static int64_t fold_ascii(toise_text text, int32_t *characters)
{
    for (int64_t i = 0; i < text.length; i++) {
        const int32_t byte = (unsigned char)text.bytes[i];
        characters[i] = byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte;
    }
    return text.length;
}

static int accent_rank(int32_t character)
{
    return utf8proc_get_property(character)->combining_class;
}

/* Puts the accents of each letter in their canonical order, by insertion. */
static void sort_accents(int64_t count, int32_t *characters)
{
    for (int64_t i = 1; i < count; i++) {
        const int32_t accent = characters[i];
        const int rank = accent_rank(accent);
        int64_t at = i;
        while (rank > 0 && at > 0 && i - at < MOST_ACCENTS &&
               accent_rank(characters[at - 1]) > rank) {
            characters[at] = characters[at - 1];
            at--;
        }
        characters[at] = accent;
    }
}

static int64_t fold_unicode(toise_text text, int64_t room, int32_t *characters)
{
    const utf8proc_uint8_t *bytes = (const utf8proc_uint8_t *)text.bytes;
    int64_t count = 0;
    for (int64_t at = 0; at < text.length;) {
        int32_t character = 0;
        const int64_t used = utf8proc_iterate(bytes + at, text.length - at, &character);
        if (used <= 0) {
            character = bytes[at];
        }
        at += used > 0 ? used : 1;
        const int64_t made = utf8proc_decompose_char(character, characters + count, room - count,
                                                     (utf8proc_option_t)FOLDING, NULL);
        if (made > 0 && made <= room - count) {
            count += made;
        }
    }
    sort_accents(count, characters);
    return utf8proc_normalize_utf32(characters, count, (utf8proc_option_t)FOLDING);
}

toise_status characters_read(toise_context *context, toise_text text, int32_t **characters,
                             int64_t *count)
{
    const bool ascii = is_ascii(text);
    const int64_t room = ascii ? text.length : MOST_GROWTH * text.length;
    int32_t *folded = toise_scratch_raw(context, room + 1, sizeof *folded);
    if (!folded) {
        return TOISE_NO_MEMORY;
    }
    const int64_t length = ascii ? fold_ascii(text, folded) : fold_unicode(text, room, folded);
    folded[length] = ' ';
    *characters = folded;
    *count = length + 1;
    return TOISE_OK;
}
