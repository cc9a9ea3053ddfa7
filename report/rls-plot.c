/* rls-plot: draws figures, and saves their numbers beside them.
 *
 * Loading the forty libraries behind cairo and Pango takes a fifth of a figure's time, and so does reading
 * the system's font settings. To do both at once, this program needs few libraries, and the rest of the
 * command is a module that it loads. */
#include <dlfcn.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/message.h"
#include "report/chart/font-settings.h"
#include "report/plot/plotter.h"

/* From the program's folder, both as built and as installed. */
#define MODULE "../lib/rls/plot.so"
/* As when the system cannot load a library. */
#define EXIT_CANNOT_LOAD 127
#define HUGE_PAGE_BYTES (2 << 20)

static char *dup_module_path(void)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *bin = g_path_get_dirname(self ? self : "");
    return g_canonicalize_filename(MODULE, g_path_is_absolute(bin) ? bin : NULL);
}

/* A small figure's heap fits in one huge page, which spares a third of the page faults. The result fills the
 * heap up to that page, and is never touched. With another allocator or no huge pages, nothing is gained or
 * lost. */
static void *start_heap_at_huge_page(void)
{
    mallopt(M_MMAP_THRESHOLD, 4 * HUGE_PAGE_BYTES);
    mallopt(M_TRIM_THRESHOLD, 8 * HUGE_PAGE_BYTES);
    char *filler = g_malloc_n(2, HUGE_PAGE_BYTES);
    gsize size = HUGE_PAGE_BYTES - GPOINTER_TO_SIZE(filler) % HUGE_PAGE_BYTES;
    madvise(filler + size, HUGE_PAGE_BYTES, MADV_HUGEPAGE);
    return g_realloc(filler, size);
}

int main(int argc, char **argv)
{
    /* Each growth of the font thread's heap would hold up the loading of libraries, as both change mappings.
     */
    mallopt(M_TOP_PAD, HUGE_PAGE_BYTES);
    if (argc > 1 && argv[1][0] != '-') /* --help and --version need no fonts */
        rls_font_settings_load_ahead();
    G_GNUC_UNUSED g_autofree void *filler = start_heap_at_huge_page();
    g_autofree char *path = dup_module_path();
    void *module = dlopen(path, RTLD_LAZY);
    __typeof__(rls_plotter_run) *run = module ? dlsym(module, "rls_plotter_run") : NULL;
    if (run)
        return run(argv);
    GError *error = NULL;
    rls_fail(&error, "cannot load the code that draws: %s", dlerror());
    /* The font thread, or freeing the error, could yet run out of memory and add a second message. */
    rls_font_settings_join();
    g_set_prgname("rls-plot");
    rls_complain(error);
    _exit(EXIT_CANNOT_LOAD);
}
