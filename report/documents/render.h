/* The renderers. Each file appears whole or not at all, and the same document gives the same bytes. */
#pragma once

#include "report/documents/document.h"

/* These two write to standard output. */
void rls_document_print_terminal(const RlsDocument *self);
void rls_document_print_markdown(const RlsDocument *self);

/* templates is a page, a folder whose files replace the built-in ones, or NULL. */
gboolean rls_document_save_html(const RlsDocument *self, const char *templates, const char *path,
                                GError **error);
gboolean rls_document_save_pdf(const RlsDocument *self, const char *path, GError **error);
/* Adds a section to the document if its tables pass one of Excel's limits. */
gboolean rls_document_save_xlsx(RlsDocument *self, const char *path, GError **error);
