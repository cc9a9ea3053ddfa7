#include "capture/recorder/libraries.h"

#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "capture/recorder/labels.h"
#include "rlscope.h"

#define MAX_LIBRARIES 8192
#define MAX_CLAIMS 8

typedef struct {
    size_t count;
    RlsLibrary libraries[MAX_LIBRARIES]; /* by address */
} Table;

typedef struct Pattern Pattern;
struct Pattern {
    Pattern *earlier;
    uint32_t label;
    char text[];
};

uint32_t rls_libraries_python, rls_libraries_native;

/* A handler that still reads a table two refreshes later gets a wrong category, and no worse. */
static Table tables[2];
static _Atomic(const Table *) current = tables;
static Pattern *patterns;
static struct {
    uintptr_t address;
    uint32_t label;
} claims[MAX_CLAIMS];
static size_t claim_count;
static bool outdated = true;

/* How file names begin. */
static const char *const runtimes[] = {"libc.",       "libc-",   "libm.",     "libm-",       "libmvec",
                                       "libpthread",  "libdl",   "librt.",    "ld-",         "libgcc_s",
                                       "libstdc++",   "libc++",  "libatomic", "libjemalloc", "libtcmalloc",
                                       "libmimalloc", "libasan", "libubsan",  "librlscope.", "libprotobuf-c",
                                       "[vdso]",      NULL};
static const char *const maths[] = {"libm.", "libm-", "libmvec", NULL};
static const char *const pools[] = {"libgomp",     "libiomp",     "libomp",       "libtbb",
                                    "libmkl",      "libopenblas", "libblas",      "libcblas",
                                    "liblapack",   "libblis",     "libflexiblas", "libscipy_openblas",
                                    "libgfortran", NULL};
static const char *const drivers[] = {"libcuda.", "libcudart", "libamdhip64", NULL};

static bool begins_with_any(const char *name, const char *const *beginnings)
{
    for (; *beginnings; beginnings++)
        if (strncmp(name, *beginnings, strlen(*beginnings)) == 0)
            return true;
    return false;
}

static uint32_t find_given_label(const RlsLibrary *library, const char *path, const char *name)
{
    for (size_t i = 0; i < claim_count; i++)
        if (claims[i].address >= library->start && claims[i].address < library->end)
            return claims[i].label;
    /* Frameworks ship the CUDA runtime in their own folders. */
    if (begins_with_any(name, drivers))
        return rls_label_intern(RLS_CALL, RLSCOPE_CUDA, "")->id;
    for (const Pattern *pattern = patterns; pattern && *path == '/'; pattern = pattern->earlier)
        if (fnmatch(pattern->text, path, 0) == 0)
            return pattern->label;
    return strstr(path, "/lib-dynload/") ? rls_libraries_python : RLS_NO_LABEL;
}

static void classify(RlsLibrary *library, const char *path)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    uint32_t given = find_given_label(library, path, name);
    library->label = given ? given : rls_libraries_native;
    library->spins = begins_with_any(name, pools);
    library->is_libm = begins_with_any(name, maths);
    /* A wheel's private libraries lie in PACKAGE.libs, and work for nobody else. */
    bool shared = !given && !strstr(path, ".libs/");
    if (!given && begins_with_any(name, runtimes))
        library->kind = RLS_LIBRARY_RUNTIME;
    else if (shared && (library->spins || !library->inode))
        library->kind = RLS_LIBRARY_KERNELS;
    else
        library->kind = RLS_LIBRARY_OWNED;
}

/* Returns the path, or NULL if the line is not of an executable mapping. */
static const char *parse_mapping(char *line, RlsLibrary *library)
{
    const char *permissions = strchr(line, ' ');
    int path_at = 0;
    if (!permissions || strnlen(permissions, 4) < 4 || permissions[3] != 'x' ||
        sscanf(line, "%" SCNxPTR "-%" SCNxPTR " %*s %*s %*s %" SCNu64 " %n", &library->start, &library->end,
               &library->inode, &path_at) < 3)
        return NULL;
    line[strcspn(line, "\n")] = '\0';
    return line + path_at;
}

void rls_libraries_refresh(void)
{
    rls_libraries_python = rls_label_intern(RLS_CALL, RLSCOPE_PYTHON, "")->id;
    rls_libraries_native = rls_label_intern(RLS_CALL, RLSCOPE_NATIVE, "")->id;
    FILE *maps = fopen("/proc/thread-self/maps", "re");
    if (!maps)
        return;
    Table *next = current == tables ? &tables[1] : tables;
    size_t count = 0, room = 0;
    char *line = NULL;
    while (count < MAX_LIBRARIES && getline(&line, &room, maps) > 0) {
        RlsLibrary library = {0};
        const char *path = parse_mapping(line, &library);
        if (!path)
            continue;
        const RlsLibrary *known = outdated ? NULL : rls_libraries_find(library.start);
        if (known && known->start == library.start && known->end == library.end &&
            known->inode == library.inode)
            library = *known;
        else
            classify(&library, path);
        next->libraries[count++] = library;
    }
    free(line);
    fclose(maps);
    next->count = count;
    current = next;
    outdated = false;
}

const RlsLibrary *rls_libraries_find(uintptr_t address)
{
    const Table *table = atomic_load_explicit(&current, memory_order_acquire);
    size_t low = 0, high = table->count;
    if (!high || address < table->libraries[0].start)
        return NULL;
    while (low < high) {
        size_t middle = (low + high) / 2;
        const RlsLibrary *library = &table->libraries[middle];
        if (address < library->start)
            high = middle;
        else if (address >= library->end)
            low = middle + 1;
        else
            return library;
    }
    return NULL;
}

bool rls_libraries_are_outdated(void)
{
    return outdated;
}

int rls_libraries_add_pattern(const char *text, uint32_t label)
{
    size_t size = strlen(text) + 1;
    Pattern *pattern = malloc(sizeof *pattern + size);
    if (!pattern)
        return ENOMEM;
    *pattern = (Pattern){patterns, label};
    memcpy(pattern->text, text, size);
    patterns = pattern;
    outdated = true;
    return 0;
}

void rls_libraries_claim(uintptr_t address, uint32_t label)
{
    if (claim_count == MAX_CLAIMS)
        return;
    claims[claim_count].address = address;
    claims[claim_count++].label = label;
    outdated = true;
    /* Until the writer's next look, the interpreter's own code would count as Native. */
    rls_libraries_refresh();
}

uint32_t rls_libraries_categorise(uintptr_t address)
{
    if (outdated || !rls_libraries_find(address))
        rls_libraries_refresh();
    const RlsLibrary *library = rls_libraries_find(address);
    return library ? library->label : rls_libraries_native;
}
