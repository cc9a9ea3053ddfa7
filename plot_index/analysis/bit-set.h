/* A set of small numbers that finds its least member quickly: a bit for each number, and a second level with
 * a bit for each word that is not 0. */
#pragma once

#include <glib.h>

typedef struct {
    guint64 *words, *used_words;
} RlsBitSet;

/* An empty set for the numbers below size. */
static inline RlsBitSet rls_bit_set_new(gsize size)
{
    return (RlsBitSet){g_new0(guint64, size / 64 + 1), g_new0(guint64, size / 4096 + 1)};
}

static inline void rls_bit_set_clear(RlsBitSet *self)
{
    g_free(self->words);
    g_free(self->used_words);
}

/* Adds the number, or removes it if it is a member. */
static inline void rls_bit_set_toggle(RlsBitSet *self, gsize number)
{
    gsize word = number / 64;
    gboolean was_used = self->words[word] != 0;
    self->words[word] ^= (guint64)1 << (number % 64);
    if (!was_used || !self->words[word])
        self->used_words[word / 64] ^= (guint64)1 << (word % 64);
}

/* The set must not be empty. */
static inline gsize rls_bit_set_get_least(const RlsBitSet *self)
{
    gsize group = 0;
    while (!self->used_words[group])
        group++;
    gsize word = 64 * group + __builtin_ctzll(self->used_words[group]);
    return 64 * word + __builtin_ctzll(self->words[word]);
}
