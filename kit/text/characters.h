/* A text's characters, in a form where those that mean the same are equal. */
#ifndef TEXT_CHARACTERS_H
#define TEXT_CHARACTERS_H

#include <toise/texts.h>

typedef enum {
    CHARACTER_SPACE,       /* Or a control character. */
    CHARACTER_LETTER,      /* Or a digit, or an accent. */
    CHARACTER_UNSPACED,    /* An emoji, or a letter of a script that has no spaces between words. */
    CHARACTER_PUNCTUATION, /* Or any other sign. */
} character_class;

/* The code points of a text in Unicode's NFKC_Casefold, in scratch, and a space after them. A byte
 * that is not valid UTF-8 is read as Latin-1. */
toise_status characters_read(toise_context *context, toise_text text, int32_t **characters,
                             int64_t *count);

character_class class_beyond_ascii(int32_t character);

/* For a character that characters_read gave, so never a capital. */
static inline character_class class_of(int32_t character)
{
    if (character > 127) {
        return class_beyond_ascii(character);
    }
    if ((character >= 'a' && character <= 'z') || (character >= '0' && character <= '9')) {
        return CHARACTER_LETTER;
    }
    return character <= ' ' ? CHARACTER_SPACE : CHARACTER_PUNCTUATION;
}

#endif
