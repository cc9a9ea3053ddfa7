/* A program whose calls are known: heavy() works three times as long as light(), and rest() sleeps. */
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "rlscope.h"

#define ROUNDS 10
#define UNIT 10000000

static volatile unsigned sink;

__attribute__((always_inline)) static inline void churn(int units)
{
    for (long i = 0; i < (long)units * UNIT; i++)
        sink = sink * 31 + 7;
}

__attribute__((noinline)) static void heavy(void)
{
    churn(3); /* heavy's line */
}

__attribute__((noinline)) static void light(void)
{
    churn(1);
}

__attribute__((noinline)) static void rest(void)
{
    syscall(SYS_nanosleep, &(struct timespec){0, 40000000}, NULL);
}

int main(void)
{
    for (int i = 0; i < ROUNDS; i++) {
        rlscope_push_operation("round");
        heavy();
        light();
        rest();
        rlscope_pop_operation();
    }
    return 0;
}
