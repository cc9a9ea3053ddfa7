#include "capture/python/progress.h"

#define MAX_WORDS_SIZE 256

/* The first row that matches applies. A phrase is whole words, with a space on both sides. */
static const struct {
    unsigned meaning;
    const char *phrases[12];
} rows[] = {
    {0, {" evaluate actions ", " evaluate function "}},
    /* A whole program, which does both. */
    {RLS_NAMED_TRAINING,
     {" train eval ", " train and ", " training and ", " train evaluate ", " train test "}},
    {RLS_NAMED_EVALUATION,
     {" eval ", " evaluate ", " evaluating ", " evaluation ", " validate ", " validating ", " validation ",
      " val step "}},
    {RLS_NAMED_TEST, {" test ", " testing "}},
    {RLS_NAMED_TRAINING | RLS_NAMED_UPDATE, {" train ", " training ", " learn "}},
    {RLS_NAMED_UPDATE, {" update ", " optimize ", " optimise ", " optimizer ", " backward "}},
};

static bool is_lower(char letter)
{
    return letter >= 'a' && letter <= 'z';
}

static bool is_upper(char letter)
{
    return letter >= 'A' && letter <= 'Z';
}

/* "runHTTPEval_2" gives " run http eval ". */
static void split_words(const char *name, char words[MAX_WORDS_SIZE])
{
    char *end = words;
    for (const char *at = name; *at && end < words + MAX_WORDS_SIZE - 4; at++) {
        if (!is_lower(*at) && !is_upper(*at))
            continue;
        if (at == name || !(is_lower(at[-1]) || is_upper(at[-1])) ||
            (is_upper(*at) && (is_lower(at[-1]) || is_lower(at[1]))))
            *end++ = ' ';
        *end++ = (char)(is_upper(*at) ? *at - 'A' + 'a' : *at);
    }
    end[0] = ' ';
    end[1] = '\0';
}

unsigned rls_name_read_words(const char *name)
{
    char words[MAX_WORDS_SIZE];
    split_words(name, words);
    for (size_t row = 0; row < sizeof rows / sizeof *rows; row++)
        for (const char *const *phrase = rows[row].phrases; *phrase; phrase++)
            if (strstr(words, *phrase))
                return rows[row].meaning;
    return 0;
}
