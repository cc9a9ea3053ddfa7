/* A few sentences on what limits each workload, ranked by what fixing it could gain. docs/findings.md lists
 * the rules. */
#include <math.h>

#include "common/format.h"
#include "report/tables/dataset-private.h"
#include "report/tables/evidence-private.h"

enum {
    MOST_FINDINGS = 4,
    NAME_LENGTH = 60
};

typedef struct {
    const char *kind, *message, *advice;
    double share; /* of the run that a fix could remove; NaN for a caveat */
    double priority;
} Finding;

typedef struct {
    const RlsEvidence *is;
    GArray *findings;
    GPtrArray *texts;
} Inquiry;

static const char *own(Inquiry *self, char *text)
{
    g_ptr_array_add(self->texts, text);
    return text;
}

static double share_of(const Inquiry *self, double seconds)
{
    return self->is->total > 0 ? fmin(seconds / self->is->total, 1) : 0;
}

static const char *percent(Inquiry *self, double seconds)
{
    return own(self, rls_format_percent(100 * share_of(self, seconds)));
}

static const char *duration(Inquiry *self, double seconds)
{
    return own(self, rls_format_duration(seconds));
}

static const char *quoted(Inquiry *self, const char *name)
{
    if (g_strcmp0(name, RLS_NO_OPERATION) == 0)
        return "code outside any operation";
    gboolean fits = g_utf8_strlen(name, -1) <= NAME_LENGTH;
    const char *start =
        own(self, g_utf8_substring(name, 0, fits ? g_utf8_strlen(name, -1) : NAME_LENGTH - 1));
    return own(self, g_strdup_printf("‘%s%s’", start, fits ? "" : "…"));
}

static const char *span(const Inquiry *self)
{
    return self->is->steps >= 2 ? "each step" : "the run";
}

/* The sentence ends with the bound that Amdahl's law gives, introduced by fix. */
G_GNUC_PRINTF(6, 7)
static Finding *find(Inquiry *self, const char *kind, double share, const char *fix, const char *advice,
                     const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *evidence = own(self, g_strdup_vprintf(format, args));
    va_end(args);
    double gain = 1 / (1 - share);
    char *message = !(share < 0.99)
                        ? g_strdup_printf("%s.", evidence)
                        : g_strdup_printf("%s; %s the run would be at most %.*f× faster.", evidence, fix,
                                          gain < 1.15 ? 2
                                          : gain < 10 ? 1
                                                      : 0,
                                          gain);
    g_array_append_vals(self->findings, &(Finding){kind, own(self, message), advice, share, share}, 1);
    return &g_array_index(self->findings, Finding, self->findings->len - 1);
}

static void ask_input(Inquiry *self)
{
    const RlsEvidence *is = self->is;
    if (share_of(self, is->input) >= 0.1)
        find(self, "input-bound", share_of(self, is->input), "without it",
             "Load in worker processes (num_workers), prefetch into pinned memory, or cache decoded samples.",
             "The job is input-bound: data loading %s %s of %s",
             is->has_gpu ? "holds the GPU idle for" : "takes", percent(self, is->input), span(self));
}

static void ask_simulator(Inquiry *self)
{
    const RlsEvidence *is = self->is;
    double pipes = is->simulation - is->worker_simulation;
    if (is->worker_simulation > 0 && pipes > is->worker_simulation && share_of(self, is->simulation) >= 0.1)
        find(
            self, "simulator-bound", share_of(self, pipes), "without the pipes",
            "Step the environments in one process (DummyVecEnv, SyncVectorEnv), or give each worker several.",
            "Waiting for environment workers takes %s of the run (%s), yet each simulates for only %s: the "
            "pipes cost "
            "more than the simulation",
            percent(self, is->simulation), duration(self, is->simulation),
            duration(self, is->worker_simulation));
    else if (share_of(self, is->simulation) >= 0.2)
        find(self, "simulator-bound", share_of(self, is->simulation), "without it",
             "Run more environments in parallel, overlap them with learning, or use a compiled or GPU "
             "simulator.",
             "The job is simulator-bound: %s takes %s of the run%s",
             is->worker_simulation > 0 ? "waiting for environment workers" : "simulation",
             percent(self, is->simulation), is->has_gpu ? ", with the GPU idle" : "");
}

/* Dispatching one kernel from Python costs tens of microseconds. Longer gaps have another cause. */
#define LONGEST_DISPATCH 200e-6

static void ask_host(Inquiry *self)
{
    const RlsEvidence *is = self->is;
    if (share_of(self, is->host) < 0.2)
        return;
    double gap = is->host / is->kernels, kernel = is->kernel_seconds / is->kernels;
    if (is->kernels >= 20 && gap < LONGEST_DISPATCH && kernel < LONGEST_DISPATCH)
        find(self, "launch-bound", share_of(self, is->host), "with the GPU kept fed",
             "Use larger batches, fuse operations (torch.compile), or replay the step as a CUDA graph.",
             "The job is launch-bound: the GPU idles for %s of %s between %s that average %s",
             percent(self, is->host), span(self), own(self, rls_format_count(llround(is->kernels), "kernel")),
             duration(self, kernel));
    else if (is->host > 2 * is->unexplained || is->kernels >= 20)
        find(self, "host-bound", share_of(self, is->host), "with the GPU kept fed",
             "See the gpu-idle and functions tables for what the host does meanwhile.",
             "The GPU idles for %s of %s while the host works, most of all in %s (%s)",
             percent(self, is->host), span(self), quoted(self, is->host_operation.name),
             percent(self, is->host_operation.seconds));
}

/* Waiting for a GPU that never rests costs nothing, so the gain is also bounded by its idle time. */
static void ask_syncs(Inquiry *self)
{
    const RlsEvidence *is = self->is;
    double idle = is->total - is->gpu_busy;
    if (share_of(self, fmin(is->gpu_wait, idle)) >= 0.1)
        find(self, "sync-bound", share_of(self, fmin(is->gpu_wait, idle)), "with the two overlapped",
             "Call .item(), .cpu() and synchronize() less often; copy from pinned memory with "
             "non_blocking=True.",
             "The job is sync-bound: the host waits for the GPU for %s of %s, most of all in %s, and the GPU "
             "in turn idles for %s",
             percent(self, is->gpu_wait), span(self), quoted(self, is->wait_operation.name),
             percent(self, idle));
}

static void ask_gpu(Inquiry *self)
{
    const RlsEvidence *is = self->is;
    if (share_of(self, is->exposed_communication) >= 0.1)
        find(
            self, "communication-bound", share_of(self, is->exposed_communication), "with it hidden",
            "Overlap collectives with computation, accumulate gradients over more batches, or compress them.",
            "Communication that computation does not hide takes %s of %s",
            percent(self, is->exposed_communication), span(self));
    if (share_of(self, is->gpu_busy - is->exposed_communication) >= 0.7 && is->kernel.name)
        find(self, "gpu-bound", share_of(self, is->kernel.seconds), "without that one",
             "Try mixed precision or fused kernels; the kernels table lists where the GPU's time goes.",
             "The job is GPU-bound: the GPU computes for %s of %s, and its largest kernel, %s, takes %s",
             percent(self, is->gpu_busy - is->exposed_communication), span(self),
             quoted(self, is->kernel.name), percent(self, is->kernel.seconds))
            ->priority = share_of(self, is->gpu_busy - is->exposed_communication);
}

static void ask_ranks(Inquiry *self)
{
    const RlsEvidence *is = self->is;
    double share = is->ranks >= 2 ? (is->slowest_rank.seconds - is->median_rank) / is->longest_wall : 0;
    if (share >= 0.1)
        find(self, "straggler", share, "if it kept pace",
             "Balance the data and the model's shards, and check that rank's machine.",
             "Of %u ranks, %s is a straggler: apart from waiting for the others it takes %s, and the median "
             "rank %s",
             is->ranks, is->slowest_rank.name, duration(self, is->slowest_rank.seconds),
             duration(self, is->median_rank));
}

static void ask_cpu(Inquiry *self)
{
    const RlsEvidence *is = self->is;
    if (!is->has_gpu && share_of(self, is->python) >= 0.25)
        find(self, "python-bound", share_of(self, is->python), "without it",
             "Do more in each call: step more environments at once, use larger batches, or compile the loop.",
             "The Python interpreter takes %s of the run", percent(self, is->python));
    if (share_of(self, is->blocked) >= 0.2)
        find(self, "blocked", share_of(self, is->blocked), "without the waits",
             "Look for locks, sleeps, disk and network calls, or a machine with more work than processors.",
             "The job is blocked for %s of the run, using neither CPU nor GPU", percent(self, is->blocked));
}

/* Where no rule has named a cause, or only a small one. */
static void ask_operation(Inquiry *self)
{
    const RlsEvidence *is = self->is;
    double share = share_of(self, is->operation.seconds);
    for (guint i = 0; i < self->findings->len; i++)
        if (is->has_gpu || g_array_index(self->findings, Finding, i).share > 0.75 * share)
            return;
    if (share < 0.1)
        return;
    const char *within =
        g_str_equal(is->category.name, RLS_UNTRACED)
            ? ""
            : own(self,
                  g_strdup_printf(", with %s in %s", percent(self, is->category.seconds), is->category.name));
    find(self, "largest-operation", share, "without it", "Annotate its steps as operations to see further.",
         "The largest operation, %s, takes %s of the run%s", quoted(self, is->operation.name),
         percent(self, is->operation.seconds), within);
}

static void ask_data(Inquiry *self)
{
    const RlsEvidence *is = self->is;
    static const char kind[] = "too-little-data", longer[] = "Record a longer stretch of training.";
    Finding *caveat = NULL;
    if (is->gpu_missed)
        caveat =
            find(self, kind, NAN, NULL, "Record again with GPU activities on, and no other profiler running.",
                 "There is too little data to tell what limits the GPU: most kernel launches have no kernel "
                 "in the trace");
    else if (share_of(self, is->unexplained) >= 0.7)
        caveat = find(
            self, kind, NAN, NULL,
            is->is_own ? "Look among the problems for a process that was not recorded; else annotate the "
                         "training loop, "
                         "and record it in mode sample."
                       : "Annotate the training loop, or record it with rls-prof.",
            "There is too little data to tell what limits the job: the trace says nothing of %s of its time",
            percent(self, is->unexplained));
    else if (is->samples > 0 && is->samples < 100)
        caveat = find(self, kind, NAN, NULL, longer,
                      "There is too little data to be sure: the categories rest on %s",
                      own(self, rls_format_count(llround(is->samples), "sample")));
    else if (is->samples == 0 && is->events > 0 && is->events < 10)
        caveat =
            find(self, kind, NAN, NULL, longer, "There is too little data to tell: the trace holds only %s",
                 own(self, rls_format_count(llround(is->events), "event")));
    else if (self->findings->len == 0)
        caveat = find(self, "no-single-cause", NAN, NULL, "The breakdown table shows how the time is spread.",
                      "No single cause takes enough of the run to limit it");
    if (caveat)
        caveat->priority = 2;
    else if (llround(is->steps) == 1)
        find(self, kind, NAN, NULL, longer, "All this rests on a single step, which may not be typical")
            ->priority = 0;
}

static int compare_findings(gconstpointer first, gconstpointer second)
{
    const Finding *a = first, *b = second;
    return (a->priority < b->priority) - (a->priority > b->priority);
}

static void inquire(RlsTable *table, const RlsEvidence *evidence)
{
    g_autoptr(GArray) findings = g_array_new(FALSE, FALSE, sizeof(Finding));
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    Inquiry self = {evidence, findings, texts};
    ask_input(&self);
    ask_simulator(&self);
    if (evidence->has_gpu && !evidence->gpu_missed) {
        ask_host(&self);
        ask_syncs(&self);
        ask_gpu(&self);
    }
    ask_ranks(&self);
    ask_cpu(&self);
    ask_operation(&self);
    ask_data(&self);
    g_array_sort(findings, compare_findings);

    enum {
        WORKLOAD,
        CONFIG,
        RANK,
        KIND,
        MESSAGE,
        SHARE,
        SPEEDUP,
        ADVICE
    };
    for (guint i = 0; i < MIN(findings->len, MOST_FINDINGS); i++) {
        const Finding *finding = &g_array_index(findings, Finding, i);
        guint row = rls_table_add_row(table);
        rls_table_set_text(table, row, WORKLOAD, evidence->workload);
        rls_table_set_text(table, row, CONFIG, evidence->config);
        rls_table_set_integer(table, row, RANK, i + 1);
        rls_table_set_text(table, row, KIND, finding->kind);
        g_autoptr(GString) message = g_string_new(finding->message);
        if (evidence->only_process)
            g_string_append_printf(message,
                                   " This is of %s alone, which is under half of the job; see the timeline.",
                                   quoted(&self, evidence->only_process));
        rls_table_set_text(table, row, MESSAGE, message->str);
        rls_table_set_number(table, row, SHARE, 100 * finding->share);
        rls_table_set_number(table, row, SPEEDUP, round(1000 / (1 - finding->share)) / 1000);
        rls_table_set_text(table, row, ADVICE, finding->advice);
    }
}

RlsTable *rls_make_findings(RlsDataset *dataset, G_GNUC_UNUSED GError **error)
{
    RlsTable *table = rls_table_new("findings", COLUMNS(TEXT("workload"), TEXT("config"), INTEGER("rank"),
                                                        TEXT("kind"), TEXT("message"), PERCENT("percent"),
                                                        {"max_speedup", RLS_TYPE_REAL}, TEXT("advice")));
    g_autoptr(GArray) evidence = rls_evidence_gather(dataset);
    for (guint i = 0; i < evidence->len; i++)
        inquire(table, &g_array_index(evidence, RlsEvidence, i));
    return table;
}
