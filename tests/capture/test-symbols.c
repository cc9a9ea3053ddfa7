/* The names that stacks give compiled functions. The symbols are those that g++ makes of such declarations.
 */
#include "capture/collector/symbols.h"

static void test_names_are_short(void)
{
    static const char *const cases[][2] = {
        {"memcpy", "memcpy"},
        {"churn.isra.0.cold", "churn"},
        {"write@@GLIBC_2.2.5", "write"},
        {"_ZN2at6native6addmm_ERNS_6TensorERKS1_", "at::native::addmm_"},
        {"_ZNK3c1010TensorImpl5sizesEv", "c10::TensorImpl::sizes"},
        {"_ZN2at6native12_GLOBAL__N_16kernelIfEEvPT_l", "at::native::kernel"},
        {"_ZNSt6vectorIiSaIiEEixEm", "std::vector::operator[]"},
        {"_ZZN2at3runEiENKUlllE_clEll", "at::run::lambda::operator()"},
        {"_ZNK1AltERKS_", "A::operator<"},
        {"_Znwm", "operator new"},
        {"_Z4pickISt4pairIiiEERKT_S4_", "pick"},
        {"_Zbroken", "_Zbroken"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *name = rls_symbol_dup_short_name(cases[i][0]);
        g_assert_cmpstr(name, ==, cases[i][1]);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/symbols/names", test_names_are_short);
    return g_test_run();
}
