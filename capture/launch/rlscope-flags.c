#include "capture/launch/rlscope-flags.h"

static struct {
    char *config, *verbosity;
    gboolean no_calibrate, re_calibrate, re_plot, parallel_runs, gpu_hw, omits_cuda, ignored;
} given;

/* RL-Scope's last four configs record parts of CUDA and nothing of Python. Nearest is the cheap mode. */
static const struct {
    const char *config, *mode;
} modes_of_configs[] = {
    {"full", "trace"},
    {"time-breakdown", "trace"},
    {"gpu-hw", "trace"},
    {"uninstrumented", "off"},
    {"interception", "sample"},
    {"gpu-activities", "sample"},
    {"no-gpu-activities", "sample"},
    {"gpu-activities-api-time", "sample"},
};

/* clang-format off */
#define VALUE(name, type, place) {name, 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_##type, place}
#define SWITCH(name, place) VALUE(name, NONE, place)
/* clang-format on */

GOptionEntry *rls_rlscope_flags_new_options(RlsPlan *plan)
{
    const GOptionEntry options[] = {
        VALUE("rlscope-directory", FILENAME, &plan->output),
        VALUE("rlscope-repetitions", INT, &plan->repetitions),
        VALUE("gpus", FILENAME, &plan->gpus),
        VALUE("config", FILENAME, &given.config),
        VALUE("verbosity", FILENAME, &given.verbosity),
        SWITCH("no-calibrate", &given.no_calibrate),
        SWITCH("re-calibrate", &given.re_calibrate),
        SWITCH("re-plot", &given.re_plot),
        SWITCH("parallel-runs", &given.parallel_runs),
        SWITCH("gpu-hw", &given.gpu_hw),
        SWITCH("no-cuda-api-calls", &given.omits_cuda),
        SWITCH("no-cuda-api-events", &given.omits_cuda),
        SWITCH("no-cuda-activities", &given.omits_cuda),
        /* These ask for what happens anyway. */
        SWITCH("cuda-api-calls", &given.ignored),
        SWITCH("cuda-api-events", &given.ignored),
        SWITCH("cuda-activities", &given.ignored),
        SWITCH("no-gpu-hw", &given.ignored),
        SWITCH("no-parallel-runs", &given.ignored),
        SWITCH("trace-at-start", &given.ignored),
        {NULL},
    };
    return g_memdup2(options, sizeof options);
}

static RlsExit apply_config(char **modes)
{
    if (*modes)
        return rls_complain_usage("--config is RL-Scope's way to say --mode; choose one");
    g_autoptr(GString) known = g_string_new(NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(modes_of_configs); i++) {
        if (g_ascii_strcasecmp(g_strdelimit(given.config, "_", '-'), modes_of_configs[i].config) == 0)
            *modes = g_strdup(modes_of_configs[i].mode);
        g_string_append_printf(known, "%s%s", i ? ", " : "", modes_of_configs[i].config);
    }
    if (!*modes)
        return rls_complain_usage("--config: there is no config '%s'; choose from %s", given.config,
                                  known->str);
    if (g_str_equal(*modes, "sample"))
        rls_warn("--config %s has no counterpart here; running mode sample", given.config);
    given.gpu_hw |= g_ascii_strcasecmp(given.config, "gpu-hw") == 0;
    return RLS_EXIT_OK;
}

RlsExit rls_rlscope_flags_apply(RlsPlan *plan, char **modes)
{
    static const char *const verbosities[] = {"progress", "commands", "output", NULL};
    if (given.verbosity && !g_strv_contains(verbosities, given.verbosity))
        return rls_complain_usage("--verbosity takes progress, commands or output, not '%s'",
                                  given.verbosity);
    RlsExit status = given.config ? apply_config(modes) : RLS_EXIT_OK;
    if (status)
        return status;
    if (given.no_calibrate && !*modes)
        *modes = g_strdup("trace");
    plan->calibrate = (plan->calibrate || given.re_calibrate) && !given.no_calibrate;
    plan->resume |= (given.re_calibrate || given.re_plot) && !plan->replace;
    if (given.gpu_hw)
        rls_warn("GPU hardware counters (--gpu-hw) are not supported; recording without them");
    if (given.parallel_runs)
        rls_warn("--parallel-runs has no effect: runs take turns, as they would slow each other");
    if (given.omits_cuda)
        rls_warn("the --no-cuda-... flags have no effect: use --no-gpu to leave CUDA out");
    return RLS_EXIT_OK;
}
