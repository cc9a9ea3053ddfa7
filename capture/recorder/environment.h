/* How rls-prof tells the processes of a job to record. */
#pragma once

#include <stdbool.h>
#include <unistd.h>

#define RLS_ENV_DIRECTORY "RLS_RECORD_DIRECTORY" /* the run's folder */
#define RLS_ENV_MODE "RLS_RECORD_MODE"           /* "off", "sample" or "trace" */
#define RLS_ENV_SAMPLE_HZ "RLS_SAMPLE_HZ"        /* the user's choice of a fixed rate */

/* For calibration, a part of mode "trace". Each keeps phases and progress, as mode "off" does. */
#define RLS_ENV_ONLY "RLS_RECORD_ONLY"
#define RLS_ONLY_OPERATIONS "operations" /* no profile hook and no categories */
#define RLS_ONLY_HOOKS "hooks"           /* no operations */
#define RLS_ONLY_CUDA "cuda"             /* CUDA calls */
#define RLS_ONLY_GPU "gpu"               /* CUDA calls and the GPU's work */

/* NVIDIA's driver loads the library that this names into every process that uses CUDA. */
#define RLS_ENV_INJECTION "CUDA_INJECTION64_PATH"
#define RLS_CUDA_PLUGIN "librlscope-cuda.so"
#define RLS_ENV_NO_GPU "RLS_NO_GPU"
#define RLS_ENV_CUPTI "RLS_CUPTI" /* the user's choice of library */

/* The devices of Linux, WSL and Jetson. */
static inline bool rls_has_gpu_driver(void)
{
    return access("/dev/nvidiactl", F_OK) == 0 || access("/dev/dxg", F_OK) == 0 ||
           access("/dev/nvhost-gpu", F_OK) == 0;
}

/* The window to record, in decimal nanoseconds since the Unix epoch. Either may be absent. The reader clips
 * every part to it, and a process that starts after it records nothing. */
#define RLS_ENV_WINDOW_START "RLS_RECORD_WINDOW_START_NS"
#define RLS_ENV_WINDOW_END "RLS_RECORD_WINDOW_END_NS"

/* If the window has an end, each process keeps an empty file, named PID@HOST, in this folder of the run,
 * and removes it once its trace is complete. So after the end, the run can be read as soon as every file left
 * there names a dead process. Wait a few seconds at most: a process may be stopped, or have called exec(). */
#define RLS_UNFLUSHED_FOLDER ".unflushed"
/* Also in the run's folder: where processes look up each other's names. Useless once the job has ended. */
#define RLS_NAMES_FOLDER ".names"

/* For a run on several hosts. This names the host of the rls-prof that set the variables. */
#define RLS_ENV_HOST "RLS_RECORD_HOST"
#define RLS_ENV_SHIFT "RLS_RECORD_SHIFT_NS" /* from that host's clock to the run's */
/* Where other hosts have no rls-prof: rls-util-sampler, which their processes start with RLS_USHER_FLAG. It
 * prints their shift and, if the next variable is set, sees that their host has a sampler. */
#define RLS_ENV_USHER "RLS_RECORD_USHER"
#define RLS_ENV_UTILIZATION "RLS_RECORD_UTILIZATION"
#define RLS_USHER_FLAG "--usher"
/* Makes a sampler its host's only one, which also follows each process that has an empty file HOST/PID in
 * this folder of the run. */
#define RLS_SHARED_FLAG "--shared"
#define RLS_HOSTS_FOLDER ".hosts"
