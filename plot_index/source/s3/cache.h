/* Keeps the first block of each S3 object, so that recognising an object and then reading it costs one
 * request for that block. Also keeps the errors of transfers. Nothing is kept outside rls_s3_cache_begin()
 * and rls_s3_cache_end(), which do not nest. Any thread may call the other functions, with any path. */
#pragma once

#include "plot_index/source/s3/block.h"

void rls_s3_cache_begin(void);
void rls_s3_cache_end(void);

void rls_s3_cache_keep_block(const char *path, const RlsS3Block *block);
/* Fills an empty block with a copy, if there is one. */
gboolean rls_s3_cache_find_block(const char *path, RlsS3Block *block);
/* Drops the block of an object that will not be opened again. */
void rls_s3_cache_release(const char *path);

void rls_s3_cache_keep_fault(const char *path, const GError *fault);
/* Fails if a transfer of the object broke off for good. A reader cannot tell that from a damaged file. */
gboolean rls_s3_cache_check_transfer(const char *path, GError **error);
