/* A simulator in C, for Python jobs to call through ctypes. */
#include <math.h>

double known_sim_step(int count);

/* Leaves another library's return address where libm's frames will be, as any earlier call may. */
static __attribute__((noinline)) void litter(void *address)
{
    void *volatile words[32];
    for (unsigned i = 0; i < sizeof words / sizeof *words; i++)
        words[i] = address;
}

/* Spends its time both in its own code and in libm. */
double known_sim_step(int count)
{
    litter(__builtin_return_address(0));
    double angle = 1, speed = 0;
    for (int i = 0; i < count; i++) {
        speed -= 0.01 * sin(angle);
        angle += 0.01 * speed;
    }
    return angle;
}
