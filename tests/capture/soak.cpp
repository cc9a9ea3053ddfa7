/* The native activities of soak.py, which compiles this file. */
#include <dlfcn.h>
#include <ucontext.h>

#include <algorithm>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

static void descend(int depth)
{
    std::string kept(100, 'x');
    if (depth == 0)
        throw std::runtime_error(kept);
    descend(depth - 1);
}

extern "C" int throw_many(int count)
{
    int caught = 0;
    for (int i = 0; i < count; i++)
        try {
            descend(10);
        } catch (const std::runtime_error &) {
            caught++;
        }
    return caught;
}

extern "C" int load_many(const char *path, int count)
{
    int caught = 0;
    for (int i = 0; i < count; i++) {
        void *library = dlopen(path, RTLD_NOW);
        caught += reinterpret_cast<int (*)(int)>(dlsym(library, "throw_many"))(1);
        dlclose(library);
    }
    return caught;
}

/* Calls nothing, so it fits a stack that is smaller than any signal frame. makecontext() passes only ints. */
static void add_up(unsigned high, unsigned low)
{
    auto *sum = reinterpret_cast<volatile long *>(static_cast<unsigned long>(high) << 32 | low);
    for (long i = 0; i < 2000000; i++)
        *sum = *sum + i;
}

/* Whether a fiber got its sum right and left the heap below its stack untouched. */
static bool run_fiber()
{
    const int guard_bytes = 65536, stack_bytes = 512;
    const unsigned char pattern = 0xa5;
    std::vector<unsigned char> heap(guard_bytes + stack_bytes, pattern);
    volatile long sum = 0;
    auto address = reinterpret_cast<unsigned long>(&sum);
    ucontext_t caller, fiber;
    getcontext(&fiber);
    fiber.uc_stack.ss_sp = heap.data() + guard_bytes;
    fiber.uc_stack.ss_size = stack_bytes;
    fiber.uc_link = &caller;
    makecontext(&fiber, reinterpret_cast<void (*)()>(add_up), 2, unsigned(address >> 32), unsigned(address));
    swapcontext(&caller, &fiber);
    return sum == 1999999000000 &&
           std::count(heap.begin(), heap.begin() + guard_bytes, pattern) == guard_bytes;
}

/* Runs that many fibers in this thread, and as many in one that rls has not been told of. Returns how many
 * were unharmed. */
extern "C" int run_fibers(int count)
{
    auto run = [count](int *unharmed) {
        for (int i = 0; i < count; i++)
            *unharmed += run_fiber();
    };
    int here = 0, there = 0;
    std::thread other(run, &there);
    run(&here);
    other.join();
    return here + there;
}
