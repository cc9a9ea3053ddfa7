#include "plot_index/scan/skip.h"

/* In ASCII, each closing bracket comes two after its opening one. */
#define CLOSING(opening) ((char)((opening) + 2))

static inline char find_opening(RlsSkip *self, const char *text, const char *end)
{
    if (!self->opening && text < end)
        self->opening = *text;
    return self->opening;
}

const char *rls_skip_portable(RlsSkip *self, const char *text, const char *end)
{
    char opening = find_opening(self, text, end);
    for (const char *p = text; p < end;) {
        char c = *p++;
        if (self->escaped) {
            self->escaped = FALSE;
        } else if (c == '"') {
            self->in_string = !self->in_string;
        } else if (self->in_string) {
            self->escaped = c == '\\';
            self->torn = c == '\n';
            if (self->torn)
                return p;
        } else if (c == opening) {
            self->depth++;
        } else if (c == CLOSING(opening) && --self->depth == 0) {
            return p;
        }
    }
    return NULL;
}

#ifdef __x86_64__
#include <immintrin.h>

/* A bit for each of 64 bytes that equals c. */
RLS_VECTOR_CODE static inline guint64 match(__m256i low, __m256i high, char c)
{
    __m256i wanted = _mm256_set1_epi8(c);
    return (guint32)_mm256_movemask_epi8(_mm256_cmpeq_epi8(low, wanted)) |
           (guint64)(guint32)_mm256_movemask_epi8(_mm256_cmpeq_epi8(high, wanted)) << 32;
}

RLS_VECTOR_CODE static const char *skip_avx2(RlsSkip *self, const char *p, const char *end)
{
    char kind = find_opening(self, p, end);
    for (; end - p >= 64; p += 64) {
        __m256i low = _mm256_loadu_si256((const __m256i *)p),
                high = _mm256_loadu_si256((const __m256i *)p + 1);
        /* Carry-less multiplication by all ones is a running XOR, which marks what lies between quotes. */
        __m128i quotes = _mm_cvtsi64_si128((gint64)match(low, high, '"'));
        guint64 quoted = _mm_cvtsi128_si64(_mm_clmulepi64_si128(quotes, _mm_set1_epi8(-1), 0));
        quoted ^= self->in_string ? G_MAXUINT64 : 0;
        if (G_UNLIKELY(self->escaped || (quoted & (match(low, high, '\\') | match(low, high, '\n'))))) {
            const char *found = rls_skip_portable(self, p, p + 64);
            if (found)
                return found;
            continue;
        }
        guint64 opening = match(low, high, kind);
        for (guint64 brackets = (opening | match(low, high, CLOSING(kind))) & ~quoted; brackets;
             brackets &= brackets - 1) {
            guint at = __builtin_ctzll(brackets);
            self->depth += 2 * (opening >> at & 1) - 1;
            if (self->depth == 0) {
                self->in_string = FALSE;
                return p + at + 1;
            }
        }
        self->in_string = (gboolean)(quoted >> 63);
    }
    return rls_skip_portable(self, p, end);
}
#endif

RlsSkipFunc rls_skip_choose(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("pclmul") && __builtin_cpu_supports("bmi"))
        return skip_avx2;
#endif
    return rls_skip_portable;
}
