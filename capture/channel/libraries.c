#include "capture/channel/libraries.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "capture/channel/vocabulary.h"

#define MAX_LIBRARIES 65536

/* How file names begin. */
static const char *const runtimes[] = {
    "libc.",       "libc-",       "libm.",    "libm-",     "libmvec",    "libpthread", "libdl",
    "librt.",      "ld-",         "libgcc_s", "libstdc++", "libc++",     "libatomic",  "libjemalloc",
    "libtcmalloc", "libmimalloc", "libasan",  "libubsan",  "librlscope", "[vdso]",     NULL};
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

static uint32_t find_given_label(const RlsLibraries *self, const RlsLibrary *library, const char *name)
{
    uint32_t label = strstr(library->path, "/lib-dynload/") ? RLS_PYTHON_LABEL : RLS_NO_LABEL;
    for (const RlsLibraryRule *rule = self->rules; rule; rule = rule->next) {
        if (rule->address && rule->address >= library->start && rule->address < library->end)
            return rule->label;
        if (!rule->address && *library->path == '/' && fnmatch(rule->pattern, library->path, 0) == 0)
            label = rule->label;
    }
    /* Frameworks ship the CUDA runtime in their own folders. */
    return begins_with_any(name, drivers) ? RLS_CUDA_LABEL : label;
}

static void classify(const RlsLibraries *self, RlsLibrary *library)
{
    const char *slash = strrchr(library->path, '/'), *name = slash ? slash + 1 : library->path;
    uint32_t given = find_given_label(self, library, name);
    library->label = given ? given : RLS_NATIVE_LABEL;
    library->spins = begins_with_any(name, pools);
    /* A wheel's private libraries lie in PACKAGE.libs, and work for nobody else. */
    bool shared = !given && !strstr(library->path, ".libs/");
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
        sscanf(line, "%" SCNx64 "-%" SCNx64 " %*s %" SCNx64 " %*s %" SCNu64 " %n", &library->start,
               &library->end, &library->offset, &library->inode, &path_at) < 4)
        return NULL;
    line[path_at + strcspn(line + path_at, "\n")] = '\0';
    return line + path_at;
}

static void free_libraries(RlsLibrary *libraries, size_t count)
{
    for (size_t i = 0; i < count; i++)
        free(libraries[i].path);
    free(libraries);
}

void rls_libraries_clear(RlsLibraries *self)
{
    free_libraries(self->libraries, self->count);
    for (RlsLibraryRule *rule = self->rules, *next; rule; rule = next) {
        next = rule->next;
        free(rule);
    }
    *self = (RlsLibraries){0};
}

const RlsLibraryRule *rls_libraries_add_rule(RlsLibraries *self, uint32_t label, uint64_t address,
                                             const char *pattern)
{
    size_t size = strlen(pattern) + 1;
    RlsLibraryRule *rule = malloc(sizeof *rule + size);
    if (!rule)
        return NULL;
    *rule = (RlsLibraryRule){NULL, label, address};
    memcpy(rule->pattern, pattern, size);
    *(self->rules ? &self->last_rule->next : &self->rules) = rule;
    self->has_new_rules = true;
    return self->last_rule = rule;
}

/* Matching patterns is slow, so a mapping that is known keeps what it had. */
static void describe(const RlsLibraries *self, RlsLibrary *library)
{
    const RlsLibrary *known = self->has_new_rules ? NULL : rls_libraries_find(self, library->start);
    if (!known || known->start != library->start || known->end != library->end ||
        known->inode != library->inode) {
        classify(self, library);
        return;
    }
    library->label = known->label;
    library->kind = known->kind;
    library->spins = known->spins;
}

void rls_libraries_read(RlsLibraries *self, FILE *maps)
{
    RlsLibrary *found = NULL;
    size_t count = 0, room = 0, line_room = 0;
    char *line = NULL;
    while (count < MAX_LIBRARIES && getline(&line, &line_room, maps) > 0) {
        RlsLibrary library = {0};
        const char *path = parse_mapping(line, &library);
        if (!path)
            continue;
        if (count == room) {
            RlsLibrary *grown = reallocarray(found, room = 2 * room + 64, sizeof *found);
            if (!grown)
                break;
            found = grown;
        }
        library.path = strdup(path);
        if (!library.path)
            break;
        describe(self, &library);
        found[count++] = library;
    }
    free(line);
    if (count) {
        free_libraries(self->libraries, self->count);
        self->libraries = found;
        self->count = count;
    } else {
        free(found);
        for (size_t i = 0; i < self->count && self->has_new_rules; i++)
            classify(self, &self->libraries[i]);
    }
    self->has_new_rules = false;
}

const RlsLibrary *rls_libraries_find_below(const RlsLibraries *self, uint64_t address)
{
    size_t low = 0, high = self->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (address < self->libraries[middle].start)
            high = middle;
        else
            low = middle + 1;
    }
    return low ? &self->libraries[low - 1] : NULL;
}

const RlsLibrary *rls_libraries_find(const RlsLibraries *self, uint64_t address)
{
    const RlsLibrary *library = rls_libraries_find_below(self, address);
    return library && address < library->end ? library : NULL;
}
