#include "plot_index/model/frame-names.h"

#include <string.h>

#include "common/source-files.h"

static gboolean is_typed_in(const char *file)
{
    return g_str_has_prefix(file, "<ipython-input-") || g_str_has_prefix(file, "<python-input-");
}

const char *rls_frame_get_origin(const RlsStackFrame *self, const char *main_file)
{
    if (self->kind != RLS_CODE_PYTHON)
        return self->kind == RLS_CODE_SOURCE   ? RLS_OWN_CODE
               : self->kind == RLS_CODE_NATIVE ? RLS_NATIVE_CODE
                                               : RLS_REMARK;
    if (!self->file)
        return RLS_LIBRARY_CODE;
    if (g_strcmp0(self->file, main_file) == 0 || is_typed_in(self->file))
        return RLS_OWN_CODE;
    return self->is_library || rls_source_is_library(self->file) ? RLS_LIBRARY_CODE : RLS_OWN_CODE;
}

static const char *after_last(const char *text, char separator)
{
    const char *last = strrchr(text, separator);
    return last ? last + 1 : text;
}

const char *rls_frame_print(const RlsStackFrame *self, guint32 line, RlsSummary *summary)
{
    const char *file = self->file && self->kind == RLS_CODE_NATIVE ? after_last(self->file, '/') : self->file;
    if (!self->function || !file)
        return rls_summary_text(summary, self->function ? self->function : file ? file : "(unknown code)");
    return line ? rls_summary_printf(summary, "%.1024s (%.1024s:%u)", self->function, file, line)
                : rls_summary_printf(summary, "%.1024s (%.1024s)", self->function, file);
}

/* The part of a library's path that lies below the folder from which Python imports it. */
static const char *find_import_path(const char *file)
{
    const char *packages = g_strrstr(file, "-packages/"), *standard = g_strrstr(file, "/python3");
    if (packages)
        return packages + strlen("-packages/");
    if (standard && strchr(standard + 1, '/'))
        return strchr(standard + 1, '/') + 1;
    return *file == '/' ? after_last(file, '/') : file;
}

/* The public part of a file's module: "numpy" for numpy/_core/numeric.py, "os" for <frozen os>. A class's
 * name says enough after the package's alone. NULL if the file is no module. */
static char *dup_module(const char *file, gboolean is_of_class)
{
    gboolean is_frozen = g_str_has_prefix(file, "<frozen ");
    if (!is_frozen && !g_str_has_suffix(file, ".py"))
        return NULL;
    const char *path = is_frozen ? file + strlen("<frozen ") : find_import_path(file);
    const char *private = strstr(path, "/_");
    gsize size = strcspn(path, is_of_class ? "/.>" : ".>");
    return g_strdelimit(g_strndup(path, private ? MIN(size, (gsize)(private - path)) : size), "/", '.');
}

const char *rls_frame_name(const RlsStackFrame *self, const char *origin, RlsSummary *summary)
{
    if (!self->function)
        return rls_frame_print(self, 0, summary);
    g_autofree char *module = self->file && g_str_equal(origin, RLS_LIBRARY_CODE)
                                  ? dup_module(self->file, strchr(self->function, '.') != NULL)
                                  : NULL;
    return module && *module ? rls_summary_printf(summary, "%.256s.%.1024s", module, self->function)
                             : self->function;
}

gboolean rls_frame_is_plumbing(const RlsStackFrame *self)
{
    if (self->kind != RLS_CODE_PYTHON || !self->function)
        return FALSE;
    const char *dot = strrchr(self->function, '.'), *name = dot ? dot + 1 : self->function;
    gboolean is_special = g_str_has_prefix(name, "__") && g_str_has_suffix(name, "__");
    return (*name == '_' && !is_special) || *name == '<' || strstr(self->function, "<locals>") ||
           g_str_has_prefix(name, "wrap") || g_str_has_prefix(name, "decorate") || g_str_equal(name, "inner");
}
