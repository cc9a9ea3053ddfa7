#include "plot_index/source/s3/block.h"

#include <string.h>

#include "plot_index/source/s3/request.h"

/* "bytes FIRST-LAST/SIZE" */
static gboolean parse_range(const char *text, gint64 *first, gint64 *last, gint64 *size)
{
    g_auto(GStrv) words = g_strsplit_set(text ? text : "", " -/", -1);
    return g_strv_length(words) == 4 &&
           g_ascii_string_to_signed(words[1], 10, 0, G_MAXINT64 - 1, first, NULL) &&
           g_ascii_string_to_signed(words[2], 10, *first, G_MAXINT64 - 1, last, NULL) &&
           g_ascii_string_to_signed(words[3], 10, *last + 1, G_MAXINT64, size, NULL);
}

/* A server may ignore the range and send it all, which will do if that is no more than was asked for. */
static gboolean find_size(const RlsS3Request *request, const RlsHttpResponse *response, gint64 *size)
{
    gint64 first = 0, last = 0;
    if (response->status == 200) {
        *size = (gint64)response->body->len;
        return request->offset == 0 && !response->fault && *size <= request->length;
    }
    return parse_range(response->range, &first, &last, size) && first == request->offset &&
           last + 1 == MIN(first + request->length, *size) && (gint64)response->body->len <= last + 1 - first;
}

static RlsS3Verdict judge(RlsS3Request *request, RlsHttpResponse *response, GError **error)
{
    RlsS3Block *self = request->data;
    gboolean beyond = response->status == 416; /* the object ends at or before the offset */
    gint64 size = request->offset;
    gboolean fits = beyond || find_size(request, response, &size);
    if ((self->etag && response->etag && !g_str_equal(self->etag, response->etag)) ||
        (fits && self->size > 0 && size != self->size)) {
        rls_fail(error, RLS_S3_REPLACED);
        return RLS_S3_FAILED;
    }
    self->size = fits ? size : self->size;
    if (beyond)
        return RLS_S3_DONE;
    if (response->transient && (!fits || response->body->len == 0))
        return rls_s3_judge_fault(response, error);
    if (!fits) {
        rls_fail(error, "the store did not send the bytes asked for; it, and any proxy, must support Range");
        return RLS_S3_FAILED;
    }
    gint64 got = (gint64)response->body->len,
           missing = MIN(request->length, self->size - request->offset) - got;
    if (missing > 0 && (got == 0 || !response->etag)) {
        rls_fail(error, "the answer was cut short");
        return RLS_S3_RETRY;
    }
    if (!self->etag)
        request->etag = self->etag = g_steal_pointer(&response->etag);
    if (self->bytes)
        g_string_append_len(self->bytes, response->body->str, got);
    else
        self->bytes = g_steal_pointer(&response->body);
    request->offset += got;
    request->length = missing;
    return missing > 0 ? RLS_S3_RESUME : RLS_S3_DONE;
}

gboolean rls_s3_block_fetch(RlsS3Block *self, const char *path, gint64 length, GError **error)
{
    RlsS3Request request = {
        path, .offset = self->offset, .length = length, .etag = self->etag, .judge = judge, .data = self};
    gboolean done = rls_s3_send(&request, error);
    if (!self->bytes)
        self->bytes = g_string_new(NULL);
    return done;
}

void rls_s3_block_clear(RlsS3Block *self)
{
    if (self->bytes)
        g_string_free(self->bytes, TRUE);
    g_free(self->etag);
    *self = (RlsS3Block){0};
}
