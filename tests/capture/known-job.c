/* Jobs of known behaviour for the tests to record: known-job NAME [COUNT]. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "capture/channel/clock.h"
#include "tests/capture/released-api.h"

#define CHECK(condition) check(condition, #condition)

static long count = 1;

static void check(bool holds, const char *condition)
{
    if (!holds) {
        fprintf(stderr, "known-job: not true: %s\n", condition);
        _exit(99);
    }
}

static void sleep_ms(long ms)
{
    CHECK(nanosleep(&(struct timespec){ms / 1000, ms % 1000 * 1000000}, NULL) == 0);
}

static int64_t epoch_us(void)
{
    return rls_clock_read(CLOCK_REALTIME) / 1000;
}

static void repeat(const char *operation, long times)
{
    for (long i = 0; i < times; i++) {
        CHECK(rlscope_push_operation(operation) == 0);
        CHECK(rlscope_pop_operation() == 0);
    }
}

/* Prints the operation, and its time on the system's clock as read just inside and just outside it. */
static void timed(const char *operation, const char *category, long ms)
{
    int64_t outer = rls_clock_read(CLOCK_MONOTONIC);
    rlscope_push_operation(operation);
    rlscope_push_category(category);
    int64_t inner = rls_clock_read(CLOCK_MONOTONIC);
    sleep_ms(ms);
    inner = rls_clock_read(CLOCK_MONOTONIC) - inner;
    rlscope_pop_category();
    rlscope_pop_operation();
    printf("%s %ld %ld\n", operation, (long)inner, (long)(rls_clock_read(CLOCK_MONOTONIC) - outer));
}

static void announce_and_wait(void)
{
    puts("ready");
    fflush(stdout);
    for (;;)
        pause();
}

static pthread_t spawn(void *(*run)(void *))
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, run, NULL) == 0);
    return thread;
}

static void job_loop(void)
{
    rlscope_add_metadata("algo", "PPO");
    rlscope_add_metadata("env", "Pong");
    timed("load", RLSCOPE_BLOCKED, 20);
    rlscope_report_progress(0, 10 * count);
    for (long i = 1; i <= count; i++) {
        timed("rollout", RLSCOPE_SIMULATOR, 30);
        timed("update", RLSCOPE_BACKEND, 10);
        rlscope_report_progress(10 * i, 10 * count);
    }
    timed("save", "Disk", 20);
}

static void job_late_reports(void)
{
    for (long i = 1; i <= count; i++) {
        repeat("step", 1);
        rlscope_report_progress(i, count);
    }
}

static void job_early_reports(void)
{
    for (long i = 0; i < count; i++) {
        rlscope_report_progress(i, count);
        repeat("step", 1);
    }
}

/* No pass of the collector's ends among these steps. */
static void job_brief_steps(void)
{
    rlscope_await_dump();
    job_early_reports();
    sleep_ms(1);
}

static void job_no_progress(void)
{
    sleep_ms(30);
    timed("step", RLSCOPE_NATIVE, 20);
    sleep_ms(30);
}

static void job_many(void)
{
    repeat("step", count);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%ld\n", usage.ru_maxrss);
}

static void job_phases(void)
{
    rlscope_push_category(RLSCOPE_NATIVE);
    for (int i = 0; i < 3; i++) {
        CHECK(rlscope_set_phase("collect") == 0);
        timed("act", RLSCOPE_SIMULATOR, 10);
        CHECK(rlscope_set_phase("../eval/é") == 0);
        timed("score", RLSCOPE_BACKEND, 5);
    }
}

/* The calls of RL-Scope's own Python layer, in its order. */
static void job_rlscope(void)
{
    int flag = -1;
    CHECK(rlscope_setup() == 0);
    CHECK(rlscope_set_metadata("own/folder", "trainer", "node7", "learn") == 0);
    CHECK(rlscope_enable_tracing() == 0 && rlscope_disable_gpu_hw() == 0);
    CHECK(rlscope_is_enabled(&flag) == 0 && flag == 1);
    CHECK(rlscope_set_max_operations("step", 3) == 0 && rlscope_start_pass() == 0);
    int64_t begin = epoch_us();
    for (int i = 0; i < 3; i++) {
        int64_t start = epoch_us();
        rlscope_push_operation("step");
        int64_t inside = epoch_us() + 500;
        sleep_ms(6);
        CHECK(rlscope_record_event("Python", inside, 1000, "forward") == 0);
        CHECK(rlscope_record_event("Framework API C", inside + 1000, 2000, "forward") == 0);
        CHECK(rlscope_record_event("CUDA API CPU", inside + 1500, 250, "cudaMalloc") == 0);
        CHECK(rlscope_record_event("Simulator C", inside + 3000, 1500, NULL) == 0);
        CHECK(rlscope_record_overhead_event("pyprof_annotation", 1) == 0);
        CHECK(rlscope_record_overhead_event_for_operation("pyprof_annotation", "step", 2) == 0);
        if (i == 0)
            CHECK(rlscope_record_event("Operation", start, epoch_us() - start, "step") == 0);
        rlscope_pop_operation();
        if (i > 0)
            CHECK(rlscope_record_event("Operation", start, epoch_us() - start, "step") == 0);
    }
    int64_t start = epoch_us();
    sleep_ms(3);
    CHECK(rlscope_record_event("Operation", start + 500, 2000, "only reported") == 0);
    CHECK(rlscope_record_event("Operation", begin, epoch_us() - begin, "[trainer]") == 0);
    CHECK(rlscope_end_pass() == 0 && rlscope_has_next_pass(&flag) == 0 && flag == 0);
    CHECK(rlscope_disable_tracing() == 0 && rlscope_is_enabled(&flag) == 0 && flag == 0);
    repeat("paused", 5);
    CHECK(rlscope_async_dump() == 0 && rlscope_await_dump() == 0 && rlscope_print() == 0);
}

static void job_replay(void)
{
    CHECK(rlscope_set_metadata("replayed", NULL, NULL, NULL) == 0);
    rlscope_record_event("Operation", 10, 30, "inner");
    rlscope_record_event("Operation", 0, 100, "outer");
    rlscope_record_event("Python", 0, 100, NULL);
    rlscope_record_event("GPU", 30, 40, "gemm");
}

static void job_misuse(void)
{
    errno = ERANGE;
    CHECK(rlscope_pop_operation() == EINVAL && rlscope_pop_category() == EINVAL);
    rlscope_push_operation("outer");
    CHECK(rlscope_push_operation(NULL) == EINVAL && rlscope_pop_operation() == 0);
    CHECK(rlscope_record_event(NULL, 1, 1, "x") == EINVAL &&
          rlscope_record_event("Python", 1, -1, "x") == EINVAL);
    CHECK(rlscope_record_event("Python", INT64_MAX, 1, "x") == EINVAL);
    CHECK(rlscope_record_event("Python", 5, 1, "in 1970") == 0);
    CHECK(rlscope_report_progress(-1, 0) == EINVAL && rlscope_set_phase("") == EINVAL);
    CHECK(rlscope_add_metadata(NULL, "x") == EINVAL && rlscope_is_enabled(NULL) == EINVAL);
    for (int i = 0; i < 1100; i++)
        rlscope_push_operation("deep");
    for (int i = 0; i < 1100; i++)
        CHECK(rlscope_pop_operation() == 0);
    char name[4000] = "";
    for (long i = 0; i < count; i++) {
        snprintf(name, sizeof name, "name %ld", i);
        repeat(name, 1);
    }
    memset(name, 'x', sizeof name - 1);
    repeat(name, 2);
    repeat("bad \xf0(", 1);
    CHECK(rlscope_pop_operation() == 0 && errno == ERANGE);
}

static pthread_barrier_t barrier;

/* Waits for the others before it ends, or a later one would get its track. */
static void *act(void *unused)
{
    for (long i = 0; i < count; i++) {
        rlscope_push_operation("episode");
        repeat("env_step", 2);
        rlscope_pop_operation();
    }
    rlscope_push_operation("never popped");
    pthread_barrier_wait(&barrier);
    return unused;
}

static void job_threads(void)
{
    pthread_t threads[4];
    pthread_barrier_init(&barrier, NULL, 4);
    for (int i = 0; i < 4; i++)
        threads[i] = spawn(act);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
}

static void *act_once_recording(void *unused)
{
    rlscope_push_operation("before recording");
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    rlscope_pop_operation();
    return act(unused);
}

static void job_early_thread(void)
{
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_t early = spawn(act_once_recording);
    pthread_barrier_wait(&barrier);
    rlscope_set_metadata("own", NULL, NULL, "train");
    pthread_barrier_wait(&barrier);
    pthread_join(spawn(act), NULL);
    pthread_join(early, NULL);
}

static atomic_bool stop_spinning;

static void *spin(void *unused)
{
    while (!stop_spinning) {
        repeat("spin", 100);
        usleep(50);
    }
    return unused;
}

static void job_exit_among_threads(void)
{
    for (int i = 0; i < 3; i++)
        pthread_detach(spawn(spin));
    repeat("step", 1000);
    sleep_ms(30);
    exit(5);
}

static void *outlive_main(void *unused)
{
    sleep_ms(50);
    repeat("late", 3);
    printf("buffered output");
    return unused;
}

static void job_main_thread_ends(void)
{
    repeat("early", 2);
    pthread_detach(spawn(outlive_main));
    pthread_exit(NULL);
}

/* Four workers are forked inside an operation, and each ends in its own way. */
static void job_forks(void)
{
    repeat("before fork", 7);
    rlscope_push_operation("parent");
    pid_t workers[4];
    for (int i = 0; i < 4; i++) {
        workers[i] = fork();
        if (workers[i] != 0)
            continue;
        sleep_ms(40 - 10 * i);
        CHECK(rlscope_pop_operation() == 0);
        repeat("work", 100L * (i + 1));
        if (i == 0)
            exit(0);
        if (i > 1)
            raise(i == 2 ? SIGTERM : SIGKILL);
        _exit(0);
    }
    for (int i = 0; i < 4; i++) {
        int status;
        CHECK(waitpid(workers[i], &status, 0) == workers[i]);
        printf("%d ", WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status));
    }
    rlscope_pop_operation();
}

static void job_fork_while_busy(void)
{
    pthread_t threads[] = {spawn(spin), spawn(spin)};
    for (long i = 0; i < count; i++) {
        rlscope_async_dump();
        pid_t child = fork();
        if (child == 0) {
            if (i % 2)
                execlp("true", "true", NULL);
            repeat("child", 3);
            _exit(0);
        }
        int status;
        CHECK(waitpid(child, &status, 0) == child && status == 0);
    }
    stop_spinning = true;
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
}

static void job_hang(void)
{
    rlscope_push_operation("epoch");
    repeat("step", 50);
    rlscope_push_operation("stuck");
    announce_and_wait();
}

/* Closes every descriptor, as daemons do, and expects the lowest ones to be its own from then on. */
static void job_close_descriptors(void)
{
    repeat("step", 10);
    closefrom(0);
    for (int fd = 0; fd < 16; fd++)
        CHECK(open("data", O_WRONLY | O_CREAT | O_APPEND, 0666) == fd);
    repeat("step", 100000);
    rlscope_print();
    CHECK(rlscope_await_dump() == 0 && write(15, "mine", 4) == 4);
}

/* Records once the test says so. */
static void job_on_cue(void)
{
    rlscope_await_dump();
    puts("ready");
    fflush(stdout);
    CHECK(getchar() != EOF);
    job_many();
}

/* Does what each line says, and answers it: "OPERATION COUNT", "push NAME", "pop -", "phase NAME", "sleep MS"
 * or "dump -", which answers with its result. */
static void job_obey(void)
{
    puts("ready");
    char word[64], argument[64];
    for (fflush(stdout); scanf("%63s %63s", word, argument) == 2; fflush(stdout)) {
        int result = 0;
        if (strcmp(word, "dump") == 0)
            result = rlscope_await_dump();
        else if (strcmp(word, "push") == 0)
            result = rlscope_push_operation(argument);
        else if (strcmp(word, "pop") == 0)
            result = rlscope_pop_operation();
        else if (strcmp(word, "phase") == 0)
            result = rlscope_set_phase(argument);
        else if (strcmp(word, "sleep") == 0)
            sleep_ms(strtol(argument, NULL, 10));
        else
            repeat(word, strtol(argument, NULL, 10));
        printf("%d\n", result);
    }
}

static void *serve_request(void *unused)
{
    repeat("request", 1);
    return unused;
}

static void job_short_threads(void)
{
    for (long i = 0; i < count; i++)
        pthread_join(spawn(serve_request), NULL);
}

static long count_entries(const char *path)
{
    DIR *folder = opendir(path);
    long entries = 0;
    while (readdir(folder))
        entries++;
    closedir(folder);
    return entries;
}

/* Starts recording by itself, unless rls-prof has, and finds nothing new in its process. */
static void job_alone(void)
{
    sigset_t child_signal, pending;
    sigemptyset(&child_signal);
    sigaddset(&child_signal, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child_signal, NULL);
    CHECK(prctl(PR_SET_CHILD_SUBREAPER, 1) == 0);
    long descriptors = count_entries("/proc/self/fd");
    CHECK(rlscope_set_metadata("out", NULL, NULL, NULL) == 0);
    repeat("step", 100000);
    CHECK(rlscope_await_dump() == 0);
    CHECK(count_entries("/proc/self/task") == 3); /* with . and .. */
    CHECK(count_entries("/proc/self/fd") == descriptors);
    CHECK(waitpid(-1, NULL, WNOHANG | __WALL) == -1 && errno == ECHILD);
    CHECK(sigpending(&pending) == 0 && !sigismember(&pending, SIGCHLD));
}

static void burn_ms(long ms)
{
    int64_t end = rls_clock_read(CLOCK_THREAD_CPUTIME_ID) + ms * RLS_CLOCK_MILLISECOND;
    while (rls_clock_read(CLOCK_THREAD_CPUTIME_ID) < end)
        for (volatile int i = 0; i < 100000; i++)
            ;
}

static void *work_on_cue(void *unused)
{
    for (long i = 0; i < count; i++) {
        pthread_barrier_wait(&barrier);
        burn_ms(20);
        pthread_barrier_wait(&barrier);
    }
    stack_t stack;
    CHECK(sigaltstack(NULL, &stack) == 0 && (stack.ss_flags & SS_DISABLE || getenv("RLS_ASAN_RUNTIME")));
    pthread_barrier_wait(&barrier);
    return unused;
}

/* A thread that never calls the library works for 20 ms during one operation, and not at all during the
 * other. */
static void job_pool(void)
{
    CHECK(rlscope_add_library("*/known-job", RLSCOPE_BACKEND) == 0);
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_t worker = spawn(work_on_cue);
    for (long i = 0; i < count; i++) {
        rlscope_push_operation("dispatch");
        pthread_barrier_wait(&barrier);
        pthread_barrier_wait(&barrier);
        rlscope_pop_operation();
        rlscope_push_operation("nap");
        sleep_ms(20);
        rlscope_pop_operation();
    }
    rlscope_await_dump();
    pthread_barrier_wait(&barrier);
    pthread_join(worker, NULL);
}

static volatile sig_atomic_t urgent_signals;

static void count_signal(int number)
{
    urgent_signals += number == SIGURG;
}

/* Takes the sampler's signal without telling it. */
static void job_own_signal(void)
{
    signal(SIGURG, count_signal);
    for (int i = 0; i < 200; i++) {
        rlscope_push_operation("work");
        burn_ms(5);
        rlscope_pop_operation();
    }
    printf("%d\n", urgent_signals);
}

static void exit_now(int number)
{
    exit(number); /* NOLINT(bugprone-signal-handler): unsafe, but many programs do it */
}

static void job_exit_in_handler(void)
{
    signal(SIGALRM, exit_now);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 20000}}, NULL);
    for (;;)
        repeat("step", 1);
}

/* A signal that the job blocks must wait for it. */
static void job_blocked_signal(void)
{
    sigset_t set;
    int number;
    repeat("step", 1);
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    sigprocmask(SIG_BLOCK, &set, NULL);
    kill(getpid(), SIGUSR1);
    rlscope_await_dump();
    CHECK(sigwait(&set, &number) == 0 && number == SIGUSR1);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } jobs[] = {
        {"loop", job_loop},
        {"late-reports", job_late_reports},
        {"early-reports", job_early_reports},
        {"brief-steps", job_brief_steps},
        {"no-progress", job_no_progress},
        {"many", job_many},
        {"phases", job_phases},
        {"rlscope", job_rlscope},
        {"replay", job_replay},
        {"misuse", job_misuse},
        {"threads", job_threads},
        {"early-thread", job_early_thread},
        {"exit-among-threads", job_exit_among_threads},
        {"main-thread-ends", job_main_thread_ends},
        {"forks", job_forks},
        {"fork-while-busy", job_fork_while_busy},
        {"hang", job_hang},
        {"close-descriptors", job_close_descriptors},
        {"obey", job_obey},
        {"short-threads", job_short_threads},
        {"alone", job_alone},
        {"pool", job_pool},
        {"own-signal", job_own_signal},
        {"on-cue", job_on_cue},
        {"exit-in-handler", job_exit_in_handler},
        {"blocked-signal", job_blocked_signal},
    };
    if (argc > 2)
        count = strtol(argv[2], NULL, 10);
    for (size_t i = 0; argc > 1 && i < sizeof jobs / sizeof *jobs; i++) {
        if (strcmp(argv[1], jobs[i].name) == 0) {
            jobs[i].run();
            return 0;
        }
    }
    return 2;
}
