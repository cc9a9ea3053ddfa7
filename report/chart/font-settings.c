#include "report/chart/font-settings.h"

#include <fontconfig/fontconfig.h>
#include <stdlib.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>

/* fontconfig links its patterns by offsets, which LeakSanitizer cannot follow. */
const char *__lsan_default_suppressions(void)
{
    return "leak:libfontconfig.so";
}

const char *__lsan_default_options(void)
{
    return "print_suppressions=0";
}
#endif

/* For a machine without fontconfig's own package, as where the library came in the wheel. */
static const char default_settings[] =
    "<fontconfig><dir>/usr/share/fonts</dir><dir>/usr/local/share/fonts</dir><dir prefix='xdg'>fonts</dir>"
    "<dir>~/.fonts</dir><cachedir prefix='xdg'>fontconfig</cachedir></fontconfig>";

/* The same as fontconfig's own start, which would also parse every rule file that is available but not
 * enabled. */
static gpointer load_settings(G_GNUC_UNUSED gpointer unused)
{
    FcConfig *config = FcConfigCreate();
    FcChar8 *file = FcConfigGetFilename(config, NULL);
    FcBool loaded = file ? FcConfigParseAndLoad(config, NULL, FcFalse)
                         : FcConfigParseAndLoadFromMemory(config, (const FcChar8 *)default_settings, FcTrue);
    if (loaded && FcConfigBuildFonts(config))
        FcConfigSetCurrent(config);
    FcStrFree(file);
    FcConfigDestroy(config);
    return NULL;
}

static gpointer load_once(G_GNUC_UNUSED gpointer unused)
{
    static GOnce once = G_ONCE_INIT;
    return g_once(&once, load_settings, NULL);
}

void rls_font_settings_load(void)
{
    load_once(NULL);
}

/* The thread that loads ahead, and the function that it is to run next. */
static struct {
    GThread *thread;
    GAsyncQueue *next;
    GThreadFunc function;
} ahead;

static gpointer load_and_go_on(G_GNUC_UNUSED gpointer unused)
{
    rls_font_settings_load();
    gpointer data = g_async_queue_pop(ahead.next);
    return ahead.function(data);
}

void rls_font_settings_load_ahead(void)
{
    /* The process waits before it ends, since fontconfig may be writing its cache. */
    if (atexit(rls_font_settings_load) != 0)
        return;
    ahead.next = g_async_queue_new();
    ahead.thread = g_thread_new("fonts", load_and_go_on, NULL);
}

GThread *rls_font_settings_run_in_thread(GThreadFunc function, gpointer data)
{
    if (!ahead.thread)
        return g_thread_new("fonts", function, data);
    ahead.function = function;
    g_async_queue_push(ahead.next, data);
    return g_steal_pointer(&ahead.thread);
}

void rls_font_settings_join(void)
{
    if (ahead.thread)
        g_thread_join(rls_font_settings_run_in_thread(load_once, &ahead));
}
